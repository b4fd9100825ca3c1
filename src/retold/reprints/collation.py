"""Collates a family for the report and the apparatus.

It aligns each printing with the family's first, and lists the readings behind each link.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, concatenated, partition
from retold.model.spans import Spans, overlap, union
from retold.reprints.changes import CHANGE, changes_of, real
from retold.reprints.pipeline import Trees, pairs_of
from retold.reprints.versions import Versions

_WORDS_PER_BATCH = 30_000


class Collated(NamedTuple):
    """The collation of one printing.

    A reading is a row of four offsets: its start and end in this printing, then in the other one.
    They are in code points from each printing's start, and an end is where the next word starts.
    """

    changes: Int64s
    """Its real changes from the parent."""
    support: Int64s
    """The readings in which it agrees with its parent against the runner-up."""
    variants: Int64s
    """Its real differences from the family's first printing."""
    places: Int64s
    """Its offsets that correspond to the `places` in the first printing."""


def collate(trees: Trees, family: int, places: Int64s) -> Iterator[Collated]:
    """Yields the collation of each printing of the family with this index, in order.

    It compares the same pairs that were weighed, so that it shows the changes that were counted.
    """
    printings = trees.printings
    first, stop = printings.bounds[family : family + 2].tolist()
    words = printings.spans.end[first:stop] - printings.spans.start[first:stop]
    for batch in partition(words, _WORDS_PER_BATCH):
        children = range(first + batch.start, first + batch.stop)
        others = trees.candidates[children.start : children.stop]
        # Printings that lack the first as a candidate need an extra comparison with it. Among them
        # are the first itself, and any other on its page.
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
            differing = concatenated([changes, weighed.loose_ends(parent, child)])
            with_first = extra if child in lacking else weighed
            yield Collated(
                weighed.readings(changes, parent, child),
                weighed.readings(
                    _apart(rival, differing) if parent >= 0 else changes, runner_up, child
                ),
                with_first.readings(with_first.changes(first, child), first, child),
                with_first.places(places, first, child),
            )


def _apart(changes: Records, others: Records) -> Records:
    """Returns the changes that touch none of the `others` on side b."""
    spans = Spans(np.zeros(len(changes), np.int64), changes["b_start"], changes["b_end"] + 1)
    taken = union(np.zeros(len(others), np.int64), others["b_start"], others["b_end"] + 1)
    return changes.compress(overlap(spans, taken) == 0)


class _Compared:
    """The real changes between the printings `a[n]` and `b[n]`.

    Printings are named by their numbers in the job. `rows` has the number of each version, sorted.
    """

    def __init__(self, versions: Versions, rows: Int64s, a: Int64s, b: Int64s) -> None:
        self._versions, self._version = versions, {row: n for n, row in enumerate(rows.tolist())}
        self._pair = {key: n for n, key in enumerate(zip(a.tolist(), b.tolist(), strict=True))}
        changes, self._differences = changes_of(
            versions, rows.searchsorted(a), rows.searchsorted(b)
        )
        self._changes = real(changes)
        self._change_bounds, self._difference_bounds = (
            records["pair"].searchsorted(np.arange(len(a) + 1))
            for records in (self._changes, self._differences)
        )

    def changes(self, a: int, b: int) -> Records:
        if (pair := self._pair.get((a, b))) is None:
            return self._changes[:0]
        return self._changes[slice(*self._change_bounds[pair : pair + 2])]

    def loose_ends(self, a: int, b: int) -> Records:
        """Returns the differences that reach beyond a printing's edge, as `CHANGE` records.

        They may not count as changes, but the two printings do not agree there.
        """
        if (pair := self._pair.get((a, b))) is None:
            return self._changes[:0]
        rows = self._differences[slice(*self._difference_bounds[pair : pair + 2])]
        is_loose = np.zeros(len(rows), np.bool_)
        for side, version in (("a", self._version[a]), ("b", self._version[b])):
            is_loose |= rows[f"{side}_start"] < self._versions.firsts[version]
            is_loose |= rows[f"{side}_end"] > self._versions.stops[version]
        ends = np.zeros(int(is_loose.sum()), CHANGE)
        ends["b_start"], ends["b_end"] = rows["b_start"][is_loose], rows["b_end"][is_loose]
        return ends

    def readings(self, changes: Records, a: int, b: int) -> Int64s:
        """Returns the changes between a and b as readings; see `Collated`."""
        if not len(changes):
            return np.empty((0, 4), np.int64)
        ends = [(b, "b_start"), (b, "b_end"), (a, "a_start"), (a, "a_end")]
        return np.column_stack([self._offsets(printing, changes[name]) for printing, name in ends])

    def places(self, offsets: Int64s, a: int, b: int) -> Int64s:
        """Maps offsets in printing a to the corresponding ones in printing b."""
        versions, pair = self._versions, self._pair[a, b]
        differences = self._differences[slice(*self._difference_bounds[pair : pair + 2])]
        first, stop = versions.firsts[self._version[a]], versions.stops[self._version[a]]
        words = first + self._offsets(a, np.arange(first, stop)).searchsorted(offsets)
        # The edges of the differences correspond, and the words between them are interpolated.
        corners = []
        for side, version in (("a", self._version[a]), ("b", self._version[b])):
            inner = np.column_stack(
                [differences[f"{side}_start"], differences[f"{side}_end"]]
            ).ravel()
            corners.append(np.r_[versions.bounds[version], inner, versions.bounds[version + 1]])
        return self._offsets(b, np.interp(words, *corners).astype(np.int64))

    def _offsets(self, printing: int, words: Records) -> Int64s:
        """Returns each word's offset from the printing's start, clipped to the printing."""
        version, offsets = self._version[printing], self._versions.offsets
        first, stop = self._versions.firsts[version], self._versions.stops[version]
        starts = offsets[np.minimum(np.maximum(words, first), stop - 1), 0]
        found: Int64s = np.where(words < stop, starts, offsets[stop - 1, 1]) - offsets[first, 0]
        return found
