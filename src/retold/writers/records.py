"""Writes the user's own records back: as they were written if the format allows, else converted.

Nothing is escaped for spreadsheets here, because the data must not change.

Partition columns are added to the records, except where JSON, CSV or TSV keeps its format and all
inputs are in one partition. Between JSON and JSON Lines, or from files in different encodings, each
JSON record is written as it was typed, in UTF-8.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import BinaryIO

from retold.readers.rows import Layout, as_dictionaries
from retold.writers.record_batches import Records, as_text, converted, finite
from retold.writers.tables import json_lines, write_json_array

_LINE_END = re.compile(rb"[\r\n]\s*")

_Batches = Callable[[], Iterable[Records]]


def write_records(batches: _Batches, extension: str, file: BinaryIO) -> None:
    """Write the records in the format of `extension`.

    How to write them may depend on all the inputs, so `batches` may be called more than once.
    """
    if extension == ".parquet":
        from retold.writers.parquet_records import write_parquet_records

        write_parquet_records(lambda: converted(batches()), file)
    elif extension in (".csv", ".tsv"):
        _write_delimited(batches, extension[1:], file)
    else:
        _write_json(batches, "json" if extension == ".json" else "jsonl", file)


def _shared_layout(batches: Iterable[Records], syntax: str) -> Layout | None:
    """Return the first file's layout, if all records can be copied unchanged under it; else None.

    They can if they are in this syntax, and either come from one file or agree in encoding, header
    and partition.
    """
    layouts, partitions = [], set()
    for batch in batches:
        if not batch.written or batch.written.layout.syntax != syntax:
            return None
        layouts.append(batch.written.layout)
        partitions.add(tuple(batch.partition.items()))
    encodings = {layout.encoding for layout in layouts}
    # Records without a named encoding fit with any encoding that extends ASCII.
    if all("\n".encode(name) == b"\n" for name in encodings - {""}):
        encodings.discard("")
    is_one_file = len({layout.file for layout in layouts}) == 1
    agree = max(len(encodings), len(partitions), len({layout.header for layout in layouts})) == 1
    return layouts[0] if is_one_file or agree else None


def _write_json(batches: _Batches, syntax: str, file: BinaryIO) -> None:
    remaining = iter(batches())
    first = next(remaining, Records([], []))
    everything = chain([first], remaining)
    layout = first.written.layout if first.written else None
    # The usual input is UTF-8 without partitions, which needs no extra pass to compare layouts.
    if layout and _can_copy_as_utf8(first, syntax):
        file.write(layout.preamble)
    elif layout and layout.syntax == syntax and (shared := _shared_layout(batches(), syntax)):
        _write_json_as_stored(everything, shared, file)
        return
    parts = converted(everything, unless=lambda batch: _can_copy_as_utf8(batch, syntax))
    if syntax == "json":
        write_json_array((_as_json(batch, syntax) for batch in parts), file)
    else:
        for batch in parts:
            file.write(_as_lines(_as_json(batch, syntax), "utf-8"))


def _can_copy_as_utf8(batch: Records, syntax: str) -> bool:
    """Return whether a batch's original bytes can go unchanged into a UTF-8 file of this syntax."""
    if not batch.written or batch.partition:
        return False
    return batch.written.layout.syntax == syntax and batch.written.layout.encoding in ("", "utf-8")


def _write_json_as_stored(batches: Iterable[Records], layout: Layout, file: BinaryIO) -> None:
    encoding = layout.encoding or "utf-8"
    records = (batch.written.records for batch in batches if batch.written)
    file.write(layout.preamble)
    if layout.syntax == "json":
        write_json_array(records, file, encoding)
    else:
        file.writelines(_as_lines(batch_records, encoding) for batch_records in records)


def _as_lines(records: Sequence[bytes], encoding: str) -> bytes:
    ends = "\n".encode(encoding), "\r".encode(encoding)
    return b"".join([each if each.endswith(ends) else each + ends[0] for each in records])


def _as_json(batch: Records, syntax: str) -> Sequence[bytes]:
    """Return each record of a batch as JSON in UTF-8."""
    if batch.written and _can_copy_as_utf8(batch, syntax):
        return batch.written.records
    if not (batch.written and batch.written.json):
        rows = as_dictionaries(batch.data)
        lines = json_lines(rows).splitlines()
        # The encoder writes infinity as null, so a row with a null is encoded again with care.
        return [
            json_lines([finite(row)]).rstrip() if b"null" in line else line
            for row, line in zip(rows, lines, strict=True)
        ]
    # Use the original text, so that a number keeps every digit.
    records = [record.strip() for record in batch.written.json]
    if batch.partition:
        records = [_with_partition(record, batch) for record in records]
    return records if syntax == "json" else [_LINE_END.sub(b" ", each) for each in records]


def _with_partition(record: bytes, batch: Records) -> bytes:
    """Add the partition's columns before a JSON object's closing brace, unless it has them."""
    row = json.loads(record, strict=False)
    added = {name: value for name, value in batch.partition.items() if name not in row}
    if not added:
        return record
    return record[:-1] + b"," * bool(row) + json_lines([added])[1:].rstrip()


def _write_delimited(batches: _Batches, syntax: str, file: BinaryIO) -> None:
    if layout := _shared_layout(batches(), syntax):
        file.write(layout.preamble)
        for batch in batches():
            file.write(b"".join(batch.written.records if batch.written else []))
        return
    columns = {name: None for batch in converted(batches()) for name in batch.columns}
    for rows in _cells(converted(batches()), list(columns)):
        text = io.StringIO()
        csv.writer(text, delimiter="," if syntax == "csv" else "\t").writerows(rows)
        file.write(text.getvalue().encode())


def _cells(batches: Iterable[Records], columns: list[str]) -> Iterator[list[Sequence[str | None]]]:
    """Yield the header row, and then each batch's rows as text."""
    yield [columns] if columns else []
    for batch in batches:
        yield [[as_text(row.get(name)) for name in columns] for row in as_dictionaries(batch.data)]
