"""The types that all readers share: their settings, their input, and what they yield.

A reader takes a `Source` and `ReadSettings`, and yields `Reading`s. It raises `UnreadableError` if
it cannot go on.
"""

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
"""The reason that is given for skipping an encrypted file."""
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

    # With these and `name`, it has the attributes of a file, and can be listed among files.
    named_directly = False
    status = None
    file_name = ""

    @property
    def name(self) -> str:
        return self.place

    def __str__(self) -> str:
        return Message(f"{self.place}: ", self.reason, ".")


class Malformed(Skipped, frozen=True):
    """A message in a mailbox that could not be read.

    The user did not write it and cannot mend it, so reading goes on even if they named the file.
    """


class Decoded(msgspec.Struct, frozen=True):
    """A file that was not Unicode, and the encoding that was guessed for it."""

    place: str
    encoding: str


class Notice(msgspec.Struct, frozen=True):
    """Tells the user that something was left out of a file that was otherwise read."""

    place: str
    message: str

    def __str__(self) -> str:
        return Message(f"{self.place}: ", self.message, ".")


class ReadSettings(msgspec.Struct, frozen=True, kw_only=True):
    text_field: Annotated[
        tuple[str, ...], Meta(min_length=1), OptionSpec("Read a table's text from this column.")
    ] = ("text",)
    id_field: Annotated[
        str, OptionSpec("Read a table's ids from this column, or give '' to number the rows.")
    ] = "id"
    format: Annotated[
        FormatName | None, OptionSpec("Read the files in this format, whatever their extension.")
    ] = None
    encoding: Annotated[
        str | None, OptionSpec("Read the files in this encoding. Default: detected.")
    ] = None
    strict: Annotated[bool, OptionSpec("Stop at an unreadable file instead of skipping it.")] = (
        False
    )
    max_document_mb: Annotated[
        int, Meta(ge=1, le=2000), OptionSpec("Read documents of up to this many megabytes.")
    ] = 200
    max_archive_mb: Annotated[
        int, Meta(ge=1), OptionSpec("Read archives that unpack to at most this many megabytes.")
    ] = 10_000
    max_depth: Annotated[
        int, Meta(ge=1), OptionSpec("Read markup whose elements nest at most this deep.")
    ] = 2000
    split: Annotated[
        Tag | None, OptionSpec("Make a document of each XML element with this name.", "ELEMENT")
    ] = None
    notes: Annotated[
        bool, OptionSpec("Include the notes in XML files, each after its paragraph.")
    ] = False
    all_text: Annotated[
        bool, OptionSpec("Read all of a web page, including its menus, sidebars and footer.")
    ] = False
    metadata: Annotated[
        str | None,
        OptionSpec(
            "Add titles, authors, dates and more from this table, matched by id or file name.",
            form="path",
        ),
    ] = None
    start_tags: StartTags = ()
    omit_tags: OmitTags = ()
    threads: Annotated[
        _Threads | None, OptionSpec("Use at most this many threads. Default: all cores.")
    ] = None
    link_targets: bool = False
    """Whether Markdown keeps the targets of its links, as it must when it is written back."""
    text_option: str = "text_field"
    """The option that an error suggests for naming the text column."""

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
        """The end of a message which says that something passed `max_document_mb`."""
        return Message("larger than ", Limit("max_document_mb", self.max_document_mb, "MB"))


class UnreadableError(Exception):
    """Raised by a reader, with the reason, when the rest of a file is of no use."""

    def __str__(self) -> Message:
        return Message(*self.args)


def wrong_format(expected: str, actual: str) -> UnreadableError:
    """Return the error for a file whose content is not in the format that was expected."""
    hint = advice("; ", Option("format"), " names its format")
    return UnreadableError(f"not {expected}, but {actual}", hint)


class Portion(NamedTuple):
    """A range of a table's file: bytes of JSON Lines, or row groups of Parquet.

    The counts of earlier lines and records let its rows be numbered as in the whole file.
    """

    start: int
    stop: int
    lines_before: int
    records_before: int


class Source(NamedTuple):
    """An open file, as it is handed to a reader."""

    name: str
    stream: io.BufferedReader
    skip_metadata: bool = False
    """Only texts and ids are wanted, so metadata may be left unread."""
    processes: Processes = Processes(1)
    """The helper processes in which a reader can run a library that may crash."""
    portion: Portion | None = None
    """The range to read, or None for the whole file."""


Reading = Document | Skipped | Decoded | Notice
"""What reading yields: a document, or a remark on what was skipped, guessed or left out."""
