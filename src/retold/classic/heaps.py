"""Skew heaps of positions: the least is on top, and two heaps merge in amortised log time.

A heap is named by its top, or is EMPTY. `children[position]` are a position's two subheaps.
"""

from retold.model.arrays import Int32s
from retold.runtime.kernel import inner_kernel, wide

EMPTY = -1


@inner_kernel
def merged(children: Int32s, one: int, other: int) -> int:
    if one == EMPTY or other == EMPTY:
        return max(one, other)
    top = node = min(one, other)
    rest = max(one, other)
    while rest != EMPTY:
        right = wide(children[node, 1])
        lesser = rest if right == EMPTY else min(right, rest)
        children[node, 0], children[node, 1] = lesser, children[node, 0]
        node, rest = lesser, EMPTY if right == EMPTY else max(right, rest)
    return top


@inner_kernel
def without_top(children: Int32s, top: int) -> int:
    """Leaves the top as a heap of its own."""
    left, right = wide(children[top, 0]), wide(children[top, 1])
    children[top, 0] = children[top, 1] = EMPTY
    return merged(children, left, right)
