"""PAIR's overmatch test: two long documents that share too much are flagged, and not aligned."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Records, bounds_of
from retold.passages.records import FLAGGED


class Overmatch(NamedTuple):
    """Two documents are duplicates if they share more than so many shingles, or such a share."""

    shingles: int
    share: float
    shortest_text: int
    """A text with fewer shingles is exempt."""


def set_aside(
    seeds: Records, stretches: Records, rule: Overmatch, shingle: int
) -> tuple[Records, Records]:
    """The seeds that are left to align, and the flagged pairs."""
    # Ignored text can cut a document into several stretches.
    a, b = (stretches["document"][seeds[side]].astype(np.int64) for side in "ab")
    _, firsts, pair, hits = np.unique(a << 32 | b, True, True, True)
    a_size, b_size = (stretches["size"][seeds[side][firsts]] - shingle + 1 for side in "ab")
    a, b, shorter = a[firsts], b[firsts], np.minimum(a_size, b_size)
    suspect = hits > np.minimum(rule.shingles, rule.share * shorter)
    suspect &= (shorter >= rule.shortest_text) & (a != b)

    order, edges = np.argsort(pair, kind="stable"), bounds_of(hits)
    flagged, kept = [], np.ones(len(seeds), np.bool_)
    for n in np.flatnonzero(suspect).tolist():
        rows = order[edges[n] : edges[n + 1]]
        a_places, first_hits = np.unique(seeds["a_place"][rows], return_index=True)
        b_places = seeds["b_place"][rows]
        # The copies of a shingle on side a all have the same first twin.
        shared = len(np.unique(b_places[first_hits]))
        shares = len(a_places) / a_size[n], len(np.unique(b_places)) / b_size[n]
        if shared > rule.shingles or max(shares) > rule.share:
            flagged.append((a[n], b[n], shared, *shares))
            kept[rows] = False
    return seeds.compress(kept), np.array(flagged, FLAGGED)
