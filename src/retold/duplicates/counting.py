"""The second stage: gives every repeated shingle a code that is the same wherever it occurs.

A code is the shingle's band of frequency, above the position in the corpus where it first occurs.
Codes thus sort rare shingles first, and the shingles of a copied passage get consecutive codes.
"""

from collections.abc import Sequence

import numpy as np

from retold.duplicates.shingling import PLACE_BITS, PLACE_MASK, Chunk
from retold.execution.arrays import Int32s, Int64s, UInt64s, bounds_of, partition
from retold.execution.kernel import kernel, unsigned
from retold.execution.workers import Workers
from retold.text.hashing import intern

POSITION_BITS = 32
MOST_SHINGLES = 2**POSITION_BITS - 1
SINGLE = 0
"""The code of every shingle that only one document has."""

# Few enough for their hash table to stay in a core's own cache.
_SHINGLES_A_PART = 40_000


def replace_hashes_by_codes(chunks: Sequence[Chunk], workers: Workers) -> None:
    origins = bounds_of([len(chunk.entries) for chunk in chunks])
    bucket_bounds = np.array([chunk.bucket_bounds for chunk in chunks])

    def count(buckets: range) -> None:
        starts, stops = bucket_bounds[:, buckets.start], bucket_bounds[:, buckets.stop]
        spans = zip(chunks, starts.tolist(), stops.tolist(), strict=True)
        pieces = [chunk.entries[start:stop] for chunk, start, stop in spans]
        piece_bounds, entries = bounds_of(stops - starts), np.concatenate(pieces)
        hashes = entries >> np.uint64(PLACE_BITS)
        if len(buckets) > 1:
            sizes = np.diff(bucket_bounds[:, buckets.start : buckets.stop + 1])
            bucket = np.resize(np.array(buckets, np.uint64), sizes.size).repeat(sizes.ravel())
            hashes |= bucket << np.uint64(64 - PLACE_BITS)
        numbers, firsts = intern(hashes, expected=len(hashes))
        _encode(numbers, firsts, piece_bounds, origins, np.zeros(len(firsts), np.int64), entries)
        for piece, start in zip(pieces, piece_bounds.tolist(), strict=False):
            piece[:] = entries[start : start + len(piece)]

    sizes = np.diff(bucket_bounds.sum(axis=0))
    workers.map(count, partition(sizes, _SHINGLES_A_PART), "Counting shingles")


@kernel
def _encode(
    numbers: Int32s,
    firsts: Int32s,
    piece_bounds: Int64s,
    origins: Int64s,
    codes: Int64s,
    entries: UInt64s,
) -> None:
    """`codes` first holds the counts. The bands are 2 documents, 3–4, 5–8, 9–16 and so on."""
    for number in numbers:
        codes[unsigned(number)] += 1
    piece = 0
    for number in range(len(firsts)):
        while firsts[number] >= piece_bounds[piece + 1]:
            piece += 1
        band = 0
        while (codes[number] - 1) >> band:
            band += 1
        position = origins[piece] + np.int64(entries[unsigned(firsts[number])] & PLACE_MASK)
        codes[number] = band << POSITION_BITS | position if band else SINGLE
    for entry in range(len(entries)):
        code = np.uint64(codes[unsigned(numbers[entry])] << PLACE_BITS)
        entries[entry] = code | entries[entry] & PLACE_MASK
