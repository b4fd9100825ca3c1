"""Extends seeds into fragments: ranges that match closely, with edits and local reordering.

This is gapped X-drop extension, with a beam search in place of the dynamic programme. From a seed's
verbatim run, a *walk* moves outwards along side a, one symbol at a time, and looks for that symbol
on side b near where the best path expects it. A match earns its surprise, and reaching it by
anything but the next step has a cost (see `Extension`). A path may go back on side b, but matches
no symbol twice. The walk ends where the best path's score peaked:

    a:  the quick brown fox   at dawn   jumps over the dog | and so to bed
    b:  the quick brown fox   jumps over the dog   at dawn | whereupon nothing

The work is linear in the length of the fragment, and a seed inside a fragment is skipped.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Records
from retold.passages.evidence.prefilter import promising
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
# A path records which of this many steps before its furthest on side b it has matched. It cannot go
# back further.
_TAKEN_BITS = 62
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


class _Axis(NamedTuple):
    """One side of a walk. Step n is at `origin + n * direction`, for n from 1 to `max_steps`."""

    origin: int
    max_steps: int


class _Gain(NamedTuple):
    """What a walk adds to a fragment: the steps on each side, the matches, and the score."""

    a: int
    b: int
    matched: int
    longest_run: int
    score: float


class _Scratch(NamedTuple):
    beam: Records
    """The current paths, followed by space for their children."""
    shift_costs: Floats
    """The cost of a shift from the diagonal, by its size."""
    covered_until: Int32s
    """For each place in side b's stretch, the furthest end on side a of a fragment that covers
    it."""


def extended_seeds(job: Job, search: Search, screen: Screening | None = None) -> Candidates:
    """The evidence of shared symbols in about the same order: finds seeds, to `extend` them."""
    return SeededCandidates.of(job, search, partial(extend, rule=search.preset.extension), screen)


def extend(seeds: Seeds, rule: Extension) -> Records:
    """The FRAGMENT records that grow from the seeds and are worth keeping."""
    seeds = promising(seeds, rule) if rule.prefilters else seeds
    beam, shift_costs = np.zeros(2 * BEAM_WIDTH, _PATH), rule.shift_cost * _SHIFT_COSTS
    fragments = np.empty(len(seeds.runs), FRAGMENT)
    count = _extend_seeds(
        seeds, rule, _Scratch(beam, shift_costs, seeds.coverage_scratch()), fragments
    )
    return fragments[:count].copy()


@kernel
def _extend_seeds(seeds: Seeds, rule: Extension, scratch: _Scratch, fragments: Records) -> int:
    """Grows a fragment from each run of seeds that no earlier fragment covers.

    Fills `fragments` with those that have `rule.min_score` or a verbatim run of `rule.sure_run`,
    and returns how many. A pair's runs come in the order of side a, so a seed is covered if a
    fragment over its place on side b ends beyond it on side a. Thus a long copy is walked once,
    however many seeds it has.
    """
    count, covered_until, a, b = 0, scratch.covered_until, seeds.a_stretches, seeds.b_stretches
    for pair in range(len(a.number)):
        runs = seeds.runs[seeds.bounds[pair] : seeds.bounds[pair + 1]]
        b_start = b.start[pair] - b.origin[pair]
        for n in range(len(runs)):
            # Only the places of this pair's seeds will be read, so only those are cleared.
            covered_until[runs[n]["b_place"] - b_start :][: runs[n]["length"]] = 0
        for n in range(len(runs)):
            i, j, end = wide(runs[n]["a_place"]), wide(runs[n]["b_place"]), runs[n]["length"]
            end += i
            while i < end and covered_until[unsigned(j - b_start)] > i:
                i, j = i + 1, j + 1
            # Skip a run that is covered, or that comes from a collision of hashes.
            if i == end or seeds.a.ids[a.origin[pair] + i] != seeds.b.ids[b.origin[pair] + j]:
                continue
            fragment = fragments[count]
            _grow(seeds, pair, a.origin[pair] + i, b.origin[pair] + j, rule, scratch, fragment)
            for place in range(fragment["b_start"] - b_start, fragment["b_end"] - b_start):
                covered_until[place] = max(covered_until[place], fragment["a_end"])
            count += fragment["score"] >= rule.min_score or fragment["run"] >= rule.sure_run
    return count


@inner_kernel
def _grow(
    sides: Seeds, pair: int, i: int, j: int, rule: Extension, scratch: _Scratch, fragment: Records
) -> None:
    """Fills `fragment` from the seed at positions `i` on side a and `j` on side b.

    It finds the whole verbatim run around the seed, and then walks forwards from its end and
    backwards from its start.
    """
    a_ids, b_ids, a, b = sides.a.ids, sides.b.ids, sides.a_stretches, sides.b_stretches
    a_low, a_high, b_low, b_high = a.start[pair], a.stop[pair], b.start[pair], b.stop[pair]
    while i > a_low and j > b_low and a_ids[i - 1] == b_ids[j - 1]:
        i, j = i - 1, j - 1
    # Inside one stretch, side b must end before side a starts.
    is_same_stretch, a_to_b = a.number[pair] == b.number[pair], b.origin[pair] - a.origin[pair]
    b_high = min(b_high, i + a_to_b) if is_same_stretch else b_high
    run, score = 0, 0.0
    while i + run < a_high and j + run < b_high and a_ids[i + run] == b_ids[j + run]:
        score += _match_score(sides, i + run, j + run, rule)
        run += 1
    a_axis, b_axis = _Axis(i + run - 1, a_high - i - run), _Axis(j + run - 1, b_high - j - run)
    ahead = behind = _Gain(0, 0, 0, 0, 0.0)
    # Forwards, and then backwards. Two calls in place of this loop would be compiled twice.
    for direction in range(1, -2, -2):
        ahead = behind
        behind = _walk(sides, a_axis, b_axis, direction, score + ahead.score, rule, scratch)
        a_low = max(a_low, j + run + behind.b - a_to_b) if is_same_stretch else a_low
        a_axis, b_axis = _Axis(i, i - a_low), _Axis(j, j - b_low)

    i, j = i - a.origin[pair], j - b.origin[pair]
    fragment["a"], fragment["b"] = a.number[pair], b.number[pair]
    fragment["a_start"], fragment["a_end"] = i - behind.a, i + run + ahead.a
    fragment["b_start"], fragment["b_end"] = j - behind.b, j + run + ahead.b
    fragment["matched"] = run + ahead.matched + behind.matched
    fragment["run"] = max(run, max(ahead.longest_run, behind.longest_run))
    fragment["score"] = fragment["best_part"] = score + ahead.score + behind.score
    # Set the run to 0, so that it cannot make the fragment sure, if the score for each symbol is
    # too low. Matches outside the run count half, since the breaks between them have cost
    # something.
    fragment["run"] *= 2 * fragment["score"] >= rule.min_score_per_symbol * (
        fragment["run"] + fragment["matched"]
    )
    sizes = a.document_size[pair], b.document_size[pair]
    whole, matched = rule.whole, fragment["matched"]
    if matched >= max(whole.inside_another, whole.share * min(sizes)) or (
        matched >= whole.of_both and matched == max(sizes) and whole.share <= 1
    ):
        fragment["run"] = WHOLE_TEXT


@inner_kernel
def _match_score(sides: Seeds, i: int, j: int, rule: Extension) -> float:
    """What matching positions `i` and `j` earns, in nats. The lower of their weights counts."""
    return float(
        rule.scale * WEIGHT_UNIT * min(sides.a.weights[unsigned(i)], sides.b.weights[unsigned(j)])
    )


@inner_kernel
def _walk(
    sides: Seeds,
    a: _Axis,
    b: _Axis,
    direction: int,
    evidence: float,
    rule: Extension,
    scratch: _Scratch,
) -> _Gain:
    """Extends a run in one `direction`, 1 or -1, and returns the best extension that it finds.

    `evidence` is the fragment's score so far. Each step takes the next symbol of side a, finds it
    on side b within `rule.reach` of the leading path, and makes a new path for each match. The walk
    stops when the leader has fallen too far below the best score. A step compares one window of
    side b, and tries each match against at most BEAM_WIDTH paths.
    """
    a_ids, b_ids, beam = sides.a.ids, sides.b.ids, scratch.beam
    start = beam[0]
    start["a"] = start["b"] = start["far"] = start["matched"] = 0
    start["run"] = start["longest_run"] = 0
    # All bits are set, so that no path matches the run itself or anything behind it.
    start["taken"], start["credit"] = -1, 0.0
    paths, leader = 1, 0
    best = _Gain(0, 0, 0, 0, 0.0)
    for step in range(1, a.max_steps + 1):
        lead = beam[unsigned(leader)]
        # A weak seed gets a smaller X-drop. Most such seeds are chance, and this ends them quickly.
        x_drop = min(rule.x_drop, rule.x_drop_share * (evidence + best.score))
        if lead["credit"] - rule.skip_cost * step < best.score - x_drop:
            break
        i = a.origin + step * direction
        symbol = a_ids[unsigned(i)]
        expected = lead["b"] + step - lead["a"]
        low = max(1, max(lead["b"] - rule.reach, lead["far"] - _TAKEN_BITS))
        high = min(b.max_steps, expected + rule.reach)
        in_run = lead["a"] == step - 1 and lead["run"] > 1 and expected <= b.max_steps
        if in_run and b_ids[unsigned(b.origin + expected * direction)] == symbol:
            low = high = expected  # a verbatim run goes on: there is no need to look around
        found = paths
        while low <= high:
            first = b.origin + low * direction
            matches = equal_lanes(b_ids, first, direction, high + 1 - low, symbol)
            while matches and found < len(beam):
                target = low + lowest_bit(matches)
                matches &= matches - 1
                earned = (
                    _match_score(sides, i, b.origin + target * direction, rule) + rule.skip_cost
                )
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
    """Writes to `beam[into]` the best continuation of any path to the match (step, target).

    `earned` is what the match adds to the credit. Returns False if no path may take it, because
    each has matched `target` already or has left it too far behind.
    """
    chosen, credit = -1, -np.inf
    for n in range(paths):
        path = beam[n]
        behind = path["far"] - target
        if behind >= 0 and (behind > _TAKEN_BITS or path["taken"] >> behind & 1):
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
    child["taken"] = parent["taken"] << advance if advance <= _TAKEN_BITS else 0
    child["taken"] |= 1 << (child["far"] - target)
    child["matched"] = parent["matched"] + 1
    contiguous = parent["a"] == step - 1 and parent["b"] == target - 1
    child["run"] = parent["run"] + 1 if contiguous else 1
    child["longest_run"] = max(parent["longest_run"], child["run"])
    child["credit"] = credit + earned
    return True


@inner_kernel
def _prune(beam: Records, paths: int) -> tuple[int, int]:
    """Drops the weakest paths until at most BEAM_WIDTH are left, all within `_BEAM_SLACK` of the
    best.

    Returns the number of paths and the index of the best.
    """
    while True:
        leader = weakest = 0
        highest = lowest = beam[0]["credit"]
        for n in range(1, paths):
            credit = beam[n]["credit"]
            leader, highest = n if credit > highest else leader, max(highest, credit)
            weakest, lowest = n if credit < lowest else weakest, min(lowest, credit)
        hopeless = lowest < highest - _BEAM_SLACK
        if paths <= BEAM_WIDTH and not hopeless:
            return paths, leader
        paths -= 1
        beam[weakest] = beam[paths]
