"""Finds where each printing starts and ends on its page.

Chains that overlap on a page are one printing. But two articles may stand side by side on several
pages, so a stretch is divided where enough chains keep to each side.
"""

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, bounds_of, concatenated
from retold.model.spans import Spans, union
from retold.passages.records import sides_of, swap_sides
from retold.reprints.chains import (
    OVERSHOOT,
    PLACE,
    SHORTEST_ARTICLE,
    joined,
    pieces_of,
    printing_at,
)

_LEAST_BETWEEN = 50
"""Two articles that are further apart have a third text between them."""
_TOGETHER_FOR_ONE_APART = 3.0
_LEAST_DEPTH = 0.5


def printings_among(chains: Records, owned: Flags, by_page: bool) -> Spans:
    """Disjoint spans in order. `owned` has two rows, and marks all sides in some documents.

    `by_page` takes all that another page shares with a stretch for one text, as in a revision.
    """
    sides = sides_of(chains).only(owned.ravel())
    stretches = union(*sides)
    stretch = printing_at(stretches, sides.group, sides.start)
    if by_page:
        chains = concatenated([chains[owned[0]], swap_sides(chains[owned[1]])])
        sides = sides_of(chains := joined(chains, np.array([stretch, chains["b"]])))
        sides = Spans(*(column[: len(chains)] for column in sides))
    starts, ends = (sides.group << 32 | x for x in sides[1:])
    lefts, rights = (stretches.group << 32 | x for x in stretches[1:])
    while len(cuts := _best_cuts(lefts, starts, ends)):
        lefts, rights = (np.sort(np.append(x, cuts)) for x in (lefts, rights))
        pieces = Spans(lefts >> 32, lefts & PLACE, rights & PLACE)
        _, own, starts, ends = pieces_of(Spans(starts >> 32, starts & PLACE, ends & PLACE), pieces)
        # The other stretches are settled.
        is_new = np.isin(lefts, cuts) | np.isin(rights, cuts)
        starts, ends = ((pieces.group[own] << 32 | x)[is_new[own]] for x in (starts, ends))
    return Spans(lefts >> 32, lefts & PLACE, rights & PLACE)


def _best_cuts(lefts: Int64s, starts: Int64s, ends: Int64s) -> Int64s:
    """For each stretch none, one, or two around a text that lies between two articles.

    Sides that keep to the left or right of a place count by how deep they cover that part. So a
    few quotations do not divide a book, and reprints of each article do divide a page. All places
    have their document in the high bits.
    """
    lengths = ends - starts
    slack = np.minimum(OVERSHOOT, lengths // 4)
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
    left, right = words / np.maximum(widths, SHORTEST_ARTICLE)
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
