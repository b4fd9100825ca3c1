"""Finds the connected components of a graph, by union-find.

`parent` is the forest, and starts as `np.arange(count)`. The root of a set is always its lowest
node, so the result does not depend on the order of the edges.
"""

import numpy as np

from retold.model.arrays import Int64s
from retold.runtime.kernel import inner_kernel, kernel


def components(a: Int64s, b: Int64s, count: int) -> Int64s:
    """For each of `count` nodes, the lowest node that the edges (a, b) connect it with."""
    parent = np.arange(count)
    link(a, b, parent)
    flatten(parent)
    return parent


@inner_kernel
def unite(parent: Int64s, a: int, b: int) -> None:
    """Merges the sets of nodes `a` and `b`."""
    a, b = root(parent, a), root(parent, b)
    parent[max(a, b)] = min(a, b)


@inner_kernel
def root(parent: Int64s, node: int) -> int:
    """The root of the set that holds `node`. The path to it is halved on the way."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def link(a: Int64s, b: Int64s, parent: Int64s) -> None:
    """Merges the sets at the two ends of each edge `(a[n], b[n])`, in `parent`.

    With path halving, an edge takes O(log nodes) amortised.
    """
    for edge in range(len(a)):
        unite(parent, a[edge], b[edge])


@kernel
def flatten(parent: Int64s) -> None:
    """Points each node straight at its root, so that `parent` labels the components."""
    for node in range(len(parent)):
        parent[node] = root(parent, node)
