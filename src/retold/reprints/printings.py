"""Finds where each printing starts and ends on its page, from the passages that touch the page.

A cut or a rewritten paragraph breaks what two pages share into several passages, so those are
first joined into a *chain*. Chains that overlap on a page are one printing. But two articles may
stand side by side on several pages, so a stretch is divided where enough chains keep to each side.
"""

import numpy as np

from retold.model.arrays import (
    Flags,
    Int64s,
    Records,
    bounds_of,
    concatenated,
    concatenated_ranges,
    partition,
)
from retold.model.spans import Spans, union
from retold.passages.records import set_sides, shorter_side, sides_of, swap_sides
from retold.store.segment_list import SegmentList

_SIDES = [(f"{side}{end}", "i4") for side in "ab" for end in ("", "_start", "_end")]
CHAIN = np.dtype([*_SIDES, ("words", "i4"), ("longest", "i4")])
"""Its sides, the words of all its passages, and those of the longest."""

_LONGEST_QUOTATION, _QUOTATIONS_IN_A_TEXT = 50, 5
_LEAST_REACH, _MOST_REACH = 15, 300
"""In words. Between these, a chain reaches as far for the next as it has words in common."""
_ROUNDS = 3
_BY_CHANCE = 0.01
_WORDS_A_READ = 200_000
_PLACE = 0xFFFFFFFF
_OVERSHOOT = 15
"""A passage may run this far into the next article."""
_LEAST_BETWEEN = 50
"""Two articles that are further apart have a third text between them."""
_TOGETHER_FOR_ONE_APART = 3.0
_LEAST_DEPTH = 0.5
_SHORTEST_ARTICLE = 60
"""A shorter part needs more reprints of its own, since it may be a stock phrase."""


def chains_of(passages: Records, min_words: int) -> Records:
    """CHAIN records. One passage in each has `min_words`: stock phrases would soon add up to it."""
    rows = _unjoined(passages)
    for _ in range(_ROUNDS):
        rows = _joined(rows, _neighbourhoods(rows))
    return rows.compress(rows["longest"] >= min_words)


def chains_within(
    passages: Records, min_words: int, known: Spans, segments: SegmentList
) -> Records:
    """As `chains_of`, where each lies in one of the `known` printings on either side."""
    parts = swap_sides(_divided(swap_sides(_divided(_unjoined(passages), known)), known))
    # The aligner may have joined two articles that stand in the other order on the other page.
    is_sound = shorter_side(parts) >= parts["words"] - _OVERSHOOT
    is_sound[~is_sound] = _share_phrases(parts[~is_sound], segments)
    rows = _unjoined(parts[is_sound])
    own = printings_of(rows, known)
    # A long text may have a quotation in several places.
    apart = is_quoted(own, known).any(axis=0)
    rows = concatenated([rows[apart], _joined(rows[~apart], own[:, ~apart])])
    return rows.compress(rows["longest"] >= min_words)


def _unjoined(passages: Records) -> Records:
    rows = np.empty(len(passages), CHAIN)
    set_sides(rows, sides_of(passages))
    rows["words"] = rows["longest"] = shorter_side(rows)
    return rows


def _share_phrases(rows: Records, segments: SegmentList) -> Flags:
    """Whether the two sides have more runs of three words in common than chance would give."""
    counts, lengths = np.zeros(len(rows), np.int64), shorter_side(rows)
    for some in partition(lengths, _WORDS_A_READ):
        sides = sides_of(rows[some.start : some.stop])
        words, bounds = segments.words(sides), bounds_of(sides.end - sides.start)
        phrases = words[:-2] + 3 * words[1:-1] + 7 * words[2:]
        for a, row in enumerate(some):
            one, other = (phrases[bounds[n] : bounds[n + 1]] for n in (a, a + len(some)))
            counts[row] = len(np.intersect1d(one, other))
    return counts > 1 + _BY_CHANCE * lengths


def is_quoted(own: Int64s, printings: Spans) -> Records:
    """For both sides of chains, whether the other side's printing is only a quotation from it."""
    lengths = printings.end[own] - printings.start[own]
    other = lengths[::-1]
    return (other < _LONGEST_QUOTATION) & (_QUOTATIONS_IN_A_TEXT * other < lengths)


def _neighbourhoods(rows: Records) -> Int64s:
    """For sides a and for sides b, a number that those of one pair share if they are in reach."""
    pair = np.unique(rows["a"].astype(np.int64) << 32 | rows["b"], return_inverse=True)[1]
    reach, numbers = np.minimum(_LEAST_REACH + rows["words"], _MOST_REACH), []
    for side in "ab":
        starts, ends = np.maximum(rows[f"{side}_start"] - reach, 0), rows[f"{side}_end"] + reach
        numbers.append(printing_at(union(pair, starts, ends), pair, starts))
    return np.array(numbers)


def _joined(rows: Records, keys: Int64s) -> Records:
    """A row for all that have the same two keys."""
    order = np.argsort(key := keys[0] << 32 | keys[1])
    rows, firsts = rows[order], np.flatnonzero(np.diff(key[order], prepend=-1))
    chains: Records = rows[firsts]
    for side in "ab":
        chains[f"{side}_start"] = np.minimum.reduceat(rows[f"{side}_start"], firsts)
        chains[f"{side}_end"] = np.maximum.reduceat(rows[f"{side}_end"], firsts)
    chains["words"] = np.add.reduceat(rows["words"], firsts)
    chains["longest"] = np.maximum.reduceat(rows["longest"], firsts)
    return chains


