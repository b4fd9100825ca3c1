"""The suffix array of a sequence by induced sorting (Nong, Zhang and Chan 2009), in linear time.

A suffix is *small* if it sorts before the next one. A *valley* is a small suffix after a large
one. Once the valleys are in order, two sweeps put all the others in place; and the valleys, at
most half of all, are ordered by the same method one level down.
"""

import numpy as np

from retold.model.arrays import Flags, Int32s
from retold.runtime.kernel import kernel, unsigned


def suffix_array(text: Int32s, alphabet: int) -> Int32s:
    """`text` holds numbers under `alphabet`, and ends with its only 0."""
    order, scratch = np.empty((2, len(text)), np.int32)
    small, buckets = np.empty(len(text), np.bool_), np.zeros((2, alphabet + 1), np.int32)
    valleys = np.empty(len(text) // 2 + 1, np.int32)
    valleys = valleys[: _classify(text, small, buckets[0], valleys)]
    _induce(text, small, valleys, buckets, order)
    distinct = _name_valleys(text, small, order, scratch)
    names = scratch[valleys]
    ranked = suffix_array(names, distinct) if distinct < len(valleys) else names.argsort()
    _induce(text, small, valleys[ranked], buckets, order)
    return order


def common_prefixes(text: Int32s, order: Int32s) -> tuple[Int32s, Int32s]:
    """Each suffix's rank; and by rank, the length that it shares with the one before (Kasai)."""
    ranks, shared = np.zeros((2, len(text)), np.int32)
    _measure_prefixes(text, order, ranks, shared)
    return ranks, shared


@kernel
def _classify(text: Int32s, small: Flags, bucket_starts: Int32s, valleys: Int32s) -> int:
    small[-1] = True
    for i in range(len(text) - 2, -1, -1):
        small[i] = (text[i] < text[i + 1]) | ((text[i] == text[i + 1]) & small[i + 1])
    for symbol in text:
        bucket_starts[symbol + 1] += 1
    for symbol in range(len(bucket_starts) - 1):
        bucket_starts[symbol + 1] += bucket_starts[symbol]
    count = 0
    for i in range(1, len(text)):
        valleys[count] = i
        count += small[i] > small[i - 1]
    return count


@kernel
def _induce(text: Int32s, small: Flags, valleys: Int32s, buckets: Int32s, order: Int32s) -> None:
    """Large suffixes fill each symbol's bucket from the front, and small ones from the back."""
    starts, cursors = buckets[0], buckets[1]
    order[:] = -1
    for symbol in range(len(starts) - 1):
        cursors[symbol] = starts[symbol + 1]
    for number in range(len(valleys) - 1, -1, -1):
        cursors[text[valleys[number]]] -= 1
        order[cursors[text[valleys[number]]]] = valleys[number]

    for symbol in range(len(starts)):
        cursors[symbol] = starts[symbol]
    for rank in range(len(order)):
        before = order[rank] - 1
        if before >= 0 and not small[unsigned(before)]:
            order[cursors[text[before]]] = before
            cursors[text[before]] += 1

    for symbol in range(len(starts) - 1):
        cursors[symbol] = starts[symbol + 1]
    for rank in range(len(order) - 1, -1, -1):
        before = order[rank] - 1
        if before >= 0 and small[unsigned(before)]:
            cursors[text[before]] -= 1
            order[cursors[text[before]]] = before


@kernel
def _name_valleys(text: Int32s, small: Flags, order: Int32s, names: Int32s) -> int:
    """Numbers the stretches from each valley to the next, in order. Returns how many differ."""
    name, previous = 0, order[0]
    names[previous] = 0
    for valley in order[1:]:
        if valley > 0 and small[valley] > small[valley - 1]:
            step = 0
            while text[valley + step] == text[previous + step]:
                own, other = valley + step, previous + step
                if small[own] != small[other] or (step and small[own] > small[own - 1]):
                    break
                step += 1
            own, other = valley + step, previous + step
            name += text[own] != text[other] or small[own] != small[other]
            names[valley], previous = name, valley
    return name + 1


@kernel
def _measure_prefixes(text: Int32s, order: Int32s, ranks: Int32s, shared: Int32s) -> None:
    for rank in range(len(order)):
        ranks[order[rank]] = rank
    length = 0
    for start in range(len(text) - 1):
        other = order[ranks[start] - 1]
        while text[start + length] == text[other + length]:
            length += 1
        shared[ranks[start]] = length
        length = max(length - 1, 0)
