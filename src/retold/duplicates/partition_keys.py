"""Gives more selective keys to sets for which the prefix filter yields too many candidates.

A set with few rare shingles has frequent blocks in its prefix, and their posting lists are long.
Such sets are called dense here. Short rows under `--unit char` are dense, and so are the many
variants of one text. A collision is two postings under one key: a candidate that has to be checked.

Let a hash partition all shingles into m parts. Two sets that differ in d shingles are then equal in
at least m - d parts (Arasu et al. 2006). All that a set has in one part is hashed into one key, and
its rarest d + 1 keys are enough: this is prefix filtering again, over parts.

The sets' slacks bound d (`Measure.slacks`), so sets are put in tiers by slack, each with its own m.
A set's keys in its own tier are the core of its prefix (`prefix_filter.py`), and those in higher
tiers are the outer part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.duplicates.prefix_filter import CONTAINMENT, Measure
from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records, UInt64s, sorted_distinct
from retold.runtime.bits import lowest_bit
from retold.runtime.kernel import kernel, unsigned
from retold.text.hashing import intern, scramble

# A block is frequent if its posting list is longer than a limit. These limits are tried in turn.
_LIST_LENGTH_LIMITS = (200, 1_600, 12_800)
# Without a sketch, checking a collision may take this many times as long.
_COST_UNSKETCHED = 5
# A higher limit gives shorter suffixes and so sharper sketches, which is worth a few more
# collisions.
_MARGIN = 1.1
# From one tier to the next, the number of differences allowed grows by about this factor.
_TIER_RATIO = 1.25
# With parts to spare, a set can leave out its empty ones and others that many sets have.
_PARTS_PER_DIFFERENCE = 1.3
# The costs of hashing a shingle into the keys, and of a collision on their short and scattered
# lists. The unit is one collision on a long list.
_COST_PER_SHINGLE, _COST_PER_COLLISION = 20, 8
_SAMPLE = 1_000
_BYTES_PER_PART, _BYTES_PER_KEY = 40, 90


class _Tier(NamedTuple):
    """Dense sets of similar slack, which use one partition of the shingles into `parts`."""

    rows: Int64s
    """The dense sets of this tier, and those of lower tiers that may match them."""
    is_lower: Flags
    """For each row, whether it belongs to a lower tier."""
    differences: Int64s
    """For each row, the most shingles in which it can differ from a match in this tier."""
    parts: int


class DenseSets(NamedTuple):
    """The sets that have a frequent block in their prefix."""

    members: Int32s
    """Their numbers among all sets."""
    suffixes: BlockSets
    """Each member from its first frequent block on.

    Sets that share an earlier block collide there.
    """
    measure: Measure
    first_listed: int
    """Sets with lower numbers only probe: see `postings_of`."""
    is_frequent: Flags
    """For each block, whether its posting list is over the limit."""

    def cost_of_keys(self, enough: float) -> float:
        """Estimates from a sample what partition keys cost, in collisions on a long list.

        If hashing alone costs more than `enough`, it returns just that cost.
        """
        if (cost := _COST_PER_SHINGLE * float(self.suffixes.repeated.sum())) > enough:
            return cost
        count = min(len(self.members), _SAMPLE)
        rows = np.random.default_rng(0).choice(len(self.members), count, replace=False)
        sample = self._replace(members=self.members[rows], suffixes=self.suffixes.take(rows))
        for tier in sample._tiers():
            collisions = collisions_by_key(*sample._keys_of(tier), self.first_listed).sum()
            cost += _COST_PER_COLLISION * collisions * (len(self.members) / count) ** 2
        return cost

    def keys(self, room: int) -> tuple[Int32s, Int64s] | None:
        """Returns the postings of the partition keys, as the set and the list of each.

        Returns None if they would take more than `room` bytes.
        """
        sets, lists, origin = [self.members[:0]], [np.empty(0, np.int64)], 0
        for tier in self._tiers():
            if len(tier.rows) * tier.parts * _BYTES_PER_PART > room:
                return None
            numbers, tier_lists = self._keys_of(tier)
            has_collision = collisions_by_key(numbers, tier_lists, self.first_listed) > 0
            rows = np.flatnonzero(has_collision[tier_lists >> 1])
            if (room := room - len(rows) * _BYTES_PER_KEY) < 0:
                return None
            # The keys that stay are renumbered without gaps, after those of earlier tiers.
            keys = origin + has_collision.cumsum() - 1
            sets.append(numbers[rows])
            lists.append(2 * keys[tier_lists[rows] >> 1] + (tier_lists[rows] & 1))
            origin += int(has_collision.sum())
        return np.concatenate(sets), np.concatenate(lists)

    def _tiers(self) -> Iterator[_Tier]:
        sizes, repeated = self.suffixes.sizes, self.suffixes.repeated
        slacks, least = self.measure.slacks(sizes, repeated), self.measure.min_overlap(sizes)
        # A level is a logarithm of the slack. A set of negative slack can match only one of
        # positive slack, so it joins the tiers of others and has none of its own.
        levels = np.where(slacks < 0, -1, np.log1p(2 * slacks.clip(0)) // np.log(_TIER_RATIO))
        for level in sorted_distinct(levels[levels >= 0]):
            within = levels == level
            differences = np.floor(slacks + slacks[within].max()).astype(np.int64)
            fits = (repeated >= least[within].min()) & (least <= repeated[within].max())
            rows = np.flatnonzero((levels <= level) & (differences >= 0) & fits)
            parts = int(_PARTS_PER_DIFFERENCE * (differences[rows].max() + 1))
            yield _Tier(rows, ~within[rows], differences[rows], parts)

    def _keys_of(self, tier: _Tier) -> tuple[Int32s, Int64s]:
        """Returns the set and the list of each posting in a tier.

        A set gets its `differences + 1` rarest keys, less those that no other set has.
        """
        hashes = np.empty((len(tier.rows), tier.parts), np.uint64)
        _hash_parts(self.suffixes, tier.rows, hashes)
        numbers = intern(hashes.ravel(), hashes.size)[0].reshape(hashes.shape)
        del hashes
        # With each key's count packed above its number, sorting a row puts its rarest keys first,
        # and `>= 2 << 32` tests for a count of two or more.
        ranked = np.bincount(numbers.ravel())[numbers] << 32 | numbers
        ranked.sort(axis=1)
        is_needed = (np.arange(tier.parts) <= tier.differences[:, None]) & (ranked >= 2 << 32)
        counts = is_needed.sum(axis=1)
        lists = 2 * (ranked[is_needed] & 0xFFFFFFFF) + tier.is_lower.repeat(counts)
        return self.members[tier.rows].repeat(counts), lists


def find_dense_sets(
    sets: BlockSets,
    prefixes: tuple[Records, Int64s, Int64s],
    measure: Measure,
    first_listed: int,
) -> tuple[DenseSets | None, bool]:
    """Chooses the limit on list length that makes for the quickest join.

    Returns the sets that are dense at that limit, or None if no list is long or the measure is
    containment. The flag says whether partition keys pay for them; otherwise they only get
    sketches. `prefixes` has each prefix posting, its list, and the row of its mask in `sets`.
    """
    probes, lists, places = prefixes
    lengths, best, uses_keys = np.bincount(lists >> 1), None, False
    if measure.kind == CONTAINMENT or lengths.max(initial=0) <= _LIST_LENGTH_LIMITS[0]:
        return None, False
    collisions, least_cost = collisions_by_key(probes["set"], lists, first_listed), np.inf
    for longest in _LIST_LENGTH_LIMITS:
        is_frequent = lengths > longest
        rest = _COST_UNSKETCHED * collisions[~is_frequent].sum()
        if not is_frequent.any() or rest > _MARGIN * least_cost:
            break
        rows = np.flatnonzero(is_frequent[lists >> 1])
        # Postings are ordered by set, so this keeps each set's first frequent block.
        rows = rows[np.diff(probes["set"][rows], prepend=-1) != 0]
        members, remaining = probes["set"][rows], probes["remaining"][rows].astype(np.int64)
        suffixes = sets.take(members)._replace(starts=places[rows], repeated=remaining)
        dense = DenseSets(members, suffixes, measure, first_listed, is_frequent)
        by_blocks = collisions[is_frequent].sum()
        by_keys = dense.cost_of_keys(by_blocks)
        if (cost := rest + min(by_blocks, by_keys)) < _MARGIN * least_cost:
            best, uses_keys, least_cost = dense, by_keys < by_blocks, min(cost, least_cost)
    return best, uses_keys


def collisions_by_key(sets: Int32s, lists: Int64s, first_listed: int) -> Floats:
    """Returns, for each key, how many pairs of postings the join would have to check.

    `sets` and `lists` describe the postings. List 2k has the cores of key k, and list 2k + 1 its
    outer parts. Two outer parts never collide. If `first_listed` is not 0, only pairs of a set
    before it and a set from it on are counted.
    """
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
    """Fills `hashes[row, part]` with a hash of all that set `members[row]` has in that part.

    Each shingle is hashed. The top 32 bits, scaled to the number of parts, choose its part, and the
    hash is added to that part's sum. So two sets get the same key for a part if they have the same
    shingles in it. Each part starts from its own value, so that different empty parts do not
    collide. The cost is linear in the shingles.
    """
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
