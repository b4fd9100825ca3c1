"""Lists where two versions differ, in the smallest groups of whole words.

Pairs of words that stand once in version a are anchors, and the longest ascending row of them
lines the versions up, as in patience diff. Between anchors the letters are aligned, without
spaces, and a difference ends wherever both sides are between words:

    the gar den was | very   | stlll
    the garden was  |        | still      three differences, with 0, 4 and 1 letters edited

The cost is linear in the words, plus the product of the two lengths for each gap between anchors.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, UInt64s
from retold.reprints.versions import Versions
from retold.runtime.kernel import inner_kernel, kernel, unsigned

_RANGES = [(f"{side}_{end}", "i4") for side in "ab" for end in ("start", "end")]
DIFFERENCE = np.dtype(
    [
        ("pair", "i4"),
        *_RANGES,  # in the words of the versions, end to end
        ("edits", "i4"),  # in letters
        ("letters", "i4"),  # of the longer side
        ("a_rarest", "i4"),  # how often the corpus has the side's rarest word, or 0
        ("b_rarest", "i4"),
    ]
)
MOST_CELLS = 1_000_000
"""A larger gap between anchors is one difference."""
EDIT = 8
"""The cost of a letter. Each place where both sides are between words takes 1 off."""
LONGEST_STRAY = 4
_MIX = np.uint64(0x9E3779B97F4A7C15)
_EMPTY, _REPEATED = -1, -2


class _Scratch(NamedTuple):
    slots: Int32s
    """A hash table of the places of a's word pairs."""
    keys: UInt64s
    twin: Int32s
    """For each word of b, the place in a of the pair that it starts."""
    tails: Int32s
    before: Int32s
    costs: Int32s


def differences_of(versions: Versions, a: Int64s, b: Int64s) -> Records:
    """DIFFERENCE records, by pair and in the order of the text."""
    sizes = np.diff(versions.bounds)
    longest = int(sizes.max(initial=0)) + 1
    slots, twin, tails, before, costs = (
        np.empty(size, np.int32) for size in (8 * longest, *[longest] * 3, MOST_CELLS)
    )
    scratch = _Scratch(slots, np.empty(len(slots), np.uint64), twin, tails, before, costs)
    found = np.empty((sizes[a] + sizes[b]).sum(), DIFFERENCE)
    return found[: _compare_all(versions, a, b, scratch, found)]


@inner_kernel
def pair_key(hashes: UInt64s, place: int) -> np.uint64:
    key: np.uint64 = (hashes[place] * _MIX + hashes[place + 1]) * _MIX
    return key


@kernel
def _compare_all(
    versions: Versions, a: Int64s, b: Int64s, scratch: _Scratch, found: Records
) -> int:
    count, hashes = 0, versions.hashes
    for pair in range(len(a)):
        i, a_stop = versions.bounds[a[pair]], versions.bounds[a[pair] + 1]
        j, b_stop = versions.bounds[b[pair]], versions.bounds[b[pair] + 1]
        origin, first = j, count
        anchors = _find_anchors(hashes[i:a_stop], hashes[j:b_stop], scratch)
        for n in range(anchors + 1):
            a_next, b_next = a_stop, b_stop
            if n < anchors:
                a_next = versions.bounds[a[pair]] + scratch.twin[scratch.tails[n]]
                b_next = origin + scratch.tails[n]
            while i < a_next and j < b_next and hashes[i] == hashes[j]:
                i, j = i + 1, j + 1
            a_end, b_end = a_next, b_next
            while i < a_end and j < b_end and hashes[a_end - 1] == hashes[b_end - 1]:
                a_end, b_end = a_end - 1, b_end - 1
            if i < a_end or j < b_end:
                count = _divide_gap(versions, i, a_end, j, b_end, scratch.costs, found, count)
            i, j = a_next + 1, b_next + 1
        for row in range(first, count):
            found[row]["pair"] = pair
    return count


@inner_kernel
def _find_anchors(a: UInt64s, b: UInt64s, scratch: _Scratch) -> int:
    """Leaves their places in b in `tails`, and returns how many they are."""
    slots, keys, twin, tails, before, _ = scratch
    size = 4
    while size < 4 * len(a):
        size *= 2
    slots[:size] = _EMPTY
    for i in range(len(a) - 1):
        key = pair_key(a, i)
        slot = _slot_of(key, slots, keys, size)
        slots[slot], keys[slot] = i if slots[slot] == _EMPTY else _REPEATED, key
    count = 0
    for j in range(len(b) - 1):
        twin[j] = slots[_slot_of(pair_key(b, j), slots, keys, size)]
        if twin[j] < 0:
            continue
        low, high = count if count and twin[tails[count - 1]] < twin[j] else 0, count
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if twin[tails[middle]] < twin[j] else (low, middle)
        # Of two copies in b the first stays, so that a repeat does not draw the last anchor away.
        if low == count or twin[tails[low]] != twin[j]:
            tails[low], before[j], count = j, tails[low - 1] if low else -1, max(count, low + 1)
    for n in range(count - 1, 0, -1):
        tails[n - 1] = before[tails[n]]
    return _without_strays(tails[:count], twin, len(a) - len(b))


