"""How alike the two sides of a passage are, and which of their words have no twin."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records, bounds_of, partition
from retold.passages.records import sides_of
from retold.runtime.kernel import inner_kernel, kernel
from retold.store.segment_list import SegmentList
from retold.text.hashing import intern

# Rows of (run length, how far from the expected place it may lie). Long runs are paired first, so
# that a moved clause finds its twin, while a lone "the" only counts where it is expected.
ALL_TWINS = np.array([(6, 600), (3, 200), (2, 30), (1, 10)])
PHRASE_TWINS = ALL_TWINS[:2]
_WORDS_A_BATCH = 200_000


class Twins(NamedTuple):
    """For one side, whether each token has a twin. Passage p has `bounds[p]` to `bounds[p + 1]`."""

    bounds: Int64s
    has_twin: Flags


class Excerpt(NamedTuple):
    """The symbols of some passages, numbered from 0."""

    symbols: Int32s
    bounds: Int64s
    """Of all sides a, and then of all sides b."""


def batches_of(passages: Records) -> Iterator[slice]:
    """The words of all passages can be many times the corpus, so they are read a part at a time."""
    lengths = passages["a_end"] - passages["a_start"] + passages["b_end"] - passages["b_start"]
    return (slice(batch.start, batch.stop) for batch in partition(lengths, _WORDS_A_BATCH))


def excerpt_of(segments: SegmentList, passages: Records) -> Excerpt:
    sides = sides_of(passages)
    return Excerpt(intern(segments.words(sides))[0], bounds_of(sides.end - sides.start))


def dice(excerpt: Excerpt) -> Floats:
    """Twice the shared tokens, counted with repeats, over the tokens of both sides."""
    result = np.empty(len(excerpt.bounds) // 2)
    _dice(excerpt, np.zeros(excerpt.symbols.max(initial=0) + 1, np.int32), result)
    return result


def twins(excerpt: Excerpt, rounds: Int64s = ALL_TWINS) -> tuple[Twins, Twins]:
    count = len(excerpt.bounds) // 2
    middle = excerpt.bounds[count]
    twin_of, has_twin = np.full(middle, -1, np.int32), np.zeros(len(excerpt.symbols), np.bool_)
    _pair_tokens(excerpt, rounds, twin_of, has_twin)
    b = Twins(excerpt.bounds[count:] - middle, has_twin[middle:])
    return Twins(excerpt.bounds[: count + 1], twin_of >= 0), b


def runs(bounds: Int64s, chosen: Flags) -> tuple[Int64s, Int64s, Int64s]:
    """The runs of one side's chosen tokens: their passages, and their ranges inside them."""
    starts_passage = np.zeros(len(chosen), np.bool_)
    starts_passage[bounds[:-1]] = True
    firsts = np.flatnonzero(chosen & (starts_passage | ~np.roll(chosen, 1)))
    lasts = np.flatnonzero(chosen & np.roll(starts_passage | ~chosen, -1))
    passage = np.searchsorted(bounds, firsts, "right") - 1
    return passage, firsts - bounds[passage], lasts + 1 - bounds[passage]


@kernel
def _dice(excerpt: Excerpt, unspent: Int32s, result: Floats) -> None:
    words, bounds = excerpt
    for n in range(len(result)):
        a = words[bounds[n] : bounds[n + 1]]
        b = words[bounds[len(result) + n] : bounds[len(result) + n + 1]]
        for word in a:
            unspent[word] += 1
        shared = 0
        for word in b:
            if unspent[word]:
                unspent[word] -= 1
                shared += 1
        for word in a:
            unspent[word] = 0
        result[n] = 2 * shared / (len(a) + len(b))


@kernel
def _pair_tokens(excerpt: Excerpt, rounds: Int64s, twin_of: Int32s, taken: Flags) -> None:
    words, bounds = excerpt
    count = len(bounds) // 2
    for n in range(count):
        a, b = slice(bounds[n], bounds[n + 1]), slice(bounds[count + n], bounds[count + n + 1])
        for round_ in range(len(rounds)):
            _pair_runs(
                words[a], words[b], twin_of[a], taken[b], rounds[round_, 0], rounds[round_, 1]
            )


@inner_kernel
def _pair_runs(
    a: Int32s, b: Int32s, twin_of: Int32s, taken: Flags, least: int, radius: int
) -> None:
    """Pair each free run of `least` or more tokens with the nearest equal: O(length x radius)."""
    drift = 0
    for i in range(len(a) - least + 1):
        if twin_of[i] < 0:
            nearest = _nearest_free_run(a, b, twin_of, taken, i, i + drift, least, radius)
            for step in range(min(len(a) - i, len(b) - nearest) if nearest >= 0 else 0):
                if not _free_twins(a, b, twin_of, taken, i + step, nearest + step):
                    break
                twin_of[i + step], taken[nearest + step] = nearest + step, True
        if twin_of[i] >= 0:
            drift = twin_of[i] - i


@inner_kernel
def _nearest_free_run(
    a: Int32s,
    b: Int32s,
    twin_of: Int32s,
    taken: Flags,
    i: int,
    expected: int,
    least: int,
    radius: int,
) -> int:
    """Where on side b the run from `i` has its twin, or -1."""
    low, stop = max(expected - radius, 0), min(expected + radius, len(b) - least) + 1
    if low >= stop or twin_of[i + least - 1] >= 0:
        return -1
    is_expected = low <= expected < stop and b[expected] == a[i]
    if not (is_expected or _has_ends(b[low:stop], b[low + least - 1 :], a[i], a[i + least - 1])):
        return -1
    for distance in range(max(expected - low, stop - 1 - expected) + 1):
        for j in (expected - distance, expected + distance):
            length = 0
            while (
                length < least
                and low <= j < stop
                and _free_twins(a, b, twin_of, taken, i + length, j + length)
            ):
                length += 1
            if length == least:
                return j
    return -1


@inner_kernel
def _has_ends(firsts: Int32s, lasts: Int32s, first: int, last: int) -> bool:
    """Most changed words fail this test, which has no branch and so runs on vectors."""
    found = False
    for j in range(len(firsts)):
        found |= (firsts[j] == first) & (lasts[j] == last)
    return found


@inner_kernel
def _free_twins(a: Int32s, b: Int32s, twin_of: Int32s, taken: Flags, i: int, j: int) -> bool:
    return bool((a[i] == b[j]) & (twin_of[i] < 0) & ~taken[j])
