"""What the results of all jobs have in common."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from itertools import repeat
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeVar, get_args, overload

from retold.readers.intake import Intake
from retold.render.outputs import Table, output_of, write_files
from retold.render.tables import Columns, ColumnTable, to_arrow
from retold.render.wording import counted

if TYPE_CHECKING:
    import pyarrow as pa

Row = TypeVar("Row")


class Result(Sequence[Row]):
    """A sequence of typed rows, which are made as they are asked for."""

    def __init__(self, table: Table, row: Any) -> None:
        """`row` is the rows' dataclass."""
        self._table, self._row = table, row

    def to_arrow(self) -> "pa.Table":
        return to_arrow(self._table.schema, self._table.batches())

    def write(self, path: str | os.PathLike[str]) -> None:
        """The extension picks the format. The file appears whole or not at all."""
        write_files([output_of(self._table, Path(path))])

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Row]:
        for batch in self._table.batches():
            yield from self._rows(batch)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(len(self))[index]
        rows = list(self._rows(self._table.rows([chosen] if isinstance(chosen, int) else chosen)))
        return rows[0] if isinstance(chosen, int) else rows

    def _rows(self, batch: Columns) -> Iterator[Row]:
        """A field that the table lacks keeps its default."""
        columns = (batch.get(field.name, repeat(field.default)) for field in fields(self._row))
        return map(self._row, *columns)


class JobResult(Result[Row]):
    def __init__(
        self,
        table: Table,
        row: Callable[..., Row],
        intake: Intake,
        notes: Callable[[], list[str]],
        headline: str = "",
    ) -> None:
        super().__init__(table, row)
        self._intake, self._notes, self._headline = intake, notes, headline

    @property
    def skipped(self) -> dict[str, str]:
        """The files and records that could not be read, each with the reason."""
        return {entry.place: entry.reason for entry in self._intake.skipped}

    @property
    def notes(self) -> list[str]:
        """What a reader should know: inputs skipped, encodings guessed, limits met."""
        return self._notes()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline}>"

    def _repr_html_(self) -> str:
        from retold.render.notebook import table_view

        return table_view(self._table, self._headline, notes=self.notes)


class Listing(JobResult[Row]):
    """A result that is its rows and no more."""

    def __init__(
        self, row: Any, rows: Sequence[Sequence[Any]], noun: str, intake: Intake, notes: list[str]
    ) -> None:
        """Each of `rows` starts with the values of the fields of the dataclass `row`."""
        schema = {field.name: _without_none(field.type) for field in fields(row)}
        columns = {name: [values[n] for values in rows] for n, name in enumerate(schema)}
        super().__init__(
            ColumnTable(schema, columns), row, intake, notes.copy, counted(len(rows), noun)
        )


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind
