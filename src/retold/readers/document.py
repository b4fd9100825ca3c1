"""What every reader takes and gives."""

import codecs
import io
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from retold.errors import SettingsError

MEGABYTE = 1_000_000

FormatName = Literal["text", "jsonl", "json", "csv", "tsv", "parquet"]


class Document(msgspec.Struct, frozen=True):
    """A text with its id. Offsets in results count code points of `text`."""

    id: str
    text: str
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    place: str = ""
    """Where it was read, such as `letters.jsonl:12`."""


class Skipped(msgspec.Struct, frozen=True):
    """A file or record that could not be read."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}."


class Decoded(msgspec.Struct, frozen=True):
    """A file that was not Unicode, and the encoding that was guessed for it."""

    place: str
    encoding: str


class ReadSettings(msgspec.Struct, frozen=True, kw_only=True):
    text_field: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = ("text",)
    id_field: str = "id"
    format: FormatName | None = None
    encoding: str | None = None
    strict: bool = False
    max_document_mb: Annotated[int, msgspec.Meta(ge=1, le=2000)] = 200

    def __post_init__(self) -> None:
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise SettingsError(
                f"Unknown encoding {self.encoding!r}. Try utf-8, utf-16, latin-1 or cp1252."
            ) from None

    @property
    def max_document_bytes(self) -> int:
        return self.max_document_mb * MEGABYTE

    @property
    def too_large(self) -> str:
        return f"larger than the limit of {self.max_document_mb} MB; --max-document-mb raises it"


class UnreadableError(Exception):
    """Raised by a reader, with the reason, when the rest of a file is of no use."""


@dataclass(frozen=True)
class Source:
    name: str
    stream: io.BufferedReader
    lean: bool = False
    """Only texts and ids are wanted, so metadata may be left unread."""


Reading = Document | Skipped | Decoded
