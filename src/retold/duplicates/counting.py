"""The second stage: gives every repeated shingle a code that is the same wherever it occurs.

A code is the shingle's band of frequency, above the position in the corpus where it first occurs.
Codes thus sort rare shingles first, and the shingles of a copied passage get consecutive codes.
"""

from collections.abc import Sequence

import numpy as np

from retold.duplicates.repeats import ENTRIES_A_COUNT, Chunk, Pieces, encode
from retold.model.arrays import Int32s, Int64s, bounds_of, joined, partition
from retold.runtime.kernel import kernel, unsigned
from retold.runtime.workers import Workers

BUCKET_BITS = 8


def replace_hashes_by_codes(chunks: Sequence[Chunk], workers: Workers) -> None:
    origins = bounds_of([len(chunk.entries) for chunk in chunks])
    bucket_bounds = np.array([chunk.bucket_bounds for chunk in chunks])

    def count(buckets: range) -> None:
        starts, stops = bucket_bounds[:, buckets.start], bucket_bounds[:, buckets.stop]
        spans = zip(chunks, starts.tolist(), stops.tolist(), strict=True)
        own, bucket = [chunk.entries[start:stop] for chunk, start, stop in spans], None
        if len(buckets) > 1:
            sizes = np.diff(bucket_bounds[:, buckets.start : buckets.stop + 1])
            bucket = np.resize(np.array(buckets, np.uint64), sizes.size).repeat(sizes.ravel())
        pieces = Pieces(joined(own), stops - starts, origins, bucket)
        encode(pieces, bands)
        codes = pieces.entries.data  # for the reason that `joined` gives
        for piece, start in zip(own, bounds_of(pieces.sizes).tolist(), strict=False):
            piece.data[:] = codes[start : start + len(piece)]

    sizes = np.diff(bucket_bounds.sum(axis=0))
    workers.map(count, partition(sizes, ENTRIES_A_COUNT), "Counting shingles")


def bands(numbers: Int32s, distinct: int) -> Int64s:
    """Band 0 is one document; the next are 2, 3–4, 5–8, 9–16 and so on."""
    counts = np.zeros(distinct, np.int64)
    _count_into_bands(numbers, counts)
    return counts


@kernel
def _count_into_bands(numbers: Int32s, counts: Int64s) -> None:
    for number in numbers:
        counts[unsigned(number)] += 1
    for number in range(len(counts)):
        band = 0
        while (counts[number] - 1) >> band:
            band += 1
        counts[number] = band
