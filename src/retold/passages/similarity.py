"""Measures how alike the two sides of a passage are, and aligns their tokens one to one.

A token that is aligned with an equal token on the other side has a *partner*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records, bounds_of, partition
from retold.passages.records import sides_of
from retold.runtime.kernel import inner_kernel, kernel
from retold.store.segment_list import SegmentList
from retold.text.hashing import intern
from retold.text.settings import Unit

# The rounds of `align_tokens`. Each is a shortest run, and how far from its expected place that may
# lie. Long runs are paired first, so that a moved clause finds its partner, while a lone "the" only
# counts where it is expected.
ALL_ROUNDS = np.array([(6, 600), (3, 200), (2, 30), (1, 10)])
PHRASE_ROUNDS = ALL_ROUNDS[:2]
_WORDS_PER_BATCH = 200_000


class AlignedTokens(NamedTuple):
    """Which tokens of one side have a partner. Passage p has `bounds[p]` to `bounds[p + 1]`."""

    bounds: Int64s
    has_partner: Flags


class Excerpt(NamedTuple):
    """The symbols of some passages, end to end, with a vocabulary numbered from 0."""

    symbols: Int32s
    bounds: Int64s
    """The bounds of all sides a, and then of all sides b."""


def batches_of(passages: Records) -> Iterator[slice]:
    """Cuts passages into slices to be read in turn: all their words can be many times the
    corpus."""
    lengths = passages["a_end"] - passages["a_start"] + passages["b_end"] - passages["b_start"]
    return (slice(batch.start, batch.stop) for batch in partition(lengths, _WORDS_PER_BATCH))


def excerpt_of(segments: SegmentList, passages: Records, unit: Unit = "word") -> Excerpt:
    sides = sides_of(passages)
    return Excerpt(intern(segments.words(sides, unit))[0], bounds_of(sides.end - sides.start))


def dice(excerpt: Excerpt) -> Floats:
    """Each passage's Dice coefficient: twice the shared tokens, with repeats, over all tokens."""
    result = np.empty(len(excerpt.bounds) // 2)
    _dice(excerpt, np.zeros(excerpt.symbols.max(initial=0) + 1, np.int32), result)
    return result


def align_tokens(
    excerpt: Excerpt, rounds: Int64s = ALL_ROUNDS
) -> tuple[AlignedTokens, AlignedTokens]:
    """Aligns the tokens of each passage greedily, and says which have partners on each side."""
    count = len(excerpt.bounds) // 2
    middle = excerpt.bounds[count]
    partner_of, has_partner = (
        np.full(middle, -1, np.int32),
        np.zeros(len(excerpt.symbols), np.bool_),
    )
    _pair_tokens(excerpt, rounds, partner_of, has_partner)
    b = AlignedTokens(excerpt.bounds[count:] - middle, has_partner[middle:])
    return AlignedTokens(excerpt.bounds[: count + 1], partner_of >= 0), b


def runs(bounds: Int64s, chosen: Flags) -> tuple[Int64s, Int64s, Int64s]:
    """The runs of one side's `chosen` tokens: each one's passage, and its start and end in that."""
    starts_passage = np.zeros(len(chosen), np.bool_)
    starts_passage[bounds[:-1]] = True
    # A run starts at a chosen token that begins a passage or follows one not chosen, and ends
    # likewise.
    firsts = np.flatnonzero(chosen & (starts_passage | ~np.roll(chosen, 1)))
    lasts = np.flatnonzero(chosen & np.roll(starts_passage | ~chosen, -1))
    passage = np.searchsorted(bounds, firsts, "right") - 1
    return passage, firsts - bounds[passage], lasts + 1 - bounds[passage]


@kernel
def _dice(excerpt: Excerpt, unspent: Int32s, result: Floats) -> None:
    """Fills `result` with the Dice coefficient of each passage's two multisets of tokens.

    "a b b" and "b c" share one token, which gives 2 × 1 / 5. `unspent` is a count for each word,
    and is all zeros before and after. The time is linear.
    """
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
def _pair_tokens(excerpt: Excerpt, rounds: Int64s, partner_of: Int32s, taken: Flags) -> None:
    """Aligns each passage, with one pass of `_pair_runs` for each of the `rounds`.

    Fills `partner_of` for side a, with an index into the passage's side b, and sets `taken` for the
    tokens of side b that have a partner.
    """
    words, bounds = excerpt
    count = len(bounds) // 2
    for n in range(count):
        a, b = slice(bounds[n], bounds[n + 1]), slice(bounds[count + n], bounds[count + n + 1])
        for round_ in range(len(rounds)):
            _pair_runs(
                words[a], words[b], partner_of[a], taken[b], rounds[round_, 0], rounds[round_, 1]
            )


@inner_kernel
def _pair_runs(
    a: Int32s, b: Int32s, partner_of: Int32s, taken: Flags, min_length: int, radius: int
) -> None:
    """Pairs each free run of `min_length` or more tokens with the nearest equal run on side b.

    A run is expected on the diagonal of the last paired token, and looked for within `radius` of
    that. The time is O(length × radius).
    """
    drift = 0
    for i in range(len(a) - min_length + 1):
        if partner_of[i] < 0:
            nearest = _nearest_free_run(a, b, partner_of, taken, i, i + drift, min_length, radius)
            for step in range(min(len(a) - i, len(b) - nearest) if nearest >= 0 else 0):
                if not _can_pair(a, b, partner_of, taken, i + step, nearest + step):
                    break
                partner_of[i + step], taken[nearest + step] = nearest + step, True
        if partner_of[i] >= 0:
            drift = partner_of[i] - i


@inner_kernel
def _nearest_free_run(
    a: Int32s,
    b: Int32s,
    partner_of: Int32s,
    taken: Flags,
    i: int,
    expected: int,
    min_length: int,
    radius: int,
) -> int:
    """Where the `min_length` tokens from `a[i]` occur unpaired on side b, or -1.

    Of several places within `radius`, it is the nearest to `expected`.
    """
    low, stop = max(expected - radius, 0), min(expected + radius, len(b) - min_length) + 1
    if low >= stop or partner_of[i + min_length - 1] >= 0:
        return -1
    is_expected = low <= expected < stop and b[expected] == a[i]
    if not (
        is_expected
        or _has_ends(b[low:stop], b[low + min_length - 1 :], a[i], a[i + min_length - 1])
    ):
        return -1
    for distance in range(max(expected - low, stop - 1 - expected) + 1):
        for j in (expected - distance, expected + distance):
            length = 0
            while (
                length < min_length
                and low <= j < stop
                and _can_pair(a, b, partner_of, taken, i + length, j + length)
            ):
                length += 1
            if length == min_length:
                return j
    return -1


@inner_kernel
def _has_ends(firsts: Int32s, lasts: Int32s, first: int, last: int) -> bool:
    """Whether `firsts[j]` is `first` and `lasts[j]` is `last`, for some j.

    This prefilter rejects most changed words. It has no branch, and so is vectorised.
    """
    found = False
    for j in range(len(firsts)):
        found |= (firsts[j] == first) & (lasts[j] == last)
    return found


@inner_kernel
def _can_pair(a: Int32s, b: Int32s, partner_of: Int32s, taken: Flags, i: int, j: int) -> bool:
    """Whether `a[i]` and `b[j]` are equal, and neither has a partner yet."""
    return bool((a[i] == b[j]) & (partner_of[i] < 0) & ~taken[j])
