"""Chooses the reader for a file by its extension. A new format is one `Reader` and a line here."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import PurePath
from typing import cast

from retold.readers.document import FormatName, ReadSettings, Source, UnreadableError
from retold.readers.rows import Part
from retold.readers.streams import COMPRESSIONS

Reader = Callable[[Source, ReadSettings], Iterator[Part]]

# By name, because most readers need a library that is slow to import.
_READERS: dict[FormatName, str] = {
    "text": "plain.read_plain",
    "jsonl": "json_lines.read_json_lines",
    "json": "json_array.read_json",
    "csv": "delimited.read_csv",
    "tsv": "delimited.read_tsv",
    "parquet": "parquet.read_parquet",
}
_FORMATS: dict[str, FormatName] = {
    ".txt": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
# Read as plain text, these would give matches of their syntax.
_UNSUPPORTED = frozenset({".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".xls", ".xlsx"})


def extension_of(name: str) -> tuple[str, str | None]:
    """The extension under any compression, and that compression."""
    path = PurePath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return (PurePath(path.stem) if compression else path).suffix, compression


def format_of(extension: str) -> FormatName | None:
    if extension in _UNSUPPORTED:
        raise UnreadableError(f"cannot read {extension} files; save it as plain text or CSV")
    return _FORMATS.get(extension)


def reader_for(format_name: FormatName) -> Reader:
    module, function = _READERS[format_name].split(".")
    return cast("Reader", getattr(import_module(f"retold.readers.{module}"), function))
