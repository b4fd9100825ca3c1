"""The record that the aligner's stages hand on: a range on side a that matches one on side b."""

import numpy as np

from retold.model.arrays import Int32s, Records
from retold.model.spans import Spans

PIECE = np.dtype(
    [
        ("a", "i4"),  # the two stretches; once the search is over, the two documents
        ("b", "i4"),
        ("a_start", "i4"),
        ("a_end", "i4"),
        ("b_start", "i4"),
        ("b_end", "i4"),
        ("matched", "i4"),  # symbols that have a twin on the other side
        ("run", "i4"),  # the longest verbatim run, or WHOLE_TEXT
        ("score", "f4"),
        ("best_part", "f4"),  # the score of the strongest piece that was joined into this one
    ]
)
WHOLE_TEXT = 2**31 - 1
"""A piece that is nearly all of a text counts as a run longer than any minimum."""


def swap_sides(pieces: Records) -> Records:
    swapped = pieces.copy()
    for a in pieces.dtype.names or ():
        if a.partition("_")[0] == "a":
            swapped[a], swapped[f"b{a[1:]}"] = pieces[f"b{a[1:]}"], pieces[a]
    return swapped


def shorter_side(pieces: Records) -> Int32s:
    lengths: Int32s = np.minimum(
        pieces["a_end"] - pieces["a_start"], pieces["b_end"] - pieces["b_start"]
    )
    return lengths


def sides_of(pieces: Records) -> Spans:
    """All sides a, and then all sides b."""
    return Spans(
        *(
            np.concatenate([pieces[f"a{suffix}"], pieces[f"b{suffix}"]], dtype=np.int64)
            for suffix in ("", "_start", "_end")
        )
    )
