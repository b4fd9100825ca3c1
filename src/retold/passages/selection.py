"""Selects the joined fragments that are passages: strong enough, and not inside stronger ones."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Records
from retold.passages.joining import join
from retold.passages.records import BY_MEANING, WHOLE_TEXT, shorter_side, swap_sides
from retold.passages.rules import SUMMARY_RATIO, Preset, Summary
from retold.runtime.kernel import inner_kernel, kernel

# A passage is redundant only beside one with this many times its score, so equal copies all stay.
_CLEARLY_STRONGER = 1.2


class _Coverage(NamedTuple):
    """One side's ranges, and which passage covers each place.

    Places count from the lowest start in their pair, so that all pairs can share one `owners`
    array.
    """

    starts: Int32s
    ends: Int32s
    is_solid: Flags
    """Whether the range can cover others. A summary's source cannot, since it is mostly gaps."""
    owners: Int32s
    """For each place, the first kept passage to cover it. One of an earlier pair does not count."""


def select(joined: Records, preset: Preset, either_side_summarises: bool) -> Records:
    """The fragments that are passages under `preset`, with any summaries."""
    sure = joined["run"] >= preset.extension.sure_run
    passages = [joined[sure | (joined["score"] >= preset.min_score)]]
    if preset.summary:
        passages.append(_summaries(joined, preset.summary))
        if either_side_summarises:
            passages.append(swap_sides(_summaries(swap_sides(joined), preset.summary)))
    return drop_redundant(np.concatenate(passages), preset.best_source_only)


def min_words_of(fragments: Records, preset: Preset) -> Int64s:
    """For each fragment, the fewest words that its shorter side must have."""
    kinds = [fragments["run"] == WHOLE_TEXT, fragments["run"] == BY_MEANING]
    return np.select(kinds, [1, preset.min_further_words], preset.min_words)


def _summaries(joined: Records, rule: Summary) -> Records:
    """Joins the fragments again across wide gaps on side b, and returns those that are
    summaries."""
    parts = joined[joined["a_end"] - joined["a_start"] <= rule.max_part_length]
    parts["best_part"] = parts["score"]
    wide = join(parts, rule.joining)
    summaries: Records = wide[
        (wide["score"] >= rule.min_score)
        & (wide["best_part"] < rule.max_part_share * wide["score"])
        & (wide["b_end"] - wide["b_start"] > SUMMARY_RATIO * (wide["a_end"] - wide["a_start"]))
    ]
    return summaries


def drop_redundant(passages: Records, either_side: bool) -> Records:
    """Drops the passages that lie mostly inside clearly stronger ones of the same pair.

    That must hold for both sides, or with `either_side` for one. Two editions share each stock
    phrase many times over, and only their main alignment matters.
    """
    if not len(passages):
        return passages
    passages = passages[np.lexsort((-passages["score"], passages["b"], passages["a"]))]
    new_pair = (np.diff(passages["a"], prepend=-1) != 0) | (np.diff(passages["b"], prepend=-1) != 0)
    firsts, pair = np.flatnonzero(new_pair), np.cumsum(new_pair) - 1
    sides = []
    longest_solid = SUMMARY_RATIO * shorter_side(passages) if either_side else np.inf
    for side in "ab":
        starts, ends = passages[f"{side}_start"], passages[f"{side}_end"]
        origin = np.minimum.reduceat(starts, firsts)[pair]
        owners = np.full((ends - origin).max(), -1, np.int32)
        sides.append(
            _Coverage(starts - origin, ends - origin, ends - starts <= longest_solid, owners)
        )
    kept = np.zeros(len(passages), np.bool_)
    needed = 1 if either_side else 2
    _keep_uncovered(passages, firsts[pair], sides[0], sides[1], needed, kept)
    return passages[kept]


@kernel
def _keep_uncovered(
    passages: Records,
    first_of_pair: Int64s,
    a: _Coverage,
    b: _Coverage,
    sides_needed: int,
    kept: Flags,
) -> None:
    """Sets `kept` for each passage that stronger ones cover on fewer than `sides_needed` sides.

    The passages come strongest first within each pair, and each that is kept takes the places that
    are still free in `owners`. The time is linear in the passages' total length.
    """
    for n in range(len(passages)):
        first = first_of_pair[n]
        a_span, b_span = a.owners[a.starts[n] : a.ends[n]], b.owners[b.starts[n] : b.ends[n]]
        covered_sides = _is_covered(a_span, passages, first, n) + _is_covered(
            b_span, passages, first, n
        )
        kept[n] = covered_sides < sides_needed
        if kept[n]:
            for span, is_solid in ((a_span, a.is_solid[n]), (b_span, b.is_solid[n])):
                for place in range(len(span) if is_solid else 0):
                    if span[place] < first:
                        span[place] = n


@inner_kernel
def _is_covered(owners: Int32s, passages: Records, first_of_pair: int, n: int) -> int:
    """1 if clearly stronger passages cover over half of this side of passage `n`, and otherwise
    0."""
    stronger = _CLEARLY_STRONGER * passages[n]["score"]
    covered = 0
    for owner in owners:
        covered += owner >= first_of_pair and passages[owner]["score"] >= stronger
    return 1 if 2 * covered > len(owners) else 0
