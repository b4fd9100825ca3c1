"""The fourth stage: the inverted lists through which a set finds its candidates.

Put all shingles in one order, rarest first. If two sets share k, the first of these has k - 1
more after it in both, so it lies in a short prefix of each (Bayardo et al. 2007). A set needs
its whole prefix only against smaller sets; against larger ones the core of it is enough. Two
sets are therefore candidates only if the core of one meets the prefix of the other.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.duplicates.measures import Measure
from retold.model.arrays import Flags, Int64s, Records, UInt64s, bounds_of, concatenated_ranges
from retold.runtime.bits import count_bits
from retold.runtime.kernel import inner_kernel, kernel, unsigned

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


def prefix_lengths(sets: BlockSets, measure: Measure) -> Int64s:
    """In masks."""
    lengths = np.empty_like(sets.sizes)
    _measure_prefixes(sets, measure.least_with_any(sets.sizes), lengths)
    return lengths


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """By set, at the peak of building the lists."""
    return 200 + 40 * masks + 120 * postings


def prefixes_of(sets: BlockSets, measure: Measure) -> Prefixes:
    lengths = prefix_lengths(sets, measure)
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
    return _inverted(probes, band_keys.ravel(), outer, len(band_keys), first_listed)


def _records(masks: UInt64s, owners: Int64s, remaining: Int64s) -> Records:
    records = np.empty(len(masks), POSTING)
    records["mask"], records["set"], records["remaining"] = masks, owners, remaining
    return records


def _inverted(
    probes: Records, keys: np.ndarray, outer: np.ndarray, sets: int, first_listed: int
) -> Postings:
    _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shared = counts[numbers] > 1
    probes, lists = probes[shared], (2 * numbers + outer)[shared]
    listed = np.flatnonzero(probes["set"] >= first_listed)
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=2 * len(counts)))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=sets))
    return Postings(probe_bounds, probes, lists, bounds[:-1], bounds[1:].copy(), probes[order])


@kernel
def _measure_prefixes(sets: BlockSets, least: Int64s, lengths: Int64s) -> None:
    for own in range(len(lengths)):
        remaining, place = sets.repeated[own], sets.starts[own]
        while place < sets.stops[own] and remaining >= least[own]:
            remaining -= count_bits(sets.masks[unsigned(place)])
            place += 1
        lengths[own] = place - sets.starts[own]


@inner_kernel
def lists_met_by(own_list: int) -> range:
    """A core meets cores and outer parts. An outer part meets only cores."""
    return range(own_list - 1, own_list) if own_list & 1 else range(own_list, own_list + 2)
