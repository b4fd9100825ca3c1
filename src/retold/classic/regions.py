"""`retold.regions`: finds what two noisy texts share, by approximate intersection (Matani).

It follows the word pairs of text a through text b. Every occurrence of a pair opens a region, which
advances while the next pairs lie at or just after its position, and closes after too many misses. A
region that closes with enough contiguous pairs is *stable*.

Regions that have just matched at the same position would behave alike from then on, so only the
best is kept. On repetitive text that is still quadratic, so the work has a budget. Once that is
spent, frequent pairs open few regions or none, and if that is not enough, only the oldest regions
continue.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, Unpack

import msgspec
import numpy as np

from retold.classic.markup import Markup
from retold.classic.sequences import Span, from_markup, numbered_runs
from retold.classic.settings import REGIONS, RegionSettings
from retold.classic.two_texts import TextOrTokens, are_texts, reading_of, sequences_of, text_of
from retold.model.arrays import Flags, Int32s, Int64s, Records, bounds_of
from retold.options.given import Options
from retold.options.keywords import takes
from retold.runtime.kernel import inner_kernel, kernel

if TYPE_CHECKING:
    from retold.options import typed


REGION = np.dtype(
    [(name, "i4") for name in ("a_start", "a_end", "b_start", "b_end", "contiguous", "misses")]
)
# The budget counts steps of one region. Two ordinary books of 100,000 words stay within it.
_FIRST_BUDGET, _BUDGET_PER_WORD = 30_000_000, 100
_FEW = 16


class Region(msgspec.Struct, frozen=True, gc=False):
    """A stretch that two noisy texts share. Starts and ends count words, and are half-open."""

    a_start: int
    a_end: int
    b_start: int
    b_end: int
    contiguous: int
    """How often a word pair followed the last one directly in both texts."""
    a_text: str
    b_text: str
    a_span: Span | None
    b_span: Span | None
    """Half-open ranges of code points; None for lists of tokens."""


@dataclass(frozen=True)
class Intersection:
    regions: list[Region]
    """The stable regions, best first."""
    rationed: bool
    """The texts were so long or repetitive that some starting points were not followed."""

    @property
    def main(self) -> Region | None:
        return self.regions[0] if self.regions else None

    def __iter__(self) -> Iterator[Region]:
        return iter(self.regions)


@takes(REGIONS)
def regions(a: TextOrTokens, b: TextOrTokens, **options: Unpack[typed.Regions]) -> Intersection:
    """Approximate intersection: the main passage that two noisy texts share, and the others.

    Tags are stripped, and punctuation is deleted without leaving a space.

    Args:
        a: A text, a file or a list of any tokens.
        b: Of the same kind.
    """
    given, sides = Options(options, REGIONS), [text_of(a), text_of(b)]
    settings = given.settings(RegionSettings)
    reading = reading_of(given, sides, delete_punctuation=True)
    if are_texts(sides) and any("<" in side or "&" in side for side in sides):
        sequences = from_markup(sides, list(map(Markup, sides)), reading)
    else:
        sequences = sequences_of(sides, reading)
    found, rationed = find_regions(sequences.side(0), sequences.side(1), settings)
    in_a = found["a_start"], found["a_end"]
    in_b = found["b_start"] + sequences.bounds[1], found["b_end"] + sequences.bounds[1]
    rows = map(
        Region,
        *(found[name].tolist() for name in ("a_start", "a_end", "b_start", "b_end", "contiguous")),
        *(sequences.texts(repeat(0), *in_a), sequences.texts(repeat(1), *in_b)),
        *(sequences.spans(*in_a), sequences.spans(*in_b)),
    )
    return Intersection(list(rows), rationed)


class _Pairs(NamedTuple):
    """The word pairs of both texts, numbered so that equal pairs have equal numbers."""

    a: Int32s
    b: Int32s
    bounds: Int64s
    places: Int64s
    """Pair p is at `places[bounds[p] : bounds[p + 1]]` in b."""


class _Work(NamedTuple):
    active: Records
    """The open regions, the oldest first."""
    at_place: Int64s
    """For each position in b, the index of the last active region that matched up to there."""
    stable: Records


def find_regions(a: Int32s, b: Int32s, settings: RegionSettings) -> tuple[Records, bool]:
    """Returns the stable regions, and whether the budget of work ran out.

    The best region comes first, and those that only repeat a better one are left out.
    """
    numbers, distinct = numbered_runs(np.concatenate([a, b]), 2)
    a_pairs, b_pairs = numbers[: len(a[1:])], numbers[len(a) :]
    bounds = bounds_of(np.bincount(b_pairs, minlength=distinct))
    pairs = _Pairs(a_pairs, b_pairs, bounds, b_pairs.argsort(kind="stable"))
    room, count = 8 * (len(a) + len(b) + _FEW), -1
    while count < 0:
        work = _Work(np.empty(room, REGION), np.zeros(len(b) + 1, np.int64), np.empty(room, REGION))
        count, rationed = _follow(pairs, settings.num_mismatches, settings.continuous_pairs, work)
        room *= 4
    found = work.stable[:count]
    span = found["b_end"] - found["b_start"]
    found = found[np.lexsort((found["b_start"], found["a_start"], -span, -found["contiguous"]))]
    kept = np.zeros(count, np.bool_)
    _drop_echoes(found, np.zeros(len(a), np.bool_), np.zeros(len(b), np.bool_), kept)
    return found[kept], rationed


@kernel
def _follow(pairs: _Pairs, mismatches: int, least: int, work: _Work) -> tuple[int, bool]:
    """Walks through a's word pairs, advancing and opening regions, and fills `work.stable`.

    Returns how many regions are stable, or -1 if `work` is too small; and whether the budget ran
    out. The texts `a b c d` and `x a b c d` give one region, which opens at `a b` and has two
    contiguous pairs. A region needs `least` of those if it is still open at the end of a, and
    otherwise twice as many. The budget keeps the cost linear.
    """
    active = stable = 0
    budget, rationed = _FIRST_BUDGET, False
    for place in range(len(pairs.a)):
        pair = pairs.a[place]
        occurrences = pairs.places[pairs.bounds[pair] : pairs.bounds[pair + 1]]
        budget += _BUDGET_PER_WORD
        if len(occurrences) > max((budget - active) // (mismatches + 2), _FEW):
            occurrences, rationed = occurrences[:0] if active > _FEW else occurrences[:_FEW], True
        if active > max(budget, _BUDGET_PER_WORD):
            active, rationed = _FEW, True
        budget -= active + len(occurrences)
        if active + len(occurrences) + stable > len(work.stable):
            return -1, rationed

        still_active = 0
        for region in work.active[:active]:
            _step(region, pairs.b, pair, place, mismatches)
            if region["misses"] <= mismatches:
                still_active = _keep(work, still_active, region)
            elif region["contiguous"] >= 2 * least:
                work.stable[stable] = region
                stable += 1
        active = still_active
        for occurrence in occurrences:
            region = work.active[active]
            region["a_start"], region["a_end"] = place, place + 2
            region["b_start"], region["b_end"] = occurrence, occurrence + 2
            region["contiguous"] = region["misses"] = 0
            active = _keep(work, active, region)
    for region in work.active[:active]:
        work.stable[stable] = region
        stable += region["contiguous"] >= least
    return stable, rationed


@inner_kernel
def _step(region: Records, b_pairs: Int32s, pair: int, place: int, mismatches: int) -> None:
    """Advances a region if b has a's pair at `place` among its next few, or counts a miss."""
    following = region["b_end"] - 1
    for found in range(following, min(following + mismatches + 1, len(b_pairs))):
        if b_pairs[found] == pair:
            region["a_end"], region["b_end"] = place + 2, found + 2
            if found == following:
                region["contiguous"] += 1
                region["misses"] = 0
            return
    region["misses"] += 1


