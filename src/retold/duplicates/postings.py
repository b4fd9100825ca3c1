"""The fourth stage: the inverted lists through which a set finds its candidates.

A set is listed under each block of its prefix (`prefix_filter.py`), or under its MinHash bands.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets, prefix_lengths
from retold.duplicates.prefix_filter import Measure, prefix_size
from retold.model.arrays import Flags, Int64s, Records, UInt64s, bounds_of, concatenated_ranges
from retold.runtime.kernel import inner_kernel
from retold.text.hashing import intern

# `remaining` counts the set's shingles from this block on. List 2k holds the cores that have key
# k, and list 2k + 1 the outer parts of prefixes.
POSTING = np.dtype([("mask", np.uint64), ("set", np.int32), ("remaining", np.int32)], align=True)


class Postings(NamedTuple):
    """The same entries twice: by set, to probe with, and by list, to be found in."""

    probe_bounds: Int64s
    probes: Records
    probe_lists: Int64s
    starts: Int64s
    stops: Int64s
    entries: Records
    """Within a list, in the order of their sets."""


class Prefixes(NamedTuple):
    """A row for each mask that is in a set's prefix."""

    owners: Int64s
    places: Int64s
    remaining: Int64s
    outer: Flags


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """By set, at the peak of building the lists."""
    return 200 + 40 * masks + 120 * postings


def prefixes_of(sets: BlockSets, measure: Measure) -> Prefixes:
    wanted = prefix_size(sets.repeated, measure.least_with_any(sets.sizes))
    lengths = prefix_lengths(sets.starts, sets.masks, wanted)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    places = concatenated_ranges(sets.starts, lengths)
    before = bounds_of(np.bitwise_count(sets.masks[places]))
    remaining = (sets.repeated + before[bounds_of(lengths)[:-1]])[owners] - before[:-1]
    outer = remaining < measure.least_with_larger(sets.sizes)[owners]
    return Prefixes(owners, places, remaining, outer)


def postings_of(
    sets: BlockSets, band_keys: UInt64s | None, measure: Measure, first_listed: int
) -> Postings:
    """Sets before `first_listed` only probe."""
    if band_keys is not None:
        return _band_postings(sets, band_keys, first_listed)
    owners, places, remaining, outer = prefixes_of(sets, measure)
    probes = _records(sets.masks[places], owners, remaining)
    return _inverted(probes, sets.blocks[places], outer, len(sets.sizes), first_listed)


def _band_postings(sets: BlockSets, band_keys: UInt64s, first_listed: int) -> Postings:
    """For MinHash: sets are candidates if their signatures agree in a band."""
    owners = np.repeat(np.arange(len(band_keys)), band_keys.shape[1])
    probes = _records(np.ones(len(owners), np.uint64), owners, sets.repeated[owners])
    outer = np.zeros(len(owners), np.bool_)
    keys = intern(band_keys.ravel(), band_keys.size)[0]
    return _inverted(probes, keys, outer, len(band_keys), first_listed)


def _records(masks: UInt64s, owners: Int64s, remaining: Int64s) -> Records:
    records = np.empty(len(masks), POSTING)
    records["mask"], records["set"], records["remaining"] = masks, owners, remaining
    return records


def _inverted(
    probes: Records, keys: np.ndarray, outer: np.ndarray, sets: int, first_listed: int
) -> Postings:
    is_shared = np.bincount(keys) > 1
    numbers, shared = bounds_of(is_shared), is_shared[keys]
    probes, lists = probes[shared], 2 * numbers[keys[shared]] + outer[shared]
    listed = np.flatnonzero(probes["set"] >= first_listed)
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=2 * numbers[-1]))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=sets))
    return Postings(probe_bounds, probes, lists, bounds[:-1], bounds[1:].copy(), probes[order])


@inner_kernel
def lists_met_by(probe_list: int) -> range:
    """A core meets cores and outer parts. An outer part meets only cores."""
    return (
        range(probe_list - 1, probe_list) if probe_list & 1 else range(probe_list, probe_list + 2)
    )
