"""Sorts the passages that tasks have found into their final order, without holding them all.

The documents are cut into *partitions*, in the order of time. A partition has every passage that
has a side in its documents, so all that concerns one document can be worked out in one place. A
passage is *listed* by the partition of its side a.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records, concatenated, sorted_distinct
from retold.passages.chronology import Doubts, chronological_order
from retold.passages.corpus import Corpus
from retold.passages.records import FLAGGED, PASSAGE, swap_sides
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

STAGE = "Gathering families"
_BYTES_PER_SIDE, _MIN_SIDES = 1400, 200_000


@dataclass(frozen=True)
class Partitions:
    """The number of partitions, and the partition of each document; -1 if it has no match."""

    count: int
    of_document: Int64s

    def owned(self, rows: Records, partition: int) -> Flags:
        """For each side and row, whether that side's document is in `partition`."""
        owned: Flags = self.of_document[np.array([rows["a"], rows["b"]])] == partition
        return owned

    def send_across(self, name: str, rows: Records, values: Records, partition: int) -> Contents:
        """Entries for a part, which keep `values` and send some to other partitions.

        `values` are by side and row. Where a row's other side is in another partition, the value of
        the side here is sent there.
        """
        side, crossing, owner = self._crossing(rows, partition)
        return {
            name: values,
            **shuffle.sent(f"{name} across", values[side, crossing], owner, self.count),
        }

    def both_sides(
        self, work: Workspace, parts: list[str], name: str, rows: Records, partition: int
    ) -> Records:
        """The `values` that this partition gave `send_across`, with the other sides' filled in.

        No keys are needed, since two partitions have the rows that they share in the same order.
        """
        side, crossing, owner = self._crossing(rows, partition)
        values, order = work[parts[partition]][name].copy(), np.argsort(owner, kind="stable")
        theirs = shuffle.received(work, parts, f"{name} across", partition)
        values[1 - side[order], crossing[order]] = theirs
        return values

    def _crossing(self, rows: Records, partition: int) -> tuple[Int64s, Int64s, Int64s]:
        """For rows with a side elsewhere: the side that is here, the row, and the other's
        partition."""
        a, b = self.of_document[rows["a"]], self.of_document[rows["b"]]
        crossing = np.flatnonzero(a != b)
        side = (b[crossing] == partition).astype(np.int64)
        return side, crossing, (a + b)[crossing] - partition


class Ordered(NamedTuple):
    """The passages in order, with a part for each partition; and the flagged pairs, in order."""

    partitions: Partitions
    parts: list[str]
    flagged: Records
    doubts: Doubts


def put_in_order(job: Job, corpus: Corpus, found: list[str]) -> Ordered:
    """Sorts the passages in the parts `found` into partitions."""

    def rows_of(part: str, name: str) -> Records:
        """A part's rows, in which a reference that is also an input has the input's number."""
        rows = job.work[part][name].copy()
        rows["b"] = corpus.as_input[rows["b"]]
        return rows

    flagged = concatenated([np.empty(0, FLAGGED), *(rows_of(part, "flagged") for part in found)])
    sides = np.zeros(len(corpus.ids), np.int64)
    for rows in (rows_of(part, "passages") for part in found):
        np.add.at(sides, np.concatenate([rows["a"], rows["b"]]), 1)
    involved = sorted_distinct(np.concatenate([np.flatnonzero(sides), flagged["a"], flagged["b"]]))
    order, doubts = chronological_order(
        corpus,
        involved,
        lambda: (rows_of(part, name) for part in found for name in ("passages", "flagged")),
    )
    ranges = job.tasks(sides[order], _BYTES_PER_SIDE, _MIN_SIDES)
    rank, partitions = np.zeros_like(sides), Partitions(len(ranges), np.full(len(sides), -1))
    rank[order] = np.arange(len(order))
    partitions.of_document[order] = np.arange(len(ranges)).repeat(list(map(len, ranges)))

    def send(work: Workspace, part: str) -> Contents:
        rows = rows_of(part, "passages")
        a, b = partitions.of_document[rows["a"]], partitions.of_document[rows["b"]]
        twice = concatenated([rows, rows[a != b]])
        return shuffle.sent("passages", twice, np.append(a, b[a != b]), partitions.count)

    def receive(work: Workspace, partition: int) -> Contents:
        shares = shuffle.received_by_sender(work, sent, "passages", range(partition, partition + 1))
        rows = concatenated([np.empty(0, PASSAGE), *shares])
        return {"passages": _in_order(corpus, rows, rows["score"], rank)}

    sent = job.run(STAGE, "unsorted", send, found, here=True)
    parts = job.run(STAGE, "sorted", receive, range(partitions.count), here=True)
    job.work.discard(sent)
    return Ordered(partitions, parts, _in_order(corpus, flagged, flagged["shingles"], rank), doubts)


def _in_order(corpus: Corpus, rows: Records, strengths: Floats, rank: Int64s) -> Records:
    """The rows with the earlier document on side a, sorted, and without duplicates."""
    if not len(rows):
        return rows
    rows = rows[_stronger_way(rows, strengths)] if corpus.shared_ids else rows.copy()
    # The search leaves the later place of a document on side a.
    backwards = rank[rows["a"]] >= rank[rows["b"]]
    rows[backwards] = swap_sides(rows[backwards])
    keys = [rank[rows["a"]] << 32 | rank[rows["b"]]]
    for end in ("start", "end") if rows.dtype == PASSAGE else ():
        keys.append(rows[f"a_{end}"].astype(np.int64) << 32 | rows[f"b_{end}"])
    order = np.lexsort(keys[::-1])
    # Moving ends to whole words or sentences can make two passages one.
    differs = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    return rows.take(order[differs])


def _stronger_way(rows: Records, strengths: Floats) -> Flags:
    """Which rows to keep where two documents were compared in both directions.

    That happens if both are inputs and references. The direction with the greater total of
    `strengths` stays.
    """
    a, b = rows["a"].astype(np.int64), rows["b"].astype(np.int64)
    pair: Int64s = np.unique(np.minimum(a, b) << 32 | np.maximum(a, b), return_inverse=True)[1]
    forwards = a <= b
    ahead, back = (np.bincount(pair, way * (strengths + 1.0)) for way in (forwards, ~forwards))
    kept: Flags = forwards == (ahead >= back)[pair]
    return kept
