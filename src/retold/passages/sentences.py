"""Moves the ends of reworded passages out to a nearby sentence break.

People reword whole sentences, and the first and last words are as likely to change as any.
"""

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, bounds_of
from retold.model.spans import Spans
from retold.store.segment_list import SegmentList
from retold.text.characters import code_points
from retold.text.sentences import LOOK_BACK, sentence_starts_in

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
        if not len(rows):
            continue
        for side in "ab":
            edges, stretch = passages[f"{side}_{end}"], stretches[side][rows]
            near, far = edges[rows], edges[rows] + step * reach
            # Place p lies between tokens p - 1 and p, so both are read.
            starts = np.maximum(np.minimum(near, far) - 1, stretch["start"])
            stops = np.minimum(np.maximum(near, far) + 1, stretch["end"])
            span, places = _breaks(segments, Spans(passages[side][rows], starts, stops))
            # The end of the stretch is a break too. Without a break in reach, the end stays.
            distances = step * (stretch[end] - near).astype(np.int64)
            np.minimum.at(distances, span, step * (places - near[span]))
            edges[rows] = near + step * np.where(distances <= reach, distances, 0)


def _breaks(segments: SegmentList, spans: Spans) -> tuple[Int64s, Int64s]:
    """Returns the span and the number of each token that opens a sentence, but for a span's first.

    Only the text of the spans is read, since their documents may be long.
    """
    sizes = spans.end - spans.start
    offsets, bounds = segments.offsets(spans)[:, 0].astype(np.int64), bounds_of(sizes)
    # A stop is judged by the few characters before it, and by the first one of the next word.
    firsts, stops = np.maximum(offsets[bounds[:-1]] - LOOK_BACK, 0), offsets[bounds[1:] - 1] + 1
    ranges = zip(spans.group.tolist(), firsts.tolist(), stops.tolist(), strict=True)
    text = "".join(segments.document(number).text[first:stop] for number, first, stop in ranges)
    origins = bounds_of(stops - firsts)
    found = sentence_starts_in(code_points(text), origins[:-1], origins[1:])
    # Marks the first token at or after each sentence's start, by its offset in the joined text.
    opens = np.zeros(len(offsets) + 1, np.bool_)
    opens[(offsets + (origins[:-1] - firsts).repeat(sizes)).searchsorted(found)] = True
    opens[bounds] = False
    tokens = np.flatnonzero(opens)
    span = bounds.searchsorted(tokens, "right") - 1
    return span, spans.start[span] + tokens - bounds[span]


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
