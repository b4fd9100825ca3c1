"""Tells quickly whether a seed is worth extending. In a large corpus, most seeds are chance.

The prefilter is an optimistic walk over the next few symbols, with no beam and no branches. Each
symbol of side a is looked for in one window of side b, and earns its weight if it is there. It pays
nothing if it follows the last match, a break if it is on or beside the seed's diagonal, and a break
with a short shift elsewhere:

    a:  SEED over the lazy dog         over: a break; the: follows it; lazy: skipped; dog: a break
    b:  SEED over the old dog

A real walk pays at least about as much, so it seldom gains anything where this one does not.

A weak fragment is of use only if it joins another. So a seed with no other near it, on both sides,
must promise more. This is the two-hit rule of BLAST.
"""

import math
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, bounds_of
from retold.passages.evidence.seeded import Seeds
from retold.passages.rules import Extension
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.lanes import LANES, compare_lanes, prefetch
from retold.store.symbols import WEIGHT_UNIT

LOOKAHEAD = 12
"""How many symbols are tried on each side. More were measured to save no further fragments."""
USUAL_SHIFT = 4
_PREFETCH_DISTANCE = 8
_HOPELESS, _SURE = -1, 2**31 - 1


class _Costs(NamedTuple):
    """Those of an `Extension`, in the whole numbers that weights are stored as."""

    skip_cost: int
    break_cost: int
    shift_cost: int
    margin: int
    min_score: int
    reach: int
    sure_run: int


def promising(seeds: Seeds, rule: Extension) -> Seeds:
    """The seeds without those that would all but surely give no fragment."""
    shift_cost = rule.shift_cost * math.log1p(USUAL_SHIFT)
    nats = rule.skip_cost, rule.break_cost, shift_cost, rule.margin, rule.min_score, rule.lone_score
    *weights, lone_score = (int(cost / (rule.scale * WEIGHT_UNIT)) for cost in nats)
    hopes = np.empty(len(seeds.runs), np.int32)
    _score_runs(seeds, _Costs._make([*weights, rule.reach, rule.sure_run]), hopes)
    kept, last_place = (
        hopes >= lone_score,
        (seeds.b_stretches.stop - seeds.b_stretches.origin).max(),
    )
    for a_distance, b_distance in {rule.near, rule.near[::-1]} if lone_score else ():
        cells = np.full(last_place // b_distance + 3, -1, np.int64)
        _keep_neighbours(seeds, hopes, a_distance, b_distance, cells, kept)
    return seeds._replace(bounds=bounds_of(kept)[seeds.bounds], runs=seeds.runs.compress(kept))


@kernel
def _score_runs(seeds: Seeds, costs: _Costs, hopes: Int32s) -> None:
    """Fills `hopes` with each run's own score, plus the gains of the optimistic walks from it.

    A run is hopeless unless it is a fragment by itself, or a walk may gain. It is sure if it is
    long enough, or too near an end of its text for the window. The time for a run is constant.
    """
    a, b, a_ids, b_ids = seeds.a_stretches, seeds.b_stretches, seeds.a.ids, seeds.b.ids
    for pair in range(len(a.number)):
        last = seeds.bounds[pair + 1] - 1
        for n in range(seeds.bounds[pair], last + 1):
            # Side b is read at random, and waiting for it would take longer than the rest.
            later = b.origin[pair] + seeds.runs[min(n + _PREFETCH_DISTANCE, last)]["b_place"]
            for offset in range(-LANES, 2 * LANES, 16):
                prefetch(b_ids, later + offset)
            i = a.origin[pair] + seeds.runs[unsigned(n)]["a_place"]
            j = b.origin[pair] + seeds.runs[unsigned(n)]["b_place"]
            room = min(
                min(i - a.start[pair], j - b.start[pair]), min(a.stop[pair] - i, b.stop[pair] - j)
            )
            hopes[unsigned(n)] = _SURE
            if room < LANES + costs.sure_run:
                continue
            # Find the whole verbatim run around the seed, and what it earns at most.
            earliest = i - costs.sure_run
            while i > earliest and a_ids[unsigned(i - 1)] == b_ids[unsigned(j - 1)]:
                i, j = i - 1, j - 1
            length = score = 0
            while length < costs.sure_run:
                if a_ids[unsigned(i + length)] != b_ids[unsigned(j + length)]:
                    break
                score += seeds.a.weights[unsigned(i + length)]
                length += 1
            if length < costs.sure_run:
                may_gain, ahead = _walk(seeds, i + length - 1, j + length - 1, wide(1), costs)
                may_gain_behind, behind = _walk(seeds, i, j, wide(-1), costs)
                may_gain |= may_gain_behind | (score >= costs.min_score)
                hopes[unsigned(n)] = score + ahead + behind if may_gain else _HOPELESS


@kernel
def _keep_neighbours(
    seeds: Seeds, hopes: Int32s, a_distance: int, b_distance: int, cells: Int64s, kept: Flags
) -> None:
    """Sets `kept` for the runs of a pair that are near each other, if neither is hopeless.

    Near means within `a_distance` on side a, and in the same or the next cell on side b, which is
    cut into cells of `b_distance`. The sweep goes along side a, and `cells` has the run that has
    reached furthest in each. A frequent run is kept too, since its neighbours may have been paired
    with other representatives. The time is linear in the runs and their lengths.
    """
    for pair in range(len(seeds.bounds) - 1):
        for n in range(seeds.bounds[pair], seeds.bounds[pair + 1]):
            if hopes[n] == _HOPELESS:
                continue
            run = seeds.runs[n]
            first, last = (
                run["b_place"] // b_distance + 1,
                (run["b_place"] + run["length"]) // b_distance + 1,
            )
            kept[n] |= run["is_frequent"]
            for cell in range(first - 1, last + 2):
                other, reached = cells[cell], -a_distance - 1
                if other >= seeds.bounds[pair]:
                    reached = seeds.runs[other]["a_place"] + seeds.runs[other]["length"]
                if run["a_place"] - reached <= a_distance:
                    kept[n] = kept[other] = True
                if first <= cell <= last and run["a_place"] + run["length"] > reached:
                    cells[cell] = n


@inner_kernel
def _walk(seeds: Seeds, i: int, j: int, direction: int, costs: _Costs) -> tuple[bool, int]:
    """The optimistic walk from positions `i` and `j`: whether it may gain, and its best score.

    It may gain if it reaches the margin, or loses nothing.

    Both sides must have LANES further symbols in that `direction`, which is 1 or -1.
    """
    window = j + 1 if direction > 0 else j - LANES
    score = best = previous = 0
    for step in range(LOOKAHEAD):
        position = unsigned(i + (step + 1) * direction)
        # Bit n is set if the symbol is at step n of side b, and that is within reach.
        matches = compare_lanes(seeds.b.ids, window, seeds.a.ids[position], direction < 0)
        matches &= (2 << 2 * costs.reach) - 1 << step >> costs.reach
        is_beside, follows = matches & 7 << step >> 1 != 0, matches & previous << 1 != 0
        cost = (costs.break_cost + costs.shift_cost * (not is_beside)) * (not follows)
        gain = (wide(seeds.a.weights[position]) - cost + costs.skip_cost) * (matches != 0)
        score += max(gain, 0) - costs.skip_cost
        best, previous = max(best, score), matches
    return (best >= costs.margin) | (score >= 0), best
