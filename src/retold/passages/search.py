"""Runs the aligner's stages over scopes: seed, extend, join, select."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.execution.arrays import Records, partition
from retold.execution.progress import report_progress
from retold.execution.workers import Workers
from retold.passages.extension import extend
from retold.passages.field import Field, Scope, lay_out
from retold.passages.joining import join
from retold.passages.pieces import PIECE
from retold.passages.presets import Preset
from retold.passages.seeds import Partners, find_partners, seeds_of
from retold.passages.selection import select
from retold.passages.symbols import Symbols

_SYMBOLS_PER_TASK = 200_000
_STAGE = "Aligning"


class Found(NamedTuple):
    pieces: Records
    """`a` and `b` are documents, and the ranges are positions in the corpus's symbols."""
    capped: int
    """Shingles that were too frequent to be followed to all their copies."""

    @staticmethod
    def total(parts: "Sequence[Found]") -> "Found":
        pieces = np.concatenate([np.empty(0, PIECE), *(part.pieces for part in parts)])
        return Found(pieces, sum(part.capped for part in parts))


@dataclass(frozen=True)
class Search:
    symbols: Symbols
    preset: Preset
    max_copies: int
    symmetric: bool
    """False when side a is known to be the one that borrows."""

    def run(self, scopes: Sequence[Scope], workers: Workers) -> Found:
        """Threads share out the parts of a large scope, and small scopes whole."""
        scopes = [scope for scope in scopes if len(scope.stretches)]
        large = [scope for scope in scopes if _size(scope) > 4 * _SYMBOLS_PER_TASK]
        small = [scope for scope in scopes if _size(scope) <= 4 * _SYMBOLS_PER_TASK]
        found = [self._search(scope, workers, _STAGE) for scope in large]
        if small:
            found += workers.map(partial(self._search, workers=Workers(1)), small, _STAGE)
        return Found.total(found)

    def _search(self, scope: Scope, workers: Workers, stage: str | None = None) -> Found:
        if stage:
            report_progress("Seeding")
        field = lay_out(scope, self.symbols)
        partners, capped = find_partners(
            field, self.symbols, self.preset.seeding, self.max_copies, workers
        )
        # Later stretches have more earlier ones to pair with, so they are started first.
        tasks = partition(np.diff(field.bounds), _SYMBOLS_PER_TASK)[::-1]
        found = Found.total(workers.map(partial(self._align, field, partners), tasks, stage))
        shift = scope.stretches["start"] - field.bounds[:-1]
        for side in "ab":
            stretch = found.pieces[side].copy()
            found.pieces[side] = field.document[stretch]
            found.pieces[f"{side}_start"] += shift[stretch]
            found.pieces[f"{side}_end"] += shift[stretch]
        return Found(found.pieces, capped + found.capped)

    def _align(self, field: Field, partners: Partners, stretches: range) -> Found:
        preset = self.preset
        seeds = seeds_of(field, partners, stretches)
        fragments, capped = extend(
            field, partners, seeds, preset.extension, self.max_copies, preset.accept
        )
        return Found(select(join(fragments, preset.joining), preset, self.symmetric), capped)


def _size(scope: Scope) -> int:
    return int((scope.stretches["end"] - scope.stretches["start"]).sum())
