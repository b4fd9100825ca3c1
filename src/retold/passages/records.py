"""The record types that the aligner's stages pass on. Ranges count from their document's start."""

import numpy as np

from retold.model.arrays import Int32s, Records
from retold.model.spans import Spans

_RANGES = [(f"{side}_{end}", "i4") for side in "ab" for end in ("start", "end")]

FRAGMENT = np.dtype(
    [
        ("a", "i4"),  # two stretches
        ("b", "i4"),
        *_RANGES,  # in symbols
        ("matched", "i4"),  # symbols that have a partner on the other side
        ("run", "i4"),  # the longest verbatim run, WHOLE_TEXT or BY_MEANING
        ("score", "f4"),
        ("best_part", "f4"),  # the score of the strongest fragment that was joined into this one
    ]
)
"""Evidence that a range on side a matches one on side b."""
WHOLE_TEXT = 2**31 - 1
"""A fragment that is nearly all of a text counts as a run longer than any minimum."""
BY_MEANING = -1
"""The `run` of a fragment that was found by meaning."""

PASSAGE = np.dtype(
    [
        ("a", "i4"),  # two documents
        ("b", "i4"),
        *_RANGES,  # in tokens
        ("a_offsets", "i4", 2),  # the same ranges in code points
        ("b_offsets", "i4", 2),
        ("similarity", "f8"),
        ("family", "i8"),
        ("score", "f4"),
        ("boilerplate", "?"),
        ("by_meaning", "?"),  # the words alone would have missed much of it
    ],
    align=True,
)

FLAGGED = np.dtype(
    [
        ("a", "i4"),  # two documents
        ("b", "i4"),
        ("shingles", "i8"),  # distinct shingles that both have
        ("a_share", "f8"),  # of each side's shingles, those that the other has too
        ("b_share", "f8"),
    ]
)
"""A pair that was set aside as duplicates, and not aligned."""


def swap_sides(rows: Records) -> Records:
    """A copy of the rows with sides a and b exchanged."""
    swapped = rows.copy()
    for a in rows.dtype.names or ():
        if a.partition("_")[0] == "a":
            swapped[a], swapped[f"b{a[1:]}"] = rows[f"b{a[1:]}"], rows[a]
    return swapped


def shorter_side(rows: Records) -> Int32s:
    lengths: Int32s = np.minimum(rows["a_end"] - rows["a_start"], rows["b_end"] - rows["b_start"])
    return lengths


def sides_of(rows: Records) -> Spans:
    """The rows' sides as spans: all sides a, and then all sides b."""
    return Spans(
        *(
            np.concatenate([rows[f"a{suffix}"], rows[f"b{suffix}"]], dtype=np.int64)
            for suffix in ("", "_start", "_end")
        )
    )


def set_sides(rows: Records, sides: Spans) -> None:
    """The reverse of `sides_of`."""
    for suffix, column in zip(("", "_start", "_end"), sides, strict=True):
        rows[f"a{suffix}"], rows[f"b{suffix}"] = column.reshape(2, -1)
