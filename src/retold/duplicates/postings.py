"""The fourth stage: the inverted lists through which a set finds its candidates.

A set is listed under each block of its prefix (`prefix_filter.py`), or under its MinHash bands.
Blocks whose lists would be too long give way to the longer keys of `crowds.py`.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates import crowds
from retold.duplicates.blocks import BlockSets, prefix_lengths
from retold.duplicates.prefix_filter import CONTAINMENT, Measure, prefix_size
from retold.model.arrays import (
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


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """By set, at the peak of building the lists."""
    return 200 + 40 * masks + _BYTES_A_POSTING * postings


def postings_of(
    sets: BlockSets, band_keys: UInt64s | None, measure: Measure, first_listed: int, room: int
) -> Postings:
    """Sets before `first_listed` only probe. `room` is the bytes that longer keys may take."""
    if band_keys is not None:
        numbers = np.arange(len(band_keys), dtype=np.int32).repeat(band_keys.shape[1])
        keys = intern(band_keys.ravel(), band_keys.size)[0]
        probes, lists = _whole_keys(sets, numbers), 2 * keys.astype(np.int64)
    else:
        probes, lists, places = _prefixes(sets, measure)
        if measure.kind != CONTAINMENT:
            probes, lists = _uncrowded(probes, lists, places, sets, measure, first_listed, room)
    is_shared = np.bincount(lists >> 1) > 1
    rows = np.flatnonzero(is_shared[lists >> 1])
    numbers, probes, lists = bounds_of(is_shared), probes.take(rows), lists[rows]
    lists = 2 * numbers[lists >> 1] + (lists & 1)
    listed = np.flatnonzero(probes["set"] >= first_listed)
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=2 * numbers[-1]))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=len(sets.sizes)))
    return Postings(probe_bounds, probes, lists, bounds[:-1], bounds[1:].copy(), probes.take(order))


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


def _uncrowded(
    probes: Records,
    lists: Int64s,
    places: Int64s,
    sets: BlockSets,
    measure: Measure,
    first_listed: int,
    room: int,
) -> tuple[Records, Int64s]:
    """With longer keys for the crowded blocks, if that is quicker and fits."""
    meetings = crowds.meetings_by_key(probes["set"], lists, first_listed)
    lengths, best, most_saved = np.bincount(lists >> 1, minlength=len(meetings)), None, 0.0
    for longest in crowds.LONGEST_LISTS:
        is_crowded = lengths > longest
        if not is_crowded.any():
            break
        rows = np.flatnonzero(is_crowded[lists >> 1])
        rows = rows[np.diff(probes["set"][rows], prepend=-1) != 0]
        members = probes["set"][rows]
        tails = sets.take(members)._replace(
            starts=places[rows], repeated=probes["remaining"][rows].astype(np.int64)
        )
        crowd = crowds.Crowd(members, tails, measure, first_listed)
        if (saved := crowd.saving(meetings[is_crowded].sum())) > most_saved:
            best, most_saved = (crowd, is_crowded), saved
    if not best or not (longer := best[0].keys(room)):
        return probes, lists
    crowd, is_kept = best[0], ~best[1][lists >> 1]
    # Two sets that meet in a later block may now have passed a crowded one unseen.
    in_tail = np.zeros(len(sets.sizes), np.int32)
    in_tail[crowd.members] = crowd.tails.repeated
    probes["remaining"] = np.maximum(probes["remaining"], in_tail[probes["set"]])
    probes = concatenated([probes[is_kept], _whole_keys(sets, longer[0])])
    order = np.argsort(probes["set"], kind="stable")
    return probes.take(order), np.append(lists[is_kept], longer[1] + 2 * len(lengths))[order]


@inner_kernel
def lists_met_by(probe_list: int) -> range:
    """A core meets cores and outer parts. An outer part meets only cores."""
    return range(probe_list & ~1, probe_list + 2 - 2 * (probe_list & 1))
