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
from retold.text.hashing import scramble

LEVELS = 5
"""A shingle of level n is 4**n times the longest of level 0. A hash has it in its last bits."""
LEVEL_MASK = 7
MOST_LENGTH = 255
_HASH_STEP = np.uint64(0x9E3779B97F4A7C15)
# In whole numbers, a running sum does not depend on where it started.
_UNITS_A_NAT = 2.0**32
_BEYOND_CHANCE = 4.0


class Starts(NamedTuple):
    """Ascending places among some stretches that lie end to end, and their shingles' lengths."""

    places: Int32s
    lengths: UInt8s


class Source(NamedTuple):
    """Those stretches in their segment. Stretch s has the places `bounds[s]` to `bounds[s + 1]`."""

    numbers: Int32s
    hashes: UInt64s
    bounds: Int64s
    origins: Int64s
    """Where each starts in `numbers`."""
    groups: Int32s


class Hashed(NamedTuple):
    hashes: UInt64s
    places: Int32s


def shingle_starts(symbols: Symbols, surprise: Floats, stretches: Records, rule: Seeding) -> Starts:
    """`symbols` are the stretches end to end."""
    size, scale = len(symbols.numbers), np.log(stretches["searched"] + 1.0, dtype=np.float64)
    # The second is for two of all the scope's shingles to be equal, and not one and a given one.
    nats = np.column_stack([scale + rule.selectivity, 2 * scale + _BEYOND_CHANCE])
    thresholds, units = ((x * _UNITS_A_NAT).astype(np.int64) for x in (nats, surprise))
    starts, poor = Starts(np.empty(size, np.int32), np.empty(size, np.uint8)), rule.poor_below
    count = _measure(symbols, units, thresholds, rule, int(poor * _UNITS_A_NAT), starts)
    return Starts(starts.places[:count], starts.lengths[:count])


def hashed(source: Source, starts: Starts, rule: Seeding, levels: int = 1) -> Hashed:
    """Equal shingles of one group of stretches have equal hashes.

    Further levels add longer shingles, at a sample of the places that is the same in any copy.
    """
    room = len(starts.places) * min(levels, 3) + (levels - 1) * len(source.origins)
    result = Hashed(np.empty(room, np.uint64), np.empty(room, np.int32))
    count = _hash(source, starts, rule, np.zeros(levels, np.int64), result)
    return Hashed(result.hashes[:count], result.places[:count])


@kernel
def _measure(
    symbols: Symbols, units: Int64s, thresholds: Int64s, rule: Seeding, poor: int, starts: Starts
) -> int:
    """A window slides along each stretch. Counts the shingles; one that is cut short is none."""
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
            elif length == rule.longest and total < poor:
                length = _length_to_reach(numbers[start:stop], units, beyond_chance, length)
            starts.places[unsigned(count)], starts.lengths[unsigned(count)] = start, length
            count += _fits(start - first, length, stop - first, rule)
            total -= units[unsigned(numbers[unsigned(start)])]
    return count


@inner_kernel
def _length_to_reach(numbers: Int32s, units: Int64s, surprise: int, least: int) -> int:
    """For text with few distinct symbols, such as digits, where short runs are equal by chance."""
    for length in range(min(len(numbers), MOST_LENGTH)):
        surprise -= units[numbers[length]]
        if surprise <= 0:
            return max(length + 1, least)
    return MOST_LENGTH


@inner_kernel
def _fits(place: int, length: int, size: int, rule: Seeding) -> bool:
    """A stretch that ends before it is rare is a shingle too. It matches others just like it."""
    return (place + length <= size) | ((place == 0) & (size >= (rule.whole or rule.longest)))


@kernel
def _hash(source: Source, starts: Starts, rule: Seeding, next_places: Int64s, out: Hashed) -> int:
    """`next_places` keeps each level's samples apart, which bounds the work on periodic text."""
    count = stretch = 0
    for n in range(len(starts.places)):
        place, length = wide(starts.places[n]), wide(starts.lengths[n])
        while source.bounds[stretch + 1] <= place:
            stretch += 1
            next_places[:] = 0
        first, stop = source.bounds[stretch], source.bounds[stretch + 1]
        if not _fits(place - first, length, stop - first, rule):
            continue
        start, salt = source.origins[stretch] + place - first, source.groups[stretch]
        value = _hash_of(source, start, min(length, stop - place), salt, 0)
        out.hashes[unsigned(count)], out.places[unsigned(count)] = value, place
        count += 1
        for level in range(1, len(next_places)):
            step = 1 << 2 * level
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
    value = np.uint64(salt)
    for position in range(start, start + length):
        value = value * _HASH_STEP + source.hashes[unsigned(source.numbers[unsigned(position)])]
    return scramble(value) & ~np.uint64(LEVEL_MASK) | np.uint64(level)
