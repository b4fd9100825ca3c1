"""Type aliases for NumPy arrays, and a few array operations that many stages need.

Lists of varying length are stored end to end in one array, beside an array of *bounds*: list n has
the items from `bounds[n]` to `bounds[n + 1]`, as in a CSR matrix.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
UInt8s = NDArray[np.uint8]
UInt32s = NDArray[np.uint32]
UInt64s = NDArray[np.uint64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Records = NDArray[Any]
"""A structured array: one named field for each column."""

Item = TypeVar("Item", bound=np.generic)

_ROWS_WORTH_PER_SLICE = 200


def bounds_of(lengths: Sequence[int] | Integers | Flags) -> Int64s:
    """Where consecutive pieces start, and where the last one ends: [2, 3] gives [0, 2, 5]."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    bounds[1:] = lengths
    return np.add.accumulate(bounds, out=bounds)


def concatenated_ranges(starts: Integers, lengths: Integers) -> Int64s:
    """The indexes in some ranges, end to end: starts [7, 2], lengths [2, 3] give [7, 8, 2, 3,
    4]."""
    bounds = bounds_of(lengths)
    # Each index is its place in the result, plus the offset of its range from there.
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def rows_in_ranges(rows: Records, starts: Integers, lengths: Integers) -> Records:
    """The rows in some ranges, end to end. Long ranges are quicker to copy as slices."""
    if lengths.sum() <= _ROWS_WORTH_PER_SLICE * len(lengths):
        return rows.take(concatenated_ranges(starts, lengths), axis=0)
    ranges = zip(starts.tolist(), lengths.tolist(), strict=True)
    return np.concatenate([rows[start : start + length] for start, length in ranges])


def partition(lengths: Integers, size: int) -> list[range]:
    """Cuts a list of items into consecutive ranges whose lengths add up to about `size`."""
    # An item belongs to the piece in which it starts. Cuts fall where that piece changes.
    piece = bounds_of(lengths)[:-1] // size
    cuts = [*np.flatnonzero(np.diff(piece, prepend=-1)).tolist(), len(lengths)]
    return [range(first, stop) for first, stop in pairwise(cuts)]


def sorted_distinct(values: NDArray[Item]) -> NDArray[Item]:
    """`np.unique` for a row of integers. That fills a hash table first, which is far slower."""
    ordered = np.sort(values, axis=None)
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def is_among(values: Integers, others: Integers) -> Flags:
    """`np.isin` for long rows of integers. That calls `np.unique` on both."""
    ordered = np.sort(others)
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)


def concatenated(parts: Sequence[Records]) -> Records:
    """Concatenates one or more arrays. A single array is returned without a copy.

    Records are copied as plain bytes, because NumPy is slow to compare their fields.
    """
    if len(parts) == 1:
        return parts[0]
    if not parts[0].dtype.names:
        return np.concatenate(parts)
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
