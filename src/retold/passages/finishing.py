"""Turns the chosen fragments into passages: in whole words, long enough, and with a similarity."""

import numpy as np

from retold.model.arrays import Records
from retold.model.spans import Spans
from retold.passages.paired import PairedSentences
from retold.passages.records import BY_MEANING, PASSAGE, set_sides, shorter_side, sides_of
from retold.passages.rules import Further, Search
from retold.passages.selection import min_words_of
from retold.passages.sentences import snap
from retold.passages.similarity import batches_of, dice, excerpt_of
from retold.runtime.parts import Contents
from retold.store.segment_list import SegmentList

_SAME_WORDS = 0.9
"""A passage found by meaning counts as found by words if its words have this similarity. It is a
quotation, though it may be too short for the preset's `min_words`."""


def finish(min_similarity: float, search: Search, chosen: Further, stretches: Records) -> Contents:
    """The contents of an aligning task's part: its PASSAGE records, and the paired sentences."""
    fragments, paired = chosen
    preset, segments = search.preset, search.layout.segments
    passages, sides = np.zeros(len(fragments), PASSAGE), sides_of(fragments)
    sides = sides._replace(group=stretches["document"][sides.group])
    set_sides(passages, segments.in_tokens(sides) if preset.unit == "char" else sides)
    passages["score"], passages["by_meaning"] = fragments["score"], fragments["run"] == BY_MEANING
    # `source` keeps, for each passage, the row of the fragment that it came from.
    source = np.flatnonzero(shorter_side(passages) > 0)
    passages, min_words = passages[source], min_words_of(fragments, preset)
    if preset.refine:
        passages, inside = preset.refine(search, passages)
        source, min_words[:] = source[inside], preset.min_words
    is_long = shorter_side(passages) >= min_words[source]
    passages, fragments = passages[is_long], fragments[source[is_long]]
    if preset.snap:
        snap(segments, passages, {side: stretches[fragments[side]] for side in "ab"}, preset.snap)
    measure(segments, passages)
    passages["by_meaning"] &= passages["similarity"] < _SAME_WORDS
    if (by_meaning := passages["by_meaning"]).any():
        passages["similarity"][by_meaning] = PairedSentences(paired).similarities(
            passages[by_meaning]
        )
    if min_similarity:
        passages = passages[passages["similarity"] >= min_similarity]
    return {"passages": passages, "paired": paired}


def measure(segments: SegmentList, passages: Records) -> None:
    """Fills in each passage's similarity, and its offsets in code points."""
    for batch in batches_of(passages):
        passages["similarity"][batch] = dice(excerpt_of(segments, passages[batch]))
    documents, starts, ends = sides_of(passages)
    # Only the first and the last token of each side are read.
    tokens = np.concatenate([starts, ends - 1])
    firsts, lasts = segments.offsets(Spans(np.tile(documents, 2), tokens, tokens + 1)).reshape(
        2, -1, 2
    )
    offsets = np.column_stack([firsts[:, 0], lasts[:, 1]])
    passages["a_offsets"], passages["b_offsets"] = offsets.reshape(2, -1, 2)
