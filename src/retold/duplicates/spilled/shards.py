"""The sets that the sieve let through, in their order of preference, cut into shards.

Any two shards fit in one task. Each also lists the keys through which its sets can be found, so
that a task reads only those sets which meet one in the other shard.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import MOST_SLOTS, BlockSets
from retold.duplicates.measures import Measure
from retold.duplicates.postings import bytes_to_join, prefixes_of
from retold.model.arrays import (
    Flags,
    Int64s,
    Records,
    UInt64s,
    bounds_of,
    partition,
)
from retold.model.errors import InputError
from retold.runtime.job import Job
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace
from retold.store.reading import Segments
from retold.text.hashing import intern, scramble

# So that even one giant group is shared out among workers.
_LEAST_SHARDS = 4
_LARGEST_SHARD = int(bytes_to_join(np.array(MOST_SLOTS // 4), np.array(0)))


@dataclass(frozen=True)
class Shards:
    """Shard s has the sets from `bounds[s]` to `bounds[s + 1]`."""

    parts: list[str]
    bounds: Int64s
    inputs: int
    """The shards from this one on hold references."""


class Loaded(NamedTuple):
    sets: BlockSets
    band_keys: UInt64s | None


def cut_into_shards(
    job: Job, shelf: Segments, sieves: list[str], documents: Int64s, costs: Int64s, measure: Measure
) -> Shards:
    """Each of `documents` stands for a distinct set."""
    size = min(job.room // 2, int(costs.sum()) // _LEAST_SHARDS + 1, _LARGEST_SHARD)
    inputs = int(np.count_nonzero(documents < shelf.sets[0].stop))
    first, second = (list(map(len, partition(own, size))) for own in np.split(costs, [inputs]))
    bounds = bounds_of(first + second)
    tasks = np.split(documents, bounds[1:])[:-1]
    parts = job.run("Indexing", "shard", partial(_gather, shelf, sieves, measure), tasks)
    return Shards(parts, bounds, len(first))


def meeting(a: Part, b: Part) -> tuple[Int64s, Int64s]:
    """The sets of each shard that have a key in common with the other."""
    keys = [(part["keys"], part["key masks"]) for part in (a, b)]
    found = [np.zeros(len(own), np.bool_) for own, _ in keys]
    _mark_common(keys[0], keys[1], found[0], found[1])
    return np.unique(a["key owners"][found[0]]), np.unique(b["key owners"][found[1]])


def load(chosen: Sequence[tuple[Part, Int64s]]) -> Loaded:
    """Some ascending sets of some shards, end to end."""

    def column(name: str) -> Records:
        return np.concatenate([part.take(name, own) for part, own in chosen])

    spans = [(part, part["bounds"][np.array([own, own + 1])]) for part, own in chosen]
    blocks = np.concatenate([part.ranges("blocks", *span) for part, span in spans])
    _scramble_all(blocks := blocks.view(np.uint64))
    slots, firsts = intern(blocks, len(blocks) // 4)
    if len(firsts) > MOST_SLOTS:
        raise InputError("Two documents are too large to compare. Split them.")
    del blocks, firsts
    masks = np.concatenate([part.ranges("masks", *span) for part, span in spans])
    bounds = bounds_of(np.concatenate([stops - starts for _, (starts, stops) in spans]))
    sets = BlockSets(bounds[:-1], bounds[1:], column("sizes"), column("repeated"), slots, masks)
    return Loaded(sets, column("band keys") if "band keys" in chosen[0][0] else None)


def _gather(
    shelf: Segments, sieves: list[str], measure: Measure, work: Workspace, documents: Int64s
) -> Contents:
    counts, (blocks, masks) = shelf.ragged(sieves, "bounds", ["blocks", "masks"], documents)
    shard = {
        "bounds": bounds_of(counts),
        "blocks": blocks,
        "masks": masks,
        "sizes": shelf.rows(shelf.names, "sizes", documents),
        "repeated": shelf.rows(sieves, "repeated", documents),
    }
    if "band keys" in work[shelf.names[0]]:
        shard["band keys"] = shelf.rows(shelf.names, "band keys", documents)
    return shard | _keys_of(shard, measure)


def _keys_of(shard: dict[str, Records], measure: Measure) -> dict[str, Records]:
    if "band keys" in shard:
        keys = shard["band keys"].view(np.int64)
        owners, masks = np.arange(len(keys)).repeat(keys.shape[1]), np.ones(keys.size, np.uint64)
    else:
        ranges, unused = (shard["bounds"][:-1], shard["bounds"][1:]), np.empty(0, np.int32)
        sets = BlockSets(*ranges, shard["sizes"], shard["repeated"], unused, shard["masks"])
        owners, places, *_ = prefixes_of(sets, measure)
        keys, masks = shard["blocks"][places], shard["masks"][places]
    order = np.argsort(keys, axis=None)
    return {"keys": keys.ravel()[order], "key masks": masks[order], "key owners": owners[order]}


@kernel
def _scramble_all(values: UInt64s) -> None:
    for place in range(len(values)):
        values[place] = scramble(values[place])


@kernel
def _mark_common(
    a: tuple[Int64s, UInt64s], b: tuple[Int64s, UInt64s], a_found: Flags, b_found: Flags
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
