"""Quantises sentence vectors, and finds their nearest neighbours.

The vectors that are stored and searched, called *rough*, have one byte for each component. Their
dot products are whole numbers that a float holds exactly, so no result depends on the order in
which a library adds them up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Floats, Int32s, Int64s
from retold.runtime.kernel import kernel

Rough = NDArray[np.int8]
SCALE = 500
"""The length of a rough vector. A dot product over SCALE**2 is a cosine."""
NEIGHBOURS = 24
"""How many neighbours are kept for each query."""
NO_SERIES = -1
_NUMBER_BITS = 40
_LAST_NUMBER = 2**_NUMBER_BITS - 1
_QUERIES_AT_ONCE, _TARGETS_AT_ONCE = 256, 4096
_CLUSTERING_ROUNDS = 6
_ADJACENT = 2


def unit(vectors: Floats) -> Floats:
    """The vectors scaled to length 1."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def quantised(vectors: Floats) -> Rough:
    """The vectors scaled to length SCALE, and rounded to one byte a component."""
    rough: Rough = np.rint(unit(vectors) * SCALE).clip(-127, 127).astype(np.int8)
    return rough


class Numbered(NamedTuple):
    """Sentence vectors, with each sentence's number and series."""

    vectors: Rough
    numbers: Int64s
    series: Int32s
    """Two sentences of the same series are never neighbours. If both have NO_SERIES they may be,
    unless their numbers are at most `_ADJACENT` apart."""

    @staticmethod
    def of_one_series(vectors: Rough) -> "Numbered":
        """Queries that are all of series 0, and so may match any target of another series."""
        return Numbered(vectors, np.zeros(len(vectors), np.int64), np.zeros(len(vectors), np.int32))

    def take(self, rows: Int64s | slice) -> "Numbered":
        return Numbered(self.vectors[rows], self.numbers[rows], self.series[rows])


class Nearest:
    """An exact search for each query's nearest neighbours, among targets that come in batches.

    Of equally close targets the lowest numbers win, so the order of the batches does not matter.
    """

    def __init__(self, queries: Numbered) -> None:
        self._queries = queries
        self._keys = np.zeros((len(queries.numbers), NEIGHBOURS), np.int64)
        """Each query's best targets so far. A key has the dot product in its high bits and the
        complement of the target's number in its low bits, so the best key is the highest."""

    def offer(self, targets: Numbered, rows: Int64s | None = None) -> None:
        """Compares `targets` with all queries, or with those in `rows`, and keeps the closest."""
        rows = np.arange(len(self._keys)) if rows is None else rows
        for first in range(0, len(targets.numbers), _TARGETS_AT_ONCE):
            batch = targets.take(slice(first, first + _TARGETS_AT_ONCE))
            columns, numbers = (
                batch.vectors.astype(np.float32).T,
                np.ascontiguousarray(batch.numbers),
            )
            for start in range(0, len(rows), _QUERIES_AT_ONCE):
                query_rows = rows[start : start + _QUERIES_AT_ONCE]
                queries = self._queries.take(query_rows)
                products = queries.vectors.astype(np.float32) @ columns
                _keep_best(
                    products,
                    queries.numbers,
                    queries.series,
                    numbers,
                    batch.series.copy(),
                    query_rows,
                    self._keys,
                )

    def found(self) -> tuple[Int64s, Floats]:
        """For each query, its neighbours' numbers and cosines, closest first. -1 fills up a row."""
        numbers = np.where(self._keys > 0, _LAST_NUMBER - (self._keys & _LAST_NUMBER), -1)
        return numbers, (self._keys >> _NUMBER_BITS) / SCALE**2


@kernel
def _keep_best(
    products: Floats,
    numbers: Int64s,
    series: Int32s,
    target_numbers: Int64s,
    target_series: Int32s,
    rows: Int64s,
    keys: Int64s,
) -> None:
    """Merges a block of dot products into each query's list of best targets.

    `products[q, t]` is for the query whose list is `keys[rows[q]]`, and for target t. A list is
    sorted from the best down, and a better key is inserted in its place. Products below 1, and
    pairs that `Numbered.series` excludes, are skipped. Most targets cost one comparison, and the
    worst case is a shift of the whole list for each.
    """
    last = keys.shape[1] - 1
    for query in range(len(rows)):
        best = keys[rows[query]]
        min_product = max(best[last] >> _NUMBER_BITS, 1)
        for target in range(products.shape[1]):
            if products[query, target] < min_product:
                continue
            is_adjacent = abs(numbers[query] - target_numbers[target]) <= _ADJACENT
            if series[query] == target_series[target] and (
                series[query] != NO_SERIES or is_adjacent
            ):
                continue
            key = np.int64(products[query, target]) << _NUMBER_BITS | (
                _LAST_NUMBER - target_numbers[target]
            )
            if key > best[last]:
                place = last
                while place and best[place - 1] < key:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = key
                min_product = max(best[last] >> _NUMBER_BITS, 1)


def closest_centres(vectors: Rough, centres: Rough, count: int) -> Int64s:
    """For each vector, the indexes of its `count` closest centres, the closest first."""
    nearest = Nearest(Numbered.of_one_series(vectors))
    nearest.offer(Numbered(centres, np.arange(len(centres)), np.ones(len(centres), np.int32)))
    return nearest.found()[0][:, :count]


def centres_of(sample: Rough, count: int) -> Rough:
    """Up to `count` cluster centres, by spherical k-means. The sample's order does not matter."""
    sample = np.unique(sample, axis=0)
    centres = sample[:: max(len(sample) // count, 1)][:count]
    for _ in range(_CLUSTERING_ROUNDS):
        sums = centres.astype(np.float32)  # so that none is left empty
        np.add.at(sums, closest_centres(sample, centres, 1)[:, 0], sample)
        centres = quantised(sums)
    return centres
