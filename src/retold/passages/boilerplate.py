"""Labels the passages that are a wrapper around documents, such as a licence header."""

import numpy as np

from retold.model.arrays import Flags, Int64s, Records
from retold.model.spans import Spans, covered_often, overlap, union
from retold.passages.corpus import Corpus
from retold.passages.families import Copies, documents_in
from retold.passages.matched_words import Matching, batches_of, words_of
from retold.passages.pieces import shorter_side, sides_of

MANY_DOCUMENTS = 4
# A copy is at an edge if this share of the document's other text, at most, lies beyond it.
# In a long book that is many chapters, hence the limit in words: about one full licence.
_EDGE_SHARE = 0.1
_EDGE_WORDS = 4000
# A copy with next to nothing around it is a reprint of the whole document, and wraps nothing.
_LEAST_BODY_WORDS = 10
_LEAST_BODY_SHARE = 0.25
_MOST_COPIES = 0.75
# So many matched words that few documents have make a passage more than its template. Only runs of
# words count, as single ones match by chance.
_RARE_WORDS = 7
_RARE_SHARE = 0.03
_SHORTEST_RUN = 3


def label_boilerplate(
    corpus: Corpus, passages: Records, family: Int64s, copies: Copies, matching: Matching
) -> Flags:
    """For each passage, whether it frames its documents as a licence header does, and no more."""
    labelled = _wrapping_families(copies, corpus)[family]
    if labelled.any():
        sides = sides_of(passages)
        wrappers = union(*sides.only(np.tile(labelled, 2)))
        near = overlap(sides, wrappers).reshape(2, -1).any(axis=0)
        least = np.maximum(_RARE_WORDS, _RARE_SHARE * shorter_side(passages[near]))
        labelled[near] &= _rare_words(corpus, passages[near], matching) < least
    return labelled


def _rare_words(corpus: Corpus, passages: Records, matching: Matching) -> Int64s:
    """For each passage, how many of its matched words few documents have, on both sides."""
    parts = []
    for batch in batches_of(passages):
        for side, words in words_of(corpus, passages[batch], matching).items():
            passage, starts, ends = words.matched_runs(passages[f"{side}_start"][batch])
            parts.append((passage + batch.start + len(passages) * (side == "b"), starts, ends))
    # The group of a run is its row in `sides_of`.
    runs = Spans(*map(np.concatenate, zip(*parts, strict=True)))
    runs = runs.only(runs.end - runs.start >= _SHORTEST_RUN)
    documents = sides_of(passages).group
    partners = np.roll(documents, len(passages))
    pairs, pair = np.unique(documents << 32 | partners, return_inverse=True)
    by_pair = union(pair[runs.group], runs.start, runs.end)
    common = covered_often(by_pair._replace(group=pairs[by_pair.group] >> 32), MANY_DOCUMENTS - 1)
    rare = runs.end - runs.start - overlap(runs._replace(group=documents[runs.group]), common)
    by_side = np.bincount(runs.group, rare, len(documents)).astype(np.int64).reshape(2, -1)
    fewer: Int64s = by_side.min(axis=0)
    return fewer


def _wrapping_families(copies: Copies, corpus: Corpus) -> Flags:
    before, length = corpus.places(copies.document, copies.start), copies.end - copies.start
    body = corpus.lengths[copies.document] - length
    wraps = body >= np.maximum(_LEAST_BODY_WORDS, _LEAST_BODY_SHARE * length)
    at_edge = wraps & (
        np.minimum(before, body - before) <= np.minimum(_EDGE_SHARE * body, _EDGE_WORDS)
    )
    wrapper = (documents_in(copies) >= MANY_DOCUMENTS) & _holds_for_most(copies, at_edge)

    # Rarer versions of a header, and stray parts of one, form small families of their own.
    spans = Spans(copies.document, copies.start, copies.end)
    inside = 2 * overlap(spans, union(*spans.only(wrapper[copies.family]))) > length
    labelled: Flags = wrapper | _holds_for_most(copies, inside)
    return labelled


def _holds_for_most(copies: Copies, condition: Flags) -> Flags:
    most: Flags = np.bincount(copies.family, condition) >= _MOST_COPIES * np.bincount(copies.family)
    return most
