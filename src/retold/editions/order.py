"""Scores a link by its position among other links, since editions mostly keep the same order."""

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.runtime.kernel import kernel

NEARBY_WORDS = 300
_MOST_NEIGHBOURS = 64
_FADING = 0.8
_SKIP_COST = 4.5
"""The cost in nats of skipping a sentence or so. A longer stretch costs only a little more."""


def fit(overlaps: Records, links: Records, edges: tuple[int, int], jump_cost: float) -> Floats:
    """Returns for each overlap how many nats it saves on the jumps between `links`.

    That is the cost of jumping from the link before it to the link after it, less the cost of going
    by way of the overlap; averaged over the orders of the two editions. An overlap may be one of
    the links. `edges` are the positions where the editions end. `jump_cost` is the cost of a jump
    to anywhere, backwards too, and no jump costs more.
    """
    # Empty links at the start and the end give every overlap a neighbour on both sides.
    ends = np.zeros(2, links.dtype)
    ends["a_start"] = ends["a_end"] = 0, edges[0]
    ends["b_start"] = ends["b_end"] = edges
    links = np.concatenate([ends[:1], links, ends[1:]])

    def jump(before: Records, after: Records) -> Floats:
        gaps = np.array([after[f"{side}_start"] - before[f"{side}_end"] for side in "ab"])
        costs = np.minimum(gaps.clip(0) / 2, _SKIP_COST + np.log1p(gaps.clip(0) / 40))
        return np.where((gaps < 0).any(axis=0), jump_cost, np.minimum(costs.sum(axis=0), jump_cost))

    gain = np.zeros(len(overlaps))
    for start, end in (("a_start", "a_end"), ("b_start", "b_end")):
        ordered = links[np.argsort(links[start], kind="stable")]
        # The last link that ends before each overlap, and the first that starts after it.
        before = ordered[ordered[end].searchsorted(overlaps[start], "right") - 1]
        after = ordered[ordered[start].searchsorted(overlaps[end])]
        gain += jump(before, after) - jump(before, overlaps) - jump(overlaps, after)
    return gain / 2


def chain_support(overlaps: Records) -> Floats:
    """Returns the evidence of the best chains of overlaps before and after each overlap.

    Evidence fades with distance, and an overlap's own is not counted.
    """
    support = np.zeros(len(overlaps))
    starts, ends = (
        np.column_stack([overlaps[f"a_{e}"], overlaps[f"b_{e}"]]).astype(np.int64)
        for e in ("start", "end")
    )
    # Negated positions mirror the texts, so the same kernel finds the chains that follow.
    for first, last in ((starts, ends), (-ends, -starts)):
        order, carried = np.argsort(first[:, 0], kind="stable"), np.zeros(len(overlaps))
        _support_from_earlier(
            first[order], last[order], overlaps["evidence"][order].astype(np.float64), carried
        )
        support[order] += carried
    return support


@kernel
def _support_from_earlier(starts: Int64s, ends: Int64s, evidence: Floats, support: Floats) -> None:
    """Fills `support` with the faded evidence of the best chain that leads up to each overlap.

    `starts` and `ends` have a column for each edition, and are sorted by the start in a. Of three
    overlaps that touch, each with evidence 10, the second gets 0.8 × 10 = 8, and the third 0.8 × (8
    + 10). Each looks back at `_MOST_NEIGHBOURS` others at most, so the cost is linear.
    """
    for n in range(len(evidence)):
        for earlier in range(max(n - _MOST_NEIGHBOURS, 0), n):
            a_gap, b_gap = starts[n, 0] - ends[earlier, 0], starts[n, 1] - ends[earlier, 1]
            if min(a_gap, b_gap) > -4 and a_gap + b_gap < NEARBY_WORDS:
                closeness = _FADING / (1 + (abs(a_gap) + abs(b_gap)) / 30)
                support[n] = max(support[n], closeness * (support[earlier] + evidence[earlier]))
