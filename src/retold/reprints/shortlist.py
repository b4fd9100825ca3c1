"""Picks a few candidate parents for each printing, so that a large family is not quadratic.

A *reading* here is a word bigram, and its *holders* are the printings that have it. A printing's
ancestors are the first to hold its readings. So each reading votes for its first holders, and
counts for more the fewer it has. In a large family different scans make the same errors by chance,
so a holder's votes grow with all the rare readings that it shares with the printing.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int64s, UInt64s, bounds_of, partition
from retold.model.spans import Spans
from retold.reprints.differences import bigram_hash
from retold.reprints.periods import Periods
from retold.runtime.kernel import inner_kernel, kernel
from retold.runtime.searching import lower_bound
from retold.store.segment_list import SegmentList

MOST_CANDIDATES = 8
VOTES_PER_READING = 4
"""How many of a reading's first holders get a vote from it."""
LEAST_VOTES = 0.05
"""A holder with fewer votes is not worth counting shared readings for."""
RARE_READINGS_POWER = 4
"""Votes are multiplied by the weight of the shared rare readings, plus 1, to this power."""
MOST_READINGS = 3_000_000
"""A family with more words has its readings sampled by hash."""
_WORDS_PER_READ = 300_000


def shortlists(segments: SegmentList, printings: Spans, periods: Periods) -> Int64s:
    """Returns a row of candidate parents for each printing of one family, padded with -1.

    The printings must be in order of date. A candidate is never surely later, nor on the same page.
    """
    count = len(printings.group)
    if count <= MOST_CANDIDATES + 1:
        # In a small family, row n simply lists every number but n.
        others = np.arange(MOST_CANDIDATES) + (
            np.arange(MOST_CANDIDATES) >= np.arange(count)[:, None]
        )
        others[others >= count] = -1
    else:
        # The undated may be earlier than any, so they go first, and possible parents are a prefix.
        dated = int(np.isfinite(periods.start).sum())
        order = np.roll(np.arange(count), count - dated)
        possible = periods.start[:dated].searchsorted(periods.end[order]) + count - dated
        readings = _readings(segments, Spans(*(column[order] for column in printings)))
        chosen = most_voted(readings, possible, (count - dated) % count)
        # Translates the choices and their rows back into the order of dates.
        others = np.roll(np.where(chosen < 0, -1, order[chosen]), dated, axis=0)
    is_later = np.isfinite(periods.start[others]) & (periods.start[others] >= periods.end[:, None])
    return np.where(is_later | (printings.group[others] == printings.group[:, None]), -1, others)


def _readings(segments: SegmentList, printings: Spans) -> Int64s:
    """Returns each distinct pair of a reading and its holder, sorted.

    A pair has the bigram's hash in the high 32 bits, and the printing in the low.
    """
    lengths, found = printings.end - printings.start, []
    one_in = int(lengths.sum()) // MOST_READINGS + 1
    for batch in partition(lengths, _WORDS_PER_READ):
        rows = slice(batch.start, batch.stop)
        hashes = segments.words(Spans(*(column[rows] for column in printings)))
        readings = np.empty(len(hashes), np.int64)
        count = _list_readings(hashes, bounds_of(lengths[rows]), batch.start, one_in, readings)
        found.append(readings[:count].copy())
    readings = np.concatenate(found)
    readings.sort()
    return readings.compress(np.diff(readings, prepend=-1) != 0)


@kernel
def _list_readings(
    hashes: UInt64s, bounds: Int64s, first: int, one_in: int, readings: Int64s
) -> int:
    """Fills `readings` with the packed bigrams of the printings, and returns how many it wrote.

    `bounds` divides `hashes` into printings, which are numbered from `first`. Only a bigram whose
    hash is a multiple of `one_in` is kept, so that all printings sample the same ones. A printing
    of the words "a b c" gives "a b" and "b c". The cost is linear.
    """
    count = 0
    for printing in range(len(bounds) - 1):
        for place in range(bounds[printing], bounds[printing + 1] - 1):
            key = np.int64(bigram_hash(hashes, place) >> np.uint64(33))
            readings[count] = key << 32 | first + printing
            count += key % one_in == 0
    return count


class _Lists(NamedTuple):
    """List n has the items from `bounds[n]` to `bounds[n + 1]`."""

    bounds: Int64s
    items: Int64s


class _Tally(NamedTuple):
    """Scratch space for one printing's votes. `votes` and `weights` are 0 between printings."""

    votes: Floats
    voted: Int64s
    """The printings that have votes."""
    weights: Floats
    """The rarity of each reading that the current printing has, and 0 for the others."""


