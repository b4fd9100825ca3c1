"""Writes and reads a segment: documents with their tokens and postings, in an immutable file."""

import hashlib
import operator
import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from retold.index import catalogue
from retold.index.arrays import Tables, checked_copy
from retold.index.files import SectionFile, write_sections
from retold.index.packed import PackedOffsets, PackedText, pack_offsets, pack_text
from retold.index.sentences import sentence_sections, stored_sentences
from retold.index.sets import Sets, concatenate_signs, set_sections
from retold.index.settings import IndexSettings
from retold.index.symbols import FIRST_LETTERS, StoredSymbols, postings_sections
from retold.meaning.model import Model
from retold.model.arrays import Int32s, Int64s, Integers, UInt64s, bounds_of, concatenated_ranges
from retold.model.document import Document
from retold.readers.date_columns import Evidence, Record, evidence_in
from retold.readers.fields import find_column, is_missing
from retold.readers.stored import lazy_document, metadata_in, record_of
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers
from retold.store.segment import Side, StoredSentences
from retold.store.symbols import Symbols, content_keys, letter_symbols, to_tokens, words_of
from retold.text.batches import batches, concatenate
from retold.text.rules import WordRules
from retold.text.settings import Unit
from retold.text.tokeniser import Signs, Tokens, tokenise_apart

_CACHED_DOCUMENTS = 64


def digest_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def write_segment(
    folder: Path,
    documents: Sequence[Document],
    settings: IndexSettings,
    rules: WordRules,
    workers: Workers,
    model: Model | None,
) -> tuple[catalogue.ListedSegment, list[catalogue.Row]]:
    """Indexes the documents into a new file. Returns its entry and their rows for the catalogue.

    With a `model`, their sentences are stored too.
    """
    texts, records = [document.text for document in documents], list(map(record_of, documents))
    tokens, signs = _tokenised(texts, rules, workers)
    report_progress("Indexing")
    text_bounds, lengths = bounds_of(list(map(len, texts))), np.diff(tokens.bounds)

    def other_sections() -> dict[str, Any]:
        origins = text_bounds[:-1].repeat(lengths)
        return {
            **set_sections(tokens, signs, settings.similar_shingle, workers),
            "content_keys": content_keys(tokens),
            "text.bounds": text_bounds,
            "records.bounds": bounds_of(list(map(len, records))),
            **pack_text("text", "".join(texts), workers),
            **pack_text("records", "".join(records), workers),
            **pack_offsets("offsets", origins + tokens.starts, origins + tokens.ends, workers),
        }

    # The two halves run side by side, since each has steps that keep only one core busy.
    steps: list[Callable[[], Any]] = [
        partial(_postings_of, tokens, settings, workers),
        other_sections,
    ]
    (arrays, facts), others = workers.map(operator.call, steps)
    arrays |= others | (sentence_sections(texts, tokens, model) if model else {})
    listed = store_segment(folder, arrays, facts)
    rows = [
        row_of(document, words, listed.stamp.name, number)
        for number, (document, words) in enumerate(zip(documents, lengths.tolist(), strict=True))
    ]
    return listed, rows


def store_segment(
    folder: Path, arrays: dict[str, Any], facts: dict[str, int]
) -> catalogue.ListedSegment:
    """Writes finished sections to a file with a random name, and returns its entry."""
    stamp = write_sections(folder / f"{secrets.token_hex(8)}.segment", arrays, facts)
    bounds = arrays["text.bounds"]
    return catalogue.ListedSegment(stamp, len(bounds) - 1, int(bounds[-1]))


def row_of(document: Document, words: int, segment: str, number: int) -> catalogue.Row:
    columns = (find_column(document.metadata, name) for name in ("title", "author", "date"))
    values = (None if column is None else document.metadata[column] for column in columns)
    title, author, date = (None if is_missing(value) else str(value) for value in values)
    identifier, text = document.id, document.text
    return catalogue.Row(
        identifier, words, len(text), title, author, date, segment, number, digest_of(text)
    )


def _tokenised(texts: list[str], rules: WordRules, workers: Workers) -> tuple[Tokens, Signs]:
    parts = workers.map(partial(tokenise_apart, rules=rules), list(batches(texts)), "Tokenising")
    tokens, signs = zip(*parts, strict=True)
    return concatenate(tokens), concatenate_signs(signs)


def _postings_of(
    tokens: Tokens, settings: IndexSettings, workers: Workers
) -> tuple[dict[str, Any], dict[str, int]]:
    letters = letter_symbols(tokens) if settings.unit == "char" else None
    return postings_sections(words_of(tokens), letters, settings, workers)


def _lazy_document(
    record_bounds: Int64s, records: PackedText, text_bounds: Int64s, text: PackedText, number: int
) -> Document:
    record = records.between(*record_bounds[number : number + 2].tolist())
    return lazy_document(record, text, *text_bounds[number : number + 2].tolist())


