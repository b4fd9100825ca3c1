"""The common part of all evidence that starts from seeds: fetching them, and the symbols at them.

Side a is a task's own stretches. Side b is read in place, one segment at a time, and only where
there are seeds. So the work follows the seeds, and not the size of the corpus.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, concatenated
from retold.passages.candidates.limit import within_limit
from retold.passages.candidates.runs import RUN, SEED, runs_of
from retold.passages.candidates.seeding import Seeded, find_seeds
from retold.passages.layout import Table
from retold.passages.records import FLAGGED, FRAGMENT
from retold.passages.rules import Found, Search
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.workspace import Workspace
from retold.store.segment import Side, common_ids

_BYTES_PER_SEED, _BYTES_PER_SYMBOL = 200, 24


class Stretches(NamedTuple):
    """The stretches on one side of some pairs, a row for each pair. Positions index that `Side`."""

    number: Int32s
    origin: Int64s
    """The position of the document's first symbol, or where it would be if it had been read."""
    start: Int64s
    stop: Int64s
    document_size: Int32s


class Seeds(NamedTuple):
    """All that a kernel needs to grow the seeds whose side b lies in one segment.

    Pair p has the runs from `bounds[p]` to `bounds[p + 1]`, in the order of side a.
    """

    a: Side
    b: Side
    a_stretches: Stretches
    b_stretches: Stretches
    bounds: Int64s
    runs: Records

    def coverage_scratch(self) -> Int32s:
        """A scratch array with an entry for each symbol of side b's longest stretch.

        It is not cleared: only the places of seeds are read, and a stretch may be a whole book.
        """
        return np.empty((self.b_stretches.stop - self.b_stretches.start).max(), np.int32)


Growing = Callable[[Seeds], Records]
"""Grows seeds into FRAGMENT records."""
Screening = Callable[[Records, Records], tuple[Records, Records]]
"""Sets pairs of documents aside. Takes RUN records and the stretches, and returns the runs that are
left and FLAGGED records."""


@dataclass(frozen=True)
class SeededCandidates:
    """The `Candidates` of any evidence that grows fragments from shared shingles."""

    search: Search
    seeded: Seeded
    grow: Growing
    screen: Screening | None

    @staticmethod
    def of(job: Job, search: Search, grow: Growing, screen: Screening | None) -> "SeededCandidates":
        return SeededCandidates(search, find_seeds(job, search), grow, screen)

    @property
    def capped(self) -> int:
        return self.seeded.capped

    def costs(self, work: Workspace) -> Int64s:
        table = self.search.layout.table(work)
        seeds = np.zeros(len(table.batches) - 1, np.int64)
        for senders, name in ((self.seeded.seeds, "seeds"), (self.seeded.frequent_parts, "runs")):
            seeds += shuffle.row_counts(work, senders, name) if senders else 0
        symbols = np.diff(table.bounds[table.batches]) * (seeds > 0)
        costs: Int64s = _BYTES_PER_SEED * seeds + _BYTES_PER_SYMBOL * symbols
        return costs

    def fragments(self, work: Workspace, batches: range) -> Found:
        """Receives the batches' seeds, merges them into runs, screens and limits those, and grows
        them."""
        table, flagged = self.search.layout.table(work), np.empty(0, FLAGGED)
        seeds, frequent = (
            concatenated(
                [np.empty(0, kind), *shuffle.received_by_sender(work, senders, name, batches)]
            )
            for kind, senders, name in [
                (SEED, self.seeded.seeds, "seeds"),
                (RUN, self.seeded.frequent_parts, "runs"),
            ]
        )
        runs = runs_of(seeds, frequent, table, range(*table.batches[[batches.start, batches.stop]]))
        del seeds, frequent
        if self.screen and len(runs):
            runs, flagged = self.screen(runs, table.stretches)
        if self.search.links_closest and len(runs):
            kept = within_limit(runs, table, partial(self._much_copied, work, table), self.search)
            runs = runs if kept.all() else runs.compress(kept)
        fragments = self._grown(work, table, runs) if len(runs) else []
        return Found(concatenated([np.empty(0, FRAGMENT), *fragments]), flagged)

    def _much_copied(self, work: Workspace, table: Table, stretches: Int64s) -> Int64s:
        """The much-copied regions in all blocks that hold any of `stretches`."""
        names, blocks = self.seeded.frequent_parts, np.bincount(table.stretches["block"][stretches])
        regions = [work[names[block]]["much copied"] for block in np.flatnonzero(blocks) if names]
        return np.concatenate([np.empty((0, 2), np.int64), *regions])

    def _grown(self, work: Workspace, table: Table, runs: Records) -> list[Records]:
        """Grows the runs into fragments, with one call of `grow` for each segment on side b."""
        layout, unit = self.search.layout, self.search.layout.unit
        a_number, b_number, is_new = runs["a"], runs["b"], np.ones(len(runs) + 1, np.bool_)
        is_new[1:-1] = (a_number[1:] != a_number[:-1]) | (b_number[1:] != b_number[:-1])
        bounds = np.flatnonzero(is_new)
        a_number, b_number = a_number[bounds[:-1]], b_number[bounds[:-1]]

        involved, of_pair = np.unique(a_number, return_inverse=True)
        located = layout.located(table.stretches.take(involved))
        symbols = located.end_to_end(unit)
        weights = self.search.rarity(work, located.member, symbols).weights.take(symbols.numbers)
        a = Side(
            common_ids(symbols.hashes).take(symbols.numbers), np.minimum(weights, symbols.freshness)
        )

        fragments, members = [], layout.segments.member_of(table.stretches["document"][b_number])
        edges = [*np.flatnonzero(np.diff(members, prepend=-1)).tolist(), len(members)]
        for first, stop in pairwise(edges):
            b_located = layout.located(table.stretches.take(b_number[first:stop]))
            # An index has ids of its own, into which side a's symbols are then translated.
            ids = b_located.segment.ids_of(unit, symbols.hashes)
            in_segment = Seeds(
                a if ids is None else a._replace(ids=ids.take(symbols.numbers)),
                b_located.segment.side(unit, b_located.starts, b_located.stops),
                _stretches(table, a_number[first:stop], symbols.bounds[of_pair[first:stop]]),
                _stretches(table, b_number[first:stop], b_located.starts),
                bounds[first : stop + 1] - bounds[first],
                runs[bounds[first] : bounds[stop]],
            )
            fragments.append(self.grow(in_segment))
        return fragments


def _stretches(table: Table, numbers: Int32s, starts: Int64s) -> Stretches:
    rows = table.stretches.take(numbers)
    origins = starts - rows["start"]
    return Stretches(numbers, origins, starts, origins + rows["end"], rows["size"].copy())
