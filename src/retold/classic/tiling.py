"""Greedy String Tiling: again and again, take the longest stretch that is free in both texts.

Ties go to the lowest needle position, then the lowest haystack position. With `a b c d` as the
haystack and `c d a b c` as the needle, `a b c` goes first, and of `c d` only `d` is left.

The length sought falls from that of the longest common stretch to `min_tile`. At each length, the
suffixes that agree for that long form a *class*: a run of the suffix array, which only ever merges
with its neighbours. A class has a heap of its positions in each text. A position's *room* is how
many free tokens start there. One with less room than the length sought is deferred until the length
has fallen to its room. The cost is O(n log n) on any input.
"""

from typing import NamedTuple

import numpy as np

from retold.classic.suffixes import common_prefixes, suffix_array
from retold.model.arrays import Int32s, Int64s
from retold.runtime.components import root
from retold.runtime.kernel import inner_kernel, kernel, wide

_HAYSTACK, _NEEDLE = 0, 1
_END, _SEPARATOR, _FIRST_SYMBOL = 0, 1, 2
EMPTY = -1


class _Classes(NamedTuple):
    """A union-find forest over the ranks of the suffixes. A class is named by its first rank."""

    ranks: Int32s
    parents: Int64s
    tops: Int32s
    """For each class, the top of its heap of positions in the haystack, and in the needle."""
    children: Int32s
    """For each position, its two subheaps."""


class _Lists(NamedTuple):
    """For each length, a linked list of the ranks or positions that are due at that length."""

    first: Int32s
    following: Int32s


class _Queue(NamedTuple):
    """A heap of the classes that may hold a tile, each as its lowest position in the needle."""

    top: Int32s
    children: Int32s
    holds: Int32s
    """For each position, `EMPTY` unless it is in the queue."""


def greedy_tiles(haystack: Int32s, needle: Int32s, alphabet: int, min_tile: int) -> list[Int32s]:
    """Returns the tiles' starts in the haystack, ascending; their needle starts; and lengths."""
    size, needle_start = len(haystack) + len(needle) + 2, len(haystack) + 1
    text = np.empty(size, np.int32)
    text[: len(haystack)], text[needle_start:-1] = haystack + _FIRST_SYMBOL, needle + _FIRST_SYMBOL
    text[len(haystack)], text[-1] = _SEPARATOR, _END
    ranks, shared = common_prefixes(text, suffix_array(text, alphabet + _FIRST_SYMBOL))

    pairs, singles = np.full((3, size, 2), EMPTY, np.int32), np.full((5, size), EMPTY, np.int32)
    classes = _Classes(ranks, np.arange(size), pairs[0], pairs[1])
    merges, deferred = _Lists(singles[0], singles[1]), _Lists(singles[2], singles[3])
    queue = _Queue(np.full(1, EMPTY, np.int32), pairs[2], singles[4])
    room = np.full(size, size, np.int32)
    # By haystack position: the needle position and the length of the tile that starts there.
    found = np.zeros((2, len(haystack)), np.int32)
    _tile(shared, min(min_tile, size), classes, merges, deferred, queue, room, found)
    starts = found[1].nonzero()[0]
    return [starts.astype(np.int32), found[0][starts] - needle_start, found[1][starts]]


