"""Joins fragments into passages, across gaps too wide for extension and across moved sentences."""

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.rules import Joining
from retold.runtime.kernel import inner_kernel, kernel

# Bounds the work for each fragment where one place matches a great many others.
_MAX_OPEN = 128
_SORT_FIELDS = ("a", "b", "a_start", "b_start")


def _in_order(fragments: Records) -> Records:
    """Sorted by pair, then along side a."""
    # Big-endian bytes sort as the numbers do. One such key lets the sort use the order that the
    # fragments nearly have already, which `lexsort` would undo in its first pass.
    keys = np.empty((len(fragments), len(_SORT_FIELDS)), ">u4")
    for column, name in enumerate(_SORT_FIELDS):
        keys[:, column] = fragments[name]
    return fragments.take(keys.view(f"S{4 * len(_SORT_FIELDS)}").ravel().argsort(kind="stable"))


def join(fragments: Records, rule: Joining) -> Records:
    """Merges the fragments that belong together, and returns the resulting FRAGMENT records."""
    fragments = _in_order(fragments)
    # A join can bring a third fragment within reach, so sweep until nothing changes.
    while (count := _sweep(fragments, rule, np.empty(_MAX_OPEN, np.int64))) < len(fragments):
        fragments = _in_order(fragments[:count])
    return fragments


@kernel
def _sweep(fragments: Records, rule: Joining, open_passages: Int64s) -> int:
    """One greedy pass that adds each fragment to the passage that it joins most cheaply.

    Fragments are sorted by pair and along side a. A passage is *open* until the sweep is more than
    `rule.a_gap` past its end. A fragment that joins none starts a passage. The passages overwrite
    the front of `fragments`, and their count is returned. Each fragment is tried against at most
    `len(open_passages)` of them.

    For example, words 0–20 and 25–40 of side a become one passage, 0–40, if they are near each
    other on side b too, and each scores more than the gaps cost.
    """
    count = opened = 0
    for n in range(len(fragments)):
        fragment = fragments[n]
        still_open, chosen, cheapest = 0, -1, np.inf
        for slot in range(opened):
            passage = fragments[open_passages[slot]]
            same_pair = passage["a"] == fragment["a"] and passage["b"] == fragment["b"]
            if same_pair and fragment["a_start"] - passage["a_end"] <= rule.a_gap:
                cost = _join_cost(passage, fragment, rule)
                if cost < cheapest:
                    chosen, cheapest = open_passages[slot], cost
                open_passages[still_open] = open_passages[slot]
                still_open += 1
        opened = still_open
        if chosen >= 0:
            _absorb(fragments, chosen, fragment, cheapest, rule)
            continue
        fragments[count] = fragment
        opened = min(opened + 1, len(open_passages))
        open_passages[opened - 1] = count
        count += 1
    return count


@inner_kernel
def _join_cost(passage: Records, fragment: Records, rule: Joining) -> float:
    """What joining `fragment` to `passage` costs, or infinity if they do not belong together.

    Each of the two must score more than the cost. `fragment` starts no earlier on side a.
    """
    b_start = min(passage["b_start"], fragment["b_start"])
    b_end = max(passage["b_end"], fragment["b_end"])
    if fragment["a"] == fragment["b"] and b_end > passage["a_start"]:
        return np.inf  # inside one stretch, the sides would overlap
    a_gap = fragment["a_start"] - min(passage["a_end"], fragment["a_end"])
    b_gap = max(passage["b_start"], fragment["b_start"]) - min(passage["b_end"], fragment["b_end"])
    if a_gap < 0 and b_gap < 0:
        return 0.0  # they overlap on both sides: two alignments of the same text
    if b_gap > rule.b_gap or max(passage["b_end"] - fragment["b_start"], -a_gap) > rule.max_move:
        return np.inf
    shorter_span = min(
        max(passage["a_end"], fragment["a_end"]) - passage["a_start"], b_end - b_start
    )
    surplus = passage["matched"] + fragment["matched"] - shorter_span
    if 2 * surplus > min(passage["matched"], fragment["matched"]):
        return np.inf  # the same words matched twice: a second copy, not a continuation
    cost = rule.join_cost + rule.gap_cost * (max(a_gap, 0) + max(b_gap, 0))
    return cost if cost < min(passage["score"], fragment["score"]) else np.inf


@inner_kernel
def _absorb(fragments: Records, into: int, fragment: Records, cost: float, rule: Joining) -> None:
    """Merges `fragment` into the passage `fragments[into]`.

    The score is that of the stronger, plus the share of the weaker that is new on side a, less
    `cost` if that leaves a gain.
    """
    passage = fragments[into]
    weaker = fragment if fragment["score"] <= passage["score"] else passage
    shared = max(min(passage["a_end"], fragment["a_end"]) - fragment["a_start"], 0)
    new_share = 1 - shared / (weaker["a_end"] - weaker["a_start"])
    if cost == 0 and new_share * weaker["score"] < rule.join_cost / 2:
        # The weaker alignment adds next to nothing, so it must not move the ends.
        if fragment["score"] > passage["score"]:
            fragments[into] = fragment
        return
    passage["matched"] += fragment["matched"] - (1 - new_share) * weaker["matched"]
    gain = max(new_share * weaker["score"] - cost, 0)
    passage["score"] = max(passage["score"], fragment["score"]) + gain
    passage["run"] = max(passage["run"], fragment["run"])
    passage["best_part"] = max(passage["best_part"], fragment["best_part"])
    passage["a_end"] = max(passage["a_end"], fragment["a_end"])
    passage["b_start"] = min(passage["b_start"], fragment["b_start"])
    passage["b_end"] = max(passage["b_end"], fragment["b_end"])