def most_voted(readings: Int64s, possible: Int64s, earliest: int) -> Int64s:
    """Returns for each printing the `MOST_CANDIDATES` others with most votes, padded with -1.

    Printing p chooses among the first `possible[p]`, and always takes the `earliest`.
    """
    count = len(possible)
    # `readings` is sorted by hash, so a reading's holders run from one change of hash to the next.
    holders = _Lists(
        np.flatnonzero(np.diff(readings >> 32, prepend=-1, append=-1)), readings & 0xFFFFFFFF
    )
    sizes = np.diff(holders.bounds)
    # Transposes those lists, to give each printing's readings.
    order = np.argsort(holders.items.astype(np.min_scalar_type(count)), kind="stable")
    readings_of = _Lists(
        bounds_of(np.bincount(holders.items, minlength=count)),
        np.arange(len(sizes)).repeat(sizes)[order],
    )
    # A reading is rare if it is shared, but by at most half of the family.
    is_rare = ((sizes > 1) & (2 * sizes <= count))[readings_of.items]
    rare_of = _Lists(bounds_of(is_rare)[readings_of.bounds], readings_of.items[is_rare])
    tally = _Tally(np.zeros(count), np.empty(count + 1, np.int64), np.zeros(len(sizes)))
    chosen = np.full((count, MOST_CANDIDATES), -1)
    _choose(holders, readings_of, rare_of, possible, earliest, tally, chosen)
    return chosen


@kernel
def _choose(
    holders: _Lists,
    readings_of: _Lists,
    rare_of: _Lists,
    possible: Int64s,
    earliest: int,
    tally: _Tally,
    chosen: Int64s,
) -> None:
    """Fills each printing's row of `chosen` with the holders that have most votes, the best first.

    `holders` lists the printings of each reading. `readings_of` and `rare_of` list all readings and
    the rare ones of each printing. The votes that `_vote` gives are multiplied as
    `RARE_READINGS_POWER` says. A printing costs one pass over its own readings, and one over the
    rare readings of each holder that has `LEAST_VOTES`.
    """
    votes, weights = tally.votes, tally.weights
    for printing in range(len(chosen)):
        readings = readings_of.items[_range(readings_of, printing)]
        count = _vote(holders, readings, printing, possible[printing], earliest, tally)
        voted = tally.voted[:count]
        for reading in rare_of.items[_range(rare_of, printing)]:
            weights[reading] = np.log(len(chosen) / len(holders.items[_range(holders, reading)]))
        for holder in voted:
            shared = 0.0
            for reading in (
                rare_of.items[_range(rare_of, holder)]
                if votes[holder] >= LEAST_VOTES
                else voted[:0]
            ):
                shared += weights[reading]
            votes[holder] *= (1 + shared) ** RARE_READINGS_POWER
        for place in range(min(len(voted), MOST_CANDIDATES)):
            best = _leader(votes, voted)
            chosen[printing, place], votes[best] = best, 0
        for holder in voted:
            votes[holder] = 0
        for reading in rare_of.items[_range(rare_of, printing)]:
            weights[reading] = 0


@inner_kernel
def _vote(
    holders: _Lists, readings: Int64s, printing: int, possible: int, earliest: int, tally: _Tally
) -> int:
    """Casts the votes of one printing's readings. Lists who got any, and returns their count.

    A reading with n holders among the first `possible` printings gives the first 1/n of a vote, the
    second 1/2n, and so on. The printing itself gets none.
    """
    votes, voted, _ = tally
    count = int(printing != earliest)
    votes[earliest], voted[0] = np.inf if count else 0.0, earliest
    for reading in readings:
        its_holders = holders.items[_range(holders, reading)]
        held = lower_bound(its_holders, possible)
        for rank in range(min(held, VOTES_PER_READING)):
            if its_holders[rank] != printing:
                voted[count] = its_holders[rank]
                count += votes[its_holders[rank]] == 0
                votes[its_holders[rank]] += 1 / (held * (rank + 1))
    return count


@inner_kernel
def _range(lists: _Lists, number: int) -> slice:
    return slice(lists.bounds[number], lists.bounds[number + 1])


@inner_kernel
def _leader(votes: Floats, voted: Int64s) -> int:
    """Returns the printing with most votes; of equals, the one with the lowest number."""
    best = voted[0]
    for other in voted:
        if votes[other] > votes[best] or (votes[other] == votes[best] and other < best):
            best = other
    return int(best)
