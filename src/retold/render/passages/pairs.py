"""Passages by pair of documents."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s
from retold.passages.aligner import Passages


class Pairs(NamedTuple):
    a: Int64s
    b: Int64s
    passages: Int64s
    boilerplate: Int64s
    """How many of the passages are."""
    longest: Int64s
    of_passage: Int64s
    """Not a column: the pair that each passage belongs to."""


def pairs_of(passages: Passages) -> Pairs:
    """In the order of the passages, among which those of one pair follow each other."""
    a, b = passages.spans["a"].astype(np.int64), passages.spans["b"].astype(np.int64)
    opens = np.diff(a << 32 | b, prepend=-1) != 0
    firsts, pair = np.flatnonzero(opens), np.cumsum(opens) - 1
    return Pairs(
        a=a[firsts],
        b=b[firsts],
        passages=np.bincount(pair),
        boilerplate=np.bincount(pair[passages.boilerplate], minlength=len(firsts)),
        longest=np.maximum.reduceat(passages.words, firsts).astype(np.int64),
        of_passage=pair,
    )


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
