"""Which words the links have taken. Each word belongs to one link at most."""

import numpy as np

from retold.editions.pairing import OVERLAP, UNPAIRED, positions_in
from retold.editions.retrieval import Stretches
from retold.editions.words import Editions
from retold.model.arrays import Flags, Int32s, Records
from retold.runtime.kernel import kernel

_LONGEST_GAP = 6


def claim(overlaps: Records, claimed: Flags, only_testing: bool = False) -> Flags:
    """In turn, each overlap whose words are all free takes them. Returns which ones did."""
    accepted = np.zeros(len(overlaps), np.bool_)
    _claim(overlaps, claimed, not only_testing, accepted)
    return accepted


def free_stretches(editions: Editions, claimed: Flags) -> tuple[Stretches, Stretches]:
    is_edge = np.append(claimed, True) != np.append(True, claimed)
    is_edge[editions.pieces] = True
    edges = np.flatnonzero(is_edge)
    is_free = ~claimed[edges[:-1]]
    start, end = edges[:-1][is_free], edges[1:][is_free]
    middle = start.searchsorted(editions.b_start)
    return Stretches(start[:middle], end[:middle]), Stretches(start[middle:], end[middle:])


def unbroken(overlaps: Records, partner: Int32s) -> Records:
    """Cuts overlaps at long gaps, which may hold text that belongs elsewhere.

    Each part keeps the evidence of the whole.
    """
    overlaps = overlaps[np.argsort(overlaps["a_start"])]
    a = positions_in(overlaps, "a")
    owner = np.arange(len(overlaps)).repeat(overlaps["a_end"] - overlaps["a_start"])
    a, owner = a[partner[a] != UNPAIRED], owner[partner[a] != UNPAIRED]
    b = partner[a]
    is_wide = np.abs(np.diff(a) - np.diff(b)) > _LONGEST_GAP
    breaks = np.flatnonzero(is_wide & (np.diff(owner) == 0))
    whole = np.concatenate([np.arange(len(overlaps)), owner[breaks]])
    by_start = np.argsort(np.concatenate([overlaps["a_start"], a[breaks + 1]]))
    by_end = np.argsort(np.concatenate([overlaps["a_end"], a[breaks] + 1]))
    parts = np.empty(len(whole), OVERLAP)
    parts["evidence"] = overlaps["evidence"][whole[by_start]]
    for side, words in (("a", a), ("b", b)):
        start, end = f"{side}_start", f"{side}_end"
        parts[start] = np.concatenate([overlaps[start], words[breaks + 1]])[by_start]
        parts[end] = np.concatenate([overlaps[end], words[breaks] + 1])[by_end]
    return parts


@kernel
def _claim(overlaps: Records, claimed: Flags, taking: bool, accepted: Flags) -> None:
    for n in range(len(overlaps)):
        a = claimed[overlaps[n]["a_start"] : overlaps[n]["a_end"]]
        b = claimed[overlaps[n]["b_start"] : overlaps[n]["b_end"]]
        accepted[n] = not (a.any() or b.any())
        if accepted[n] and taking:
            a[:] = True
            b[:] = True
