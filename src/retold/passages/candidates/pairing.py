"""Turns the copies of each shingle into seeds: all pairs of them, unless the shingle is *frequent*.

A shingle is frequent if pairing all its copies would exceed `max_copies`. Each of its copies is
then paired with only a few *representatives*. So there are at most a constant number of seeds for
each position, even in a text that repeats one phrase.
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
"""How many a frequent shingle has. A search across two sets has this many in each."""
NONE = -1
FREQUENT = -1
_PLACE = 0xFFFFFFFF


class Copies(NamedTuple):
    """Shingle s has the copies from `bounds[s]` to `bounds[s + 1]`."""

    bounds: Int64s
    copy: Int64s
    """Each is `position << LEVEL_BITS | level`, as in `Groups`."""
    stretch: Int32s
    order: Int64s
    """Each is `rank of the stretch << 32 | place in the document`. The higher of two is side a."""

    @staticmethod
    def of(groups: Groups, table: Table) -> "Copies":
        count = len(groups.copies)
        copies = Copies(*groups, np.empty(count, np.int32), np.empty(count, np.int64))
        _locate(copies, table)
        return copies


class Pairing(NamedTuple):
    """The rules for which copies are paired."""

    stretches: Records
    across: bool
    max_copies: int
    surely_frequent: int
    """A shingle with this many copies is frequent, however few pairs of them may be compared."""

    @staticmethod
    def of(table: Table, across: bool, max_copies: int) -> "Pairing":
        return Pairing(table.stretches, across, max_copies, max(max_copies, 30) ** 2)


def count_seeds(copies: Copies, pairing: Pairing) -> Int64s:
    """For each shingle, how many seeds it gives, or FREQUENT. Also sorts the copies of those with
    seeds."""
    counts = np.empty(len(copies.bounds) - 1, np.int64)
    _count_seeds(copies, pairing, counts)
    return counts


def all_pairs(
    copies: Copies, pairing: Pairing, shingles: Int64s, batches: int
) -> tuple[Records, Int64s]:
    """The SEED records of these shingles, sorted by the batch of side a; and the batches'
    bounds."""
    first_links = np.empty(np.diff(copies.bounds)[shingles].max(initial=0), np.int64)
    sizes = np.zeros(batches, np.int64)
    # The first call only counts each batch's seeds, so that the second knows where to write.
    _pair_all(copies, pairing, shingles, first_links, sizes, np.empty(0, SEED))
    seeds, bounds = np.empty(sizes.sum(), SEED), bounds_of(sizes)
    _pair_all(copies, pairing, shingles, first_links, bounds[:-1].copy(), seeds)
    return seeds, bounds


def representatives(copies: Copies, pairing: Pairing, shingles: Int64s) -> Int64s:
    """For each of these shingles, a row with the positions of its representatives.

    They are its first copies in `Copies.order` that come from different series. NONE fills up the
    row.
    """
    chosen = np.full((len(shingles), REPRESENTATIVES * (1 + pairing.across)), NONE, np.int64)
    _choose_representatives(copies, pairing, shingles, chosen)
    return np.where(chosen == NONE, NONE, copies.copy[chosen] >> LEVEL_BITS)


def pairs_with_representatives(
    copies: Int64s, chosen: Int64s, lengths: Int64s, table: Table, pairing: Pairing
) -> Records:
    """The RUN records that pair runs of frequent shingles with their representatives.

    Run n starts at `copies[n]` and has `lengths[n]` seeds. `chosen[n]` has the representatives of
    its first shingle.
    """
    positions = np.column_stack([copies >> LEVEL_BITS, chosen])
    stretch, place = table.locate(np.maximum(positions, 0))
    stretch[positions == NONE] = NONE
    runs = np.empty(chosen.size + 1, RUN)
    return runs[: _pair_chosen(stretch, place, copies & LEVEL_MASK, lengths, pairing, runs)]


@kernel
def _locate(copies: Copies, table: Table) -> None:
    """Fills in `copies.stretch` and `copies.order` from each copy's position."""
    for n in range(len(copies.copy)):
        position = copies.copy[n] >> LEVEL_BITS
        copies.stretch[n] = number = stretch_at(table, position)
        stretch = table.stretches[unsigned(number)]
        place = position - table.bounds[unsigned(number)] + stretch["start"]
        copies.order[n] = np.int64(stretch["rank"]) << 32 | place


@inner_kernel
def _may_pair(pairing: Pairing, a: int, b: int) -> bool:
    """Whether stretches `a` and `b`, which are of one group, may be compared."""
    first, second = pairing.stretches[unsigned(a)], pairing.stretches[unsigned(b)]
    if pairing.across and first["is_query"] == second["is_query"]:
        return False
    return bool(first["series"] != second["series"] or first["series"] == ANY_SERIES)


@inner_kernel
def _may_be_side_a(pairing: Pairing, stretch: int) -> bool:
    return not pairing.across or bool(pairing.stretches[unsigned(stretch)]["is_query"])


