"""Takes the cells from a workbook. It runs in a helper process, which it puts under a limit."""

from pathlib import Path
from typing import Any, NamedTuple

from retold.readers.document import ReadSettings, UnreadableError
from retold.runtime.processes import limit_process

_LARGEST_EXACT = 2**53


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: list[tuple[int, list[Any]]]
    """Those that are not blank, each with its number from 0. Empty columns are left out."""


def read_cells(path: str, settings: ReadSettings, memory: int) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    limit_process(memory)
    sheets, size = [], 0
    try:
        # Given a path, the library would go by its extension.
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for about in book.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                rows = []
                for line, cells in enumerate(book.get_sheet_by_name(about.name).iter_rows()):
                    # Cells may share one string, so the file's size sets no bound.
                    size += sum(len(cell) for cell in cells if isinstance(cell, str))
                    if size > settings.max_document_bytes:
                        raise UnreadableError("its text is ", settings.too_large)
                    if any(str(cell).strip() for cell in cells):
                        rows.append((line, cells))
                if rows:
                    hidden = about.visible != SheetVisibleEnum.Visible
                    sheets.append(Sheet(about.name, hidden, _tidied(rows)))
    except CalamineError as error:
        raise UnreadableError(f"not a readable spreadsheet ({error})") from None
    return sheets


def _tidied(rows: list[tuple[int, list[Any]]]) -> list[tuple[int, list[Any]]]:
    used = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell != ""})
    return [(line, [_as_typed(cells[n]) for n in used]) for line, cells in rows]


def _as_typed(cell: Any) -> Any:
    """A sheet stores 7 as 7.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if is_whole else cell
