"""Takes out of a match the few words that are in it only because they stand beside a quotation."""

from difflib import SequenceMatcher

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, UInt64s
from retold.model.spans import Spans
from retold.store.segment_list import SegmentList

_CONTEXT = 20
"""This many further words are compared to find the word that corresponds to another."""


def without_lead_ins(places: Int64s, in_marks: Flags, min_words: int) -> Int64s:
    """Returns a match's words, without the unmarked ones that are too few to be a match alone.

    A quotation of `min_words` divides the match, and each part is judged by itself. A shorter one
    does not, so that marks around a word here and there cannot hide a copied passage.
    """
    is_marked = in_marks[places]
    if not is_marked.any():
        return places
    run = np.cumsum(np.diff(is_marked, prepend=is_marked[0]))
    part = np.cumsum(is_marked & (np.bincount(run)[run] >= min_words))
    kept: Int64s = places[is_marked | (np.bincount(part, ~is_marked)[part] >= min_words)]
    return kept


def narrowed_offsets(
    segments: SegmentList, passage: Records, sides: str, places: Int64s, kept: Int64s
) -> list[tuple[int, int]]:
    """Returns the passage's offsets on both `sides`, if only `kept` is left of its matched words.

    `places` has all its matched words. Both are positions on the first of the sides.
    """
    spans = [
        Spans(*(np.array([passage[side + field]], np.int64) for field in ("", "_start", "_end")))
        for side in sides
    ]
    words, partner_words = map(segments.words, spans)
    head = kept.item(0) - spans[0].start.item() if kept[0] > places[0] else 0
    tail = spans[0].end.item() - 1 - kept.item(-1) if kept[-1] < places[-1] else 0
    partner_head = _counterpart(head, words, partner_words)
    partner_tail = _counterpart(tail, words[::-1], partner_words[partner_head:][::-1])
    return [
        (offsets.item(first, 0), offsets.item(-1 - last, 1))
        for offsets, first, last in zip(
            map(segments.offsets, spans), (head, partner_head), (tail, partner_tail), strict=True
        )
    ]


def _counterpart(place: int, words: UInt64s, others: UInt64s) -> int:
    """Returns the position in `others` of the word at `place`, or of the next word that both have.

    It is 0 if `place` is, or if there is no such word.
    """
    matcher = SequenceMatcher(
        None, words[: place + _CONTEXT].tolist(), others[: 2 * (place + _CONTEXT)].tolist(), False
    )
    for start, other_start, size in matcher.get_matching_blocks() if place else ():
        if size and place < start + size:
            return other_start + max(place - start, 0)
    return 0
