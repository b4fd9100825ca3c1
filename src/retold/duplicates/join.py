"""The fifth stage: finds all matching pairs of sets, or just enough of them to form the groups.

Sets are numbered in the order in which they are preferred, and references come last.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.duplicates.matching import Index, Scratch, find_matches
from retold.duplicates.postings import Postings, lists_scanned_by
from retold.model.arrays import Flags, Floats, Int32s, Int64s, partition
from retold.runtime.kernel import inner_kernel, kernel
from retold.runtime.workers import Workers

_PROBES_PER_TASK = 2_000
_PAIRS_PER_CALL = 100_000
# A trial gives up only once it has found at least this share of its limit.
_LEAST_SHARE_TRIED = 0.25


class Pairs(NamedTuple):
    """Columns with a row for each matching pair, of sets or of documents."""

    a: Int32s
    b: Int32s
    similarity: Floats

    @staticmethod
    def empty(count: int) -> "Pairs":
        """Returns room for `count` pairs, not yet filled."""
        return Pairs(np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count))

    @staticmethod
    def joined(parts: Sequence["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(Pairs.empty(0), *parts, strict=True)))

    def take(self, rows: Int64s | Flags | slice) -> "Pairs":
        return Pairs(self.a[rows], self.b[rows], self.similarity[rows])


class _TooManyPairsError(Exception):
    pass


@dataclass(frozen=True)
class Join:
    """A similarity join over one index in memory."""

    index: Index
    probing: int
    """How many sets, from the first, look for matches. Any others are only there to be found."""
    workers: Workers

    def all_pairs(self, limit: int, is_trial: bool) -> Pairs | None:
        """Returns each matching pair once, with a < b; or None, as soon as there are over `limit`.

        A trial also gives up once the pairs found so far suggest that it will pass the limit.
        """
        try:
            return self._probe(limit, is_trial, best_only=False)
        except _TooManyPairsError:
            return None

    def best_pairs(self) -> Pairs:
        """Returns the most similar match of each probing set, or the first among equals."""
        return self._probe(self.probing, is_trial=False, best_only=True)

    def claiming_pairs(self, transitive: bool) -> Pairs:
        """Returns the pairs that decide the groups: at most one per set, however large a group is.

        It removes sets from the posting lists as it goes, so the index cannot be used again.
        """
        sets, postings = self.index.sets, self.index.postings
        pairs, compacted_at = Pairs.empty(len(sets.sizes)), np.zeros(len(postings.stops), np.int32)
        count = _claim_matches(
            self.index, self.probing, transitive, Scratch.for_sets(sets), compacted_at, pairs
        )
        return pairs.take(slice(count))

    def _probe(self, limit: int, is_trial: bool, best_only: bool) -> Pairs:
        """Looks for the matches of all probing sets, in threads. Raises if they pass `limit`."""
        thread = threading.local()
        counts: list[int] = []

        def probe(part: range) -> Pairs:
            if not hasattr(thread, "scratch"):
                thread.scratch = Scratch.for_sets(self.index.sets)
                thread.pairs = Pairs.empty(_PAIRS_PER_CALL + len(self.index.sets.sizes))
            found, first = [], part.start
            while first < part.stop:
                # Sets look for later ones, so the first tenth finds about a fifth of all pairs.
                share = min(_LEAST_SHARE_TRIED + 2 * first / self.probing, 1) if is_trial else 1
                if sum(counts) > share * limit:
                    raise _TooManyPairsError
                first, count = _collect_pairs(
                    self.index, first, part.stop, best_only, thread.scratch, thread.pairs
                )
                found.append(thread.pairs.take(np.arange(count)))
                counts.append(count)
            return Pairs.joined(found)

        probes = np.diff(self.index.postings.probe_bounds[: self.probing + 1])
        size = max(_PROBES_PER_TASK, int(probes.sum()) // 1000)
        pairs = Pairs.joined(self.workers.map(probe, partition(probes, size), "Comparing"))
        if len(pairs.a) > limit:
            raise _TooManyPairsError
        return pairs


@kernel
def _collect_pairs(
    index: Index,
    first: int,
    stop: int,
    best_only: bool,
    scratch: Scratch,
    pairs: Pairs,
) -> tuple[int, int]:
    """Writes to `pairs` the matches that the sets from `first` to `stop` have among later sets.

    With `best_only`, a set keeps only its most similar match. It stops early when `pairs` might not
    hold another set's matches. Returns the set to go on from, and the number of pairs written.
    """
    count = 0
    for query in range(first, stop):
        if count > _PAIRS_PER_CALL:
            return query, count
        for match in range(find_matches(index, query, query, scratch)):
            other, score = scratch.found[match], scratch.similarities[match]
            if best_only and match:
                if (score, -other) < (pairs.similarity[count - 1], -pairs.b[count - 1]):
                    continue
                count -= 1
            pairs.a[count], pairs.b[count], pairs.similarity[count] = query, other, score
            count += 1
    return stop, count


@kernel
def _claim_matches(
    index: Index,
    probing: int,
    transitive: bool,
    scratch: Scratch,
    compacted_at: Int32s,
    pairs: Pairs,
) -> int:
    """Groups the sets greedily without listing all pairs. Returns the number of `pairs` written.

    In order, each set that is not yet claimed claims its unclaimed matches. If `transitive`, these
    then claim theirs, breadth first, with `pairs` as the queue. Claimed sets leave the posting
    lists, so a group of n copies costs about n comparisons rather than n²/2.
    """
    count, claimed = 0, scratch.claimed
    for keeper in range(probing):
        if claimed[keeper]:
            continue
        claimed[keeper] = True
        query, next_claimant = keeper, count
        while query >= 0:
            _compact_lists(index.postings, query, claimed, count, compacted_at)
            for match in range(find_matches(index, query, keeper, scratch)):
                pairs.a[count], pairs.b[count] = query, scratch.found[match]
                pairs.similarity[count] = scratch.similarities[match]
                claimed[scratch.found[match]] = True
                count += 1
            query = pairs.b[next_claimant] if transitive and next_claimant < count else -1
            next_claimant += 1
    return count


@inner_kernel
def _compact_lists(
    postings: Postings, query: int, claimed: Flags, claims: int, compacted_at: Int32s
) -> None:
    """Removes claimed sets from the posting lists that `query` is about to scan.

    `claims` is the number of claims so far, and `compacted_at` has that number for when each list
    was last compacted. A list is left alone until an eighth of it may have been claimed since then.
    """
    for probe_list in postings.probe_lists[
        postings.probe_bounds[query] : postings.probe_bounds[query + 1]
    ]:
        for which in lists_scanned_by(probe_list):
            stop = postings.starts[which]
            if 8 * (claims - compacted_at[which]) <= postings.stops[which] - stop:
                continue
            for place in range(postings.starts[which], postings.stops[which]):
                postings.entries[stop] = postings.entries[place]
                stop += not claimed[postings.entries[place]["set"]]
            postings.stops[which], compacted_at[which] = stop, claims
