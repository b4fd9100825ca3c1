"""The documents of one job with their tokens: the inputs, the reference set and the templates."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.errors import InputError
from retold.execution.arrays import Int64s, Integers
from retold.execution.workers import Workers
from retold.readers.document import Document
from retold.text.batches import batches, concatenate
from retold.text.rules import WordRules
from retold.text.tokeniser import Tokens, tokenise

# Positions are 32-bit, and the seed lists hold up to three entries for each.
MOST_CHARACTERS = 2**31 // 3


class Excerpts(NamedTuple):
    """For a corpus that holds only the tokens around its passages."""

    lengths: Int64s
    """By document, all its tokens."""
    places: Int64s
    """By token, how many come before it in its document."""


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    tokens: Tokens
    inputs: range
    references: range | None
    templates: range
    excerpts: Excerpts | None = None

    @property
    def lengths(self) -> Int64s:
        return self.excerpts.lengths if self.excerpts else np.diff(self.tokens.bounds)

    def places(self, documents: Integers, positions: Integers) -> Integers:
        """How many tokens come before each position in its document."""
        if self.excerpts:
            return self.excerpts.places[positions]
        return positions - self.tokens.bounds[documents]

    @property
    def compared(self) -> range:
        """The inputs and the references."""
        return range(self.templates.start)

    def in_canonical_order(self, numbers: Iterable[int]) -> Int64s:
        """By content, so that the order of the inputs changes nothing."""
        order = sorted(numbers, key=lambda n: (content_key(self.tokens, n), self.documents[n].id))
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
) -> Corpus:
    """Tokenises each batch while the next is being read."""
    documents: list[Document] = []
    sets: list[range] = []

    def texts() -> Iterator[str]:
        characters = 0
        for source in (inputs, references or (), templates):
            first = len(documents)
            for document in source:
                characters += len(document.text)
                if characters > MOST_CHARACTERS:
                    raise InputError(
                        f"{document.place}: the inputs pass the limit of {MOST_CHARACTERS:,} "
                        "characters for one run. Split them, and compare the parts with --against."
                    )
                documents.append(document)
                yield document.text
            sets.append(range(first, len(documents)))

    tokenise_batch = partial(tokenise, rules=rules, rejoin_hyphens=True)
    tokens = concatenate(workers.map(tokenise_batch, batches(texts()), "Reading"))
    return Corpus(documents, tokens, sets[0], None if references is None else sets[1], sets[2])
