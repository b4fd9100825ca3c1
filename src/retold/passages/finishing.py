"""From chosen fragments to passages: in whole words of documents, long enough, and measured."""

import numpy as np

from retold.model.arrays import Records
from retold.model.spans import Spans
from retold.passages.records import PASSAGE, WHOLE_TEXT, set_sides, shorter_side, sides_of
from retold.passages.rules import Search
from retold.passages.sentences import snap
from retold.passages.similarity import batches_of, dice, excerpt_of
from retold.runtime.parts import Contents
from retold.store.segment_list import SegmentList


def finish(
    min_similarity: float, search: Search, fragments: Records, stretches: Records
) -> Contents:
    preset, segments = search.preset, search.layout.segments
    passages, sides = np.zeros(len(fragments), PASSAGE), sides_of(fragments)
    sides = sides._replace(group=stretches["document"][sides.group])
    set_sides(passages, segments.in_tokens(sides) if preset.unit == "char" else sides)
    passages["score"] = fragments["score"]
    source = np.flatnonzero(shorter_side(passages) > 0)
    passages, least = (
        passages[source],
        np.where(fragments["run"] == WHOLE_TEXT, 1, preset.min_words),
    )
    if preset.refine:
        passages, inside = preset.refine(search, passages)
        source, least[:] = source[inside], preset.min_words
    is_long = shorter_side(passages) >= least[source]
    passages, fragments = passages[is_long], fragments[source[is_long]]
    if preset.snap:
        snap(segments, passages, {side: stretches[fragments[side]] for side in "ab"}, preset.snap)
    measure(segments, passages)
    if min_similarity:
        passages = passages[passages["similarity"] >= min_similarity]
    return {"passages": passages}


def measure(segments: SegmentList, passages: Records) -> None:
    """Fills in the similarity and the offsets."""
    for batch in batches_of(passages):
        passages["similarity"][batch] = dice(excerpt_of(segments, passages[batch]))
    documents, starts, ends = sides_of(passages)
    tokens = np.concatenate([starts, ends - 1])
    firsts, lasts = segments.offsets(Spans(np.tile(documents, 2), tokens, tokens + 1)).reshape(
        2, -1, 2
    )
    offsets = np.column_stack([firsts[:, 0], lasts[:, 1]])
    passages["a_offsets"], passages["b_offsets"] = offsets.reshape(2, -1, 2)
