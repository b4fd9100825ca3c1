"""The third stage: sieves out sets that cannot match, and packs the others into bit masks.

A block is 64 consecutive codes, and a set holds a mask for each block that it touches. A copied
passage of 640 shingles is so about ten masks, and two sets intersect 64 shingles at a step.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retold.duplicates.counting import POSITION_BITS, SINGLE, Codes
from retold.duplicates.prefix_filter import Measure, prefix_size
from retold.model.arrays import Flags, Int32s, Int64s, Integers, UInt64s, bounds_of, partition
from retold.runtime.bits import count_bits
from retold.runtime.job import Job
from retold.runtime.kernel import kernel, unsigned
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.reading import Segments

_BLOCK_BITS = 6
_BANDS = 32
_DOCUMENT_SHIFT = POSITION_BITS - _BLOCK_BITS + 5
_SHINGLES_AT_ONCE = 250_000


class BlockSets(NamedTuple):
    """Set s has the masks `starts[s]` to `stops[s]`, rarest block first."""

    starts: Int64s
    stops: Int64s
    sizes: Int64s
    repeated: Int64s
    """How many of a set's shingles are in its masks. No other set has the rest."""
    blocks: Int32s
    """Renumbered from 0."""
    masks: UInt64s

    def take(self, numbers: Integers) -> "BlockSets":
        starts, stops, sizes, repeated = (column[numbers] for column in self[:4])
        return BlockSets(starts, stops, sizes, repeated, self.blocks, self.masks)

    def block_count(self) -> int:
        return int(self.blocks.max(initial=0)) + 1


class _Runs(NamedTuple):
    keys: Int64s
    masks: UInt64s
    latest: Int64s
    """By band, the run that is being added to."""


def sieve(
    job: Job, segments: Segments, codes: Codes, documents: Int64s, measure: Measure
) -> list[str]:
    """Only `documents` get masks, and only those that may have a match.

    Each segment has a part that counts its documents' masks, and one that `masks_of` names.
    """
    is_wanted = np.zeros(segments.bounds[-1], np.bool_)
    is_wanted[documents] = True
    tasks = list(enumerate(np.split(is_wanted, segments.bounds[1:-1])))
    parts = job.run("Sieving", "sieve", partial(_sieve, codes, measure), tasks)
    job.work.discard(codes.parts)
    return parts


def masks_of(segment: str) -> str:
    return f"masks-{segment}"


def prefix_lengths(starts: Int64s, masks: UInt64s, wanted: Int64s) -> Int64s:
    """How many of each set's masks hold its first `wanted` shingles."""
    lengths = np.empty_like(wanted)
    _measure_prefixes(starts, masks, wanted, lengths)
    return lengths


def _sieve(
    all_codes: Codes, measure: Measure, work: Workspace, task: tuple[int, Flags]
) -> Contents:
    segment, is_wanted = task
    codes, sizes = all_codes.of(work, segment), work[all_codes.segments[segment]]["sizes"]
    bounds, least = bounds_of(sizes), np.where(is_wanted, measure.least_with_any(sizes), sizes + 1)
    parts = [
        _packed(codes, bounds[some.start : some.stop + 1], least[some.start : some.stop])
        for some in partition(sizes, _SHINGLES_AT_ONCE) or [range(0)]
    ]
    del codes
    counts, repeated, blocks, masks = map(np.concatenate, zip(*parts, strict=True))
    prefixes = prefix_lengths(bounds_of(counts), masks, prefix_size(repeated, least))
    packed = {"bounds": bounds_of(counts), "blocks": blocks, "masks": masks}
    work.write(masks_of(all_codes.segments[segment]), packed)
    return {"counts": counts, "repeated": repeated, "prefixes": prefixes}


def _packed(codes: Int64s, bounds: Int64s, least: Int64s) -> tuple[Int64s, Int64s, Int64s, UInt64s]:
    """Each document's masks and repeated shingles, counted; then the blocks and masks."""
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
    return counts, repeated, blocks, np.bitwise_or.reduceat(masks, firsts)


@kernel
def _measure_prefixes(starts: Int64s, masks: UInt64s, wanted: Int64s, lengths: Int64s) -> None:
    for number in range(len(lengths)):
        missing, place = wanted[number], starts[number]
        while missing > 0:
            missing -= count_bits(masks[unsigned(place)])
            place += 1
        lengths[number] = place - starts[number]


@kernel
def _gather_runs(
    codes: Int64s, bounds: Int64s, least: Int64s, repeated: Int64s, runs: _Runs
) -> int:
    """Writes a mask, keyed by document and block, for each run of a block within its band."""
    keys, masks, latest = runs
    keys[0] = -1
    count = 0
    for document in range(len(least)):
        of_document = codes[bounds[document] : bounds[document + 1]]
        found = 0
        for place in range(len(of_document)):
            found += of_document[place] != SINGLE
        repeated[document] = found if found >= least[document] else 0
        for place in range(len(of_document) if repeated[document] else 0):
            code = of_document[place]
            if code != SINGLE:
                key = document << _DOCUMENT_SHIFT | code >> _BLOCK_BITS
                band = unsigned(code >> POSITION_BITS)
                if keys[unsigned(latest[band])] != key:
                    keys[count], masks[count], latest[band] = key, 0, count
                    count += 1
                masks[unsigned(latest[band])] |= np.uint64(1) << np.uint64(code & 63)
    return count
