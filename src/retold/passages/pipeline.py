"""The aligner's stages in order, from a corpus to its passages.

It counts the symbols, cuts out templates, looks the inputs up in any index, searches each scope,
and gathers the results. The code is the same in memory, on disk and with an index.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from retold.model.arrays import Records
from retold.passages.candidates.lookup import documents_alike, look_up
from retold.passages.corpus import Corpus, expect_field
from retold.passages.finishing import finish
from retold.passages.layout import lay_out
from retold.passages.rarity import count_symbols
from retold.passages.rules import Preset, Search
from retold.passages.scopes import Scope, scopes_of, select, whole_documents
from retold.passages.search import run_search
from retold.passages.settings import AlignSettings
from retold.passages.table import Passages, gather
from retold.passages.templates import without_templates
from retold.runtime.job import Job

_SYMBOLS_WORTH_THREADS = 50_000


def find_passages(
    job: Job,
    corpus: Corpus,
    preset: Preset,
    settings: AlignSettings,
    only_pairs: Sequence[tuple[int, int]] | None = None,
    may_lack_series: bool = False,
) -> Passages:
    """Aligns the documents of `corpus`, or only the `only_pairs` of them.

    Unless `may_lack_series`, it is an error if no document has the field that `settings.series`
    names.
    """
    unit, max_copies = preset.unit, settings.max_copies
    stretches = whole_documents(corpus, unit)
    if stretches["size"].sum() < _SYMBOLS_WORTH_THREADS:
        job.use_one_thread()
    rarity = count_symbols(job, corpus.parts, unit, [each.segment for each in corpus.index or ()])
    stretches = without_templates(job, corpus, stretches, unit, rarity, max_copies)

    hits, capped, searched = None, 0, None
    if corpus.index is not None:
        corpus, stretches, hits, capped, searched = _add_index_references(
            job, corpus, stretches, preset, settings, rarity
        )
        may_lack_series |= not corpus.references
    if settings.series and not may_lack_series:
        expect_field(corpus, "series", settings.series)
    # With an index, only the documents with hits are known, so a field cannot be checked.
    for field in settings.show_field if corpus.index is None else ():
        expect_field(corpus, "show_field", field)

    parts: list[str] = []
    for scope in scopes_of(corpus, stretches, only_pairs, settings.within):
        if searched:
            scope.stretches["searched"] = searched
        layout = lay_out(job, corpus.segments, unit, scope, indexed=hits is not None)
        search = Search(layout, preset, max_copies, rarity, corpus.references is None, hits)
        found, more = run_search(job, search, partial(finish, settings.min_similarity))
        parts, capped = parts + found, capped + more
    passages = gather(
        job, corpus, parts, capped, unit, preset.model.label if preset.model else None
    )
    return replace(passages, searched=stretches) if corpus.templates else passages


def _add_index_references(
    job: Job,
    corpus: Corpus,
    stretches: Records,
    preset: Preset,
    settings: AlignSettings,
    rarity: list[str],
) -> tuple[Corpus, Records, str, int, int]:
    """Adds the index's documents that share a shingle with the inputs, as references.

    Returns the new corpus and stretches, the part with the hits, the number of shingles whose hits
    were capped, and the number of symbols in the inputs and the whole index.
    """
    inputs, index, unit = np.arange(len(corpus.inputs)), corpus.index or (), preset.unit
    stretches = stretches[stretches["document"] < len(inputs)]
    queries = select(corpus, stretches, inputs, inputs >= 0)
    searched = int((queries["end"] - queries["start"]).sum())
    searched += sum(int(each.segment.bounds(unit)[-1]) for each in index)
    queries["searched"] = searched
    layout = lay_out(job, corpus.segments, unit, Scope(queries, True, False), indexed=False)
    search = Search(layout, preset, settings.max_copies, rarity)
    alike = documents_alike(job, search, index) if preset.model else None
    members, hits, capped = look_up(job, search, index, len(inputs), alike)
    corpus = corpus.with_references(members, settings.series)
    whole = whole_documents(corpus, unit)
    stretches = np.concatenate([stretches, whole[whole["document"] >= len(inputs)]])
    return corpus, stretches, job.put("hits", {"hits": hits}), capped, searched
