"""Applies cuts to the text of the user's records, before they are written back.

A record's other values, and all other records, stay as they were written.
"""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from retold.readers.editing import Stretches, columns_without
from retold.readers.fields import needed_columns
from retold.readers.rows import Layout, Rows, Written
from retold.writers.tables import json_lines

_decode_shallowly = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
"""Parses a JSON object, but leaves each of its values as the original bytes."""


def rows_without(rows: Rows, cuts: Mapping[int, Stretches]) -> Rows:
    """Return the batch with its texts cut. The keys of `cuts` are positions in the batch."""
    if not cuts:
        return rows
    if not isinstance(rows.data, list):
        return replace(rows, data=_edited_batch(rows, cuts))
    changes = {
        n: columns_without(rows.data[n], rows.settings, row_cuts) for n, row_cuts in cuts.items()
    }
    data = [row | changes[n] if n in changes else row for n, row in enumerate(rows.data)]
    if not rows.written:
        return replace(rows, data=data)
    layout, records, in_utf8 = rows.written.layout, [*rows.written.records], [*rows.written.json]
    for n, changed in changes.items():
        if in_utf8:
            in_utf8[n] = _as_json(in_utf8[n], data[n], changed, layout)
        record = in_utf8[n] if in_utf8 else _as_cells(data[n], layout)
        records[n] = _encoded_like(records[n], record, layout.encoding or "utf-8")
    return replace(rows, data=data, written=Written(layout, records, in_utf8))


def _edited_batch(rows: Rows, cuts: Mapping[int, Stretches]) -> Any:
    """Return an Arrow batch with its text columns replaced by the cut ones."""
    import pyarrow as pa

    batch, settings = rows.data, msgspec.structs.replace(rows.settings, id_field="")
    texts = batch.select(needed_columns(batch.schema.names, settings))
    values = texts.to_pylist()
    for n, row_cuts in cuts.items():
        values[n] |= columns_without(values[n], settings, row_cuts)
    for field in texts.schema:
        column = pa.array([row[field.name] for row in values], field.type)
        batch = batch.set_column(batch.schema.get_field_index(field.name), field, column)
    return batch


def _as_json(record: bytes, row: dict[str, Any], changed: dict[str, Any], layout: Layout) -> bytes:
    """Return a JSON record with its `changed` values replaced, and the others as written."""
    try:
        raw_values: dict[str, Any] = _decode_shallowly(record)
    except ValueError:  # such as NaN, which only Python's own encoder writes back
        return json.dumps(row).encode()
    # Another encoding may lack a character that the original had escaped, so write only ASCII.
    if layout.encoding not in ("", "utf-8"):
        changed = {name: msgspec.Raw(json.dumps(value)) for name, value in changed.items()}
    return json_lines([raw_values | changed])[:-1]


def _as_cells(row: dict[str, Any], layout: Layout) -> bytes:
    """Return a row as one CSV or TSV record in UTF-8, without a line end."""
    usual = "," if layout.syntax == "csv" else "\t"
    # A table of one column has no real delimiter, but a placeholder outside ASCII.
    delimiter = layout.header[0] if layout.header[0].isascii() else usual
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerow(row.values())
    return text.getvalue().removesuffix("\r\n").encode()


def _encoded_like(stored: bytes, record: bytes, encoding: str) -> bytes:
    """Return `record` in the file's encoding, with the line end of the `stored` one it replaces."""
    ends = (end.encode(encoding) for end in ("\r\n", "\n", "\r", ""))
    encoded = record if encoding == "utf-8" else record.decode().encode(encoding)
    return encoded + next(filter(stored.endswith, ends))