@kernel
def _tile(
    shared: Int32s,
    min_tile: int,
    classes: _Classes,
    merges: _Lists,
    deferred: _Lists,
    queue: _Queue,
    room: Int32s,
    found: Int32s,
) -> None:
    """Fills `found` with all tiles, going from the greatest length down to `min_tile`.

    At each length it merges the classes whose suffixes share that many symbols (`shared` is the LCP
    array), returns the deferred positions that have room again, and places the tiles. The module's
    docstring has an example and the cost.
    """
    haystack_size, longest = found.shape[1], 0
    for position in range(len(shared)):
        rank = wide(classes.ranks[position])
        classes.tops[rank, wide(position >= haystack_size)] = position
        _prepend(merges, wide(shared[rank]), rank)
        longest = max(longest, shared[rank])

    for length in range(longest, min_tile - 1, -1):
        rank = wide(merges.first[length])
        while rank != EMPTY:
            _offer(queue, classes, _merge_with_previous(classes, rank))
            rank = merges.following[rank]
        position = wide(deferred.first[length])
        while position != EMPTY:
            group = root(classes.parents, wide(classes.ranks[position]))
            _join(classes, group, wide(position >= haystack_size), position)
            _offer(queue, classes, group)
            position = deferred.following[position]
        _place_tiles(length, classes, deferred, queue, room, found)


@inner_kernel
def _place_tiles(
    length: int, classes: _Classes, deferred: _Lists, queue: _Queue, room: Int32s, found: Int32s
) -> None:
    """Places every tile of this length, in the order of the needle.

    It takes each class from the queue, defers its lowest positions while they lack room, and pairs
    the lowest that is left in each text.
    """
    while queue.top[0] != EMPTY:
        queued = wide(queue.top[0])
        queue.top[0], queue.holds[queued] = _without_top(queue.children, queued), EMPTY
        group = root(classes.parents, wide(classes.ranks[queued]))
        for side in range(2):
            top = wide(classes.tops[group, side])
            while top != EMPTY and room[top] < length:
                _prepend(deferred, wide(room[top]), top)
                top = classes.tops[group, side] = _without_top(classes.children, top)
        start = classes.tops[group, _HAYSTACK]
        if classes.tops[group, _NEEDLE] == queued and start != EMPTY:
            found[0, start], found[1, start] = queued, length
            _occupy(room, wide(start), length)
            _occupy(room, queued, length)
        _offer(queue, classes, group)


@inner_kernel
def _merge_with_previous(classes: _Classes, rank: int) -> int:
    """Merges the class that starts at `rank` into the one before it, and returns that one."""
    group = classes.parents[rank] = root(classes.parents, rank - 1)
    for side in range(2):
        _join(classes, group, side, wide(classes.tops[rank, side]))
    return group


@inner_kernel
def _join(classes: _Classes, group: int, side: int, heap: int) -> None:
    """Adds a heap of positions to a class's heap for one text."""
    classes.tops[group, side] = _merged(classes.children, wide(classes.tops[group, side]), heap)


@inner_kernel
def _offer(queue: _Queue, classes: _Classes, group: int) -> None:
    """Queues the class if it has positions in both texts, unless it is queued already."""
    top = wide(classes.tops[group, _NEEDLE])
    if top != EMPTY and classes.tops[group, _HAYSTACK] != EMPTY and queue.holds[top] == EMPTY:
        queue.top[0], queue.holds[top] = _merged(queue.children, wide(queue.top[0]), top), top


@inner_kernel
def _prepend(lists: _Lists, length: int, item: int) -> None:
    lists.following[item], lists.first[length] = lists.first[length], item


@inner_kernel
def _occupy(room: Int32s, start: int, length: int) -> None:
    """Marks a tile's tokens as taken, and shortens the room of the positions before it.

    A position further back than `length` still has room for every tile that is to come.
    """
    for position in range(max(start - length, 0), start + length):
        room[position] = min(room[position], max(start - position, 0))


@inner_kernel
def _merged(children: Int32s, one: int, other: int) -> int:
    """Merges two skew heaps of positions in amortised logarithmic time, and returns the new top.

    The least is on top. A heap is named by its top, or is `EMPTY`. `children[position]` are a
    position's two subheaps.
    """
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
def _without_top(children: Int32s, top: int) -> int:
    """Removes a heap's top, which becomes a heap of its own. Returns the top of the rest."""
    left, right = wide(children[top, 0]), wide(children[top, 1])
    children[top, 0] = children[top, 1] = EMPTY
    return _merged(children, left, right)
