"""Lists where two versions differ, in the smallest groups of whole words.

Word bigrams that occur once in version a are anchors, and the longest increasing subsequence of
them aligns the versions, as in patience diff. Between anchors the letters are aligned, without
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
from retold.text.hashing import GOLDEN_RATIO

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
"""A gap between anchors whose table would be larger is reported as one difference."""
EDIT_COST = 8
"""The cost of editing a letter. Each place where both sides are between words takes 1 off."""
LONGEST_STRAY = 4
"""A longer run of anchors is trusted wherever it lies."""
_EMPTY, _REPEATED = -1, -2


class _Scratch(NamedTuple):
    slots: Int32s
    keys: UInt64s
    """With `slots`, a hash table from each bigram of a to its position, or to `_REPEATED`."""
    place_in_a: Int32s
    """For each bigram of b, its position in a; negative unless a has it exactly once."""
    tails: Int32s
    """For each length, the position in b that ends the best increasing subsequence so long."""
    before: Int32s
    """For each position in b, the one before it in its subsequence."""
    costs: Int32s
    """The table of the alignment of letters."""


def differences_of(versions: Versions, a: Int64s, b: Int64s) -> Records:
    """Returns the `DIFFERENCE` records of the versions `a[n]` and `b[n]`, by pair and position."""
    sizes = np.diff(versions.bounds)
    longest = int(sizes.max(initial=0)) + 1
    slots, place_in_a, tails, before, costs = (
        np.empty(size, np.int32) for size in (8 * longest, *[longest] * 3, MOST_CELLS)
    )
    scratch = _Scratch(slots, np.empty(len(slots), np.uint64), place_in_a, tails, before, costs)
    found = np.empty((sizes[a] + sizes[b]).sum(), DIFFERENCE)
    return found[: _compare_all(versions, a, b, scratch, found)]


@inner_kernel
def bigram_hash(hashes: UInt64s, place: int) -> np.uint64:
    """Returns the hash of the word bigram that starts at `place`."""
    key: np.uint64 = (hashes[place] * GOLDEN_RATIO + hashes[place + 1]) * GOLDEN_RATIO
    return key


@kernel
def _compare_all(
    versions: Versions, a: Int64s, b: Int64s, scratch: _Scratch, found: Records
) -> int:
    """Fills `found` with the differences of every pair of versions, and returns how many there are.

    From each gap between anchors it strips the equal words at both ends, and aligns the letters of
    what is left. The module's docstring has an example and the cost. `found` needs a row for each
    word of every pair.
    """
    count, hashes = 0, versions.hashes
    for pair in range(len(a)):
        i, a_stop = versions.bounds[a[pair]], versions.bounds[a[pair] + 1]
        j, b_stop = versions.bounds[b[pair]], versions.bounds[b[pair] + 1]
        origin, first = j, count
        anchors = _find_anchors(hashes[i:a_stop], hashes[j:b_stop], scratch)
        for n in range(anchors + 1):
            a_next, b_next = a_stop, b_stop
            if n < anchors:
                a_next = versions.bounds[a[pair]] + scratch.place_in_a[scratch.tails[n]]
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
    """Fills `scratch.tails` with the anchors' positions in b, and returns their count.

    If b's bigrams stand at 0, 5, 1 and 2 in a, the anchors are the first, third and fourth. This is
    patience sorting: n log n at worst, and linear for text that is in order.
    """
    slots, keys, place_in_a, tails, before, _ = scratch
    size = 4
    while size < 4 * len(a):
        size *= 2
    slots[:size] = _EMPTY
    for i in range(len(a) - 1):
        key = bigram_hash(a, i)
        slot = _slot_of(key, slots, keys, size)
        slots[slot], keys[slot] = i if slots[slot] == _EMPTY else _REPEATED, key
    count = 0
    for j in range(len(b) - 1):
        place_in_a[j] = slots[_slot_of(bigram_hash(b, j), slots, keys, size)]
        if place_in_a[j] < 0:
            continue
        # A binary search for the subsequence to extend, which is skipped if that is the longest.
        low, high = count if count and place_in_a[tails[count - 1]] < place_in_a[j] else 0, count
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if place_in_a[tails[middle]] < place_in_a[j] else (low, middle)
            )
        # Of two copies in b the first stays, so that a repeat does not draw the last anchor away.
        if low == count or place_in_a[tails[low]] != place_in_a[j]:
            tails[low], before[j], count = j, tails[low - 1] if low else -1, max(count, low + 1)
    # Follows the links back from the end of the longest subsequence, and writes it over `tails`.
    for n in range(count - 1, 0, -1):
        tails[n - 1] = before[tails[n]]
    return _without_strays(tails[:count], place_in_a, len(a) - len(b))


@inner_kernel
def _without_strays(anchors: Int32s, place_in_a: Int32s, last_shift: int) -> int:
    """Drops short runs of anchors that lie off the diagonal of their neighbours.

    A phrase that occurs twice makes such a run, if OCR has spoilt a different copy in each version.
    The kept anchors are moved to the front, and their count is returned. A *shift* is a position in
    a less that in b; `last_shift` is that of the versions' ends.
    """
    kept, first, shift_before = 0, 0, 0
    while first < len(anchors):
        shift, stop = place_in_a[anchors[first]] - anchors[first], first + 1
        while stop < len(anchors) and place_in_a[anchors[stop]] - anchors[stop] == shift:
            stop += 1
        shift_after = (
            place_in_a[anchors[stop]] - anchors[stop] if stop < len(anchors) else last_shift
        )
        detour = max(min(shift_before, shift_after) - shift, shift - max(shift_before, shift_after))
        if stop - first > LONGEST_STRAY or detour <= stop - first:
            for n in range(first, stop):
                anchors[kept + n - first] = anchors[n]
            kept, shift_before = kept + stop - first, shift
        first = stop
    return kept


@inner_kernel
def _slot_of(key: np.uint64, slots: Int32s, keys: UInt64s, size: int) -> int:
    """Returns the slot that holds the key, or the empty one where it belongs, by linear probing."""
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
    """Splits the gap of words `i:a_end` and `j:b_end` into differences, by aligning its letters.

    It writes them to `found` from row `count` on, and returns the new count. "gar den" against
    "garden" is one difference with no edits. If a side is empty, or the table would be too large,
    the whole gap is one difference.
    """
    bounds = versions.letter_bounds
    a, b = versions.letters[bounds[i] : bounds[a_end]], versions.letters[bounds[j] : bounds[b_end]]
    a_starts_word, b_starts_word, width = (
        versions.starts_word[bounds[i] :],
        versions.starts_word[bounds[j] :],
        len(b) + 1,
    )
    is_aligned = len(a) > 0 and len(b) > 0 and (len(a) + 1) * width <= MOST_CELLS
    if is_aligned:
        _fill_costs(a, b, a_starts_word, b_starts_word, costs)
    x, y, edits, a_word, b_word = 0, 0, 0, i, j
    while x < len(a) or y < len(b):
        if is_aligned:
            here = x * width + y
            # Undoes this cell's bonus, to see which step its cost came from.
            cost = costs[here] + (a_starts_word[x] & b_starts_word[y])
            if (
                x < len(a)
                and y < len(b)
                and cost == costs[here + width + 1] + EDIT_COST * (a[x] != b[y])
            ):
                in_a, in_b = 1, 1
                edits += a[x] != b[y]
            else:
                in_a = 1 if x < len(a) and cost == costs[here + width] + EDIT_COST else 0
                in_b, edits = 1 - in_a, edits + 1
            x, y = x + in_a, y + in_b
            a_word, b_word = a_word + in_a * a_starts_word[x], b_word + in_b * b_starts_word[y]
        else:
            x, y, a_word, b_word, edits = len(a), len(b), a_end, b_end, max(len(a), len(b))
        if a_starts_word[x] and b_starts_word[y]:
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
def _fill_costs(
    a: Records, b: Records, a_starts_word: Records, b_starts_word: Records, costs: Int32s
) -> None:
    """Fills `costs` with the edit distance from each pair of letter positions to the end.

    It works backwards, so that the best path can then be read forwards.
    """
    width = len(b) + 1
    last = costs[len(a) * width :]
    last[len(b)] = 0
    for y in range(len(b) - 1, -1, -1):
        last[y] = last[y + 1] + EDIT_COST - b_starts_word[y]
    for x in range(len(a) - 1, -1, -1):
        row, below, letter, starts_word = (
            costs[x * width :],
            costs[(x + 1) * width :],
            a[x],
            a_starts_word[x],
        )
        cost = row[len(b)] = below[len(b)] + EDIT_COST - starts_word
        for y in range(len(b) - 1, -1, -1):
            at = unsigned(y)
            paired = below[unsigned(y + 1)] + EDIT_COST * (letter != b[at])
            cost = min(min(paired, below[at] + EDIT_COST), cost + EDIT_COST) - (
                starts_word & b_starts_word[at]
            )
            row[at] = cost


@inner_kernel
def _least(counts: Int32s) -> int:
    """Returns the minimum, or 0 of an empty array."""
    least = counts[0] if len(counts) else 0
    for count in counts:
        least = min(least, count)
    return int(least)
