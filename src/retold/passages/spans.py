"""Unions of ranges, for coverage."""

from typing import NamedTuple

import numpy as np

from retold.execution.arrays import Int64s, Integers


class Spans(NamedTuple):
    """Half-open ranges, each in a group such as a document."""

    group: Int64s
    start: Int64s
    end: Int64s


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


def covered(groups: Integers, starts: Integers, ends: Integers, group_count: int) -> Int64s:
    """For each group, how many places its ranges cover."""
    spans = union(groups, starts, ends)
    return np.bincount(spans.group, spans.end - spans.start, group_count).astype(np.int64)
