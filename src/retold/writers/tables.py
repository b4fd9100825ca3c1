"""Writes the rows of a result as JSON Lines, JSON, CSV, TSV or Parquet."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from operator import is_
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from retold.writers.extensions import TABLE_FORMATS

Schema = Mapping[str, Any]
"""Each column's name and type: str, int, float, bool, or a list of one. A value may be None."""
Columns = Mapping[str, Sequence[Any]]
"""A batch of rows, as a sequence of values for each column."""

# These are valid in JSON as they are, but are escaped because many programs split lines at them.
_OTHER_LINE_ENDS = {end.encode(): b"\\u%04x" % ord(end) for end in "\x85\u2028\u2029"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(r"[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_ARROW_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}


class Table:
    """The base class of results that can be written. A subclass gives `schema` and `batches`."""

    @property
    def schema(self) -> Schema:
        raise NotImplementedError

    def batches(self) -> Iterator[Columns]:
        raise NotImplementedError

    def encoded(self, encode: Callable[[Columns], bytes]) -> Iterator[bytes]:
        return map(encode, self.batches())

    def json_batches(self) -> Iterator[bytes]:
        return self.encoded(partial(_json_batch, self.schema))

    @property
    def formats(self) -> Sequence[str]:
        """The extensions that it can be written under."""
        return TABLE_FORMATS

    def write_as(self, path: Path, extension: str, file: BinaryIO) -> None:
        """Write the table to `file`, in the format of `extension`.

        `path` is where the file will be found once it is complete.
        """
        if extension == ".parquet":
            _write_parquet(self.schema, self.batches(), file)
        elif extension in _DELIMITERS:
            lines = partial(_delimited, self.schema, _DELIMITERS[extension])
            header = {name: [name] for name in self.schema}
            file.write(_delimited(dict.fromkeys(header, str), _DELIMITERS[extension], header))
            file.writelines(self.encoded(lines))
        elif extension == ".json":
            write_json_array((batch.splitlines() for batch in self.json_batches()), file)
        else:
            file.writelines(self.json_batches())

    def write_to_pipe(self, file: BinaryIO) -> None:
        self.write_as(Path(), ".jsonl", file)


def records_of(schema: Schema, batch: Columns) -> list[Any]:
    """Return a batch's rows as structs, which encode as JSON objects."""
    return list(map(_record_type(tuple(schema)), *(batch[name] for name in schema)))


@lru_cache(32)
def _record_type(names: tuple[str, ...]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Row", names, gc=False)


def json_lines(records: Sequence[object]) -> bytes:
    lines = msgspec.json.Encoder(enc_hook=str).encode_lines(records)
    for line_end, escaped in () if lines.isascii() else _OTHER_LINE_ENDS.items():
        # Searching for a single byte is many times faster than `replace`, and mostly finds none.
        if line_end[0] in lines and line_end[-1] in lines:
            lines = lines.replace(line_end, escaped)
    return lines


def _json_batch(schema: Schema, batch: Columns) -> bytes:
    return json_lines(records_of(schema, batch))


def write_json_array(
    batches: Iterable[Sequence[bytes]], file: BinaryIO, encoding: str = "utf-8"
) -> None:
    """Write records as one JSON array. They are already encoded, in `encoding`."""
    opening, first, between, closing = (s.encode(encoding) for s in ("[", "\n", ",\n", "\n]\n"))
    file.write(opening)
    for number, records in enumerate(filter(None, batches)):
        file.write((between if number else first) + between.join(records))
    file.write(closing)


def _delimited(schema: Schema, delimiter: str, batch: Columns) -> bytes:
    """Return a batch as lines of CSV or TSV.

    It works column by column, which is several times faster than the `csv` module on millions of
    pairs: a list of delimiters and line ends has an empty slot for each cell, and a strided
    assignment fills all of one column's slots.
    """
    row = [*["", delimiter] * (len(schema) - 1), "", "\n"]
    pieces = row * len(batch[next(iter(schema))])
    for number, (name, kind) in enumerate(schema.items()):
        if kind in (int, float, bool):
            cells: Sequence[str] = _number_cells(batch[name])
        else:
            cells = _text_cells(
                delimiter, batch[name] if kind is str else [*map(_joined, batch[name])]
            )
        pieces[2 * number :: len(row)] = cells
    return "".join(pieces).encode()


def _write_parquet(schema: Schema, batches: Iterable[Columns], file: BinaryIO) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(file, to_arrow(schema, []).schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(to_arrow(schema, [batch]))


def to_arrow(schema: Schema, batches: Iterable[Columns]) -> Any:
    import pyarrow as pa  # slow to import, and the text formats do without it

    types = {kind: pa.type_for_alias(name) for kind, name in _ARROW_TYPES.items()}
    types |= {list[str]: pa.list_(types[str]), list[int]: pa.list_(types[int])}
    fields = pa.schema([(name, types[kind]) for name, kind in schema.items()])
    return pa.Table.from_batches(
        [pa.record_batch(dict(batch), fields) for batch in batches], fields
    )


def _joined(values: Iterable[object]) -> str:
    return "; ".join(map(str, values))


def _number_cells(values: Sequence[Any]) -> list[str]:
    """Format numbers or booleans all at once, by encoding them as a JSON array and splitting it."""
    cells = msgspec.json.encode(values)[1:-1].decode().replace("null", "")
    return cells.split(",") if values else []


def _text_cells(delimiter: str, values: Sequence[str | None]) -> Sequence[Any]:
    """Quote and escape a column of text.

    Each distinct value is handled once, since ids repeat often and seldom need any change.
    """
    cells = {value: _text_cell(delimiter, value) for value in set(values)}
    return values if all(map(is_, cells, cells.values())) else list(map(cells.get, values))


def _text_cell(delimiter: str, value: str | None) -> str:
    text = value or ""
    if text.startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text):
        text = f"'{text}"  # keeps a spreadsheet from running it
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
