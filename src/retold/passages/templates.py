"""`ignore`: cuts template text out of the documents before they are compared."""

import numpy as np

from retold.model.arrays import Int64s, Integers, Records
from retold.passages.corpus import Corpus
from retold.passages.scopes import Planner
from retold.passages.search import Search
from retold.passages.settings import AlignSettings
from retold.passages.similarity import PHRASE_TWINS, runs, twins
from retold.passages.symbols import Symbols
from retold.runtime.workers import Workers


def without_templates(
    corpus: Corpus,
    symbols: Symbols,
    stretches: Records,
    settings: AlignSettings,
    workers: Workers,
    searched: int | None = None,
) -> Records:
    lengths = np.diff(corpus.tokens.bounds)[corpus.templates]
    if not lengths.any():
        return stretches
    # Templates are copied rather than reworded, and a short one must be found whole.
    close = AlignSettings(unit=settings.constants().unit)
    least = min(close.constants().min_words, int(lengths[lengths > 0].min()))
    preset = AlignSettings(unit=close.unit, min_words=least).constants()
    scope = Planner(corpus, stretches).across(corpus.compared, corpus.templates)
    scope.stretches["series"] = scope.stretches["document"]
    search = Search(preset, settings.max_copies, symmetric=False)
    found = search.run(symbols, [scope._replace(searched=searched)], workers).pieces
    if preset.unit == "char":
        return _cut_out(stretches, found["a_start"], found["a_end"])

    # What was written into a template's gaps is the author's own, and still counts.
    rounds = np.minimum(PHRASE_TWINS, [least, PHRASE_TWINS.max()])
    passage, starts, ends = runs(*twins(corpus.tokens.words, found, rounds)[0])
    origin = found["a_start"][passage]
    return _cut_out(stretches, origin + starts, origin + ends)


def _cut_out(stretches: Records, starts: Integers, ends: Integers) -> Records:
    """What remains of stretches that lie end to end, once the given ranges are removed."""
    starts, ends = np.sort(starts), np.sort(ends)
    edges: Int64s = np.unique(np.concatenate([stretches["start"], stretches["end"], starts, ends]))
    lefts, rights = edges[:-1], edges[1:]
    free = np.searchsorted(starts, lefts, "right") == np.searchsorted(ends, lefts, "right")
    remaining: Records = stretches[np.searchsorted(stretches["end"], lefts[free], "right")]
    remaining["start"], remaining["end"] = lefts[free], rights[free]
    return remaining