def printings_of(chains: Records, printings: Spans) -> Int64s:
    """For sides a and for sides b, the printing that holds the middle of each."""
    sides = sides_of(chains)
    return printing_at(printings, sides.group, (sides.start + sides.end) // 2).reshape(2, -1)


def printing_at(printings: Spans, documents: Records, places: Records) -> Int64s:
    """The last printing to start at each place or before it."""
    starts = printings.group << 32 | printings.start
    return np.maximum(
        starts.searchsorted(documents.astype(np.int64) << 32 | places, "right") - 1, 0
    )


def _pieces(sides: Spans, printings: Spans) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """What of the sides lies in printings: for each piece its side, printing, start and end."""
    first, last = (printing_at(printings, sides.group, x) for x in (sides.start, sides.end - 1))
    counts = last - first + 1 if len(printings.group) else 0 * first
    side, own = np.arange(len(first)).repeat(counts), concatenated_ranges(first, counts)
    starts, ends = np.clip(
        [sides.start[side], sides.end[side]], printings.start[own], printings.end[own]
    )
    is_inside = ends - starts > np.minimum(_OVERSHOOT, (sides.end - sides.start)[side] // 2)
    is_inside &= printings.group[own] == sides.group[side]
    return side[is_inside], own[is_inside], starts[is_inside], ends[is_inside]


def _divided(rows: Records, printings: Spans) -> Records:
    """The parts of the rows whose side a lies in a printing. Side b is divided in proportion."""
    row, _, starts, ends = _pieces(Spans(rows["a"], rows["a_start"], rows["a_end"]), printings)
    parts = rows[row]
    scale = (parts["b_end"] - parts["b_start"]) / (parts["a_end"] - parts["a_start"])
    moved = np.rint((np.array([starts, ends]) - parts["a_start"]) * scale)
    parts["b_start"], parts["b_end"] = parts["b_start"] + moved
    parts["a_start"], parts["a_end"] = starts, ends
    return parts.compress(parts["b_end"] > parts["b_start"])


def printings_among(chains: Records, owned: Flags, by_page: bool) -> Spans:
    """Disjoint spans in order. `owned` has two rows, and marks all sides in some documents.

    `by_page` takes all that another page shares with a stretch for one text, as it is in a revision.
    """
    sides = sides_of(chains).only(owned.ravel())
    stretches = union(*sides)
    stretch = printing_at(stretches, sides.group, sides.start)
    if by_page:
        chains = concatenated([chains[owned[0]], swap_sides(chains[owned[1]])])
        sides = sides_of(chains := _joined(chains, np.array([stretch, chains["b"]])))
        sides = Spans(*(column[: len(chains)] for column in sides))
    starts, ends = (sides.group << 32 | x for x in sides[1:])
    lefts, rights = (stretches.group << 32 | x for x in stretches[1:])
    while len(cuts := _best_cuts(lefts, starts, ends)):
        lefts, rights = (np.sort(np.append(x, cuts)) for x in (lefts, rights))
        pieces = Spans(lefts >> 32, lefts & _PLACE, rights & _PLACE)
        _, own, starts, ends = _pieces(Spans(starts >> 32, starts & _PLACE, ends & _PLACE), pieces)
        # The other stretches are settled.
        is_new = np.isin(lefts, cuts) | np.isin(rights, cuts)
        starts, ends = ((pieces.group[own] << 32 | x)[is_new[own]] for x in (starts, ends))
    return Spans(lefts >> 32, lefts & _PLACE, rights & _PLACE)


def _best_cuts(lefts: Int64s, starts: Int64s, ends: Int64s) -> Int64s:
    """For each stretch none, one, or two around a text that lies between two articles.

    Sides that keep to the left or right of a place count by how deep they cover that part. So a
    few quotations do not divide a book, and reprints of each article do divide a page. All places
    have their document in the high bits.
    """
    lengths = ends - starts
    slack = np.minimum(_OVERSHOOT, lengths // 4)
    inner_starts, inner_ends = starts + slack, ends - slack
    by_end, by_start = np.argsort(inner_ends), np.argsort(inner_starts)
    bounds = np.append(inner_starts[by_start].searchsorted(lefts), len(starts))
    places = np.unique(inner_ends)
    stretch = lefts.searchsorted(places) - 1
    ended = inner_ends[by_end].searchsorted(places, "right")
    begun = inner_starts[by_start].searchsorted(places)
    has_right = begun < bounds[stretch + 1]
    stretch, ended, begun = stretch[has_right], ended[has_right], begun[has_right]
    first, stop = bounds[stretch], bounds[stretch + 1]

    reach = np.maximum.accumulate(ends[by_end])
    opening = np.minimum.accumulate(starts[by_start][::-1])[::-1]
    left_end, right_start = reach[ended - 1], opening[begun]
    widths = np.array([left_end - opening[first], reach[stop - 1] - right_start])
    before, after = bounds_of(lengths[by_end]), bounds_of(lengths[by_start])
    words = np.array([before[ended] - before[first], after[stop] - after[begun]])
    left, right = words / np.maximum(widths, _SHORTEST_ARTICLE)
    apart = _TOGETHER_FOR_ONE_APART * np.sqrt(left * right)
    apart[np.minimum(left, right) < _LEAST_DEPTH] = 0
    margin = np.where(begun > ended, apart - (begun - ended), np.inf)
    # A short side may lie wholly within the overshoot of a long one.
    margin[2 * (left_end - right_start) > widths.min(axis=0)] = -1

    order = np.lexsort((-margin, stretch))
    best = order[(np.diff(stretch[order], prepend=-1) > 0) & (margin[order] >= 0)]
    left_end, right_start = left_end[best], right_start[best]
    is_wide = right_start - left_end >= _LEAST_BETWEEN
    middle = left_end + (right_start - left_end) // 2
    return np.concatenate([left_end[is_wide], right_start[is_wide], middle[~is_wide]])
