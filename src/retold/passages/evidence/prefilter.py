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

from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt32s, bounds_of
from retold.passages.evidence.seeded import Seeds
from retold.passages.rules import Extension
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.lanes import LANES, compare_lanes, prefetch
from retold.store.symbols import WEIGHT_UNIT

LOOKAHEAD = 12
"""How many symbols are tried on each side. More were measured to save no further fragments."""
USUAL_SHIFT = 4
_PREFETCH_DISTANCE = 8
_WALKS_AT_ONCE = 256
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


class _Walks(NamedTuple):
    """Scratch for some walks. Step s of walk w is at `s * _WALKS_AT_ONCE + w`."""

    matches: UInt32s
    """Bit n is set if the step's symbol is at step n of side b."""
    weights: UInt8s
    best: Int32s
    """For each walk, this is its best score, and `last` is its score at the end."""
    last: Int32s


def promising(seeds: Seeds, rule: Extension) -> Seeds:
    """The seeds without those that would all but surely give no fragment, or a weak lone one."""
    shift_cost = rule.shift_cost * math.log1p(USUAL_SHIFT)
    nats = rule.skip_cost, rule.break_cost, shift_cost, rule.margin, rule.min_score, rule.lone_score
    *weights, lone_score = (int(cost / (rule.scale * WEIGHT_UNIT)) for cost in nats)
    hopes = np.empty(len(seeds.runs), np.int32)
    steps, (best, last) = LOOKAHEAD * _WALKS_AT_ONCE, np.zeros((2, _WALKS_AT_ONCE), np.int32)
    walks = _Walks(np.zeros(steps, np.uint32), np.zeros(steps, np.uint8), best, last)
    _score_runs(seeds, _Costs._make([*weights, rule.reach, rule.sure_run]), walks, hopes)
    kept = hopes >= lone_score
    last_place = (seeds.b_stretches.stop - seeds.b_stretches.origin).max()
    for a_distance, b_distance in {rule.near, rule.near[::-1]} if lone_score else ():
        cells = np.full(last_place // b_distance + 3, -1, np.int64)
        _keep_neighbours(seeds, hopes, a_distance, b_distance, cells, kept)
    return seeds._replace(bounds=bounds_of(kept)[seeds.bounds], runs=seeds.runs.compress(kept))


@kernel
def _score_runs(seeds: Seeds, costs: _Costs, walks: _Walks, hopes: Int32s) -> None:
    """Fills `hopes` with each run's own score, plus the gains of the optimistic walks from it.

    A run is hopeless unless it is a fragment by itself, or one of its walks reaches the margin or
    loses nothing. The matches of many walks are noted first, so that vector instructions can score
    them side by side. The time for a run is constant.
    """
    pair = 0
    for first in range(0, len(hopes), _WALKS_AT_ONCE // 2):
        count = min(_WALKS_AT_ONCE // 2, len(hopes) - first)
        for n in range(count):
            while first + n >= seeds.bounds[pair + 1]:
                pair += 1
            hopes[unsigned(first + n)] = _start_walks(seeds, pair, first + n, costs, walks, 2 * n)
        _score_walks(walks, 2 * count, costs)
        for n in range(count):
            ahead, behind = unsigned(2 * n), unsigned(2 * n + 1)
            score = hopes[unsigned(first + n)]
            may_gain = max(walks.best[ahead], walks.best[behind]) >= costs.margin
            may_gain |= (max(walks.last[ahead], walks.last[behind]) >= 0) | (
                score >= costs.min_score
            )
            hope = min(score + walks.best[ahead] + walks.best[behind], _SURE)
            hopes[unsigned(first + n)] = hope if may_gain else _HOPELESS


@inner_kernel
def _start_walks(seeds: Seeds, pair: int, run: int, costs: _Costs, walks: _Walks, walk: int) -> int:
    """Notes the matches after and before a run, as `walk` and the next. Returns the run's score.

    That is _SURE if the run is long enough, or too near an end of its text for the window.
    """
    a, b, a_ids, b_ids = seeds.a_stretches, seeds.b_stretches, seeds.a.ids, seeds.b.ids
    # Side b is read at random, and waiting for it would take longer than the rest.
    later = min(run + _PREFETCH_DISTANCE, seeds.bounds[pair + 1] - 1)
    for offset in range(-LANES, 2 * LANES, 16):
        prefetch(b_ids, b.origin[pair] + seeds.runs[unsigned(later)]["b_place"] + offset)
    i = a.origin[pair] + seeds.runs[unsigned(run)]["a_place"]
    j = b.origin[pair] + seeds.runs[unsigned(run)]["b_place"]
    room = min(min(i - a.start[pair], j - b.start[pair]), min(a.stop[pair] - i, b.stop[pair] - j))
    if room < LANES + costs.sure_run:
        return _SURE
    # Find the whole verbatim run around the seed, and what it earns at most.
    earliest = i - costs.sure_run
    while i > earliest and a_ids[unsigned(i - 1)] == b_ids[unsigned(j - 1)]:
        i, j = i - 1, j - 1
    length = score = 0
    while a_ids[unsigned(i + length)] == b_ids[unsigned(j + length)]:
        score += seeds.a.weights[unsigned(i + length)]
        length += 1
        if length >= costs.sure_run:
            return _SURE
    _note_matches(seeds, i + length - 1, j + length - 1, wide(1), walks, walk)
    _note_matches(seeds, i, j, wide(-1), walks, walk + 1)
    return score


@inner_kernel
def _note_matches(seeds: Seeds, i: int, j: int, direction: int, walks: _Walks, walk: int) -> None:
    """Fills in the matches and weights of a walk from `i` and `j`. `direction` is 1 or -1."""
    window = j + 1 if direction > 0 else j - LANES
    for step in range(LOOKAHEAD):
        position, cell = (
            unsigned(i + (step + 1) * direction),
            unsigned(step * _WALKS_AT_ONCE + walk),
        )
        walks.matches[cell] = compare_lanes(
            seeds.b.ids, window, seeds.a.ids[position], direction < 0
        )
        walks.weights[cell] = seeds.a.weights[position]


@inner_kernel
def _score_walks(walks: _Walks, count: int, costs: _Costs) -> None:
    """Fills in the best and the last score of the first `count` walks."""
    for walk in range(count):
        score = best = previous = 0
        for step in range(LOOKAHEAD):
            cell = unsigned(step * _WALKS_AT_ONCE + walk)
            matches = walks.matches[cell] & (2 << 2 * costs.reach) - 1 << step >> costs.reach
            is_beside, follows = matches & 7 << step >> 1 != 0, matches & previous << 1 != 0
            cost = (costs.break_cost + costs.shift_cost * (not is_beside)) * (not follows)
            gain = (wide(walks.weights[cell]) - cost + costs.skip_cost) * (matches != 0)
            score += max(gain, 0) - costs.skip_cost
            best, previous = max(best, score), matches
        walks.best[unsigned(walk)], walks.last[unsigned(walk)] = best, score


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
