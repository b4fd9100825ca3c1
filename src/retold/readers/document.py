"""What every reader takes and gives."""

import codecs
import io
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from retold.model.document import Document
from retold.model.errors import SettingsError
from retold.model.option import OptionSpec
from retold.model.problems import Limit, Message, Option, advice
from retold.readers.tags import OmitTags, StartTags, Tag
from retold.runtime.processes import Processes

MEGABYTE = 1_000_000
ENCRYPTED = "encrypted; save a copy without the password"
_Threads = Annotated[int, Meta(ge=1, le=1024)]

FormatName = Literal[
    "text", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "ods",
    "xml", "tei", "alto", "page", "abbyy", "hocr", "html", "warc", "wet",
    "pdf", "docx", "odt", "rtf", "epub", "mail", "eml", "emlx", "mbox",
]  # fmt: skip


class Skipped(msgspec.Struct, frozen=True):
    """A file or record that could not be read."""

    place: str
    reason: str

    # So that it can stand among files.
    named_directly = False
    status = None
    file_name = ""

    @property
    def name(self) -> str:
        return self.place

    def __str__(self) -> str:
        return Message(f"{self.place}: ", self.reason, ".")


class Malformed(Skipped, frozen=True):
    """A message in a mailbox. Strangers wrote it, so even a named file goes on after it."""


class Decoded(msgspec.Struct, frozen=True):
    """A file that was not Unicode, and the encoding that was guessed for it."""

    place: str
    encoding: str


class Notice(msgspec.Struct, frozen=True):
    """Something that was left out of a file that could be read."""

    place: str
    message: str

    def __str__(self) -> str:
        return Message(f"{self.place}: ", self.message, ".")


class ReadSettings(msgspec.Struct, frozen=True, kw_only=True):
    text_field: Annotated[
        tuple[str, ...], Meta(min_length=1), OptionSpec("A table's text column.")
    ] = ("text",)
    id_field: Annotated[str, OptionSpec("A table's id column; '' numbers the rows.")] = "id"
    format: Annotated[FormatName | None, OptionSpec("The files' format.")] = None
    encoding: Annotated[str | None, OptionSpec("The files' encoding. Default: detected.")] = None
    strict: Annotated[bool, OptionSpec("Stop at an unreadable file instead of skipping it.")] = (
        False
    )
    max_document_mb: Annotated[int, Meta(ge=1, le=2000), OptionSpec("The largest document.")] = 200
    max_archive_mb: Annotated[int, Meta(ge=1), OptionSpec("The largest archive, unpacked.")] = (
        10_000
    )
    max_depth: Annotated[int, Meta(ge=1), OptionSpec("The deepest nesting of elements.")] = 2000
    split: Annotated[Tag | None, OptionSpec("Each such XML element is a document.", "ELEMENT")] = (
        None
    )
    notes: Annotated[bool, OptionSpec("Read XML's notes too, each after its paragraph.")] = False
    all_text: Annotated[bool, OptionSpec("Read a web page's navigation and frame too.")] = False
    metadata: Annotated[
        str | None,
        OptionSpec("A table of title, author, date and more, by id or file.", form="path"),
    ] = None
    start_tags: StartTags = ()
    omit_tags: OmitTags = ()
    threads: Annotated[_Threads | None, OptionSpec("The most to use. Default: all cores.")] = None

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
        return Message("larger than ", Limit("max_document_mb", self.max_document_mb, "MB"))


class UnreadableError(Exception):
    """Raised by a reader, with the reason, when the rest of a file is of no use."""

    def __str__(self) -> Message:
        return Message(*self.args)


def mistaken(expected: str, actual: str) -> UnreadableError:
    step = advice("; ", Option("format"), " names its format")
    return UnreadableError(f"not {expected}, but {actual}", step)


class Portion(NamedTuple):
    """A range of a table's file: bytes of JSON Lines, or row groups of Parquet."""

    start: int
    stop: int
    lines_before: int
    records_before: int


class Source(NamedTuple):
    name: str
    stream: io.BufferedReader
    lean: bool = False
    """Only texts and ids are wanted, so metadata may be left unread."""
    processes: Processes = Processes(1)
    portion: Portion | None = None


Reading = Document | Skipped | Decoded | Notice
