"""`text.repeats` through files: sources deal out their hashes, and tasks count ranges of buckets.

A source's part has its entries by bucket and then by chunk, so a task needs one read of each
source, and a source one read of each task's part. A chunk sends only the first few copies of a
hash, and the others take their code from those. So no hash, however frequent, swamps a task.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.duplicates.repeats import (
    ENTRIES_A_COUNT,
    PLACE_BITS,
    PLACE_MASK,
    POSITION_BITS,
    Chunk,
    Pieces,
    encode,
)
from retold.model.arrays import Int32s, Int64s, UInt64s, bounds_of, partition
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.runtime.job import Job
from retold.runtime.kernel import kernel, unsigned
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace

BUCKET_BITS = 12
_BUCKETS = 1 << BUCKET_BITS
_BYTES_AN_ENTRY = 24
# Up to this many tasks are worth having for the sake of idle workers alone.
_TASKS, _LEAST_ENTRIES = 32, 1_000_000

Grading = Callable[[int, Int32s, int], Int64s]
"""As in `text.repeats`, but first told how many entries are from sources before the `split`."""


@dataclass(frozen=True)
class Counted:
    """The parts of one shuffle."""

    sources: list[str]
    counts: list[str]

    def codes(self, work: Workspace, source: int) -> UInt64s:
        """For each hash that the source dealt out, in their order."""
        own = work[self.sources[source]]
        origins = bounds_of(own["chunk lengths"])
        codes = np.zeros(origins[-1], np.uint64)
        for part in map(work.__getitem__, self.counts):
            (first, start), (last, stop) = part.rows("bounds", source, source + 2)
            sizes, entries = part.rows("sizes", first, last), part.rows("entries", start, stop)
            places = np.resize(origins[:-1], len(sizes)).repeat(sizes)
            places += (entries & PLACE_MASK).view(np.int64)
            codes[places] = entries >> np.uint64(PLACE_BITS)
        later, first = own["held back"].T
        codes[later] = codes[first]
        return codes


def deal_out(work: Workspace, name: str, chunks: list[Chunk], most_copies: int) -> Contents:
    """Writes the entries of the source `name`. Returns what its own part must hold."""
    lengths = np.array([len(chunk.entries) for chunk in chunks])
    origins = bounds_of(lengths).tolist()
    held = [_held_back(c, most_copies) + at for c, at in zip(chunks, origins, strict=False)]
    sizes = np.array([np.diff(chunk.bucket_bounds) for chunk in chunks], np.int32).T
    bounds = bounds_of(sizes.ravel())
    entries = np.empty(bounds[-1], np.uint64)
    for number, chunk in enumerate(chunks):
        _interleave(chunk, bounds[number : -1 : len(chunks)].copy(), entries)
    work.write(
        f"dealt-{name}", {"entries": entries, "sizes": sizes, "bounds": bounds[:: len(chunks)]}
    )
    return {"chunk lengths": lengths, "held back": np.concatenate(held)}


def count(job: Job, stage: str, sources: list[str], grading: Grading, split: int = 0) -> Counted:
    """Counts what `sources` dealt out, and then deletes that."""
    lengths = [job.work[name]["chunk lengths"] for name in sources]
    origins = bounds_of([own.sum() for own in lengths])
    if origins[-1] >> POSITION_BITS:
        raise InputError(
            f"The inputs pass the limit of {2**POSITION_BITS:,} shingles for one run. "
            "Split them, and compare the parts with ",
            Option("against"),
            ".",
        )
    size = min(job.room // _BYTES_AN_ENTRY, max(origins[-1] // _TASKS, _LEAST_ENTRIES))
    edges = np.linspace(0, _BUCKETS, min(origins[-1] // size + 1, _BUCKETS) + 1).astype(int)
    chunk_origins = [bounds_of(own)[:-1] + at for own, at in zip(lengths, origins, strict=False)]
    function = partial(_count, sources, chunk_origins, grading, split)
    counts = job.run("Counting shingles", stage, function, list(pairwise(edges.tolist())))
    job.work.discard([f"dealt-{name}" for name in sources])
    return Counted(sources, counts)


class _Share(NamedTuple):
    """One source's entries in a task's buckets."""

    entries: UInt64s
    sizes: Int32s
    """By bucket and chunk."""
    bounds: Int64s
    origins: Int64s

    @staticmethod
    def of(part: Part, buckets: tuple[int, int], origins: Int64s) -> "_Share":
        bounds = part.rows("bounds", buckets[0], buckets[1] + 1)
        entries, sizes = part.rows("entries", bounds[0], bounds[-1]), part.rows("sizes", *buckets)
        return _Share(entries, sizes, bounds - bounds[0], origins)


def _count(
    sources: list[str],
    origins: list[Int64s],
    grading: Grading,
    split: int,
    work: Workspace,
    buckets: tuple[int, int],
) -> Contents:
    shares = [
        _Share.of(work[f"dealt-{name}"], buckets, own)
        for name, own in zip(sources, origins, strict=True)
    ]
    for group in partition(np.diff(sum(share.bounds for share in shares)), ENTRIES_A_COUNT):
        _encode(shares, group, grading, split)
    entries, sizes = [], []
    while shares:
        share = shares.pop(0)
        repeated = np.flatnonzero(share.entries > PLACE_MASK)
        entries.append(share.entries[repeated])
        sizes.append(np.diff(repeated.searchsorted(bounds_of(share.sizes.ravel()))))
    bounds = [bounds_of(list(map(len, column))) for column in (sizes, entries)]
    return {
        "entries": np.concatenate(entries),
        "sizes": np.concatenate(sizes, dtype=np.int32),
        "bounds": np.column_stack(bounds),
    }


def _encode(shares: Sequence[_Share], group: range, grading: Grading, split: int) -> None:
    own = [share.entries[share.bounds[group.start] : share.bounds[group.stop]] for share in shares]
    tables = [share.sizes[group.start : group.stop] for share in shares]
    origins, buckets = [share.origins for share in shares for _ in group], None
    if len(group) > 1:
        totals = np.concatenate([table.sum(axis=1) for table in tables])
        buckets = np.resize(np.array(group, np.uint64), len(totals)).repeat(totals)
    sizes = np.concatenate([table.ravel() for table in tables], dtype=np.int64)
    pieces = Pieces(np.concatenate(own), sizes, np.concatenate(origins), buckets)
    bounds = bounds_of(list(map(len, own))).tolist()
    encode(pieces, partial(grading, bounds[split]))
    for entries, start in zip(own, bounds, strict=False):
        entries[:] = pieces.entries[start : start + len(entries)]


def _held_back(chunk: Chunk, most_copies: int) -> Int32s:
    """Takes the later copies out of the chunk. Returns their places, each with the first one's."""
    largest = int(np.diff(chunk.bucket_bounds).max())
    slots, copies = np.empty(4 * largest + 4, np.int32), np.empty(largest, np.int32)
    held = np.empty((len(chunk.entries), 2), np.int32)
    return held[: _hold_back(chunk, most_copies, slots, copies, held)]


