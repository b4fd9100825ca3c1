"""Lines a family's printings up with the first, and lists the readings behind each link."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, partition
from retold.model.spans import Spans, overlap, union
from retold.reprints.changes import changes_of, real
from retold.reprints.pipeline import Trees, pairs_of
from retold.reprints.versions import Versions

_WORDS_A_BATCH = 30_000


class Collated(NamedTuple):
    """One printing. A reading is a row of a start and an end in it, and the same in the other
    printing, in code points from each one's start. It runs on to the next word."""

    changes: Int64s
    """Its real changes from the parent."""
    support: Int64s
    """Where it agrees with the parent against the runner-up."""
    variants: Int64s
    """Its real differences from the family's first printing."""
    places: Int64s
    """Its offsets for those of the first printing that were asked for."""


def collate(trees: Trees, family: int, places: Int64s) -> Iterator[Collated]:
    """For each printing of the family. The pairs are those that were weighed, so that the changes
    are those that were counted."""
    printings = trees.printings
    first, stop = printings.bounds[family : family + 2].tolist()
    words = printings.spans.end[first:stop] - printings.spans.start[first:stop]
    for some in partition(words, _WORDS_A_BATCH):
        children = range(first + some.start, first + some.stop)
        others = trees.candidates[children.start : children.stop]
        # The first is no candidate for itself, nor for another printing on its page.
        lacking = np.array(children)[(others != first).all(axis=1)]
        rows, pairs = pairs_of(printings, trees.candidates, children)
        rows, known = np.union1d(rows, [first, *children]), rows
        versions = printings.versions(rows)
        weighed = _Compared(versions, rows, known[pairs.parent], known[pairs.child])
        extra = _Compared(versions, rows, np.full(len(lacking), first), lacking)
        for child in children:
            parent, runner_up = (
                int(trees.descent[name][child]) for name in ("parent", "runner_up")
            )
            changes, rival = weighed.changes(parent, child), weighed.changes(runner_up, child)
            with_first = extra if child in lacking else weighed
            yield Collated(
                weighed.readings(changes, parent, child),
                weighed.readings(
                    _apart(rival, changes) if parent >= 0 else changes, runner_up, child
                ),
                with_first.readings(with_first.changes(first, child), first, child),
                with_first.places(places, first, child),
            )


def _apart(changes: Records, others: Records) -> Records:
    """Those that touch none of the others."""
    spans = Spans(np.zeros(len(changes), np.int64), changes["b_start"], changes["b_end"] + 1)
    taken = union(np.zeros(len(others), np.int64), others["b_start"], others["b_end"] + 1)
    return changes.compress(overlap(spans, taken) == 0)


class _Compared:
    """Pairs of printings, which are named by their numbers. `rows` are those of the versions."""

    def __init__(self, versions: Versions, rows: Int64s, a: Int64s, b: Int64s) -> None:
        self._versions, self._version = versions, {row: n for n, row in enumerate(rows.tolist())}
        self._pair = {key: n for n, key in enumerate(zip(a.tolist(), b.tolist(), strict=True))}
        changes, self._differences = changes_of(
            versions, rows.searchsorted(a), rows.searchsorted(b)
        )
        self._changes = real(changes)
        self._change_bounds, self._difference_bounds = (
            own["pair"].searchsorted(np.arange(len(a) + 1))
            for own in (self._changes, self._differences)
        )

    def changes(self, a: int, b: int) -> Records:
        if (pair := self._pair.get((a, b))) is None:
            return self._changes[:0]
        return self._changes[slice(*self._change_bounds[pair : pair + 2])]

    def readings(self, changes: Records, a: int, b: int) -> Int64s:
        if not len(changes):
            return np.empty((0, 4), np.int64)
        ends = [(b, "b_start"), (b, "b_end"), (a, "a_start"), (a, "a_end")]
        return np.column_stack([self._offsets(own, changes[name]) for own, name in ends])

    def places(self, offsets: Int64s, a: int, b: int) -> Int64s:
        versions, pair = self._versions, self._pair[a, b]
        own = self._differences[slice(*self._difference_bounds[pair : pair + 2])]
        first, stop = versions.firsts[self._version[a]], versions.stops[self._version[a]]
        words = first + self._offsets(a, np.arange(first, stop)).searchsorted(offsets)
        corners = []
        for side, version in (("a", self._version[a]), ("b", self._version[b])):
            inner = np.column_stack([own[f"{side}_start"], own[f"{side}_end"]]).ravel()
            corners.append(np.r_[versions.bounds[version], inner, versions.bounds[version + 1]])
        return self._offsets(b, np.interp(words, *corners).astype(np.int64))

    def _offsets(self, printing: int, words: Records) -> Int64s:
        """Where words start. The printing's end stands for any beyond it."""
        version, offsets = self._version[printing], self._versions.offsets
        first, stop = self._versions.firsts[version], self._versions.stops[version]
        starts = offsets[np.minimum(np.maximum(words, first), stop - 1), 0]
        found: Int64s = np.where(words < stop, starts, offsets[stop - 1, 1]) - offsets[first, 0]
        return found
