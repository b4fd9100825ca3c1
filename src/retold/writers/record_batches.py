"""Holds batches of the user's own records for writing, and prepares them for another format."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from retold.model.errors import InputError
from retold.model.problems import Message, Option
from retold.readers.document import Skipped
from retold.readers.fields import folded
from retold.readers.rows import OPEN_QUOTE, Rows, Written


class Records(NamedTuple):
    data: Any
    """A list of dictionaries, or an Arrow record batch."""
    columns: Sequence[str]
    """The names of the columns, which are known even if there are no rows."""
    written: Written | None = None
    unparsed: Skipped | None = None
    """The first record that could not be parsed. Such a record can only be written unchanged."""
    partition: Mapping[str, str | None] = {}
    """The columns that the file's folders give to every row."""


def batch_from_dicts(rows: list[dict[str, Any]]) -> Records:
    return Records(rows, _columns_of(rows))


def chosen_records(rows: Rows, chosen: list[int]) -> Records:
    """Return the rows at the positions `chosen`. Raise if any row has an unclosed quote."""
    if not isinstance(rows.data, list):
        return Records(_taken(rows.data, chosen), rows.data.schema.names, partition=rows.partition)
    if written := rows.written:
        json = [written.json[row] for row in chosen] if written.json else ()
        written = Written(written.layout, [written.records[row] for row in chosen], json)
    for row, problem in rows.unparsed.items():
        if problem.startswith(OPEN_QUOTE):
            raise InputError(
                Skipped(rows.places[row], problem),
                " Written back, it would swallow the records after it, so ",
                Option("keep"),
                " needs it mended.",
            )
    problems = (Skipped(rows.places[row], problem) for row, problem in rows.unparsed.items())
    data = [rows.data[row] for row in chosen]
    return Records(data, _columns_of(rows.data), written, next(problems, None), rows.partition)


def converted(
    batches: Iterable[Records], unless: Callable[[Records], bool] = lambda _: False
) -> Iterator[Records]:
    """Yield the batches with their partition columns added, and one spelling for each column.

    A batch for which `unless` is true passes through unchanged. Any other must have been parsed
    completely.
    """
    spellings = _Spellings()
    for batch in batches:
        if unless(batch):
            spellings.of(batch.columns)
            yield batch
        elif batch.unparsed:
            raise InputError(
                Message(batch.unparsed, " ", Option("keep")),
                " can write such a record back only unchanged, among records of the same format, "
                "columns and encoding. Mend it, or run on just those.",
            )
        else:
            yield spellings.applied_to(_with_partition(batch))


class _Spellings:
    """Unifies column names that differ only in case or outer spaces, such as `ID` and `id`.

    The first spelling that is met is used. But names stay distinct if one record has both.
    """

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._distinct: set[str] = set()

    def of(self, names: Iterable[str]) -> list[str]:
        """Return the spelling to use for each of one record's column names, and remember it."""
        taken, spelt = set(names), []
        for name in names:
            first = self._first.setdefault(folded(name), name)
            if first in taken or name in self._distinct:
                self._distinct.add(first := name)
            taken.add(first)
            spelt.append(first)
        return spelt

    def applied_to(self, batch: Records) -> Records:
        if not isinstance(batch.data, list):
            names = self.of(batch.columns)
            if names == list(batch.columns):
                return batch
            return batch._replace(data=batch.data.rename_columns(names), columns=names)
        if all(self._first.setdefault(folded(name), name) == name for name in batch.columns):
            return batch
        rows = [dict(zip(self.of(row), row.values(), strict=True)) for row in batch.data]
        known = (n if n in self._distinct else self._first[folded(n)] for n in batch.columns)
        columns = list(dict.fromkeys([*known, *_columns_of(rows)]))
        return batch._replace(data=rows, columns=columns)


def _with_partition(batch: Records) -> Records:
    """Add the partition's columns. A column in the file wins over one from a folder's name."""
    if not (partition := batch.partition):
        return batch
    data, added = batch.data, [name for name in partition if name not in batch.columns]
    if isinstance(data, list):
        data = [row | {k: v for k, v in partition.items() if k not in row} for row in data]
    else:
        import pyarrow as pa

        for name in added:
            data = data.append_column(name, pa.array([partition[name]] * len(data), pa.string()))
    return batch._replace(data=data, columns=[*batch.columns, *added])


def _columns_of(rows: list[dict[str, Any]]) -> list[str]:
    return list({name: None for row in rows for name in row})


def _taken(batch: Any, chosen: list[int]) -> Any:
    """Return the chosen rows of an Arrow batch. Unlike `take`, slices work on every type."""
    import pyarrow as pa

    # Row number minus position is constant within a run of consecutive rows.
    runs = (list(run) for _, run in groupby(enumerate(chosen), lambda pair: pair[1] - pair[0]))
    slices = [batch.slice(run[0][1], len(run)) for run in runs]
    return pa.concat_batches(slices) if slices else batch.slice(0, 0)


def as_text(value: object) -> str | None:
    """Return a value as a cell's text, or None for a null or NaN.

    Lists and objects become JSON, times ISO 8601, and bytes base64.
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(value)
    plain = finite(msgspec.to_builtins(value, enc_hook=str, str_keys=True))
    return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()


def finite(value: Any) -> Any:
    """Return the value with every infinite float in it replaced by a string.

    JSON has no infinite number, and the encoder's null would say that the value is missing.
    """
    if isinstance(value, dict):
        return {key: finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(finite, value))
    return str(value) if isinstance(value, float) and math.isinf(value) else value
