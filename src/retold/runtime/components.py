"""Connected components, by union-find."""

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
    a, b = root(parent, a), root(parent, b)
    parent[max(a, b)] = min(a, b)


@inner_kernel
def root(parent: Int64s, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def link(a: Int64s, b: Int64s, parent: Int64s) -> None:
    for edge in range(len(a)):
        unite(parent, a[edge], b[edge])


@kernel
def flatten(parent: Int64s) -> None:
    """Leaves each node's root in `parent`."""
    for node in range(len(parent)):
        parent[node] = root(parent, node)
