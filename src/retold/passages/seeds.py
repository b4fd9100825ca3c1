"""Finds where to look: pairs of positions that start the same shingle.

Each position starts one shingle, just long enough to be rare: "Leviathan swims" will do, while
"it was one of the" needs more. Grouping their hashes brings the copies of a shingle together.

A shingle with too many copies to pair them all is tried again at full length. If it is still too
frequent, each copy is paired with a few representatives only. Seeds therefore number at most a
constant times the positions, even in a text that repeats one phrase.
"""

import math
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, UInt64s
from retold.passages.field import ACROSS_SIDES, INSIDE_DOCUMENTS, Field, may_pair
from retold.passages.grouping import grouped_keys
from retold.passages.presets import Seeding
from retold.passages.sides import Seeds
from retold.passages.symbols import Symbols
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.runtime.workers import Workers
from retold.text.hashing import intern, scramble

REPRESENTATIVES = 3
NO_PARTNERS = -1
_END_OF_LIST = np.iinfo(np.int32).max
_HASH_STEP = np.uint64(0x9E3779B97F4A7C15)
END_OF_TEXT = np.uint64(0xD1B54A32D192ED03)
"""The hash of what stands after the end of a text that is shorter than its shingle."""


class Partners(NamedTuple):
    """For each position, where its list of possible partners starts in `lists`.

    A list ascends, and is read up to the first entry that is not before the position itself.
    """

    list_of: Int32s
    lists: Int32s
    stretch_of: Int32s
    much_copied: Flags
    """By position: its shingle is paired through representatives."""


class Sample(NamedTuple):
    """For a field that stands for a larger one: that one's size, and where shingles start."""

    searched: int | None = None
    positions: Int32s | None = None


class _Shingling(NamedTuple):
    rarity: Floats
    hashes: UInt64s
    shortest: int
    longest: int
    surprise: float
    whole: int
    position_mask: np.uint64
    """A key is a shingle's hash with its position in these low bits."""


def find_partners(
    field: Field,
    symbols: Symbols,
    seeding: Seeding,
    max_copies: int,
    workers: Workers,
    sample: Sample,
) -> tuple[Partners, int]:
    """Also returns how many shingles were too frequent to pair in full."""
    size = len(field.ids)
    lengths = np.diff(field.bounds)
    partners = Partners(
        np.full(size, NO_PARTNERS, np.int32),
        np.empty(3 * size, np.int32),
        np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        np.zeros(size, np.bool_),
    )
    searched = sample.searched or (lengths.max() if field.pairing == INSIDE_DOCUMENTS else size)
    positions = np.arange(size, dtype=np.int32) if sample.positions is None else sample.positions
    shingling = _shingling(field, symbols, seeding, searched)
    mask = shingling.position_mask

    keys = _grouped_keys(field, partners.stretch_of, shingling, positions, workers)
    used, crowded = _list_copies(field, keys, mask, max_copies, partners, 0, positions)
    if not crowded:
        return partners, 0

    positions = np.sort(positions[:crowded])
    shingling = shingling._replace(shortest=seeding.longest)
    keys = _grouped_keys(field, partners.stretch_of, shingling, positions, workers)
    used, crowded = _list_copies(field, keys, mask, max_copies, partners, used, positions)

    partners.much_copied[positions[:crowded]] = True
    keys = _grouped_keys(field, partners.stretch_of, shingling, positions[:crowded], workers)
    return partners, _list_representatives(field, keys, mask, partners, used)


def distinct_shingles(
    field: Field, symbols: Symbols, seeding: Seeding, searched: int
) -> tuple[Int32s, Int32s]:
    """The starts and lengths of the shingles that `find_partners` begins with, once each."""
    hashes, lengths = np.empty(len(field.ids), np.uint64), np.empty(len(field.ids), np.int32)
    _measure_shingles(field, _shingling(field, symbols, seeding, searched), hashes, lengths)
    starts = intern(hashes, len(hashes))[1]
    starts = starts[lengths[starts] > 0]
    return starts, lengths[starts]


