"""How alike the two sides of a passage are, and which of their words have no twin."""

from typing import NamedTuple

import numpy as np

from retold.execution.arrays import Flags, Floats, Int32s, Int64s, Records, bounds_of
from retold.execution.kernel import inner_kernel, kernel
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


def twins(tokens: Tokens, passages: Records, rounds: Int64s = ALL_TWINS) -> tuple[Twins, Twins]:
    a_bounds = bounds_of(passages["a_end"] - passages["a_start"])
    b_bounds = bounds_of(passages["b_end"] - passages["b_start"])
    twin_of = np.full(a_bounds[-1], -1, np.int32)
    b = Twins(b_bounds, np.zeros(b_bounds[-1], np.bool_))
    _pair_tokens(tokens.words, passages, rounds, a_bounds, twin_of, b)
    return Twins(a_bounds, twin_of >= 0), b


def runs(side: Twins, has_twin: bool) -> tuple[Int64s, Int64s, Int64s]:
    """The runs of tokens with, or without, twins: their passages, and their ranges inside them."""
    wanted = side.has_twin == has_twin
    starts_passage = np.zeros(len(wanted), np.bool_)
    starts_passage[side.bounds[:-1]] = True
    firsts = np.flatnonzero(wanted & (starts_passage | ~np.roll(wanted, 1)))
    lasts = np.flatnonzero(wanted & np.roll(starts_passage | ~wanted, -1))
    passage = np.searchsorted(side.bounds, firsts, "right") - 1
    return passage, firsts - side.bounds[passage], lasts + 1 - side.bounds[passage]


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
            expected, nearest, distance = i + drift, -1, radius + 1
            for j in range(max(expected - radius, 0), min(expected + radius, len(b) - least) + 1):
                if b[j] == a[i] and abs(j - expected) < distance:
                    length = 0
                    while length < least and _free_twins(
                        a, b, twin_of, taken, i + length, j + length
                    ):
                        length += 1
                    if length == least:
                        nearest, distance = j, abs(j - expected)
            for step in range(min(len(a) - i, len(b) - nearest) if nearest >= 0 else 0):
                if not _free_twins(a, b, twin_of, taken, i + step, nearest + step):
                    break
                twin_of[i + step], taken[nearest + step] = nearest + step, True
        if twin_of[i] >= 0:
            drift = twin_of[i] - i


@inner_kernel
def _free_twins(a: Int32s, b: Int32s, twin_of: Int32s, taken: Flags, i: int, j: int) -> bool:
    return bool((a[i] == b[j]) & (twin_of[i] < 0) & ~taken[j])
