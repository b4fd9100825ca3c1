"""Moves the ends of reworded passages out to a nearby sentence break.

People reword whole sentences, and the first and last words are as likely to change as any.
"""

import re

import numpy as np

from retold.model.arrays import Flags, Records, bounds_of
from retold.model.spans import Spans
from retold.store.segment_list import SegmentList

_SENTENCE_BREAK = re.compile(r"[.!?…؟।]\S{0,3}\s|[。！？]|\n[ \t\r]*\n")
# An end that is verbatim for this many words was copied, not reworded, and is right as it is.
_VERBATIM_END = 8


def snap(
    segments: SegmentList, passages: Records, stretches: dict[str, Records], reach: int
) -> None:
    """Moves each reworded end out to a sentence break within `reach` words, in place.

    No side leaves its stretch. `stretches` has, for "a" and "b", the stretch of each passage.
    """
    for end, step in (("start", -1), ("end", 1)):
        # Moving the ends of a repeat inside one document could make its sides overlap.
        moves = _is_reworded(segments, passages, end) & (passages["a"] != passages["b"])
        rows = np.flatnonzero(moves)
        for side in "ab":
            edges, stretch = passages[f"{side}_{end}"], stretches[side][rows]
            starts = np.maximum(edges[rows] - reach - 1, stretch["start"])
            stops = np.minimum(edges[rows] + reach + 1, stretch["end"])
            offsets = segments.offsets(Spans(passages[side][rows], starts, stops))
            origins = bounds_of(stops - starts)[:-1] - starts
            for row, origin, limit in zip(rows, origins, stretch[end].tolist(), strict=True):
                text = segments.document(passages[side].item(row)).text
                # Place p lies between tokens p - 1 and p. Without a break, the end stays.
                for place in range(edges[row], edges[row] + step * (reach + 1), step):
                    if place == limit or _SENTENCE_BREAK.search(
                        text[offsets.item(origin + place - 1, 1) : offsets.item(origin + place, 0)]
                    ):
                        edges[row] = place
                        break


def _is_reworded(segments: SegmentList, passages: Records, end: str) -> Flags:
    """For each passage, whether its sides differ in the few words at its "start" or "end"."""
    inwards = np.arange(_VERBATIM_END) if end == "start" else -1 - np.arange(_VERBATIM_END)
    words = []
    for side in "ab":
        starts, ends, edge = (passages[f"{side}_{name}"][:, None] for name in ("start", "end", end))
        places = np.clip(edge + inwards, starts, ends - 1).ravel()
        words.append(
            segments.words(Spans(passages[side].repeat(_VERBATIM_END), places, places + 1))
        )
    differs: Flags = (words[0] != words[1]).reshape(-1, _VERBATIM_END).any(axis=1)
    return differs
