"""The aligner of `align --against`, with an index as the reference set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from retold.index.catalogue import Row
from retold.index.excerpts import with_sources
from retold.index.folder import Snapshot
from retold.index.seeding import Searched, find_seeds
from retold.index.segment import Segment
from retold.index.strand import Strand
from retold.model.arrays import Flags, Int32s, Int64s, Records, UInt64s
from retold.model.errors import SettingsError
from retold.passages.aligner import Passages, finished
from retold.passages.corpus import Corpus
from retold.passages.field import ACROSS_SIDES, Scope, lay_out, side_of
from retold.passages.scopes import Planner, series_of, whole_documents
from retold.passages.search import Found, Search, move_into_corpus, tasks_of
from retold.passages.settings import AlignSettings
from retold.passages.sides import Sides
from retold.passages.symbols import Symbols, Tally, symbols_of, to_tokens
from retold.passages.templates import without_templates
from retold.readers.date_columns import Evidence
from retold.runtime.workers import Workers


def query_index(
    snapshot: Snapshot,
    queries: Corpus,
    settings: AlignSettings,
    excluded: Sequence[Row],
    workers: Workers,
) -> Passages:
    preset = settings.constants()
    strands = [segment.strand(preset.unit) for segment in snapshot.segments]
    gram = max((strand.postings.filing.gram for strand in strands), default=1)
    if preset.seeding.shortest < gram:
        raise SettingsError(
            f"min_words = {preset.min_words} is too short for this index, whose seeds have {gram} "
            f"{'words' if preset.unit == 'word' else 'letters'}. Give it to the first add."
        )
    census = _Census(strands)
    symbols = symbols_of(queries.tokens, preset.unit, census)
    stretches = whole_documents(queries, symbols, None)
    stretches = without_templates(queries, symbols, stretches, settings, workers)
    stretches = stretches[stretches["document"] < len(queries.inputs)]
    searched = _searched(snapshot, preset.unit, census.ids, excluded)

    search = Search(preset, settings.max_copies, symmetric=False)
    size = sum(strand.size for strand in strands)
    size += int((stretches["end"] - stretches["start"]).sum())
    ordered = Planner(queries, stretches).across(queries.inputs, ()).stretches
    tasks = tasks_of(ordered) if searched else []
    scopes = [Scope(ordered[task.start : task.stop], ACROSS_SIDES) for task in tasks]
    found = Found.total(
        workers.map(partial(_search, symbols, search, searched, size), scopes, "Aligning")
    )
    for column in ("a_start", "a_end"):
        found.pieces[column] = to_tokens(symbols.first_of_token, found.pieces[column])

    corpus, found, stretches = with_sources(queries, stretches, searched, found, preset.snap + 1)
    if settings.series:
        is_default = settings.series == snapshot.purpose.settings.align.series
        series = np.array(series_of(corpus, settings.series, is_default or not corpus.references))
        pieces, duplicates = (_across(series, rows) for rows in (found.pieces, found.duplicates))
        found = found._replace(pieces=pieces, duplicates=duplicates)
    corpus = replace(corpus, indexed_dates=partial(_date_evidence, snapshot))
    return finished(corpus, found, stretches, settings, workers)


def left_out_of(snapshot: Snapshot, excluded: Sequence[Row]) -> list[Flags]:
    """By segment, the documents that are excluded."""
    flags = {
        name: np.zeros(len(opened.segment), np.bool_) for name, opened in snapshot.opened.items()
    }
    for row in excluded:
        flags[row.segment][row.number] = True
    return list(flags.values())


def _date_evidence(snapshot: Snapshot) -> Evidence:
    return sum((segment.date_evidence for segment in snapshot.segments), Evidence())


class _Census:
    """Counts the query's symbols in the index, and keeps their ids in each segment."""

    def __init__(self, strands: list[Strand]) -> None:
        self._strands = strands
        self.ids: list[Int32s] = []

    def __call__(self, hashes: UInt64s, own: Tally) -> Tally:
        self.ids = [strand.ids_of(hashes) for strand in self._strands]
        counts = own.counts.copy()
        for strand, ids in zip(self._strands, self.ids, strict=True):
            counts[ids >= 0] += strand.counts[ids[ids >= 0]]
        return Tally(counts, own.total + sum(strand.size for strand in self._strands), own.distinct)


def _searched(
    snapshot: Snapshot, unit: str, ids: list[Int32s], excluded: Sequence[Row]
) -> list[Searched]:
    searched, first_document = [], 0
    left_out = left_out_of(snapshot, excluded)
    for segment, flags, own in zip(snapshot.segments, left_out, ids, strict=True):
        searched.append(Searched.of(segment, unit, flags, own, first_document))
        first_document += len(segment)
    return searched


def _search(
    symbols: Symbols, search: Search, searched: list[Searched], size: int, scope: Scope
) -> Found:
    """In the result, side b is in the tokens of its segment."""
    field = lay_out(scope, symbols)
    seeds, capped = find_seeds(field, symbols, search, searched, size)
    query, parts = side_of(field), []
    for each, own in zip(searched, seeds, strict=True):
        if len(own.a):
            side = query._replace(ids=each.ids_of_query.take(field.ids))
            part = search.grow(Sides(side, each.strand.side_for(own.b), same=False), own)
            part.pieces["b"] += each.first_document
            part.duplicates["b"] += each.first_document
            parts.append(part)
    found = search.choose(Found.total(parts))
    move_into_corpus(found.pieces, "a", scope, field)
    pieces = found.pieces
    if search.preset.unit == "char":
        for each in searched:
            _into_tokens(pieces, each.segment, each.first_document)
    return Found(pieces[pieces["b_start"] < pieces["b_end"]], capped, found.duplicates)


def _into_tokens(pieces: Records, segment: Segment, first_document: int) -> None:
    document = pieces["b"] - first_document
    own = np.flatnonzero((document >= 0) & (document < len(segment)))
    for column in ("b_start", "b_end"):
        pieces[column][own] = segment.tokens_at(pieces[column][own])


def _across(series: Int64s, rows: Records) -> Records:
    return rows.compress(series[rows["a"]] != series[rows["b"]])