@kernel
def _count_seeds(copies: Copies, pairing: Pairing, counts: Int64s) -> None:
    """Fills `counts` with the number of seeds that each shingle gives, or FREQUENT.

    A shingle is frequent if its copies have over `max_copies - 1` partners on average. With
    `max_copies` 30, one copy in each of 30 documents gives 435 seeds, and 31 copies are frequent.
    Repeats inside a document count as partners, since each would repeat every match of the others.
    The time is quadratic in a shingle's copies, but `surely_frequent` bounds those.
    """
    stretches = pairing.stretches
    for shingle in range(len(counts)):
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        # The budget is the sum of all copies' partners, so each pair takes two from it.
        budget, seeds = (stop - first) * (pairing.max_copies - 1), 0
        budget = budget if stop - first < pairing.surely_frequent else -1
        for later in range(first, stop):
            if budget < 0:
                break
            a = copies.stretch[later]
            if _may_be_side_a(pairing, a):
                for b in copies.stretch[first : stop if pairing.across else later]:
                    is_seed = _may_pair(pairing, a, b)
                    is_repeat = stretches[a]["document"] == stretches[b]["document"]
                    seeds += is_seed
                    budget -= 2 * (is_seed or (is_repeat and not pairing.across))
        counts[shingle] = FREQUENT if budget < 0 else seeds
        if counts[shingle] > 0:
            _sort_copies(copies, first, stop)


@inner_kernel
def _sort_copies(copies: Copies, first: int, stop: int) -> None:
    """Sorts one shingle's copies by `order`.

    Insertion sort suits them: they are few, and those of each segment are in order already.
    """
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
    """Writes a seed for each allowed pair of copies of these shingles.

    Three copies x < y < z give the seeds (y, x), (z, x) and (z, y). A seed goes to row
    `next_rows[batch of side a]`, which then advances. If `seeds` is empty, the rows only advance,
    which counts the seeds. `first_links` is scratch for one shingle: it is NONE for each copy that
    has no partner yet. The time is quadratic in a shingle's copies.
    """
    for shingle in shingles:
        first, stop = copies.bounds[shingle], copies.bounds[shingle + 1]
        # The fewer copies a shingle has, the more it says for one pair. A longer shingle is sampled
        # less often, and so counts four times as much for each level.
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
def _choose_representatives(
    copies: Copies, pairing: Pairing, shingles: Int64s, chosen: Int64s
) -> None:
    """Fills each row of `chosen` with the indexes of the copies that represent one shingle.

    Each is the lowest copy in `order` that `_is_eligible` allows. In a search across two sets, the
    references are chosen first and then the queries. It takes one pass over the shingle's copies
    for each representative.
    """
    for row in range(len(shingles)):
        first, stop = copies.bounds[shingles[row]], copies.bounds[shingles[row] + 1]
        count = side_begins = 0
        for side in range(1 + pairing.across):
            side_begins = count
            while count - side_begins < REPRESENTATIVES:
                best, taken = NONE, chosen[row, side_begins:count]
                for copy in range(first, stop):
                    if best == NONE or copies.order[unsigned(copy)] < copies.order[best]:
                        best = copy if _is_eligible(copies, pairing, copy, side, taken) else best
                if best == NONE:
                    break
                chosen[row, count] = best
                count += 1


@inner_kernel
def _is_eligible(copies: Copies, pairing: Pairing, copy: int, side: int, taken: Int64s) -> bool:
    """Whether `copy` is in the set `side` (1 for queries), and of a series not yet `taken`."""
    stretch = pairing.stretches[copies.stretch[copy]]
    is_eligible = not pairing.across or stretch["is_query"] == side
    for other in taken:
        series = pairing.stretches[copies.stretch[other]]["series"]
        is_eligible &= other != copy and (series != stretch["series"] or series == ANY_SERIES)
    return bool(is_eligible)


@kernel
def _pair_chosen(
    stretch: Int64s, place: Int64s, level: Int64s, lengths: Int64s, pairing: Pairing, runs: Records
) -> int:
    """Fills `runs` with a run between each copy and each of its representatives. Returns how many.

    In `stretch` and `place`, column 0 is a copy and the others are its representatives. The run
    between two representatives would come up in both their rows, and is kept only in that of the
    earlier. The time is constant for each row.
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
            # The columns of the two sides: whichever is later in the order is side a.
            run, a, b = runs[count], column * (other > order), column * (other < order)
            run["a"], run["a_place"] = stretch[row, a], place[row, a]
            run["b"], run["b_place"] = stretch[row, b], place[row, b]
            # Most of a family share its short shingles, so each level counts 16 times as much: the
            # longest shingle that is shared decides.
            run["length"], run["closeness"] = lengths[row], lengths[row] << 4 * level[row]
            run["first_links"], run["is_frequent"] = lengths[row] * (b == 0 and not is_linked), True
            is_linked = True
            count += b == 0 or not is_chosen
    return count
