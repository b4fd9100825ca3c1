"""Vectors of sentences, and the search for the closest.

Those that are stored and searched have one byte for each number. Their products are whole numbers
that a float holds exactly, so no result depends on the order in which a library adds them up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Floats, Int32s, Int64s
from retold.runtime.kernel import kernel

Rough = NDArray[np.int8]
SCALE = 500
"""The length of a rough vector."""
NEIGHBOURS = 24
NO_SERIES = -1
_NUMBER_BITS = 40
_LAST_NUMBER = 2**_NUMBER_BITS - 1
_QUERIES_AT_ONCE, _TARGETS_AT_ONCE = 256, 4096
_CLUSTERING_ROUNDS = 6
_NEXT_DOOR = 2


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def quantised(vectors: Floats) -> Rough:
    rough: Rough = np.rint(unit(vectors) * SCALE).clip(-127, 127).astype(np.int8)
    return rough


class Numbered(NamedTuple):
    vectors: Rough
    numbers: Int64s
    series: Int32s
    """Two sentences of one series are no neighbours. With NO_SERIES, two in a row are none."""

    @staticmethod
    def of_one_series(vectors: Rough) -> "Numbered":
        """Queries of series 0, which may meet any target of another."""
        return Numbered(vectors, np.zeros(len(vectors), np.int64), np.zeros(len(vectors), np.int32))

    def take(self, rows: Int64s | slice) -> "Numbered":
        return Numbered(self.vectors[rows], self.numbers[rows], self.series[rows])


class Nearest:
    """The closest targets of each query so far. Of equally close ones, the lowest numbers win."""

    def __init__(self, queries: Numbered) -> None:
        self._queries = queries
        self._keys = np.zeros((len(queries.numbers), NEIGHBOURS), np.int64)
        """The product above the complement of the number, so that the best key is the highest."""

    def offer(self, targets: Numbered, rows: Int64s | None = None) -> None:
        """To all queries, or to those in `rows`."""
        rows = np.arange(len(self._keys)) if rows is None else rows
        for first in range(0, len(targets.numbers), _TARGETS_AT_ONCE):
            some = targets.take(slice(first, first + _TARGETS_AT_ONCE))
            columns, numbers = some.vectors.astype(np.float32).T, np.ascontiguousarray(some.numbers)
            for start in range(0, len(rows), _QUERIES_AT_ONCE):
                own = rows[start : start + _QUERIES_AT_ONCE]
                asking = self._queries.take(own)
                products = asking.vectors.astype(np.float32) @ columns
                _keep_best(
                    products,
                    asking.numbers,
                    asking.series,
                    numbers,
                    some.series.copy(),
                    own,
                    self._keys,
                )

    def found(self) -> tuple[Int64s, Floats]:
        """By query, the targets' numbers, or -1, and their cosines; the closest first."""
        numbers = np.where(self._keys > 0, _LAST_NUMBER - (self._keys & _LAST_NUMBER), -1)
        return numbers, (self._keys >> _NUMBER_BITS) / SCALE**2


@kernel
def _keep_best(
    products: Floats,
    numbers: Int64s,
    series: Int32s,
    other_numbers: Int64s,
    other_series: Int32s,
    rows: Int64s,
    keys: Int64s,
) -> None:
    """Each row of `keys` descends, and a better key is inserted in its place."""
    last = keys.shape[1] - 1
    for query in range(len(rows)):
        best = keys[rows[query]]
        least = max(best[last] >> _NUMBER_BITS, 1)
        for target in range(products.shape[1]):
            if products[query, target] < least:
                continue
            is_next_door = abs(numbers[query] - other_numbers[target]) <= _NEXT_DOOR
            if series[query] == other_series[target] and (
                series[query] != NO_SERIES or is_next_door
            ):
                continue
            key = np.int64(products[query, target]) << _NUMBER_BITS | (
                _LAST_NUMBER - other_numbers[target]
            )
            if key > best[last]:
                place = last
                while place and best[place - 1] < key:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = key
                least = max(best[last] >> _NUMBER_BITS, 1)


def closest_centres(vectors: Rough, centres: Rough, count: int) -> Int64s:
    """By vector, the numbers of so many centres, the closest first."""
    nearest = Nearest(Numbered.of_one_series(vectors))
    nearest.offer(Numbered(centres, np.arange(len(centres)), np.ones(len(centres), np.int32)))
    return nearest.found()[0][:, :count]


def centres_of(sample: Rough, count: int) -> Rough:
    """Spherical k-means. The order of the sample does not matter."""
    sample = np.unique(sample, axis=0)
    centres = sample[:: max(len(sample) // count, 1)][:count]
    for _ in range(_CLUSTERING_ROUNDS):
        sums = centres.astype(np.float32)  # so that none is left empty
        np.add.at(sums, closest_centres(sample, centres, 1)[:, 0], sample)
        centres = quantised(sums)
    return centres
