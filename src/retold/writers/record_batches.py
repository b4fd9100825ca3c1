"""The user's own records on their way out, and what they need before they change format."""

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
    """Known even if there are no rows."""
    written: Written | None = None
    unparsed: Skipped | None = None
    """The first whose values are unknown. Such a record can only be written as it stands."""
    partition: Mapping[str, str | None] = {}


def records_of(rows: list[dict[str, Any]]) -> Records:
    return Records(rows, _columns_of(rows))


def chosen_records(rows: Rows, chosen: list[int]) -> Records:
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
    """With the columns of their partitions, and one spelling for each column."""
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
    """`ID` and `id` are one column, spelt as it was first met; unless a record has both."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._distinct: set[str] = set()

    def of(self, names: Iterable[str]) -> list[str]:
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
    """A column of the file's own comes before its folder's."""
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
    """By slices, which unlike `take` work on every Arrow type."""
    import pyarrow as pa

    runs = (list(run) for _, run in groupby(enumerate(chosen), lambda pair: pair[1] - pair[0]))
    slices = [batch.slice(run[0][1], len(run)) for run in runs]
    return pa.concat_batches(slices) if slices else batch.slice(0, 0)


def as_text(value: object) -> str | None:
    """Lists and objects as JSON, times in ISO 8601, bytes in base64."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(value)
    plain = finite(msgspec.to_builtins(value, enc_hook=str, str_keys=True))
    return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()


def finite(value: Any) -> Any:
    """JSON has no infinite number, and a null would say that the value is missing."""
    if isinstance(value, dict):
        return {key: finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(finite, value))
    return str(value) if isinstance(value, float) and math.isinf(value) else value
