"""From the copies of a shingle to seeds: all pairs of them, unless the shingle is *crowded*.

The copies of a crowded shingle are each paired with a few representatives only. Seeds therefore
number at most a constant times the positions, even in a text that repeats one phrase.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, UInt8s
from retold.passages.candidates.grouping import LEVEL_BITS, Groups
from retold.passages.candidates.shingles import LEVEL_MASK
from retold.passages.layout import Table
from retold.passages.scopes import ANY_SERIES
from retold.runtime.kernel import inner_kernel, kernel

REPRESENTATIVES = 3
"""On each side, if there are two."""
NONE = -1
CROWDED = -1

SEED = np.dtype(
    [
        ("a", "i4"),  # two stretches
        ("b", "i4"),
        ("a_place", "i4"),  # in their documents
        ("b_place", "i4"),
        ("closeness", "u2"),  # how much it says for this pair, rather than for any two copies
        ("is_crowded", "?"),
        ("is_first_link", "?"),  # b's copy has no earlier partner, and a is its first later one
    ]
)


class Copies(NamedTuple):
    """Shingle s has the copies from `bounds[s]` to `bounds[s + 1]`, in the order of their ranks."""

    bounds: Int64s
    position: Int64s
    level: UInt8s
    stretch: Int64s
    place: Int64s

    @staticmethod
    def of(groups: Groups, table: Table) -> "Copies":
        position = groups.copies >> LEVEL_BITS
        stretch, place = table.locate(position)
        group = np.arange(len(groups.bounds) - 1).repeat(np.diff(groups.bounds))
        order = np.argsort(group << 32 | table.stretches["rank"][stretch], kind="stable")
        level = (groups.copies & LEVEL_MASK).astype(np.uint8)
        return Copies(groups.bounds, position[order], level, stretch[order], place[order])


class Pairing(NamedTuple):
    stretches: Records
    across: bool
    max_copies: int

    @property
    def surely_crowded(self) -> int:
        """So many copies are too many, however few pairs of them are compared."""
        return max(self.max_copies, 30) ** 2


def count_seeds(copies: Copies, pairing: Pairing) -> Int64s:
    """By shingle; or CROWDED."""
    counts = np.empty(len(copies.bounds) - 1, np.int64)
    _count(copies, pairing, pairing.surely_crowded, counts)
    return counts


def all_pairs(copies: Copies, pairing: Pairing, shingles: Int64s, count: int) -> Records:
    """The `count` seeds of these shingles."""
    seeds = np.empty(count + 1, SEED)
    _pair_all(copies, pairing, shingles, seeds)
    return seeds[:count]


def representatives(copies: Copies, pairing: Pairing, shingles: Int64s) -> Int64s:
    """For each of these shingles, the positions of its first copies from different series.

    A row ascends by rank, and is filled up with NONE.
    """
    chosen = np.full((len(shingles), REPRESENTATIVES * (1 + pairing.across)), NONE, np.int64)
    _choose(copies, pairing.stretches, shingles, chosen)
    return np.where(chosen == NONE, NONE, copies.position[chosen])


def pairs_with_representatives(
    copies: Int64s, chosen: Int64s, table: Table, pairing: Pairing
) -> Records:
    """`copies` are as in `Groups`, and each has its shingle's `representatives` in `chosen`."""
    positions = np.column_stack([copies >> LEVEL_BITS, chosen])
    stretch, place = table.locate(np.maximum(positions, 0))
    stretch[positions == NONE] = NONE
    seeds = np.empty(chosen.size + 1, SEED)
    return seeds[: _pair_chosen(stretch, place, copies & LEVEL_MASK, pairing, seeds)]


@inner_kernel
def _may_pair(pairing: Pairing, a: int, b: int) -> bool:
    """Of two stretches in one group."""
    first, second = pairing.stretches[a], pairing.stretches[b]
    if pairing.across and first["is_query"] == second["is_query"]:
        return False
    return bool(first["series"] != second["series"] or first["series"] == ANY_SERIES)


@inner_kernel
def _first_query(copies: Copies, pairing: Pairing, first: int, stop: int) -> int:
    """Across two sides, only the copies before this one are partners, and only of the rest."""
    while pairing.across and first < stop:
        if pairing.stretches[copies.stretch[first]]["is_query"]:
            break
        first += 1
    return first


