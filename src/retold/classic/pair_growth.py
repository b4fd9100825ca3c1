"""PAIR's growth rule: from one shared shingle, take in the nearest others while limits hold.

A pair has four candidates: the nearest shared shingle after its range on side a, after that on
side b, and likewise before them. Each comes with its occurrence nearest to the other range. The
first that keeps the enlarged pair within `Growth`'s limits is absorbed, and all are tried again:

    a:  [ab bc] cx xe ef      `ef` is the next that b has, and two absent shingles come before it
    b:  [ab bc] cd de ef

The limits are on sets of distinct shingles, which a small hash table keeps up to date. The work
is linear in a pair's length, and a seed inside a finished pair is skipped.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, bounds_of, concatenated_ranges
from retold.passages.evidence.seeded import Seeds
from retold.passages.records import FRAGMENT
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.runtime.searching import lower_bound
from retold.text.hashing import GOLDEN_RATIO, scramble

_A, _B = range(2)
_NONE = -1
_FIRST_TABLE = 1 << 12
_POSITION = 0xFFFFFFFF

# The indices in `_Sets.tally`. At `_A` and `_B` it counts each side's distinct shingles. Then come
# the shared ones, the current stamp, and the slots in use.
_SHARED, _STAMP, _FILLED = range(2, 5)


class Growth(NamedTuple):
    """PAIR's limits on a pair of ranges, by their sets of distinct shingles."""

    shingle: int
    bilateral: float
    """The least share of the two sets' union that they must have in common."""
    unilateral: float
    """The least share of each set that they must have in common."""
    max_gap: int
    """The most shingles in a row that the other range lacks."""
    least_shared: int
    """The fewest shared shingles in a pair that is reported."""


class _Sets(NamedTuple):
    """A hash table of the shingles in the two ranges, with linear probing.

    A slot with an old stamp is free, so a new stamp empties the table at no cost.
    """

    shingles: Int64s
    stamps: Int64s
    counts: Int32s
    """For each slot, how often its shingle occurs on each side."""
    tally: Int64s


class _Pair(NamedTuple):
    """The state of one growing pair. Its tuples and arrays are indexed by side.

    Its ranges count shingles, and include their last.
    """

    ids: tuple[Int32s, Int32s]
    origins: tuple[int, int]
    hits: tuple[Int64s, Int64s]
    """The shared shingles, sorted: this side's position in the high bits, the other's below."""
    stretch: Int64s
    """The range of each side that may be matched."""
    grown: Int64s
    """The range of each side that the pair has so far."""
    apart: bool
    """Whether both sides are one stretch, so that side b must end before side a starts."""


def grow_pairs(seeds: Seeds, rule: Growth) -> Records:
    """Grows the seeds by PAIR's rule, and returns `FRAGMENT` records.

    Positions count from the start of each side's document.
    """
    runs, lengths = seeds.runs, seeds.runs["length"]
    # Expands each run of seeds into single hits. Within each pair of stretches they are then sorted
    # twice: by their position in a, and by that in b.
    a, b = (concatenated_ranges(runs[f"{side}_place"], lengths) for side in "ab")
    seeds = seeds._replace(bounds=bounds_of(lengths)[seeds.bounds])
    pairs = np.arange(len(seeds.bounds) - 1).repeat(np.diff(seeds.bounds))
    by_a, by_b = (keys[np.lexsort((keys, pairs))] for keys in (a << 32 | b, b << 32 | a))
    hits, ranges = (by_a, by_b), np.empty((2, 2, 2), np.int64)
    pair = _Pair((seeds.a.ids, seeds.b.ids), (0, 0), hits, ranges[0], ranges[1], False)
    claimed, found, size = seeds.coverage_scratch(), np.zeros(len(a), FRAGMENT), _FIRST_TABLE
    while True:
        table = np.zeros((2, size), np.int64)
        sets = _Sets(table[0], table[1], np.empty((size, 2), np.int32), np.zeros(5, np.int64))
        if (count := _grow_all(seeds, pair, rule, sets, claimed, found)) != _NONE:
            return found[:count].copy()
        size *= 16


