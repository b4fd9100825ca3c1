"""Removes running heads and page numbers from a PDF's pages.

A line is removed if it is in the top or bottom margin, is set apart from the body by a gap, and a
nearby page repeats it at the same height. So a PDF of one page keeps them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

HYPHEN = "\ufffe"
"""Stands for a hyphen that ends a line inside a word."""
_MARGIN = 0.17
"""The share of the page's height that counts as a margin. TeX's page numbers stand this far in."""
_MAX_ROWS = 3
_MIN_GAP_RATIO = 1.4
"""The gap between margin and body, as a multiple of the usual distance between lines."""
_HEADING_SIZE_RATIO = 1.25
"""Type that is this much larger than the page's usual size is a heading, as on slides,
and stays.
"""
_SAME_ROW = 2
"""Baselines within this many points are the same row."""
_MAX_HEAD_LENGTH = 300
_NUMBER = re.compile(r"\d{1,6}")
_ROMAN = re.compile(r"[ivxl]{1,7}")


class Line(NamedTuple):
    text: str
    baseline: float
    size: float
    left: float
    right: float
    """Where it starts and ends. On a page that runs from right to left, both are mirrored."""
    has_bullet: bool = False
    """Whether a bullet is drawn before it as a shape."""


class Page(NamedTuple):
    lines: list[Line]
    marginal: dict[int, float]
    """The lines that may be running heads: the baseline of each, by its index in `lines`."""
    entries: Sequence[str] = ()
    """What is filled in or typed onto the page."""
    hidden: int = 0
    """How many characters of hidden text were left out."""


def page_of(lines: Sequence[Line], bottom: float, top: float) -> Page:
    """Return a page with the lines marked that may be running heads."""
    heights = sorted({line.baseline for line in lines})
    steps = [upper - lower for lower, upper in pairwise(heights) if upper - lower > _SAME_ROW]
    marginal: dict[int, float] = {}
    if steps:
        size, margin = median(line.size for line in lines), _MARGIN * (top - bottom)
        min_gap = _MIN_GAP_RATIO * min(median(steps), 2 * size)
        low = _margin_edge(heights, bottom + margin, min_gap)
        high = -_margin_edge([-height for height in reversed(heights)], margin - top, min_gap)
        marginal = {
            index: line.baseline
            for index, line in enumerate(lines)
            if not low < line.baseline < high and line.size <= _HEADING_SIZE_RATIO * size
        }
    return Page(list(lines), marginal if len(marginal) < len(lines) else {})


def _margin_edge(heights: list[float], limit: float, min_gap: float) -> float:
    """Return the baseline of the last row of the bottom margin, or minus infinity if it has none.

    That is the first of the ascending `heights` with a gap of `min_gap` after it, if it is not
    above `limit`. For the top margin, pass negated heights.
    """
    rows = 0
    for height, following in pairwise(heights):
        if height > limit or rows == _MAX_ROWS:
            break
        rows += following - height > _SAME_ROW
        if following - height >= min_gap:
            return height
    return -float("inf")


def without_running_heads(pages: Sequence[Page]) -> Iterator[list[Line]]:
    """Yield each page's lines without its running heads."""
    keys = [
        {index: _match_keys(page.lines[index].text, number) for index in page.marginal}
        for number, page in enumerate(pages)
    ]
    baselines = [
        {key: page.marginal[index] for index, line_keys in found.items() for key in line_keys}
        for page, found in zip(pages, keys, strict=True)
    ]
    for number, page in enumerate(pages):
        # Look two pages each way, since left and right pages often have different heads.
        nearby = baselines[max(number - 2, 0) : number] + baselines[number + 1 : number + 3]
        heads = {
            index
            for index, line_keys in keys[number].items()
            for key in line_keys
            for other in nearby
            if key in other and abs(other[key] - page.marginal[index]) <= _SAME_ROW
        }
        yield [line for index, line in enumerate(page.lines) if index not in heads]


def page_text(lines: Sequence[Line], entries: Sequence[str]) -> str:
    """Join a page's lines and entries, with hyphenated words rejoined."""
    text = "\n".join([*(line.text for line in lines), *entries])
    return text.replace(HYPHEN + "\n", "").replace(HYPHEN, "-").strip()


def _match_keys(line: str, page: int) -> list[str]:
    """Return the keys by which a line matches its repeats on other pages.

    One key is the line itself. Each other has one of its numbers replaced by that number minus the
    page's index, which is constant for a page number. All other numbers must be equal, so that
    "Invoice 4711" and "Invoice 5280" both stay. All Roman numerals share one key.
    """
    line = " ".join(line.split())
    if len(line) > _MAX_HEAD_LENGTH:
        return []
    counted = (
        f"{line[: number.start()]}\0{int(number[0]) - page}\0{line[number.end() :]}"
        for number in _NUMBER.finditer(line)
    )
    return ["\0" if _ROMAN.fullmatch(line) else line, *counted]
