"""Finds where each run of words first stands. Runs are numbered through all the segments.

A segment sends only the first of its own copies of a run, so a million copies of one footer load
no bucket more than other text does.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt32s, UInt64s, bounds_of
from retold.model.document import Document
from retold.runtime.job import Job
from retold.runtime.kernel import kernel, unsigned
from retold.runtime.parts import Contents
from retold.runtime.shuffle import in_order, received_apart, row_counts
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import shingles
from retold.text.tokeniser import locate_tokens
from retold.text.units import units_of
from retold.trimming.settings import TrimSettings

LEAST_BYTES_A_CHARACTER = 2
_BUCKET_BITS = 10
_BUCKET_SHIFT = np.uint64(64 - _BUCKET_BITS)
_BYTES_TO_BUILD, _BYTES_TO_MATCH, _LEAST_RUNS = 25, 80, 100_000


class Hashing(NamedTuple):
    text: TextSettings
    settings: TrimSettings

    def builder(self) -> SegmentBuilder:
        return SegmentBuilder(self._build, _BYTES_TO_BUILD, needs_metadata=False)

    def _build(self, work: Workspace, name: str, documents: list[Document]) -> Contents:
        """Offsets count from the segment's start. Texts are not kept."""
        rules = WordRules(self.text, signs=not self.settings.no_symbols)
        batch = locate_tokens([document.text for document in documents], rules)
        bounds, hashes = shingles(batch.tokens, self.settings.min_words)
        firsts, buckets = first_copies(hashes), np.zeros(1 << _BUCKET_BITS, np.int64)
        _count(hashes, firsts, buckets)
        edges = bounds_of(buckets)
        distinct, numbers = np.empty(edges[-1], np.uint64), np.empty(edges[-1], np.int32)
        _deal(hashes, firsts, edges.copy(), distinct, numbers)
        work.write(_sender(name), in_order("hashes", distinct, edges))
        lengths = batch.ends - batch.starts
        return {
            "sizes": np.diff(batch.tokens.bounds),
            "run counts": np.diff(bounds),
            **in_order("sent", numbers, edges),
            "first here": firsts,
            "starts": batch.starts,
            "lengths": lengths.astype(np.min_scalar_type(lengths.max(initial=0))),
            **({"units": units_of(batch)} if self.settings.cut == "sentences" else {}),
        }


class Firsts(NamedTuple):
    """The answers to the segments, which took turns in the order of `names`."""

    names: list[str]
    answers: list[str]

    def of(self, work: Workspace, segment: str) -> Int64s:
        """For each run of the segment, the number of its first copy."""
        turn, part = self.names.index(segment), work[segment]
        answers = received_apart(work, self.answers, "firsts", range(turn, turn + 1))
        firsts = np.empty(part.length("first here"), np.int64)
        firsts[part["sent"]] = np.concatenate(answers)
        return firsts.take(part["first here"])


def find_firsts(job: Job, names: list[str], origins: Sequence[int]) -> Firsts:
    """Of two copies, that in the earlier of `names` is first. `origins` number their runs."""
    tasks = job.tasks(row_counts(job.work, names, "sent"), _BYTES_TO_MATCH, _LEAST_RUNS)
    answers = job.run("Finding repeats", "firsts", partial(_match, names, origins), tasks)
    job.work.discard(map(_sender, names))
    return Firsts(names, answers)


def _sender(segment: str) -> str:
    return f"runs-{segment}"


def _match(names: list[str], origins: Sequence[int], work: Workspace, buckets: range) -> Contents:
    hashes = received_apart(work, list(map(_sender, names)), "hashes", buckets)
    shares = zip(received_apart(work, names, "sent", buckets), origins, strict=True)
    numbers = np.concatenate([share + np.int64(origin) for share, origin in shares])
    firsts = numbers.take(first_copies(np.concatenate(hashes)))
    return in_order("firsts", firsts, bounds_of([*map(len, hashes)]))


def first_copies(hashes: UInt64s) -> Int32s:
    """For each hash, the first place that has it: [7, 5, 7] gives [0, 1, 0]."""
    firsts = np.empty(len(hashes), np.int32)
    _find_copies(hashes, np.zeros(2 << len(hashes).bit_length(), np.uint32), firsts)
    return firsts


@kernel
def _find_copies(hashes: UInt64s, slots: UInt32s, firsts: Int32s) -> None:
    """Linear probing, which misses the cache, and so is spared where it can be.

    A copy mostly goes on as its source does. A slot holds a place, and more bits of its hash in
    the room that is left, so that passing it needs no look at the hashes.
    """
    mask, source = len(slots) - 1, 0
    for place in range(len(hashes)):
        value = hashes[place]
        if source + 1 < place and hashes[unsigned(source + 1)] == value:
            source += 1
            firsts[place] = firsts[unsigned(source)]
            continue
        slot, tag = np.int64(value) & mask, np.int64(value) & 0xFFFFFFFF & ~mask
        while True:
            held = np.int64(slots[unsigned(slot)])
            source = int(held & mask) - 1
            if held == 0:
                slots[unsigned(slot)], source = tag | (place + 1), place
                break
            if held & ~mask == tag and hashes[unsigned(source)] == value:
                break
            slot = (slot + 1) & mask
        firsts[place] = source


@kernel
def _count(hashes: UInt64s, firsts: Int32s, buckets: Int64s) -> None:
    for place in range(len(hashes)):
        buckets[hashes[place] >> _BUCKET_SHIFT] += firsts[place] == place


@kernel
def _deal(hashes: UInt64s, firsts: Int32s, free: Int64s, dealt: UInt64s, numbers: Int32s) -> None:
    for place in range(len(hashes)):
        if firsts[place] == place:
            bucket = hashes[place] >> _BUCKET_SHIFT
            row = unsigned(free[bucket])
            dealt[row], numbers[row] = hashes[place], place
            free[bucket] += 1
