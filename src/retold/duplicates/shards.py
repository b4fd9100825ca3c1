"""The sets that the sieve let through, in their order of preference, cut into shards.

Any two shards fit in one task. If there are several, each lists the keys through which its sets
can be found. Only shards with a key in common are joined, and only their sets that have one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets, masks_of
from retold.duplicates.postings import bytes_to_join
from retold.model.arrays import (
    Flags,
    Int64s,
    Records,
    UInt64s,
    bounds_of,
    concatenated,
    concatenated_ranges,
    partition,
)
from retold.runtime.job import Job
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace
from retold.store.reading import Segments
from retold.text.hashing import intern, scramble

# So that even one giant group is shared out among a cluster's workers.
_LEAST_SHARDS = 4
# The masks and postings of a task are numbered in 32 bits.
_LARGEST_TASK = 40 << 30
_BYTES_A_KEY, _LEAST_KEYS = 64, 1_000_000


@dataclass(frozen=True)
class Shards:
    parts: list[str]
    bounds: Int64s
    """Shard s has the sets from `bounds[s]` to `bounds[s + 1]`."""
    meetings: list[tuple[int, int]]
    """The shards whose sets may match, the earlier first. A shard may meet itself."""
    inputs: int | None
    """If there are references, they are the sets from this one on."""


class Loaded(NamedTuple):
    sets: BlockSets
    band_keys: UInt64s | None


def cut_into_shards(
    job: Job, segments: Segments, sieved: list[str], documents: Int64s, against: bool
) -> tuple[Int64s, Shards]:
    """Each of `documents` stands for a distinct set. Also returns which of them are in shards."""
    masks, postings = (
        np.concatenate([job.work[name][column] for name in sieved])[documents]
        for column in ("counts", "prefixes")
    )
    if bands := _bands(segments):
        postings[:] = bands
    sets = np.flatnonzero(masks)
    documents, costs = documents[sets], bytes_to_join(masks[sets], postings[sets])
    bounds = bounds_of(list(map(len, partition(costs, _shard_size(job, int(costs.sum()))))))
    tasks, is_alone = np.split(documents, bounds[1:])[:-1], len(bounds) <= 2
    stage = partial(_gather, segments, sieved, is_alone)
    parts = job.run("Indexing", f"shard-of{len(tasks)}", stage, tasks)
    meets = np.eye(len(parts), dtype=np.bool_)
    if not is_alone:
        meets |= _shards_with_common_keys(job, parts)
    inputs = int(np.count_nonzero(documents < segments.sets[0].stop)) if against else None
    if inputs is not None:
        meets &= np.outer(bounds[:-1] < inputs, bounds[1:] > inputs)
    return sets, Shards(parts, bounds, [(a, b) for a, b in np.argwhere(meets).tolist()], inputs)


def meeting(a: Part, b: Part) -> tuple[Int64s, Int64s]:
    """The sets of each shard that have a key in common with the other."""
    keys = [(part["keys"], part["key masks"]) for part in (a, b)]
    found = [np.zeros(len(side), np.bool_) for side, _ in keys]
    _mark_common(keys[0], keys[1], found[0], found[1])
    sets = [np.bincount(part["key sets"][rows]) for part, rows in zip((a, b), found, strict=True)]
    return np.flatnonzero(sets[0]), np.flatnonzero(sets[1])


def load(chosen: Sequence[tuple[Part, Int64s]]) -> Loaded:
    """Some ascending sets of some shards, end to end."""

    def column(name: str) -> Records:
        return concatenated([part.take(name, sets) for part, sets in chosen])

    def of_masks(name: str) -> Records:
        return concatenated(
            [
                part[name]
                if len(sets) == part.length("sizes")
                else part.ranges(name, *part["bounds"][np.array([sets, sets + 1])])
                for part, sets in chosen
            ]
        )

    bounds = bounds_of(column("counts"))
    blocks = intern(of_masks("blocks"), int(bounds[-1]) // 8)[0]
    sizes, repeated = column("sizes"), column("repeated")
    sets = BlockSets(bounds[:-1], bounds[1:], sizes, repeated, blocks, of_masks("masks"))
    return Loaded(sets, column("band keys") if "band keys" in chosen[0][0] else None)


def _bands(segments: Segments) -> int:
    """Of MinHash, or 0."""
    part = segments.work[segments.names[0]]
    return int(part.rows("band keys", 0, 0).shape[1]) if "band keys" in part else 0


def _shard_size(job: Job, total: int) -> int:
    """A lone task has the room of all threads."""
    if job.is_large:
        return min(job.room // 2, total // _LEAST_SHARDS + 1, _LARGEST_TASK // 2)
    is_alone = total <= min(job.room * job.workers.threads, _LARGEST_TASK)
    return total + 1 if is_alone else min(job.room, _LARGEST_TASK) // 2


def _gather(
    segments: Segments, sieved: list[str], is_alone: bool, work: Workspace, documents: Int64s
) -> Contents:
    """Blocks are scrambled, for hash tables and for cutting their range evenly."""
    order = np.argsort(documents, kind="stable")
    shares = [
        (n, order[share], documents[order[share]] - segments.bounds[n])
        for n, share in segments.by_segment(documents[order])
    ]
    shard: dict[str, Records] = {
        name: np.empty_like(documents) for name in ("sizes", "counts", "repeated", "prefixes")
    }
    if bands := _bands(segments):
        shard["band keys"] = np.empty((len(documents), bands), np.uint64)
    for n, sets, rows in shares:
        segment, counted = work[segments.names[n]], work[sieved[n]]
        for name, column in shard.items():
            column[sets] = (counted if name in counted else segment).take(name, rows)
    bounds, counts = bounds_of(shard["counts"]), shard["counts"]
    blocks, masks = np.empty(bounds[-1], np.uint64), np.empty(bounds[-1], np.uint64)
    for n, sets, rows in shares:
        packed = work[masks_of(segments.names[n])]
        starts = packed.take("bounds", rows)
        views = [packed.view(name, starts, starts + counts[sets]) for name in ("blocks", "masks")]
        _copy_sets(views[0], views[1], starts, sets, bounds, blocks, masks)
    shard |= {"bounds": bounds, "blocks": blocks, "masks": masks}
    return shard if is_alone else shard | _keys_of(shard)


def _keys_of(shard: dict[str, Records]) -> dict[str, Records]:
    if "band keys" in shard:
        keys, lengths = shard["band keys"].ravel(), shard["band keys"].shape[1]
        masks = np.ones(len(keys), np.uint64)
    else:
        places = concatenated_ranges(shard["bounds"][:-1], lengths := shard["prefixes"])
        keys, masks = shard["blocks"][places], shard["masks"][places]
    sets, order = np.arange(len(shard["sizes"]), dtype=np.int32).repeat(lengths), np.argsort(keys)
    return {"keys": keys[order], "key masks": masks[order], "key sets": sets[order]}


def _shards_with_common_keys(job: Job, shards: list[str]) -> Flags:
    """By the earlier shard and the later."""
    keys = sum(job.work[name].length("keys") for name in shards)
    tasks = keys // job.task_size(keys, _BYTES_A_KEY, _LEAST_KEYS) + 1
    edges = [(2**64 - 1) * task // tasks for task in range(tasks + 1)]
    meets = np.zeros((len(shards), len(shards)), np.bool_)
    for name in job.run("Indexing", "meet", partial(_meet, shards), list(pairwise(edges))):
        meets |= job.work[name]["meets"]
    return meets


def _meet(shards: list[str], work: Workspace, edges: tuple[int, int]) -> Contents:
    """For the keys from one edge to the other, both included."""
    keys, masks = [], []
    for part in map(work.__getitem__, shards):
        listed, (low, high) = part["keys"], np.array(edges, np.uint64)
        start, stop = listed.searchsorted(low), listed.searchsorted(high, "right")
        firsts = np.flatnonzero(np.diff(listed[start:stop], prepend=~listed[start:stop][:1]))
        keys.append(listed[start + firsts])
        masks.append(np.bitwise_or.reduceat(part.rows("key masks", start, stop), firsts))
    shard, meets = np.arange(len(keys)).repeat(list(map(len, keys))), np.eye(len(keys), dtype=bool)
    order = np.argsort(all_keys := np.concatenate(keys), kind="stable")
    _mark_meetings(all_keys[order], np.concatenate(masks)[order], shard[order], meets)
    return {"meets": meets}


@kernel
def _copy_sets(
    from_blocks: Int64s,
    from_masks: UInt64s,
    starts: Int64s,
    sets: Int64s,
    bounds: Int64s,
    blocks: UInt64s,
    masks: UInt64s,
) -> None:
    for row in range(len(sets)):
        shift = starts[row] - bounds[sets[row]]
        for place in range(bounds[sets[row]], bounds[sets[row] + 1]):
            blocks[place] = scramble(np.uint64(from_blocks[place + shift]))
            masks[place] = from_masks[place + shift]


@kernel
def _mark_meetings(keys: UInt64s, masks: UInt64s, shards: Int64s, meets: Flags) -> None:
    """Rows are sorted by key, and then by shard."""
    for row in range(len(keys)):
        later = row + 1
        while later < len(keys) and keys[later] == keys[row]:
            meets[shards[row], shards[later]] |= masks[row] & masks[later] != 0
            later += 1


@kernel
def _mark_common(
    a: tuple[UInt64s, UInt64s], b: tuple[UInt64s, UInt64s], a_found: Flags, b_found: Flags
) -> None:
    """Each side is sorted keys with masks. Marks those that share a bit with the other side."""
    (a_keys, a_masks), (b_keys, b_masks) = a, b
    i = j = 0
    while i < len(a_keys) and j < len(b_keys):
        key, a_first, b_first = min(a_keys[i], b_keys[j]), i, j
        a_bits = b_bits = np.uint64(0)
        while i < len(a_keys) and a_keys[i] == key:
            a_bits, i = a_bits | a_masks[i], i + 1
        while j < len(b_keys) and b_keys[j] == key:
            b_bits, j = b_bits | b_masks[j], j + 1
        for place in range(a_first, i):
            a_found[place] = a_masks[place] & b_bits != 0
        for place in range(b_first, j):
            b_found[place] = b_masks[place] & a_bits != 0
