"""Sets of ranges: their unions and overlaps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, Integers, bounds_of


class Spans(NamedTuple):
    """Half-open ranges, each in a group such as a document."""

    group: Int64s
    start: Int64s
    end: Int64s

    def only(self, kept: Flags) -> "Spans":
        return Spans(self.group[kept], self.start[kept], self.end[kept])


NO_SPANS = Spans(*np.empty((3, 0), np.int64))


def union(groups: Integers, starts: Integers, ends: Integers) -> Spans:
    """The disjoint spans that cover the same places, in order. Positions must fit in 32 bits."""
    # With the group in the high bits, one running maximum serves all groups.
    high = groups.astype(np.int64) << 32
    order = np.argsort(high + starts)
    lefts, reach = (high + starts)[order], np.maximum.accumulate((high + ends)[order])
    opens = np.ones(len(order), np.bool_)
    opens[1:] = lefts[1:] > reach[:-1]
    lefts, rights = lefts[opens], reach[np.roll(opens, -1)]
    return Spans(lefts >> 32, lefts & 0xFFFFFFFF, rights & 0xFFFFFFFF)


def united(parts: Sequence[Spans]) -> Spans:
    return union(*map(np.concatenate, zip(*parts, strict=True)))


def overlap(spans: Spans, disjoint: Spans) -> Int64s:
    """For each of `spans`, how many of its places lie in `disjoint`, which is a union."""
    if not len(disjoint.start):
        return np.zeros(len(spans.start), np.int64)
    places = spans.group.astype(np.int64) << 32 | np.array([spans.start, spans.end])
    starts, lengths = disjoint.group << 32 | disjoint.start, disjoint.end - disjoint.start
    span = np.maximum(starts.searchsorted(places, "right") - 1, 0)
    at_start, at_end = bounds_of(lengths)[span] + np.clip(places - starts[span], 0, lengths[span])
    inside: Int64s = at_end - at_start
    return inside


def covered_often(spans: Spans, least: int) -> Spans:
    """The union of the places that lie in at least `least` of the spans."""
    high = spans.group.astype(np.int64) << 32
    starts, ends = np.sort(high + spans.start), np.sort(high + spans.end)
    # A place is that deep if the nth span to end is still open when `least - 1` more have started.
    lefts, rights = starts[least - 1 :], ends[: max(len(ends) - least + 1, 0)]
    lefts, rights = lefts[lefts < rights], rights[lefts < rights]
    return union(lefts >> 32, lefts & 0xFFFFFFFF, rights & 0xFFFFFFFF)
