"""What the order of the text says about a link: texts mostly go on where they left off."""

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.runtime.kernel import kernel

_NEARBY_WORDS = 300
_MOST_NEIGHBOURS = 64
_FADING = 0.8
_SKIPPING = 4.5
"""In nats, for passing over a sentence or so. A longer stretch costs only a little more."""


def fit(overlaps: Records, links: Records, edges: tuple[int, int], far: float) -> Floats:
    """How much cheaper the jumps between `links` become with each overlap among them.

    An overlap may be one of the links. `edges` are where the editions end, and `far` is the cost
    in nats of going anywhere.
    """
    ends = np.zeros(2, links.dtype)
    ends["a_start"] = ends["a_end"] = 0, edges[0]
    ends["b_start"] = ends["b_end"] = edges
    links = np.concatenate([ends[:1], links, ends[1:]])

    def jump(before: Records, after: Records) -> Floats:
        gaps = np.array([after[f"{side}_start"] - before[f"{side}_end"] for side in "ab"])
        costs = np.minimum(gaps.clip(0) / 2, _SKIPPING + np.log1p(gaps.clip(0) / 40))
        return np.where((gaps < 0).any(axis=0), far, np.minimum(costs.sum(axis=0), far))

    gain = np.zeros(len(overlaps))
    for start, end in (("a_start", "a_end"), ("b_start", "b_end")):
        ordered = links[np.argsort(links[start], kind="stable")]
        before = ordered[ordered[end].searchsorted(overlaps[start], "right") - 1]
        after = ordered[ordered[start].searchsorted(overlaps[end])]
        gain += jump(before, after) - jump(before, overlaps) - jump(overlaps, after)
    return gain / 2


def chain_support(overlaps: Records) -> Floats:
    """The evidence of the best runs of overlaps before and after each, fading with distance."""
    support = np.zeros(len(overlaps))
    starts, ends = (
        np.column_stack([overlaps[f"a_{e}"], overlaps[f"b_{e}"]]).astype(np.int64)
        for e in ("start", "end")
    )
    for first, last in ((starts, ends), (-ends, -starts)):
        order, carried = np.argsort(first[:, 0], kind="stable"), np.zeros(len(overlaps))
        _carry(first[order], last[order], overlaps["evidence"][order].astype(np.float64), carried)
        support[order] += carried
    return support


@kernel
def _carry(starts: Int64s, ends: Int64s, evidence: Floats, support: Floats) -> None:
    for n in range(len(evidence)):
        for earlier in range(max(n - _MOST_NEIGHBOURS, 0), n):
            a_gap, b_gap = starts[n, 0] - ends[earlier, 0], starts[n, 1] - ends[earlier, 1]
            if min(a_gap, b_gap) > -4 and a_gap + b_gap < _NEARBY_WORDS:
                closeness = _FADING / (1 + (abs(a_gap) + abs(b_gap)) / 30)
                support[n] = max(support[n], closeness * (support[earlier] + evidence[earlier]))
