"""Finds columns of prose among a page's words. A table is not prose, and stays row by row."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from retold.readers.pdf_letters import Word

Row = list[Word]
"""From left to right."""

# Lengths are in units of the type's size.
GUTTER = 0.7
_NARROWEST_COLUMN = 8
_SAME_ROW = 0.4
_SET_APART = 1.9
FEWEST_ROWS = 3
_FILLED = 0.6
"""In prose, this share of the lines cover this share of the column's width."""
_GUTTERS_TRIED = 4
_DEEPEST = 6


def rows_of(words: list[Word]) -> list[Row]:
    rows: list[Row] = []
    for word in sorted(words, key=lambda own: -own.baseline):
        if not rows or rows[-1][0].baseline - word.baseline > _SAME_ROW * word.size:
            rows.append([])
        rows[-1].append(word)
    return [sorted(row, key=lambda own: own.left) for row in rows]


def in_columns(rows: list[Row], right_first: bool, depth: int = 0) -> list[Row] | None:
    """The rows cut at the gutters and in reading order, or None if there are no columns."""
    if len(rows) < FEWEST_ROWS or depth > _DEEPEST:
        return None
    size = median(word.size for row in rows for word in row)
    for gutter in _gutters(rows, size):
        blocks: list[list[Row]] = [[]]
        for is_clear, band in groupby(rows, lambda row: _is_clear(row, gutter, size)):  # noqa: B023
            above, middle, below = _trimmed(list(band), size)
            sides = _cut(middle, gutter)
            if is_clear and all(_is_prose(side, size) for side in sides):
                blocks[-1] += above
                blocks += [*(reversed(sides) if right_first else sides), below]
            else:
                blocks[-1] += above + middle + below
        if len(blocks) > 1:
            return [row for own in blocks for row in in_columns(own, right_first, depth + 1) or own]
    return None


def _gutters(rows: list[Row], size: float) -> Iterator[float]:
    """Just outside the edges that many lines share."""
    edges: Counter[int] = Counter()
    aside = GUTTER * size / 2
    for row in rows:
        edges[round(row[0].left - aside)] += 1
        for before, after in pairwise(row):
            if after.left - before.right >= GUTTER * size:
                edges.update((round(after.left - aside), round(before.right + aside)))
    first = min(row[0].left for row in rows) + _NARROWEST_COLUMN * size
    inner = [edge for edge, count in edges.most_common() if edge > first and count > 1]
    yield from inner[:_GUTTERS_TRIED]


def _is_clear(row: Row, gutter: float, size: float) -> bool:
    half = GUTTER * size / 4
    return all(word.right < gutter - half or word.left > gutter + half for word in row)


def _trimmed(band: list[Row], size: float) -> tuple[list[Row], list[Row], list[Row]]:
    """A running head or a page number need not cross the gutter, but it is in no column."""
    steps = [upper[0].baseline - lower[0].baseline for upper, lower in pairwise(band)]
    if len(steps) < FEWEST_ROWS:
        return [], band, []
    apart = max(_SET_APART * size, 1.4 * median(steps))
    first, stop = int(steps[0] > apart), len(band) - (steps[-1] > apart)
    return band[:first], band[first:stop], band[stop:]


def _cut(rows: list[Row], gutter: float) -> tuple[list[Row], list[Row]]:
    left = ([word for word in row if word.left < gutter] for row in rows)
    right = ([word for word in row if word.left >= gutter] for row in rows)
    return list(filter(None, left)), list(filter(None, right))


def _is_prose(rows: list[Row], size: float) -> bool:
    if len(rows) < FEWEST_ROWS:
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
