"""Chooses the shingle that each position starts, and hashes it.

A shingle is just long enough to be rare: "Leviathan swims" will do, while "it was one of the"
needs more. Its length follows from its symbols alone, so all its copies agree on it.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Records, UInt8s, UInt64s
from retold.passages.rules import Seeding
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.store.symbols import Symbols
from retold.text.hashing import GOLDEN_RATIO, scramble

LEVELS = 5
"""A shingle of level n > 0 is 4**n times as long as the longest of level 0. The level is kept in
the lowest bits of the hash."""
LEVEL_MASK = 7
MAX_LENGTH = 255
# Surprise is summed in fixed point, so that a running sum does not depend on where it started.
_UNITS_PER_NAT = 2.0**32
_BEYOND_CHANCE = 4.0
_POWERS = np.array([pow(int(GOLDEN_RATIO), n, 2**64) for n in range(MAX_LENGTH + 1)], np.uint64)
_PREFIXES_AHEAD, _PREFIX_RING = 128, 512


class Starts(NamedTuple):
    """The shingles of some stretches that lie end to end: ascending places, and lengths."""

    places: Int32s
    lengths: UInt8s


class Source(NamedTuple):
    """The symbols of those stretches. Stretch s has the places `bounds[s]` to `bounds[s + 1]`."""

    numbers: Int32s
    hashes: UInt64s
    bounds: Int64s
    origins: Int64s
    """For each stretch, where it starts in `numbers`."""
    groups: Int32s


class Hashed(NamedTuple):
    hashes: UInt64s
    places: Int32s


def shingle_starts(symbols: Symbols, surprise: Floats, stretches: Records, rule: Seeding) -> Starts:
    """Chooses the shingle at each position. `symbols` are the stretches end to end."""
    size, scale = len(symbols.numbers), np.log(stretches["searched"] + 1.0, dtype=np.float64)
    # Two thresholds for each stretch. The first makes a chance match with one given shingle
    # unlikely. The second does so for any two shingles of the scope (the birthday bound).
    nats = np.column_stack([scale + rule.selectivity, 2 * scale + _BEYOND_CHANCE])
    thresholds, units = ((x * _UNITS_PER_NAT).astype(np.int64) for x in (nats, surprise))
    starts, low_surprise = (
        Starts(np.empty(size, np.int32), np.empty(size, np.uint8)),
        rule.low_surprise,
    )
    count = _choose_lengths(
        symbols, units, thresholds, rule, int(low_surprise * _UNITS_PER_NAT), starts
    )
    return Starts(starts.places[:count], starts.lengths[:count])


def hashed(source: Source, starts: Starts, rule: Seeding, levels: int = 1) -> Hashed:
    """Hashes the shingles at `starts`. Equal shingles in one group of stretches get equal hashes.

    Further `levels` add longer shingles at a sample of the places. The sample depends on the text,
    so it is the same in any copy.
    """
    capacity = len(starts.places) * min(levels, 3) + (levels - 1) * len(source.origins)
    result = Hashed(np.empty(capacity, np.uint64), np.empty(capacity, np.int32))
    prefixes = np.zeros(_PREFIX_RING, np.uint64)
    count = _hash(source, starts, rule, np.zeros(levels, np.int64), prefixes, _POWERS, result)
    return Hashed(result.hashes[:count], result.places[:count])


@kernel
def _choose_lengths(
    symbols: Symbols,
    units: Int64s,
    thresholds: Int64s,
    rule: Seeding,
    low_surprise: int,
    starts: Starts,
) -> int:
    """Fills `starts` with the shortest rare shingle at each position, and returns how many.

    A window slides along each stretch. It grows until its surprise, the sum of `units`, reaches the
    first threshold, within `rule.shortest` and `rule.longest` symbols. With surprises [2, 9, 3, 8],
    a threshold of 12 and a shortest length of 2, the first two windows have 3 and 2 symbols. A
    longest window with less than `low_surprise` is lengthened to the second threshold. A shingle
    that runs past the end of its stretch is dropped, unless `_fits` allows it.

    The time is linear, plus up to MAX_LENGTH steps for each shingle that is lengthened.
    """
    count, numbers = 0, symbols.numbers
    for stretch in range(len(thresholds)):
        first, stop = symbols.bounds[stretch], symbols.bounds[stretch + 1]
        rare, beyond_chance = thresholds[stretch, 0], thresholds[stretch, 1]
        end, total = first, 0
        for start in range(first, stop):
            while end < min(stop, start + rule.longest):
                if total >= rare and end - start >= rule.shortest:
                    break
                total += units[unsigned(numbers[unsigned(end)])]
                end += 1
            length = end - start
            if length < rule.longest and (total < rare or length < rule.shortest):
                length = rule.longest
            elif length == rule.longest and total < low_surprise:
                length = _length_to_reach(numbers[start:stop], units, beyond_chance, length)
            starts.places[unsigned(count)], starts.lengths[unsigned(count)] = start, length
            count += _fits(start - first, length, stop - first, rule)
            total -= units[unsigned(numbers[unsigned(start)])]
    return count


@inner_kernel
def _length_to_reach(numbers: Int32s, units: Int64s, surprise: int, min_length: int) -> int:
    """How many of `numbers` add up to `surprise`: at least `min_length`, and at most MAX_LENGTH.

    This is for text with few distinct symbols, such as digits, where short runs are equal by
    chance.
    """
    for length in range(min(len(numbers), MAX_LENGTH)):
        surprise -= units[numbers[length]]
        if surprise <= 0:
            return max(length + 1, min_length)
    return MAX_LENGTH


@inner_kernel
def _fits(place: int, length: int, size: int, rule: Seeding) -> bool:
    """Whether a shingle at `place` in a stretch of `size` symbols is to be used.

    It must end inside the stretch. But a whole stretch that ends before it is rare counts as a
    shingle too, if it is long enough. It matches other stretches just like it.
    """
    return (place + length <= size) | ((place == 0) & (size >= (rule.whole or rule.longest)))


@kernel
def _hash(
    source: Source,
    starts: Starts,
    rule: Seeding,
    next_places: Int64s,
    prefixes: UInt64s,
    powers: UInt64s,
    out: Hashed,
) -> int:
    """Fills `out` with the hash and place of each shingle in `starts`, and returns how many.

    `prefixes` is a ring with the polynomial hash of the text up to each recent place. A shingle's
    hash is the difference of two of those, as in Rabin–Karp, so it costs the same at any length.

    About one place in 4**n, chosen by its hash, also gets a shingle of level n, and so does the
    first place of each stretch. `next_places` keeps each level's samples some way apart, which
    bounds the work on periodic text. The time is linear in the symbols hashed.
    """
    count = stretch = prefixed = 0
    for n in range(len(starts.places)):
        place, length = wide(starts.places[n]), wide(starts.lengths[n])
        while source.bounds[stretch + 1] <= place:
            stretch += 1
            next_places[:] = 0
        first, stop = source.bounds[stretch], source.bounds[stretch + 1]
        if not _fits(place - first, length, stop - first, rule):
            continue
        start, salt = source.origins[stretch] + place - first, source.groups[stretch]
        end = min(place + length, stop)
        if end > prefixed:
            # Only symbols at which a shingle starts, or that lie inside one, are sure to be loaded.
            later = min(n + _PREFIXES_AHEAD, len(starts.places) - 1)
            is_dense = starts.places[later] - place == later - n
            unhashed, prefixed = (
                max(prefixed, place),
                max(end, min(place + (later - n) * is_dense, stop)),
            )
            prefix = prefixes[unsigned(unhashed & _PREFIX_RING - 1)]
            for each in range(unhashed, prefixed):
                prefix = _with_symbol(prefix, source, start + each - place)
                prefixes[unsigned(each + 1 & _PREFIX_RING - 1)] = prefix
        before = prefixes[unsigned(place & _PREFIX_RING - 1)] - np.uint64(salt)
        value = prefixes[unsigned(end & _PREFIX_RING - 1)] - before * powers[unsigned(end - place)]
        value = _with_level(value, wide(0))
        out.hashes[unsigned(count)], out.places[unsigned(count)] = value, place
        count += 1
        for level in range(1, len(next_places)):
            step = 1 << 2 * level
            # A place is sampled if the lowest `2 * level` bits above the hash's first byte are
            # zero.
            if place > first and wide(value >> np.uint64(8)) & step - 1:
                break
            if place >= next_places[level] and count < len(out.places):
                next_places[level] = place + step // 4
                longer = min(max(rule.longest * step, length), stop - place)
                out.hashes[count] = _hash_of(source, start, longer, salt, level)
                out.places[count] = place
                count += 1
    return count


@inner_kernel
def _hash_of(source: Source, start: int, length: int, salt: int, level: int) -> np.uint64:
    """A polynomial hash of `length` symbols from `start`, with `level` in its lowest bits."""
    value = np.uint64(salt)
    for position in range(start, start + length):
        value = _with_symbol(value, source, position)
    return _with_level(value, level)


@inner_kernel
def _with_symbol(value: np.uint64, source: Source, position: int) -> np.uint64:
    """One step of a polynomial hash: appends the symbol at `position`."""
    return np.uint64(
        value * GOLDEN_RATIO + source.hashes[unsigned(source.numbers[unsigned(position)])]
    )


@inner_kernel
def _with_level(value: np.uint64, level: int) -> np.uint64:
    """Finishes a hash: scrambles it, and puts `level` in its lowest bits."""
    return scramble(value) & ~np.uint64(LEVEL_MASK) | np.uint64(level)
