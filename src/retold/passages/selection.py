"""Decides which joined fragments are passages: strong enough, and not an echo of a stronger one."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Records
from retold.passages.joining import join
from retold.passages.records import BY_MEANING, WHOLE_TEXT, swap_sides
from retold.passages.rules import Preset, Summary
from retold.runtime.kernel import inner_kernel, kernel

# Equal copies are all kept; only a clearly stronger passage makes another its echo.
_CLEARLY_STRONGER = 1.2


class _Coverage(NamedTuple):
    """One side's ranges, counted from the start of their pair, so that all pairs share `owners`."""

    starts: Int32s
    ends: Int32s
    owners: Int32s
    """By place, the first passage to cover it. One from an earlier pair does not count."""


def select(joined: Records, preset: Preset, either_side_summarises: bool) -> Records:
    sure = joined["run"] >= preset.extension.sure_run
    passages = [joined[sure | (joined["score"] >= preset.accept)]]
    if preset.summary:
        passages.append(_summaries(joined, preset.summary))
        if either_side_summarises:
            passages.append(swap_sides(_summaries(swap_sides(joined), preset.summary)))
    return drop_echoes(np.concatenate(passages), preset.best_source_only)


def least_words(fragments: Records, preset: Preset) -> Int64s:
    """How long each must be, on its shorter side."""
    kinds = [fragments["run"] == WHOLE_TEXT, fragments["run"] == BY_MEANING]
    return np.select(kinds, [1, preset.min_further_words], preset.min_words)


def _summaries(joined: Records, rule: Summary) -> Records:
    parts = joined.copy()
    parts["best_part"] = parts["score"]
    wide = join(parts, rule.joining)
    summaries: Records = wide[
        (wide["score"] >= rule.accept)
        & (wide["best_part"] < rule.dominance * wide["score"])
        & (wide["b_end"] - wide["b_start"] > rule.stretch * (wide["a_end"] - wide["a_start"]))
    ]
    return summaries


def drop_echoes(passages: Records, either_side: bool) -> Records:
    """Two editions share each stock phrase many times over; only their main line matters."""
    if not len(passages):
        return passages
    passages = passages[np.lexsort((-passages["score"], passages["b"], passages["a"]))]
    new_pair = (np.diff(passages["a"], prepend=-1) != 0) | (np.diff(passages["b"], prepend=-1) != 0)
    firsts, pair = np.flatnonzero(new_pair), np.cumsum(new_pair) - 1
    sides = []
    for side in "ab":
        starts, ends = passages[f"{side}_start"], passages[f"{side}_end"]
        origin = np.minimum.reduceat(starts, firsts)[pair]
        owners = np.full((ends - origin).max(), -1, np.int32)
        sides.append(_Coverage(starts - origin, ends - origin, owners))
    kept = np.zeros(len(passages), np.bool_)
    needed = 1 if either_side else 2
    _keep_unexplained(passages, firsts[pair], sides[0], sides[1], needed, kept)
    return passages[kept]


@kernel
def _keep_unexplained(
    passages: Records,
    first_of_pair: Int64s,
    a: _Coverage,
    b: _Coverage,
    sides_needed: int,
    kept: Flags,
) -> None:
    """The passages come strongest first within each pair."""
    for n in range(len(passages)):
        first = first_of_pair[n]
        a_span, b_span = a.owners[a.starts[n] : a.ends[n]], b.owners[b.starts[n] : b.ends[n]]
        explained = _explained(a_span, passages, first, n) + _explained(b_span, passages, first, n)
        kept[n] = explained < sides_needed
        if kept[n]:
            for span in (a_span, b_span):
                for place in range(len(span)):
                    if span[place] < first:
                        span[place] = n


@inner_kernel
def _explained(owners: Int32s, passages: Records, first_of_pair: int, n: int) -> int:
    stronger = _CLEARLY_STRONGER * passages[n]["score"]
    covered = 0
    for owner in owners:
        covered += owner >= first_of_pair and passages[owner]["score"] >= stronger
    return 1 if 2 * covered > len(owners) else 0
