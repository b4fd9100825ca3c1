"""The third stage: sieves out sets that cannot match, and packs the others into bit masks.

A block is 64 consecutive codes, and a set holds a mask for each block that it touches. A copied
passage of 640 shingles is so about ten masks, and two sets intersect 64 shingles at a step.
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.repeats import PLACE_BITS, PLACE_MASK, POSITION_BITS, SINGLE
from retold.duplicates.shingling import ShingledBatch
from retold.model.arrays import Int32s, Int64s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, unsigned
from retold.runtime.workers import Workers

_BLOCK_BITS = 6
_BANDS = 32
_BAND_SHIFT = POSITION_BITS - _BLOCK_BITS
_DOCUMENT_SHIFT = _BAND_SHIFT + 5
_SLOT_BITS = 26
MOST_SLOTS = 1 << _SLOT_BITS
MOST_SHINGLES = (MOST_SLOTS << _BLOCK_BITS) - 1
"""In memory, where a block's slot is its position."""


class BlockSets(NamedTuple):
    """Set s has the masks `starts[s]` to `stops[s]`, rarest block first."""

    starts: Int64s
    stops: Int64s
    sizes: Int64s
    repeated: Int64s
    """How many of a set's shingles are in its masks. No other set has the rest."""
    blocks: Int32s
    masks: UInt64s

    def take(self, numbers: Int64s) -> "BlockSets":
        starts, stops, sizes, repeated = (column[numbers] for column in self[:4])
        return BlockSets(starts, stops, sizes, repeated, self.blocks, self.masks)

    def slots(self) -> int:
        """The length of a bit set that `slot_of` can index."""
        return int((self.blocks & (1 << _SLOT_BITS) - 1).max(initial=0)) + 1


class Packed(NamedTuple):
    """The masks of some documents, end to end."""

    counts: Int64s
    repeated: Int64s
    blocks: Int64s
    masks: UInt64s


class _Runs(NamedTuple):
    keys: Int64s
    masks: UInt64s
    latest: Int64s
    """By band, the run that is being added to."""


def pack(batches: list[ShingledBatch], least: Int64s, workers: Workers) -> BlockSets:
    """A set for each document, which is empty if under `least` of its shingles are repeated.

    Takes the batches out of the list, to free their memory as it goes.
    """
    firsts = bounds_of([len(batch.fingerprints) for batch in batches]).tolist()

    def pack_batch(number: int) -> tuple[np.ndarray, ...]:
        batch = waiting.pop(number)
        codes = np.empty(batch.bounds[-1], np.uint64)
        for place, chunk in enumerate(batch.chunks):
            _put_in_place(chunk.entries, codes[place << PLACE_BITS :])
        own = sieved(codes, batch.bounds, least[firsts[number] : firsts[number + 1]])
        blocks = own.blocks >> _BAND_SHIFT << _SLOT_BITS | own.blocks & MOST_SLOTS - 1
        return own.counts, np.diff(batch.bounds), own.repeated, blocks.astype(np.int32), own.masks

    waiting = dict(enumerate(batches))
    batches.clear()
    parts = workers.map(pack_batch, list(waiting), "Sieving")
    counts, sizes, repeated, blocks, masks = map(np.concatenate, zip(*parts, strict=True))
    bounds = bounds_of(counts)
    return BlockSets(bounds[:-1], bounds[1:], sizes, repeated, blocks, masks)


def sieved(codes: UInt64s, bounds: Int64s, least: Int64s) -> Packed:
    """Document d has the codes from `bounds[d]` to `bounds[d + 1]`."""
    repeated = np.empty(len(least), np.int64)
    room = bounds[-1] - bounds[0] + 1
    runs = _Runs(
        np.empty(room, np.int64), np.empty(room, np.uint64), np.zeros(_BANDS + 1, np.int64)
    )
    order = np.argsort(
        runs.keys[: _gather_runs(codes, bounds, least, repeated, runs)], kind="stable"
    )
    keys, masks = runs.keys[order], runs.masks[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    counts = np.bincount(keys[firsts] >> _DOCUMENT_SHIFT, minlength=len(least))
    blocks = keys[firsts] & (1 << _DOCUMENT_SHIFT) - 1
    return Packed(counts, repeated, blocks, np.bitwise_or.reduceat(masks, firsts))


@inner_kernel
def slot_of(block: int) -> int:
    """A block without its band. Each position has one band, so bands can share a bit set."""
    return unsigned(block & (1 << _SLOT_BITS) - 1)


@kernel
def _put_in_place(entries: UInt64s, codes: UInt64s) -> None:
    for entry in entries:
        codes[entry & PLACE_MASK] = entry >> np.uint64(PLACE_BITS)


@kernel
def _gather_runs(
    codes: UInt64s, bounds: Int64s, least: Int64s, repeated: Int64s, runs: _Runs
) -> int:
    """Writes a mask, keyed by document and block, for each run of a block within its band."""
    keys, masks, latest = runs
    keys[0] = -1
    count = 0
    for document in range(len(least)):
        own = codes[bounds[document] : bounds[document + 1]]
        found = 0
        for place in range(len(own)):
            found += own[place] != SINGLE
        repeated[document] = found if found >= least[document] else 0
        for place in range(len(own) if repeated[document] else 0):
            code = np.int64(own[place])
            if code != SINGLE:
                key = document << _DOCUMENT_SHIFT | code >> _BLOCK_BITS
                band = unsigned(code >> POSITION_BITS)
                if keys[unsigned(latest[band])] != key:
                    keys[count], masks[count], latest[band] = key, 0, count
                    count += 1
                masks[unsigned(latest[band])] |= np.uint64(1) << np.uint64(code & 63)
    return count
