"""Running heads and page numbers: lines set apart in a margin that nearby pages repeat."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

HYPHEN = "\ufffe"
"""Stands for a hyphen that ends a line inside a word."""
_MARGIN = 0.17
"""Of the page's height. TeX's page numbers stand this far in."""
_MOST_ROWS = 3
_SET_APART = 1.4
"""Times the usual distance between two lines."""
_LARGER = 1.25
"""Type this much larger than the page's is a heading, as on slides."""
_SAME_ROW = 2
"""In points."""
_LONGEST = 300
_NUMBER = re.compile(r"\d{1,6}")
_ROMAN = re.compile(r"[ivxl]{1,7}")


class Line(NamedTuple):
    text: str
    baseline: float
    size: float


class Page(NamedTuple):
    lines: list[str]
    marginal: dict[int, float]
    """The baselines of the lines that may be running heads."""


def page_of(lines: Sequence[Line], bottom: float, top: float) -> Page:
    heights = sorted({line.baseline for line in lines})
    steps = [upper - lower for lower, upper in pairwise(heights) if upper - lower > _SAME_ROW]
    marginal: dict[int, float] = {}
    if steps:
        size, margin = median(line.size for line in lines), _MARGIN * (top - bottom)
        apart = _SET_APART * min(median(steps), 2 * size)
        low = _outer_rows(heights, bottom + margin, apart)
        high = -_outer_rows([-height for height in reversed(heights)], margin - top, apart)
        marginal = {
            index: line.baseline
            for index, line in enumerate(lines)
            if not low < line.baseline < high and line.size <= _LARGER * size
        }
    return Page([line.text for line in lines], marginal if len(marginal) < len(lines) else {})


def _outer_rows(heights: list[float], limit: float, apart: float) -> float:
    """The first height with a gap after it, if it is in the margin."""
    rows = 0
    for height, following in pairwise(heights):
        if height > limit or rows == _MOST_ROWS:
            break
        rows += following - height > _SAME_ROW
        if following - height >= apart:
            return height
    return -float("inf")


def without_running_heads(pages: Sequence[Page]) -> Iterator[str]:
    forms = [
        {index: _forms(page.lines[index], number) for index in page.marginal}
        for number, page in enumerate(pages)
    ]
    places = [
        {form: page.marginal[index] for index, of_line in found.items() for form in of_line}
        for page, found in zip(pages, forms, strict=True)
    ]
    for number, page in enumerate(pages):
        # Left and right pages often have different heads.
        nearby = places[max(number - 2, 0) : number] + places[number + 1 : number + 3]
        heads = {
            index
            for index, of_line in forms[number].items()
            for form in of_line
            for other in nearby
            if form in other and abs(other[form] - page.marginal[index]) <= _SAME_ROW
        }
        text = "\n".join(line for index, line in enumerate(page.lines) if index not in heads)
        yield text.replace(HYPHEN + "\n", "").replace(HYPHEN, "-").strip()


def _forms(line: str, page: int) -> list[str]:
    """The line itself, and with each of its numbers as a distance from the page's.

    Other numbers must be equal, so that "Invoice 4711" and "Invoice 5280" both stay.
    """
    line = " ".join(line.split())
    if len(line) > _LONGEST:
        return []
    counted = (
        f"{line[: number.start()]}\0{int(number[0]) - page}\0{line[number.end() :]}"
        for number in _NUMBER.finditer(line)
    )
    return ["\0" if _ROMAN.fullmatch(line) else line, *counted]
