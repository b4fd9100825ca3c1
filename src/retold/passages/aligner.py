"""From a corpus to its passages, measured, in families and in a fixed order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, Records
from retold.passages.boilerplate import label_boilerplate
from retold.passages.chronology import Doubts, chronological_ranks
from retold.passages.corpus import Corpus
from retold.passages.cutting import cut_to_limits
from retold.passages.families import Copies, gather
from retold.passages.field import Scope
from retold.passages.matched_words import Matching
from retold.passages.pieces import WHOLE_TEXT, shorter_side, swap_sides
from retold.passages.scopes import Planner, grouped, whole_documents
from retold.passages.search import Found, Search
from retold.passages.sentences import snap
from retold.passages.settings import AlignSettings
from retold.passages.shared_inputs import counted_once
from retold.passages.symbols import symbols_of, to_tokens
from retold.passages.templates import without_templates
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers


@dataclass(frozen=True)
class Passages:
    corpus: Corpus
    spans: Records
    """PIECE records whose ranges are of tokens, as the corpus numbers them."""
    similarity: Floats
    family: Int64s
    boilerplate: Flags
    copies: Copies
    capped_shingles: int
    duplicates: Records
    """DUPLICATE records: the pairs of documents that were flagged instead of aligned."""
    date_doubts: Doubts
    matching: Matching

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def words(self) -> Int32s:
        return shorter_side(self.spans)

    def take(self, rows: Int64s) -> "Passages":
        return replace(
            self,
            spans=self.spans[rows],
            similarity=self.similarity[rows],
            family=self.family[rows],
            boilerplate=self.boilerplate[rows],
        )

    def offsets(self, side: str) -> tuple[Int32s, Int32s]:
        """One side's ranges in code points."""
        return self.corpus.offsets(self.spans, side)


def find_passages(
    corpus: Corpus,
    settings: AlignSettings,
    only_pairs: Sequence[tuple[int, int]] | None,
    workers: Workers,
) -> Passages:
    preset = settings.constants()
    symbols = symbols_of(corpus.tokens, preset.unit)
    stretches = whole_documents(corpus, symbols, settings.series)
    stretches = without_templates(corpus, symbols, stretches, settings, workers)
    scopes = _scopes(corpus, Planner(corpus, stretches), only_pairs, settings.within)
    search = Search(preset, settings.max_copies, symmetric=corpus.references is None)
    found = search.run(symbols, scopes, workers)
    for column in ("a_start", "a_end", "b_start", "b_end"):
        found.pieces[column] = to_tokens(symbols.first_of_token, found.pieces[column])
    return finished(corpus, found, stretches, settings, workers)


def finished(
    corpus: Corpus, found: Found, stretches: Records, settings: AlignSettings, workers: Workers
) -> Passages:
    """From what a search found, in tokens."""
    report_progress("Gathering families")
    spans = trimmed(corpus, found.pieces, stretches, settings, workers)
    return measured(corpus, found._replace(pieces=spans), settings.constants().unit)


def trimmed(
    corpus: Corpus, spans: Records, stretches: Records, settings: AlignSettings, workers: Workers
) -> Records:
    """Within PAIR's limits, long enough, and perhaps out to the ends of sentences."""
    preset = settings.constants()
    if limits := settings.limits():
        spans = cut_to_limits(corpus.tokens, spans, limits, settings.max_copies, workers)
    spans = spans[shorter_side(spans) >= np.where(spans["run"] == WHOLE_TEXT, 1, preset.min_words)]
    if preset.snap:
        snap(corpus, spans, stretches, preset.snap)
    return spans


def measured(corpus: Corpus, found: Found, matching: Matching) -> Passages:
    found = counted_once(corpus, found)
    a, b = (np.concatenate([found.pieces[side], found.duplicates[side]]) for side in "ab")
    rank, doubts = chronological_ranks(corpus, a, b)
    spans = _in_reading_order(found.pieces, rank)
    family, copies = gather(spans)
    boilerplate = label_boilerplate(corpus, spans, family, copies, matching)
    similarity, duplicates = corpus.similarity(spans), _duplicates_in_order(found.duplicates, rank)
    return Passages(
        corpus,
        spans,
        similarity,
        family,
        boilerplate,
        copies,
        found.capped,
        duplicates,
        doubts,
        matching,
    )


def _scopes(
    corpus: Corpus, planner: Planner, only_pairs: Sequence[tuple[int, int]] | None, within: bool
) -> list[Scope]:
    if only_pairs is None:
        return [planner.whole_corpus(), *([planner.inside(corpus.inputs)] if within else [])]
    listed = {document for pair in only_pairs for document in pair if document in corpus.inputs}
    scopes = [planner.across(*group) for group in grouped(corpus, only_pairs)]
    return [*scopes, *([planner.inside(listed)] if within else [])]


def _duplicates_in_order(rows: Records, rank: Int64s) -> Records:
    if not len(rows):
        return rows
    backwards = rank[rows["a"]] > rank[rows["b"]]
    rows[backwards] = rows[backwards][["b", "a", "shingles", "b_share", "a_share"]]
    return rows[np.lexsort((rank[rows["b"]], rank[rows["a"]]))]


def _in_reading_order(spans: Records, rank: Int64s) -> Records:
    # The search leaves the later place of a document on side a.
    backwards = rank[spans["a"]] >= rank[spans["b"]]
    spans[backwards] = swap_sides(spans[backwards])
    keys = [rank[spans["a"]], rank[spans["b"]]]
    keys += [spans[column] for column in ("a_start", "b_start", "a_end", "b_end")]
    order = np.lexsort(keys[::-1])
    # Moving ends to whole words or sentences can make two passages one.
    differs = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    return spans[order[differs]]
