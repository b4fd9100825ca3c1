"""Finds the first copy of each run of words, which makes every other copy a repeat.

A run is a shingle of `min_words` tokens, and runs are numbered through all the segments. Each
segment partitions its runs' hashes into buckets, and a task finds the first copies in a range of
buckets. A segment sends only the first of its own copies of a run, so a million copies of one
footer load no bucket more than other text does.

Runs are compared by their 64-bit hashes alone.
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
from retold.runtime.shuffle import in_order, received_by_sender, row_counts
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import shingles
from retold.text.tokeniser import locate_tokens
from retold.text.units import units_of
from retold.trimming.settings import TrimSettings

MIN_BYTES_PER_CHARACTER = 2
_BUCKET_BITS = 10
_BUCKET_SHIFT = np.uint64(64 - _BUCKET_BITS)
_BYTES_TO_BUILD, _BYTES_TO_MATCH, _LEAST_RUNS = 25, 80, 100_000


class Hashing(NamedTuple):
    """The settings of the first stage, which hashes the runs of each segment."""

    text: TextSettings
    settings: TrimSettings

    def builder(self) -> SegmentBuilder:
        return SegmentBuilder(self._build, _BYTES_TO_BUILD, needs_metadata=False)

    def _build(self, work: Workspace, name: str, documents: list[Document]) -> Contents:
        """Writes a segment's distinct hashes by bucket, and returns the contents of its own part.

        There, "sent" has the run of each hash that was written, and "first here" each run's first
        copy within the segment. Offsets count from the segment's start. Texts are not kept.
        """
        rules = WordRules(self.text, signs=not self.settings.no_symbols)
        batch = locate_tokens([document.text for document in documents], rules)
        bounds, hashes = shingles(batch.tokens, self.settings.min_words)
        firsts, buckets = first_copies(hashes), np.zeros(1 << _BUCKET_BITS, np.int64)
        _count_per_bucket(hashes, firsts, buckets)
        edges = bounds_of(buckets)
        distinct, numbers = np.empty(edges[-1], np.uint64), np.empty(edges[-1], np.int32)
        _scatter_to_buckets(hashes, firsts, edges.copy(), distinct, numbers)
        work.write(_hashes_part(name), in_order("hashes", distinct, edges))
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


class FirstCopies(NamedTuple):
    """The parts that hold the first copy of every run that the segments sent.

    `names` are the segments, in the order that decides which copy is first.
    """

    names: list[str]
    results: list[str]

    def of(self, work: Workspace, segment: str) -> Int64s:
        """Returns, for each run of the segment, the number of its first copy in the whole job."""
        number, part = self.names.index(segment), work[segment]
        results = received_by_sender(work, self.results, "firsts", range(number, number + 1))
        firsts = np.empty(part.length("first here"), np.int64)
        # Only the runs that were sent have a result. Each other takes that of its first copy here.
        firsts[part["sent"]] = np.concatenate(results)
        return firsts.take(part["first here"])


def find_first_copies(job: Job, names: list[str], origins: Sequence[int]) -> FirstCopies:
    """Finds the first copy of every run: of two copies, that in the earlier of `names`.

    `origins` has the number of each segment's first run.
    """
    tasks = job.tasks(row_counts(job.work, names, "sent"), _BYTES_TO_MATCH, _LEAST_RUNS)
    results = job.run(
        "Finding repeats", "firsts", partial(_first_copies_in_buckets, names, origins), tasks
    )
    job.work.discard(map(_hashes_part, names))
    return FirstCopies(names, results)


def _hashes_part(segment: str) -> str:
    """Returns the name of the part that holds a segment's hashes."""
    return f"runs-{segment}"


def _first_copies_in_buckets(
    names: list[str], origins: Sequence[int], work: Workspace, buckets: range
) -> Contents:
    """Finds the first copy of each hash in a range of buckets. The rows are ordered by segment."""
    hashes = received_by_sender(work, list(map(_hashes_part, names)), "hashes", buckets)
    by_segment = zip(received_by_sender(work, names, "sent", buckets), origins, strict=True)
    numbers = np.concatenate([runs + np.int64(origin) for runs, origin in by_segment])
    firsts = numbers.take(first_copies(np.concatenate(hashes)))
    return in_order("firsts", firsts, bounds_of([*map(len, hashes)]))


def first_copies(hashes: UInt64s) -> Int32s:
    """Returns, for each hash, the first place that has it: [7, 5, 7] gives [0, 1, 0]."""
    firsts = np.empty(len(hashes), np.int32)
    _find_copies(hashes, np.zeros(2 << len(hashes).bit_length(), np.uint32), firsts)
    return firsts


@kernel
def _find_copies(hashes: UInt64s, slots: UInt32s, firsts: Int32s) -> None:
    """Fills `firsts` as `first_copies` describes. `slots` is a hash table, and must start at 0.

    Probing it misses the cache, and so is avoided in two ways. A copy mostly goes on as its source
    does, so the hash after the last source is tried first. And a slot holds a place plus one, with
    more bits of its hash in the room that is left, so that passing over a slot needs no look at
    `hashes`. The expected cost is linear.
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
def _count_per_bucket(hashes: UInt64s, firsts: Int32s, buckets: Int64s) -> None:
    """Adds to `buckets` how many first copies each gets. A hash's top bits are its bucket."""
    for place in range(len(hashes)):
        buckets[hashes[place] >> _BUCKET_SHIFT] += firsts[place] == place


@kernel
def _scatter_to_buckets(
    hashes: UInt64s, firsts: Int32s, next_rows: Int64s, sorted_hashes: UInt64s, numbers: Int32s
) -> None:
    """Writes the hash and the place of each first copy to the next free row of its bucket.

    `next_rows` starts as the buckets' bounds, and is advanced. With `_count_per_bucket`, this is a
    stable counting sort.
    """
    for place in range(len(hashes)):
        if firsts[place] == place:
            bucket = hashes[place] >> _BUCKET_SHIFT
            row = unsigned(next_rows[bucket])
            sorted_hashes[row], numbers[row] = hashes[place], place
            next_rows[bucket] += 1
