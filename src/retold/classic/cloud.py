"""ShingleCloud: marks each shingle of the haystack, then reads matches off the marks. Linear.

With `a b c d e f` as the haystack, `b c x e f` as the needle and shingles of two, the markers
are `01001`.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from retold.classic.runs import numbered_runs
from retold.classic.settings import CloudSettings
from retold.model.arrays import Flags, Int32s, Int64s, UInt8s
from retold.runtime.kernel import inner_kernel, kernel

ZERO, ONE, SURPLUS, STAR, BOUNDARY = b"01s*|"
_FIRST, _LAST, _ONES, _STARS, _TOKENS, _GROUP = _FIELDS = range(6)


class _Rule(NamedTuple):
    """The settings, as a kernel can take them."""

    ngram: int
    min_ones: int
    max_zeros: int
    reuse_needle: bool
    promote_surplus: bool
    magic_factor: int
    adjust_magic: bool
    detect_groups: bool
    split_groups: bool


_rule_fields = attrgetter(*_Rule._fields)


class Matches(NamedTuple):
    first: Int64s
    last: Int64s
    """Places among the markers."""
    ones: Int64s
    stars: Int64s
    tokens: Int64s
    group: Int64s


class Cloud(NamedTuple):
    markers: UInt8s
    symbol_of_marker: Int32s
    """Where each marker's shingle starts."""
    matches: Matches
    shingle_at: Int32s
    """The number of the shingle that starts at each symbol; -1 for none, or a magic one."""


def shingle_cloud(symbols: Int32s, bounds: Int64s, magic: Flags, settings: CloudSettings) -> Cloud:
    """The last side is the needle, and those before it are the haystack's groups.

    `magic` says, by symbol number, which are wildcards.
    """
    rule = _Rule(*_rule_fields(settings))
    shingle_at, distinct = _numbered_shingles(symbols, bounds, magic, rule.ngram)
    room = int(bounds[-2]) + 2 * len(bounds)
    markers, symbol_of_marker = np.empty(room, np.uint8), np.empty(room, np.int32)
    unspent = np.zeros(distinct, np.int32)
    count = _mark(shingle_at, bounds, rule, unspent, markers, symbol_of_marker)
    markers, rows = markers[:count], np.empty((count // 2 + len(bounds), len(_FIELDS)), np.int64)
    rows = rows[: _scan(markers, rule, rows)]
    return Cloud(markers, symbol_of_marker, Matches(*rows[rows[:, _ONES] > 0].T), shingle_at)


def union_size(numbers: Int32s, split: int) -> int:
    """Of the multisets before and after `split`. Negative numbers are left out."""
    size = int(numbers.max(initial=0)) + 2
    counts = [np.bincount(part + 1, minlength=size)[1:] for part in np.split(numbers, [split])]
    return int(np.maximum(*counts).sum())


def _numbered_shingles(
    symbols: Int32s, bounds: Int64s, magic: Flags, ngram: int
) -> tuple[Int32s, int]:
    numbers, distinct = numbered_runs(symbols, ngram)
    shingle_at = np.full(len(symbols), -1, np.int32)
    _keep_whole_shingles(numbers, symbols, bounds, magic, ngram, shingle_at)
    return shingle_at, distinct


@kernel
def _keep_whole_shingles(
    numbers: Int32s, symbols: Int32s, bounds: Int64s, magic: Flags, ngram: int, shingle_at: Int32s
) -> None:
    for side in range(len(bounds) - 1):
        plain = 0
        for place in range(bounds[side], bounds[side + 1]):
            plain = 0 if magic[symbols[place]] else plain + 1
            if plain >= ngram:
                shingle_at[place - ngram + 1] = numbers[place - ngram + 1]


@kernel
def _mark(
    shingle_at: Int32s,
    bounds: Int64s,
    rule: _Rule,
    unspent: Int32s,
    markers: UInt8s,
    symbol_of_marker: Int32s,
) -> int:
    """`unspent` is 0 for a shingle that the needle lacks, else one more than its copies left."""
    for shingle in shingle_at[bounds[-2] :]:
        if shingle >= 0:
            unspent[shingle] = max(unspent[shingle], 1) + 1
    count = 0
    for group in range(len(bounds) - 2):
        markers[count] = BOUNDARY
        count += rule.detect_groups
        for place in range(bounds[group], bounds[group + 1] - rule.ngram + 1):
            shingle = shingle_at[place]
            if shingle < 0:
                markers[count] = STAR
            elif unspent[shingle] > 1:
                markers[count] = ONE
                unspent[shingle] -= not rule.reuse_needle
            else:
                markers[count] = SURPLUS if unspent[shingle] else ZERO
            symbol_of_marker[count] = place
            count += 1
        markers[count] = BOUNDARY
        count += rule.detect_groups
    return count


@kernel
def _scan(markers: UInt8s, rule: _Rule, rows: Int64s) -> int:
    count = place = boundaries = 0
    while place < len(markers):
        first = stop = place
        while rule.promote_surplus and stop < len(markers) and markers[stop] == SURPLUS:
            stop += 1
        if stop < len(markers) and markers[stop] == ONE:
            stop, score = _grow(markers, first, rule)
            if score >= rule.min_ones:
                count = _tally(markers, first, stop, boundaries, rule, rows, count)
        place = max(stop, first + 1)
        for marker in markers[first:place]:
            boundaries += marker == BOUNDARY
    return count


@inner_kernel
def _grow(markers: UInt8s, first: int, rule: _Rule) -> tuple[int, int]:
    """Where the candidate that opens at `first` stops, and its score. May turn zeros into stars."""
    ones = stars = zeros = 0
    stop, after_star = first, False
    for place in range(first, len(markers)):
        is_star = markers[place] == STAR
        before_star = place + 1 < len(markers) and markers[place + 1] == STAR
        if rule.adjust_magic and markers[place] == ZERO and (after_star or before_star):
            markers[place] = STAR
        after_star = is_star
        if markers[place] == STAR:
            stars, stop = stars + 1, place + 1
        elif _acts_as_one(markers[place], rule):
            ones, zeros, stop = ones + 1, 0, place + 1
        elif markers[place] != BOUNDARY:
            zeros += 1
            if zeros > rule.max_zeros:
                break
    return stop, ones + stars // rule.magic_factor


@inner_kernel
def _tally(
    markers: UInt8s, first: int, stop: int, boundaries: int, rule: _Rule, rows: Int64s, count: int
) -> int:
    """Adds a match to `rows`: as a row of its own, or to the rows of its groups."""
    group = boundaries // 2
    # How many of the next shingle's tokens are not counted yet, if it is a 1.
    fresh = rule.ngram
    for place in range(first, stop):
        marker = markers[place]
        if marker == BOUNDARY:
            boundaries, fresh = boundaries + 1, rule.ngram
            group = boundaries // 2 if rule.split_groups else group
            continue
        if marker == STAR or _acts_as_one(marker, rule):
            goes_on = count > 0 and rows[count - 1, _GROUP] == group
            if not goes_on or (place == first and not rule.detect_groups):
                rows[count] = 0
                rows[count, _FIRST], rows[count, _GROUP] = place, group
                count += 1
            row = rows[count - 1]
            row[_LAST] = place
            row[_ONES] += marker == ONE
            row[_STARS] += marker == STAR
            row[_TOKENS] += min(fresh, rule.ngram) if marker == ONE else marker == STAR
        fresh = 1 if marker == ONE else fresh + (marker != STAR)
    return count


@inner_kernel
def _acts_as_one(marker: int, rule: _Rule) -> bool:
    return marker == ONE or (marker == SURPLUS and rule.promote_surplus)
