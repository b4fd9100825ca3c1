"""Writes the user's own records back: as they were written if the format allows, else converted.

Nothing is escaped for spreadsheets here, because the data must not change.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import msgspec

from retold.readers.rows import Written, as_dictionaries
from retold.reports.tables import json_lines, write_json_array

_LINE_END = re.compile(rb"\s*[\r\n]\s*")


class Records(NamedTuple):
    data: Any
    """A list of dictionaries, or an Arrow record batch."""
    columns: Sequence[str]
    """Known even if there are no rows."""
    written: Written | None = None


def write_records(batches: Callable[[], Iterable[Records]], extension: str, file: BinaryIO) -> None:
    """A format with a header needs all columns first, so it calls `batches` twice."""
    if extension == ".parquet":
        from retold.reports.parquet_records import write_parquet_records

        write_parquet_records(batches, file)
    elif extension in (".csv", ".tsv"):
        _write_delimited(batches, extension[1:], file)
    elif extension == ".json":
        write_json_array(map(_as_json, batches()), file)
    else:
        for records in map(_as_json, batches()):
            on_one_line = (
                _LINE_END.sub(b" ", r) if b"\n" in r or b"\r" in r else r for r in records
            )
            file.write(b"\n".join([*on_one_line, b""]))


def as_text(value: object) -> str | None:
    """Lists and objects as JSON, times in ISO 8601, bytes in base64."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(value)
    plain = msgspec.to_builtins(value, enc_hook=str, str_keys=True)
    return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()


def _as_json(batch: Records) -> Sequence[bytes]:
    if batch.written and batch.written.syntax == "json":
        return list(map(bytes.strip, batch.written.records))
    return json_lines(as_dictionaries(batch.data)).splitlines()


def _write_delimited(batches: Callable[[], Iterable[Records]], syntax: str, file: BinaryIO) -> None:
    columns: dict[str, None] = {}
    layouts = set()
    for batch in batches():
        columns |= dict.fromkeys(batch.columns)
        is_same_syntax = batch.written and batch.written.syntax == syntax
        layouts.add(batch.written.preamble if batch.written and is_same_syntax else None)
    if len(layouts) == 1 and (preamble := layouts.pop()):
        file.write(preamble)
        for batch in batches():
            file.write(b"".join(batch.written.records if batch.written else []))
        return
    for rows in _cells(batches(), list(columns)):
        text = io.StringIO()
        csv.writer(text, delimiter="," if syntax == "csv" else "\t").writerows(rows)
        file.write(text.getvalue().encode())


def _cells(batches: Iterable[Records], columns: list[str]) -> Iterator[list[Sequence[str | None]]]:
    yield [columns] if columns else []
    for batch in batches:
        yield [[as_text(row.get(name)) for name in columns] for row in as_dictionaries(batch.data)]
