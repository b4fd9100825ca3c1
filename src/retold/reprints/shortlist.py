"""Names the few printings that are worth comparing with each, so that a large family stays linear.

A printing's ancestors are the first to have its readings. So each pair of neighbouring words votes
for the first printings that hold it, and counts for more the fewer do.
"""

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
    return readings[np.diff(readings, prepend=-1) != 0]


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


def most_voted(readings: Int64s, possible: Int64s, earliest: int) -> Int64s:
    """Printing p chooses among the first `possible[p]`, and always takes the `earliest`."""
    count, holders = len(possible), readings & 0xFFFFFFFF
    bounds = np.flatnonzero(np.diff(readings >> 32, prepend=-1, append=-1))
    order = np.argsort(holders.astype(np.min_scalar_type(count)), kind="stable")
    own = np.arange(len(bounds) - 1).repeat(np.diff(bounds))[order]
    chosen = np.full((count, MOST_CANDIDATES), -1)
    own_bounds, voted = bounds_of(np.bincount(holders, minlength=count)), np.empty(count, np.int64)
    _vote(holders, bounds, own, own_bounds, possible, earliest, np.zeros(count), voted, chosen)
    return chosen


@kernel
def _vote(
    holders: Int64s,
    bounds: Int64s,
    own: Int64s,
    own_bounds: Int64s,
    possible: Int64s,
    earliest: int,
    votes: Floats,
    voted: Int64s,
    chosen: Int64s,
) -> None:
    for printing in range(len(chosen)):
        count = int(printing != earliest)
        votes[earliest], voted[0] = np.inf if count else 0.0, earliest
        for reading in own[own_bounds[printing] : own_bounds[printing + 1]]:
            first = bounds[reading]
            held = first_from(holders[first : bounds[reading + 1]], possible[printing])
            for rank in range(min(held, VOTES_A_READING)):
                holder = holders[first + rank]
                if holder != printing:
                    voted[count] = holder
                    count += votes[holder] == 0
                    votes[holder] += 1 / (held * (rank + 1))
        for place in range(min(count, MOST_CANDIDATES)):
            best = _leader(votes, voted[:count])
            chosen[printing, place], votes[best] = best, 0
        for holder in voted[:count]:
            votes[holder] = 0


@inner_kernel
def _leader(votes: Floats, voted: Int64s) -> int:
    best = voted[0]
    for other in voted:
        if votes[other] > votes[best] or (votes[other] == votes[best] and other < best):
            best = other
    return int(best)
