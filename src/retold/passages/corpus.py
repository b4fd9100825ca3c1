"""The documents of one job with their tokens: the inputs, the reference set and the templates."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int32s, Int64s, Integers, Records
from retold.model.document import Document
from retold.model.errors import InputError
from retold.passages.similarity import dice
from retold.readers.date_columns import Evidence, Record
from retold.readers.overlap import as_inputs
from retold.runtime.budget import TooLargeError
from retold.runtime.workers import Workers
from retold.text.batches import batches, concatenate
from retold.text.rules import WordRules
from retold.text.tokeniser import Tokens, tokenise

# Positions are 32-bit, and the seed lists hold up to three entries for each.
MOST_CHARACTERS = 2**31 // 3


class Room(NamedTuple):
    """The bytes that a job may take in memory."""

    size: int
    unit: str

    @property
    def bytes_a_character(self) -> int:
        """What `holds` is all but sure to ask for."""
        return 45 if self.unit == "char" else 8

    def holds(self, documents: int, characters: int, tokens: int) -> bool:
        symbols = 45 * characters if self.unit == "char" else 60 * tokens
        return (
            characters <= MOST_CHARACTERS
            and 1000 * documents + 2 * characters + symbols <= self.size
        )


class Excerpts(NamedTuple):
    """For a corpus that holds only the tokens around its passages."""

    lengths: Int64s
    """By document, all its tokens."""
    places: Int64s
    """By token, how many come before it in its document."""


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Document]
    tokens: Tokens
    inputs: range
    references: range | None
    templates: range
    excerpts: Excerpts | None = None
    indexed_dates: Callable[[], Evidence] | None = None
    """If the references are only the matches in an index: how all its dates are written."""
    shared_ids: frozenset[str] = frozenset()
    """Of the inputs that are references too."""

    @cached_property
    def ids(self) -> Sequence[str]:
        return [document.id for document in self.documents]

    @cached_property
    def has_locators(self) -> bool:
        return any(document.has_locators for document in self.documents)

    @cached_property
    def lengths(self) -> Int64s:
        return self.excerpts.lengths if self.excerpts else np.diff(self.tokens.bounds)

    @cached_property
    def as_input(self) -> Int64s:
        """By document, its own number, or that of the input which it is too."""
        if not self.shared_ids:
            return np.arange(len(self.documents))
        return as_inputs(self.ids, self.inputs, self.references or (), self.shared_ids)

    @cached_property
    def is_reference(self) -> Flags:
        flags, references = np.zeros(len(self.documents), np.bool_), self.references or range(0)
        flags[self.as_input[references.start : references.stop]] = True
        return flags

    @cached_property
    def distinct(self) -> Int64s:
        """The inputs, and the references that are not inputs."""
        return np.flatnonzero(self.as_input[: len(self.compared)] == np.arange(len(self.compared)))

    def origins(self, documents: Integers) -> Integers:
        """The positions of their first tokens."""
        return self.tokens.bounds[documents]

    def records(self, documents: range) -> Iterator[Record]:
        """Of one whole set."""
        return ((self.documents[n].place, self.documents[n].metadata) for n in documents)

    def places(self, documents: Integers, positions: Integers) -> Integers:
        """How many tokens come before each position in its document."""
        if self.excerpts:
            return self.excerpts.places[positions]
        return positions - self.origins(documents)

    def offsets(self, passages: Records, side: str) -> tuple[Int32s, Int32s]:
        """One side's ranges in code points."""
        starts, ends = passages[f"{side}_start"], passages[f"{side}_end"]
        return self.tokens.starts[starts], self.tokens.ends[ends - 1]

    def similarity(self, passages: Records) -> Floats:
        return dice(self.tokens, passages)

    def tokens_of(self, passages: Records) -> tuple[Tokens, Records]:
        """At least those of the passages, and the passages as ranges of these."""
        return self.tokens, passages

    @property
    def compared(self) -> range:
        """The inputs and the references."""
        return range(self.templates.start)

    def in_canonical_order(self, numbers: Iterable[int]) -> Int64s:
        """By content, so that the order of the inputs changes nothing."""
        order = sorted(numbers, key=lambda n: (content_key(self.tokens, n), self.ids[n]))
        return np.array(order, np.int64)


def content_key(tokens: Tokens, document: int) -> int:
    """Sorts the longest first, and others by their words. Indexes store it."""
    start, end = tokens.bounds[document : document + 2].tolist()
    sample = tokens.vocabulary.hashes[tokens.words[start : end : (end - start) // 1000 + 1]]
    return int(start - end) << 32 | zlib.crc32(sample.data)


def load_corpus(
    inputs: Iterable[Document],
    references: Iterable[Document] | None,
    templates: Iterable[Document],
    rules: WordRules,
    workers: Workers,
    room: Room | None = None,
) -> Corpus:
    """Tokenises each batch while the next is being read."""
    documents: list[Document] = []
    sets: list[range] = []

    characters = 0

    def texts() -> Iterator[str]:
        nonlocal characters
        for source in (inputs, references or (), templates):
            first = len(documents)
            for document in source:
                characters += len(document.text)
                if room and not room.holds(len(documents), characters, 0):
                    raise TooLargeError
                if characters > MOST_CHARACTERS:
                    raise InputError(
                        f"{document.place}: the inputs pass the limit of {MOST_CHARACTERS:,} "
                        "characters for one query. Split them."
                    )
                documents.append(document)
                yield document.text
            sets.append(range(first, len(documents)))

    tokenise_batch = partial(tokenise, rules=rules, rejoin_hyphens=True)
    parts, count = [], 0
    for part in workers.stream(tokenise_batch, batches(texts()), "Reading"):
        parts.append(part)
        if room and not room.holds(len(documents), characters, count := count + len(part.words)):
            raise TooLargeError
    against = None if references is None else sets[1]
    return Corpus(documents, concatenate(parts), sets[0], against, sets[2])
