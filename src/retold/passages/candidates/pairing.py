"""From the copies of a shingle to seeds: all pairs of them, unless the shingle is *crowded*.

The copies of a crowded shingle are each paired with a few representatives only. Seeds therefore
number at most a constant times the positions, even in a text that repeats one phrase.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, bounds_of
from retold.passages.candidates.grouping import LEVEL_BITS, Groups
from retold.passages.candidates.runs import RUN, SEED
from retold.passages.candidates.shingles import LEVEL_MASK
from retold.passages.layout import Table, stretch_at
from retold.passages.scopes import ANY_SERIES
from retold.runtime.kernel import inner_kernel, kernel, unsigned

REPRESENTATIVES = 3
"""On each side, if there are two."""
NONE = -1
CROWDED = -1
_PLACE = 0xFFFFFFFF


class Copies(NamedTuple):
    """Shingle s has the copies from `bounds[s]` to `bounds[s + 1]`."""

    bounds: Int64s
    copy: Int64s
    """As in `Groups`."""
    stretch: Int32s
    order: Int64s
    """The stretch's rank above the place in the document. Of two copies, the higher is side a."""

    @staticmethod
    def of(groups: Groups, table: Table) -> "Copies":
        count = len(groups.copies)
        copies = Copies(*groups, np.empty(count, np.int32), np.empty(count, np.int64))
        _locate(copies, table)
        return copies


class Pairing(NamedTuple):
    stretches: Records
    across: bool
    max_copies: int
    surely_crowded: int
    """So many copies are too many, however few pairs of them are compared."""

    @staticmethod
    def of(table: Table, across: bool, max_copies: int) -> "Pairing":
        return Pairing(table.stretches, across, max_copies, max(max_copies, 30) ** 2)


def count_seeds(copies: Copies, pairing: Pairing) -> Int64s:
    """By shingle; or CROWDED. Puts the copies of those that have seeds in order."""
    counts = np.empty(len(copies.bounds) - 1, np.int64)
    _count(copies, pairing, counts)
    return counts


def all_pairs(
    copies: Copies, pairing: Pairing, shingles: Int64s, batches: int
) -> tuple[Records, Int64s]:
    """The SEED records of these shingles, by the batch of side a; and the batches' bounds."""
    first_links = np.empty(np.diff(copies.bounds)[shingles].max(initial=0), np.int64)
    sizes = np.zeros(batches, np.int64)
    _pair_all(copies, pairing, shingles, first_links, sizes, np.empty(0, SEED))
    seeds, bounds = np.empty(sizes.sum(), SEED), bounds_of(sizes)
    _pair_all(copies, pairing, shingles, first_links, bounds[:-1].copy(), seeds)
    return seeds, bounds


def representatives(copies: Copies, pairing: Pairing, shingles: Int64s) -> Int64s:
    """For each of these shingles, the positions of its first copies from different series.

    A row is in their order, and is filled up with NONE.
    """
    chosen = np.full((len(shingles), REPRESENTATIVES * (1 + pairing.across)), NONE, np.int64)
    _choose(copies, pairing, shingles, chosen)
    return np.where(chosen == NONE, NONE, copies.copy[chosen] >> LEVEL_BITS)


def pairs_with_representatives(
    copies: Int64s, chosen: Int64s, lengths: Int64s, table: Table, pairing: Pairing
) -> Records:
    """RUN records. Each row is a run of crowded copies, with its first one's `representatives`."""
    positions = np.column_stack([copies >> LEVEL_BITS, chosen])
    stretch, place = table.locate(np.maximum(positions, 0))
    stretch[positions == NONE] = NONE
    runs = np.empty(chosen.size + 1, RUN)
    return runs[: _pair_chosen(stretch, place, copies & LEVEL_MASK, lengths, pairing, runs)]


@kernel
def _locate(copies: Copies, table: Table) -> None:
    for n in range(len(copies.copy)):
        position = copies.copy[n] >> LEVEL_BITS
        copies.stretch[n] = number = stretch_at(table, position)
        stretch = table.stretches[unsigned(number)]
        place = position - table.bounds[unsigned(number)] + stretch["start"]
        copies.order[n] = np.int64(stretch["rank"]) << 32 | place


@inner_kernel
def _may_pair(pairing: Pairing, a: int, b: int) -> bool:
    """Of two stretches in one group."""
    first, second = pairing.stretches[unsigned(a)], pairing.stretches[unsigned(b)]
    if pairing.across and first["is_query"] == second["is_query"]:
        return False
    return bool(first["series"] != second["series"] or first["series"] == ANY_SERIES)


@inner_kernel
def _may_be_side_a(pairing: Pairing, stretch: int) -> bool:
    return not pairing.across or bool(pairing.stretches[unsigned(stretch)]["is_query"])


@kernel
def _count(copies: Copies, pairing: Pairing, counts: Int64s) -> None:
    """A shingle is crowded if its copies have over `max_copies - 1` partners on average.

    Repeats inside a document count towards that, since each would echo every match of the others.
    """
    stretches = pairing.stretches
    for shingle in range(len(counts)):
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        room, seeds = (stop - first) * (pairing.max_copies - 1), 0
        room = room if stop - first < pairing.surely_crowded else -1
        for later in range(first, stop):
            if room < 0:
                break
            a = copies.stretch[later]
            if _may_be_side_a(pairing, a):
                for b in copies.stretch[first : stop if pairing.across else later]:
                    is_seed = _may_pair(pairing, a, b)
                    is_repeat = stretches[a]["document"] == stretches[b]["document"]
                    seeds += is_seed
                    room -= 2 * (is_seed or (is_repeat and not pairing.across))
        counts[shingle] = CROWDED if room < 0 else seeds
        if counts[shingle] > 0:
            _sort(copies, first, stop)


