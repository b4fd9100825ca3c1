"""The fourth stage: the inverted lists through which a set finds its candidates.

A set is listed under each block of its prefix (`prefix_filter.py`), or under its MinHash bands.
Blocks whose lists would be too long give way to the longer keys of `crowds.py`.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets, prefix_lengths
from retold.duplicates.crowds import Crowd, find_crowd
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

# `remaining` counts the set's shingles from this block on. List 2k holds the cores that have key
# k, and list 2k + 1 the outer parts of prefixes.
POSTING = np.dtype([("mask", np.uint64), ("set", np.int32), ("remaining", np.int32)], align=True)
_BYTES_A_POSTING = 120


class Postings(NamedTuple):
    """The same entries twice: by set, to probe with, and by list, to be found in."""

    probe_bounds: Int64s
    probes: Records
    probe_lists: Int64s
    starts: Int64s
    stops: Int64s
    entries: Records
    """Within a list, in the order of their sets."""
    is_sketched: Flags
    """By key: whether the sets that meet there may be judged by their sketches."""
    sketches: Sketches


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """By set, at the peak of building the lists."""
    return 200 + 40 * masks + _BYTES_A_POSTING * postings


def postings_of(
    sets: BlockSets, band_keys: UInt64s | None, measure: Measure, first_listed: int, room: int
) -> Postings:
    """Sets before `first_listed` only probe. `room` is the bytes that longer keys may take."""
    sketched, is_plain = np.arange(len(sets.sizes), dtype=np.int32), np.empty(0, np.bool_)
    if band_keys is not None:
        keys, tails = intern(band_keys.ravel(), band_keys.size)[0], sets
        probes = _whole_keys(sets, sketched.repeat(band_keys.shape[1]))
        lists = 2 * keys.astype(np.int64)
    else:
        probes, lists, places = _prefixes(sets, measure)
        crowd, is_by_keys = find_crowd(sets, (probes, lists, places), measure, first_listed)
        del places
        sketched, tails = (
            (crowd.members, crowd.tails) if crowd else (sketched[:0], sets.take(sketched[:0]))
        )
        is_plain = ~crowd.is_crowded if crowd else np.ones(sets.block_count(), np.bool_)
        if crowd and is_by_keys and (longer := crowd.keys(room)):
            probes, lists = _with_longer_keys(probes, lists, sets, crowd, longer)
    sketches = Sketches.of(tails, sketched, len(sets.sizes), measure)
    is_shared = np.bincount(lists >> 1) > 1
    rows = np.flatnonzero(is_shared[lists >> 1])
    numbers, probes, lists = bounds_of(is_shared), probes.take(rows), lists[rows]
    lists = 2 * numbers[lists >> 1] + (lists & 1)
    listed = np.flatnonzero(probes["set"] >= first_listed)
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=2 * numbers[-1]))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=len(sets.sizes)))
    is_sketched = np.append(~is_plain, np.ones(len(is_shared), np.bool_))[np.flatnonzero(is_shared)]
    by_list = bounds[:-1], bounds[1:].copy(), probes.take(order)
    return Postings(probe_bounds, probes, lists, *by_list, is_sketched, sketches)


def _prefixes(sets: BlockSets, measure: Measure) -> tuple[Records, Int64s, Int64s]:
    """For each mask that is in a set's prefix: its posting, its list and its place."""
    wanted = prefix_size(sets.repeated, measure.least_with_any(sets.sizes))
    lengths = prefix_lengths(sets.starts, sets.masks, wanted)
    numbers = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    places = concatenated_ranges(sets.starts, lengths)
    probes = np.empty(len(places), POSTING)
    probes["set"], probes["mask"] = numbers, sets.masks[places]
    before = bounds_of(np.bitwise_count(probes["mask"]))
    probes["remaining"] = (sets.repeated + before[bounds_of(lengths)[:-1]])[numbers] - before[:-1]
    is_outer = probes["remaining"] < measure.least_with_larger(sets.sizes)[numbers]
    return probes, 2 * sets.blocks[places].astype(np.int64) + is_outer, places


def _whole_keys(sets: BlockSets, numbers: Int32s) -> Records:
    probes = np.ones(len(numbers), POSTING)
    probes["set"], probes["remaining"] = numbers, sets.repeated[numbers]
    return probes


def _with_longer_keys(
    probes: Records, lists: Int64s, sets: BlockSets, crowd: Crowd, longer: tuple[Int32s, Int64s]
) -> tuple[Records, Int64s]:
    """In place of the crowded blocks. Their lists come after those of all blocks."""
    # Two sets that meet in a later block may now have passed a crowded one unseen.
    in_tail = np.zeros(len(sets.sizes), np.int32)
    in_tail[crowd.members] = crowd.tails.repeated
    probes["remaining"] = np.maximum(probes["remaining"], in_tail[probes["set"]])
    is_kept = ~crowd.is_crowded[lists >> 1]
    probes = concatenated([probes[is_kept], _whole_keys(sets, longer[0])])
    lists = np.append(lists[is_kept], longer[1] + 2 * len(crowd.is_crowded))
    order = np.argsort(probes["set"], kind="stable")
    return probes.take(order), lists[order]


@inner_kernel
def lists_met_by(probe_list: int) -> range:
    """A core meets cores and outer parts. An outer part meets only cores."""
    return range(probe_list & ~1, probe_list + 2 - 2 * (probe_list & 1))
