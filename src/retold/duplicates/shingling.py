"""The first stage: a batch of texts becomes its shingles, laid out for counting by hash."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retold.duplicates.minhash import Banding, band_keys, signatures
from retold.execution.arrays import Int32s, Int64s, UInt64s
from retold.execution.kernel import kernel, unsigned
from retold.text.rules import WordRules
from retold.text.shingles import ShingleSets, ShingleSettings, shingle_sets

BUCKETS = 256
_BUCKET_SHIFT = np.uint64(56)


@dataclass(frozen=True)
class ShingledBatch:
    """A shingle's position is its place among the batch's sets, end to end."""

    bounds: Int64s
    """Document d has the positions `bounds[d]` to `bounds[d + 1]`."""
    fingerprints: UInt64s
    """Equal for documents with equal sets."""
    bucket_bounds: Int64s
    values: UInt64s
    """Hashes, by their top byte and then by position. Counting replaces them with codes."""
    positions: Int32s
    band_keys: UInt64s | None


def shingle_batch(
    texts: Sequence[str], rules: WordRules, settings: ShingleSettings, banding: Banding | None
) -> ShingledBatch:
    sets = shingle_sets(texts, rules, settings)
    fingerprints, bucket_bounds = np.empty(len(texts), np.uint64), np.zeros(BUCKETS + 1, np.int64)
    _tally(sets, fingerprints, bucket_bounds[1:])
    np.cumsum(bucket_bounds, out=bucket_bounds)
    values, positions = np.empty_like(sets.hashes), np.empty(len(sets.hashes), np.int32)
    _deal(sets.hashes, bucket_bounds.copy(), values, positions)
    keys = band_keys(signatures(sets, banding.permutations), banding) if banding else None
    return ShingledBatch(sets.bounds, fingerprints, bucket_bounds, values, positions, keys)


@kernel
def _tally(sets: ShingleSets, fingerprints: UInt64s, bucket_sizes: Int64s) -> None:
    for document in range(len(fingerprints)):
        total = np.uint64(0)
        for value in sets.hashes[sets.bounds[document] : sets.bounds[document + 1]]:
            total += value
            bucket_sizes[value >> _BUCKET_SHIFT] += 1
        fingerprints[document] = total


@kernel
def _deal(hashes: UInt64s, next_free: Int64s, values: UInt64s, positions: Int32s) -> None:
    for position in range(len(hashes)):
        bucket = hashes[position] >> _BUCKET_SHIFT
        place = unsigned(next_free[bucket])
        values[place], positions[place] = hashes[position], position
        next_free[bucket] += 1
