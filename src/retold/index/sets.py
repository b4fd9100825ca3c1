"""Stores what `index similar` needs to rebuild each document's set of shingles as `dedup` would.

A set can be had with signs or without. The words are those of `symbols.py`, and the signs are
stored beside them:

    3x + 7 = 22     words: 3x 7 22     signs: + after 1 word, = after 2

A shingle of words alone is found in the words' postings. One that holds a sign is found in a sorted
table, where an entry is the upper half of its hash above its document's number.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from retold.index.arrays import Tables, checked, checked_copy
from retold.index.packed import Removal
from retold.index.symbols import StoredSymbols
from retold.model.arrays import (
    Flags,
    Int64s,
    UInt64s,
    bounds_of,
    concatenated_ranges,
    partition,
    sorted_distinct,
)
from retold.runtime.kernel import kernel
from retold.runtime.searching import lower_bound
from retold.runtime.workers import Workers
from retold.store.checksums import Guard, verify
from retold.text.shingles import distinct, shingles
from retold.text.tokeniser import Signs, TokenHashes, Tokens

_TOKENS_PER_TASK = 300_000
# The bits of an entry that hold its document.
_DOCUMENT = np.uint64(0xFFFFFFFF)
_OF_WORDS, _WITH_SIGNS = "shingles", "signs"


class SetSummary(NamedTuple):
    """What is known of each document's set without reading its tokens."""

    sizes: Int64s
    """Its number of distinct shingles."""
    firsts: UInt64s
    """Its first shingle, or 0 if it has none. A text shorter than a shingle is found by this."""


def concatenate_signs(parts: Sequence[Signs]) -> Signs:
    return Signs(
        bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])),
        np.concatenate([part.places for part in parts]),
        np.concatenate([part.hashes for part in parts]),
    )


def set_sections(tokens: Tokens, signs: Signs, length: int, workers: Workers) -> dict[str, Any]:
    """Returns the sections for shingles of `length`: summaries, signs and the table of entries."""

    def summarise(documents: range) -> tuple[Any, ...]:
        edges = slice(documents.start, documents.stop + 1)
        bounds = tokens.bounds[edges]
        hashes = tokens.vocabulary.hashes.take(tokens.words[bounds[0] : bounds[-1]])
        words, bounds = TokenHashes(bounds - bounds[0], hashes), signs.bounds[edges]
        sign_rows = slice(bounds[0], bounds[-1])
        their_signs = Signs(bounds - bounds[0], signs.places[sign_rows], signs.hashes[sign_rows])
        both = _merged(words, their_signs)
        entries = _entries(both, their_signs, length) + np.uint64(documents.start)
        return *_summary(words, length), *_summary(both, length), entries

    sizes = np.diff(tokens.bounds) + np.diff(signs.bounds)
    parts = workers.map(summarise, partition(sizes, _TOKENS_PER_TASK))
    *summaries, entries = map(np.concatenate, zip(*parts, strict=True))
    entries.sort()
    # Drops equal entries. The complement of the first is prepended, since it surely differs.
    entries = entries[np.diff(entries, prepend=~entries[:1]) != 0]
    return _sections(SetSummary(*summaries[:2]), SetSummary(*summaries[2:]), signs, entries)


def _sections(
    words: SetSummary, both: SetSummary, signs: Signs, entries: UInt64s
) -> dict[str, Any]:
    hashes = sorted_distinct(signs.hashes)
    return {
        **{f"{_OF_WORDS}.{name}": array for name, array in words._asdict().items()},
        **{f"{_WITH_SIGNS}.{name}": array for name, array in both._asdict().items()},
        "signs.bounds": signs.bounds,
        "signs.hashes": hashes,
        "signs.ids": hashes.searchsorted(signs.hashes).astype(np.min_scalar_type(len(hashes))),
        "signs.places": signs.places,
        "signs.entries": entries,
    }


def _summary(sequence: TokenHashes, length: int) -> SetSummary:
    sets = distinct(sequence, length)
    sizes = np.diff(sets.bounds)
    firsts = np.zeros(len(sizes), np.uint64)
    firsts[sizes > 0] = sets.hashes[sets.bounds[:-1][sizes > 0]]
    return SetSummary(sizes, firsts)


def _merged(words: TokenHashes, signs: Signs) -> TokenHashes:
    """Returns the words with the signs inserted in their places."""
    places = signs.places + words.bounds[:-1].repeat(np.diff(signs.bounds))
    return TokenHashes(words.bounds + signs.bounds, np.insert(words.hashes, places, signs.hashes))


