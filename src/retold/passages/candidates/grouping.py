"""Brings the copies of each shingle together, wherever they are.

Blocks sort their hashes into buckets by the top bits. A task reads some buckets from every block,
and groups each through a hash table that stays in the cache. An entry is eight bytes: the low half
of a hash, above its place in the block. Rarely two shingles are taken for one, and give a seed that
leads nowhere.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt32s, UInt64s, bounds_of
from retold.passages.candidates.shingles import LEVEL_MASK, Hashed
from retold.runtime.kernel import kernel, unsigned, wide
from retold.runtime.workspace import Workspace

LEVEL_BITS = 3
_ENTRIES_A_BUCKET = 1 << 15
_LEAST_BUCKET_BITS, _MOST_BUCKET_BITS = 8, 16
_HALF, _PLACE = np.uint64(32), np.uint64(0xFFFFFFFF)


class Buckets(NamedTuple):
    entries: UInt64s
    bounds: Int64s


class Groups(NamedTuple):
    """Group g has the copies from `bounds[g]` to `bounds[g + 1]`, in the order of positions."""

    bounds: Int64s
    copies: Int64s
    """A position above the shingle's level."""


class _Scratch(NamedTuple):
    """For one bucket at a time. Its distinct hashes are numbered as they come."""

    slots: Int32s
    hashes: UInt32s
    counts: Int64s
    numbers: Int32s


def bucket_bits(entries: int) -> int:
    bits = (entries // _ENTRIES_A_BUCKET).bit_length()
    return min(max(bits, _LEAST_BUCKET_BITS), _MOST_BUCKET_BITS)


def into_buckets(shingles: Hashed, bits: int) -> Buckets:
    buckets = Buckets(np.empty_like(shingles.hashes), np.zeros((1 << bits) + 1, np.int64))
    _sort(shingles, np.uint64(64 - bits), buckets)
    return buckets


def groups_in(work: Workspace, blocks: list[str], origins: Int64s, buckets: range) -> Groups:
    """Those of two or more. `origins` are the blocks' first positions."""
    parts = [work[name] for name in blocks]
    bounds = np.array(
        [part.rows("entries bounds", buckets.start, buckets.stop + 1) for part in parts]
    )
    shares = [part.rows("entries", *own[[0, -1]]) for part, own in zip(parts, bounds, strict=True)]
    bounds += (bounds_of(list(map(len, shares)))[:-1] - bounds[:, 0])[:, None]
    entries = np.concatenate(shares)
    del shares
    return grouped(entries, bounds, origins)


def grouped(entries: UInt64s, bounds: Int64s, origins: Int64s) -> Groups:
    """Block b has the entries from `bounds[b, n]` to `bounds[b, n + 1]` in bucket n."""
    largest = int(np.diff(bounds.sum(axis=0)).max(initial=0))
    kinds = zip((8 * largest + 4, *[largest] * 3), ("i4", "u4", "i8", "i4"), strict=True)
    scratch = _Scratch(*(np.empty(size, kind) for size, kind in kinds))
    groups = Groups(np.zeros(len(entries) // 2 + 2, np.int64), np.empty(len(entries) + 1, np.int64))
    count = _group(entries, bounds, origins, scratch, groups)
    return Groups(groups.bounds[: count + 1], groups.copies[: groups.bounds[count]])


@kernel
def _sort(shingles: Hashed, shift: np.uint64, buckets: Buckets) -> None:
    """By counting. Each bucket is filled from its end, which so becomes its start."""
    bounds = buckets.bounds
    for value in shingles.hashes:
        bounds[value >> shift] += 1
    for bucket in range(len(bounds) - 1):
        bounds[bucket + 1] += bounds[bucket]
    for n in range(len(shingles.hashes) - 1, -1, -1):
        value = shingles.hashes[unsigned(n)]
        bounds[value >> shift] -= 1
        entry = value << _HALF | np.uint64(shingles.places[unsigned(n)])
        buckets.entries[unsigned(bounds[value >> shift])] = entry


@kernel
def _group(
    entries: UInt64s, bounds: Int64s, origins: Int64s, scratch: _Scratch, groups: Groups
) -> int:
    slots, hashes, counts, numbers = scratch
    found = used = 0
    for bucket in range(bounds.shape[1] - 1):
        size, mask = 0, 3
        for block in range(len(bounds)):
            size += bounds[block, bucket + 1] - bounds[block, bucket]
        while mask < 4 * size:
            mask = 2 * mask + 1
        slots[: mask + 1] = -1
        seen = distinct = 0
        for block in range(len(bounds)):
            for entry in entries[bounds[block, bucket] : bounds[block, bucket + 1]]:
                value = np.uint32(entry >> _HALF)
                slot = wide(value) >> LEVEL_BITS & mask
                while (
                    slots[unsigned(slot)] >= 0 and hashes[unsigned(slots[unsigned(slot)])] != value
                ):
                    slot = slot + 1 & mask
                if slots[unsigned(slot)] < 0:
                    slots[unsigned(slot)], hashes[unsigned(distinct)] = distinct, value
                    counts[unsigned(distinct)] = 0
                    distinct += 1
                numbers[unsigned(seen)] = slots[unsigned(slot)]
                counts[unsigned(slots[unsigned(slot)])] += 1
                seen += 1
        # A count becomes where the next copy goes. Single ones go to a spare place: no branch.
        for number in range(distinct):
            copies = counts[number]
            counts[number] = used if copies > 1 else len(entries)
            used += copies if copies > 1 else 0
            groups.bounds[unsigned(found + 1)] = used
            found += copies > 1
        seen = 0
        for block in range(len(bounds)):
            for entry in entries[bounds[block, bucket] : bounds[block, bucket + 1]]:
                position, number = origins[block] + wide(entry & _PLACE), numbers[unsigned(seen)]
                level = wide(entry >> _HALF) & LEVEL_MASK
                groups.copies[unsigned(counts[unsigned(number)])] = position << LEVEL_BITS | level
                counts[unsigned(number)] += 1
                seen += 1
    return found
