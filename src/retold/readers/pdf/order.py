"""Puts a PDF page's lines in reading order.

On most pages that is the order in which they are drawn. But some programs draw columns row by row,
across the *gutter* between them. If a quick test suggests that, or the page has a right-to-left or
Indic script, its lines are rebuilt from the positions of its words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import Any

from retold.readers.pdf.drawing import Drawing
from retold.readers.pdf.hidden import visible_text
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
_MIN_TWO_COLUMN_LENGTH = 24
"""A line of fewer characters than this cannot hold two columns."""
_BROKEN_WORD = re.compile(r"(?<=[^\W\d])-$")
_LETTER = re.compile(r"[^\W\d]")

_Row = list[Word]
"""The words at one height, from left to right."""

# Lengths are in units of the font size.
_GUTTER = 0.7
_NARROWEST_COLUMN = 8
_SAME_ROW = 0.4
_SET_APART = 1.9
_MIN_ROWS = 3
_FILLED = 0.6
"""In prose, at least this share of the lines are filled to at least this share of the width."""
_GUTTERS_TRIED = 4
_MAX_DEPTH = 6
_MAX_BULLETS = 100


def read_page(page: Any) -> Page:
    drawing = Drawing(page)
    text_page, hidden = visible_text(page, drawing)
    letters = Letters(page, text_page)
    text = letters.text
    starts = [(*letters.origin(start), letters.size(start)) for start, _ in letters.lines]
    lines = [
        Line(text[start:stop], baseline, size, left, _right_end(letters, start, stop))
        for (start, stop), (left, baseline, size) in zip(letters.lines, starts, strict=True)
    ]
    is_indic = bool(INDIC.search(text))
    if is_indic or RIGHT_TO_LEFT.search(text) or _may_be_interleaved(letters, starts):
        lines = _from_words(letters, lines)
    texts = letters.cleaned("\n".join(line.text for line in lines)).split("\n")
    texts = with_vowels_in_place(texts) if is_indic else texts
    bullets = drawing.bullets()[:_MAX_BULLETS]
    is_mirrored = _right_to_left_share(text) > 0.5
    lines = [
        _finished(line, cleaned, bullets, is_mirrored)
        for line, cleaned in zip(lines, texts, strict=False)
    ]
    return page_of(lines, *letters.bottom_and_top)._replace(hidden=hidden)


def _right_end(letters: Letters, start: int, stop: int) -> float:
    """Return the right edge of a line's last character that is not a space."""
    return letters.sides(start + len(letters.text[start:stop].rstrip()) - 1)[1]


def _finished(line: Line, text: str, bullets: list[list[float]], is_mirrored: bool) -> Line:
    """Return a line with its final text, mirrored if need be, and marked if it has a bullet."""
    left, right = (-line.right, -line.left) if is_mirrored else (line.left, line.right)
    has_bullet = any(
        0 < y - line.baseline < line.size and 0 < left - (-x if is_mirrored else x) < 2 * line.size
        for x, y in bullets
    )
    return Line(text, line.baseline, line.size, left, right, has_bullet)


def _may_be_interleaved(letters: Letters, starts: list[tuple[float, float, float]]) -> bool:
    """Test quickly whether columns may have been drawn row by row.

    The signs are consecutive lines that start side by side, or a wide gap in a sample of the long
    lines. `starts` has each line's x, baseline and font size.
    """
    side_by_side = sum(
        abs(x - next_x) > 8 * size and abs(y - next_y) < size
        for (x, y, size), (next_x, next_y, _) in pairwise(starts)
    )
    if side_by_side >= _MIN_ROWS:
        return True
    long = [
        (line, start[2])
        for line, start in zip(letters.lines, starts, strict=True)
        if line[1] - line[0] >= _MIN_TWO_COLUMN_LENGTH
    ]
    longest = sorted(long, key=lambda sized: sized[0][0] - sized[0][1])[:1]
    sample = longest + long[1 :: _MIN_ROWS if len(long) < 20 else 2 * _MIN_ROWS]
    return any(_has_gap(letters, *sized) for sized in sample)


def _has_gap(letters: Letters, line: Span, size: float) -> bool:
    """Return whether the middle half of a line has a space as wide as a gutter."""
    quarter = (line[1] - line[0]) // 4
    return any(
        abs(letters.sides(space.end())[0] - letters.sides(space.start())[1]) >= _GUTTER * size
        for space in _SPACE.finditer(letters.text, line[0] + quarter, line[1] - quarter)
    )


