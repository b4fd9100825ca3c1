"""Finds a PDF's block quotations: paragraphs whose lines are all indented against the body.

A PDF has only lines. So the margins of the body's columns are found first, and then the lines are
joined into paragraphs: a line runs on if the next line's first word would not have fitted on it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from retold.readers.office.paragraphs import MIN_QUOTATION_INDENT
from retold.readers.pdf.margins import HYPHEN, Line

_SAME_EDGE = 2.5
"""Lines that start within this many points of each other are aligned."""
_LEAST_BODY = 0.25
"""A margin of the body has at least this share of the text that the commonest left edge has."""
_DEEPEST_INDENT = 0.3
"""A line that starts further in than this share of a column's width is not in that column."""
_SET_APART = 1.2
"""A step between lines of this many times the usual one ends a paragraph."""
_LEAST_LONE_LINE = 25
"""A line by itself with fewer characters is taken for a heading or a label."""
_LIST_MARKER = re.compile(
    r"[•◦▪▫■□●○‣⁃·∙∗➢➤►✓\x88\ue000-\uf8ff]"
    r"|(?:[-–*o]|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})[.)]|\[\d+\])\s"
)
_SENTENCE_END = re.compile(r"""[.!?:…。！？：؟।)\]]["'”’»«]?\d{0,3}\s*$""")
_ABSTRACT = re.compile(r"abstract|zusammenfassung|résumé|resumen|resumo", re.IGNORECASE)


class _Placed(NamedTuple):
    """A line, with its place in its column and in the document's text."""

    line: Line
    indent: float
    room: float
    """How far it ends before the column's right edge."""
    column: tuple[int, float]
    """Its page, and its column's left margin."""
    span: tuple[int, int]


def block_quotations(pages: Sequence[Sequence[Line]], text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each block quotation in `text`, which was made of these lines."""
    lines = list(_placed(pages, text))
    steps = [step for pair in pairwise(lines) if (step := _step(*pair)) > _SAME_EDGE]
    if not steps:
        return
    widest_step = _SET_APART * median(steps)
    paragraphs = _paragraphs(lines, widest_step)
    first_line_indents = {
        round(first.indent)
        for first, second, *_ in (each for each in paragraphs if len(each) > 1)
        if second.indent < _SAME_EDGE
    }
    is_other_block = False
    for before, paragraph in pairwise([[], *paragraphs]):
        first, last = paragraph[0], paragraph[-1]
        # The further paragraphs of a list's item, or of an abstract, are indented too.
        is_hanging = last.indent > first.indent + _SAME_EDGE
        if is_hanging or first.line.has_bullet or _LIST_MARKER.match(first.line.text):
            is_other_block = first.indent > _SAME_EDGE or last.indent > _SAME_EDGE
        elif _ABSTRACT.fullmatch(first.line.text.strip()):
            is_other_block = True
        elif not _is_indented(paragraph):
            is_other_block &= last.indent > _SAME_EDGE
        elif before and before[-1].line.text.rstrip().endswith(":"):
            is_other_block = False
        if is_other_block or not _is_indented(paragraph):
            continue
        if before and _belongs_to(before[-1], first, widest_step):
            continue
        if all(_SENTENCE_END.search(each.line.text) for each in paragraph[:-1]) and (
            len(first.line.text) < _LEAST_LONE_LINE
            or any(abs(first.indent - indent) < _SAME_EDGE for indent in first_line_indents)
        ):
            continue  # these may be paragraphs of one line each
        yield first.span[0], last.span[1]


def _is_indented(paragraph: list[_Placed]) -> bool:
    """Return whether all of a paragraph is indented, and it is neither hanging nor centred."""
    first, last = paragraph[0], paragraph[-1]
    is_centred = len(paragraph) < 3 and all(
        abs(each.indent - each.room) < each.line.size for each in paragraph
    )
    return MIN_QUOTATION_INDENT - 1 <= last.indent < first.indent + _SAME_EDGE and not is_centred


def _belongs_to(before: _Placed, line: _Placed, widest_step: float) -> bool:
    """Return whether an indented line only continues the last, as beside a picture or cell."""
    if before.column == line.column and _step(before, line) < _SAME_EDGE:
        return True
    is_mid_sentence = not _SENTENCE_END.search(before.line.text)
    return before.column == line.column and is_mid_sentence and _runs_on(before, line, widest_step)


def _paragraphs(lines: list[_Placed], widest_step: float) -> list[list[_Placed]]:
    """Join lines into paragraphs. In each, all lines but the first are aligned."""
    paragraphs = [[lines[0]]]
    for before, line in pairwise(lines):
        paragraph = paragraphs[-1]
        if not _runs_on(before, line, widest_step):
            paragraphs.append([line])
        elif len(paragraph) == 1 or abs(before.indent - line.indent) < _SAME_EDGE:
            paragraph.append(line)
        elif line.indent < before.indent and not _SENTENCE_END.search(before.line.text):
            # The line before was the indented first line of this paragraph.
            paragraphs.append([paragraph.pop(), line])
        else:
            paragraphs.append([line])
    return paragraphs


def _runs_on(before: _Placed, placed: _Placed, widest_step: float) -> bool:
    """Return whether a line may continue the paragraph of the line before."""
    line, is_aligned = placed.line, abs(before.indent - placed.indent) < _SAME_EDGE
    if _step(before, placed) > widest_step or line.has_bullet:
        return False
    if placed.indent > before.indent + _SAME_EDGE and before.line.text.rstrip().endswith(":"):
        return False
    if is_aligned and line.text[0].islower() and not _SENTENCE_END.search(before.line.text):
        return True
    word = (line.right - line.left) * (len(line.text.split()[0]) + 2) / len(line.text)
    # A quotation may be indented as far on the right as on the left.
    return before.room < word + line.size + min(before.indent, placed.indent)


def _step(upper: _Placed, lower: _Placed) -> float:
    """Return how far a line stands below another, or 0 if it is in another column."""
    return upper.line.baseline - lower.line.baseline if upper.column == lower.column else 0


def _placed(pages: Sequence[Sequence[Line]], text: str) -> Iterator[_Placed]:
    columns, reached = _columns([line for page in pages for line in page]), 0
    for number, page in enumerate(pages):
        # Left and right pages may have different margins, so a page takes those that it uses.
        used = [x for x in columns if any(abs(line.left - x[0]) < _SAME_EDGE for line in page)]
        for line in page:
            words = line.text.replace(HYPHEN, "").strip()
            if not words or (start := text.find(words, reached)) < 0:
                continue
            reached = start + len(words)
            left, right = next(
                (
                    (left, right)
                    for left, right in used or columns
                    if -_SAME_EDGE < line.left - left < _DEEPEST_INDENT * (right - left)
                ),
                (line.left, line.right + 100 * line.size),
            )
            span = start, reached
            yield _Placed(line, line.left - left, right - line.right, (number, left), span)


def _columns(lines: list[Line]) -> list[tuple[float, float]]:
    """Return the left and right edges that much of the text has, from left to right."""
    by_edge, edge = defaultdict[float, list[Line]](list), -float("inf")
    for line in sorted(lines, key=lambda line: line.left):
        edge = edge if line.left - edge < _SAME_EDGE else line.left
        by_edge[edge].append(line)
    amounts = {edge: sum(len(line.text) for line in each) for edge, each in by_edge.items()}
    least = _LEAST_BODY * max(amounts.values(), default=0)
    return [
        (
            median(line.left for line in each),
            sorted(line.right for line in each)[len(each) * 9 // 10],
        )
        for edge, each in by_edge.items()
        if amounts[edge] >= least
    ]