@kernel
def _count(copies: Copies, pairing: Pairing, surely_crowded: int, counts: Int64s) -> None:
    """A shingle is crowded if its copies have over `max_copies - 1` partners on average.

    Repeats inside a document count towards that, since each would echo every match of the others.
    """
    documents = pairing.stretches["document"]
    for shingle in range(len(counts)):
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        middle = _first_query(copies, pairing, first, stop)
        room = (stop - first) * (pairing.max_copies - 1) if stop - first < surely_crowded else -1
        seeds = 0
        for later in range(middle, stop):
            if room < 0:
                break
            for earlier in range(first, middle if pairing.across else later):
                a, b = copies.stretch[later], copies.stretch[earlier]
                is_seed = _may_pair(pairing, a, b)
                seeds += is_seed
                room -= 2 * (is_seed or documents[a] == documents[b])
        counts[shingle] = CROWDED if room < 0 else seeds


@kernel
def _pair_all(copies: Copies, pairing: Pairing, shingles: Int64s, seeds: Records) -> None:
    count = 0
    for shingle in shingles:
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        middle = _first_query(copies, pairing, first, stop)
        # A longer shingle is sampled less often, and so stands for more.
        closeness = max((240 << 2 * copies.level[first]) // (stop - first), 1)
        for earlier in range(first, middle if pairing.across else stop):
            b, is_linked = copies.stretch[earlier], False
            for before in range(first, first if pairing.across else earlier):
                is_linked = is_linked or _may_pair(pairing, b, copies.stretch[before])
            for later in range(max(middle, earlier + 1), stop):
                if _may_pair(pairing, copies.stretch[later], b):
                    seed = seeds[count]
                    seed["a"], seed["a_place"] = copies.stretch[later], copies.place[later]
                    seed["b"], seed["b_place"] = b, copies.place[earlier]
                    seed["closeness"], seed["is_crowded"] = closeness, False
                    seed["is_first_link"] = not is_linked
                    is_linked = True
                    count += 1


@kernel
def _choose(copies: Copies, stretches: Records, shingles: Int64s, chosen: Int64s) -> None:
    for row in range(len(shingles)):
        count = side_begins = 0
        for copy in range(copies.bounds[shingles[row]], copies.bounds[shingles[row] + 1]):
            stretch = stretches[copies.stretch[copy]]
            is_wanted = count - side_begins < REPRESENTATIVES
            for other in chosen[row, side_begins:count]:
                taken = stretches[copies.stretch[other]]
                if taken["is_query"] != stretch["is_query"]:
                    side_begins, is_wanted = count, True
                    break
                is_wanted &= taken["series"] != stretch["series"] or taken["series"] == ANY_SERIES
            if is_wanted and count < chosen.shape[1]:
                chosen[row, count] = copy
                count += 1


@kernel
def _pair_chosen(
    stretch: Int64s, place: Int64s, level: Int64s, pairing: Pairing, seeds: Records
) -> int:
    """Column 0 is a copy, and the others are its representatives.

    The seed of two representatives is made in the row of the earlier.
    """
    count, ranks = 0, pairing.stretches["rank"]
    for row in range(len(level)):
        is_linked, is_chosen, own = level[row] > 0, False, (ranks[stretch[row, 0]], place[row, 0])
        for column in range(1, stretch.shape[1]):
            is_chosen |= stretch[row, column] == stretch[row, 0] and place[row, column] == own[1]
        for column in range(1, stretch.shape[1]):
            if stretch[row, column] == NONE:
                break
            other = ranks[stretch[row, column]], place[row, column]
            if other == own or not _may_pair(pairing, stretch[row, 0], stretch[row, column]):
                continue
            a, b = (column, 0) if other > own else (0, column)
            seed = seeds[count]
            seed["a"], seed["a_place"] = stretch[row, a], place[row, a]
            seed["b"], seed["b_place"] = stretch[row, b], place[row, b]
            # Most of a family share its short shingles, so the longest one that is shared decides.
            seed["closeness"], seed["is_crowded"] = 15 ** level[row], True
            seed["is_first_link"] = b == 0 and not is_linked
            is_linked = True
            count += b == 0 or not is_chosen
    return count
