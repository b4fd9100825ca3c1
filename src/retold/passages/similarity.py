"""How alike the two sides of a passage are, and which of their words have no twin."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records, bounds_of
from retold.runtime.kernel import inner_kernel, kernel
from retold.text.tokeniser import Tokens

# Rows of (run length, how far from the expected place it may lie). Long runs are paired first, so
# that a moved clause finds its twin, while a lone "the" only counts where it is expected.
ALL_TWINS = np.array([(6, 600), (3, 200), (2, 30), (1, 10)])
PHRASE_TWINS = ALL_TWINS[:2]


class Twins(NamedTuple):
    """For one side, whether each token has a twin. Passage p has `bounds[p]` to `bounds[p + 1]`."""

    bounds: Int64s
    has_twin: Flags


def dice(tokens: Tokens, passages: Records) -> Floats:
    """Twice the shared tokens, counted with repeats, over the tokens of both sides."""
    result = np.empty(len(passages))
    _dice(tokens.words, passages, np.zeros(len(tokens.vocabulary.keys), np.int32), result)
    return result


def twins(words: Int32s, passages: Records, rounds: Int64s = ALL_TWINS) -> tuple[Twins, Twins]:
    a_bounds = bounds_of(passages["a_end"] - passages["a_start"])
    b_bounds = bounds_of(passages["b_end"] - passages["b_start"])
    twin_of = np.full(a_bounds[-1], -1, np.int32)
    b = Twins(b_bounds, np.zeros(b_bounds[-1], np.bool_))
    _pair_tokens(words, passages, rounds, a_bounds, twin_of, b)
    return Twins(a_bounds, twin_of >= 0), b


def runs(bounds: Int64s, chosen: Flags) -> tuple[Int64s, Int64s, Int64s]:
    """The runs of one side's chosen tokens: their passages, and their ranges inside them."""
    starts_passage = np.zeros(len(chosen), np.bool_)
    starts_passage[bounds[:-1]] = True
    firsts = np.flatnonzero(chosen & (starts_passage | ~np.roll(chosen, 1)))
    lasts = np.flatnonzero(chosen & np.roll(starts_passage | ~chosen, -1))
    passage = np.searchsorted(bounds, firsts, "right") - 1
    return passage, firsts - bounds[passage], lasts + 1 - bounds[passage]


@kernel
def _dice(words: Int32s, passages: Records, unspent: Int32s, result: Floats) -> None:
    for n in range(len(passages)):
        a = words[passages[n]["a_start"] : passages[n]["a_end"]]
        b = words[passages[n]["b_start"] : passages[n]["b_end"]]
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
def _pair_tokens(
    words: Int32s, passages: Records, rounds: Int64s, a_bounds: Int64s, twin_of: Int32s, b: Twins
) -> None:
    for n in range(len(passages)):
        for round_ in range(len(rounds)):
            _pair_runs(
                words[passages[n]["a_start"] : passages[n]["a_end"]],
                words[passages[n]["b_start"] : passages[n]["b_end"]],
                twin_of[a_bounds[n] : a_bounds[n + 1]],
                b.has_twin[b.bounds[n] : b.bounds[n + 1]],
                rounds[round_, 0],
                rounds[round_, 1],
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