def _from_words(letters: Letters, lines: list[Line]) -> list[Line]:
    """Rebuild the lines from the words' positions. Lines that are not upright come last."""
    rtl_share = _right_to_left_share(letters.text)
    right_first = rtl_share > 0.5
    drawn: list[_Row] = []
    sideways: list[Line] = []
    placed = list(zip(letters.lines, lines, strict=True))
    for span, line in _whole_lines(letters, placed) if rtl_share else placed:
        if letters.is_upright(span[0]):
            drawn += _rows(letters, span)
        else:
            sideways.append(line)
    columns = _in_columns(_rows_of([word for row in drawn for word in row]), right_first)
    if columns is None and not rtl_share and not INDIC.search(letters.text):
        return lines
    read = [_line(row, right_first) for row in columns or drawn]
    if columns:  # PDFium marked only the hyphens of the last column
        for index, (line, following) in enumerate(pairwise(read)):
            if following.text[0].isalpha():
                read[index] = line._replace(text=_BROKEN_WORD.sub(HYPHEN, line.text))
    return read + sideways


def _whole_lines(letters: Letters, placed: list[tuple[Span, Line]]) -> list[tuple[Span, Line]]:
    """Rejoin the lines that PDFium has split, as it does at a raised vowel mark."""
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
    """Join a row's words into a line, with right-to-left text in the order in which it is typed."""
    text = " ".join(word.text for word in row)
    if rtl_share := _right_to_left_share(text):  # in a close case, the line runs as the page does
        text = as_typed(text, rtl_share > (0.4 if right_first else 0.6))
    return Line(text, row[0].baseline, row[0].size, row[0].left, row[-1].right)


def _right_to_left_share(text: str) -> float:
    """Return the share of the letters that are in a right-to-left script."""
    count = len(RIGHT_TO_LEFT.findall(text))
    return count and count / max(count, len(_LETTER.findall(text)))


def _rows_of(words: list[Word]) -> list[_Row]:
    """Group words into rows by their baselines, from the top down."""
    rows: list[_Row] = []
    for word in sorted(words, key=lambda word: -word.baseline):
        if not rows or rows[-1][0].baseline - word.baseline > _SAME_ROW * word.size:
            rows.append([])
        rows[-1].append(word)
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _in_columns(rows: list[_Row], right_first: bool, depth: int = 0) -> list[_Row] | None:
    """Return the rows cut at the gutters and in reading order, or None if there are no columns.

    For each likely gutter, find the bands of consecutive rows that leave it clear. A band is split
    if both sides are prose; a table is not, and stays row by row. Each resulting block is then
    searched for further columns.
    """
    if len(rows) < _MIN_ROWS or depth > _MAX_DEPTH:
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
    """Yield the likeliest x positions of a gutter: just outside the edges that many rows share."""
    edges: Counter[int] = Counter()
    half_gutter = _GUTTER * size / 2
    for row in rows:
        edges[round(row[0].left - half_gutter)] += 1
        for before, after in pairwise(row):
            if after.left - before.right >= _GUTTER * size:
                edges.update((round(after.left - half_gutter), round(before.right + half_gutter)))
    first = min(row[0].left for row in rows) + _NARROWEST_COLUMN * size
    inner = [edge for edge, count in edges.most_common() if edge > first and count > 1]
    yield from inner[:_GUTTERS_TRIED]


def _is_clear(row: _Row, gutter: float, size: float) -> bool:
    half = _GUTTER * size / 4
    return all(word.right < gutter - half or word.left > gutter + half for word in row)


def _trimmed(band: list[_Row], size: float) -> tuple[list[_Row], list[_Row], list[_Row]]:
    """Split a band into a first row that stands apart, the middle, and a last row that does.

    A running head or page number may leave the gutter clear, but belongs to no column.
    """
    steps = [upper[0].baseline - lower[0].baseline for upper, lower in pairwise(band)]
    if len(steps) < _MIN_ROWS:
        return [], band, []
    apart = max(_SET_APART * size, 1.4 * median(steps))
    first, stop = int(steps[0] > apart), len(band) - (steps[-1] > apart)
    return band[:first], band[first:stop], band[stop:]


def _cut(rows: list[_Row], gutter: float) -> tuple[list[_Row], list[_Row]]:
    left = ([word for word in row if word.left < gutter] for row in rows)
    right = ([word for word in row if word.left >= gutter] for row in rows)
    return list(filter(None, left)), list(filter(None, right))


def _is_prose(rows: list[_Row], size: float) -> bool:
    """Return whether rows look like a column of running text, rather than of a table or list."""
    if len(rows) < _MIN_ROWS:
        return False
    width = median(row[-1].right for row in rows) - min(row[0].left for row in rows)
    filled = sum(sum(word.right - word.left for word in row) >= _FILLED * width for row in rows)
    words = [word.text for row in rows for word in row]
    with_letters = sum(any(map(str.isalpha, word)) for word in words)
    # Each cell of a table or list starts with a capital or digit, and few lines of prose do.
    capitalised = sum(row[0].text[0].isupper() or row[0].text[0].isdigit() for row in rows)
    is_all_capitals = all(map(str.isupper, words[:: len(words) // 8 + 1]))
    return (
        width >= _NARROWEST_COLUMN * size
        and filled >= _FILLED * len(rows)
        and with_letters >= _FILLED * len(words)
        and (capitalised < len(rows) or is_all_capitals or len(words) >= 5 * len(rows))
    )
