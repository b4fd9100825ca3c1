"""A PDF page's lines in reading order. On most pages that is the order in which they are drawn."""

import re
from itertools import pairwise
from typing import Any

from retold.readers.pdf_columns import FEWEST_ROWS, GUTTER, Row, in_columns, rows_of
from retold.readers.pdf_letters import Letters, Span
from retold.readers.pdf_margins import HYPHEN, Line, Page, page_of
from retold.readers.pdf_scripts import (
    INDIC,
    RIGHT_TO_LEFT,
    as_typed,
    drawn_rows,
    indic_words,
    with_vowels_in_place,
)

_SPACE = re.compile(r"\S +(?=\S)")
_SHORTEST_ROW = 24
"""Of two columns, in characters."""
_BROKEN_WORD = re.compile(r"(?<=[^\W\d])-$")
_LETTER = re.compile(r"[^\W\d]")


def read_page(page: Any) -> Page:
    letters = Letters(page)
    text = letters.text
    starts = [(*letters.origin(start), letters.size(start)) for start, _ in letters.lines]
    lines = [
        Line(text[start:stop], baseline, size)
        for (start, stop), (_, baseline, size) in zip(letters.lines, starts, strict=True)
    ]
    is_indic = bool(INDIC.search(text))
    if is_indic or RIGHT_TO_LEFT.search(text) or _may_be_interleaved(letters, starts):
        lines = _from_words(letters, lines)
    read = page_of(lines, *letters.bottom_and_top)
    texts = letters.cleaned("\n".join(read.lines)).split("\n")
    return read._replace(lines=with_vowels_in_place(texts) if is_indic else texts)


def _may_be_interleaved(letters: Letters, starts: list[tuple[float, float, float]]) -> bool:
    """A quick look: lines that start side by side, or wide gaps in some of the lines."""
    beside = sum(
        abs(x - next_x) > 8 * size and abs(y - next_y) < size
        for (x, y, size), (next_x, next_y, _) in pairwise(starts)
    )
    if beside >= FEWEST_ROWS:
        return True
    long = [
        (line, start[2])
        for line, start in zip(letters.lines, starts, strict=True)
        if line[1] - line[0] >= _SHORTEST_ROW
    ]
    longest = sorted(long, key=lambda own: own[0][0] - own[0][1])[:1]
    sample = longest + long[1 :: FEWEST_ROWS if len(long) < 20 else 2 * FEWEST_ROWS]
    return any(_has_gap(letters, *own) for own in sample)


def _has_gap(letters: Letters, line: Span, size: float) -> bool:
    quarter = (line[1] - line[0]) // 4
    return any(
        abs(letters.sides(space.end())[0] - letters.sides(space.start())[1]) >= GUTTER * size
        for space in _SPACE.finditer(letters.text, line[0] + quarter, line[1] - quarter)
    )


def _from_words(letters: Letters, lines: list[Line]) -> list[Line]:
    turned = _share_turned(letters.text)
    right_first = turned > 0.5
    drawn: list[Row] = []
    sideways: list[Line] = []
    placed = list(zip(letters.lines, lines, strict=True))
    for span, line in _whole_lines(letters, placed) if turned else placed:
        if letters.is_upright(span[0]):
            drawn += _rows(letters, span)
        else:
            sideways.append(line)
    columns = in_columns(rows_of([word for row in drawn for word in row]), right_first)
    if columns is None and not turned and not INDIC.search(letters.text):
        return lines
    read = [_line(row, right_first) for row in columns or drawn]
    if columns:  # PDFium marked only the hyphens of the last column
        for index, (line, following) in enumerate(pairwise(read)):
            if following.text[0].isalpha():
                read[index] = line._replace(text=_BROKEN_WORD.sub(HYPHEN, line.text))
    return read + sideways


def _whole_lines(letters: Letters, placed: list[tuple[Span, Line]]) -> list[tuple[Span, Line]]:
    """PDFium starts a new line at a vowel mark that is raised."""
    whole: list[tuple[Span, Line]] = []
    for span, line in placed:
        middle = sorted(letters.origin(own)[1] for own in range(*span)[:5])
        line = line._replace(baseline=middle[len(middle) // 2])
        if whole and abs(whole[-1][1].baseline - line.baseline) < 0.7 * line.size:
            (start, _), before = whole.pop()
            span, line = (start, span[1]), before._replace(text=f"{before.text} {line.text}")
        whole.append((span, line))
    return whole


def _rows(letters: Letters, line: Span) -> list[Row]:
    if RIGHT_TO_LEFT.search(letters.text, *line):
        return drawn_rows(letters, line)
    is_indic = INDIC.search(letters.text, *line)
    return [indic_words(letters, line) if is_indic else letters.words(line)]


def _line(row: Row, right_first: bool) -> Line:
    text = " ".join(word.text for word in row)
    if turned := _share_turned(text):  # in a close case, the line runs as the page does
        text = as_typed(text, turned > (0.4 if right_first else 0.6))
    return Line(text, row[0].baseline, row[0].size)


def _share_turned(text: str) -> float:
    """Of the letters, those that run from right to left."""
    turned = len(RIGHT_TO_LEFT.findall(text))
    return turned and turned / max(turned, len(_LETTER.findall(text)))
