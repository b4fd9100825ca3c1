"""Counts every symbol in all segments, and gives it one number in all. A task has a hash range."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt64s, bounds_of
from retold.model.errors import InputError
from retold.passages.symbols import Tally
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.text.hashing import intern

_BUCKET_BITS = 12
_BYTES_A_ROW = 80


class Table(NamedTuple):
    """The symbols of some segments."""

    hashes: UInt64s
    counts: Int64s
    numbers: Int32s
    total: int
    distinct: int

    def tally(self, hashes: UInt64s, _: Tally) -> Tally:
        return Tally(self.counts[self._rows(hashes)], self.total, self.distinct)

    def numbers_of(self, hashes: UInt64s) -> Int32s:
        return self.numbers[self._rows(hashes)]

    def _rows(self, hashes: UInt64s) -> Int32s:
        numbers, firsts = intern(np.concatenate([self.hashes, hashes]), len(self.hashes) + 1)
        return firsts[numbers[len(self.hashes) :]]


@dataclass(frozen=True)
class Census:
    segments: list[str]
    parts: list[str]
    first_numbers: Int64s
    """By part."""
    total: int

    def table(self, work: Workspace, segments: list[int]) -> Table:
        parts, hashes, rows = [work[name] for name in self.parts], [], []
        for segment in segments:
            hashes.append(work[self.segments[segment]]["census hashes"])
            for part, first in zip(parts, self.first_numbers.tolist(), strict=False):
                rows.append(part.rows("rows", *part.rows("bounds", segment, segment + 2)))
                rows[-1][:, 1] += first
        joined, (counts, numbers) = np.concatenate(hashes), np.concatenate(rows).T
        distinct = int(self.first_numbers[-1])
        return Table(joined, counts, numbers.astype(np.int32), self.total, distinct)


def columns(hashes: UInt64s, counts: Int64s) -> Contents:
    """What a segment must hold."""
    order, buckets = np.argsort(hashes), (hashes >> np.uint64(64 - _BUCKET_BITS)).view(np.int64)
    return {
        "census hashes": hashes[order],
        "census counts": counts[order],
        "census bounds": bounds_of(np.bincount(buckets, minlength=1 << _BUCKET_BITS)),
    }


def take_census(job: Job, segments: list[str]) -> Census:
    rows = sum(job.work[name].length("census hashes") for name in segments)
    tasks = min(rows * _BYTES_A_ROW // job.room + 2, 1 << _BUCKET_BITS)
    edges = np.linspace(0, 1 << _BUCKET_BITS, tasks + 1).astype(int).tolist()
    parts = job.run("Counting words", "census", partial(_count, segments), list(pairwise(edges)))
    distinct, totals = np.array([job.work[name]["sums"] for name in parts]).T
    if distinct.sum() >= 2**31:
        raise InputError(
            f"The inputs pass the limit of {2**31:,} distinct words for one run. "
            "Split them, and compare the parts with --against."
        )
    return Census(segments, parts, bounds_of(distinct), int(totals.sum()))


def _count(segments: list[str], work: Workspace, buckets: tuple[int, int]) -> Contents:
    hashes, counts = [], []
    for part in map(work.__getitem__, segments):
        start, stop = part["census bounds"][list(buckets)]
        hashes.append(part.rows("census hashes", start, stop))
        counts.append(part.rows("census counts", start, stop))
    numbers = np.unique(np.concatenate(hashes), return_inverse=True)[1]
    totals = np.bincount(numbers, np.concatenate(counts)).astype(np.int64)
    return {
        "rows": np.column_stack([totals[numbers], numbers]),
        "bounds": bounds_of(list(map(len, hashes))),
        "sums": np.array([len(totals), totals.sum()]),
    }
