"""Longer keys for sets that have too few rare shingles, and so meet too many by their prefixes.

Short rows are such a crowd under `--unit char`, and so are the variants of one text. Let a hash
cut all shingles into m parts. Two sets that differ in d shingles are then equal in m - d parts
(Arasu et al. 2006). A whole part is one key, and the rarest d + 1 are enough: a prefix once more.

The sets' slacks bound d, so m goes by tiers of slack. A set's keys of its own tier are its core,
and those of the higher tiers are its outer part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.duplicates.prefix_filter import CONTAINMENT, Measure
from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records, UInt64s
from retold.runtime.bits import lowest_bit
from retold.runtime.kernel import kernel, unsigned
from retold.text.hashing import intern, scramble

# The lengths that are tried as the limit past which a block's list is crowded.
_LONGEST_LISTS = (200, 1_600, 12_800)
# Without a sketch, a meeting may take this many times as long.
_COST_UNSKETCHED = 5
# Shorter tails have sharper sketches, which is worth a few more meetings.
_MARGIN = 1.1
_TIER_RATIO = 1.25
# With parts to spare, a set can leave out its empty ones and others that many sets have.
_PARTS_A_DIFFERENCE = 1.3
# In meetings on a long list: making the keys, and a meeting on their short and scattered lists.
_COST_OF_A_SHINGLE, _COST_OF_A_MEETING = 20, 8
_SAMPLE = 1_000
_BYTES_A_PART, _BYTES_A_KEY = 40, 90


class _Tier(NamedTuple):
    rows: Int64s
    """The members of this tier, and those of lower ones that may match them."""
    is_lower: Flags
    differences: Int64s
    """The most between each and a match in this tier."""
    parts: int


class Crowd(NamedTuple):
    members: Int32s
    tails: BlockSets
    """Each member from its first crowded block on. Sets that share an earlier one meet there."""
    measure: Measure
    first_listed: int
    is_crowded: Flags
    """By block."""

    def cost_of_keys(self, enough: float) -> float:
        """In meetings, to go by a sample; or some number over `enough`."""
        if (cost := _COST_OF_A_SHINGLE * float(self.tails.repeated.sum())) > enough:
            return cost
        count = min(len(self.members), _SAMPLE)
        rows = np.random.default_rng(0).choice(len(self.members), count, replace=False)
        sample = self._replace(members=self.members[rows], tails=self.tails.take(rows))
        for tier in sample._tiers():
            met = meetings_by_key(*sample._keys_of(tier), self.first_listed).sum()
            cost += _COST_OF_A_MEETING * met * (len(self.members) / count) ** 2
        return cost

    def keys(self, room: int) -> tuple[Int32s, Int64s] | None:
        """The set and the list of each posting; or None, if they take more bytes than `room`."""
        sets, lists, origin = [self.members[:0]], [np.empty(0, np.int64)], 0
        for tier in self._tiers():
            if len(tier.rows) * tier.parts * _BYTES_A_PART > room:
                return None
            numbers, of_tier = self._keys_of(tier)
            is_met = meetings_by_key(numbers, of_tier, self.first_listed) > 0
            rows = np.flatnonzero(is_met[of_tier >> 1])
            if (room := room - len(rows) * _BYTES_A_KEY) < 0:
                return None
            keys = origin + is_met.cumsum() - 1
            sets.append(numbers[rows])
            lists.append(2 * keys[of_tier[rows] >> 1] + (of_tier[rows] & 1))
            origin += int(is_met.sum())
        return np.concatenate(sets), np.concatenate(lists)

    def _tiers(self) -> Iterator[_Tier]:
        sizes, repeated = self.tails.sizes, self.tails.repeated
        slacks, least = self.measure.slacks(sizes, repeated), self.measure.least_with_any(sizes)
        levels = np.where(slacks < 0, -1, np.log1p(2 * slacks.clip(0)) // np.log(_TIER_RATIO))
        for level in np.unique(levels[levels >= 0]):
            within = levels == level
            differences = np.floor(slacks + slacks[within].max()).astype(np.int64)
            fits = (repeated >= least[within].min()) & (least <= repeated[within].max())
            rows = np.flatnonzero((levels <= level) & (differences >= 0) & fits)
            parts = int(_PARTS_A_DIFFERENCE * (differences[rows].max() + 1))
            yield _Tier(rows, ~within[rows], differences[rows], parts)

    def _keys_of(self, tier: _Tier) -> tuple[Int32s, Int64s]:
        hashes = np.empty((len(tier.rows), tier.parts), np.uint64)
        _hash_parts(self.tails, tier.rows, hashes)
        numbers = intern(hashes.ravel(), hashes.size)[0].reshape(hashes.shape)
        del hashes
        ranked = np.bincount(numbers.ravel())[numbers] << 32 | numbers
        ranked.sort(axis=1)
        is_needed = (np.arange(tier.parts) <= tier.differences[:, None]) & (ranked >= 2 << 32)
        counts = is_needed.sum(axis=1)
        lists = 2 * (ranked[is_needed] & 0xFFFFFFFF) + tier.is_lower.repeat(counts)
        return self.members[tier.rows].repeat(counts), lists


def find_crowd(
    sets: BlockSets,
    prefixes: tuple[Records, Int64s, Int64s],
    measure: Measure,
    first_listed: int,
) -> tuple[Crowd | None, bool]:
    """The one that makes for the quickest join, and whether longer keys are part of that."""
    probes, lists, places = prefixes
    lengths, best, is_by_keys = np.bincount(lists >> 1), None, False
    if measure.kind == CONTAINMENT or lengths.max(initial=0) <= _LONGEST_LISTS[0]:
        return None, False
    meetings, least_cost = meetings_by_key(probes["set"], lists, first_listed), np.inf
    for longest in _LONGEST_LISTS:
        is_crowded = lengths > longest
        rest = _COST_UNSKETCHED * meetings[~is_crowded].sum()
        if not is_crowded.any() or rest > _MARGIN * least_cost:
            break
        rows = np.flatnonzero(is_crowded[lists >> 1])
        rows = rows[np.diff(probes["set"][rows], prepend=-1) != 0]
        members, remaining = probes["set"][rows], probes["remaining"][rows].astype(np.int64)
        tails = sets.take(members)._replace(starts=places[rows], repeated=remaining)
        crowd = Crowd(members, tails, measure, first_listed, is_crowded)
        by_blocks = meetings[is_crowded].sum()
        by_keys = crowd.cost_of_keys(by_blocks)
        if (cost := rest + min(by_blocks, by_keys)) < _MARGIN * least_cost:
            best, is_by_keys, least_cost = crowd, by_keys < by_blocks, min(cost, least_cost)
    return best, is_by_keys


def meetings_by_key(sets: Int32s, lists: Int64s, first_listed: int) -> Floats:
    """How many pairs of postings meet. Lists are numbered as in `postings.py`."""
    count = int(lists.max(initial=0)) // 2 + 1

    def sizes(some: Int64s) -> Floats:
        return np.bincount(some, minlength=2 * count).reshape(-1, 2).T.astype(float)

    cores, outer = sizes(lists[sets >= first_listed] if first_listed else lists)
    if not first_listed:
        return np.asarray(cores * ((cores - 1) / 2 + outer))
    probing_cores, probing_outer = sizes(lists[sets < first_listed])
    return np.asarray(probing_cores * (cores + outer) + probing_outer * cores)


@kernel
def _hash_parts(sets: BlockSets, members: Int64s, hashes: UInt64s) -> None:
    parts = np.uint64(hashes.shape[1])
    for row in range(len(members)):
        for part in range(hashes.shape[1]):
            hashes[row, part] = scramble(np.uint64(part + 1))
        for place in range(sets.starts[members[row]], sets.stops[members[row]]):
            block, mask = sets.blocks[unsigned(place)], sets.masks[unsigned(place)]
            while mask:
                value = scramble(~np.uint64(64 * block + lowest_bit(mask)))
                hashes[row, (value >> np.uint64(32)) * parts >> np.uint64(32)] += value
                mask &= mask - np.uint64(1)
