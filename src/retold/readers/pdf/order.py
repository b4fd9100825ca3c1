"""A PDF page's lines in reading order. On most pages that is the order in which they are drawn."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import Any

from retold.readers.pdf.letters import Letters, Span, Word
from retold.readers.pdf.margins import HYPHEN, Line, Page, page_of
from retold.readers.pdf.scripts import (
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

_Row = list[Word]
"""From left to right."""

# Lengths are in units of the type's size.
_GUTTER = 0.7
_NARROWEST_COLUMN = 8
_SAME_ROW = 0.4
_SET_APART = 1.9
_FEWEST_ROWS = 3
_FILLED = 0.6
"""In prose, this share of the lines cover this share of the column's width."""
_GUTTERS_TRIED = 4
_DEEPEST = 6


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
    if beside >= _FEWEST_ROWS:
        return True
    long = [
        (line, start[2])
        for line, start in zip(letters.lines, starts, strict=True)
        if line[1] - line[0] >= _SHORTEST_ROW
    ]
    longest = sorted(long, key=lambda sized: sized[0][0] - sized[0][1])[:1]
    sample = longest + long[1 :: _FEWEST_ROWS if len(long) < 20 else 2 * _FEWEST_ROWS]
    return any(_has_gap(letters, *sized) for sized in sample)


def _has_gap(letters: Letters, line: Span, size: float) -> bool:
    quarter = (line[1] - line[0]) // 4
    return any(
        abs(letters.sides(space.end())[0] - letters.sides(space.start())[1]) >= _GUTTER * size
        for space in _SPACE.finditer(letters.text, line[0] + quarter, line[1] - quarter)
    )


def _from_words(letters: Letters, lines: list[Line]) -> list[Line]:
    turned = _share_turned(letters.text)
    right_first = turned > 0.5
    drawn: list[_Row] = []
    sideways: list[Line] = []
    placed = list(zip(letters.lines, lines, strict=True))
    for span, line in _whole_lines(letters, placed) if turned else placed:
        if letters.is_upright(span[0]):
            drawn += _rows(letters, span)
        else:
            sideways.append(line)
    columns = _in_columns(_rows_of([word for row in drawn for word in row]), right_first)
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
        middle = sorted(letters.origin(index)[1] for index in range(*span)[:5])
        line = line._replace(baseline=middle[len(middle) // 2])
        if whole and abs(whole[-1][1].baseline - line.baseline) < 0.7 * line.size:
            (start, _), before = whole.pop()
            span, line = (start, span[1]), before._replace(text=f"{before.text} {line.text}")
        whole.append((span, line))
    return whole


def _rows(letters: Letters, line: Span) -> list[_Row]:
    if RIGHT_TO_LEFT.search(letters.text, *line):
        return drawn_rows(letters, line)
    is_indic = INDIC.search(letters.text, *line)
    return [indic_words(letters, line) if is_indic else letters.words(line)]


def _line(row: _Row, right_first: bool) -> Line:
    text = " ".join(word.text for word in row)
    if turned := _share_turned(text):  # in a close case, the line runs as the page does
        text = as_typed(text, turned > (0.4 if right_first else 0.6))
    return Line(text, row[0].baseline, row[0].size)


def _share_turned(text: str) -> float:
    """Of the letters, those that run from right to left."""
    turned = len(RIGHT_TO_LEFT.findall(text))
    return turned and turned / max(turned, len(_LETTER.findall(text)))


def _rows_of(words: list[Word]) -> list[_Row]:
    rows: list[_Row] = []
    for word in sorted(words, key=lambda word: -word.baseline):
        if not rows or rows[-1][0].baseline - word.baseline > _SAME_ROW * word.size:
            rows.append([])
        rows[-1].append(word)
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _in_columns(rows: list[_Row], right_first: bool, depth: int = 0) -> list[_Row] | None:
    """The rows cut at the gutters and in reading order, or None if there are no columns of prose.

    A table is not prose, and stays row by row.
    """
    if len(rows) < _FEWEST_ROWS or depth > _DEEPEST:
        return None
    size = median(word.size for row in rows for word in row)
    for gutter in _gutters(rows, size):
        blocks: list[list[_Row]] = [[]]
        for is_clear, band in groupby(rows, lambda row: _is_clear(row, gutter, size)):  # noqa: B023
            above, middle, below = _trimmed(list(band), size)
            sides = _cut(middle, gutter)
            if is_clear and all(_is_prose(side, size) for side in sides):
                blocks[-1] += above
                blocks += [*(reversed(sides) if right_first else sides), below]
            else:
                blocks[-1] += above + middle + below
        if len(blocks) > 1:
            return [
                row
                for block in blocks
                for row in _in_columns(block, right_first, depth + 1) or block
            ]
    return None


def _gutters(rows: list[_Row], size: float) -> Iterator[float]:
    """Just outside the edges that many lines share."""
    edges: Counter[int] = Counter()
    aside = _GUTTER * size / 2
    for row in rows:
        edges[round(row[0].left - aside)] += 1
        for before, after in pairwise(row):
            if after.left - before.right >= _GUTTER * size:
                edges.update((round(after.left - aside), round(before.right + aside)))
    first = min(row[0].left for row in rows) + _NARROWEST_COLUMN * size
    inner = [edge for edge, count in edges.most_common() if edge > first and count > 1]
    yield from inner[:_GUTTERS_TRIED]


def _is_clear(row: _Row, gutter: float, size: float) -> bool:
    half = _GUTTER * size / 4
    return all(word.right < gutter - half or word.left > gutter + half for word in row)


def _trimmed(band: list[_Row], size: float) -> tuple[list[_Row], list[_Row], list[_Row]]:
    """A running head or a page number need not cross the gutter, but it is in no column."""
    steps = [upper[0].baseline - lower[0].baseline for upper, lower in pairwise(band)]
    if len(steps) < _FEWEST_ROWS:
        return [], band, []
    apart = max(_SET_APART * size, 1.4 * median(steps))
    first, stop = int(steps[0] > apart), len(band) - (steps[-1] > apart)
    return band[:first], band[first:stop], band[stop:]


def _cut(rows: list[_Row], gutter: float) -> tuple[list[_Row], list[_Row]]:
    left = ([word for word in row if word.left < gutter] for row in rows)
    right = ([word for word in row if word.left >= gutter] for row in rows)
    return list(filter(None, left)), list(filter(None, right))


def _is_prose(rows: list[_Row], size: float) -> bool:
    if len(rows) < _FEWEST_ROWS:
        return False
    width = median(row[-1].right for row in rows) - min(row[0].left for row in rows)
    filled = sum(sum(word.right - word.left for word in row) >= _FILLED * width for row in rows)
    words = [word.text for row in rows for word in row]
    spelt = sum(any(map(str.isalpha, word)) for word in words)
    # Each cell of a table or list starts afresh, and few lines of prose do.
    fresh = sum(row[0].text[0].isupper() or row[0].text[0].isdigit() for row in rows)
    is_shouted = all(map(str.isupper, words[:: len(words) // 8 + 1]))
    return (
        width >= _NARROWEST_COLUMN * size
        and filled >= _FILLED * len(rows)
        and spelt >= _FILLED * len(words)
        and (fresh < len(rows) or is_shouted or len(words) >= 5 * len(rows))
    )