@kernel
def _grow_all(
    seeds: Seeds,
    every: _Pair,
    rule: Growth,
    sets: _Sets,
    claimed: Int32s,
    found: Records,
) -> int:
    """Grows a pair from each hit that no earlier pair covers, and writes the pairs to `found`.

    Returns how many have enough shared shingles, or `_NONE` if `sets` is too small. The module's
    docstring has an example and the cost. `every` holds the hits of all pairs of stretches.
    `claimed` is scratch space: for each position in b, how far in a the pairs that cover it reach.
    """
    count, stretch, grown = 0, every.stretch, every.grown
    a, b = seeds.a_stretches, seeds.b_stretches
    for n in range(len(a.number)):
        of_pair = slice(seeds.bounds[n], seeds.bounds[n + 1])
        hits, origins = (
            (every.hits[_A][of_pair], every.hits[_B][of_pair]),
            (a.origin[n], b.origin[n]),
        )
        pair = _Pair(every.ids, origins, hits, stretch, grown, a.number[n] == b.number[n])
        for side, stretches in enumerate((a, b)):
            stretch[side, 0] = stretches.start[n] - origins[side]
            stretch[side, 1] = stretches.stop[n] - origins[side] - rule.shingle
        origin = stretch[_B, 0]
        for hit in hits[_A]:
            claimed[(hit & _POSITION) - origin] = 0
        for hit in hits[_A]:
            i, j = hit >> 32, hit & _POSITION
            if claimed[j - origin] > i or not _start(pair, i, j, rule, sets):
                continue
            while _absorb_one(pair, rule, sets):
                pass
            if _is_full(sets):
                return _NONE
            for place in range(grown[_B, 0] - origin, grown[_B, 1] + 1 - origin):
                claimed[place] = max(claimed[place], grown[_A, 1] + 1)
            piece = found[count]
            piece["a"], piece["b"] = a.number[n], b.number[n]
            piece["a_start"], piece["a_end"] = grown[_A, 0], grown[_A, 1] + rule.shingle
            piece["b_start"], piece["b_end"] = grown[_B, 0], grown[_B, 1] + rule.shingle
            count += sets.tally[_SHARED] >= rule.least_shared
    return count


@inner_kernel
def _start(pair: _Pair, i: int, j: int, rule: Growth, sets: _Sets) -> bool:
    """Starts a pair at shingle i of a and shingle j of b. Returns whether that is a valid pair."""
    if i > pair.stretch[_A, 1] or j > pair.stretch[_B, 1] or (pair.apart and j + rule.shingle > i):
        return False
    pair.grown[_A, 0] = pair.grown[_A, 1] = i
    pair.grown[_B, 0] = pair.grown[_B, 1] = j
    tally = sets.tally
    tally[_A] = tally[_B] = tally[_SHARED] = tally[_FILLED] = 0
    tally[_STAMP] += 1
    for side in range(2):
        _count(sets, _shingle(pair, side, pair.grown[side, 0], rule), side, wide(1))
    return bool(tally[_SHARED])


@inner_kernel
def _absorb_one(pair: _Pair, rule: Growth, sets: _Sets) -> bool:
    """Absorbs the first of the four candidates that fits. Returns whether there was one."""
    for candidate in range(4):
        side, step = candidate % 2, 1 if candidate < 2 else -1
        here, other = _candidate(pair, side, step, rule)
        if here != _NONE and _absorb(pair, side, here, other, rule, sets):
            return True
    return False


@inner_kernel
def _candidate(pair: _Pair, side: int, step: int, rule: Growth) -> tuple[int, int]:
    """Finds the nearest shared shingle after (`step` 1) or before (-1) the range on `side`.

    Returns its position there, and that of its occurrence nearest to the other side's range. The
    first is `_NONE` if there is no such shingle within the gap allowed.
    """
    end, hits = (step + 1) // 2, pair.hits[side]
    edge, low, high = pair.grown[side, end], pair.grown[1 - side, 0], pair.grown[1 - side, 1]
    here, other = edge + step, pair.grown[1 - side, end] + step
    # A much-copied shingle has only some of its hits, but a verbatim run must go on through it.
    inside = edge != pair.stretch[side, end] and other - step != pair.stretch[1 - side, end]
    if not inside or _shingle(pair, side, here, rule) != _shingle(pair, 1 - side, other, rule):
        # The first hit after the range's end, or the last one before its start.
        nearest = lower_bound(hits, edge + end << 32) + end - 1
        if not 0 <= nearest < len(hits):
            return _NONE, _NONE
        here, other = hits[nearest] >> 32, _NONE
    if abs(here - edge) - 1 > rule.max_gap or here > pair.stretch[side, 1]:
        return _NONE, _NONE
    # Of this shingle's hits, the two around the start of the other range are the nearest.
    after = lower_bound(hits, here << 32 | low)
    for hit in hits[max(after - 1, 0) : after + 1]:
        place = hit & _POSITION
        if hit >> 32 == here and place <= pair.stretch[1 - side, 1]:
            further = _distance(place, low, high) - _distance(other, low, high)
            if other == _NONE or further < 0 or (further == 0 and step * (place - other) > 0):
                other = place
    return (_NONE if other == _NONE else here), other


