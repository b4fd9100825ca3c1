"""Passages added up by pair of documents, and by document. Boilerplate is counted apart."""

from typing import NamedTuple

import numpy as np

from retold.execution.arrays import Int64s
from retold.passages.aligner import Passages
from retold.passages.spans import covered


class Pairs(NamedTuple):
    a: Int64s
    b: Int64s
    passages: Int64s
    boilerplate: Int64s
    a_covered: Int64s
    b_covered: Int64s
    """The tokens of each side that lie in a passage."""
    longest: Int64s
    of_passage: Int64s
    """Not a column: the pair that each passage belongs to."""

    @property
    def shared_words(self) -> Int64s:
        return np.minimum(self.a_covered, self.b_covered)


def pairs_of(passages: Passages) -> Pairs:
    spans, real = passages.spans, ~passages.boilerplate
    keys, pair = np.unique(spans["a"].astype(np.int64) << 32 | spans["b"], return_inverse=True)
    count = len(keys)
    longest = np.zeros(count, np.int64)
    np.maximum.at(longest, pair[real], passages.words[real])
    return Pairs(
        a=keys >> 32,
        b=keys & 0xFFFFFFFF,
        passages=np.bincount(pair[real], minlength=count),
        boilerplate=np.bincount(pair[~real], minlength=count),
        a_covered=covered(pair[real], spans["a_start"][real], spans["a_end"][real], count),
        b_covered=covered(pair[real], spans["b_start"][real], spans["b_end"][real], count),
        longest=longest,
        of_passage=pair,
    )


def covered_by_document(passages: Passages) -> Int64s:
    real = passages.spans[~passages.boilerplate]
    documents, starts, ends = (
        np.concatenate([real[f"a{suffix}"], real[f"b{suffix}"]])
        for suffix in ("", "_start", "_end")
    )
    return covered(documents, starts, ends, len(passages.corpus.documents))


def most_telling(passages: Passages, pairs: Pairs) -> Int64s:
    """All passages, in the order in which a view with little room should show them.

    First comes each pair's longest, then the rest by length, and boilerplate last.
    """
    words = passages.words
    by_pair = np.lexsort((-words, passages.boilerplate, pairs.of_passage))
    sorted_pairs = pairs.of_passage[by_pair]
    place_in_pair = np.empty(len(words), np.int64)
    place_in_pair[by_pair] = np.arange(len(words)) - np.searchsorted(sorted_pairs, sorted_pairs)
    return np.lexsort((-words, place_in_pair > 0, passages.boilerplate))
