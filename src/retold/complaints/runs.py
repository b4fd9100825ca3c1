"""The inverted index of a store in a folder: sorted, immutable files (runs) that are merged.

An entry is 64 bits: the top half of its key, then its owner's number. A message adds many entries
at random places, so a B-tree would write a page for each.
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
"""The mask of the owner's bits in an entry."""
_GROWTH = 4
_LARGEST_RUN = 1 << 24
"""The most entries that a merge may produce, which bounds its memory."""

RunList = dict[str, int]
"""The name of each run's file with its number of entries, the oldest first."""


def entries_of(keys: UInt64s, owner: int) -> UInt64s:
    return keys & ~OWNER | np.uint64(owner)


def postings_in(runs: Sequence[UInt64s], keys: UInt64s, most: int) -> Postings:
    """Looks up the keys in all runs. See `Transaction.postings`.

    A key's entries lie between the key with all owner bits clear and the key with all of them set.
    """
    low, runs = keys & ~OWNER, [run for run in runs if len(run)]
    starts, lengths = np.zeros((2, len(runs), len(keys)), np.int64)
    for run, run_starts, run_lengths in zip(runs, starts, lengths, strict=True):
        run_starts[:] = run.searchsorted(low)
        # Most keys are absent. The end is searched for only where the first entry has the key,
        # which is so if the XOR leaves nothing but owner bits.
        if len(found := (run.take(run_starts, mode="clip") ^ low <= OWNER).nonzero()[0]):
            run_lengths[found] = run.searchsorted(keys[found] | OWNER, "right") - run_starts[found]
    counts = lengths.sum(axis=0)
    lengths *= counts <= most
    parts = [
        runs[n][concatenated_ranges(starts[n], lengths[n])]
        for n in np.flatnonzero(lengths.any(1)).tolist()
    ]
    return Postings(counts, (np.concatenate([low[:0], *parts]) & OWNER).astype(np.int64))


class RunFiles:
    """Maps and writes the runs of a folder. The caller commits the lists that it returns."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._mapped = folder, dict[str, UInt64s]()

    def opened(self, listed: RunList) -> list[UInt64s]:
        """Returns the entries of each listed run, and unmaps any others."""
        known = self._mapped
        mapped = {n: known[n] if n in known else self._map(n, size) for n, size in listed.items()}
        self._mapped = mapped
        return list(mapped.values())

    def extended(self, listed: RunList, entries: UInt64s) -> RunList:
        """Writes `entries` as a run, and returns the new list.

        The newest runs are merged into it, until the one before is much larger.
        """
        kept, parts, size = dict(listed), [entries], len(entries)
        for name, run in reversed(list(zip(listed, self.opened(listed), strict=True))):
            if len(run) > _GROWTH * size or len(run) + size > _LARGEST_RUN:
                break
            parts.append(run)
            size += kept.pop(name)
        merged = np.concatenate(parts)
        merged.sort()
        return kept | self._written(merged)

    def filtered(self, listed: RunList, is_kept: Callable[[UInt64s], Flags]) -> RunList:
        """Rewrites the runs that have entries to drop, and returns the new list."""
        kept: RunList = {}
        for name, run in zip(listed, self.opened(listed), strict=True):
            rest = run[is_kept(run)]
            kept |= {name: len(run)} if len(rest) == len(run) else self._written(rest)
        return kept

    def delete_unlisted(self, listed: Iterable[str]) -> None:
        """Deletes unlisted files: merged ones, or a killed writer's. Hold the write lock."""
        for path in set(self._folder.glob(f"{'[0-9a-f]' * 16}.postings")):
            if path.name not in listed:
                with suppress(OSError):
                    path.unlink()

    def _map(self, name: str, size: int) -> UInt64s:
        path = self._folder / Path(name).name
        if not path.is_file() or path.stat().st_size != 8 * size:
            raise DamagedError(path, "it is missing, or cut short")
        return np.asarray(np.memmap(path, "<u8", "r"))

    def _written(self, entries: UInt64s) -> RunList:
        if not len(entries):
            return {}
        name = f"{secrets.token_hex(8)}.postings"
        with (self._folder / name).open("xb") as file:
            file.write(entries.astype("<u8", copy=False).data)
            file.flush()
            os.fsync(file.fileno())
        return {name: len(entries)}
