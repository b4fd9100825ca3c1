"""Finds every place in a segment that starts a given shingle, whatever the shingle's length.

Each position is filed in the bucket of its first few symbols, the gram. Within a bucket,
positions are sorted by a tag: a few bits of each of the next symbols. A longer shingle therefore
has a narrower range of candidates:

    it was the | best of …    bucket of "it was the", tags that begin with "best" and "of"

Candidates are compared with the stored symbols, so no hash decides a match. A Bloom filter of the
grams spares the look-up of those that are absent. The kernels verify what they read of the stored
arrays, and stay within bounds even if those are damaged.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt32s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.runtime.searching import first_from
from retold.runtime.workers import Workers
from retold.store.checksums import UNGUARDED, Guard, verify
from retold.store.segment import Hits, Shingles
from retold.text.hashing import scramble

# These and the hashes below are part of the format.
_TAG_BITS = 16
TAG_SHARES = {"word": np.array([6, 5, 3, 2]), "char": np.full(8, 2)}
_HASH_STEP = np.uint64(0x9E3779B97F4A7C15)

_POSITIONS_A_BUCKET = 8
_POSITIONS_A_TASK = 1 << 20


class Sizes(NamedTuple):
    """Left unset, they follow from the data."""

    buckets: int | None
    bloom_capacity: int | None
    bloom_error: float


class Filing(NamedTuple):
    gram: int
    tag_shares: Int64s
    """The bits for each symbol after the gram."""
    probes: int
    bloom: UInt8s


class Postings(NamedTuple):
    """Bucket n has the entries from `buckets[n]` to `buckets[n + 1]`."""

    filing: Filing
    buckets: UInt32s
    tags: NDArray[np.uint16]
    positions: UInt32s
    guard: Guard = UNGUARDED
    """Of the file that holds these, and the haystack."""


class Haystack(NamedTuple):
    ids: Int32s
    bounds: Int64s
    left_out: Flags
    """By document."""


def file_positions(ids: Int32s, unit: str, gram: int, sizes: Sizes, workers: Workers) -> Postings:
    count = max(len(ids) - gram + 1, 0)
    # One 64-bit number holds the bucket, the tag and the position, so that one sort files all.
    position_bits = count.bit_length()
    buckets = sizes.buckets or count // _POSITIONS_A_BUCKET + 1
    buckets = min(buckets, 1 << 64 - _TAG_BITS - position_bits)
    probes = max(round(-math.log2(sizes.bloom_error)), 1)
    bits = -(sizes.bloom_capacity or count) * math.log(sizes.bloom_error) / math.log(2) ** 2
    filing = Filing(gram, TAG_SHARES[unit], probes, np.zeros(int(bits) // 8 + 1, np.uint8))

    keys = np.empty(count, np.uint64)

    def fill(first: int) -> None:
        _make_keys(ids, filing, buckets, position_bits, first, keys[first:][:_POSITIONS_A_TASK])

    workers.map(fill, range(0, count, _POSITIONS_A_TASK))
    workers.map(lambda step: step(), [keys.sort, lambda: _fill_bloom(ids, filing)])
    positions = (keys & (1 << position_bits) - 1).astype(np.uint32)
    keys >>= position_bits
    tags = keys.astype(np.uint16)
    keys >>= _TAG_BITS
    bounds = bounds_of(np.bincount(keys.view(np.int64), minlength=buckets))
    return Postings(filing, bounds.astype(np.uint32), tags, positions)


def candidates(postings: Postings, shingles: Shingles) -> Int64s:
    """For each shingle, the range of entries that may be its copies."""
    ranges = np.zeros((len(shingles.starts), 2), np.int64)
    _find_ranges(postings, shingles, ranges)
    return ranges


def copies(
    postings: Postings, haystack: Haystack, shingles: Shingles, ranges: Int64s, most: int, room: int
) -> tuple[Hits, Int64s]:
    """Up to `most` copies of each shingle, while there is `room`; and how many each has."""
    hits = Hits(np.empty(room, np.int32), np.empty(room, np.int32))
    counts = np.zeros(len(ranges), np.int64)
    kept = _compare(
        postings.guard, postings.positions, haystack, shingles, ranges, most, hits, counts
    )
    return Hits(hits.position[:kept], hits.document[:kept]), counts


@kernel
def _make_keys(
    ids: Int32s, filing: Filing, buckets: int, position_bits: int, first: int, keys: UInt64s
) -> None:
    for n in range(len(keys)):
        position = first + n
        bucket = _bucket(_gram_hash(ids, position, filing), buckets)
        tag, _ = _tag(ids, position, len(ids), filing)
        keys[n] = (bucket << _TAG_BITS | tag) << position_bits | position


@kernel
def _fill_bloom(ids: Int32s, filing: Filing) -> None:
    for position in range(len(ids) - filing.gram + 1):
        value = _gram_hash(ids, position, filing)
        for probe in range(filing.probes):
            bit = _bloom_bit(value, probe, filing)
            filing.bloom[bit >> 3] |= 1 << (bit & 7)


@kernel
def _find_ranges(postings: Postings, shingles: Shingles, ranges: Int64s) -> None:
    filing, guard, ids = postings.filing, postings.guard, shingles.ids
    for n in range(len(ranges)):
        start, stop = wide(shingles.starts[n]), wide(shingles.starts[n] + shingles.lengths[n])
        possible = True
        for symbol in ids[start:stop]:
            possible &= symbol >= 0
        value = _gram_hash(ids, start, filing)
        for probe in range(filing.probes):
            bit = _bloom_bit(value, probe, filing)
            if possible and filing.bloom[bit >> 3] >> (bit & 7) & 1 == 0:
                possible = False  # only this answer is final, so only it is verified
                verify(guard, filing.bloom, bit >> 3, (bit >> 3) + 1)
        if possible:
            bucket = _bucket(value, len(postings.buckets) - 1)
            verify(guard, postings.buckets, bucket, bucket + 2)
            first = min(wide(postings.buckets[bucket]), len(postings.tags))
            tags = postings.tags[first : postings.buckets[bucket + 1]]
            tag, open_bits = _tag(ids, start, stop, filing)
            low, high = first_from(tags, tag), first_from(tags, tag + (1 << open_bits))
            verify(guard, tags, min(low, high) - 1, max(low, high) + 1)
            ranges[n, 0], ranges[n, 1] = first + low, first + max(low, high)


@kernel
def _compare(
    guard: Guard,
    positions: UInt32s,
    haystack: Haystack,
    shingles: Shingles,
    ranges: Int64s,
    most: int,
    hits: Hits,
    counts: Int64s,
) -> int:
    kept = 0
    for n in range(len(ranges)):
        wanted = shingles.ids[shingles.starts[n] :][: shingles.lengths[n]]
        verify(guard, positions, ranges[n, 0], ranges[n, 1])
        for entry in range(ranges[n, 0], ranges[n, 1]):
            position = wide(positions[entry])
            verify(guard, haystack.ids, position, position + len(wanted))
            if not _starts_with(haystack.ids[position:], wanted):
                continue
            document = first_from(haystack.bounds, position + 1) - 1
            inside = position + len(wanted) <= haystack.bounds[document + 1]
            if inside and not haystack.left_out[document]:
                counts[n] += 1
                if counts[n] <= most and kept < len(hits.position):
                    hits.position[kept], hits.document[kept] = position, document
                    kept += 1
    return kept


@inner_kernel
def _starts_with(ids: Int32s, wanted: Int32s) -> bool:
    matched = 0
    while matched < min(len(ids), len(wanted)) and ids[matched] == wanted[matched]:
        matched += 1
    return matched == len(wanted)


@inner_kernel
def _gram_hash(ids: Int32s, start: int, filing: Filing) -> np.uint64:
    value = np.uint64(1)
    for symbol in ids[start : start + filing.gram]:
        value = value * _HASH_STEP + np.uint64(symbol)
    return scramble(value)


@inner_kernel
def _tag(ids: Int32s, start: int, stop: int, filing: Filing) -> tuple[int, int]:
    """Also returns how many of its low bits belong to symbols from `stop` on, and are zero."""
    tag, open_bits, place = 0, 0, start + filing.gram
    for bits in filing.tag_shares:
        tag <<= bits
        if place < stop:
            tag |= wide(np.uint64(ids[place] + 1) * _HASH_STEP >> np.uint64(64 - bits))
        else:
            open_bits += bits
        place += 1
    return tag, open_bits


@inner_kernel
def _bucket(value: np.uint64, buckets: int) -> int:
    return wide((value >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32))


@inner_kernel
def _bloom_bit(value: np.uint64, probe: int, filing: Filing) -> int:
    return wide(scramble(value + np.uint64(probe)) % np.uint64(8 * len(filing.bloom)))
