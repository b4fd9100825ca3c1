"""Longer keys for sets that have no rare shingles, and so meet too many others by their prefixes.

Short rows are such a crowd under `--unit char`, and so are the variants of one text. Let a hash
cut all shingles into m parts. Two sets that differ in d shingles are then equal in m - d parts
(Arasu et al. 2006). A whole part is one key, and the rarest d + 1 are enough: a prefix once more.

The sets' slacks bound d, so m goes by tiers of slack. A set's keys of its own tier are its core.
Those of the higher tiers are its outer part.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.model.arrays import Floats, Int32s, Int64s, UInt64s
from retold.runtime.bits import lowest_bit
from retold.runtime.kernel import kernel, unsigned
from retold.text.hashing import intern, scramble

_TIER_RATIO = 1.25
# With parts to spare, a set can leave out its empty ones and others that many sets have.
_PARTS_A_DIFFERENCE = 1.3


class Tier(NamedTuple):
    members: Int64s
    """The sets of this tier, and those of lower ones that may match them."""
    is_lower: np.ndarray
    differences: Int64s
    """The most between each member and a match in this tier."""
    parts: int


def tiers_of(crowd: Int64s, sets: BlockSets, slacks: Floats, least: Int64s) -> list[Tier]:
    """`least` is what each set shares with any match."""
    slacks, least, repeated = slacks[crowd], least[crowd], sets.repeated[crowd]
    levels = np.where(slacks < 0, -1, np.log1p(2 * slacks.clip(0)) // np.log(_TIER_RATIO))
    tiers = []
    for level in np.unique(levels[levels >= 0]):
        within = levels == level
        differences = np.floor(slacks + slacks[within].max()).astype(np.int64)
        fits = (repeated >= least[within].min()) & (least <= repeated[within].max())
        rows = np.flatnonzero((levels <= level) & (differences >= 0) & fits)
        parts = int(_PARTS_A_DIFFERENCE * (differences[rows].max() + 1))
        tiers.append(Tier(crowd[rows], ~within[rows], differences[rows], parts))
    return tiers


def keys_of(tier: Tier, sets: BlockSets) -> tuple[Int64s, Int32s]:
    """The keys that more than one member needs: each one's row in the tier, and its number."""
    hashes = np.empty((len(tier.members), tier.parts), np.uint64)
    _hash_parts(sets, tier.members, hashes)
    numbers = intern(hashes.ravel(), hashes.size)[0].reshape(hashes.shape)
    del hashes
    ranked = np.bincount(numbers.ravel())[numbers] << 32 | numbers
    ranked.sort(axis=1)
    is_needed = (np.arange(tier.parts) <= tier.differences[:, None]) & (ranked >= 2 << 32)
    return np.nonzero(is_needed)[0], ranked[is_needed].astype(np.int32)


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
