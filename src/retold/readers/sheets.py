"""Reads XLSX and ODS spreadsheets. Each visible sheet that has the text column is a table.

A formula gives its saved result, and an error is empty. Cells give their stored values, except that
an id keeps the leading zeros that it is shown with. `max_document_mb` limits the workbook's
unpacked XML and its text.
"""

import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from retold.model.problems import Limit
from retold.readers.archives import ZIP_DAMAGE
from retold.readers.document import MEGABYTE, Notice, ReadSettings, Source, UnreadableError
from retold.readers.fields import find_column, partition_of
from retold.readers.headers import (
    MAX_HEADER_LINES,
    NoTextColumnError,
    Row,
    distinct_names,
    find_header,
    holds_data,
)
from retold.readers.office.package import Package
from retold.readers.padded_numbers import Widths, padded_cells
from retold.readers.rows import Part, Rows
from retold.readers.streams import seekable
from retold.runtime.processes import ProcessDiedError, limit_process

_ROWS_PER_BATCH = 1024
_BASE_MEMORY = 500 * MEGABYTE
_MEMORY_PER_BYTE = 10

_LARGEST_EXACT = 2**53
"""Up to this, a float holds every whole number exactly."""


class _Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: list[tuple[int, list[Any]]]
    """The rows that are not blank, each with its number from 0. Empty columns are left out."""
    columns: list[int]
    """For each cell of those rows, the number of its column in the sheet."""
    padded: Widths


def read_sheets(source: Source, settings: ReadSettings) -> Iterator[Part]:
    sheets = _sheets(source, settings)
    headers, missing = {}, {}
    for sheet in sheets:
        opening = [
            Row(line, line + 1, "", list(map(str, cells)))
            for line, cells in sheet.rows[:MAX_HEADER_LINES]
        ]
        try:
            headers[sheet.name] = find_header([opening], settings)
        except NoTextColumnError as error:
            missing[sheet.name] = str(error)
    if missing and not headers:
        raise UnreadableError(next(iter(missing.values())))
    # Hidden sheets are read only if there is no other table.
    shown = [sheet for sheet in sheets if sheet.name in headers and not sheet.hidden]
    tables = shown or [sheet for sheet in sheets if sheet.name in headers]
    for sheet in sheets:
        if sheet not in tables:
            why = "it has no text column" if sheet.name in missing else "it is hidden"
            yield Notice(source.name, f"the sheet {sheet.name!r} is left out, as {why}")
    done = 0
    for sheet in tables:
        header = headers[sheet.name]
        names = distinct_names(header.cells, settings)
        below = [
            (line, cells)
            for line, cells in sheet.rows
            if line > header.line and holds_data(list(map(str, cells)), header)
        ]
        if sheet.padded and (id_column := find_column(names, settings.id_field)):
            _pad(below, names.index(id_column), sheet)
        for first in range(0, len(below), _ROWS_PER_BATCH):
            batch = below[first : first + _ROWS_PER_BATCH]
            yield Rows(
                [_record(names, cells) for _, cells in batch],
                [f"{source.name}:{sheet.name}:{line + 1}" for line, _ in batch],
                [f"{source.name}:{done + number + 1}" for number in range(len(batch))],
                settings,
                partition=partition_of(source.name),
            )
            done += len(batch)


def _pad(rows: list[tuple[int, list[Any]]], place: int, sheet: _Sheet) -> None:
    """Replace the numbers at this place in each row by their digits as shown, if zeros lead."""
    for line, cells in rows:
        if type(cells[place]) is int and (width := sheet.padded.get((line, sheet.columns[place]))):
            cells[place] = f"{cells[place]:0{width}}"


def _record(names: list[str], cells: list[Any]) -> dict[str, Any]:
    return {name: None if cell == "" else cell for name, cell in zip(names, cells, strict=True)}


def _sheets(source: Source, settings: ReadSettings) -> list[_Sheet]:
    """Read all sheets in a helper process.

    Calamine holds a whole sheet in memory, and ends its process if memory runs out.
    """
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * settings.max_document_bytes
    with seekable(source.stream, settings) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                parts = [part for part in archive.filelist if part.filename.endswith(".xml")]
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise UnreadableError("not a spreadsheet, or one that is cut short") from None
        if sum(part.file_size for part in parts) > settings.max_document_bytes:
            raise UnreadableError("unpacked, it is ", settings.too_large)
        path = os.path.abspath(file.name)  # noqa: PTH100
        try:
            return source.processes.call(_read_cells, path, settings, memory)
        except (ProcessDiedError, MemoryError):
            raise UnreadableError(
                "a damaged spreadsheet, or one that passed ",
                Limit("max_document_mb", memory // MEGABYTE, "MB of memory"),
            ) from None


def _read_cells(path: str, settings: ReadSettings, memory: int) -> list[_Sheet]:
    """Read the sheets. This runs in a helper process, whose memory it limits first."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    limit_process(memory)
    sheets, size = [], 0
    try:
        # Given a path, the library would go by its extension.
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for sheet_info in book.sheets_metadata:
                if sheet_info.typ != SheetTypeEnum.WorkSheet:
                    continue
                rows, sheet = [], book.get_sheet_by_name(sheet_info.name)
                for line, cells in enumerate(sheet.iter_rows()):
                    # Cells may share one string, so the file's size sets no bound.
                    size += sum(len(cell) for cell in cells if isinstance(cell, str))
                    if size > settings.max_document_bytes:
                        raise UnreadableError("its text is ", settings.too_large)
                    if any(str(cell).strip() for cell in cells):
                        rows.append((line, cells))
                if rows:
                    hidden = sheet_info.visible != SheetVisibleEnum.Visible
                    rows, used = _without_empty_columns(rows)
                    columns = [n + (sheet.start or (0, 0))[1] for n in used]
                    sheets.append(_Sheet(sheet_info.name, hidden, rows, columns, {}))
    except CalamineError as error:
        raise UnreadableError(f"not a readable spreadsheet ({error})") from None
    if any(_may_have_numeric_ids(sheet, settings) for sheet in sheets):
        # What Calamine could read is not refused for a fault in its formats.
        with Path(path).open("rb") as file, suppress(UnreadableError, *ZIP_DAMAGE):
            padded = padded_cells(Package(file, settings))
            sheets = [each._replace(padded=padded.get(each.name, {})) for each in sheets]
    return sheets


def _may_have_numeric_ids(sheet: _Sheet, settings: ReadSettings) -> bool:
    """Return whether a column has both the id's name near its top and a whole number."""
    places = {
        place
        for _, cells in sheet.rows[:MAX_HEADER_LINES]
        for place, cell in enumerate(cells)
        if find_column([str(cell)], settings.id_field)
    }
    return any(type(cells[place]) is int for place in places for _, cells in sheet.rows)


def _without_empty_columns(
    rows: list[tuple[int, list[Any]]],
) -> tuple[list[tuple[int, list[Any]]], list[int]]:
    """Return the rows without empty columns and with integers restored, and the columns left."""
    used = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell != ""})
    return [(line, [_int_if_whole(cells[n]) for n in used]) for line, cells in rows], used


def _int_if_whole(cell: Any) -> Any:
    """Return a whole number as an int, since a sheet stores 7 as 7.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if is_whole else cell
