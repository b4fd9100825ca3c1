"""Chooses the reader for a file by its extension."""

from pathlib import PurePath

from retold.readers.document import Reader, UnreadableError
from retold.readers.json_lines import read_json_lines
from retold.readers.plain import read_plain

_READERS: dict[str, Reader] = {".jsonl": read_json_lines, ".ndjson": read_json_lines}

# Read as plain text, these would give matches of their syntax, or one document for a whole table.
_UNSUPPORTED = frozenset(
    {".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".csv", ".tsv", ".json", ".parquet"}
)


def reader_for(name: str) -> Reader:
    extension = PurePath(name).suffix.lower()
    if extension in _UNSUPPORTED:
        raise UnreadableError(f"cannot read {extension} files; save it as plain text or JSON Lines")
    return _READERS.get(extension, read_plain)
