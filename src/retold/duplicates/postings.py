"""The fourth stage: the inverted lists through which a set finds its candidates.

A set is listed under each block of its prefix (`prefix_filter.py`), or under its MinHash bands.
Sets that would meet too many others that way are a crowd. They meet each other by the keys of
`crowds.py`, and only the rest by their prefixes.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates import crowds
from retold.duplicates.blocks import BlockSets, prefix_lengths
from retold.duplicates.prefix_filter import CONTAINMENT, Measure, prefix_size
from retold.model.arrays import (
    Flags,
    Int64s,
    Integers,
    Records,
    UInt64s,
    bounds_of,
    concatenated,
    concatenated_ranges,
)
from retold.runtime.kernel import inner_kernel
from retold.text.hashing import intern

# `remaining` counts the set's shingles from this block on.
POSTING = np.dtype([("mask", np.uint64), ("set", np.int32), ("remaining", np.int32)], align=True)
# Each key has four lists, in such an order that those which one of them meets are adjacent.
_CROWDED_CORE, _CORE, _OUTER, _CROWDED_OUTER = range(_KINDS := 4)
_MET = (_CORE, _CROWDED_OUTER), (_CROWDED_CORE, _KINDS), (_CROWDED_CORE, _OUTER), (_CORE, _OUTER)
# Making longer keys takes about as long as meeting so many postings for each shingle.
_MEETINGS_A_SHINGLE = 30
# Their lists are short and scattered, so a meeting costs more.
_COST_OF_A_MEETING = 2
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


class _Rows(NamedTuple):
    records: Records
    lists: Int64s

    @staticmethod
    def of(sets: Int64s, keys: Integers, outer: Flags, masks: UInt64s, left: Int64s) -> "_Rows":
        """Leaves out the keys that only one set has, and renumbers the others."""
        is_shared = np.bincount(keys) > 1
        rows = np.flatnonzero(is_shared[keys])
        records = np.empty(len(rows), POSTING)
        records["mask"], records["set"], records["remaining"] = masks[rows], sets[rows], left[rows]
        return _Rows(records, _KINDS * bounds_of(is_shared)[keys[rows]] + _CORE + outer[rows])

    @staticmethod
    def of_whole_keys(sets: BlockSets, numbers: Int64s, keys: Integers, outer: Flags) -> "_Rows":
        masks = np.broadcast_to(np.uint64(1), len(keys))
        return _Rows.of(numbers, keys, outer, masks, sets.repeated[numbers])

    def list_count(self) -> int:
        return (int(self.lists.max(initial=0)) // _KINDS + 1) * _KINDS

    def meetings(self, first_listed: int) -> Int64s:
        """How many entries each row meets. One that is not listed also counts for those."""
        is_listed = self.records["set"] >= first_listed
        met = np.zeros(len(self.lists), np.int64)
        for side in (is_listed, ~is_listed)[: 1 + bool(first_listed)]:
            sizes = np.bincount(self.lists[side], None, self.list_count()).reshape(-1, _KINDS)
            by_list = np.column_stack([sizes[:, first:stop].sum(axis=1) for first, stop in _MET])
            others = ~side if first_listed else side
            met[others] = by_list.ravel()[self.lists[others]]
        return met


def bytes_to_join(masks: Int64s, postings: Int64s) -> Int64s:
    """By set, at the peak of building the lists."""
    return 200 + 40 * masks + _BYTES_A_POSTING * postings


def postings_of(
    sets: BlockSets, band_keys: UInt64s | None, measure: Measure, first_listed: int, room: int
) -> Postings:
    """Sets before `first_listed` only probe. `room` is the bytes that longer keys may take."""
    if band_keys is not None:
        numbers = np.arange(len(band_keys)).repeat(band_keys.shape[1])
        keys = intern(band_keys.ravel(), band_keys.size)[0]
        rows = _Rows.of_whole_keys(sets, numbers, keys, np.zeros(len(keys), np.bool_))
    else:
        rows = _prefixes(sets, measure)
        if measure.kind != CONTAINMENT:
            rows = _with_longer_keys(rows, sets, measure, first_listed, room)
    probes, lists = rows
    listed = np.flatnonzero(probes["set"] >= first_listed)
    order = np.sort(lists[listed] << 32 | listed) & 0xFFFFFFFF
    bounds = bounds_of(np.bincount(lists[listed], minlength=rows.list_count()))
    probe_bounds = bounds_of(np.bincount(probes["set"], minlength=len(sets.sizes)))
    return Postings(probe_bounds, probes, lists, bounds[:-1], bounds[1:].copy(), probes.take(order))


def _prefixes(sets: BlockSets, measure: Measure) -> _Rows:
    """A row for each mask that is in a set's prefix."""
    wanted = prefix_size(sets.repeated, measure.least_with_any(sets.sizes))
    lengths = prefix_lengths(sets.starts, sets.masks, wanted)
    numbers = np.repeat(np.arange(len(lengths)), lengths)
    places = concatenated_ranges(sets.starts, lengths)
    before = bounds_of(np.bitwise_count(masks := sets.masks[places]))
    remaining = (sets.repeated + before[bounds_of(lengths)[:-1]])[numbers] - before[:-1]
    outer = remaining < measure.least_with_larger(sets.sizes)[numbers]
    return _Rows.of(numbers, sets.blocks[places], outer, masks, remaining)


def _with_longer_keys(
    rows: _Rows, sets: BlockSets, measure: Measure, first_listed: int, room: int
) -> _Rows:
    """Or `rows` as they are, if that makes for fewer meetings. Rows go by set."""
    meetings = np.bincount(rows.records["set"], rows.meetings(first_listed), len(sets.sizes))
    is_crowded = meetings > _MEETINGS_A_SHINGLE * sets.repeated
    if not len(crowd := np.flatnonzero(is_crowded)):
        return rows
    slacks, least = measure.slacks(sets.sizes, sets.repeated), measure.least_with_any(sets.sizes)
    crowded = is_crowded[rows.records["set"]] * np.where(rows.lists % _KINDS == _CORE, -1, 1)
    parts = [rows._replace(lists=rows.lists + crowded)]
    spare = meetings.sum() - parts[0].meetings(first_listed).sum()
    origin = rows.list_count()
    for tier in reversed(crowds.tiers_of(crowd, sets, slacks, least)):
        if len(tier.members) * tier.parts * _BYTES_A_POSTING // 3 > room:
            return rows
        members, keys = crowds.keys_of(tier, sets)
        more = _Rows.of_whole_keys(sets, tier.members[members], keys, tier.is_lower[members])
        met = more.meetings(first_listed)
        spare -= _COST_OF_A_MEETING * met.sum()
        room -= np.count_nonzero(met) * _BYTES_A_POSTING // 2
        if spare < 0 or room < 0:
            return rows
        parts.append(_Rows(more.records[met > 0], more.lists[met > 0] + origin))
        origin += more.list_count()
    records, lists = map(concatenated, zip(*parts, strict=True))
    order = np.argsort(records["set"], kind="stable")
    return _Rows(records.take(order), lists[order])


@inner_kernel
def lists_met_by(probe_list: int) -> range:
    """A core meets cores and outer parts, and an outer part only cores. Crowded ones never meet."""
    kind = probe_list & _KINDS - 1
    return range(probe_list - kind + _MET[kind][0], probe_list - kind + _MET[kind][1])
