"""What seeds are grown on: two rows of symbols, which may be one field or a query and a segment."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt8s


class Side(NamedTuple):
    """Stretch s has positions `bounds[s]` to `bounds[s + 1]`."""

    ids: Int32s
    weights: UInt8s
    bounds: Int64s
    document: Int32s
    document_size: Int64s
    """Both by stretch."""


class Sides(NamedTuple):
    a: Side
    b: Side
    same: bool
    """If so, a stretch may be paired with itself, and side b must end before side a starts."""


class Seeds(NamedTuple):
    """Ordered by side b's stretch, then by position on side a, then on side b."""

    a: Int32s
    b: Int32s

    def sorted_by(self, keys: Int64s) -> "Seeds":
        """A key is side b's stretch above a seed's row. The keys are overwritten."""
        keys.sort()
        keys &= 0xFFFFFFFF
        return Seeds(self.a[keys], self.b[keys])


class StretchPairs(NamedTuple):
    """Pair p has the seeds from `bounds[p]` to `bounds[p + 1]`."""

    a: Int64s
    b: Int64s
    bounds: Int64s


def stretch_pairs(sides: Sides, seeds: Seeds) -> StretchPairs:
    a = sides.a.bounds.searchsorted(seeds.a, "right") - 1
    b = sides.b.bounds.searchsorted(seeds.b, "right") - 1
    edges = np.ones(len(a) + 1, np.bool_)
    edges[1:-1] = (a[1:] != a[:-1]) | (b[1:] != b[:-1])
    bounds = edges.nonzero()[0]
    return StretchPairs(a[bounds[:-1]], b[bounds[:-1]], bounds)


def room_for_claims(sides: Sides, pairs: StretchPairs) -> Int32s:
    """A place for each symbol of side b's longest stretch.

    It is not cleared: only the places of seeds are read, and a stretch may be a whole book.
    """
    bounds = sides.b.bounds
    return np.empty((bounds[pairs.b + 1] - bounds[pairs.b]).max(), np.int32)
