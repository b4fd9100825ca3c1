"""Arrow's rows as Python's. A value that Python has no room for becomes text."""

from typing import Any

import numpy as np
import pyarrow as pa

# A date past the year 9999, a time zone that this system lacks, or a string that is not UTF-8.
_NO_PYTHON_VALUE = (ValueError, OverflowError, KeyError)


def rows_of(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(len(batch))]
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        for row, value in zip(rows, _values(column), strict=True):
            row[name] = value
    return rows


def _values(column: pa.Array) -> list[Any]:
    try:
        is_too_fine = getattr(column.type, "unit", None) == "ns"
        return list((column.cast("string") if is_too_fine else column).to_pylist())
    except _NO_PYTHON_VALUE:
        return list(map(_value, column))


def _value(scalar: pa.Scalar) -> Any:
    try:
        return scalar.as_py()
    except _NO_PYTHON_VALUE:
        kind = scalar.type
    if pa.types.is_struct(kind):
        return {field.name: _value(scalar[number]) for number, field in enumerate(kind)}
    if pa.types.is_map(kind):
        return [(_value(pair[0]), _value(pair[1])) for pair in scalar.values]
    if isinstance(scalar, pa.ListScalar):
        return _values(scalar.values)
    if isinstance(scalar, pa.DictionaryScalar | pa.ExtensionScalar):
        return _value(scalar.value)
    if isinstance(scalar, pa.StringScalar):
        return scalar.as_buffer().to_pybytes().decode(errors="replace")
    unit: Any = getattr(kind, "unit", "D" if pa.types.is_date32(kind) else "ms")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return str(np.datetime64(scalar.value, unit)) + "Z" * bool(getattr(kind, "tz", None))
    return f"{scalar.value} {unit}"
