"""Finds the hashes that occur more than once, and gives each a code to go by wherever it occurs.

Hashes are dealt into buckets by their top bits, and each bucket is counted by itself. Touching
memory costs as much here as the work does, so an entry takes eight bytes in all: 44 bits of its
hash, from the ninth on, and its place. A code is a grade of the hash's frequency, above the
position where it first occurs. The shingles of a copied passage so get consecutive codes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, unsigned
from retold.text.hashing import intern

PLACE_BITS = 20
PLACE_MASK = np.uint64((1 << PLACE_BITS) - 1)
POSITION_BITS = 39
SINGLE = 0
"""The code of every hash whose grade is 0."""
ENTRIES_A_COUNT = 40_000
"""Few enough for their hash table to stay in a core's own cache."""

Grading = Callable[[Int32s, int], Int64s]
"""From each entry's number among so many distinct hashes, to a grade under 32 for each of those."""


class Chunk(NamedTuple):
    """Up to 2**20 consecutive hashes."""

    bucket_bounds: Int64s
    entries: UInt64s
    """By bucket, then by place."""


class Pieces(NamedTuple):
    """Entries from many chunks. A piece is a run of them from one chunk."""

    entries: UInt64s
    sizes: Int64s
    origins: Int64s
    """By piece, the position of its chunk's first hash."""
    buckets: UInt64s | None
    """By entry, unless all are of one bucket."""


def dealt(hashes: UInt64s, bucket_bits: int) -> list[Chunk]:
    """At least one chunk. There must be eight or more `bucket_bits`."""
    chunks = []
    for first in range(0, len(hashes) or 1, 1 << PLACE_BITS):
        own = hashes[first : first + (1 << PLACE_BITS)]
        chunks.append(Chunk(np.zeros((1 << bucket_bits) + 1, np.int64), np.empty_like(own)))
        _deal(own, np.uint64(64 - bucket_bits), chunks[-1])
    return chunks


def encode(pieces: Pieces, grading: Grading) -> None:
    """Replaces the hash in each entry by its code. Equal hashes must come in their order."""
    hashes = pieces.entries >> np.uint64(PLACE_BITS)
    if pieces.buckets is not None:
        hashes |= pieces.buckets << np.uint64(64 - PLACE_BITS)
    numbers, firsts = intern(hashes, expected=len(hashes))
    codes = grading(numbers, len(firsts))
    _encode(numbers, firsts, bounds_of(pieces.sizes), pieces.origins, codes, pieces.entries)


@inner_kernel
def find_bucket_ends(values: UInt64s, shift: np.uint64, bounds: Int64s) -> None:
    """For a counting sort that fills each bucket from its end, which so becomes its start."""
    for value in values:
        bounds[value >> shift] += 1
    for bucket in range(len(bounds) - 1):
        bounds[bucket + 1] += bounds[bucket]


@kernel
def _deal(hashes: UInt64s, shift: np.uint64, chunk: Chunk) -> None:
    bounds = chunk.bucket_bounds
    find_bucket_ends(hashes, shift, bounds)
    for place in range(len(hashes) - 1, -1, -1):
        value = hashes[unsigned(place)]
        bucket = value >> shift
        bounds[bucket] -= 1
        entry = value << np.uint64(8) & ~PLACE_MASK | np.uint64(place)
        chunk.entries[unsigned(bounds[bucket])] = entry


@kernel
def _encode(
    numbers: Int32s,
    firsts: Int32s,
    piece_bounds: Int64s,
    origins: Int64s,
    codes: Int64s,
    entries: UInt64s,
) -> None:
    """`codes` first holds the grades."""
    piece = 0
    for number in range(len(firsts)):
        while firsts[number] >= piece_bounds[piece + 1]:
            piece += 1
        position = origins[piece] + np.int64(entries[unsigned(firsts[number])] & PLACE_MASK)
        codes[number] = codes[number] << POSITION_BITS | position if codes[number] else SINGLE
    for entry in range(len(entries)):
        code = np.uint64(codes[unsigned(numbers[entry])]) << np.uint64(PLACE_BITS)
        entries[entry] = code | entries[entry] & PLACE_MASK
