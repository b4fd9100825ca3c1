"""Groups the copies of each shingle across the whole scope, by a partitioned hash join.

Each block sorts its hashes into buckets by their top bits. A task reads some buckets from every
block, and groups each through a hash table that stays in the CPU's cache. An entry is eight bytes:
the low half of the hash in the high half, and the shingle's place in its block in the low half.
Rarely two shingles are taken for one, and give a seed that leads nowhere.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt32s, UInt64s, bounds_of
from retold.passages.candidates.shingles import LEVEL_MASK, Hashed
from retold.runtime.kernel import kernel, unsigned, wide
from retold.runtime.workspace import Workspace

LEVEL_BITS = 3
_ENTRIES_PER_BUCKET = 1 << 15
_MIN_BUCKET_BITS, _MAX_BUCKET_BITS = 8, 16
_HALF, _PLACE = np.uint64(32), np.uint64(0xFFFFFFFF)


class Buckets(NamedTuple):
    """One block's entries. Bucket n has those from `bounds[n]` to `bounds[n + 1]`."""

    entries: UInt64s
    bounds: Int64s


class Groups(NamedTuple):
    """Group g has the copies from `bounds[g]` to `bounds[g + 1]`, in the order of positions."""

    bounds: Int64s
    copies: Int64s
    """Each is `position << LEVEL_BITS | level`, where the level is that of the shingle."""


class _Scratch(NamedTuple):
    """Working arrays for one bucket at a time. Distinct hashes are numbered as they come."""

    slots: Int32s
    """The hash table, with linear probing: a hash's number, or -1."""
    hashes: UInt32s
    counts: Int64s
    """This and `hashes` are indexed by that number."""
    numbers: Int32s
    """For each entry of the bucket, the number of its hash."""


def bucket_bits(entries: int) -> int:
    """How many bits of a hash should choose its bucket, for buckets that fit in the cache."""
    bits = (entries // _ENTRIES_PER_BUCKET).bit_length()
    return min(max(bits, _MIN_BUCKET_BITS), _MAX_BUCKET_BITS)


def into_buckets(shingles: Hashed, bits: int) -> Buckets:
    """Sorts a block's shingles into `2**bits` buckets."""
    buckets = Buckets(np.empty_like(shingles.hashes), np.zeros((1 << bits) + 1, np.int64))
    _sort_into_buckets(shingles, np.uint64(64 - bits), buckets)
    return buckets


def groups_in(work: Workspace, blocks: list[str], origins: Int64s, buckets: range) -> Groups:
    """The shingles with two or more copies, in some buckets of all blocks.

    `blocks` name the parts with the entries, and `origins` are the blocks' first positions.
    """
    parts = [work[name] for name in blocks]
    bounds = np.array(
        [part.rows("entries bounds", buckets.start, buckets.stop + 1) for part in parts]
    )
    pieces = [
        part.rows("entries", *edges[[0, -1]]) for part, edges in zip(parts, bounds, strict=True)
    ]
    # Shift each block's bounds so that they index the concatenation of what was read.
    bounds += (bounds_of(list(map(len, pieces)))[:-1] - bounds[:, 0])[:, None]
    entries = np.concatenate(pieces)
    del pieces
    return grouped(entries, bounds, origins)


def grouped(entries: UInt64s, bounds: Int64s, origins: Int64s) -> Groups:
    """Groups equal hashes, and drops those that occur once.

    Block b has the entries from `bounds[b, n]` to `bounds[b, n + 1]` in bucket n.
    """
    largest = int(np.diff(bounds.sum(axis=0)).max(initial=0))
    kinds = zip((8 * largest + 4, *[largest] * 3), ("i4", "u4", "i8", "i4"), strict=True)
    scratch = _Scratch(*(np.empty(size, kind) for size, kind in kinds))
    groups = Groups(np.zeros(len(entries) // 2 + 2, np.int64), np.empty(len(entries) + 1, np.int64))
    count = _group(entries, bounds, origins, scratch, groups)
    return Groups(groups.bounds[: count + 1], groups.copies[: groups.bounds[count]])


@kernel
def _sort_into_buckets(shingles: Hashed, shift: np.uint64, buckets: Buckets) -> None:
    """Fills `buckets` with the shingles' entries, by a counting sort on `hash >> shift`.

    Each bucket is filled backwards from its end, so that its bound finishes at its start, and
    entries keep their order. The time is linear.
    """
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
    """Fills `groups` with the copies of each hash that occurs twice or more. Returns their count.

    Hashes [x, y, x] at positions 0 to 2 give one group, with the positions [0, 2]. Each bucket
    takes three passes: count each distinct hash, give each repeated one a range of the output, and
    write the copies there. The hash table is at most a quarter full, so the expected time is
    linear.
    """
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
        # Replace each count by the index at which that hash's next copy goes. A hash that occurs
        # once is sent to a spare slot at the end, which saves a branch in the next pass.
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
