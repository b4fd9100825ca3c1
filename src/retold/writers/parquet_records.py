"""Writes the user's own records as Parquet. A column whose values share no type becomes text."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from retold.readers.rows import as_dictionaries
from retold.writers.record_batches import Records, as_text

_ROW_GROUP_BYTES = 64_000_000
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def write_parquet_records(batches: Callable[[], Iterable[Records]], file: BinaryIO) -> None:
    """Write the records in two passes: one to find a schema that fits all, and one to write."""
    schema = _common_schema(batches())
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        group, size = [], 0
        for batch in batches():
            group.append(_conformed(batch, schema))
            size += group[-1].nbytes
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if size:
            writer.write_table(pa.Table.from_batches(group))


def _common_schema(batches: Iterable[Records]) -> pa.Schema:
    """Return a schema for all batches. Arrow input with one schema keeps it, with its metadata."""
    schemas: list[pa.Schema] = []
    for batch in batches:
        schema = _inferred(batch) if isinstance(batch.data, list) else batch.data.schema
        if schema not in schemas[-1:]:
            schemas.append(schema)
    if len(schemas) == 1 and all(_storable(field.type) for field in schemas[0]):
        return schemas[0]
    types: dict[str, list[pa.DataType]] = {}
    for schema in schemas:
        for field in schema:
            types.setdefault(field.name, []).append(field.type)
    return pa.schema([(name, _common_type(found)) for name, found in types.items()])


def _inferred(batch: Records) -> pa.Schema:
    """Return the schema of a batch of dictionaries. A column that fits no type is a string."""

    def type_of(name: str) -> pa.DataType:
        values = [row.get(name) for row in batch.data]
        if _are_mixed(values):
            return pa.string()
        try:
            return pa.array(values).type
        except _CONVERSION_ERRORS:
            return pa.string()

    return pa.schema([(name, type_of(name)) for name in batch.columns])


def _are_mixed(values: list[Any]) -> bool:
    """Return whether values differ in type, at any depth. Integers and floats count as one.

    Arrow would convert some mixtures silently: it makes 1.0 of a `True` among floats, and cuts the
    time off a datetime among dates.
    """
    kinds = {float if type(value) is int else type(value) for value in values if value is not None}
    if kinds == {list}:
        return _are_mixed([item for value in values for item in value or ()])
    if kinds == {dict}:
        by_key = defaultdict(list)
        for key, inner in (item for value in values if value for item in value.items()):
            by_key[key].append(inner)
        return any(map(_are_mixed, by_key.values()))
    return len(kinds) > 1


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    try:
        schemas = [pa.schema([("", kind)]) for kind in dict.fromkeys(types)]
        common = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
    return common if _storable(common) else pa.string()


def _storable(kind: pa.DataType) -> bool:
    """Return whether Parquet can store a type. It has no way to write a struct without fields."""
    inner = [kind.field(number).type for number in range(kind.num_fields)]
    return bool(inner or not pa.types.is_struct(kind)) and all(map(_storable, inner))


def _conformed(batch: Records, schema: pa.Schema) -> pa.RecordBatch:
    """Convert a batch to the schema. Columns that it lacks are filled with nulls."""
    data = batch.data

    def column(field: pa.Field) -> pa.Array:
        if field.name not in batch.columns:
            return pa.nulls(len(data), field.type)
        if not isinstance(data, list) and data[field.name].type == field.type:
            return data[field.name]
        if not isinstance(data, list) and field.type != pa.string():
            return data[field.name].cast(field.type)
        rows = as_dictionaries(data if isinstance(data, list) else data.select([field.name]))
        values = [row.get(field.name) for row in rows]
        return pa.array(map(as_text, values) if field.type == pa.string() else values, field.type)

    arrays = []
    for field in schema:
        try:
            arrays.append(column(field))
        except _CONVERSION_ERRORS as error:
            raise OSError(
                f"column {field.name!r} fits no Parquet type ({error}); try .jsonl"
            ) from None
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
