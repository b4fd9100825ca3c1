"""Reads Parquet files, a batch of rows at a time."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

from retold.model.problems import MissingColumn
from retold.readers.document import ReadSettings, Source, UnreadableError
from retold.readers.fields import needed_columns, outer_column, partition_of, text_fields
from retold.readers.rows import Part, Rows
from retold.readers.streams import seekable

_BATCH_BYTES = 4_000_000
# Rows are limited too, because a column of repeated values is far larger in memory than on disk.
_MAX_ROWS_PER_BATCH = 4096


def read_parquet(source: Source, settings: ReadSettings) -> Iterator[Part]:
    with seekable(source.stream) as stream:
        try:
            table = parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
            yield from _batches(table, source, settings)
        except MemoryError:
            raise  # Arrow's MemoryError is also an ArrowException, but the file is not at fault
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise UnreadableError(f"not a readable Parquet file ({error})") from None


def _batches(table: parquet.ParquetFile, source: Source, settings: ReadSettings) -> Iterator[Rows]:
    schema, footer = table.schema_arrow, table.metadata
    for field in text_fields(schema.names, settings):
        if outer_column(schema.names, field) is None:
            raise UnreadableError(MissingColumn(field, tuple(schema.names), settings.text_option))
    size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
    # The rows that make about `_BATCH_BYTES`. A damaged footer may give negative counts.
    rows = min(_BATCH_BYTES * abs(footer.num_rows) // (abs(size) + 1) + 1, _MAX_ROWS_PER_BATCH)
    columns = needed_columns(schema.names, settings) if source.skip_metadata else None
    partition = partition_of(source.name)
    # Even a table with no rows has columns to write back.
    yield Rows(pa.RecordBatch.from_pylist([], schema), [], [], settings, partition=partition)
    done, groups = 0, None
    if portion := source.portion:
        done, groups = portion.records_before, range(portion.start, portion.stop)
    for batch in table.iter_batches(rows, groups, columns, use_threads=False):
        places = [f"{source.name}:{done + row + 1}" for row in range(len(batch))]
        yield Rows(batch, places, places, settings, partition=partition)
        done += len(batch)
