"""Tracks which words the links have claimed, so that each word belongs to one link at most."""

import numpy as np

from retold.editions.pairing import OVERLAP, UNPAIRED, positions_in
from retold.editions.retrieval import Stretches
from retold.editions.words import Editions
from retold.model.arrays import Flags, Int32s, Records
from retold.runtime.kernel import kernel

_LONGEST_GAP = 6


def claim(overlaps: Records, claimed: Flags, only_testing: bool = False) -> Flags:
    """Lets each overlap in turn claim its words, if all are free. Returns which overlaps could.

    `claimed` has a flag for each word, and is updated unless `only_testing` is set.
    """
    accepted = np.zeros(len(overlaps), np.bool_)
    _claim(overlaps, claimed, not only_testing, accepted)
    return accepted


def free_stretches(editions: Editions, claimed: Flags) -> tuple[Stretches, Stretches]:
    """Returns the runs of unclaimed words in a, and in b. No run crosses the edge of a piece."""
    # A run starts or ends wherever a word's flag differs from that of the word before.
    is_edge = np.append(claimed, True) != np.append(True, claimed)
    is_edge[editions.pieces] = True
    edges = np.flatnonzero(is_edge)
    is_free = ~claimed[edges[:-1]]
    start, end = edges[:-1][is_free], edges[1:][is_free]
    middle = start.searchsorted(editions.b_start)
    return Stretches(start[:middle], end[:middle]), Stretches(start[middle:], end[middle:])


def split_at_long_gaps(overlaps: Records, partner: Int32s) -> Records:
    """Splits overlaps at long gaps, which may hold text that belongs elsewhere.

    Each part keeps the evidence of the whole.
    """
    overlaps = overlaps[np.argsort(overlaps["a_start"])]
    # Lists every aligned pair of words (a, b), with the overlap that it lies in.
    a = positions_in(overlaps, "a")
    overlap_of = np.arange(len(overlaps)).repeat(overlaps["a_end"] - overlaps["a_start"])
    a, overlap_of = a[partner[a] != UNPAIRED], overlap_of[partner[a] != UNPAIRED]
    b = partner[a]
    # There is a break after pair n if one side then skips many more words than the other.
    is_wide = np.abs(np.diff(a) - np.diff(b)) > _LONGEST_GAP
    breaks = np.flatnonzero(is_wide & (np.diff(overlap_of) == 0))
    # Each break adds a start and an end. Overlaps are disjoint, so when both are sorted, the nth
    # start and the nth end bound the nth part.
    origin = np.concatenate([np.arange(len(overlaps)), overlap_of[breaks]])
    by_start = np.argsort(np.concatenate([overlaps["a_start"], a[breaks + 1]]))
    by_end = np.argsort(np.concatenate([overlaps["a_end"], a[breaks] + 1]))
    parts = np.empty(len(origin), OVERLAP)
    parts["evidence"] = overlaps["evidence"][origin[by_start]]
    for side, words in (("a", a), ("b", b)):
        start, end = f"{side}_start", f"{side}_end"
        parts[start] = np.concatenate([overlaps[start], words[breaks + 1]])[by_start]
        parts[end] = np.concatenate([overlaps[end], words[breaks] + 1])[by_end]
    return parts


@kernel
def _claim(overlaps: Records, claimed: Flags, taking: bool, accepted: Flags) -> None:
    """Fills `accepted` with whether all of each overlap's words are free when its turn comes.

    If `taking`, an accepted overlap marks its words in `claimed`. Of overlaps on the words 0-5, 4-8
    and 6-9, the first and third are then accepted. The cost is linear in the overlaps' lengths.
    """
    for n in range(len(overlaps)):
        a = claimed[overlaps[n]["a_start"] : overlaps[n]["a_end"]]
        b = claimed[overlaps[n]["b_start"] : overlaps[n]["b_end"]]
        accepted[n] = not (a.any() or b.any())
        if accepted[n] and taking:
            a[:] = True
            b[:] = True
