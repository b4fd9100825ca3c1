"""The base class of all results: a sequence of rows that can be written to a file."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar, overload

from retold.model.option import plain
from retold.readers.intake import Intake
from retold.results.notes import reading_notes
from retold.results.wording import counted
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.outputs import output_of, write_files
from retold.writers.tables import Columns, Schema, Table, to_arrow

if TYPE_CHECKING:
    import pyarrow as pa

Row = TypeVar("Row")
_ROWS_PER_BATCH = 5_000


class Views(NamedTuple):
    """The functions of `render` that draw a result.

    `api` passes them in, because `results` may not import `render`.
    """

    table: Callable[[Any], str]
    """Draws any result as an HTML table, for a notebook."""
    notebook: Callable[[Any], str] | None = None
    """Draws this kind of result for a notebook, if a table is not good enough."""
    files: Mapping[str, Callable[[Any, Path], str]] = {}
    """For each file extension, a function from the result and the file's path to its text."""

    @property
    def plain(self) -> "Views":
        """Only the table view, for a part of the result such as its pairs."""
        return Views(self.table)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Table, Sequence[Row]):
    """A sequence of typed rows, which are built only when they are asked for.

    A subclass provides `row_type`, `__len__`, `rows`, and either a `noun` for one row or a
    `headline`.
    """

    views: Views
    intake: Intake = field(default_factory=Intake)
    remarks: Sequence[str] = ()
    """Notes to show after those about reading the inputs."""
    noun = "row"

    @property
    def row_type(self) -> type[Row]:
        """The dataclass of one row."""
        raise NotImplementedError

    def rows(self, numbers: Sequence[int]) -> Columns:
        """Return the rows with these numbers, as a list of values for each column."""
        raise NotImplementedError

    def headline(self) -> str:
        """Summarise the result in one line."""
        return counted(len(self), self.noun)

    def hint(self) -> str:
        """Return a next step for a notebook to show after the headline, or ""."""
        return ""

    @property
    def schema(self) -> Schema:
        return _schema_of(self.row_type)  # type: ignore[arg-type]

    @property
    def skipped(self) -> dict[str, str]:
        """The files and records that could not be read, each with the reason."""
        return {entry.place: entry.reason for entry in self.intake.skipped}

    @property
    def notes(self) -> list[str]:
        """Remarks on the run, such as inputs skipped, encodings guessed and limits reached."""
        return [*reading_notes(self.intake), *self.remarks]

    def batches(self) -> Iterator[Columns]:
        everything = range(len(self))
        return (
            self.rows(everything[n : n + _ROWS_PER_BATCH]) for n in everything[::_ROWS_PER_BATCH]
        )

    def to_arrow(self) -> "pa.Table":
        """Return all rows as a `pyarrow.Table`."""
        return to_arrow(self.schema, self.batches())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a file, whose extension picks the format.

        The file appears whole or not at all.
        """
        write_files([output_of(self, Path(path))])

    @property
    def formats(self) -> Sequence[str]:
        return (*TABLE_FORMATS, *self.views.files)

    def write_as(self, path: Path, extension: str, file: BinaryIO) -> None:
        if draw := self.views.files.get(extension):
            file.write(draw(self, path).encode())
        else:
            super().write_as(path, extension, file)

    def __iter__(self) -> Iterator[Row]:
        for batch in self.batches():
            yield from self._typed(batch)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(len(self))[index]
        rows = list(self._typed(self.rows([chosen] if isinstance(chosen, int) else chosen)))
        return rows[0] if isinstance(chosen, int) else rows

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline()}>"

    def _repr_html_(self) -> str:
        return (self.views.notebook or self.views.table)(self)

    def _typed(self, batch: Columns) -> Iterator[Row]:
        """Turn columns into row objects. A field that has no column keeps its default."""
        row_fields = fields(self.row_type)  # type: ignore[arg-type]
        return map(
            self.row_type, *(batch.get(each.name, repeat(each.default)) for each in row_fields)
        )

    def _columns(self, rows: Sequence[Sequence[object]]) -> Columns:
        """Turn rows into columns. Values beyond the schema's columns are ignored."""
        return {name: [row[n] for row in rows] for n, name in enumerate(self.schema)}


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Result[Row]):
    """A result that is only a table of rows."""

    kind: type[Row]
    values: Sequence[Sequence[object]]
    """For each row, the values of the fields of `kind`."""
    noun: str

    @property
    def row_type(self) -> type[Row]:
        return self.kind

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._columns([self.values[number] for number in numbers])


@cache
def _schema_of(row_type: Any) -> Schema:
    return {each.name: plain(each.type) for each in fields(row_type)}
