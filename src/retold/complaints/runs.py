"""The embedded store's inverse index: sorted files that never change, and merge as they add up.

An entry has the top half of its key, and then its owner. A B-tree would write a page for each.
"""

import os
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from retold.complaints.backend import Postings
from retold.model.arrays import Flags, UInt64s, concatenated_ranges
from retold.model.errors import DamagedError

OWNER = np.uint64(0xFFFFFFFF)
_GROWTH = 4
_LARGEST = 1 << 24
"""In entries. It bounds the memory that a merge takes."""

Listed = dict[str, int]
"""File names with their entries, the oldest first."""


def entries_of(keys: UInt64s, owner: int) -> UInt64s:
    return keys & ~OWNER | np.uint64(owner)


def postings_in(runs: Sequence[UInt64s], keys: UInt64s, most: int) -> Postings:
    low, runs = keys & ~OWNER, [run for run in runs if len(run)]
    starts, lengths = np.zeros((2, len(runs), len(keys)), np.int64)
    for run, own_starts, own_lengths in zip(runs, starts, lengths, strict=True):
        own_starts[:] = run.searchsorted(low)
        if len(held := (run.take(own_starts, mode="clip") ^ low <= OWNER).nonzero()[0]):
            own_lengths[held] = run.searchsorted(keys[held] | OWNER, "right") - own_starts[held]
    counts = lengths.sum(axis=0)
    lengths *= counts <= most
    parts = [
        runs[n][concatenated_ranges(starts[n], lengths[n])]
        for n in np.flatnonzero(lengths.any(1)).tolist()
    ]
    return Postings(counts, (np.concatenate([low[:0], *parts]) & OWNER).astype(np.int64))


class RunFiles:
    def __init__(self, folder: Path) -> None:
        self._folder, self._mapped = folder, dict[str, UInt64s]()

    def opened(self, listed: Listed) -> list[UInt64s]:
        known = self._mapped
        mapped = {n: known[n] if n in known else self._map(n, size) for n, size in listed.items()}
        self._mapped = mapped
        return list(mapped.values())

    def extended(self, listed: Listed, entries: UInt64s) -> Listed:
        """Takes in the newest runs until the one before is much larger."""
        kept, parts, size = dict(listed), [entries], len(entries)
        for name, run in reversed(list(zip(listed, self.opened(listed), strict=True))):
            if len(run) > _GROWTH * size or len(run) + size > _LARGEST:
                break
            parts.append(run)
            size += kept.pop(name)
        merged = np.concatenate(parts)
        merged.sort()
        return kept | self._written(merged)

    def filtered(self, listed: Listed, is_kept: Callable[[UInt64s], Flags]) -> Listed:
        kept: Listed = {}
        for name, run in zip(listed, self.opened(listed), strict=True):
            rest = run[is_kept(run)]
            kept |= {name: len(run)} if len(rest) == len(run) else self._written(rest)
        return kept

    def sweep(self, listed: Iterable[str]) -> None:
        """Removes what was merged, or left by a killed writer. Only under the write lock."""
        for path in set(self._folder.glob(f"{'[0-9a-f]' * 16}.postings")):
            if path.name not in listed:
                with suppress(OSError):
                    path.unlink()

    def _map(self, name: str, size: int) -> UInt64s:
        path = self._folder / Path(name).name
        if not path.is_file() or path.stat().st_size != 8 * size:
            raise DamagedError(path, "it is missing, or cut short")
        return np.asarray(np.memmap(path, "<u8", "r"))

    def _written(self, entries: UInt64s) -> Listed:
        if not len(entries):
            return {}
        name = f"{secrets.token_hex(8)}.postings"
        with (self._folder / name).open("xb") as file:
            file.write(entries.astype("<u8", copy=False).data)
            file.flush()
            os.fsync(file.fileno())
        return {name: len(entries)}
