"""Operations on sets of ranges: union, overlap and depth of coverage.

They pack a group and a position into one number, `group << 32 | position`. That lays all groups out
along one axis, far apart, so that one sort or binary search serves them all. Positions must
therefore fit in 32 bits.
"""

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
    """The disjoint spans that cover the same positions, sorted. Spans that touch are merged."""
    # After sorting by start, `max_ends` is the furthest end of any span so far. A span that starts
    # beyond it begins a new merged span.
    high = groups.astype(np.int64) << 32
    order = np.argsort(high + starts)
    lefts, max_ends = (high + starts)[order], np.maximum.accumulate((high + ends)[order])
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = lefts[1:] > max_ends[:-1]
    # A merged span ends with the span just before the next one begins.
    lefts, rights = lefts[is_first], max_ends[np.roll(is_first, -1)]
    return Spans(lefts >> 32, lefts & 0xFFFFFFFF, rights & 0xFFFFFFFF)


def united(parts: Sequence[Spans]) -> Spans:
    """The union of several sets of spans."""
    return union(*map(np.concatenate, zip(*parts, strict=True)))


def overlap(spans: Spans, disjoint: Spans) -> Int64s:
    """For each of `spans`, how many of its positions lie in `disjoint`, a result of `union`."""
    if not len(disjoint.start):
        return np.zeros(len(spans.start), np.int64)
    places = spans.group.astype(np.int64) << 32 | np.array([spans.start, spans.end])
    starts, lengths = disjoint.group << 32 | disjoint.start, disjoint.end - disjoint.start
    # For both ends of each span, count the covered positions before it: all of the earlier disjoint
    # spans, plus a part of the last that starts at or before it. The difference is the overlap.
    span = np.maximum(starts.searchsorted(places, "right") - 1, 0)
    at_start, at_end = bounds_of(lengths)[span] + np.clip(places - starts[span], 0, lengths[span])
    inside: Int64s = at_end - at_start
    return inside


def covered_often(spans: Spans, min_depth: int) -> Spans:
    """The union of the positions that lie in at least `min_depth` of the spans."""
    high = spans.group.astype(np.int64) << 32
    starts, ends = np.sort(high + spans.start), np.sort(high + spans.end)
    # With starts and ends sorted apart, a position is covered k times if, for some n, it lies at or
    # after start number n + k - 1 and before end number n.
    lefts, rights = starts[min_depth - 1 :], ends[: max(len(ends) - min_depth + 1, 0)]
    lefts, rights = lefts[lefts < rights], rights[lefts < rights]
    return union(lefts >> 32, lefts & 0xFFFFFFFF, rights & 0xFFFFFFFF)