@inner_kernel
def _sort(copies: Copies, first: int, stop: int) -> None:
    """By insertion: they are few, and those of each segment are in order already."""
    for unsorted in range(first + 1, stop):
        copy, stretch, order = (
            copies.copy[unsorted],
            copies.stretch[unsorted],
            copies.order[unsorted],
        )
        n = unsorted
        while n > first and copies.order[n - 1] > order:
            copies.copy[n], copies.stretch[n] = copies.copy[n - 1], copies.stretch[n - 1]
            copies.order[n] = copies.order[n - 1]
            n -= 1
        copies.copy[n], copies.stretch[n], copies.order[n] = copy, stretch, order


@kernel
def _pair_all(
    copies: Copies,
    pairing: Pairing,
    shingles: Int64s,
    first_links: Int64s,
    next_rows: Int64s,
    seeds: Records,
) -> None:
    """Writes each seed at the next row of its batch. Without room for any, it only counts them.

    `first_links` is for one shingle: by copy, the later one that is its first partner.
    """
    for shingle in shingles:
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        # A longer shingle is sampled less often, and so stands for more.
        closeness = max((240 << 2 * (copies.copy[first] & LEVEL_MASK)) // (stop - first), 1)
        for later in range(first, stop):
            a, first_links[later - first] = copies.stretch[later], NONE
            if not _may_be_side_a(pairing, a):
                continue
            batch = pairing.stretches[a]["batch"]
            row = next_rows[batch]
            for earlier in range(first, later):
                if not _may_pair(pairing, a, copies.stretch[unsigned(earlier)]):
                    continue
                if len(seeds):
                    seed, is_first = seeds[unsigned(row)], first_links[earlier - first] == NONE
                    seed["a_position"] = copies.copy[later] >> LEVEL_BITS
                    seed["b"] = copies.stretch[unsigned(earlier)]
                    seed["b_place"] = copies.order[unsigned(earlier)] & _PLACE
                    seed["closeness"], seed["is_first_link"] = closeness, is_first
                    first_links[earlier - first] = first_links[later - first] = later
                row += 1
            next_rows[batch] = row


@kernel
def _choose(copies: Copies, pairing: Pairing, shingles: Int64s, chosen: Int64s) -> None:
    for row in range(len(shingles)):
        first, stop = copies.bounds[shingles[row]], copies.bounds[shingles[row] + 1]
        count = side_begins = 0
        for side in range(1 + pairing.across):
            side_begins = count
            while count - side_begins < REPRESENTATIVES:
                best, taken = NONE, chosen[row, side_begins:count]
                for copy in range(first, stop):
                    if best == NONE or copies.order[unsigned(copy)] < copies.order[best]:
                        best = copy if _is_free(copies, pairing, copy, side, taken) else best
                if best == NONE:
                    break
                chosen[row, count] = best
                count += 1


@inner_kernel
def _is_free(copies: Copies, pairing: Pairing, copy: int, side: int, taken: Int64s) -> bool:
    """Whether it is on this side, and of a series that has no representative there yet."""
    stretch = pairing.stretches[copies.stretch[copy]]
    is_free = not pairing.across or stretch["is_query"] == side
    for other in taken:
        series = pairing.stretches[copies.stretch[other]]["series"]
        is_free &= other != copy and (series != stretch["series"] or series == ANY_SERIES)
    return bool(is_free)


@kernel
def _pair_chosen(
    stretch: Int64s, place: Int64s, level: Int64s, lengths: Int64s, pairing: Pairing, runs: Records
) -> int:
    """Column 0 is a copy, and the others are its representatives.

    The run of two representatives is made in the row of the earlier.
    """
    count, stretches = 0, pairing.stretches
    for row in range(len(level)):
        is_linked, is_chosen = level[row] > 0, False
        order = stretches[stretch[row, 0]]["rank"], place[row, 0]
        for column in range(1, stretch.shape[1]):
            is_chosen |= stretch[row, column] == stretch[row, 0] and place[row, column] == order[1]
        for column in range(1, stretch.shape[1]):
            if stretch[row, column] == NONE:
                break
            other = stretches[stretch[row, column]]["rank"], place[row, column]
            if other == order or not _may_pair(pairing, stretch[row, 0], stretch[row, column]):
                continue
            run, a, b = runs[count], column * (other > order), column * (other < order)
            run["a"], run["a_place"] = stretch[row, a], place[row, a]
            run["b"], run["b_place"] = stretch[row, b], place[row, b]
            # Most of a family share its short shingles, so the longest one that is shared decides.
            run["length"], run["closeness"] = lengths[row], lengths[row] << 4 * level[row]
            run["first_links"], run["is_crowded"] = lengths[row] * (b == 0 and not is_linked), True
            is_linked = True
            count += b == 0 or not is_chosen
    return count