@inner_kernel
def _absorb(pair: _Pair, side: int, here: int, other: int, rule: Growth, sets: _Sets) -> bool:
    """Enlarges the pair to hold a hit, unless that breaks a limit. Returns whether it did.

    The hit is at `here` on `side`, and at `other` on the other side.
    """
    grown, tally = pair.grown, sets.tally
    i, j = (here, other) if side == _A else (other, here)
    if pair.apart and max(grown[_B, 1], j) + rule.shingle > min(grown[_A, 0], i):
        return False
    here_reached = _count_towards(pair, side, here, wide(1), rule, sets)
    other_reached = _count_towards(pair, 1 - side, other, wide(1), rule, sets)
    shared = tally[_SHARED]
    if (
        here_reached == here
        and other_reached == other
        and not _is_full(sets)
        and shared / (tally[_A] + tally[_B] - shared) >= rule.bilateral
        and shared / max(tally[_A], tally[_B]) >= rule.unilateral
    ):
        grown[_A, 0], grown[_A, 1] = min(grown[_A, 0], i), max(grown[_A, 1], i)
        grown[_B, 0], grown[_B, 1] = min(grown[_B, 0], j), max(grown[_B, 1], j)
        return True
    _count_towards(pair, side, here_reached, wide(-1), rule, sets)
    _count_towards(pair, 1 - side, other_reached, wide(-1), rule, sets)
    return False


@inner_kernel
def _count_towards(
    pair: _Pair, side: int, target: int, change: int, rule: Growth, sets: _Sets
) -> int:
    """Counts the shingles from a range out to `target` into the sets (`change` 1), or out (-1).

    Returns the last position reached. Counting in stops early at too long a gap. The target itself
    is shared, or is about to be, so it never adds to a gap.
    """
    place = min(max(target, pair.grown[side, 0]), pair.grown[side, 1])
    absent = 0
    while place != target and (change < 0 or (absent <= rule.max_gap and not _is_full(sets))):
        place += 1 if target > place else -1
        is_shared = _count(sets, _shingle(pair, side, place, rule), side, change)
        absent = 0 if is_shared else absent + 1
    return place


@inner_kernel
def _count(sets: _Sets, shingle: int, side: int, change: int) -> bool:
    """Adds `change` to a shingle's count on one side, and updates the tally.

    Returns whether the other side has the shingle.
    """
    mask, tally, counts = len(sets.stamps) - 1, sets.tally, sets.counts
    slot = shingle & mask
    while sets.stamps[slot] == tally[_STAMP] and sets.shingles[slot] != shingle:
        slot = (slot + 1) & mask
    if sets.stamps[slot] != tally[_STAMP]:
        sets.stamps[slot], sets.shingles[slot] = tally[_STAMP], shingle
        counts[slot, _A] = counts[slot, _B] = 0
        tally[_FILLED] += 1
    came_or_went = counts[slot, side] == (0 if change > 0 else 1)
    counts[slot, side] += change
    in_other = bool(counts[slot, 1 - side])
    tally[side] += change * came_or_went
    tally[_SHARED] += change * (came_or_went and in_other)
    return in_other


@inner_kernel
def _is_full(sets: _Sets) -> bool:
    """Whether over half of the slots are in use, so that the search must start again with more."""
    return bool(2 * sets.tally[_FILLED] > len(sets.stamps))


@inner_kernel
def _shingle(pair: _Pair, side: int, place: int, rule: Growth) -> int:
    """Returns the hash of the shingle that starts at `place`."""
    value, start = np.uint64(0), pair.origins[side] + place
    for symbol in pair.ids[side][start : start + rule.shingle]:
        value = value * GOLDEN_RATIO + np.uint64(symbol)
    return wide(scramble(value))


@inner_kernel
def _distance(place: int, low: int, high: int) -> int:
    """Returns how far `place` lies outside the range from `low` to `high`."""
    return max(low - place, max(place - high, 0))
