"""Gathers passages into families: one passage in all its reprints.

Two sides in one document are the same *place* if they share at least half of the longer, and a
passage joins the places of its two sides. A family is all that these links connect. Partitions
find their own places, so the one union-find over all needs only a number for each place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of
from retold.model.spans import Spans
from retold.passages.ordering import STAGE, Ordered
from retold.passages.records import sides_of
from retold.runtime.components import flatten, link, unite
from retold.runtime.job import Job
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

# Each span is compared with this many that start next, which keeps crowded places linear.
_NEIGHBOURS = 200


class Copies(NamedTuple):
    """The distinct sides of one partition's passages that lie in its documents."""

    spans: Spans
    family: Int64s


@dataclass(frozen=True)
class Families:
    """They are numbered from 0, in the order of their first passages."""

    work: Workspace
    ordered: Ordered
    parts: list[str]
    first_places: Int64s
    of_place: Int64s
    count: int

    def of_passages(self, rows: Records, partition: int) -> Int64s:
        """`rows` are all that the partition has."""
        side = self.ordered.partitions.owned(rows, partition).argmax(axis=0)
        places = self.work[self.parts[partition]]["places"][side, np.arange(len(rows))]
        family: Int64s = self.of_place[self.first_places[partition] + places]
        return family

    def copies(self) -> Iterator[Copies]:
        for name, first in zip(self.parts, self.first_places, strict=False):
            *spans, places = self.work[name]["copies"]
            yield Copies(Spans(*spans), self.of_place[first + places])

    def sizes(self) -> Int64s:
        """For each, the number of documents that hold it."""
        sizes = np.zeros(self.count, np.int64)
        for spans, family in self.copies():
            np.add.at(sizes, np.unique(family << 32 | spans.group) >> 32, 1)
        return sizes


def gather_families(job: Job, ordered: Ordered) -> Families:
    partitions = ordered.partitions

    def find_places(work: Workspace, partition: int) -> Contents:
        rows = work[ordered.parts[partition]]["passages"]
        owned, places = partitions.owned(rows, partition), np.zeros((2, len(rows)), np.int64)
        copies, places[owned] = places_of(sides_of(rows).only(owned.ravel()))
        return {"copies": copies, **partitions.send_across("places", rows, places, partition)}

    def links() -> Iterator[Int64s]:
        """By partition, the two places of each passage that it lists."""
        for partition, name in enumerate(ordered.parts):
            rows = job.work[name]["passages"]
            places = partitions.both_sides(job.work, parts, "places", rows, partition)
            places += first_places[partitions.of_document[np.array([rows["a"], rows["b"]])]]
            yield places.compress(partitions.owned(rows, partition)[0], axis=1)

    parts = job.run(STAGE, "places", find_places, range(partitions.count), here=True)
    first_places = bounds_of([job.work[name]["copies"][3].max(initial=-1) + 1 for name in parts])
    parent, count = np.arange(first_places[-1]), 0
    for a, b in links():
        link(a, b, parent)
    flatten(parent)
    of_root = np.full(len(parent), -1)
    for a, _ in links():
        count = _number(parent[a], of_root, count)
    return Families(job.work, ordered, parts, first_places, of_root[parent], count)


def places_of(sides: Spans) -> tuple[Int64s, Int64s]:
    """The distinct sides as rows of documents, starts, ends and places; and each side's place."""
    documents, starts, ends = sides
    openings = np.unique(documents << 32 | starts, return_inverse=True)[1]
    _, firsts, copy = np.unique(openings << 32 | ends, return_index=True, return_inverse=True)
    documents, starts, ends = documents[firsts], starts[firsts], ends[firsts]
    parent = np.arange(len(firsts))
    _link_overlapping(documents << 32 | starts, documents << 32 | ends, parent)
    flatten(parent)
    place = bounds_of(parent == np.arange(len(parent)))[parent]
    return np.array([documents, starts, ends, place]), place[copy]


@kernel
def _link_overlapping(starts: Int64s, ends: Int64s, parent: Int64s) -> None:
    for copy in range(len(starts)):
        length = ends[copy] - starts[copy]
        for other in range(copy + 1, min(copy + 1 + _NEIGHBOURS, len(starts))):
            if 2 * (starts[other] - starts[copy]) > length:
                break
            shared = min(ends[copy], ends[other]) - starts[other]
            if 2 * shared >= max(length, ends[other] - starts[other]):
                unite(parent, other, copy)


@kernel
def _number(roots: Int64s, of_root: Int64s, count: int) -> int:
    for each in roots:
        if of_root[each] < 0:
            of_root[each] = count
            count += 1
    return count