@inner_kernel
def _without_strays(anchors: Int32s, twin: Int32s, last_shift: int) -> int:
    """Drops a short run of anchors that lies off the line of its neighbours.

    A phrase that stands twice makes one, if a scanner has spoilt the other copy on each side.
    """
    kept, first, shift_before = 0, 0, 0
    while first < len(anchors):
        shift, stop = twin[anchors[first]] - anchors[first], first + 1
        while stop < len(anchors) and twin[anchors[stop]] - anchors[stop] == shift:
            stop += 1
        shift_after = twin[anchors[stop]] - anchors[stop] if stop < len(anchors) else last_shift
        detour = max(min(shift_before, shift_after) - shift, shift - max(shift_before, shift_after))
        if stop - first > LONGEST_STRAY or detour <= stop - first:
            for n in range(first, stop):
                anchors[kept + n - first] = anchors[n]
            kept, shift_before = kept + stop - first, shift
        first = stop
    return kept


@inner_kernel
def _slot_of(key: np.uint64, slots: Int32s, keys: UInt64s, size: int) -> int:
    slot = np.int64(key >> np.uint64(32)) & (size - 1)
    while slots[slot] != _EMPTY and keys[slot] != key:
        slot = (slot + 1) & (size - 1)
    return int(slot)


@inner_kernel
def _divide_gap(
    versions: Versions,
    i: int,
    a_end: int,
    j: int,
    b_end: int,
    costs: Int32s,
    found: Records,
    count: int,
) -> int:
    bounds = versions.letter_bounds
    a, b = versions.letters[bounds[i] : bounds[a_end]], versions.letters[bounds[j] : bounds[b_end]]
    a_opens, b_opens, width = versions.opens[bounds[i] :], versions.opens[bounds[j] :], len(b) + 1
    is_aligned = len(a) > 0 and len(b) > 0 and (len(a) + 1) * width <= MOST_CELLS
    if is_aligned:
        _fill(a, b, a_opens, b_opens, costs)
    x, y, edits, a_word, b_word = 0, 0, 0, i, j
    while x < len(a) or y < len(b):
        if is_aligned:
            here = x * width + y
            cost = costs[here] + (a_opens[x] & b_opens[y])
            if (
                x < len(a)
                and y < len(b)
                and cost == costs[here + width + 1] + EDIT * (a[x] != b[y])
            ):
                in_a, in_b = 1, 1
                edits += a[x] != b[y]
            else:
                in_a = 1 if x < len(a) and cost == costs[here + width] + EDIT else 0
                in_b, edits = 1 - in_a, edits + 1
            x, y = x + in_a, y + in_b
            a_word, b_word = a_word + in_a * a_opens[x], b_word + in_b * b_opens[y]
        else:
            x, y, a_word, b_word, edits = len(a), len(b), a_end, b_end, max(len(a), len(b))
        if a_opens[x] and b_opens[y]:
            is_one_word = a_word - i == 1 and b_word - j == 1
            if not (is_one_word and versions.hashes[i] == versions.hashes[j]):
                row, count = found[count], count + 1
                row["a_start"], row["a_end"], row["b_start"], row["b_end"] = i, a_word, j, b_word
                row["letters"] = max(bounds[a_word] - bounds[i], bounds[b_word] - bounds[j])
                row["a_rarest"] = _least(versions.counts[i:a_word])
                row["b_rarest"], row["edits"] = _least(versions.counts[j:b_word]), edits
            i, j, edits = a_word, b_word, 0
    return count


@inner_kernel
def _fill(a: Records, b: Records, a_opens: Records, b_opens: Records, costs: Int32s) -> None:
    """The cost from each pair of places to the end, so that the path is then read forwards."""
    width = len(b) + 1
    last = costs[len(a) * width :]
    last[len(b)] = 0
    for y in range(len(b) - 1, -1, -1):
        last[y] = last[y + 1] + EDIT - b_opens[y]
    for x in range(len(a) - 1, -1, -1):
        row, below, letter, opens = costs[x * width :], costs[(x + 1) * width :], a[x], a_opens[x]
        cost = row[len(b)] = below[len(b)] + EDIT - opens
        for y in range(len(b) - 1, -1, -1):
            at = unsigned(y)
            paired = below[unsigned(y + 1)] + EDIT * (letter != b[at])
            cost = min(min(paired, below[at] + EDIT), cost + EDIT) - (opens & b_opens[at])
            row[at] = cost


@inner_kernel
def _least(counts: Int32s) -> int:
    least = counts[0] if len(counts) else 0
    for count in counts:
        least = min(least, count)
    return int(least)
