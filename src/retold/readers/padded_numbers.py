"""Finds the numbers that a spreadsheet shows with leading zeros, such as 7 in the format `000`.

Calamine gives only stored values, so the workbook's XML is read a second time for this.
"""

import re
from collections import defaultdict
from contextlib import suppress

from retold.readers.office.package import Package, resolve_link

Widths = dict[tuple[int, int], int]
"""For a cell's row and column, both from 0, the number of digits that it is padded to."""

_ZEROS = re.compile(r"(0{2,40})(?:;.*)?")
_PADDED = re.compile(r"0\d{1,39}")
_CELL = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_MOST_REPEATS = 1000


def padded_cells(package: Package) -> dict[str, Widths]:
    """Return the padded cells of each sheet, by its name."""
    with suppress(ValueError):  # a malformed count, which leaves the stored values
        return _in_ods(package) if "content.xml" in package else _in_xlsx(package)
    return {}


def _in_xlsx(package: Package) -> dict[str, Widths]:
    if not (styles := _padding_styles(package)):
        return {}
    links = package.elements("xl/_rels/workbook.xml.rels", "Relationship")
    parts = {
        link.get("Id"): resolve_link("xl/workbook.xml", link.get("Target", "")) for link in links
    }
    return {
        sheet.get("name", ""): _in_worksheet(package, parts.get(sheet.get("id"), ""), styles)
        for sheet in package.elements("xl/workbook.xml", "sheet")
    }


def _padding_styles(package: Package) -> dict[str, int]:
    """Return the width of each cell style whose number format is a run of zeros."""
    widths: dict[str | None, int] = {}
    formats: list[str | None] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if name == "numFmt" and (zeros := _ZEROS.fullmatch(attributes.get("formatCode", ""))):
            widths[attributes.get("numFmtId")] = len(zeros[1])
        elif name == "cellXfs":  # the styles before this are not those of cells
            formats.clear()
        elif name == "xf":
            formats.append(attributes.get("numFmtId"))

    package.parse("xl/styles.xml", start)
    return {str(style): widths[key] for style, key in enumerate(formats) if key in widths}


def _in_worksheet(package: Package, part: str, styles: dict[str, int]) -> Widths:
    widths: Widths = {}

    def start(name: str, attributes: dict[str, str]) -> None:
        width = styles.get(attributes.get("s", "0")) if name == "c" else None
        if width and (cell := _CELL.fullmatch(attributes.get("r", ""))):
            letters = enumerate(reversed(cell[1]))
            column = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in letters)
            widths[int(cell[2]) - 1, column - 1] = width

    package.parse(part, start)
    return widths


def _in_ods(package: Package) -> dict[str, Widths]:
    """An ODS file holds each cell's text as shown. Equal rows or cells may be written once."""
    sheets = defaultdict[str, Widths](dict)
    sheet, rows, columns, is_number = "", range(0), range(0), False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, rows, columns, is_number
        if name == "table":
            sheet, rows = attributes.get("name", ""), range(0)
        elif name == "table-row":
            count = int(attributes.get("number-rows-repeated", 1))
            rows, columns = range(rows.stop, rows.stop + count), range(0)
        elif name in ("table-cell", "covered-table-cell"):
            count = int(attributes.get("number-columns-repeated", 1))
            columns = range(columns.stop, columns.stop + count)
            is_number = attributes.get("value-type") == "float"

    def end(name: str, text: str) -> None:
        if name == "p" and is_number and _PADDED.fullmatch(text):
            # A repeated row repeats its id, which is an error, so only the first is needed.
            sheets[sheet].update({(rows.start, n): len(text) for n in columns[:_MOST_REPEATS]})

    package.parse("content.xml", start, end)
    return sheets
