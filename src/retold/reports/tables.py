"""Writes batches of rows as JSON Lines, CSV, TSV or Parquet."""

import csv
import io
from collections.abc import Iterable
from typing import BinaryIO

import msgspec
import pyarrow as pa

# Valid in JSON as they are, but many programs would split a line at them.
_OTHER_LINE_ENDS = {end.encode(): b"\\u%04x" % ord(end) for end in "\x85\u2028\u2029"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_json_lines(schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO) -> None:
    encoder = msgspec.json.Encoder()
    for batch in batches:
        lines = encoder.encode_lines(batch.to_pylist())
        for line_end, escaped in _OTHER_LINE_ENDS.items():
            lines = lines.replace(line_end, escaped)
        file.write(lines)


def write_delimited(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO, delimiter: str
) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    rows = csv.writer(text, delimiter=delimiter)
    rows.writerow(schema.names)
    for batch in batches:
        rows.writerows(
            zip(*(map(_cell, column.to_pylist()) for column in batch.columns), strict=True)
        )
    text.detach()


def write_parquet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
