"""The postings of an index segment: they find every position of a shingle of any length.

Each position goes into a hash bucket chosen by its first few symbols, the *gram*. Within a bucket,
positions are sorted by a *tag*: a few hash bits of each of the next symbols. A longer shingle fixes
more of the tag, and so has a narrower range of candidates:

    it was the | best of …    bucket of "it was the", tags that begin with "best" and "of"

Letters are many, so only every third position of theirs gets an entry: the *stride* is 3. Any copy
of a shingle has such a position among its first three letters. So three look-ups, of the shingle
without its first zero, one and two letters, still find all its copies.

Candidates are compared with the stored symbols, so no hash decides a match. A Bloom filter of the
grams spares the look-up of those that are absent. The kernels verify what they read of the stored
arrays, and stay within bounds even if those are damaged.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Int32s, Int64s, Integers, UInt8s, UInt32s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.runtime.searching import lower_bound
from retold.runtime.workers import Workers
from retold.store.checksums import UNGUARDED, Guard, verify
from retold.store.segment import Hits, Shingles
from retold.text.hashing import GOLDEN_RATIO, scramble

# These and the hashes below are part of the format.
_TAG_BITS = 16
TAG_BITS_PER_SYMBOL = {"word": np.array([6, 5, 3, 2]), "char": np.full(8, 2)}

_LETTER_STRIDE, _MIN_LETTER_GRAM = 3, 3
# Grams of letters repeat more than grams of words, so they need smaller tables.
_ENTRIES_PER_GRAM = {"word": 1, "char": 8}
_GRAMS_PER_BUCKET = 8
_ENTRIES_PER_TASK = 1 << 20


class Sizes(NamedTuple):
    """The sizes of the hash table and the Bloom filter. One that is None follows from the data."""

    buckets: int | None
    bloom_capacity: int | None
    bloom_error: float


class KeyScheme(NamedTuple):
    """How a position's bucket and tag are computed, and the Bloom filter of the grams."""

    gram: int
    """How many symbols choose the bucket."""
    stride: int
    """The positions that have an entry are the multiples of this."""
    tag_bits: Int64s
    """How many bits of the tag each symbol after the gram gets."""
    probes: int
    """The number of the Bloom filter's hash functions."""
    bloom: UInt8s


class Postings(NamedTuple):
    """Bucket n has the entries from `buckets[n]` to `buckets[n + 1]`."""

    scheme: KeyScheme
    buckets: UInt32s
    tags: NDArray[np.uint16]
    positions: UInt32s
    guard: Guard = UNGUARDED
    """Verifies the file that holds these arrays and the haystack."""


class Haystack(NamedTuple):
    """The text that is searched: a segment's symbol ids, and the bounds of its documents."""

    ids: Integers
    bounds: Int64s
    left_out: Flags
    """For each document, whether hits in it are to be ignored."""


