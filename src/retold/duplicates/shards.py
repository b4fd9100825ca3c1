"""Cuts the sets that may have a match into shards, so that a join fits in memory.

Sets stay in their order of preference, and any two shards fit in one task. If there are several,
each lists the keys through which its sets can be found. Only shards with a key in common are
joined, and only those of their sets that have one.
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
_BYTES_PER_KEY, _LEAST_KEYS = 64, 1_000_000


@dataclass(frozen=True)
class Shards:
    parts: list[str]
    bounds: Int64s
    """Shard s has the sets from `bounds[s]` to `bounds[s + 1]`."""
    pairs_to_join: list[tuple[int, int]]
    """The pairs of shards whose sets may match, the earlier first. Both may be the same shard."""
    inputs: int | None
    """The number of input sets, after which the references come; or None without references."""


class Loaded(NamedTuple):
    """Sets that have been read into memory, with their MinHash band keys if they have any."""

    sets: BlockSets
    band_keys: UInt64s | None


def cut_into_shards(
    job: Job, segments: Segments, mask_counts: list[str], documents: Int64s, against: bool
) -> tuple[Int64s, Shards]:
    """Writes the shards of the distinct sets, each of which one of `documents` represents.

    `mask_counts` are the parts that `filter_and_pack` returned, and `against` says whether there
    are references. Returns the indices into `documents` of the sets that have masks, and their
    shards.
    """
    masks, postings = (
        np.concatenate([job.work[name][column] for name in mask_counts])[documents]
        for column in ("counts", "prefixes")
    )
    if bands := _band_count(segments):
        postings[:] = bands
    sets = np.flatnonzero(masks)
    documents, costs = documents[sets], bytes_to_join(masks[sets], postings[sets])
    bounds = bounds_of(list(map(len, partition(costs, _shard_size(job, int(costs.sum()))))))
    tasks, is_one_shard = np.split(documents, bounds[1:])[:-1], len(bounds) <= 2
    stage = partial(_build_shard, segments, mask_counts, is_one_shard)
    parts = job.run("Indexing", f"shard-of{len(tasks)}", stage, tasks)
    overlaps = np.eye(len(parts), dtype=np.bool_)
    if not is_one_shard:
        overlaps |= _shards_with_common_keys(job, parts)
    inputs = int(np.count_nonzero(documents < segments.sets[0].stop)) if against else None
    if inputs is not None:
        # Only a shard with inputs is joined, and only to a shard with references.
        overlaps &= np.outer(bounds[:-1] < inputs, bounds[1:] > inputs)
    return sets, Shards(parts, bounds, [(a, b) for a, b in np.argwhere(overlaps).tolist()], inputs)


def sets_with_common_keys(a: Part, b: Part) -> tuple[Int64s, Int64s]:
    """Returns, for each of two shards, its sets that have a key in common with the other shard."""
    keys = [(part["keys"], part["key masks"]) for part in (a, b)]
    found = [np.zeros(len(side), np.bool_) for side, _ in keys]
    _mark_common(keys[0], keys[1], found[0], found[1])
    sets = [np.bincount(part["key sets"][rows]) for part, rows in zip((a, b), found, strict=True)]
    return np.flatnonzero(sets[0]), np.flatnonzero(sets[1])


def load(chosen: Sequence[tuple[Part, Int64s]]) -> Loaded:
    """Reads the chosen sets of some shards, end to end. Each shard's rows must be ascending."""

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


def _band_count(segments: Segments) -> int:
    """Returns the number of MinHash bands, or 0 for the exact join."""
    part = segments.work[segments.names[0]]
    return int(part.rows("band keys", 0, 0).shape[1]) if "band keys" in part else 0


