"""Puts delimiters around ranges of a text, and changes nothing else."""

import html
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from retold.classic.sequences import Span
from retold.model.arrays import Int64s


def delimited(
    text: str, spans: Iterable[Span], tags: Int64s | None, delimiters: tuple[str, str], escape: bool
) -> str:
    """A span closes before each tag in it and opens again after, so that elements still nest."""
    cuts, edges = [0], [] if tags is None else tags.ravel().tolist()
    for start, end in _disjoint(spans):
        cuts += [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
    pieces = [text[start:end] for start, end in pairwise([*cuts, len(text)])]
    if escape:
        pieces = list(map(html.escape, pieces))
    pieces[1::2] = [piece.join(delimiters) for piece in pieces[1::2]]
    return "".join(pieces)


def _disjoint(spans: Iterable[Span]) -> Iterator[Span]:
    """Two tiles can end and start in one respelled word or CDATA section. They are joined."""
    current = None
    for start, end in spans:
        if current and start < current[1]:
            current = current[0], max(current[1], end)
            continue
        if current:
            yield current
        current = start, end
    if current:
        yield current
