"""The fourth stage: builds the inverted index through which a set finds its candidates.

A set is listed under each block of its prefix (`prefix_filter.py`), or under its MinHash bands.
Blocks whose lists would be too long are replaced by the keys of `partition_keys.py`.

Each key has two posting lists. List 2k holds the sets that have key k in the core of their prefix,
and list 2k + 1 those that have it in the outer part. So `lists >> 1` gives keys, and `lists & 1`
tells outer parts.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets, prefix_lengths
from retold.duplicates.partition_keys import DenseSets, find_dense_sets
from retold.duplicates.prefix_filter import Measure, prefix_size
from retold.duplicates.sketches import Sketches
from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    Records,
    UInt64s,
    bounds_of,
    concatenated,
    concatenated_ranges,
)
from retold.runtime.kernel import inner_kernel
from retold.text.hashing import intern

# `mask` has the set's shingles in the block, and `remaining` counts its shingles from this block
# on.
POSTING = np.dtype([("mask", np.uint64), ("set", np.int32), ("remaining", np.int32)], align=True)
_BYTES_PER_POSTING = 120


class Postings(NamedTuple):
    """The same postings twice: ordered by set, to probe with, and by list, to be found in."""

    probe_bounds: Int64s
    """Set s has the `probes` from `probe_bounds[s]` to `probe_bounds[s + 1]`."""
    probes: Records
    probe_lists: Int64s
    """For each probe, the list that it belongs to."""
    starts: Int64s
    stops: Int64s
    """List n has the `entries` from `starts[n]` to `stops[n]`.

    A stop falls as a list is compacted.
    """
    entries: Records
    """Within a list, they are in the order of their sets."""
    is_sketched: Flags
    """For each key, whether the sets that collide there may be ruled out by their sketches."""
    sketches: Sketches


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """Estimates each set's memory at the peak of building the index, from these two counts."""
    return 200 + 40 * masks + _BYTES_PER_POSTING * postings


def postings_of(
    sets: BlockSets, band_keys: UInt64s | None, measure: Measure, first_listed: int, room: int
) -> Postings:
    """Builds the index: from MinHash `band_keys` if there are any, and else from the prefixes.

    Sets before `first_listed` only probe, and are in no list. `room` is the number of bytes that
    partition keys may take.
    """
    sketched, is_unsketched = np.arange(len(sets.sizes), dtype=np.int32), np.empty(0, np.bool_)
    if band_keys is not None:
        keys, suffixes = intern(band_keys.ravel(), band_keys.size)[0], sets
        probes = _unmasked_postings(sets, sketched.repeat(band_keys.shape[1]))
        lists = 2 * keys.astype(np.int64)
    else:
        probes, lists, places = _prefixes(sets, measure)
        dense, uses_keys = find_dense_sets(sets, (probes, lists, places), measure, first_listed)
        del places
        sketched, suffixes = (
            (dense.members, dense.suffixes) if dense else (sketched[:0], sets.take(sketched[:0]))
        )
        is_unsketched = ~dense.is_frequent if dense else np.ones(sets.block_count(), np.bool_)
        if dense and uses_keys and (key_postings := dense.keys(room)):
            probes, lists = _with_partition_keys(probes, lists, sets, dense, key_postings)
    sketches = Sketches.of(suffixes, sketched, len(sets.sizes), measure)
    # A key with one posting makes no pair. Those are dropped, and the rest renumbered without gaps.
    is_shared = np.bincount(lists >> 1) > 1
    rows = np.flatnonzero(is_shared[lists >> 1])
    numbers, probes, lists = bounds_of(is_shared), probes.take(rows), lists[rows]
    lists = 2 * numbers[lists >> 1] + (lists & 1)
    listed = np.flatnonzero(probes["set"] >= first_listed)
    # A stable argsort by list, done as a plain sort with the list packed above the row.
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=2 * numbers[-1]))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=len(sets.sizes)))
    # Keys past the blocks are MinHash bands or partition keys, whose sets all have sketches.
    is_sketched = np.append(~is_unsketched, np.ones(len(is_shared), np.bool_))[
        np.flatnonzero(is_shared)
    ]
    by_list = bounds[:-1], bounds[1:].copy(), probes.take(order)
    return Postings(probe_bounds, probes, lists, *by_list, is_sketched, sketches)


def _prefixes(sets: BlockSets, measure: Measure) -> tuple[Records, Int64s, Int64s]:
    """Returns, for each mask in a prefix, its posting, its list and its row in `sets.masks`."""
    wanted = prefix_size(sets.repeated, measure.min_overlap(sets.sizes))
    lengths = prefix_lengths(sets.starts, sets.masks, wanted)
    numbers = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    places = concatenated_ranges(sets.starts, lengths)
    probes = np.empty(len(places), POSTING)
    probes["set"], probes["mask"] = numbers, sets.masks[places]
    # `before` is a running count of shingles over all postings. Less its value at a set's first
    # posting, it gives the set's shingles in earlier blocks, and the rest are remaining.
    before = bounds_of(np.bitwise_count(probes["mask"]))
    probes["remaining"] = (sets.repeated + before[bounds_of(lengths)[:-1]])[numbers] - before[:-1]
    is_outer = probes["remaining"] < measure.min_overlap_with_larger(sets.sizes)[numbers]
    return probes, 2 * sets.blocks[places].astype(np.int64) + is_outer, places


def _unmasked_postings(sets: BlockSets, numbers: Int32s) -> Records:
    """Returns a posting for each of these sets, for a key that is not a block.

    All get the same mask, and all of a set's shingles count as remaining, so neither rules out a
    pair.
    """
    probes = np.ones(len(numbers), POSTING)
    probes["set"], probes["remaining"] = numbers, sets.repeated[numbers]
    return probes


def _with_partition_keys(
    probes: Records,
    lists: Int64s,
    sets: BlockSets,
    dense: DenseSets,
    key_postings: tuple[Int32s, Int64s],
) -> tuple[Records, Int64s]:
    """Returns the probes and their lists, with partition keys in place of the frequent blocks.

    The lists of those keys are numbered after those of all blocks.
    """
    # Two sets that first collide in a later block may also share a frequent one, which is in no
    # list. So the positional filter must count the whole suffix as remaining.
    in_suffix = np.zeros(len(sets.sizes), np.int32)
    in_suffix[dense.members] = dense.suffixes.repeated
    probes["remaining"] = np.maximum(probes["remaining"], in_suffix[probes["set"]])
    is_kept = ~dense.is_frequent[lists >> 1]
    probes = concatenated([probes[is_kept], _unmasked_postings(sets, key_postings[0])])
    lists = np.append(lists[is_kept], key_postings[1] + 2 * len(dense.is_frequent))
    order = np.argsort(probes["set"], kind="stable")
    return probes.take(order), lists[order]


@inner_kernel
def lists_scanned_by(probe_list: int) -> range:
    """Returns the lists that a probe scans: both of its key for a core, and else only the cores.

    A core matches cores and outer parts, but two outer parts make no candidate. So list 6 gives 6
    and 7, and list 7 gives only 6.
    """
    return range(probe_list & ~1, probe_list + 2 - 2 * (probe_list & 1))