def hashes_at(
    starts: Int32s, field: Field, symbols: Symbols, seeding: Seeding, searched: int, origin: int
) -> UInt64s:
    """For a part of a field of `searched` symbols, from its place `origin` on. `starts` ascend.

    Where that field could be held in memory, they keep just the bits that its keys would. So even
    the same shingles collide, and the results are the same.
    """
    dropped = np.uint64(searched.bit_length() if searched < 2**30 else 0)
    shingling, hashes = (
        _shingling(field, symbols, seeding, searched),
        np.empty(len(starts), np.uint64),
    )
    _hash_part(field, shingling, starts, origin, dropped, hashes)
    return hashes


def seeds_of(field: Field, partners: Partners, stretches: range) -> Seeds:
    """The seeds whose side a lies in `stretches`."""
    first, stop = int(field.bounds[stretches.start]), int(field.bounds[stretches.stop])
    room = 4 * (stop - first)
    while True:
        seeds = Seeds(np.empty(room, np.int32), np.empty(room, np.int32))
        order = np.empty(room, np.int64)
        count = _pair_up(field, partners, first, stop, seeds, order)
        if count <= room:
            break
        room = count
    return seeds.sorted_by(order[:count])


def _shingling(field: Field, symbols: Symbols, seeding: Seeding, searched: int) -> _Shingling:
    return _Shingling(
        symbols.rarity,
        symbols.hashes,
        seeding.shortest,
        seeding.longest,
        math.log(searched + 1) + seeding.selectivity,
        seeding.whole or seeding.longest,
        np.uint64((1 << len(field.ids).bit_length()) - 1),
    )


def _grouped_keys(
    field: Field, stretch_of: Int32s, shingling: _Shingling, positions: Int32s, workers: Workers
) -> UInt64s:
    """`positions` ascend, at least among the copies of each shingle."""

    def keys_of(own: Int32s) -> UInt64s:
        keys = np.empty(len(own), np.uint64)
        _hash_shingles(field, stretch_of, shingling, own, keys)
        return keys

    return grouped_keys(keys_of, positions, int(shingling.position_mask).bit_length(), workers)


@kernel
def _hash_shingles(
    field: Field, stretch_of: Int32s, shingling: _Shingling, positions: Int32s, keys: UInt64s
) -> None:
    for n in range(len(positions)):
        start = positions[n]
        stretch = stretch_of[start]
        # Salted by document, shingles meet only their copies in the same one.
        salt = np.uint64(field.series[stretch] if field.pairing == INSIDE_DOCUMENTS else 0)
        bounds = field.bounds[stretch], field.bounds[stretch + 1]
        value, _ = _shingle_at(field.ids, wide(start), bounds, salt, shingling)
        keys[n] = value & ~shingling.position_mask | np.uint64(start)


@kernel
def _hash_part(
    field: Field,
    shingling: _Shingling,
    starts: Int32s,
    origin: int,
    dropped: np.uint64,
    hashes: UInt64s,
) -> None:
    stretch = 0
    for n in range(len(starts)):
        start = wide(starts[n])
        while field.bounds[stretch + 1] <= start:
            stretch += 1
        bounds = field.bounds[stretch], field.bounds[stretch + 1]
        value, length = _shingle_at(field.ids, start, bounds, np.uint64(0), shingling)
        hashes[n] = (
            (value >> dropped) * _HASH_STEP if length else scramble(np.uint64(origin + start))
        )


@kernel
def _measure_shingles(
    field: Field, shingling: _Shingling, hashes: UInt64s, lengths: Int32s
) -> None:
    for stretch in range(len(field.bounds) - 1):
        bounds = field.bounds[stretch], field.bounds[stretch + 1]
        for start in range(bounds[0], bounds[1]):
            hashes[start], lengths[start] = _shingle_at(
                field.ids, start, bounds, np.uint64(0), shingling
            )


@inner_kernel
def _shingle_at(
    ids: Int32s, start: int, stretch: tuple[int, int], value: np.uint64, shingling: _Shingling
) -> tuple[np.uint64, int]:
    """Its hash and its length. One that the end cuts short has none, and matches nothing;
    unless it is its whole stretch, and then it matches the stretches that are just the same.
    """
    surprise, length = 0.0, 0
    while length < shingling.longest:
        if start + length == stretch[1]:
            if start > stretch[0] or length < shingling.whole:
                return scramble(np.uint64(start)), 0
            for _ in range(length, shingling.longest):
                value = value * _HASH_STEP + END_OF_TEXT
            break
        symbol = ids[start + length]
        value = value * _HASH_STEP + shingling.hashes[symbol]
        surprise, length = surprise + shingling.rarity[symbol], length + 1
        if surprise >= shingling.surprise and length >= shingling.shortest:
            break
    return scramble(value), length


