"""Lays a scope's stretches end to end, segment by segment, and cuts them into pieces of work.

A *block* is the stretches that one task seeds. A *batch* is a smaller range of them, to which
seeds are sent; tasks that align take as many batches as their seeds allow. Neither splits a
document, nor spans two segments.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, Integers, Records, bounds_of, rows_in_ranges
from retold.passages.scopes import Scope
from retold.runtime.job import Job
from retold.runtime.kernel import inner_kernel, unsigned, wide
from retold.runtime.searching import first_from
from retold.runtime.workspace import Workspace
from retold.store.segment import Segment
from retold.store.segment_list import SegmentList
from retold.store.symbols import Symbols, Unit

_BYTES_TO_SEED, _LEAST_SYMBOLS, _MOST_SYMBOLS = 120, 200_000, 2**28
_BATCHES_A_BLOCK = 16


class Table(NamedTuple):
    stretches: Records
    bounds: Int64s
    """Stretch s has the *positions* from `bounds[s]` to `bounds[s + 1]`."""
    blocks: Int64s
    batches: Int64s
    """Both are bounds among the stretches."""
    guide: Int64s
    """At every so many positions, the stretch there. It spares most of a binary search."""

    def locate(self, positions: Integers) -> tuple[Int64s, Int64s]:
        """The stretch of each position, and its place in the document."""
        stretch = self.bounds.searchsorted(positions, "right") - 1
        return stretch, positions - self.bounds[stretch] + self.stretches["start"][stretch]

    def positions(self, stretch: Integers, places: Integers) -> Int64s:
        """The reverse of `locate`."""
        positions: Int64s = self.bounds[stretch] + places - self.stretches["start"][stretch]
        return positions


class Located(NamedTuple):
    """Some stretches of one segment, as ranges of that segment's positions."""

    member: int
    segment: Segment
    starts: Int64s
    stops: Int64s

    def end_to_end(self, unit: Unit) -> Symbols:
        """With bounds by stretch."""
        whole, sizes = self.segment.symbols(unit, self.starts, self.stops), self.stops - self.starts
        numbers, freshness = (
            rows_in_ranges(column, self.starts, sizes)
            for column in (whole.numbers, whole.freshness)
        )
        return Symbols(numbers, whole.hashes, freshness, bounds_of(sizes))


@dataclass(frozen=True)
class Layout:
    """It is small, so that it can go to every task. The table is in a part."""

    segments: SegmentList
    unit: Unit
    across: bool
    links_closest: bool
    part: str

    def table(self, work: Workspace) -> Table:
        return Table(*map(work[self.part].__getitem__, Table._fields))

    def located(self, stretches: Records) -> Located:
        member = int(self.segments.member_of(stretches["document"][:1])[0])
        origins = self.segments.origins(member, self.unit, stretches["document"])
        starts, stops = origins + stretches["start"], origins + stretches["end"]
        return Located(member, self.segments.members[member].segment, starts, stops)


def lay_out(job: Job, segments: SegmentList, unit: Unit, scope: Scope, indexed: bool) -> Layout:
    """If `indexed`, only the queries are read whole, and so the others are little work."""
    members = segments.member_of(scope.stretches["document"])
    stretches = scope.stretches.take(order := np.argsort(members, kind="stable"))
    sizes = (stretches["end"] - stretches["start"]).astype(np.int64)
    costs = sizes * stretches["is_query"] if indexed else sizes
    size = min(job.task_size(int(costs.sum()), _BYTES_TO_SEED, _LEAST_SYMBOLS), _MOST_SYMBOLS)
    new_segment = np.diff(members[order], prepend=-1) != 0
    new_document = np.diff(stretches["document"], prepend=-1) != 0
    blocks = cut(costs, size, new_segment, new_document)
    new_segment[blocks[:-1]] = True
    batches = cut(costs, size // _BATCHES_A_BLOCK + 1, new_segment, new_document)
    for name, edges in (("block", blocks), ("batch", batches)):
        stretches[name] = np.arange(len(edges) - 1).repeat(np.diff(edges))
    bounds, steps = bounds_of(sizes), 2 * len(sizes) + 1
    guide = bounds[1:-1].searchsorted(np.arange(steps + 1) * (bounds[-1] // steps + 1), "right")
    part = job.put("layout", Table(stretches, bounds, blocks, batches, guide)._asdict())
    return Layout(segments, unit, scope.across, scope.links_closest, part)


def cut(costs: Int64s, size: int, must_cut: Flags, may_cut: Flags | bool = True) -> Int64s:
    """The bounds of ranges that cost about `size`. The flags are for the gap before each item."""
    before = bounds_of(costs)[:-1]
    before -= np.maximum.accumulate(before * must_cut)
    allowed = np.flatnonzero(must_cut | may_cut)
    cuts = allowed[must_cut[allowed] | (np.diff(before[allowed] // size, prepend=-1) != 0)]
    return np.append(cuts, len(costs))


@inner_kernel
def stretch_at(table: Table, position: int) -> int:
    step = unsigned(position) // unsigned(table.bounds[-1] // (len(table.guide) - 1) + 1)
    first, last = table.guide[step], table.guide[step + unsigned(1)]
    return wide(first + first_from(table.bounds[first + 1 : last + 1], position + 1))


def ranges_between(bounds: Int64s) -> list[range]:
    return [range(*pair) for pair in pairwise(bounds.tolist())]
