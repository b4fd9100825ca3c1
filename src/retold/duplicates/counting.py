"""The second stage: gives every repeated shingle a code that is the same wherever it occurs.

A code is the shingle's band of frequency, above the position in the corpus where it first occurs.
Codes thus sort rare shingles first, and the shingles of a copied passage get consecutive codes.
"""

from collections.abc import Sequence

import numpy as np

from retold.duplicates.shingling import ShingledBatch
from retold.execution.arrays import Int32s, Int64s, UInt32s, UInt64s, bounds_of, partition
from retold.execution.kernel import kernel, unsigned
from retold.execution.workers import Workers
from retold.text.hashing import intern

POSITION_BITS = 32
MOST_SHINGLES = 2**POSITION_BITS - 1
SINGLE = 0
"""The code of every shingle that only one document has."""

# Few enough for their hash table to stay in a core's own cache.
_SHINGLES_A_PART = 40_000


def replace_hashes_by_codes(batches: Sequence[ShingledBatch], workers: Workers) -> None:
    origins = bounds_of([len(batch.values) for batch in batches])[:-1].astype(np.uint32)
    bucket_bounds = np.array([batch.bucket_bounds for batch in batches])

    def count(buckets: range) -> None:
        starts, stops = bucket_bounds[:, buckets.start], bucket_bounds[:, buckets.stop]
        slices = list(map(slice, starts.tolist(), stops.tolist()))
        pieces = [batch.values[own] for batch, own in zip(batches, slices, strict=True)]
        positions = [batch.positions[own] for batch, own in zip(batches, slices, strict=True)]
        piece_bounds = bounds_of(stops - starts)
        values = np.concatenate(pieces)
        numbers, firsts = intern(values, expected=len(values))
        codes = np.zeros(len(firsts), np.uint64)
        _count(numbers, codes)
        _encode(firsts, np.concatenate(positions), piece_bounds, origins, codes)
        for piece, start in zip(pieces, piece_bounds.tolist(), strict=False):
            codes.take(numbers[start : start + len(piece)], out=piece, mode="clip")

    sizes = np.diff(bucket_bounds.sum(axis=0))
    workers.map(count, partition(sizes, _SHINGLES_A_PART), "Counting shingles")


@kernel
def _count(numbers: Int32s, counts: UInt64s) -> None:
    for number in numbers:
        counts[unsigned(number)] += np.uint64(1)


@kernel
def _encode(
    firsts: Int32s, positions: Int32s, piece_bounds: Int64s, origins: UInt32s, counts: UInt64s
) -> None:
    """Turns each count into a code. The bands are 2 documents, 3–4, 5–8, 9–16 and so on."""
    piece = 0
    for number in range(len(firsts)):
        while firsts[number] >= piece_bounds[piece + 1]:
            piece += 1
        band = 0
        while (np.int64(counts[number]) - 1) >> band:
            band += 1
        position = origins[piece] + positions[unsigned(firsts[number])]
        counts[number] = band << POSITION_BITS | position if band else SINGLE
