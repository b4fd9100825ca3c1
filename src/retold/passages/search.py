"""Runs the aligner's stages over scopes: seed, extend, join, select."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Records, bounds_of, partition
from retold.passages.extension import Allowance, Links, extend
from retold.passages.field import EVERY_PAIR, Field, Scope, lay_out, side_of
from retold.passages.growth import grow_pairs
from retold.passages.joining import join
from retold.passages.overmatch import DUPLICATE, set_aside
from retold.passages.pieces import PIECE
from retold.passages.presets import Preset
from retold.passages.seeds import Sample, find_partners, seeds_of
from retold.passages.selection import select
from retold.passages.sides import Seeds, Sides
from retold.passages.symbols import Symbols
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers

_SYMBOLS_PER_TASK = 200_000
_STAGE = "Aligning"
_NO_ALLOWANCE = Allowance.of(0)


class Found(NamedTuple):
    pieces: Records
    capped: int = 0
    """Shingles that were too frequent to be followed to all their copies."""
    duplicates: Records = np.empty(0, DUPLICATE)

    @staticmethod
    def total(parts: "Sequence[Found]") -> "Found":
        return Found(
            _concatenated([part.pieces for part in parts], PIECE),
            sum(part.capped for part in parts),
            _concatenated([part.duplicates for part in parts], DUPLICATE),
        )


@dataclass(frozen=True)
class Search:
    preset: Preset
    max_copies: int
    symmetric: bool
    """False when side a is known to be the one that borrows."""

    def run(self, symbols: Symbols, scopes: Sequence[Scope], workers: Workers) -> Found:
        """In the result, `a` and `b` are documents, and ranges are of the corpus's symbols.

        Threads share out the parts of a large scope, and small scopes whole.
        """
        scopes = [scope for scope in scopes if len(scope.stretches)]
        large = [scope for scope in scopes if _size(scope) > 4 * _SYMBOLS_PER_TASK]
        small = [scope for scope in scopes if _size(scope) <= 4 * _SYMBOLS_PER_TASK]
        found = [self._search(symbols, scope, workers, _STAGE) for scope in large]
        if small:
            found += workers.map(partial(self._search, symbols, workers=Workers(1)), small, _STAGE)
        return Found.total(found)

    def grow(self, sides: Sides, seeds: Seeds, allowance: Allowance | None = None) -> Found:
        """From seeds to fragments, whose `a` and `b` are stretches."""
        preset, duplicates = self.preset, np.empty(0, DUPLICATE)
        if preset.overmatch and len(seeds.a):
            seeds, duplicates = set_aside(sides, seeds, preset.overmatch, preset.seeding.shortest)
        if not len(seeds.a):
            return Found(np.empty(0, PIECE), 0, duplicates)
        if preset.growth:
            return Found(grow_pairs(sides, seeds, preset.growth), 0, duplicates)
        links = Links(self.max_copies, preset.accept, allowance or _NO_ALLOWANCE)
        return Found(*extend(sides, seeds, preset.extension, links), duplicates)

    def choose(self, found: Found) -> Found:
        """From fragments to passages. PAIR's pairs are finished as they are."""
        if self.preset.growth or not len(found.pieces):
            return found
        joined = join(found.pieces, self.preset.joining)
        return found._replace(pieces=select(joined, self.preset, self.symmetric))

    def _search(
        self, symbols: Symbols, scope: Scope, workers: Workers, stage: str | None = None
    ) -> Found:
        if stage:
            report_progress("Seeding")
        field = lay_out(scope, symbols)
        partners, capped = find_partners(
            field, symbols, self.preset.seeding, self.max_copies, workers, Sample(scope.searched)
        )
        side, allowance = side_of(field), None
        if field.pairing == EVERY_PAIR:
            allowance = Allowance(partners.much_copied, np.zeros(len(field.ids), np.int32))

        def align(stretches: range) -> Found:
            seeds = seeds_of(field, partners, stretches)
            return self.choose(self.grow(Sides(side, side, same=True), seeds, allowance))

        # Later stretches have more earlier ones to pair with, so they are started first.
        found = Found.total(workers.map(align, tasks_of(scope.stretches)[::-1], stage))
        for name in "ab":
            move_into_corpus(found.pieces, name, scope, field)
        return found._replace(capped=capped + found.capped)


def tasks_of(stretches: Records) -> list[range]:
    """Ranges of stretches that make whole documents."""
    edges = [*np.flatnonzero(np.diff(stretches["document"], prepend=-1)).tolist(), len(stretches)]
    bounds = bounds_of(stretches["end"] - stretches["start"])
    tasks = partition(np.diff(bounds[edges]), _SYMBOLS_PER_TASK)
    return [range(edges[task.start], edges[task.stop]) for task in tasks]


def move_into_corpus(pieces: Records, side: str, scope: Scope, field: Field) -> None:
    """In place: from stretches and places in the field, to documents and places in the corpus."""
    stretch = pieces[side].copy()
    shift = scope.stretches["start"][stretch] - field.bounds[stretch]
    pieces[side] = field.document[stretch]
    pieces[f"{side}_start"] += shift
    pieces[f"{side}_end"] += shift


def _size(scope: Scope) -> int:
    return int((scope.stretches["end"] - scope.stretches["start"]).sum())


def _concatenated(parts: list[Records], kind: np.dtype[np.void]) -> Records:
    """As plain bytes, because NumPy is slow to work out that the fields agree."""
    plain = [part.view(np.uint8) for part in parts]
    return np.concatenate([np.empty(0, np.uint8), *plain]).view(kind)
