"""Loads some stored documents as a small corpus, whose symbols weigh as they do in the whole."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of
from retold.passages.corpus import Corpus
from retold.passages.field import STRETCH
from retold.passages.settings import AlignSettings
from retold.passages.spilled.census import Census, Table
from retold.passages.spilled.documents import StoredDocuments
from retold.passages.symbols import Symbols, symbols_of
from retold.runtime.parts import Part
from retold.store.reading import Segments
from retold.text.batches import concatenate
from retold.text.hashing import intern
from retold.text.tokeniser import Tokens, Vocabulary


class Loaded(NamedTuple):
    documents: Int64s
    """Their numbers in the whole corpus."""
    corpus: Corpus
    symbols: Symbols
    stretches: Records
    table: Table
    """The census of their segments."""

    @property
    def origins(self) -> Int64s:
        """Where each document's symbols start."""
        return self.symbols.from_tokens(self.corpus.tokens.bounds).astype(np.int64)


@dataclass(frozen=True)
class Store:
    shelf: Segments
    """Its sets are the inputs, the references and the templates."""
    against: bool
    settings: AlignSettings
    census: Census
    cuts: list[str]
    """By segment, the part that has its stretches."""

    def documents_of(self, segment: int) -> Int64s:
        return np.arange(*self.shelf.bounds[segment : segment + 2])

    def load(self, documents: Int64s) -> Loaded:
        """`documents` ascend."""
        shelf = self.shelf
        located = list(shelf.located(shelf.names, "token bounds", documents))
        tokens = concatenate([_tokens(*own) for own in located])
        table = self.census.table(shelf.work, [n for n, _ in shelf.by_segment(documents)])
        symbols = symbols_of(tokens, self.settings.constants().unit, table.tally)
        inputs, references, templates = (
            range(*documents.searchsorted([own.start, own.stop]).tolist()) for own in shelf.sets
        )
        corpus = Corpus(
            StoredDocuments(shelf, documents),
            tokens,
            inputs,
            references if self.against else None,
            templates,
        )
        stretches = self.stretches(documents)
        for column in ("start", "end"):
            stretches[column] += symbols.from_tokens(tokens.bounds)[stretches["document"]]
        return Loaded(documents, corpus, symbols, stretches, table)

    def stretches(self, documents: Int64s) -> Records:
        """A stretch's document is a place in `documents`, and its range is within that document."""
        counts, (ranges,) = self.shelf.ragged(self.cuts, "stretch bounds", ["stretches"], documents)
        stretches = np.empty(len(ranges), STRETCH)
        stretches["document"] = np.arange(len(documents)).repeat(counts)
        stretches["start"], stretches["end"] = ranges.T
        series = intern(self.shelf.rows(self.shelf.names, "series", documents))[0]
        stretches["series"] = series.repeat(counts)
        return stretches


def _tokens(segment: Part, starts: Int64s, stops: Int64s) -> Tokens:
    """With only the words that occur. They have no offsets, which no search needs."""
    words, hashes = segment.ranges("words", starts, stops), segment["word hashes"]
    keys = segment.value("word keys", list[str])
    if len(words) < segment.length("words"):
        occurs = np.bincount(words, minlength=len(keys)) > 0
        words, hashes = bounds_of(occurs).astype(np.int32)[words], hashes[occurs]
        keys = [keys[word] for word in np.flatnonzero(occurs).tolist()]
    none = np.empty(0, np.int32)
    return Tokens(Vocabulary(keys, hashes), bounds_of(stops - starts), words, none, none)
