"""Tells short items that were reprinted from formulas that long texts happen to share.

Length alone cannot do that, since a joke may be no longer than the close of a parliamentary report.
But an item stands by itself somewhere, as a document or as a paragraph of a page.
"""

import numpy as np

from retold.model.arrays import Flags, Int64s
from retold.model.spans import Spans
from retold.reprints.chains import LONGEST_QUOTATION, printing_at
from retold.store.segment_list import SegmentList
from retold.text.sentences import paragraph_ends

_NEARLY_WHOLE = 2 / 3
_SHORTEST_PARAGRAPH = 25
"""In words. A shorter paragraph may well be a salutation, a dateline or a closing formula."""
_OVERSHOOT = 3
"""A printing may run this many words into the next paragraph."""


def are_reprints(
    printings: Spans, family: Int64s, matched: Int64s, searched: Spans, segments: SegmentList
) -> Flags:
    """Returns for each printing whether it is more than a formula.

    It is if its `matched` words are too many for a quotation, or if it stands by itself. So is one
    that is nearly as long as such a printing of its family, like a joke inside a long article.
    `searched` has the spans of the documents without their ignored text.
    """
    lengths = printings.end - printings.start
    around = printing_at(searched, printings.group, printings.start)
    is_text: Flags = matched >= LONGEST_QUOTATION
    is_text |= lengths >= _NEARLY_WHOLE * (searched.end - searched.start)[around]

    # A page has an item once, but it may have a formula several times.
    pages, counts = np.unique(family << 32 | printings.group, return_counts=True)
    recurs = np.isin(family, pages[counts > 1] >> 32)
    is_paragraph = ~is_text & ~recurs & (lengths >= _SHORTEST_PARAGRAPH)
    is_paragraph[is_paragraph] = _fill_paragraphs(printings.only(is_paragraph), segments)
    # A formula may fill a paragraph by chance, so a second printing must bear it out.
    is_text |= is_paragraph & (np.bincount(family, is_text | is_paragraph)[family] > 1)

    shortest = np.full(family.max(initial=0) + 1, np.inf)
    np.minimum.at(shortest, family[is_text], matched[is_text])
    return is_text | (matched >= _NEARLY_WHOLE * shortest[family])


def _fill_paragraphs(printings: Spans, segments: SegmentList) -> Flags:
    """Returns for each printing whether it is nearly all of the paragraphs that it lies in."""
    fills, order = np.zeros(len(printings.group), np.bool_), np.argsort(printings.group)
    numbers, firsts = np.unique(printings.group[order], return_index=True)
    lengths = segments.lengths("word")
    for number, document, rows in zip(
        numbers, segments.documents(numbers), np.split(order, firsts)[1:], strict=True
    ):
        whole = Spans(np.array([number]), np.array([0]), lengths[number : number + 1])
        breaks = paragraph_ends(document.text[:])
        bounds = segments.offsets(whole)[:, 0].searchsorted([0, *breaks, len(document.text)])
        starts, ends = printings.start[rows], printings.end[rows]
        opening = bounds[bounds.searchsorted(starts + _OVERSHOOT, "right") - 1]
        close = bounds[bounds.searchsorted(ends - _OVERSHOOT)]
        inside = np.minimum(ends, close) - np.maximum(starts, opening)
        fills[rows] = inside >= _NEARLY_WHOLE * (close - opening)
    return fills
