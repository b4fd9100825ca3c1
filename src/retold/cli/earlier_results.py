"""Recognises a file that retold has written, so that a second run replaces it and does not read it.

This is needed before the job has run, and so before its result can tell its columns.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import IO

from retold.readers.document import UnreadableError
from retold.readers.formats import extension_of
from retold.readers.streams import decompressed, seekable
from retold.writers.outputs import is_own_page

_HEAD_BYTES = 4096
_EMPTY_RESULTS = (b"", b"[\n]\n")
_GRAPH_OPENING = re.compile(rb"<\?xml.{,160}>Reprints traced by retold<", re.DOTALL)
_FIRST_COLUMNS = [
    ["a", "a_start", "a_end", "b"],
    ["a", "b", "similarity"],
    ["a", "b", "shingles"],
    ["family", "id", "start", "end", "date"],
    ["id", "group", "duplicate_of", "similarity"],
    ["id", "item", "benchmark", "share"],
    ["id", "source", "kind"],
    ["id", "start", "end", "words", "source"],
    ["id", "words", "characters"],
    ["id", "words", "reused"],
    ["item", "benchmark", "records", "share"],
    ["source", "copier", "printings"],
]


def columns_of_result(path: Path) -> set[str] | None:
    """Return the columns of a file that starts like a result, or None for any other file.

    A report has no columns, and neither has an empty result in JSON.
    """
    extension, compression = extension_of(path.name)
    with suppress(OSError, ValueError, RecursionError, UnreadableError), path.open("rb") as file:
        stream = decompressed(file, compression) if compression else file
        head = stream.peek(_HEAD_BYTES)
        if head in _EMPTY_RESULTS or is_own_page(head) or _GRAPH_OPENING.match(head):
            return set()
        columns = _parquet_columns(stream) if extension == ".parquet" else _text_columns(stream)
        if any(columns[: len(first)] == first for first in _FIRST_COLUMNS):
            return set(columns)
    return None


def _parquet_columns(stream: IO[bytes]) -> list[str]:
    from pyarrow import parquet  # slow to import

    with seekable(stream) as file:
        return list(parquet.read_schema(file).names)


def _text_columns(stream: IO[bytes]) -> list[str]:
    """Return the names in a header line, or the keys of a first JSON object."""
    line = stream.readline().strip()
    text = (stream.readline() if line == b"[" else line).decode()
    if text.startswith("{"):
        return list(json.JSONDecoder().raw_decode(text)[0])
    return re.split(r"[,\t]", text)
