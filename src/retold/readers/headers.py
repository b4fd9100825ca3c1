"""Tells a table's header from a title above it, and from a row of data that looks like it."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from retold.model.problems import MissingColumn
from retold.readers.document import ReadSettings, UnreadableError
from retold.readers.fields import find_column

MOST_LINES = 100
"""To search for the header."""
_MOST_TITLE_LINES_OF_ONE_COLUMN = 3
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")


class Row(NamedTuple):
    line: int
    """Counted from 0."""
    stop: int
    """The line after its last."""
    delimiter: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def has_number(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    @property
    def is_several_cells(self) -> bool:
        """Not one cell, nor a sentence that was cut at its punctuation."""
        return not all(cell.startswith(" ") for cell in self.filled[1:])

    @property
    def could_be_names(self) -> bool:
        return self.is_several_cells and not self.has_number

    def names(self, *fields: str) -> bool:
        return all(field != "" and find_column(self.cells, field) is not None for field in fields)


class NoTextColumnError(UnreadableError):
    pass


def find_header(readings: Sequence[Sequence[Row]], settings: ReadSettings) -> Row:
    """`readings` are the opening rows, as cut by each delimiter that the table might have."""
    by_delimiter = {rows[0].delimiter: rows for rows in readings}
    rows = sorted((row for row in chain(*readings) if row.filled), key=lambda row: row.line)

    def opens_table(row: Row) -> bool:
        below = [r for r in by_delimiter[row.delimiter] if r.line > row.line and r.filled]
        fitting = sum(len(other.cells) == len(row.cells) for other in below)
        return row.could_be_names and 2 * fitting > len(below)

    def outranks(above: Row, row: Row) -> bool:
        """Whether `row` is rather data, in a table that `above` heads."""
        if above.delimiter != row.delimiter or len(above.cells) != len(row.cells):
            return not row.names(settings.id_field) and opens_table(above) and not opens_table(row)
        if above.names(*settings.text_field):
            return len(above.filled) >= len(row.filled) or above.is_several_cells
        if row.names(settings.id_field) or len(above.filled) < 2:
            return False
        if above.names(settings.id_field) or (row.has_number and above.is_several_cells):
            return True
        is_as_full = len(above.filled) >= len(row.filled)
        return above.could_be_names and is_as_full and not _is_set_apart(row, rows)

    naming = [row for row in rows if row.names(*settings.text_field)]
    if not naming:
        raise _missing(min(rows, key=lambda row: len(row.filled) < 2), settings)
    # A title may mention the column too.
    header = next(filter(opens_table, naming), naming[0])
    rivals = (row for row in rows if row.line < header.line and outranks(row, header))
    real = next(rivals, header)
    if len(real.cells) == 1 and not _is_set_apart(real, rows):
        above = [row for row in by_delimiter[real.delimiter] if row.line < real.line and row.filled]
        titles = [row for row in above if not row.cells[0].startswith("#")]
        real = titles[0] if len(titles) > _MOST_TITLE_LINES_OF_ONE_COLUMN else real
    if not real.names(*settings.text_field):
        advice = f". If line {header.line + 1} is the header, put a blank line above it"
        raise _missing(real, settings, "" if header.has_number else advice)
    return real


def _is_set_apart(row: Row, filled_rows: Sequence[Row]) -> bool:
    """By a blank line above it, in a table that does not have one after every row."""
    alike = [other for other in filled_rows if other.delimiter == row.delimiter]
    follows_blank = all(other.stop != row.line for other in alike)
    return follows_blank and any(other.line == row.stop for other in alike)


def _missing(header: Row, settings: ReadSettings, advice: str = "") -> NoTextColumnError:
    field = next(field for field in settings.text_field if not header.names(field))
    return NoTextColumnError(
        MissingColumn(field, tuple(cell[:40] for cell in header.cells)), advice
    )


def distinct_names(cells: list[str], settings: ReadSettings) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(cells, start=1):
        if name in names and name and find_column([*settings.text_field, settings.id_field], name):
            raise UnreadableError(f"two columns are named {name!r}; rename one")
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def holds_data(cells: list[str], header: Row) -> bool:
    """Not blank, and not the header again, as in joined files. A lone cell may be any word."""
    is_header = cells == header.cells and len(cells) > 1
    return not is_header and any(cell and not cell.isspace() for cell in cells)
