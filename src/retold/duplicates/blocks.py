"""The third stage: drops sets that cannot have a match, and packs the others into bit masks.

A block is 64 consecutive shingle codes (see `counting.py`), and a set holds a 64-bit mask for each
block in which it has a shingle. A copied passage has consecutive codes, so 640 shingles take about
ten masks, and two sets are intersected 64 shingles at a step.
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
# A sort key is a document's number above a block's, which is a code (5 bits of band, and a
# position) without its lowest bits.
_DOCUMENT_SHIFT = POSITION_BITS - _BLOCK_BITS + 5
_SHINGLES_AT_ONCE = 250_000


class BlockSets(NamedTuple):
    """Sets of shingles as bit masks.

    Set s has the rows `starts[s]` to `stops[s]` of `blocks` and `masks`, rarest block first.
    """

    starts: Int64s
    stops: Int64s
    sizes: Int64s
    """For each set, its number of distinct shingles."""
    repeated: Int64s
    """For each set, how many of its shingles are in its masks. No other set has the rest."""
    blocks: Int32s
    """For each mask, its block. Blocks are renumbered from 0, so that they can index an array."""
    masks: UInt64s

    def take(self, numbers: Integers) -> "BlockSets":
        """Returns the sets with these numbers. The masks are shared, not copied."""
        starts, stops, sizes, repeated = (column[numbers] for column in self[:4])
        return BlockSets(starts, stops, sizes, repeated, self.blocks, self.masks)

    def block_count(self) -> int:
        return int(self.blocks.max(initial=0)) + 1


class _Masks(NamedTuple):
    """Masks under construction. A run is a series of a document's codes that lie in one block."""

    keys: Int64s
    """For each run, its document and its block, packed by `_DOCUMENT_SHIFT`."""
    masks: UInt64s
    latest: Int64s
    """For each frequency band, the run that is being added to."""


def filter_and_pack(
    job: Job, segments: Segments, codes: Codes, documents: Int64s, measure: Measure
) -> list[str]:
    """Packs into masks those of `documents` that have enough repeated shingles for a match.

    Returns a part name for each segment. That part has, for each document, its number of masks
    ("counts", 0 if it was dropped), of repeated shingles ("repeated") and of masks in its prefix
    ("prefixes"). The masks themselves are in the part that `masks_of` names.
    """
    is_wanted = np.zeros(segments.bounds[-1], np.bool_)
    is_wanted[documents] = True
    tasks = list(enumerate(np.split(is_wanted, segments.bounds[1:-1])))
    parts = job.run("Filtering", "filter", partial(_filter_and_pack_segment, codes, measure), tasks)
    job.work.discard(codes.parts)
    return parts


def masks_of(segment: str) -> str:
    """Returns the name of the part that holds a segment's masks."""
    return f"masks-{segment}"


def prefix_lengths(starts: Int64s, masks: UInt64s, wanted: Int64s) -> Int64s:
    """Returns, for each set, how many of its masks hold its first `wanted` shingles."""
    lengths = np.empty_like(wanted)
    _measure_prefixes(starts, masks, wanted, lengths)
    return lengths


def _filter_and_pack_segment(
    all_codes: Codes, measure: Measure, work: Workspace, task: tuple[int, Flags]
) -> Contents:
    segment, is_wanted = task
    codes, sizes = all_codes.of(work, segment), work[all_codes.segments[segment]]["sizes"]
    # An unwanted document is asked for more repeated shingles than it has, and so is dropped.
    bounds, least = bounds_of(sizes), np.where(is_wanted, measure.min_overlap(sizes), sizes + 1)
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
    """Packs consecutive documents that have at least `least` repeated shingles.

    Returns each document's number of masks and of repeated shingles, and then the blocks and the
    masks of all documents end to end.
    """
    repeated = np.empty(len(least), np.int64)
    capacity = bounds[-1] - bounds[0] + 1
    runs = _Masks(
        np.empty(capacity, np.int64), np.empty(capacity, np.uint64), np.zeros(_BANDS + 1, np.int64)
    )
    order = np.argsort(
        runs.keys[: _gather_masks(codes, bounds, least, repeated, runs)], kind="stable"
    )
    keys, masks = runs.keys[order], runs.masks[order]
    # A document may return to a block. Sorting brings those runs together, and `reduceat` ORs each
    # group of equal keys into one mask.
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    counts = np.bincount(keys[firsts] >> _DOCUMENT_SHIFT, minlength=len(least))
    blocks = keys[firsts] & (1 << _DOCUMENT_SHIFT) - 1
    return counts, repeated, blocks, np.bitwise_or.reduceat(masks, firsts)


@kernel
def _measure_prefixes(starts: Int64s, masks: UInt64s, wanted: Int64s, lengths: Int64s) -> None:
    """Fills `lengths` with the number of masks that each set needs to reach `wanted` shingles.

    Masks with 3, 1 and 5 bits set give 2 for a `wanted` of 4, and 3 for one of 5.
    """
    for number in range(len(lengths)):
        missing, place = wanted[number], starts[number]
        while missing > 0:
            missing -= count_bits(masks[unsigned(place)])
            place += 1
        lengths[number] = place - starts[number]


@kernel
def _gather_masks(
    codes: Int64s, bounds: Int64s, least: Int64s, repeated: Int64s, runs: _Masks
) -> int:
    """Packs each document's repeated shingles into 64-bit masks, to be compared 64 at a time.

    It fills `runs`, and returns how many masks it wrote. A shingle comes as its code: a band of
    frequency, and a number. A code joins the latest mask of its band if it is among the same 64,
    and else starts a new one.

    So codes 128, 129, 200, 130 of one band give masks for blocks 2, 3 and 2, which the caller
    merges. One open mask for each band keeps a passage together where rare and common shingles
    alternate.

    `repeated` gets each document's number of repeated shingles. If that is under `least`, it gets 0
    and the document has no masks. The cost is linear in the codes.
    """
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
