"""A segment's documents as one row of words or of letters, with the means to search it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from retold.execution.arrays import Flags, Int32s, Int64s, UInt8s, UInt64s, concatenated_ranges
from retold.execution.workers import Workers
from retold.index.arrays import mapped, trusted
from retold.index.files import SectionFile
from retold.index.postings import TAG_SHARES, Filing, Postings, file_positions
from retold.index.settings import IndexSettings
from retold.passages.sides import Side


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
    def __init__(self, file: SectionFile, unit: str, removed: Flags) -> None:
        self._file, self._unit, self._removed = file, unit, removed
        self.hashes: UInt64s = trusted(file, f"{unit}.hashes")
        self.bounds: Int64s = trusted(file, f"{unit}.bounds")
        self.ids: Int32s = mapped(file, f"{unit}.ids")
        self.lengths: Int64s = np.diff(self.bounds)
        self.size = int(self.lengths[~removed].sum())
        """Like `counts`, it leaves out removed documents."""

    @cached_property
    def counts(self) -> Int64s:
        removed = concatenated_ranges(self.bounds[:-1][self._removed], self.lengths[self._removed])
        gone = np.bincount(self.ids[removed].clip(0, len(self.hashes) - 1), None, len(self.hashes))
        counts: Int64s = np.maximum(trusted(self._file, f"{self._unit}.counts") - gone, 0)
        return counts

    @cached_property
    def postings(self) -> Postings:
        file, unit = self._file, self._unit
        bloom, *table = (mapped(file, f"{unit}.{n}") for n in ("bloom", *Postings._fields[1:]))
        gram, probes = file.facts[f"{unit}.gram"], file.facts[f"{unit}.probes"]
        return Postings(Filing(gram, TAG_SHARES[unit], probes, bloom), *table)

    @cached_property
    def side(self) -> Side:
        weights = mapped(self._file, f"{self._unit}.weights")
        documents = np.arange(len(self.lengths), dtype=np.int32)
        return Side(self.ids, weights, self.bounds, documents, self.lengths)

    def ids_of(self, hashes: UInt64s) -> Int32s:
        """Symbols that the segment lacks get negative ids, each its own."""
        ids = -1 - np.arange(len(hashes), dtype=np.int32)
        if len(self.hashes):
            places = self.hashes.searchsorted(hashes)
            np.copyto(ids, places, where=self.hashes.take(places, mode="clip") == hashes)
        return ids

    def hashes_at(self, positions: Int64s) -> UInt64s:
        return self.hashes.take(self.ids[positions], mode="clip")
