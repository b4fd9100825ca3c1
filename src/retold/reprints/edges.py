"""Moves the edges of printings out over the words that the aligner has left behind.

The aligner stops at a change near the edge of a text, because the few words beyond it do not pay
for the break. A headline is lost in that way if the first sentence was reworded. The rest of the
family shows where the text really starts and ends.
"""

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt64s, bounds_of
from retold.model.spans import Spans
from retold.reprints.chains import LOW_HALF, printing_at
from retold.store.segment_list import SegmentList
from retold.text.hashing import GOLDEN_RATIO

_REACH = 12
"""An edge moves by at most this many words."""
_PHRASE = 3
"""This many words must agree with the edge of another printing."""
_LONGEST_HEADLINE = 6
"""This many words need not agree, in a family whose documents hold nothing but the text."""


def widened(printings: Spans, family: Int64s, searched: Spans, segments: SegmentList) -> Spans:
    """Returns the printings with their starts and ends moved outwards, where the family shows that.

    No edge moves into another printing, or out of the `searched` spans, which lack ignored text.
    """
    documents, starts, ends = printings
    if not len(documents):
        return printings
    # With the document in the high bits, one binary search finds the neighbours on all pages.
    high = documents.astype(np.int64) << 32

    to_border = starts - searched.start[printing_at(searched, documents, starts)]
    taken = np.sort(np.append(high | ends, -LOW_HALF))
    to_neighbour = (high | starts) - taken[taken.searchsorted(high | starts, "right") - 1]
    room = np.minimum(to_border, to_neighbour).clip(0, _REACH)
    read = Spans(documents, starts - room, np.minimum(starts + _PHRASE, ends))
    starts = starts - _steps(_phrases(read, family, segments, -1), room, to_border, family)

    to_border = searched.end[printing_at(searched, documents, ends - 1)] - ends
    taken = np.sort(np.append(high | starts, high.max() + LOW_HALF))
    to_neighbour = taken[taken.searchsorted(high | ends)] - (high | ends)
    room = np.minimum(to_border, to_neighbour).clip(0, _REACH)
    read = Spans(documents, np.maximum(ends - _PHRASE, starts), ends + room)
    ends = ends + _steps(_phrases(read, family, segments, 1), room, to_border, family)
    return Spans(documents, starts, ends)


def _phrases(read: Spans, family: Int64s, segments: SegmentList, direction: int) -> UInt64s:
    """Returns a row for each printing, with the hash of its outermost phrase after each step out.

    `read` has the phrase at the edge and the words beyond it. `direction` is -1 for starts, and 1
    for ends. The hashes include the family, so that only the phrases of one family agree.
    """
    words, sizes = segments.words(read), read.end - read.start
    bounds = bounds_of(sizes)
    innermost = bounds[:-1] if direction > 0 else bounds[1:] - 1
    hashes = family.astype(np.uint64)[:, None]
    for word in range(_PHRASE):
        distances = np.minimum(np.arange(_REACH + 1) + word, sizes[:, None] - 1)
        hashes = hashes * GOLDEN_RATIO + words[innermost[:, None] + direction * distances]
    return hashes


def _steps(phrases: UInt64s, room: Int64s, to_border: Int64s, family: Int64s) -> Int64s:
    """Returns by how many words each edge moves, which is at most its `room`.

    It moves to the phrase at which another printing of the family has its edge. It moves to the
    border of its document if another document of the family has the same phrase at its border. It
    also moves to a near border if most of the family reaches the border, as whole articles do.
    """
    distances = np.arange(_REACH + 1)
    agrees: Flags = np.isin(phrases, phrases[:, 0]) & (phrases != phrases[:, :1])
    steps: Int64s = (distances * (agrees & (distances <= room[:, None]))).max(axis=1)

    near = np.flatnonzero(room == to_border)
    _, phrase, counts = np.unique(
        phrases[near, room[near]], return_inverse=True, return_counts=True
    )
    shared = near[counts[phrase] > 1]
    steps[shared] = room[shared]

    is_whole = 2 * np.bincount(family, steps == to_border) > np.bincount(family)
    headed = near[is_whole[family[near]] & (room[near] - steps[near] <= _LONGEST_HEADLINE)]
    steps[headed] = room[headed]
    return steps
