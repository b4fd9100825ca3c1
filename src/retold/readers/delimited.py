"""Reads CSV and TSV files, whatever their delimiter and encoding.

Each record's original bytes are kept beside its values, so that `--keep` can write it back
unchanged.
"""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from typing import NamedTuple

from retold.model.problems import Option, advice
from retold.readers.blocks import Blocks
from retold.readers.document import ReadSettings, Source, UnreadableError
from retold.readers.fields import find_column, folded, partition_of
from retold.readers.headers import MAX_HEADER_LINES, Row, distinct_names, find_header, holds_data
from retold.readers.rows import OPEN_QUOTE, Layout, Part, Rows, Written

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"
"""A character that never occurs in text. It is the delimiter of a table with one column."""
_BATCH_CHARACTERS = 1 << 20


class _Line(NamedTuple):
    text: str
    stored: bytes
    """The line's bytes in the file."""
    encoding: str
    """Empty if the line is ASCII and no encoding was named, so that it could be in any."""


class _Record(NamedTuple):
    line: int
    """The number of its first line, from 0."""
    cells: list[str]
    lines: list[_Line]
    problem: str = ""
    """Why it could not be parsed, or "" if it could."""


def _read(syntax: str, source: Source, settings: ReadSettings) -> Iterator[Part]:
    # The limit is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), settings.max_document_bytes))
    blocks = Blocks(source, settings)
    lines = chain.from_iterable(_lines(blocks, block) for block in blocks)
    head = list(islice(lines, MAX_HEADER_LINES))
    if not any(line.text.strip() for line in head):
        return
    header = find_header([_opening_rows(head, each, settings) for each in _DELIMITERS], settings)
    if len(header.cells) == 1:  # in a single column, commas need no quotes
        header = header._replace(delimiter=_NO_DELIMITER)
    names = distinct_names(header.cells, settings)
    last = head[header.stop - 1].text
    line_end = (last[len(last.rstrip("\r\n")) :] or "\n").encode(blocks.encoding or "utf-8")

    def original_bytes(lines: list[_Line]) -> bytes:
        """Join the lines' original bytes, adding the file's line end if the last has none."""
        data = lines[0].stored if len(lines) == 1 else b"".join(line.stored for line in lines)
        return data if lines[-1].text.endswith(("\n", "\r")) else data + line_end

    preamble = blocks.bom + original_bytes(head[: header.stop])
    columns = (header.delimiter, *map(folded, header.cells))
    batch: list[_Record] = []
    done = size = 0

    def rows() -> Rows:
        problems = (
            record.problem or _length_problem(record.cells, names, settings) for record in batch
        )
        unparsed = {number: problem for number, problem in enumerate(problems) if problem}
        encodings = (line.encoding for record in batch for line in record.lines)
        encoding = next(filter(None, encodings), head[0].encoding)
        layout = Layout(source.name, syntax, encoding, preamble, columns)
        return Rows(
            [
                {} if number in unparsed else dict(zip(names, record.cells, strict=False))
                for number, record in enumerate(batch)
            ],
            [f"{source.name}:{record.line + 1}" for record in batch],
            [f"{source.name}:{done + number + 1}" for number in range(len(batch))],
            settings,
            Written(layout, [original_bytes(record.lines) for record in batch]),
            unparsed,
            partition_of(source.name),
        )

    for record in _records(chain(head[header.stop :], lines), header, settings):
        if record.problem or holds_data(record.cells, header):
            batch.append(record)
            size += sum([len(line.text) for line in record.lines])
        if size > _BATCH_CHARACTERS:
            yield rows()
            batch, done, size = [], done + len(batch), 0
    yield rows()
    yield from blocks.guesses


read_csv, read_tsv = partial(_read, "csv"), partial(_read, "tsv")


def _lines(blocks: Blocks, block: bytes) -> Iterator[_Line]:
    text, encoding = blocks.decoded(block)
    texts, stored = io.StringIO(text, newline="").readlines(), blocks.stored_lines(block)
    if len(texts) != len(stored):
        raise UnreadableError(
            f"its lines cannot be told apart as {encoding}", advice("; give ", Option("encoding"))
        )
    return map(_Line, texts, stored, repeat(blocks.encoding if block.isascii() else encoding))


def _opening_rows(head: list[_Line], delimiter: str, settings: ReadSettings) -> list[Row]:
    """Parse the opening lines as if this were the delimiter, for `find_header` to judge.

    A line with bad quotes is parsed leniently, since the quotes in a title need not pair up.
    """
    rows = []
    for line, cells, lines, problem in _records(head, Row(0, 0, delimiter, []), settings):
        if problem:
            cells = next(csv.reader([lines[0].text], delimiter=delimiter), [])
        rows.append(Row(line, line + len(lines), delimiter, cells))
    return rows


def _records(lines: Iterable[_Line], header: Row, settings: ReadSettings) -> Iterator[_Record]:
    """Parse the lines after the header into records.

    Cells may be quoted and span lines. But many TSV writers never quote. So in TSV, a line with the
    right number of cells is taken literally if parsing its quotes fails, or would merge it with
    other such lines.

    After an error, only the record's first line is given up, and its other lines are parsed again.
    """
    pushed_back: deque[_Line] = deque()
    consumed: list[_Line] = []
    source = iter(lines)

    def next_line() -> str | None:
        line = pushed_back.popleft() if pushed_back else next(source, None)
        if line is None:
            return None
        consumed.append(line)
        return line.text

    def has_all_cells(line: _Line) -> bool:
        return line.text.count("\t") == len(header.cells) - 1

    number, escape = header.stop, None
    while True:
        consumed.clear()
        texts = iter(next_line, None)
        reader = csv.reader(texts, delimiter=header.delimiter, escapechar=escape, strict=True)
        try:
            cells, problem = next(reader, None), ""
        except csv.Error as error:
            is_open = len(consumed) > 1 or "end of data" in str(error)
            cause = f"{OPEN_QUOTE}, or" if is_open else "a quote is"
            cells, problem = [], f"{cause} not doubled inside a cell ({error})"
            problem = settings.too_large if "limit" in str(error) else problem
        if cells is None:
            return
        # Spark writes \" for a quote, so a record that failed is tried once more with that escape.
        if escape := "\\" if problem and not escape and '\\"' in consumed[-1].text else None:
            pushed_back.extendleft(reversed(consumed))
            continue
        if problem or (
            len(consumed) > 1 and header.delimiter == "\t" and all(map(has_all_cells, consumed))
        ):
            pushed_back.extendleft(reversed(consumed[1:]))
            del consumed[1:]
            if header.delimiter in "\t" + _NO_DELIMITER and has_all_cells(consumed[0]):
                cells, problem = consumed[0].text.rstrip("\r\n").split(header.delimiter), ""
        yield _Record(number, cells, consumed.copy(), problem)
        number += len(consumed)


def _length_problem(cells: list[str], names: list[str], settings: ReadSettings) -> str:
    """Return why a row's cells do not fit the header, or "" if they do.

    Spreadsheets drop or add empty cells at the end of a row, which is allowed. Any other difference
    in length means that the row is misquoted.
    """
    if len(cells) == len(names):
        return ""
    has_text = all(find_column(names[: len(cells)], field) for field in settings.text_field)
    if has_text and not any(cells[len(names) :]):
        return ""
    return (
        f"the row has {len(cells)} cells, but the header {len(names)}; "
        "put quotes around cells that hold the delimiter or a line end"
    )
