"""Names the few printings that are worth comparing with each, so that a large family stays linear.

A printing's ancestors are the first to have its readings. So each pair of neighbouring words votes
for the first printings that hold it, and counts for more the fewer do. In a large family scanners
make the same errors by chance, so a holder's votes grow with all the rare readings that it shares.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int64s, UInt64s, bounds_of, partition
from retold.model.spans import Spans
from retold.reprints.differences import pair_key
from retold.reprints.periods import Periods
from retold.runtime.kernel import inner_kernel, kernel
from retold.runtime.searching import first_from
from retold.store.segment_list import SegmentList

MOST_CANDIDATES = 8
VOTES_A_READING = 4
LEAST_VOTES = 0.05
"""With fewer, a printing is not worth a closer look."""
KINSHIP = 4
"""The power to which the rare readings that two printings share multiply the votes."""
MOST_READINGS = 3_000_000
"""A family with more has a sample of them taken."""
_WORDS_A_READ = 300_000


def shortlists(segments: SegmentList, printings: Spans, periods: Periods) -> Int64s:
    """For each printing of one family, which come by date, a row of others; -1 fills it up."""
    count = len(printings.group)
    if count <= MOST_CANDIDATES + 1:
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
        others = np.roll(np.where(chosen < 0, -1, order[chosen]), dated, axis=0)
    is_later = np.isfinite(periods.start[others]) & (periods.start[others] >= periods.end[:, None])
    return np.where(is_later | (printings.group[others] == printings.group[:, None]), -1, others)


def _readings(segments: SegmentList, printings: Spans) -> Int64s:
    """Ascending and distinct: a word pair's hash in the high half, and its printing in the low."""
    lengths, found = printings.end - printings.start, []
    one_in = int(lengths.sum()) // MOST_READINGS + 1
    for some in partition(lengths, _WORDS_A_READ):
        rows = slice(some.start, some.stop)
        hashes = segments.words(Spans(*(column[rows] for column in printings)))
        readings = np.empty(len(hashes), np.int64)
        count = _list_readings(hashes, bounds_of(lengths[rows]), some.start, one_in, readings)
        found.append(readings[:count].copy())
    readings = np.concatenate(found)
    readings.sort()
    return readings.compress(np.diff(readings, prepend=-1) != 0)


@kernel
def _list_readings(
    hashes: UInt64s, bounds: Int64s, first: int, one_in: int, readings: Int64s
) -> int:
    count = 0
    for printing in range(len(bounds) - 1):
        for place in range(bounds[printing], bounds[printing + 1] - 1):
            key = np.int64(pair_key(hashes, place) >> np.uint64(33))
            readings[count] = key << 32 | first + printing
            count += key % one_in == 0
    return count


class _Lists(NamedTuple):
    """List n has the items from `bounds[n]` to `bounds[n + 1]`."""

    bounds: Int64s
    items: Int64s


class _Tally(NamedTuple):
    votes: Floats
    voted: Int64s
    weights: Floats
    """By reading, for those of the printing at hand."""


def most_voted(readings: Int64s, possible: Int64s, earliest: int) -> Int64s:
    """Printing p chooses among the first `possible[p]`, and always takes the `earliest`."""
    count = len(possible)
    holders = _Lists(
        np.flatnonzero(np.diff(readings >> 32, prepend=-1, append=-1)), readings & 0xFFFFFFFF
    )
    sizes = np.diff(holders.bounds)
    order = np.argsort(holders.items.astype(np.min_scalar_type(count)), kind="stable")
    own = _Lists(
        bounds_of(np.bincount(holders.items, minlength=count)),
        np.arange(len(sizes)).repeat(sizes)[order],
    )
    is_telling = ((sizes > 1) & (2 * sizes <= count))[own.items]
    telling = _Lists(bounds_of(is_telling)[own.bounds], own.items[is_telling])
    tally = _Tally(np.zeros(count), np.empty(count + 1, np.int64), np.zeros(len(sizes)))
    chosen = np.full((count, MOST_CANDIDATES), -1)
    _choose(holders, own, telling, possible, earliest, tally, chosen)
    return chosen


@kernel
def _choose(
    holders: _Lists,
    own: _Lists,
    telling: _Lists,
    possible: Int64s,
    earliest: int,
    tally: _Tally,
    chosen: Int64s,
) -> None:
    votes, weights = tally.votes, tally.weights
    for printing in range(len(chosen)):
        voted = tally.voted[
            : _vote(
                holders,
                own.items[_range(own, printing)],
                printing,
                possible[printing],
                earliest,
                tally,
            )
        ]
        for reading in telling.items[_range(telling, printing)]:
            weights[reading] = np.log(len(chosen) / len(holders.items[_range(holders, reading)]))
        for holder in voted:
            shared = 0.0
            for reading in (
                telling.items[_range(telling, holder)]
                if votes[holder] >= LEAST_VOTES
                else voted[:0]
            ):
                shared += weights[reading]
            votes[holder] *= (1 + shared) ** KINSHIP
        for place in range(min(len(voted), MOST_CANDIDATES)):
            best = _leader(votes, voted)
            chosen[printing, place], votes[best] = best, 0
        for holder in voted:
            votes[holder] = 0
        for reading in telling.items[_range(telling, printing)]:
            weights[reading] = 0


@inner_kernel
def _vote(
    holders: _Lists, readings: Int64s, printing: int, possible: int, earliest: int, tally: _Tally
) -> int:
    """Lists those that get a vote, and returns how many they are."""
    votes, voted, _ = tally
    count = int(printing != earliest)
    votes[earliest], voted[0] = np.inf if count else 0.0, earliest
    for reading in readings:
        own = holders.items[_range(holders, reading)]
        held = first_from(own, possible)
        for rank in range(min(held, VOTES_A_READING)):
            if own[rank] != printing:
                voted[count] = own[rank]
                count += votes[own[rank]] == 0
                votes[own[rank]] += 1 / (held * (rank + 1))
    return count


@inner_kernel
def _range(lists: _Lists, number: int) -> slice:
    return slice(lists.bounds[number], lists.bounds[number + 1])


@inner_kernel
def _leader(votes: Floats, voted: Int64s) -> int:
    best = voted[0]
    for other in voted:
        if votes[other] > votes[best] or (votes[other] == votes[best] and other < best):
            best = other
    return int(best)