@kernel
def _hold_back(chunk: Chunk, most: int, slots: Int32s, copies: Int32s, held: Int32s) -> int:
    """Closes up the chunk in place. `slots` finds a hash's first entry within its bucket."""
    bounds, entries = chunk
    count = kept = start = 0
    for bucket in range(len(bounds) - 1):
        origin, size = kept, 4
        while size < 2 * (bounds[bucket + 1] - start):
            size *= 2
        slots[:size] = -1
        for entry in entries[start : bounds[bucket + 1]]:
            slot = np.int64(entry >> np.uint64(PLACE_BITS)) & (size - 1)
            while slots[slot] >= 0 and entries[origin + slots[slot]] ^ entry > PLACE_MASK:
                slot = (slot + 1) & (size - 1)
            if slots[slot] < 0:
                slots[slot], copies[kept - origin] = kept - origin, 0
            first = slots[slot]
            copies[first] += 1
            if copies[first] <= most:
                entries[unsigned(kept)] = entry
                kept += 1
            else:
                held[count, 0] = entry & PLACE_MASK
                held[count, 1] = entries[origin + first] & PLACE_MASK
                count += 1
        start, bounds[bucket + 1] = bounds[bucket + 1], kept
    return count


@kernel
def _interleave(chunk: Chunk, starts: Int64s, entries: UInt64s) -> None:
    for bucket in range(len(starts)):
        own = chunk.entries[chunk.bucket_bounds[bucket] : chunk.bucket_bounds[bucket + 1]]
        target = entries[starts[bucket] :]
        for place in range(len(own)):
            target[place] = own[place]
