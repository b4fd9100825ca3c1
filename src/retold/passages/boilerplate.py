"""Labels the families that are a wrapper around documents, such as a licence header."""

import numpy as np

from retold.execution.arrays import Flags, Int64s, bounds_of
from retold.passages.corpus import Corpus
from retold.passages.families import Copies, documents_in
from retold.passages.spans import union

MANY_DOCUMENTS = 4
# A copy is at an edge if this share of the document's other text, at most, lies beyond it.
# In a long book that is many chapters, hence the limit in words: about one full licence.
_EDGE_SHARE = 0.1
_EDGE_WORDS = 4000
# A copy with next to nothing around it is a reprint of the whole document, and wraps nothing.
_LEAST_BODY_WORDS = 10
_LEAST_BODY_SHARE = 0.25
_MOST_COPIES = 0.75


def label_boilerplate(copies: Copies, corpus: Corpus) -> Flags:
    """By family."""
    before, length = corpus.places(copies.document, copies.start), copies.end - copies.start
    body = corpus.lengths[copies.document] - length
    wraps = body >= np.maximum(_LEAST_BODY_WORDS, _LEAST_BODY_SHARE * length)
    at_edge = wraps & (
        np.minimum(before, body - before) <= np.minimum(_EDGE_SHARE * body, _EDGE_WORDS)
    )
    wrapper = (documents_in(copies) >= MANY_DOCUMENTS) & _holds_for_most(copies, at_edge)

    # Rarer versions of a header, and stray parts of one, form small families of their own.
    inside = 2 * _overlap(copies, wrapper[copies.family]) > length
    labelled: Flags = wrapper | _holds_for_most(copies, inside)
    return labelled


def _holds_for_most(copies: Copies, condition: Flags) -> Flags:
    most: Flags = np.bincount(copies.family, condition) >= _MOST_COPIES * np.bincount(copies.family)
    return most


def _overlap(copies: Copies, chosen: Flags) -> Int64s:
    """For each copy, how many of its tokens lie in a chosen one."""
    spans = union(copies.document[chosen], copies.start[chosen], copies.end[chosen])
    if not len(spans.start):
        return np.zeros(len(chosen), np.int64)
    places = copies.document << 32 | np.array([copies.start, copies.end])
    starts, lengths = spans.group << 32 | spans.start, spans.end - spans.start
    span = np.maximum(starts.searchsorted(places, "right") - 1, 0)
    at_start, at_end = bounds_of(lengths)[span] + np.clip(places - starts[span], 0, lengths[span])
    overlap: Int64s = at_end - at_start
    return overlap