def build_postings(
    ids: Int32s, unit: str, shortest: int, sizes: Sizes, workers: Workers
) -> Postings:
    """Builds the postings of the symbols `ids`, for shingles of at least `shortest` symbols."""
    stride = min(max(shortest - _MIN_LETTER_GRAM + 1, 1), _LETTER_STRIDE) if unit == "char" else 1
    gram = shortest - stride + 1
    count = len(range(0, len(ids) - gram + 1, stride))
    grams = count // _ENTRIES_PER_GRAM[unit]
    # One 64-bit key holds the bucket, the tag and the position, so that one sort orders them all.
    position_bits = len(ids).bit_length()
    buckets = sizes.buckets or grams // _GRAMS_PER_BUCKET + 1
    buckets = min(buckets, 1 << 64 - _TAG_BITS - position_bits)
    # The textbook sizes of a Bloom filter with this rate of false positives.
    probes = max(round(-math.log2(sizes.bloom_error)), 1)
    bits = -(sizes.bloom_capacity or grams) * math.log(sizes.bloom_error) / math.log(2) ** 2
    bloom = np.zeros(int(bits) // 8 + 1, np.uint8)
    scheme = KeyScheme(gram, stride, TAG_BITS_PER_SYMBOL[unit], probes, bloom)

    keys = np.empty(count, np.uint64)

    def fill(first: int) -> None:
        _make_keys(ids, scheme, buckets, position_bits, first, keys[first:][:_ENTRIES_PER_TASK])

    workers.map(fill, range(0, count, _ENTRIES_PER_TASK))
    workers.map(lambda step: step(), [keys.sort, lambda: _fill_bloom(ids, scheme)])
    # Take the sorted keys apart again, from the low bits up.
    positions = (keys & (1 << position_bits) - 1).astype(np.uint32)
    keys >>= position_bits
    tags = keys.astype(np.uint16)
    keys >>= _TAG_BITS
    bounds = bounds_of(np.bincount(keys.view(np.int64), minlength=buckets))
    return Postings(scheme, bounds.astype(np.uint32), tags, positions)


def candidates(postings: Postings, shingles: Shingles) -> Int64s:
    """The ranges of entries that may be copies: by shingle and look-up, a start and an end."""
    ranges = np.zeros((len(shingles.starts), postings.scheme.stride, 2), np.int64)
    _find_ranges(postings, shingles, ranges)
    return ranges


def copies(
    postings: Postings,
    haystack: Haystack,
    shingles: Shingles,
    ranges: Int64s,
    max_each: int,
    max_total: int,
) -> tuple[Hits, Int64s]:
    """Finds the true copies of each shingle among its candidate `ranges`.

    Returns the hits, at most `max_each` for a shingle and `max_total` in all; and for each shingle
    the full number of its copies.
    """
    hits = Hits(np.empty(max_total, np.int32), np.empty(max_total, np.int32))
    counts = np.zeros(len(ranges), np.int64)
    kept = _collect_hits(
        postings.guard, postings.positions, haystack, shingles, ranges, max_each, hits, counts
    )
    return Hits(hits.position[:kept], hits.document[:kept]), counts


@kernel
def _make_keys(
    ids: Int32s, scheme: KeyScheme, buckets: int, position_bits: int, first: int, keys: UInt64s
) -> None:
    """Fills `keys` with the sort keys of the entries from number `first` on.

    From the high bits down, a key holds the bucket, the tag and the position.
    """
    for n in range(len(keys)):
        position = (first + n) * scheme.stride
        bucket = _bucket(_gram_hash(ids, position, scheme), buckets)
        tag, _ = _tag(ids, position, len(ids), scheme)
        keys[n] = (bucket << _TAG_BITS | tag) << position_bits | position


@kernel
def _fill_bloom(ids: Int32s, scheme: KeyScheme) -> None:
    """Adds the gram of each entry to the Bloom filter."""
    for position in range(0, len(ids) - scheme.gram + 1, scheme.stride):
        value = _gram_hash(ids, position, scheme)
        for probe in range(scheme.probes):
            bit = _bloom_bit(value, probe, scheme)
            scheme.bloom[bit >> 3] |= 1 << (bit & 7)


@kernel
def _find_ranges(postings: Postings, shingles: Shingles, ranges: Int64s) -> None:
    """Fills `ranges` with each shingle's candidates: the entries with its bucket and tag prefix.

    A range stays empty if the segment lacks one of the shingle's symbols, or the Bloom filter lacks
    its gram. Otherwise it costs two binary searches in one bucket.
    """
    scheme, guard, ids = postings.scheme, postings.guard, shingles.ids
    for look_up in range(len(ranges) * scheme.stride):
        n, skipped = look_up // scheme.stride, look_up % scheme.stride
        start, stop = shingles.starts[n] + skipped, wide(shingles.starts[n] + shingles.lengths[n])
        possible = True
        for symbol in ids[start:stop]:
            possible &= symbol >= 0
        value = _gram_hash(ids, start, scheme)
        for probe in range(scheme.probes):
            bit = _bloom_bit(value, probe, scheme)
            if possible and scheme.bloom[bit >> 3] >> (bit & 7) & 1 == 0:
                possible = False  # only this answer is final, so only it is verified
                verify(guard, scheme.bloom, bit >> 3, (bit >> 3) + 1)
        if possible:
            bucket = _bucket(value, len(postings.buckets) - 1)
            verify(guard, postings.buckets, bucket, bucket + 2)
            first = min(wide(postings.buckets[bucket]), len(postings.tags))
            tags = postings.tags[first : postings.buckets[bucket + 1]]
            # Any value of the tag's open bits matches, so the candidates are a range of tags.
            tag, open_bits = _tag(ids, start, stop, scheme)
            low, high = lower_bound(tags, tag), lower_bound(tags, tag + (1 << open_bits))
            verify(guard, tags, min(low, high) - 1, max(low, high) + 1)
            ranges[n, skipped, 0], ranges[n, skipped, 1] = first + low, first + max(low, high)


@kernel
def _collect_hits(
    guard: Guard,
    positions: UInt32s,
    haystack: Haystack,
    shingles: Shingles,
    ranges: Int64s,
    max_each: int,
    hits: Hits,
    counts: Int64s,
) -> int:
    """Compares each shingle with the text at its candidates, and records the true copies.

    A copy must lie inside one document that is not left out. `counts` gets all the copies of each
    shingle, and `hits` those within the limits of `copies`. Returns the number of hits. The cost is
    at most the number of candidates times the shingle's length.
    """
    kept, stride = 0, ranges.shape[1]
    for look_up in range(len(ranges) * stride):
        n, skipped = look_up // stride, look_up % stride
        wanted = shingles.ids[shingles.starts[n] :][: shingles.lengths[n]]
        verify(guard, positions, ranges[n, skipped, 0], ranges[n, skipped, 1])
        for entry in range(ranges[n, skipped, 0], ranges[n, skipped, 1]):
            position = wide(positions[entry]) - skipped
            verify(guard, haystack.ids, position, position + len(wanted))
            if position < 0 or not _starts_with(haystack.ids[position:], wanted):
                continue
            document = lower_bound(haystack.bounds, position + 1) - 1
            inside = position + len(wanted) <= haystack.bounds[document + 1]
            if inside and not haystack.left_out[document]:
                counts[n] += 1
                if counts[n] <= max_each and kept < len(hits.position):
                    hits.position[kept], hits.document[kept] = position, document
                    kept += 1
    return kept


@inner_kernel
def _starts_with(ids: Integers, wanted: Int32s) -> bool:
    matched = 0
    while matched < min(len(ids), len(wanted)) and ids[matched] == wanted[matched]:
        matched += 1
    return matched == len(wanted)


@inner_kernel
def _gram_hash(ids: Int32s, start: int, scheme: KeyScheme) -> np.uint64:
    """A polynomial hash of the gram at `start`."""
    value = np.uint64(1)
    for symbol in ids[start : start + scheme.gram]:
        value = value * GOLDEN_RATIO + np.uint64(symbol)
    return scramble(value)


@inner_kernel
def _tag(ids: Int32s, start: int, stop: int, scheme: KeyScheme) -> tuple[int, int]:
    """The tag of the gram at `start`, made from the symbols that follow it up to `stop`.

    Also returns the number of open bits: the low bits that belong to symbols from `stop` on, which
    are left zero.
    """
    tag, open_bits, place = 0, 0, start + scheme.gram
    for bits in scheme.tag_bits:
        tag <<= bits
        if place < stop:
            tag |= wide(np.uint64(ids[place] + 1) * GOLDEN_RATIO >> np.uint64(64 - bits))
        else:
            open_bits += bits
        place += 1
    return tag, open_bits


@inner_kernel
def _bucket(value: np.uint64, buckets: int) -> int:
    """Maps a hash to a bucket by multiplying and shifting, which is quicker than a remainder."""
    return wide((value >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32))


@inner_kernel
def _bloom_bit(value: np.uint64, probe: int, scheme: KeyScheme) -> int:
    """The bit of the Bloom filter that hash function number `probe` gives for a gram's hash."""
    return wide(scramble(value + np.uint64(probe)) % np.uint64(8 * len(scheme.bloom)))
