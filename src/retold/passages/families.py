"""Gathers passages into families: one passage in all its reprints.

A passage joins its two sides, and two sides in one document are the same copy if they share at
least half of the longer. A family is all that these links connect.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.pieces import sides_of
from retold.runtime.components import root, unite
from retold.runtime.kernel import kernel

# Each span is compared with this many that start next, which keeps crowded places linear.
_NEIGHBOURS = 200


class Copies(NamedTuple):
    """The distinct sides of passages, in tokens and in the order of the corpus."""

    document: Int64s
    start: Int64s
    end: Int64s
    family: Int64s


def gather(passages: Records) -> tuple[Int64s, Copies]:
    """Each passage's family, numbered from 0 in the order of `passages`."""
    documents, starts, ends = sides_of(passages)
    openings = np.unique(documents << 32 | starts, return_inverse=True)[1]
    _, firsts, copy = np.unique(openings << 32 | ends, return_index=True, return_inverse=True)
    documents, starts, ends = documents[firsts], starts[firsts], ends[firsts]
    a_copy, b_copy = copy[: len(passages)], copy[len(passages) :]
    root_of = np.arange(len(firsts))
    _connect(documents << 32 | starts, documents << 32 | ends, a_copy, b_copy, root_of)

    roots, first_passage = np.unique(root_of[a_copy], return_index=True)
    number = np.empty(len(firsts), np.int64)
    number[roots[np.argsort(first_passage)]] = np.arange(len(roots))
    family = number[root_of]
    return family[a_copy], Copies(documents, starts, ends, family)


def documents_in(copies: Copies) -> Int64s:
    """For each family, the number of documents that hold it."""
    return np.bincount(np.unique(copies.family << 32 | copies.document) >> 32)


@kernel
def _connect(starts: Int64s, ends: Int64s, a: Int64s, b: Int64s, parent: Int64s) -> None:
    """Union-find over the copies. Leaves each one's root in `parent`."""
    for passage in range(len(a)):
        unite(parent, a[passage], b[passage])
    for copy in range(len(starts)):
        length = ends[copy] - starts[copy]
        for other in range(copy + 1, min(copy + 1 + _NEIGHBOURS, len(starts))):
            if 2 * (starts[other] - starts[copy]) > length:
                break
            shared = min(ends[copy], ends[other]) - starts[other]
            if 2 * shared >= max(length, ends[other] - starts[other]):
                unite(parent, other, copy)
    for copy in range(len(parent)):
        parent[copy] = root(parent, copy)
