"""CSV and TSV. The header is the first row that names the text column, whatever stands above."""

import codecs
import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from retold.readers.blocks import TextBlocks
from retold.readers.document import ReadSettings, Skipped, Source, UnreadableError
from retold.readers.plain import WIDE_BOMS
from retold.readers.rows import Part, Rows, Written, find_column, missing_column

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"
_MOST_LINES_ABOVE_HEADER = 100
_BATCH_CHARACTERS = 1 << 20


class _Header(NamedTuple):
    line: int
    """Counted from 0."""
    delimiter: str
    cells: list[str]


class _Record(NamedTuple):
    line: int
    cells: list[str]
    text: str
    problem: str = ""


def read_csv(source: Source, settings: ReadSettings) -> Iterator[Part]:
    return _read(source, settings, "csv")


def read_tsv(source: Source, settings: ReadSettings) -> Iterator[Part]:
    return _read(source, settings, "tsv")


def _read(source: Source, settings: ReadSettings, syntax: str) -> Iterator[Part]:
    # The limit is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), settings.max_document_bytes))
    had_mark = source.stream.peek(4).startswith((codecs.BOM_UTF8, *WIDE_BOMS))
    blocks = TextBlocks(source, settings)
    lines = chain.from_iterable(io.StringIO(block, newline="") for block in blocks)
    head = list(islice(lines, _MOST_LINES_ABOVE_HEADER))
    if not "".join(head).strip():
        return
    header = _find_header(head, settings)
    names = _distinct_names(header.cells, settings)
    line_end = head[header.line][len(head[header.line].rstrip("\r\n")) :] or "\n"
    # Without the mark, a spreadsheet would read the UTF-8 copy in the file's old encoding.
    mark = "\ufeff" if had_mark or blocks.guesses else ""
    preamble = _ended(mark + "".join(head[: header.line + 1]), line_end)

    batch: list[tuple[int, _Record]] = []

    def rows() -> Rows:
        return Rows(
            [dict(zip(names, record.cells, strict=False)) for _, record in batch],
            [f"{source.name}:{record.line}" for _, record in batch],
            [f"{source.name}:{number}" for number, _ in batch],
            settings,
            Written(syntax, preamble, [_ended(record.text, line_end) for _, record in batch]),
        )

    size = 0
    records = _records(chain(head[header.line + 1 :], lines), header, settings)
    for number, record in enumerate(filter(_holds_data(header), records), start=1):
        if problem := record.problem or _misfit(record.cells, names, settings):
            yield Skipped(f"{source.name}:{record.line}", problem)
            continue
        batch.append((number, record))
        size += len(record.text)
        if size > _BATCH_CHARACTERS:
            yield rows()
            batch, size = [], 0
    yield rows()
    yield from blocks.guesses


def _find_header(head: list[str], settings: ReadSettings) -> _Header:
    readings = [
        _Header(number, delimiter, next(csv.reader([line], delimiter=delimiter), []))
        for number, line in enumerate(head)
        for delimiter in _DELIMITERS
    ]
    for header in readings:
        if all(find_column(header.cells, field) is not None for field in settings.text_field):
            # In a single column, commas need no quotes.
            return header._replace(delimiter=_NO_DELIMITER) if len(header.cells) == 1 else header
    first_lines = (header for header in readings if any(map(str.strip, header.cells)))
    likeliest = min(first_lines, key=lambda row: (sum(map(bool, row.cells)) < 2, row.line))
    missing = next(f for f in settings.text_field if find_column(likeliest.cells, f) is None)
    raise UnreadableError(missing_column(missing, (cell[:40] for cell in likeliest.cells)))


def _distinct_names(cells: list[str], settings: ReadSettings) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(cells, start=1):
        if name in names and name and find_column([*settings.text_field, settings.id_field], name):
            raise UnreadableError(f"two columns are named {name!r}; rename one")
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _records(lines: Iterable[str], header: _Header, settings: ReadSettings) -> Iterator[_Record]:
    """Cells may be quoted and span lines. But many TSV writers never quote: there, a line that
    has all its cells is taken as it stands if reading its quotes fails, or swallows such lines."""
    returned: deque[str] = deque()
    taken: list[str] = []
    source = iter(lines)

    def next_line() -> str | None:
        line = returned.popleft() if returned else next(source, None)
        if line is not None:
            taken.append(line)
        return line

    def is_whole(line: str) -> bool:
        return line.count("\t") == len(header.cells) - 1

    number = header.line + 2
    while True:
        taken.clear()
        reader = csv.reader(iter(next_line, None), delimiter=header.delimiter, strict=True)
        try:
            cells, problem = next(reader, None), ""
        except csv.Error as error:
            cells, problem = [], f"a quote is not closed, or not doubled inside a cell ({error})"
            problem = settings.too_large if "limit" in str(error) else problem
        if cells is None:
            return
        if problem or (len(taken) > 1 and header.delimiter == "\t" and all(map(is_whole, taken))):
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            if header.delimiter in "\t" + _NO_DELIMITER and is_whole(taken[0]):
                cells, problem = taken[0].rstrip("\r\n").split(header.delimiter), ""
        yield _Record(number, cells, "".join(taken), problem)
        number += len(taken)


def _holds_data(header: _Header) -> Callable[[_Record], bool]:
    """Not blank, and not the header again, as in files that were joined."""
    return lambda record: bool(
        record.problem
        or (
            any(cell and not cell.isspace() for cell in record.cells)
            and record.cells != header.cells
        )
    )


def _misfit(cells: list[str], names: list[str], settings: ReadSettings) -> str:
    """Spreadsheets drop or add empty cells at the end of a row. Anything else is misquoted."""
    if len(cells) == len(names):
        return ""
    has_text = all(find_column(names[: len(cells)], field) for field in settings.text_field)
    if has_text and not any(cells[len(names) :]):
        return ""
    return (
        f"the row has {len(cells)} cells, but the header {len(names)}; "
        "put quotes around cells that hold the delimiter or a line end"
    )


def _ended(text: str, line_end: str) -> bytes:
    return (text if text.endswith(("\n", "\r")) else text + line_end).encode()