@kernel
def _list_copies(
    field: Field,
    keys: UInt64s,
    mask: np.uint64,
    max_copies: int,
    partners: Partners,
    used: int,
    crowded: Int32s,
) -> tuple[int, int]:
    """List the copies of each shingle as partners, or put them in `crowded` if they are too many.

    Returns how much of `partners.lists` is now used, and how many positions are crowded.
    """
    crowded_count = first = 0
    while first < len(keys):
        stop = _end_of_copies(keys, first, mask)
        copies = stop - first
        pairs = copies * (copies - 1) // 2
        if pairs and field.pairing == ACROSS_SIDES:
            queries = 0
            for copy in range(first, stop):
                queries += field.is_query[partners.stretch_of[keys[copy] & mask]]
            pairs = queries * (copies - queries)
        if 2 * pairs > copies * (max_copies - 1):
            for copy in range(first, stop):
                crowded[crowded_count] = keys[copy] & mask
                crowded_count += 1
        elif pairs:
            for copy in range(copies):
                position = keys[first + copy] & mask
                partners.lists[used + copy] = position
                if copy:
                    partners.list_of[position] = used
            used += copies
        first = stop
    return used, crowded_count


@kernel
def _list_representatives(
    field: Field, keys: UInt64s, mask: np.uint64, partners: Partners, used: int
) -> int:
    """Pair each shingle's copies with its first few, from different series and from each side.

    A representative gets the list of all copies; the others get the list of representatives.
    Returns the number of shingles that have copies to pair.
    """
    shingles = first = 0
    while first < len(keys):
        stop = _end_of_copies(keys, first, mask)
        everyone, chosen = used, used + stop - first
        used = side_begins = chosen
        for copy in range(stop - first):
            position = np.int32(keys[first + copy] & mask)
            stretch = partners.stretch_of[position]
            partners.lists[everyone + copy] = position
            if used > side_begins:
                previous = partners.stretch_of[partners.lists[side_begins]]
                if field.is_query[stretch] != field.is_query[previous]:
                    side_begins = used
            wanted = used - side_begins < REPRESENTATIVES
            if field.pairing != INSIDE_DOCUMENTS:
                for other in range(side_begins, used):
                    other_stretch = partners.stretch_of[partners.lists[other]]
                    wanted &= field.series[other_stretch] != field.series[stretch]
            partners.list_of[position] = everyone if wanted else chosen
            if wanted:
                partners.lists[used] = position
                used += 1
        shingles += used - chosen > 1
        partners.lists[used] = _END_OF_LIST
        used += 1
        first = stop
    return shingles


@inner_kernel
def _end_of_copies(keys: UInt64s, first: int, mask: np.uint64) -> int:
    stop = first + 1
    while stop < len(keys) and keys[stop] ^ keys[first] <= mask:
        stop += 1
    return stop


@kernel
def _pair_up(
    field: Field, partners: Partners, first: int, stop: int, seeds: Seeds, order: Int64s
) -> int:
    """Write the seeds that fit, each with a sort key, and return how many there are in all."""
    count = 0
    for a in range(first, stop):
        entry = partners.list_of[a]
        if entry == NO_PARTNERS:
            continue
        while partners.lists[entry] < a:
            b = partners.lists[entry]
            entry += 1
            stretch = partners.stretch_of[b]
            # The list may be long, and only its references can be partners, of queries alone.
            if field.pairing == ACROSS_SIDES and (
                field.is_query[stretch] or not field.is_query[partners.stretch_of[a]]
            ):
                break
            if may_pair(field, partners.stretch_of[a], stretch):
                if count < len(order):
                    seeds.a[count], seeds.b[count] = a, b
                    order[count] = np.int64(stretch) << 32 | count
                count += 1
    return count
