"""Converts the rows of an Arrow batch to dictionaries of Python values.

A value that no Python type can hold, such as a date past the year 9999, becomes a string.
"""

from typing import Any

import numpy as np
import pyarrow as pa

# Arrow raises these for a date past the year 9999, a time zone that this system lacks, or a string
# that is not UTF-8.
_CONVERSION_ERRORS = (ValueError, OverflowError, KeyError)


def rows_of(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(len(batch))]
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        for row, value in zip(rows, _values(column), strict=True):
            row[name] = value
    return rows


def _values(column: pa.Array) -> list[Any]:
    """Convert a whole column, or one value at a time if that fails.

    Times in nanoseconds become strings, since Python's stop at microseconds.
    """
    try:
        has_nanoseconds = getattr(column.type, "unit", None) == "ns"
        return list((column.cast("string") if has_nanoseconds else column).to_pylist())
    except _CONVERSION_ERRORS:
        return list(map(_value, column))


def _value(scalar: pa.Scalar) -> Any:
    """Convert one value. In a nested value, only the parts that Python cannot hold become text."""
    try:
        return scalar.as_py()
    except _CONVERSION_ERRORS:
        arrow_type = scalar.type
    if pa.types.is_struct(arrow_type):
        return {field.name: _value(scalar[number]) for number, field in enumerate(arrow_type)}
    if pa.types.is_map(arrow_type):
        return [(_value(pair[0]), _value(pair[1])) for pair in scalar.values]
    if isinstance(scalar, pa.ListScalar):
        return _values(scalar.values)
    if isinstance(scalar, pa.DictionaryScalar | pa.ExtensionScalar):
        return _value(scalar.value)
    if isinstance(scalar, pa.StringScalar):
        return scalar.as_buffer().to_pybytes().decode(errors="replace")
    unit: Any = getattr(arrow_type, "unit", "D" if pa.types.is_date32(arrow_type) else "ms")
    if pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
        return str(np.datetime64(scalar.value, unit)) + "Z" * bool(getattr(arrow_type, "tz", None))
    return f"{scalar.value} {unit}"
