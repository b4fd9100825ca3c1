"""Each document's set of shingles as `dedup` makes it, with signs or without.

The words are those of `symbols.py`, and the signs are stored beside them:

    3x + 7 = 22     words: 3x 7 22     signs: + after 1 word, = after 2

A shingle of words alone is found in the words' postings. One that holds a sign is found in a
sorted table, where an entry is the upper half of its hash above its document's number.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from retold.index.arrays import Tables, checked, trusted
from retold.index.packed import Cut
from retold.index.symbols import StoredSymbols
from retold.model.arrays import (
    Flags,
    Int64s,
    UInt64s,
    bounds_of,
    concatenated_ranges,
    partition,
)
from retold.runtime.kernel import kernel
from retold.runtime.searching import first_from
from retold.runtime.workers import Workers
from retold.store.checksums import Guard, verify
from retold.text.shingles import distinct, shingles
from retold.text.tokeniser import Signs, TokenHashes, Tokens

_TOKENS_A_TASK = 300_000
_DOCUMENT = np.uint64(0xFFFFFFFF)
_OF_WORDS, _WITH_SIGNS = "shingles", "signs"


class Outline(NamedTuple):
    """By document."""

    sizes: Int64s
    """Its distinct shingles."""
    firsts: UInt64s
    """Its first, or 0."""


def concatenate_signs(parts: Sequence[Signs]) -> Signs:
    return Signs(
        bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])),
        np.concatenate([part.places for part in parts]),
        np.concatenate([part.hashes for part in parts]),
    )


def set_sections(tokens: Tokens, signs: Signs, length: int, workers: Workers) -> dict[str, Any]:
    def measure(documents: range) -> tuple[Any, ...]:
        edges = slice(documents.start, documents.stop + 1)
        bounds = tokens.bounds[edges]
        hashes = tokens.vocabulary.hashes.take(tokens.words[bounds[0] : bounds[-1]])
        words, bounds = TokenHashes(bounds - bounds[0], hashes), signs.bounds[edges]
        own = slice(bounds[0], bounds[-1])
        own_signs = Signs(bounds - bounds[0], signs.places[own], signs.hashes[own])
        both = _merged(words, own_signs)
        entries = _entries(both, own_signs, length) + np.uint64(documents.start)
        return *_outline(words, length), *_outline(both, length), entries

    sizes = np.diff(tokens.bounds) + np.diff(signs.bounds)
    parts = workers.map(measure, partition(sizes, _TOKENS_A_TASK))
    *outlines, entries = map(np.concatenate, zip(*parts, strict=True))
    entries.sort()
    entries = entries[np.diff(entries, prepend=~entries[:1]) != 0]
    return _sections(Outline(*outlines[:2]), Outline(*outlines[2:]), signs, entries)


def _sections(words: Outline, both: Outline, signs: Signs, entries: UInt64s) -> dict[str, Any]:
    hashes = np.unique(signs.hashes)
    return {
        **{f"{_OF_WORDS}.{name}": array for name, array in words._asdict().items()},
        **{f"{_WITH_SIGNS}.{name}": array for name, array in both._asdict().items()},
        "signs.bounds": signs.bounds,
        "signs.hashes": hashes,
        "signs.ids": hashes.searchsorted(signs.hashes).astype(np.min_scalar_type(len(hashes))),
        "signs.places": signs.places,
        "signs.entries": entries,
    }


def _outline(sequence: TokenHashes, length: int) -> Outline:
    sets = distinct(sequence, length)
    sizes = np.diff(sets.bounds)
    firsts = np.zeros(len(sizes), np.uint64)
    firsts[sizes > 0] = sets.hashes[sets.bounds[:-1][sizes > 0]]
    return Outline(sizes, firsts)


def _merged(words: TokenHashes, signs: Signs) -> TokenHashes:
    places = signs.places + words.bounds[:-1].repeat(np.diff(signs.bounds))
    return TokenHashes(words.bounds + signs.bounds, np.insert(words.hashes, places, signs.hashes))


def _entries(both: TokenHashes, signs: Signs, length: int) -> UInt64s:
    """Of the shingles that hold a sign."""
    bounds, hashes = shingles(both, length)
    document = np.arange(len(bounds) - 1).repeat(np.diff(signs.bounds))
    own = bounds[document] + signs.places + np.arange(len(document)) - signs.bounds[document]
    starts = np.maximum(own - length + 1, bounds[document])
    stops = np.minimum(own + 1, bounds[document + 1])
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    lengths = stops - starts
    upper = hashes[concatenated_ranges(starts, lengths)] & ~_DOCUMENT
    entries: UInt64s = upper | document.astype(np.uint64).repeat(lengths)
    return entries


class Sets:
    def __init__(self, tables: Tables, words: StoredSymbols) -> None:
        self._tables, self._words = tables, words
        self._ids, self._places, self._entries = (
            tables.mapped(f"signs.{name}") for name in ("ids", "places", "entries")
        )

    def outline(self, signs: bool) -> Outline:
        return self._with_signs if signs else self._of_words

    def tokens_of(self, documents: Int64s, signs: bool) -> TokenHashes:
        words = self._words.hashes_in(documents)
        own = self._signs_of(documents) if signs else None
        return _merged(words, own) if own else words

    def entries_of(self, shingles: UInt64s) -> Int64s:
        """For each, a range of entries. It has those of its copies, if it holds a sign."""
        ranges = np.empty((len(shingles), 2), np.int64)
        _find_entries(self._tables.guard, self._entries, shingles, ranges)
        self._tables.refuse_damage()
        return ranges

    def documents_in(self, ranges: Int64s) -> Int64s:
        """`entries_of` has verified them."""
        entries = self._entries[concatenated_ranges(ranges[:, 0], ranges[:, 1] - ranges[:, 0])]
        documents: Int64s = (entries & _DOCUMENT).astype(np.int64)
        return documents

    def after(self, kept: Flags) -> dict[str, Any]:
        """The sections of the documents that stay."""
        entries = checked(self._tables.file, "signs.entries")
        entries = entries[kept[entries & _DOCUMENT]]
        entries -= bounds_of(~kept).astype(np.uint64)[entries & _DOCUMENT]
        outlines = (self._of_words, self._with_signs)
        words, both = (Outline(own.sizes[kept], own.firsts[kept]) for own in outlines)
        cut, ids, places = Cut(self._bounds, kept), self._ids, self._places
        for array in (ids, places):
            self._tables.verify(array, self._bounds[:1], self._bounds[-1:])
        signs = Signs(cut.new_bounds(), places[cut.flags()], self._hashes[ids[cut.flags()]])
        return _sections(words, both, signs, entries)

    def _signs_of(self, documents: Int64s) -> Signs | None:
        starts, stops = self._bounds[documents], self._bounds[documents + 1]
        if not (counts := stops - starts).any():
            return None
        for array in (self._ids, self._places):
            self._tables.verify(array, starts, stops)
        own = concatenated_ranges(starts, counts)
        return Signs(bounds_of(counts), self._places[own], self._hashes[self._ids[own]])

    @cached_property
    def _bounds(self) -> Int64s:
        return trusted(self._tables.file, "signs.bounds")

    @cached_property
    def _hashes(self) -> UInt64s:
        return trusted(self._tables.file, "signs.hashes")

    @cached_property
    def _of_words(self) -> Outline:
        return self._outline(_OF_WORDS)

    @cached_property
    def _with_signs(self) -> Outline:
        return self._outline(_WITH_SIGNS)

    def _outline(self, kind: str) -> Outline:
        return Outline(*(trusted(self._tables.file, f"{kind}.{name}") for name in Outline._fields))


@kernel
def _find_entries(guard: Guard, entries: UInt64s, shingles: UInt64s, ranges: Int64s) -> None:
    for n in range(len(shingles)):
        # No document has the highest number, so every entry of the shingle lies below that.
        low = first_from(entries, shingles[n] & ~_DOCUMENT)
        high = low
        if low < len(entries) and entries[low] < shingles[n] | _DOCUMENT:
            high += first_from(entries[low:], shingles[n] | _DOCUMENT)
        verify(guard, entries, low - 1, high + 1)
        ranges[n, 0], ranges[n, 1] = low, high
