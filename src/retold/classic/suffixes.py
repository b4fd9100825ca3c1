"""Builds the suffix array of a sequence in linear time, by induced sorting (SA-IS).

The method is that of Nong, Zhang and Chan (2009). A suffix is *small* (S-type) if it sorts before
the next one, and otherwise *large* (L-type). An *LMS* suffix is a small one that follows a large
one. Once the LMS suffixes are in order, two sweeps put all the others in place. The LMS suffixes,
at most half of all, are sorted by the same method one level down.
"""

import numpy as np

from retold.model.arrays import Flags, Int32s
from retold.runtime.kernel import kernel, unsigned


def suffix_array(text: Int32s, alphabet: int) -> Int32s:
    """Returns the start of each suffix, in sorted order.

    `text` holds numbers under `alphabet`, and ends with its only 0.
    """
    order, scratch = np.empty((2, len(text)), np.int32)
    small, buckets = np.empty(len(text), np.bool_), np.zeros((2, alphabet + 1), np.int32)
    lms = np.empty(len(text) // 2 + 1, np.int32)
    lms = lms[: _classify(text, small, buckets[0], lms)]
    _induce(text, small, lms, buckets, order)
    distinct = _name_lms_substrings(text, small, order, scratch)
    names = scratch[lms]
    ranked = suffix_array(names, distinct) if distinct < len(lms) else names.argsort()
    _induce(text, small, lms[ranked], buckets, order)
    return order


def common_prefixes(text: Int32s, order: Int32s) -> tuple[Int32s, Int32s]:
    """Returns each suffix's rank, and the LCP array.

    That has for each rank the length of the prefix that its suffix shares with the one before.
    """
    ranks, shared = np.zeros((2, len(text)), np.int32)
    _measure_prefixes(text, order, ranks, shared)
    return ranks, shared


@kernel
def _classify(text: Int32s, small: Flags, bucket_starts: Int32s, lms: Int32s) -> int:
    """Fills in the suffixes' types, the start of each symbol's bucket, and the LMS positions.

    Returns how many of those there are. `2 1 3 0` has the types large, small, large, small, and the
    LMS positions 1 and 3. `bucket_starts` must start as zeros.
    """
    small[-1] = True
    for i in range(len(text) - 2, -1, -1):
        small[i] = (text[i] < text[i + 1]) | ((text[i] == text[i + 1]) & small[i + 1])
    for symbol in text:
        bucket_starts[symbol + 1] += 1
    for symbol in range(len(bucket_starts) - 1):
        bucket_starts[symbol + 1] += bucket_starts[symbol]
    count = 0
    for i in range(1, len(text)):
        lms[count] = i
        count += small[i] > small[i - 1]
    return count


@kernel
def _induce(text: Int32s, small: Flags, lms: Int32s, buckets: Int32s, order: Int32s) -> None:
    """Fills `order` with all suffixes, by inducing their order from that of the `lms` ones.

    Those go to the ends of their buckets. A forward sweep then fills each bucket from the front
    with its large suffixes, and a backward sweep from the back with its small ones. If `lms` is
    sorted, the result is the suffix array; if not, the LMS substrings at least come out sorted.
    """
    starts, cursors = buckets[0], buckets[1]
    order[:] = -1
    for symbol in range(len(starts) - 1):
        cursors[symbol] = starts[symbol + 1]
    for number in range(len(lms) - 1, -1, -1):
        cursors[text[lms[number]]] -= 1
        order[cursors[text[lms[number]]]] = lms[number]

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
def _name_lms_substrings(text: Int32s, small: Flags, order: Int32s, names: Int32s) -> int:
    """Fills `names` with the rank of each LMS substring, and returns how many are distinct.

    An LMS substring runs from one LMS position to the next, and equal ones get equal names. `order`
    must have them sorted. If all differ, the names give the order of the LMS suffixes at once.
    """
    name, previous = 0, order[0]
    names[previous] = 0
    for start in order[1:]:
        if start > 0 and small[start] > small[start - 1]:
            step = 0
            while text[start + step] == text[previous + step]:
                this, other = start + step, previous + step
                if small[this] != small[other] or (step and small[this] > small[this - 1]):
                    break
                step += 1
            this, other = start + step, previous + step
            name += text[this] != text[other] or small[this] != small[other]
            names[start], previous = name, start
    return name + 1


@kernel
def _measure_prefixes(text: Int32s, order: Int32s, ranks: Int32s, shared: Int32s) -> None:
    """Fills `ranks` and the LCP array `shared`, by Kasai's algorithm.

    A suffix shares at most one symbol fewer with its predecessor than the suffix one position
    earlier does. So each comparison resumes at that length, and the cost is linear.
    """
    for rank in range(len(order)):
        ranks[order[rank]] = rank
    length = 0
    for start in range(len(text) - 1):
        other = order[ranks[start] - 1]
        while text[start + length] == text[other + length]:
            length += 1
        shared[ranks[start]] = length
        length = max(length - 1, 0)