def _entries(both: TokenHashes, signs: Signs, length: int) -> UInt64s:
    """Returns an entry for each shingle of `both`, the words and signs, that holds a sign."""
    bounds, hashes = shingles(both, length)
    document = np.arange(len(bounds) - 1).repeat(np.diff(signs.bounds))
    # The shingle that starts at each sign: its index adds the words and the signs before it.
    at_sign = bounds[document] + signs.places + np.arange(len(document)) - signs.bounds[document]
    # A sign is in the `length` shingles up to that one. Those ranges are clipped to the document,
    # and to one another so that no shingle is listed twice.
    starts = np.maximum(at_sign - length + 1, bounds[document])
    stops = np.minimum(at_sign + 1, bounds[document + 1])
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    lengths = stops - starts
    upper = hashes[concatenated_ranges(starts, lengths)] & ~_DOCUMENT
    entries: UInt64s = upper | document.astype(np.uint64).repeat(lengths)
    return entries


class Sets:
    """Reads the sections that `set_sections` wrote."""

    def __init__(self, tables: Tables, words: StoredSymbols) -> None:
        self._tables, self._words = tables, words
        self._ids, self._places, self._entries = (
            tables.mapped(f"signs.{name}") for name in ("ids", "places", "entries")
        )

    def summary(self, signs: bool) -> SetSummary:
        return self._with_signs if signs else self._of_words

    def tokens_of(self, documents: Int64s, signs: bool) -> TokenHashes:
        """Returns the token hashes of these documents, with their signs if `signs`."""
        words = self._words.hashes_in(documents)
        their_signs = self._signs_of(documents) if signs else None
        return _merged(words, their_signs) if their_signs else words

    def entries_of(self, shingles: UInt64s) -> Int64s:
        """Returns a range of entries for each shingle, with the documents that may have it.

        Only shingles that hold a sign have entries.
        """
        ranges = np.empty((len(shingles), 2), np.int64)
        _find_entries(self._tables.guard, self._entries, shingles, ranges)
        self._tables.refuse_damage()
        return ranges

    def documents_in(self, ranges: Int64s) -> Int64s:
        """Returns the documents in ranges from `entries_of`, which has already verified them."""
        entries = self._entries[concatenated_ranges(ranges[:, 0], ranges[:, 1] - ranges[:, 0])]
        documents: Int64s = (entries & _DOCUMENT).astype(np.int64)
        return documents

    def after_removal(self, kept: Flags) -> dict[str, Any]:
        """Returns the sections of the documents that stay."""
        entries = checked(self._tables.file, "signs.entries")
        entries = entries[kept[entries & _DOCUMENT]]
        # A document's number falls by the count of removed documents before it.
        entries -= bounds_of(~kept).astype(np.uint64)[entries & _DOCUMENT]
        summaries = (self._of_words, self._with_signs)
        words, both = (SetSummary(old.sizes[kept], old.firsts[kept]) for old in summaries)
        removal, ids, places = Removal(self._bounds, kept), self._ids, self._places
        for array in (ids, places):
            self._tables.verify(array, self._bounds[:1], self._bounds[-1:])
        signs = Signs(
            removal.new_bounds(), places[removal.flags()], self._hashes[ids[removal.flags()]]
        )
        return _sections(words, both, signs, entries)

    def _signs_of(self, documents: Int64s) -> Signs | None:
        """Returns the signs of these documents, or None if they have none."""
        starts, stops = self._bounds[documents], self._bounds[documents + 1]
        if not (counts := stops - starts).any():
            return None
        for array in (self._ids, self._places):
            self._tables.verify(array, starts, stops)
        rows = concatenated_ranges(starts, counts)
        return Signs(bounds_of(counts), self._places[rows], self._hashes[self._ids[rows]])

    @cached_property
    def _bounds(self) -> Int64s:
        return checked_copy(self._tables.file, "signs.bounds")

    @cached_property
    def _hashes(self) -> UInt64s:
        return checked_copy(self._tables.file, "signs.hashes")

    @cached_property
    def _of_words(self) -> SetSummary:
        return self._summary(_OF_WORDS)

    @cached_property
    def _with_signs(self) -> SetSummary:
        return self._summary(_WITH_SIGNS)

    def _summary(self, kind: str) -> SetSummary:
        return SetSummary(
            *(checked_copy(self._tables.file, f"{kind}.{name}") for name in SetSummary._fields)
        )


@kernel
def _find_entries(guard: Guard, entries: UInt64s, shingles: UInt64s, ranges: Int64s) -> None:
    """Fills `ranges[n]` with the range of `entries` that have the upper half of `shingles[n]`.

    It takes two binary searches, or one if there is no such entry. The range is verified with one
    more entry on each side, which proves that damage has not misled the searches.
    """
    for n in range(len(shingles)):
        # No document has the highest number, so every entry of the shingle lies below that.
        low = lower_bound(entries, shingles[n] & ~_DOCUMENT)
        high = low
        if low < len(entries) and entries[low] < shingles[n] | _DOCUMENT:
            high += lower_bound(entries[low:], shingles[n] | _DOCUMENT)
        verify(guard, entries, low - 1, high + 1)
        ranges[n, 0], ranges[n, 1] = low, high
