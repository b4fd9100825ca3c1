"""Grows seeds into fragments: stretches that match closely, with edits and local reordering.

From a seed's verbatim run, a walk moves outwards along side a, one symbol at a time, and looks for
that symbol on side b near where the best path expects it. A match earns its surprise; reaching it
by anything but the next step costs (see `Extension`). A small beam of paths is kept, and the walk
ends where the best one peaked:

    a:  the quick brown fox   at dawn   jumps over the dog | and so to bed
    b:  the quick brown fox   jumps over the dog   at dawn | whereupon nothing

The work is linear in the length of the fragment, and a seed inside a fragment is skipped.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Records
from retold.passages.evidence.seeded import Screening, SeededCandidates, Seeds
from retold.passages.records import FRAGMENT, WHOLE_TEXT
from retold.passages.rules import Candidates, Extension, Search
from retold.runtime.bits import lowest_bit
from retold.runtime.job import Job
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.lanes import LANES, equal_lanes
from retold.store.symbols import WEIGHT_UNIT

BEAM_WIDTH = 6
# A path this far behind the leader may still overtake it, with the run that it has just begun.
_BEAM_SLACK = 6.0
_REMEMBERED = 62
_SHIFT_COSTS = np.log1p(np.arange(256.0))

_PATH = np.dtype(
    [
        ("a", "i8"),  # the last match, in steps from the seed's run on each side
        ("b", "i8"),
        ("far", "i8"),  # the furthest match on side b
        ("taken", "i8"),  # bit n says that step `far - n` on side b is matched already
        ("matched", "i8"),
        ("run", "i8"),
        ("longest_run", "i8"),
        ("credit", "f8"),  # the score, plus the skip cost of all steps: comparable between paths
    ]
)


class _Way(NamedTuple):
    """Step n of a walk is at `origin + n * direction`, for n from 1 to `room`."""

    origin: int
    room: int


class _Gain(NamedTuple):
    a: int
    b: int
    matched: int
    longest_run: int
    score: float


class _Scratch(NamedTuple):
    beam: Records
    shift_costs: Floats
    claimed: Int32s
    """By place in side b's stretch: side a's end of a fragment that covers it."""


def extended_seeds(job: Job, search: Search, screen: Screening | None = None) -> Candidates:
    """The evidence of shared symbols, in about the same order."""
    return SeededCandidates.of(job, search, partial(extend, rule=search.preset.extension), screen)


def extend(seeds: Seeds, rule: Extension) -> Records:
    beam, shift_costs = np.zeros(2 * BEAM_WIDTH, _PATH), rule.shift_cost * _SHIFT_COSTS
    fragments = np.empty(len(seeds.runs), FRAGMENT)
    count = _extend_seeds(
        seeds, rule, _Scratch(beam, shift_costs, seeds.room_for_claims()), fragments
    )
    return fragments[:count].copy()


@kernel
def _extend_seeds(seeds: Seeds, rule: Extension, scratch: _Scratch, fragments: Records) -> int:
    count, claimed, a, b = 0, scratch.claimed, seeds.a_stretches, seeds.b_stretches
    for pair in range(len(a.number)):
        runs = seeds.runs[seeds.bounds[pair] : seeds.bounds[pair + 1]]
        b_start = b.start[pair] - b.origin[pair]
        for n in range(len(runs)):
            claimed[runs[n]["b_place"] - b_start :][: runs[n]["length"]] = 0
        for n in range(len(runs)):
            i, j, end = wide(runs[n]["a_place"]), wide(runs[n]["b_place"]), runs[n]["length"]
            end += i
            while i < end and claimed[unsigned(j - b_start)] > i:
                i, j = i + 1, j + 1
            if i == end or seeds.a.ids[a.origin[pair] + i] != seeds.b.ids[b.origin[pair] + j]:
                continue
            fragment = fragments[count]
            _grow(seeds, pair, a.origin[pair] + i, b.origin[pair] + j, rule, scratch, fragment)
            for place in range(fragment["b_start"] - b_start, fragment["b_end"] - b_start):
                claimed[place] = max(claimed[place], fragment["a_end"])
            count += fragment["score"] >= rule.keep or fragment["run"] >= rule.sure_run
    return count


@inner_kernel
def _grow(
    sides: Seeds, pair: int, i: int, j: int, rule: Extension, scratch: _Scratch, fragment: Records
) -> None:
    a_ids, b_ids, a, b = sides.a.ids, sides.b.ids, sides.a_stretches, sides.b_stretches
    a_low, a_high, b_low, b_high = a.start[pair], a.stop[pair], b.start[pair], b.stop[pair]
    while i > a_low and j > b_low and a_ids[i - 1] == b_ids[j - 1]:
        i, j = i - 1, j - 1
    # Inside one stretch, side b must end before side a starts.
    is_inside, a_to_b = a.number[pair] == b.number[pair], b.origin[pair] - a.origin[pair]
    b_high = min(b_high, i + a_to_b) if is_inside else b_high
    run, score = 0, 0.0
    while i + run < a_high and j + run < b_high and a_ids[i + run] == b_ids[j + run]:
        score += _worth(sides, i + run, j + run, rule)
        run += 1
    a_way, b_way = _Way(i + run - 1, a_high - i - run), _Way(j + run - 1, b_high - j - run)
    ahead = _walk(sides, a_way, b_way, wide(1), score, rule, scratch)
    a_low = max(a_low, j + run + ahead.b - a_to_b) if is_inside else a_low
    a_way, b_way = _Way(i, i - a_low), _Way(j, j - b_low)
    behind = _walk(sides, a_way, b_way, wide(-1), score + ahead.score, rule, scratch)

    i, j = i - a.origin[pair], j - b.origin[pair]
    fragment["a"], fragment["b"] = a.number[pair], b.number[pair]
    fragment["a_start"], fragment["a_end"] = i - behind.a, i + run + ahead.a
    fragment["b_start"], fragment["b_end"] = j - behind.b, j + run + ahead.b
    fragment["matched"] = run + ahead.matched + behind.matched
    fragment["run"] = max(run, max(ahead.longest_run, behind.longest_run))
    fragment["score"] = fragment["best_part"] = score + ahead.score + behind.score
    # Matches outside the run count half, since the breaks between them have cost something.
    fragment["run"] *= 2 * fragment["score"] >= rule.least_worth * (
        fragment["run"] + fragment["matched"]
    )
    sizes = a.document_size[pair], b.document_size[pair]
    whole, matched = rule.whole, fragment["matched"]
    if matched >= max(whole.inside_another, whole.share * min(sizes)) or (
        matched >= whole.of_both and matched == max(sizes) and whole.share <= 1
    ):
        fragment["run"] = WHOLE_TEXT


@inner_kernel
def _worth(sides: Seeds, i: int, j: int, rule: Extension) -> float:
    return float(
        rule.scale * WEIGHT_UNIT * min(sides.a.weights[unsigned(i)], sides.b.weights[unsigned(j)])
    )


@inner_kernel
def _walk(
    sides: Seeds,
    a: _Way,
    b: _Way,
    direction: int,
    evidence: float,
    rule: Extension,
    scratch: _Scratch,
) -> _Gain:
    a_ids, b_ids, beam = sides.a.ids, sides.b.ids, scratch.beam
    start = beam[0]
    start["a"] = start["b"] = start["far"] = start["matched"] = 0
    start["run"] = start["longest_run"] = 0
    start["taken"], start["credit"] = -1, 0.0
    paths, leader = 1, 0
    best = _Gain(0, 0, 0, 0, 0.0)
    for step in range(1, a.room + 1):
        lead = beam[unsigned(leader)]
        # A weak seed has earned little patience; most are chance, and this ends them quickly.
        patience = min(rule.patience, rule.trust * (evidence + best.score))
        if lead["credit"] - rule.skip_cost * step < best.score - patience:
            break
        i = a.origin + step * direction
        symbol = a_ids[unsigned(i)]
        expected = lead["b"] + step - lead["a"]
        low = max(1, max(lead["b"] - rule.reach, lead["far"] - _REMEMBERED))
        high = min(b.room, expected + rule.reach)
        in_run = lead["a"] == step - 1 and lead["run"] > 1 and expected <= b.room
        if in_run and b_ids[unsigned(b.origin + expected * direction)] == symbol:
            low = high = expected  # a verbatim run goes on: there is no need to look around
        found = paths
        while low <= high:
            first = b.origin + low * direction
            matches = equal_lanes(b_ids, first, direction, high + 1 - low, symbol)
            while matches and found < len(beam):
                target = low + lowest_bit(matches)
                matches &= matches - 1
                earned = _worth(sides, i, b.origin + target * direction, rule) + rule.skip_cost
                if _branch(beam, paths, step, target, earned, rule, scratch.shift_costs, found):
                    found += beam[found]["credit"] > lead["credit"] - _BEAM_SLACK
            low += LANES
        if found == paths:
            continue
        paths, leader = _prune(beam, found)
        lead = beam[leader]
        score = lead["credit"] - rule.skip_cost * step
        unbroken = best.a > 0 and lead["run"] > step - best.a
        if lead["a"] == step and score > best.score + (0.0 if unbroken else rule.margin):
            best = _Gain(step, lead["far"], lead["matched"], lead["longest_run"], score)
    return best


@inner_kernel
def _branch(
    beam: Records,
    paths: int,
    step: int,
    target: int,
    earned: float,
    rule: Extension,
    shift_costs: Floats,
    into: int,
) -> bool:
    """Put in `beam[into]` the best way to the match (step, target), if any path may take it."""
    chosen, credit = -1, -np.inf
    for n in range(paths):
        path = beam[n]
        behind = path["far"] - target
        if behind >= 0 and (behind > _REMEMBERED or path["taken"] >> behind & 1):
            continue
        along_a, along_b = step - path["a"], target - path["b"]
        cost = 0.0
        if along_a != 1 or along_b != 1:
            cost = (
                rule.break_cost
                + shift_costs[unsigned(min(abs(along_b - along_a), len(shift_costs) - 1))]
            )
            cost += rule.back_cost if along_b < 0 else 0.0
        if path["credit"] - cost > credit:
            chosen, credit = n, path["credit"] - cost
    if chosen < 0:
        return False
    parent, child = beam[unsigned(chosen)], beam[unsigned(into)]
    advance = max(target - parent["far"], 0)
    child["a"], child["b"], child["far"] = step, target, parent["far"] + advance
    child["taken"] = parent["taken"] << advance if advance <= _REMEMBERED else 0
    child["taken"] |= 1 << (child["far"] - target)
    child["matched"] = parent["matched"] + 1
    contiguous = parent["a"] == step - 1 and parent["b"] == target - 1
    child["run"] = parent["run"] + 1 if contiguous else 1
    child["longest_run"] = max(parent["longest_run"], child["run"])
    child["credit"] = credit + earned
    return True


@inner_kernel
def _prune(beam: Records, paths: int) -> tuple[int, int]:
    """Drop the weakest paths until the beam is narrow enough. Returns its size and its leader."""
    while True:
        leader = weakest = 0
        most = least = beam[0]["credit"]
        for n in range(1, paths):
            credit = beam[n]["credit"]
            leader, most = n if credit > most else leader, max(most, credit)
            weakest, least = n if credit < least else weakest, min(least, credit)
        hopeless = least < most - _BEAM_SLACK
        if paths <= BEAM_WIDTH and not hopeless:
            return paths, leader
        paths -= 1
        beam[weakest] = beam[paths]
