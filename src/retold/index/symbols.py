"""Stores and searches a segment's symbols: its documents as one sequence of words or of letters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from retold.index.arrays import Tables, checked_copy
from retold.index.packed import Removal
from retold.index.settings import IndexSettings
from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    Integers,
    UInt8s,
    UInt64s,
    bounds_of,
    concatenated_ranges,
)
from retold.runtime.workers import Workers
from retold.store.postings import (
    TAG_BITS_PER_SYMBOL,
    Haystack,
    KeyScheme,
    Postings,
    Sizes,
    build_postings,
    candidates,
    copies,
)
from retold.store.segment import Hits, Shingles
from retold.store.symbols import UNCAPPED, Symbols
from retold.text.tokeniser import TokenHashes

FIRST_LETTERS = "char.first_of_token"
"""The section that says where each token's letters start, if letters are indexed."""


def postings_sections(
    words: Symbols,
    letters: tuple[Symbols, Int64s] | None,
    settings: IndexSettings,
    workers: Workers,
) -> tuple[dict[str, Any], dict[str, int]]:
    """Returns the arrays and facts of the words and their postings, and of the letters if given.

    The letters come with the position at which each token's letters start. No weights of rarity
    are stored. Those change as the index grows, so only the query's side is weighed by them.
    """
    arrays, facts = _symbol_sections("word", words, settings, workers)
    if letters is not None:
        symbols, first_letters = letters
        more_arrays, more_facts = _symbol_sections("char", symbols, settings, workers)
        arrays |= {**more_arrays, FIRST_LETTERS: first_letters.astype(np.int32)}
        facts |= more_facts
    return arrays, facts


def _symbol_sections(
    unit: str, symbols: Symbols, settings: IndexSettings, workers: Workers
) -> tuple[dict[str, Any], dict[str, int]]:
    """Returns the arrays and the facts that store these symbols and their postings.

    Symbols are numbered in the order of their hashes, so that a binary search finds a hash's id.
    """
    order = np.argsort(symbols.hashes)
    # The argsort of a permutation is its inverse, here the rank of each hash.
    ids = np.argsort(order).astype(np.int32).take(symbols.numbers)
    tables = settings.tables
    sizes = Sizes(tables.num_shingle_buckets, tables.bloom_capacity, tables.bloom_error)
    postings = build_postings(ids, unit, settings.gram(unit), sizes, workers)
    arrays = {
        "hashes": symbols.hashes[order],
        "counts": np.bincount(ids, minlength=len(order)).astype(np.int32),
        "bounds": symbols.bounds,
        **_sequence_sections(unit, ids, symbols),
        "bloom": postings.scheme.bloom,
        "buckets": postings.buckets,
        "tags": postings.tags,
        "positions": postings.positions,
    }
    facts = {
        f"{unit}.{name}": getattr(postings.scheme, name) for name in ("gram", "stride", "probes")
    }
    return {f"{unit}.{name}": array for name, array in arrays.items()}, facts


def _sequence_sections(unit: str, ids: Int32s, symbols: Symbols) -> dict[str, Any]:
    """Letters are most of an index, so they take one or two bytes each, and have no weights."""
    if unit == "char":
        return {"ids": ids.astype(np.min_scalar_type(len(symbols.hashes)))}
    return {"ids": ids, "weights": symbols.freshness}


class StoredSymbols:
    """Reads what `symbol_sections` stored, and implements `ShingleFinder` of `store/segment.py`.

    Its large arrays are mapped, and the methods verify what they read of them.
    """

    def __init__(self, tables: Tables, unit: str) -> None:
        self._tables, self._unit = tables, unit
        self.hashes: UInt64s = checked_copy(tables.file, f"{unit}.hashes")
        self.bounds: Int64s = checked_copy(tables.file, f"{unit}.bounds")
        self.ids: Int32s = tables.mapped(f"{unit}.ids")
        self._weights: UInt8s = (
            tables.mapped("word.weights")
            if unit == "word"
            else np.broadcast_to(np.uint8(UNCAPPED), len(self.ids))
        )
        self.lengths: Int64s = np.diff(self.bounds)
        self._gram = tables.file.facts[f"{unit}.gram"]
        self._stride = tables.file.facts.get(f"{unit}.stride", 1)
        self.shortest = self._gram + self._stride - 1

    @cached_property
    def counts(self) -> Int32s:
        return checked_copy(self._tables.file, f"{self._unit}.counts")

    @cached_property
    def _postings(self) -> Postings:
        tables, unit, names = self._tables, self._unit, ("bloom", "buckets", "tags", "positions")
        bloom, buckets, tags, positions = (tables.mapped(f"{unit}.{name}") for name in names)
        probes = tables.file.facts[f"{unit}.probes"]
        scheme = KeyScheme(self._gram, self._stride, TAG_BITS_PER_SYMBOL[unit], probes, bloom)
        return Postings(scheme, buckets, tags, positions, tables.guard)

    def candidates(self, shingles: Shingles) -> Int64s:
        ranges = candidates(self._postings, shingles)
        self._tables.refuse_damage()
        return ranges

    def copies(
        self,
        shingles: Shingles,
        ranges: Int64s,
        left_out: Sequence[int],
        max_each: int,
        max_total: int,
    ) -> tuple[Hits, Int64s]:
        haystack = Haystack(self.ids, self.bounds, np.zeros(len(self.lengths), np.bool_))
        haystack.left_out[list(left_out)] = True
        found = copies(self._postings, haystack, shingles, ranges, max_each, max_total)
        self._tables.refuse_damage()
        return found

    def verified(self, starts: Integers, stops: Integers) -> Symbols:
        """Verifies these ranges, and returns the whole arrays. Only those ranges may be read."""
        self._tables.verify(self.ids, starts, stops)
        if self._unit == "word":
            self._tables.verify(self._weights, starts, stops)
        return Symbols(self.ids, self.hashes, self._weights, self.bounds)

    def ids_of(self, hashes: UInt64s) -> Int32s:
        """Returns the id of each hash.

        Each symbol that the segment lacks gets its own negative id.
        """
        ids = -1 - np.arange(len(hashes), dtype=np.int32)
        if len(self.hashes):
            places = self.hashes.searchsorted(hashes)
            np.copyto(ids, places, where=self.hashes.take(places, mode="clip") == hashes)
        return ids

    def hashes_in(self, documents: Int64s) -> TokenHashes:
        """Returns the hashes of these documents' symbols, end to end."""
        starts, lengths = self.bounds[documents], self.lengths[documents]
        ids = self.verified(starts, starts + lengths).numbers[concatenated_ranges(starts, lengths)]
        return TokenHashes(bounds_of(lengths), self.hashes.take(ids))

    def after_removal(self, kept: Flags) -> Symbols:
        """Returns the symbols of the documents that stay, with no hash that only the others had."""
        self.verified(self.bounds[:-1][kept], self.bounds[1:][kept])
        removal = Removal(self.bounds, kept)
        stays, used = removal.flags(), np.zeros(len(self.hashes), np.bool_)
        ids = self.ids[stays]
        used[ids] = True
        # A symbol's new id is the count of used ids below its old one.
        ids = bounds_of(used).astype(np.int32).take(ids)
        return Symbols(ids, self.hashes[used], self._weights[stays], removal.new_bounds())
