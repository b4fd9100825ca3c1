"""Grows seeds into fragments: stretches that match closely, with edits and local reordering.

From a seed's verbatim run, a walk moves outwards along side a, one symbol at a time, and looks for
that symbol on side b near where the best path expects it. A match earns its surprise; reaching it
by anything but the next step costs (see `Extension`). A small beam of paths is kept, and the walk
ends where the best one peaked:

    a:  the quick brown fox   at dawn   jumps over the dog | and so to bed
    b:  the quick brown fox   jumps over the dog   at dawn | whereupon nothing

The work is linear in the length of the fragment, and a seed inside a fragment is skipped.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Records
from retold.passages.pieces import PIECE, WHOLE_TEXT
from retold.passages.presets import Extension
from retold.passages.seeds import REPRESENTATIVES
from retold.passages.sides import Seeds, Sides, StretchPairs, room_for_claims, stretch_pairs
from retold.passages.symbols import WEIGHT_UNIT
from retold.runtime.bits import lowest_bit
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.lanes import LANES, equal_lanes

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


class Allowance(NamedTuple):
    """By place on side a, where all is compared with all. Each may have only so many links."""

    much_copied: Flags
    spent: Int32s

    @staticmethod
    def of(size: int) -> "Allowance":
        return Allowance(np.zeros(size, np.bool_), np.zeros(size, np.int32))


class Links(NamedTuple):
    most: int
    strong: float
    """The score from which a fragment counts as a link."""
    allowance: Allowance
    """If it is empty, links are not counted."""


class _Scratch(NamedTuple):
    beam: Records
    shift_costs: Floats
    claimed: Int32s
    """By place in side b's stretch: side a's end of a fragment that covers it."""
    first: int
    spent: Int32s
    last_link: Int32s
    """By place on side a, from `first`: how much of its allowance is spent, and the latest link."""


def extend(sides: Sides, seeds: Seeds, rule: Extension, links: Links) -> tuple[Records, int]:
    """The fragments, and how many seeds were passed over because their place had enough links."""
    pairs = stretch_pairs(sides, seeds)
    first, stop = sides.a.bounds[[pairs.a.min(), pairs.a.max() + 1]].tolist()
    spent = links.allowance.spent
    scratch = _Scratch(
        np.zeros(2 * BEAM_WIDTH, _PATH),
        rule.shift_cost * _SHIFT_COSTS,
        room_for_claims(sides, pairs),
        first,
        spent[first:stop] if len(spent) else np.zeros(stop - first, np.int32),
        np.full(stop - first, -1, np.int32),
    )
    fragments = np.empty(len(seeds.a), PIECE)
    count, passed_over = _extend_seeds(sides, pairs, seeds, rule, links, scratch, fragments)
    return fragments[:count].copy(), passed_over


@kernel
def _extend_seeds(
    sides: Sides,
    pairs: StretchPairs,
    seeds: Seeds,
    rule: Extension,
    links: Links,
    scratch: _Scratch,
    fragments: Records,
) -> tuple[int, int]:
    count = passed_over = 0
    claimed, first = scratch.claimed, scratch.first
    for pair in range(len(pairs.a)):
        a, b, own = pairs.a[pair], pairs.b[pair], range(pairs.bounds[pair], pairs.bounds[pair + 1])
        origin = sides.b.bounds[b]
        for seed in own:
            claimed[seeds.b[seed] - origin] = 0
        for seed in own:
            i, j = wide(seeds.a[seed]), wide(seeds.b[seed])
            if claimed[j - origin] > i or sides.a.ids[i] != sides.b.ids[j]:
                continue
            if scratch.spent[i - first] >= links.most and scratch.last_link[i - first] != b:
                passed_over += 1
                continue
            fragment = fragments[count]
            fragment["a"], fragment["b"] = a, b
            _grow(sides, i, j, rule, scratch, fragment)
            for place in range(fragment["b_start"] - origin, fragment["b_end"] - origin):
                claimed[place] = max(claimed[place], fragment["a_end"])
            if len(links.allowance.spent) and fragment["score"] >= links.strong:
                _count_link(fragment, links, scratch)
            count += fragment["score"] >= rule.keep or fragment["run"] >= rule.sure_run
    return count, passed_over


@inner_kernel
def _count_link(fragment: Records, links: Links, scratch: _Scratch) -> None:
    """Imperfect reprints share their slips too, and those rare shingles would link all to all.

    So each place has an allowance of links, and a few use it up if the passage is much copied.
    """
    start, end = fragment["a_start"], fragment["a_end"]
    crowded = 0
    for place in range(start, end):
        crowded += links.allowance.much_copied[place]
    price = -(-links.most // REPRESENTATIVES) if 4 * crowded > end - start else 1
    for place in range(start - scratch.first, end - scratch.first):
        if scratch.last_link[place] != fragment["b"]:
            scratch.last_link[place] = fragment["b"]
            scratch.spent[place] += price


@inner_kernel
def _grow(
    sides: Sides, i: int, j: int, rule: Extension, scratch: _Scratch, fragment: Records
) -> None:
    a_ids, b_ids = sides.a.ids, sides.b.ids
    a_low, a_high = sides.a.bounds[fragment["a"]], sides.a.bounds[fragment["a"] + 1]
    b_low, b_high = sides.b.bounds[fragment["b"]], sides.b.bounds[fragment["b"] + 1]
    while i > a_low and j > b_low and a_ids[i - 1] == b_ids[j - 1]:
        i, j = i - 1, j - 1
    b_high = min(b_high, i) if sides.same else b_high
    run, score = 0, 0.0
    while i + run < a_high and j + run < b_high and a_ids[i + run] == b_ids[j + run]:
        score += _worth(sides, i + run, j + run, rule)
        run += 1

    a, b = _Way(i + run - 1, a_high - i - run), _Way(j + run - 1, b_high - j - run)
    ahead = _walk(sides, a, b, wide(1), score, rule, scratch)
    a_low = max(a_low, j + run + ahead.b) if sides.same else a_low
    a, b = _Way(i, i - a_low), _Way(j, j - b_low)
    behind = _walk(sides, a, b, wide(-1), score + ahead.score, rule, scratch)

    fragment["a_start"], fragment["a_end"] = i - behind.a, i + run + ahead.a
    fragment["b_start"], fragment["b_end"] = j - behind.b, j + run + ahead.b
    fragment["matched"] = run + ahead.matched + behind.matched
    fragment["run"] = max(run, max(ahead.longest_run, behind.longest_run))
    fragment["score"] = fragment["best_part"] = score + ahead.score + behind.score

    sizes = sides.a.document_size[fragment["a"]], sides.b.document_size[fragment["b"]]
    whole, matched = rule.whole, fragment["matched"]
    if matched >= max(whole.inside_another, whole.share * min(sizes)) or (
        matched >= whole.of_both and matched == max(sizes) and whole.share <= 1
    ):
        fragment["run"] = WHOLE_TEXT


@inner_kernel
def _worth(sides: Sides, i: int, j: int, rule: Extension) -> float:
    return float(
        rule.scale * WEIGHT_UNIT * min(sides.a.weights[unsigned(i)], sides.b.weights[unsigned(j)])
    )


@inner_kernel
def _walk(
    sides: Sides,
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
