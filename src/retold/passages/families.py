"""Gathers passages into families. A family is one passage in all its reprints.

Two sides in one document are at the same *site* if they share at least half of the longer, and a
passage links the sites of its two sides. A family is a connected component of these links. Each
partition finds its own sites, so the one union-find over all needs only a number for each site.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, sorted_distinct
from retold.model.spans import Spans
from retold.passages.ordering import STAGE, Ordered
from retold.passages.records import sides_of
from retold.runtime.components import flatten, link, unite
from retold.runtime.job import Job
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

# Each span is compared only with this many that start next. That keeps the time linear where very
# many overlap.
_NEIGHBOURS = 200


class Copies(NamedTuple):
    """The distinct sides of one partition's passages that lie in its documents."""

    spans: Spans
    family: Int64s


@dataclass(frozen=True)
class Families:
    """The families of a job, numbered from 0 in the order of their first passages."""

    work: Workspace
    ordered: Ordered
    parts: list[str]
    first_sites: Int64s
    """For each partition, the number of its first site among all sites."""
    of_site: Int64s
    """For each site, its family."""
    count: int

    def of_passages(self, rows: Records, partition: int) -> Int64s:
        """The family of each of a partition's passages. `rows` must be all of them."""
        side = self.ordered.partitions.owned(rows, partition).argmax(axis=0)
        sites = self.work[self.parts[partition]]["sites"][side, np.arange(len(rows))]
        family: Int64s = self.of_site[self.first_sites[partition] + sites]
        return family

    def copies(self) -> Iterator[Copies]:
        """Yields the `Copies` of each partition."""
        for name, first in zip(self.parts, self.first_sites, strict=False):
            *spans, sites = self.work[name]["copies"]
            yield Copies(Spans(*spans), self.of_site[first + sites])

    def sizes(self) -> Int64s:
        """For each family, the number of documents that hold it."""
        sizes = np.zeros(self.count, np.int64)
        for spans, family in self.copies():
            np.add.at(sizes, sorted_distinct(family << 32 | spans.group) >> 32, 1)
        return sizes


def gather_families(job: Job, ordered: Ordered) -> Families:
    partitions = ordered.partitions

    def find_sites(work: Workspace, partition: int) -> Contents:
        rows = work[ordered.parts[partition]]["passages"]
        owned, sites = partitions.owned(rows, partition), np.zeros((2, len(rows)), np.int64)
        copies, sites[owned] = sites_of(sides_of(rows).only(owned.ravel()))
        return {"copies": copies, **partitions.send_across("sites", rows, sites, partition)}

    def links() -> Iterator[Int64s]:
        """Yields, for each partition, the two sites of each passage that it lists."""
        for partition, name in enumerate(ordered.parts):
            rows = job.work[name]["passages"]
            sites = partitions.both_sides(job.work, parts, "sites", rows, partition)
            sites += first_sites[partitions.of_document[np.array([rows["a"], rows["b"]])]]
            yield sites.compress(partitions.owned(rows, partition)[0], axis=1)

    parts = job.run(STAGE, "sites", find_sites, range(partitions.count), here=True)
    first_sites = bounds_of([job.work[name]["copies"][3].max(initial=-1) + 1 for name in parts])
    parent, count = np.arange(first_sites[-1]), 0
    for a, b in links():
        link(a, b, parent)
    flatten(parent)
    of_root = np.full(len(parent), -1)
    for a, _ in links():
        count = _number_roots(parent[a], of_root, count)
    return Families(job.work, ordered, parts, first_sites, of_root[parent], count)


def sites_of(sides: Spans) -> tuple[Int64s, Int64s]:
    """Groups sides into sites.

    Returns the distinct sides, as four rows: their documents, starts, ends and sites. Also returns
    the site of each of `sides`.
    """
    documents, starts, ends = sides
    # Three columns do not fit in one key, so (document, start) is first replaced by its rank.
    openings = np.unique(documents << 32 | starts, return_inverse=True)[1]
    _, firsts, copy = np.unique(openings << 32 | ends, return_index=True, return_inverse=True)
    documents, starts, ends = documents[firsts], starts[firsts], ends[firsts]
    parent = np.arange(len(firsts))
    _link_overlapping(documents << 32 | starts, documents << 32 | ends, parent)
    flatten(parent)
    # Number the roots consecutively, and give each side the number of its root.
    site = bounds_of(parent == np.arange(len(parent)))[parent]
    return np.array([documents, starts, ends, site]), site[copy]


@kernel
def _link_overlapping(starts: Int64s, ends: Int64s, parent: Int64s) -> None:
    """Unites, in `parent`, any two spans that share at least half of the longer.

    So [0, 10) and [4, 12) are united, but [0, 10) and [8, 12) are not. The spans are sorted by
    start, and each is compared with at most `_NEIGHBOURS` later ones.
    """
    for copy in range(len(starts)):
        length = ends[copy] - starts[copy]
        for other in range(copy + 1, min(copy + 1 + _NEIGHBOURS, len(starts))):
            if 2 * (starts[other] - starts[copy]) > length:
                break
            shared = min(ends[copy], ends[other]) - starts[other]
            if 2 * shared >= max(length, ends[other] - starts[other]):
                unite(parent, other, copy)


@kernel
def _number_roots(roots: Int64s, of_root: Int64s, count: int) -> int:
    """Gives each root that has no family yet the next number, in `of_root`.

    Numbers start at `count`, and the new count is returned. Roots [7, 2, 7] get 0, 1 and 0.
    """
    for each in roots:
        if of_root[each] < 0:
            of_root[each] = count
            count += 1
    return count
