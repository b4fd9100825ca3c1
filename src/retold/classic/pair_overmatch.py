"""PAIR's overmatch test: two long documents that share too much are flagged, and not aligned."""

import numpy as np

from retold.model.arrays import Records, concatenated_ranges
from retold.passages.presets import Overmatch
from retold.passages.sides import Seeds, Sides, stretch_pairs

DUPLICATE = np.dtype(
    [
        ("a", "i4"),  # the two documents
        ("b", "i4"),
        ("shingles", "i8"),  # distinct shingles that both have
        ("a_share", "f8"),  # of each side's shingles, those that the other has too
        ("b_share", "f8"),
    ]
)


def set_aside(sides: Sides, seeds: Seeds, rule: Overmatch, shingle: int) -> tuple[Seeds, Records]:
    """The seeds that are left to align, and the duplicates."""
    pairs = stretch_pairs(sides, seeds)
    hits = np.diff(pairs.bounds)
    a, b = sides.a.document[pairs.a], sides.b.document[pairs.b]
    # Ignored text can cut a document into several stretches.
    _, firsts, documents = np.unique(a.astype(np.int64) << 32 | b, True, True)
    a, b = a[firsts], b[firsts]
    a_size = sides.a.document_size[pairs.a[firsts]] - shingle + 1
    b_size = sides.b.document_size[pairs.b[firsts]] - shingle + 1
    shorter = np.minimum(a_size, b_size)
    suspect = np.bincount(documents, hits) > np.minimum(rule.shingles, rule.share * shorter)
    suspect &= (shorter >= rule.shortest_text) & ((a != b) | (not sides.same))

    order = np.argsort(documents, kind="stable")
    edges = documents[order].searchsorted(np.arange(len(firsts) + 1))
    duplicates, kept = [], np.ones(len(seeds.a), np.bool_)
    for pair in np.flatnonzero(suspect).tolist():
        parts = order[edges[pair] : edges[pair + 1]]
        own = concatenated_ranges(pairs.bounds[parts], hits[parts])
        a_places, first_hits = np.unique(seeds.a[own], return_index=True)
        # The copies of a shingle on side a all have the same first twin.
        shared = len(np.unique(seeds.b[own[first_hits]]))
        shares = len(a_places) / a_size[pair], len(np.unique(seeds.b[own])) / b_size[pair]
        if shared > rule.shingles or max(shares) > rule.share:
            duplicates.append((a[pair], b[pair], shared, *shares))
            kept[own] = False
    return Seeds(seeds.a[kept], seeds.b[kept]), np.array(duplicates, DUPLICATE)
