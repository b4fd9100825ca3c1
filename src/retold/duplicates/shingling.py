"""The first stage: a batch of texts becomes its shingles, laid out for counting by hash.

Touching memory costs as much here as the work does, so a shingle takes eight bytes in all. The
top byte of its hash picks its bucket, the next 44 bits are kept, and its place fills the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.duplicates.minhash import Banding, band_keys, signatures
from retold.execution.arrays import Int64s, UInt64s
from retold.execution.kernel import kernel, unsigned
from retold.text.rules import WordRules
from retold.text.shingles import ShingleSets, ShingleSettings, shingle_sets

BUCKETS = 256
PLACE_BITS = 20
PLACE_MASK = np.uint64((1 << PLACE_BITS) - 1)
_BUCKET_SHIFT = np.uint64(56)


class Chunk(NamedTuple):
    """Up to 2**20 consecutive shingles of a batch."""

    bucket_bounds: Int64s
    entries: UInt64s
    """By bucket, then by place. Counting replaces the hash in each with a code."""


class ShingledBatch(NamedTuple):
    bounds: Int64s
    """Among the chunks' shingles end to end, document d has `bounds[d]` to `bounds[d + 1]`."""
    fingerprints: UInt64s
    """Equal for documents with equal sets."""
    chunks: list[Chunk]
    band_keys: UInt64s | None


def shingle_batch(
    texts: Sequence[str], rules: WordRules, settings: ShingleSettings, banding: Banding | None
) -> ShingledBatch:
    return laid_out(shingle_sets(texts, rules, settings), banding)


def laid_out(sets: ShingleSets, banding: Banding | None) -> ShingledBatch:
    fingerprints = np.empty(len(sets.bounds) - 1, np.uint64)
    _add_up(sets, fingerprints)
    chunks = []
    for first in range(0, len(sets.hashes) or 1, 1 << PLACE_BITS):
        hashes = sets.hashes[first : first + (1 << PLACE_BITS)]
        chunks.append(Chunk(np.zeros(BUCKETS + 1, np.int64), np.empty_like(hashes)))
        _deal(hashes, chunks[-1])
    keys = band_keys(signatures(sets, banding.permutations), banding) if banding else None
    return ShingledBatch(sets.bounds, fingerprints, chunks, keys)


@kernel
def _add_up(sets: ShingleSets, sums: UInt64s) -> None:
    for document in range(len(sums)):
        own = sets.hashes[sets.bounds[document] : sets.bounds[document + 1]]
        total = np.uint64(0)
        for place in range(len(own)):
            total += own[place]
        sums[document] = total


@kernel
def _deal(hashes: UInt64s, chunk: Chunk) -> None:
    """A counting sort. Each bucket fills from its end, which so becomes its start."""
    bounds = chunk.bucket_bounds
    for value in hashes:
        bounds[value >> _BUCKET_SHIFT] += 1
    for bucket in range(BUCKETS):
        bounds[bucket + 1] += bounds[bucket]
    for place in range(len(hashes) - 1, -1, -1):
        value = hashes[unsigned(place)]
        bucket = value >> _BUCKET_SHIFT
        bounds[bucket] -= 1
        entry = value << np.uint64(8) & ~PLACE_MASK | np.uint64(place)
        chunk.entries[unsigned(bounds[bucket])] = entry
