"""Lays a scope's stretches end to end, segment by segment, and cuts them into units of work.

A *block* is the stretches that one task seeds. A *batch* is a smaller range of them, to which seeds
are sent; tasks that align take as many batches as their seeds allow. Neither splits a document, nor
spans two segments.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, Integers, Records, bounds_of, rows_in_ranges
from retold.passages.scopes import Scope
from retold.runtime.job import Job
from retold.runtime.kernel import inner_kernel, unsigned, wide
from retold.runtime.searching import lower_bound
from retold.runtime.workspace import Workspace
from retold.store.segment import Segment
from retold.store.segment_list import SegmentList
from retold.store.symbols import Symbols
from retold.text.settings import Unit

_BYTES_TO_SEED, _MIN_SYMBOLS, _MAX_SYMBOLS = 120, 200_000, 2**28
_BATCHES_PER_BLOCK = 16


class Table(NamedTuple):
    """The layout's arrays. A *position* counts along all stretches, and a *place* in a document."""

    stretches: Records
    bounds: Int64s
    """Stretch s has the positions from `bounds[s]` to `bounds[s + 1]`."""
    blocks: Int64s
    """Block n has the stretches from `blocks[n]` to `blocks[n + 1]`."""
    batches: Int64s
    """Batch n has the stretches from `batches[n]` to `batches[n + 1]`."""
    skip_index: Int64s
    """The stretch at each of some evenly spaced positions. It spares most of a binary search."""

    def locate(self, positions: Integers) -> tuple[Int64s, Int64s]:
        """The stretch of each position, and its place in the document."""
        stretch = self.bounds.searchsorted(positions, "right") - 1
        return stretch, positions - self.bounds[stretch] + self.stretches["start"][stretch]

    def positions(self, stretch: Integers, places: Integers) -> Int64s:
        """The reverse of `locate`."""
        bounds, starts = self.bounds[:-1], self.stretches["start"]
        # Subtract the columns first if they are the shorter, which halves the look-ups.
        origins = (
            (bounds - starts)[stretch]
            if len(bounds) < len(stretch)
            else bounds[stretch] - starts[stretch]
        )
        positions: Int64s = origins + places
        return positions


class Located(NamedTuple):
    """Some stretches of one segment, as ranges of that segment's positions."""

    member: int
    segment: Segment
    starts: Int64s
    stops: Int64s

    def end_to_end(self, unit: Unit) -> Symbols:
        """The symbols of just these stretches, concatenated, with a bound for each stretch."""
        whole, sizes = self.segment.symbols(unit, self.starts, self.stops), self.stops - self.starts
        numbers, freshness = (
            rows_in_ranges(column, self.starts, sizes)
            for column in (whole.numbers, whole.freshness)
        )
        return Symbols(numbers, whole.hashes, freshness, bounds_of(sizes))


@dataclass(frozen=True)
class Layout:
    """A handle on a layout, small enough to send to every task. The `Table` is in a part."""

    segments: SegmentList
    unit: Unit
    across: bool
    links_closest: bool
    part: str

    def table(self, work: Workspace) -> Table:
        return Table(*map(work[self.part].__getitem__, Table._fields))

    def located(self, stretches: Records) -> Located:
        """Where some stretches lie in their segment, which must be the same for all."""
        member = int(self.segments.member_of(stretches["document"][:1])[0])
        origins = self.segments.origins(member, self.unit, stretches["document"])
        starts, stops = origins + stretches["start"], origins + stretches["end"]
        return Located(member, self.segments.members[member].segment, starts, stops)


def lay_out(job: Job, segments: SegmentList, unit: Unit, scope: Scope, indexed: bool) -> Layout:
    """Sorts a scope's stretches by segment, and cuts them into blocks and batches.

    If `indexed`, only the queries are read whole, so only they count towards a block's size.
    """
    members = segments.member_of(scope.stretches["document"])
    stretches = scope.stretches.take(order := np.argsort(members, kind="stable"))
    sizes = (stretches["end"] - stretches["start"]).astype(np.int64)
    costs = sizes * stretches["is_query"] if indexed else sizes
    size = min(job.task_size(int(costs.sum()), _BYTES_TO_SEED, _MIN_SYMBOLS), _MAX_SYMBOLS)
    new_segment = np.diff(members[order], prepend=-1) != 0
    new_document = np.diff(stretches["document"], prepend=-1) != 0
    blocks = cut(costs, size, new_segment, new_document)
    new_segment[blocks[:-1]] = True
    batches = cut(costs, size // _BATCHES_PER_BLOCK + 1, new_segment, new_document)
    for name, edges in (("block", blocks), ("batch", batches)):
        stretches[name] = np.arange(len(edges) - 1).repeat(np.diff(edges))
    bounds, steps = bounds_of(sizes), 2 * len(sizes) + 1
    skip_index = bounds[1:-1].searchsorted(
        np.arange(steps + 1) * (bounds[-1] // steps + 1), "right"
    )
    part = job.put("layout", Table(stretches, bounds, blocks, batches, skip_index)._asdict())
    return Layout(segments, unit, scope.across, scope.links_closest, part)


def cut(costs: Int64s, size: int, must_cut: Flags, may_cut: Flags | bool = True) -> Int64s:
    """Cuts a list into ranges that each cost about `size`, and returns their bounds.

    `must_cut` and `may_cut` say for each item whether a range must, or may, start there.
    """
    # The cost before each item, counted from the last forced cut.
    before = bounds_of(costs)[:-1]
    before -= np.maximum.accumulate(before * must_cut)
    allowed = np.flatnonzero(must_cut | may_cut)
    # Cut at the first allowed item after that cost passes each multiple of `size`.
    cuts = allowed[must_cut[allowed] | (np.diff(before[allowed] // size, prepend=-1) != 0)]
    return np.append(cuts, len(costs))


@inner_kernel
def stretch_at(table: Table, position: int) -> int:
    """The stretch that holds `position`: a binary search between two entries of the skip index."""
    step = unsigned(position) // unsigned(table.bounds[-1] // (len(table.skip_index) - 1) + 1)
    first, last = table.skip_index[step], table.skip_index[step + unsigned(1)]
    return wide(first + lower_bound(table.bounds[first + 1 : last + 1], position + 1))


def ranges_between(bounds: Int64s) -> list[range]:
    """The ranges that bounds describe: [0, 2, 5] gives range(0, 2) and range(2, 5)."""
    return [range(*pair) for pair in pairwise(bounds.tolist())]