class Segment:
    """A stored segment, which implements `IndexedSegment` of `store/segment.py`.

    Each section is read, and checked, when it is first needed.
    """

    def __init__(self, file: SectionFile, removed: Sequence[int]) -> None:
        self.file = file
        self.text_bounds: Int64s = checked_copy(file, "text.bounds")
        self.removed = np.zeros(len(self.text_bounds) - 1, np.bool_)
        """For each document, whether it is removed. Only a segment of format 1 has any."""
        self.removed[list(removed)] = True

    def __len__(self) -> int:
        return len(self.removed)

    def postings(self, unit: Unit) -> StoredSymbols:
        return self.words if unit == "word" else self._letters

    def bounds(self, unit: Unit) -> Int64s:
        return self.postings(unit).bounds

    def symbols(self, unit: Unit, starts: Integers, stops: Integers) -> Symbols:
        return self.postings(unit).verified(starts, stops)

    def side(self, unit: Unit, starts: Integers, stops: Integers) -> Side:
        symbols = self.symbols(unit, starts, stops)
        return Side(symbols.numbers, symbols.freshness)

    def ids_of(self, unit: Unit, hashes: UInt64s) -> Int32s:
        return self.postings(unit).ids_of(hashes)

    def offsets(self, starts: Int64s, stops: Int64s) -> Int32s:
        """Returns the start and end in its document of each token in these ranges, end to end.

        Each range must lie within one document.
        """
        tokens = concatenated_ranges(starts, stops - starts)
        order, offsets = np.argsort(tokens, kind="stable"), np.empty((len(tokens), 2), np.int32)
        # Read in ascending order, so that each block is decompressed once.
        offsets[order] = self.packed_offsets.of(tokens[order])
        origins = self.text_bounds[self.words.bounds.searchsorted(starts, "right") - 1]
        offsets -= origins.repeat(stops - starts)[:, None]
        return offsets

    @cached_property
    def words(self) -> StoredSymbols:
        return StoredSymbols(self._tables, "word")

    @cached_property
    def sentences(self) -> StoredSentences:
        return stored_sentences(self.file)

    @cached_property
    def sets(self) -> Sets:
        return Sets(self._tables, self.words)

    def tokens_at(self, letters: Integers) -> Int64s:
        first_of_token = self._tables.mapped(FIRST_LETTERS)
        tokens = to_tokens(first_of_token, letters)
        self._tables.verify(first_of_token, tokens - 1, tokens + 2)
        return tokens

    @cached_property
    def content_keys(self) -> Int64s:
        return checked_copy(self.file, "content_keys")

    @cached_property
    def packed_offsets(self) -> PackedOffsets:
        """The tokens' offsets, which count from the start of the segment's first text."""
        return PackedOffsets(self.file, "offsets")

    @cached_property
    def text(self) -> PackedText:
        return PackedText(self.file, "text")

    @cached_property
    def packed_records(self) -> PackedText:
        return PackedText(self.file, "records")

    @cached_property
    def record_bounds(self) -> Int64s:
        return checked_copy(self.file, "records.bounds")

    @cached_property
    def date_evidence(self) -> Evidence:
        return evidence_in(self.records())[0]

    def records(self) -> Iterator[Record]:
        bounds = self.record_bounds.tolist()
        return (
            ("", each) for each in metadata_in(self.packed_records.between(0, bounds[-1]), bounds)
        )

    def lazy_documents(self, numbers: list[int]) -> Iterator[Document]:
        return map(self._cached_document, numbers)

    def lazy_document(self, number: int) -> Document:
        """Returns a document whose text is read on demand, and can only be measured and sliced."""
        return _lazy_document(
            self.record_bounds, self.packed_records, self.text_bounds, self.text, number
        )

    def document(self, number: int) -> Document:
        document = self.lazy_document(number)
        return msgspec.structs.replace(document, text=document.text[:])

    def ids(self) -> Iterator[str]:
        return (self.lazy_document(n).id for n in np.flatnonzero(~self.removed).tolist())

    def documents(self) -> Iterator[Document]:
        return map(self.document, np.flatnonzero(~self.removed).tolist())

    @cached_property
    def _cached_document(self) -> Callable[[int], Document]:
        """`lazy_document` with a cache, since a query asks for the same few at each stage.

        The cache must not refer to the segment, or a cycle would keep that alive.
        """
        parts = self.record_bounds, self.packed_records, self.text_bounds, self.text
        return lru_cache(_CACHED_DOCUMENTS)(partial(_lazy_document, *parts))

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.file)

    @cached_property
    def _letters(self) -> StoredSymbols:
        return StoredSymbols(self._tables, "char")