def _shard_size(job: Job, total: int) -> int:
    """Returns the bytes that a shard may take, where all sets together take `total`.

    A single shard is joined by a single task, which may use the memory of all threads.
    """
    if job.is_large:
        return min(job.task_bytes // 2, total // _LEAST_SHARDS + 1, _LARGEST_TASK // 2)
    is_one_shard = total <= min(job.task_bytes * job.workers.threads, _LARGEST_TASK)
    return total + 1 if is_one_shard else min(job.task_bytes, _LARGEST_TASK) // 2


def _build_shard(
    segments: Segments,
    mask_counts: list[str],
    is_one_shard: bool,
    work: Workspace,
    documents: Int64s,
) -> Contents:
    """Collects the columns and masks of `documents` from their segments into one shard.

    Block numbers are scrambled, so that they serve as hashes and their range can be cut evenly.
    """
    order = np.argsort(documents, kind="stable")
    # For each segment: its number, its documents' rows in the shard, and their rows in the segment.
    by_segment = [
        (n, order[share], documents[order[share]] - segments.bounds[n])
        for n, share in segments.by_segment(documents[order])
    ]
    shard: dict[str, Records] = {
        name: np.empty_like(documents) for name in ("sizes", "counts", "repeated", "prefixes")
    }
    if bands := _band_count(segments):
        shard["band keys"] = np.empty((len(documents), bands), np.uint64)
    for n, sets, rows in by_segment:
        segment, counted = work[segments.names[n]], work[mask_counts[n]]
        for name, column in shard.items():
            column[sets] = (counted if name in counted else segment).take(name, rows)
    bounds, counts = bounds_of(shard["counts"]), shard["counts"]
    blocks, masks = np.empty(bounds[-1], np.uint64), np.empty(bounds[-1], np.uint64)
    for n, sets, rows in by_segment:
        packed = work[masks_of(segments.names[n])]
        starts = packed.take("bounds", rows)
        views = [packed.view(name, starts, starts + counts[sets]) for name in ("blocks", "masks")]
        _copy_sets(views[0], views[1], starts, sets, bounds, blocks, masks)
    shard |= {"bounds": bounds, "blocks": blocks, "masks": masks}
    return shard if is_one_shard else shard | _keys_of(shard)


def _keys_of(shard: dict[str, Records]) -> dict[str, Records]:
    """Returns the shard's keys, sorted, each with its mask and set: prefix blocks or band keys."""
    if "band keys" in shard:
        keys, lengths = shard["band keys"].ravel(), shard["band keys"].shape[1]
        masks = np.ones(len(keys), np.uint64)
    else:
        places = concatenated_ranges(shard["bounds"][:-1], lengths := shard["prefixes"])
        keys, masks = shard["blocks"][places], shard["masks"][places]
    sets, order = np.arange(len(shard["sizes"]), dtype=np.int32).repeat(lengths), np.argsort(keys)
    return {"keys": keys[order], "key masks": masks[order], "key sets": sets[order]}


def _shards_with_common_keys(job: Job, shards: list[str]) -> Flags:
    """Returns a matrix in which `[a, b]`, for a <= b, says whether the shards share a key.

    Each task takes an equal range of the 64-bit keys.
    """
    keys = sum(job.work[name].length("keys") for name in shards)
    tasks = keys // job.task_size(keys, _BYTES_PER_KEY, _LEAST_KEYS) + 1
    edges = [(2**64 - 1) * task // tasks for task in range(tasks + 1)]
    overlaps = np.zeros((len(shards), len(shards)), np.bool_)
    for name in job.run(
        "Indexing", "overlap", partial(_overlaps_in_key_range, shards), list(pairwise(edges))
    ):
        overlaps |= job.work[name]["overlaps"]
    return overlaps


def _overlaps_in_key_range(shards: list[str], work: Workspace, edges: tuple[int, int]) -> Contents:
    """Finds the shards that share a key from `edges[0]` to `edges[1]`, both included."""
    keys, masks = [], []
    for part in map(work.__getitem__, shards):
        listed, (low, high) = part["keys"], np.array(edges, np.uint64)
        start, stop = listed.searchsorted(low), listed.searchsorted(high, "right")
        # Equal keys are merged, with their masks ORed. The complement of the first key is
        # prepended, because it surely differs from that key.
        firsts = np.flatnonzero(np.diff(listed[start:stop], prepend=~listed[start:stop][:1]))
        keys.append(listed[start + firsts])
        masks.append(np.bitwise_or.reduceat(part.rows("key masks", start, stop), firsts))
    shard = np.arange(len(keys)).repeat(list(map(len, keys)))
    overlaps = np.eye(len(keys), dtype=bool)
    order = np.argsort(all_keys := np.concatenate(keys), kind="stable")
    _mark_overlapping_shards(all_keys[order], np.concatenate(masks)[order], shard[order], overlaps)
    return {"overlaps": overlaps}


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
    """Copies the masks of some sets from a segment to a shard, and scrambles their block numbers.

    Set `sets[row]` of the shard starts at `starts[row]` in the segment, and goes to the range that
    `bounds` gives it.
    """
    for row in range(len(sets)):
        shift = starts[row] - bounds[sets[row]]
        for place in range(bounds[sets[row]], bounds[sets[row] + 1]):
            blocks[place] = scramble(np.uint64(from_blocks[place + shift]))
            masks[place] = from_masks[place + shift]


@kernel
def _mark_overlapping_shards(
    keys: UInt64s, masks: UInt64s, shards: Int64s, overlaps: Flags
) -> None:
    """Sets `overlaps[a, b]` where shards a and b have the same key, with a common bit in the masks.

    Rows are sorted by key and then by shard, and a shard has each key only once. A key that s
    shards have costs s²/2 steps.
    """
    for row in range(len(keys)):
        later = row + 1
        while later < len(keys) and keys[later] == keys[row]:
            overlaps[shards[row], shards[later]] |= masks[row] & masks[later] != 0
            later += 1


@kernel
def _mark_common(
    a: tuple[UInt64s, UInt64s], b: tuple[UInt64s, UInt64s], a_found: Flags, b_found: Flags
) -> None:
    """Flags the rows of each side that share a key and a mask bit with a row of the other side.

    Each side is sorted keys with their masks. One merge goes through both, and ORs each side's
    masks for a key before comparing, so the cost is linear however often a key repeats.
    """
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
