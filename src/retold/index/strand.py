"""A segment's documents as one row of words or of letters, with the means to search it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from retold.index.arrays import Tables, trusted
from retold.index.packed import Cut
from retold.index.postings import (
    TAG_SHARES,
    Filing,
    Haystack,
    Hits,
    Postings,
    Shingles,
    candidates,
    copies,
    file_positions,
)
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
from retold.passages.sides import Side
from retold.runtime.workers import Workers
from retold.text.tokeniser import TokenHashes


class Row(NamedTuple):
    """Symbols to be stored. Document d has `bounds[d]` to `bounds[d + 1]`."""

    ids: Int32s
    hashes: UInt64s
    weights: UInt8s
    bounds: Int64s


def strand_sections(
    unit: str, row: Row, settings: IndexSettings, workers: Workers
) -> tuple[dict[str, Any], dict[str, int]]:
    """The arrays and the facts. Symbols are numbered in the order of their hashes."""
    order = np.argsort(row.hashes)
    ids = np.argsort(order).astype(np.int32).take(row.ids)
    postings = file_positions(ids, unit, settings.gram(unit), settings.tables, workers)
    arrays = {
        "hashes": row.hashes[order],
        "counts": np.bincount(ids, minlength=len(order)).astype(np.int32),
        "bounds": row.bounds,
        "ids": ids,
        "weights": row.weights,
        "bloom": postings.filing.bloom,
        "buckets": postings.buckets,
        "tags": postings.tags,
        "positions": postings.positions,
    }
    facts = {f"{unit}.gram": postings.filing.gram, f"{unit}.probes": postings.filing.probes}
    return {f"{unit}.{name}": array for name, array in arrays.items()}, facts


class Strand:
    """`ids` and `postings` are mapped. The methods verify what they read of them."""

    def __init__(self, tables: Tables, unit: str) -> None:
        self._tables, self._unit = tables, unit
        self.hashes: UInt64s = trusted(tables.file, f"{unit}.hashes")
        self.bounds: Int64s = trusted(tables.file, f"{unit}.bounds")
        self.ids: Int32s = tables.mapped(f"{unit}.ids")
        self._weights: UInt8s = tables.mapped(f"{unit}.weights")
        self.lengths: Int64s = np.diff(self.bounds)
        self.size = len(self.ids)

    @cached_property
    def counts(self) -> Int32s:
        return trusted(self._tables.file, f"{self._unit}.counts")

    @cached_property
    def postings(self) -> Postings:
        tables, unit, names = self._tables, self._unit, ("bloom", "buckets", "tags", "positions")
        bloom, buckets, tags, positions = (tables.mapped(f"{unit}.{name}") for name in names)
        gram, probes = tables.file.facts[f"{unit}.gram"], tables.file.facts[f"{unit}.probes"]
        filing = Filing(gram, TAG_SHARES[unit], probes, bloom)
        return Postings(filing, buckets, tags, positions, tables.guard)

    def candidates(self, shingles: Shingles) -> Int64s:
        ranges = candidates(self.postings, shingles)
        self._tables.refuse_damage()
        return ranges

    def copies(
        self, haystack: Haystack, shingles: Shingles, ranges: Int64s, most: int, room: int
    ) -> tuple[Hits, Int64s]:
        found = copies(self.postings, haystack, shingles, ranges, most, room)
        self._tables.refuse_damage()
        return found

    def verify(self, starts: Integers, stops: Integers) -> None:
        """For those who read these ranges of `ids` themselves."""
        self._tables.verify(self.ids, starts, stops)

    def side_for(self, seeds: Int32s) -> Side:
        """To be read only in the documents of these positions. No seed grows out of its own."""
        self._verify_documents(np.unique(self.bounds.searchsorted(seeds, "right") - 1))
        return self._side

    def ids_of(self, hashes: UInt64s) -> Int32s:
        """Symbols that the segment lacks get negative ids, each its own."""
        ids = -1 - np.arange(len(hashes), dtype=np.int32)
        if len(self.hashes):
            places = self.hashes.searchsorted(hashes)
            np.copyto(ids, places, where=self.hashes.take(places, mode="clip") == hashes)
        return ids

    def hashes_at(self, positions: Int64s) -> UInt64s:
        self.verify(positions, positions + 1)
        return self.hashes.take(self.ids[positions])

    def hashes_in(self, documents: Int64s) -> TokenHashes:
        starts, lengths = self.bounds[documents], self.lengths[documents]
        self.verify(starts, starts + lengths)
        ids = self.ids[concatenated_ranges(starts, lengths)]
        return TokenHashes(bounds_of(lengths), self.hashes.take(ids))

    def after(self, kept: Flags) -> Row:
        """The documents that stay, with no symbol that only the others had."""
        self._verify_documents(np.flatnonzero(kept))
        cut = Cut(self.bounds, kept)
        stays, used = cut.flags(), np.zeros(len(self.hashes), np.bool_)
        ids = self.ids[stays]
        used[ids] = True
        ids = bounds_of(used).astype(np.int32).take(ids)
        return Row(ids, self.hashes[used], self._weights[stays], cut.new_bounds())

    @cached_property
    def _side(self) -> Side:
        documents = np.arange(len(self.lengths), dtype=np.int32)
        return Side(self.ids, self._weights, self.bounds, documents, self.lengths)

    def _verify_documents(self, documents: Int64s) -> None:
        starts, stops = self.bounds[documents], self.bounds[documents + 1]
        for array in (self.ids, self._weights):
            self._tables.verify(array, starts, stops)
