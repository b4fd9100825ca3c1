"""Reads XLSX and ODS spreadsheets. Each visible sheet that has the text column is a table."""

import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from retold.model.problems import Limit
from retold.readers.document import MEGABYTE, Notice, ReadSettings, Source, UnreadableError
from retold.readers.fields import partition_of
from retold.readers.headers import (
    MAX_HEADER_LINES,
    NoTextColumnError,
    Row,
    distinct_names,
    find_header,
    holds_data,
)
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
                rows = []
                for line, cells in enumerate(book.get_sheet_by_name(sheet_info.name).iter_rows()):
                    # Cells may share one string, so the file's size sets no bound.
                    size += sum(len(cell) for cell in cells if isinstance(cell, str))
                    if size > settings.max_document_bytes:
                        raise UnreadableError("its text is ", settings.too_large)
                    if any(str(cell).strip() for cell in cells):
                        rows.append((line, cells))
                if rows:
                    hidden = sheet_info.visible != SheetVisibleEnum.Visible
                    sheets.append(_Sheet(sheet_info.name, hidden, _without_empty_columns(rows)))
    except CalamineError as error:
        raise UnreadableError(f"not a readable spreadsheet ({error})") from None
    return sheets


def _without_empty_columns(rows: list[tuple[int, list[Any]]]) -> list[tuple[int, list[Any]]]:
    """Return the rows without the columns that are empty throughout, and with integers restored."""
    used = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell != ""})
    return [(line, [_int_if_whole(cells[n]) for n in used]) for line, cells in rows]


def _int_if_whole(cell: Any) -> Any:
    """Return a whole number as an int, since a sheet stores 7 as 7.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if is_whole else cell
