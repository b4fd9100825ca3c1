"""The fifth stage: all matching pairs of sets, or just enough of them to form the groups.

Sets are numbered in the order in which they are preferred, and a reference set comes last.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.duplicates.matching import Index, Scratch, find_matches
from retold.duplicates.postings import Postings, lists_met_by
from retold.model.arrays import Flags, Floats, Int32s, Int64s, partition
from retold.runtime.kernel import inner_kernel, kernel
from retold.runtime.workers import Workers

_PROBES_A_PART = 2_000
_PAIRS_A_CALL = 100_000
_LEAST_SHARE_TRIED = 0.25


class Pairs(NamedTuple):
    a: Int32s
    b: Int32s
    similarity: Floats

    @staticmethod
    def empty(count: int) -> "Pairs":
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
    index: Index
    probing: int
    """The sets before this one look for matches: all of them, or all but the references."""
    workers: Workers

    def all_pairs(self, limit: int, is_trial: bool) -> Pairs | None:
        """Each pair once, with a < b; or None, as soon as there are over `limit`.

        A trial also gives up once it looks set to pass the limit.
        """
        try:
            return self._probe(limit, is_trial, best_only=False)
        except _TooManyPairsError:
            return None

    def best_pairs(self) -> Pairs:
        """For each probing set, its most similar match; of equals, the first."""
        return self._probe(self.probing, is_trial=False, best_only=True)

    def claiming_pairs(self, transitive: bool) -> Pairs:
        """The pairs that decide the groups: at most one for each set, however large a group is.

        It uses up the index.
        """
        sets, postings = self.index.sets, self.index.postings
        pairs, closed_at = Pairs.empty(len(sets.sizes)), np.zeros(len(postings.stops), np.int32)
        count = _claim(
            self.index, self.probing, transitive, Scratch.for_sets(sets), closed_at, pairs
        )
        return pairs.take(slice(count))

    def _probe(self, limit: int, is_trial: bool, best_only: bool) -> Pairs:
        thread = threading.local()
        counts: list[int] = []

        def probe(part: range) -> Pairs:
            if not hasattr(thread, "scratch"):
                thread.scratch = Scratch.for_sets(self.index.sets)
                thread.pairs = Pairs.empty(_PAIRS_A_CALL + len(self.index.sets.sizes))
            found, first = [], part.start
            while first < part.stop:
                # Sets look for later ones, so the first tenth finds about a fifth of all pairs.
                share = min(_LEAST_SHARE_TRIED + 2 * first / self.probing, 1) if is_trial else 1
                if sum(counts) > share * limit:
                    raise _TooManyPairsError
                first, count = _collect(
                    self.index, first, part.stop, best_only, thread.scratch, thread.pairs
                )
                found.append(thread.pairs.take(np.arange(count)))
                counts.append(count)
            return Pairs.joined(found)

        probes = np.diff(self.index.postings.probe_bounds[: self.probing + 1])
        size = max(_PROBES_A_PART, int(probes.sum()) // 1000)
        pairs = Pairs.joined(self.workers.map(probe, partition(probes, size), "Comparing"))
        if len(pairs.a) > limit:
            raise _TooManyPairsError
        return pairs


@kernel
def _collect(
    index: Index,
    first: int,
    stop: int,
    best_only: bool,
    scratch: Scratch,
    pairs: Pairs,
) -> tuple[int, int]:
    """Stops early when `pairs` is nearly full. Returns the next set, and the pairs written."""
    count = 0
    for query in range(first, stop):
        if count > _PAIRS_A_CALL:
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
def _claim(
    index: Index,
    probing: int,
    transitive: bool,
    scratch: Scratch,
    closed_at: Int32s,
    pairs: Pairs,
) -> int:
    """Each set still free claims its free matches; if `transitive`, these then claim theirs.

    Claimed sets leave the lists, so the later members of a huge group meet almost nothing.
    """
    count, claimed = 0, scratch.claimed
    for keeper in range(probing):
        if claimed[keeper]:
            continue
        claimed[keeper] = True
        query, next_claimant = keeper, count
        while query >= 0:
            _unlist_claimed(index.postings, query, claimed, count, closed_at)
            for match in range(find_matches(index, query, keeper, scratch)):
                pairs.a[count], pairs.b[count] = query, scratch.found[match]
                pairs.similarity[count] = scratch.similarities[match]
                claimed[scratch.found[match]] = True
                count += 1
            query = pairs.b[next_claimant] if transitive and next_claimant < count else -1
            next_claimant += 1
    return count


@inner_kernel
def _unlist_claimed(
    postings: Postings, query: int, claimed: Flags, claims: int, closed_at: Int32s
) -> None:
    """Closes up the lists that `query` is about to scan, once an eighth of one may be claimed."""
    for probe_list in postings.probe_lists[
        postings.probe_bounds[query] : postings.probe_bounds[query + 1]
    ]:
        for which in lists_met_by(probe_list):
            stop = postings.starts[which]
            if 8 * (claims - closed_at[which]) <= postings.stops[which] - stop:
                continue
            for place in range(postings.starts[which], postings.stops[which]):
                postings.entries[stop] = postings.entries[place]
                stop += not claimed[postings.entries[place]["set"]]
            postings.stops[which], closed_at[which] = stop, claims
