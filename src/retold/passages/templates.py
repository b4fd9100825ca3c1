"""Cuts the template text that `ignore` names out of the documents, before they are compared."""

import numpy as np

from retold.model.arrays import Int64s, Records, concatenated_ranges
from retold.model.spans import NO_SPANS, Spans, united
from retold.passages.corpus import Corpus
from retold.passages.layout import lay_out
from retold.passages.presets import preset_for
from retold.passages.records import set_sides, sides_of
from retold.passages.rules import Further, Preset, Search
from retold.passages.scopes import Scope, select
from retold.passages.search import run_search
from retold.passages.settings import AlignSettings
from retold.passages.similarity import (
    PHRASE_ROUNDS,
    Excerpt,
    align_tokens,
    batches_of,
    excerpt_of,
    runs,
)
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.text.settings import Unit

_Runs = tuple[Int64s, Int64s, Int64s]
_LETTER_ROUNDS = np.array([(12, 2400), (6, 300), (3, 12), (2, 4)])
"""The rounds of `align_tokens` for letters. The first reaches across a long answer."""
_SHORTEST_RUN = 16
"""Fewer letters than this differ from a template by misreading, or agree with it by chance."""


def without_templates(
    job: Job, corpus: Corpus, stretches: Records, unit: Unit, rarity: list[str], max_copies: int
) -> Records:
    """Aligns the documents with the templates, and returns the stretches that did not match."""
    lengths = corpus.lengths[corpus.templates.start :] if corpus.templates else np.zeros(1)
    if not lengths.any():
        return stretches
    # Templates are copied rather than reworded, and a short one must be found whole.
    min_words = min(preset_for(AlignSettings(unit=unit)).min_words, int(lengths[lengths > 0].min()))
    preset = preset_for(AlignSettings(unit=unit, min_words=min_words))
    documents = np.arange(corpus.templates.stop)
    chosen = select(corpus, stretches, documents, documents < corpus.templates.start)
    chosen["series"] = chosen["document"]
    layout = lay_out(job, corpus.segments, unit, Scope(chosen, True, False), indexed=False)
    parts, _ = run_search(job, Search(layout, preset, max_copies, rarity), _copied)
    return _cut_out(stretches, united([NO_SPANS, *(Spans(*job.work[p]["copied"]) for p in parts)]))


def _copied(search: Search, chosen: Further, stretches: Records) -> Contents:
    """The `Finishing` of that search: the spans of side a that were copied from a template."""
    sides, rows = sides_of(chosen.fragments), chosen.fragments.copy()
    set_sides(rows, sides._replace(group=stretches["document"][sides.group]))
    # What was written into a template's gaps is the author's own, and still counts.
    unit, spans = search.preset.unit, [NO_SPANS]
    for batch_rows in (rows[batch] for batch in batches_of(rows)):
        excerpt = excerpt_of(search.layout.segments, batch_rows, unit)
        row, starts, ends = (
            _copied_letters(excerpt) if unit == "char" else _copied_words(excerpt, search.preset)
        )
        spans.append(
            Spans(
                batch_rows["a"][row],
                batch_rows["a_start"][row] + starts,
                batch_rows["a_start"][row] + ends,
            )
        )
    return {"copied": np.array(united(spans))}


def _copied_words(excerpt: Excerpt, preset: Preset) -> _Runs:
    """The runs of side a's words that the template has too."""
    rounds = np.minimum(PHRASE_ROUNDS, [preset.min_words, PHRASE_ROUNDS.max()])
    return runs(*align_tokens(excerpt, rounds)[0])


def _copied_letters(excerpt: Excerpt) -> _Runs:
    """The runs of side a's letters that the template has too, with any misread ones in them."""
    bounds, is_copied = align_tokens(excerpt, _LETTER_ROUNDS)[0]
    row, starts, ends = runs(bounds, ~is_copied)
    lengths = ends - starts
    is_misread = lengths < _SHORTEST_RUN
    is_copied[concatenated_ranges((bounds[row] + starts)[is_misread], lengths[is_misread])] = True
    row, starts, ends = runs(bounds, is_copied)
    is_sure = ends - starts >= np.minimum(_SHORTEST_RUN, np.diff(bounds)[row])
    return row[is_sure], starts[is_sure], ends[is_sure]


def _cut_out(documents: Records, copied: Spans) -> Records:
    """The stretches that remain of whole `documents` once `copied`, a union of spans, is
    removed."""
    # A remaining stretch starts at a document's start or a cut's end, and ends at the next cut's
    # start or the document's end. So sorting the two lists pairs them up.
    high, cut = documents["document"].astype(np.int64) << 32, copied.group << 32
    starts: Int64s = np.sort(np.concatenate([high, cut | copied.end]))
    ends: Int64s = np.sort(np.concatenate([high | documents["end"], cut | copied.start]))
    starts, ends = starts[starts < ends], ends[starts < ends]
    remaining: Records = documents[documents["document"].searchsorted(starts >> 32)]
    remaining["start"], remaining["end"] = starts & 0xFFFFFFFF, ends & 0xFFFFFFFF
    remaining["size"] = np.bincount(remaining["document"], ends - starts)[remaining["document"]]
    return remaining
