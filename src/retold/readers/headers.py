"""Finds a table's header row and delimiter.

The header is a row that names the text column. But a title above the table may mention that name,
and a row of data may contain it, so the rows around each candidate are weighed too.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from retold.model.problems import MissingColumn
from retold.readers.document import ReadSettings, UnreadableError
from retold.readers.fields import find_column

MAX_HEADER_LINES = 100
"""How many opening lines are searched for the header."""
_MAX_TITLE_LINES_OF_ONE_COLUMN = 3
"""In a table of one column, more lines than this above the supposed header are data,
not a title.
"""
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")


class Row(NamedTuple):
    """One of a table's opening rows, as split at one delimiter."""

    line: int
    """The number of its first line, from 0."""
    stop: int
    """The number of the line after its last."""
    delimiter: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank."""
        return [cell for cell in self.cells if cell.strip()]

    @property
    def has_number(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    @property
    def is_several_cells(self) -> bool:
        """False for a single cell, and for a sentence that was split at its punctuation.

        Such a sentence is recognised by the space that starts every cell after the first.
        """
        return not all(cell.startswith(" ") for cell in self.filled[1:])

    @property
    def could_be_names(self) -> bool:
        """Whether the cells look like the names of columns."""
        return self.is_several_cells and not self.has_number

    def has_columns(self, *fields: str) -> bool:
        """Return whether the row has a cell with each of these names."""
        return all(field != "" and find_column(self.cells, field) is not None for field in fields)


class NoTextColumnError(UnreadableError):
    """The table's header lacks the text column."""


def find_header(parses: Sequence[Sequence[Row]], settings: ReadSettings) -> Row:
    """Return the header row, or raise `NoTextColumnError`.

    `parses` holds the opening rows once for each delimiter that the table might have.
    """
    by_delimiter = {rows[0].delimiter: rows for rows in parses}
    rows = sorted((row for row in chain(*parses) if row.filled), key=lambda row: row.line)

    def looks_like_header(row: Row) -> bool:
        """Return whether a row looks like names, and most rows below it have as many cells."""
        below = [r for r in by_delimiter[row.delimiter] if r.line > row.line and r.filled]
        fitting = sum(len(other.cells) == len(row.cells) for other in below)
        return row.could_be_names and 2 * fitting > len(below)

    def outranks(above: Row, row: Row) -> bool:
        """Return whether `above` is the likelier header, so that `row` is only data under it."""
        if above.delimiter != row.delimiter or len(above.cells) != len(row.cells):
            return (
                not row.has_columns(settings.id_field)
                and looks_like_header(above)
                and not looks_like_header(row)
            )
        if above.has_columns(*settings.text_field):
            return len(above.filled) >= len(row.filled) or above.is_several_cells
        if row.has_columns(settings.id_field) or len(above.filled) < 2:
            return False
        if above.has_columns(settings.id_field) or (row.has_number and above.is_several_cells):
            return True
        is_as_full = len(above.filled) >= len(row.filled)
        return above.could_be_names and is_as_full and not _starts_block(row, rows)

    candidates = [row for row in rows if row.has_columns(*settings.text_field)]
    if not candidates:
        raise _missing_column(min(rows, key=lambda row: len(row.filled) < 2), settings)
    # A title may mention the column too.
    header = next(filter(looks_like_header, candidates), candidates[0])
    rivals = (row for row in rows if row.line < header.line and outranks(row, header))
    best = next(rivals, header)
    if len(best.cells) == 1 and not _starts_block(best, rows):
        above = [row for row in by_delimiter[best.delimiter] if row.line < best.line and row.filled]
        titles = [row for row in above if not row.cells[0].startswith("#")]
        best = titles[0] if len(titles) > _MAX_TITLE_LINES_OF_ONE_COLUMN else best
    if not best.has_columns(*settings.text_field):
        advice = f". If line {header.line + 1} is the header, put a blank line above it"
        raise _missing_column(best, settings, "" if header.has_number else advice)
    return best


def _starts_block(row: Row, filled_rows: Sequence[Row]) -> bool:
    """Return whether a row has a blank line above it, and none below.

    The second test rules out tables that have a blank line after every row.
    """
    alike = [other for other in filled_rows if other.delimiter == row.delimiter]
    follows_blank = all(other.stop != row.line for other in alike)
    return follows_blank and any(other.line == row.stop for other in alike)


def _missing_column(header: Row, settings: ReadSettings, advice: str = "") -> NoTextColumnError:
    field = next(field for field in settings.text_field if not header.has_columns(field))
    return NoTextColumnError(
        MissingColumn(field, tuple(cell[:40] for cell in header.cells), settings.text_option),
        advice,
    )


def distinct_names(cells: list[str], settings: ReadSettings) -> list[str]:
    """Return the column names, with the column's number added to each that is repeated.

    A repeated text or id column is an error.
    """
    distinct: dict[str, None] = {}
    for number, name in enumerate(cells, start=1):
        if (
            name in distinct
            and name
            and find_column([*settings.text_field, settings.id_field], name)
        ):
            raise UnreadableError(f"two columns are named {name!r}; rename one")
        while name in distinct:
            name = f"{name} ({number})"
        distinct[name] = None
    return list(distinct)


def holds_data(cells: list[str], header: Row) -> bool:
    """Return whether a row is neither blank nor a repeat of the header, as in joined files.

    In a table of one column, a row that equals the header is data, since a text may be any word.
    """
    is_header = cells == header.cells and len(cells) > 1
    return not is_header and any(cell and not cell.isspace() for cell in cells)