@inner_kernel
def _keep(work: _Work, count: int, region: Records) -> int:
    """Appends `region` to the first `count` active ones, and returns their new count.

    If another has just matched at the same position in b, only the better of the two is kept.
    """
    if region["misses"] == 0:
        index = work.at_place[region["b_end"]]
        rival = work.active[index]
        if index < count and rival["b_end"] == region["b_end"] and rival["misses"] == 0:
            merit = region["contiguous"], -region["b_start"], -region["a_start"]
            if merit > (rival["contiguous"], -rival["b_start"], -rival["a_start"]):
                work.active[index] = region
            return count
        work.at_place[region["b_end"]] = count
    work.active[count] = region
    return count + 1


@kernel
def _drop_echoes(regions: Records, in_a: Flags, in_b: Flags, kept: Flags) -> None:
    """Flags in `kept` the regions that are not echoes. `regions` must have the best first.

    An echo is a region whose middle, in both texts, lies in better ones. A phrase that occurs twice
    within the main region makes one, by pairing its first copy in a with its second in b. `in_a`
    and `in_b` must start as False. The cost is the length of the kept regions.
    """
    for number in range(len(regions)):
        region = regions[number]
        a = in_a[region["a_start"] : region["a_end"]]
        b = in_b[region["b_start"] : region["b_end"]]
        if not (a[len(a) // 2] and b[len(b) // 2]):
            kept[number] = True
            a[:] = True
            b[:] = True
