"""PAIR's overmatch test: two long documents that share too much are flagged, and not aligned."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Records, bounds_of, concatenated_ranges, sorted_distinct
from retold.passages.records import FLAGGED


class Overmatch(NamedTuple):
    """Two documents are duplicates if they share more than so many shingles, or such a share."""

    shingles: int
    share: float
    shortest_text: int
    """A text with fewer shingles is exempt."""


def set_aside(
    runs: Records, stretches: Records, rule: Overmatch, shingle: int
) -> tuple[Records, Records]:
    """Returns the runs of seeds that are left to align, and the flagged pairs of documents."""
    # Ignored text can cut a document into several stretches.
    a, b = (stretches["document"][runs[side]].astype(np.int64) for side in "ab")
    _, firsts, pair, counts = np.unique(a << 32 | b, True, True, True)
    a_size, b_size = (stretches["size"][runs[side][firsts]] - shingle + 1 for side in "ab")
    a, b, shorter = a[firsts], b[firsts], np.minimum(a_size, b_size)
    # The number of seeds bounds the shared shingles, so only these pairs need an exact count.
    suspect = np.bincount(pair, runs["length"]) > np.minimum(rule.shingles, rule.share * shorter)
    suspect &= (shorter >= rule.shortest_text) & (a != b)

    order, edges = np.argsort(pair, kind="stable"), bounds_of(counts)
    flagged, kept = [], np.ones(len(runs), np.bool_)
    for n in np.flatnonzero(suspect).tolist():
        rows = order[edges[n] : edges[n + 1]]
        a_places, b_places = (
            concatenated_ranges(runs[f"{side}_place"][rows], runs["length"][rows]) for side in "ab"
        )
        by_b = np.argsort(b_places)
        a_places, first_hits = np.unique(a_places[by_b], return_index=True)
        # All copies of a shingle in a have the same first hit in b, so this counts distinct
        # shingles.
        shared = len(sorted_distinct(b_places[by_b[first_hits]]))
        shares = len(a_places) / a_size[n], len(sorted_distinct(b_places)) / b_size[n]
        if shared > rule.shingles or max(shares) > rule.share:
            flagged.append((a[n], b[n], shared, *shares))
            kept[rows] = False
    return runs.compress(kept), np.array(flagged, FLAGGED)
