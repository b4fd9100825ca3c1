"""Finds where each printing starts and ends on its page.

Chains that overlap on a page form a *stretch*, which is usually one printing. But two articles may
stand side by side on several pages, so a stretch is cut where enough chains keep to each side.
"""

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, bounds_of, concatenated, sorted_distinct
from retold.model.spans import Spans, union
from retold.passages.records import sides_of, swap_sides
from retold.reprints.chains import (
    LOW_HALF,
    OVERSHOOT,
    SHORTEST_ARTICLE,
    joined,
    pieces_of,
    printing_at,
)

_LEAST_BETWEEN = 50
"""Two articles that are so many words apart have a third text between them."""
_CROSSINGS_PER_DEPTH = 3.0
"""How many chains across a cut are outweighed by one on each side of it."""
_LEAST_DEPTH = 0.5
_SWAPPED_WEIGHT = 2
"""A side counts so many times if the other page has it and its neighbour in the other order.

A text found alone may be an extract, but two that change places are most likely two articles.
"""


def printings_among(chains: Records, owned: Flags, by_page: bool) -> Spans:
    """Returns the printings that the chains show in some documents, as disjoint spans in order.

    `owned` has a row for sides a and one for sides b, and flags all the sides in those documents.
    `by_page` takes all that another page shares with a stretch as one text, as in a revision.
    """
    sides = sides_of(chains).only(owned.ravel())
    stretches = union(*sides)
    stretch = printing_at(stretches, sides.group, sides.start)
    weights = np.ones(len(stretch), np.int64)
    if by_page:
        chains = concatenated([chains[owned[0]], swap_sides(chains[owned[1]])])
        sides = sides_of(chains := joined(chains, np.array([stretch, chains["b"]])))
        sides = Spans(*(column[: len(chains)] for column in sides))
        stretch = printing_at(stretches, sides.group, sides.start)
        weights = np.where(_are_swapped(sides, stretch, chains["b"]), _SWAPPED_WEIGHT, 1)
    # From here on a position has its document in the high 32 bits, so that all documents are
    # handled as one line. `lefts` and `rights` are the edges of the stretches.
    starts, ends = (sides.group << 32 | x for x in sides[1:])
    lefts, rights = (stretches.group << 32 | x for x in stretches[1:])
    while len(cuts := _best_cuts(lefts, starts, ends, weights)):
        lefts, rights = (np.sort(np.append(x, cuts)) for x in (lefts, rights))
        pieces = Spans(lefts >> 32, lefts & LOW_HALF, rights & LOW_HALF)
        side, piece, starts, ends = pieces_of(
            Spans(starts >> 32, starts & LOW_HALF, ends & LOW_HALF), pieces
        )
        # Only the stretches that have just been cut need another look.
        is_new = np.isin(lefts, cuts) | np.isin(rights, cuts)
        starts, ends = ((pieces.group[piece] << 32 | x)[is_new[piece]] for x in (starts, ends))
        weights = weights[side[is_new[piece]]]
    return Spans(lefts >> 32, lefts & LOW_HALF, rights & LOW_HALF)


def _are_swapped(sides: Spans, stretch: Int64s, others: Int64s) -> Flags:
    """Flags the sides as long as an article, where their other page has several in the stretch.

    Once chains are joined by page, only a swap leaves several.
    """
    is_swapped: Flags = sides.end - sides.start >= SHORTEST_ARTICLE
    keys = (stretch << 32 | others)[is_swapped]
    _, pair, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_swapped[np.flatnonzero(is_swapped)] = counts[pair] > 1
    return is_swapped


def _best_cuts(lefts: Int64s, starts: Int64s, ends: Int64s, weights: Int64s) -> Int64s:
    """Returns the best cut in each stretch, if any; or two, around a text between two articles.

    `lefts` are where the stretches start, and `starts` and `ends` are the chains' sides. All have
    their document in the high bits.

    The sides that keep to the left or the right of a cut count by their *depth*: how many times
    over they cover that part, each by its weight. So a few quotations do not divide a book,
    while reprints of each article do divide a page. The sides that cross the cut count against it.
    """
    lengths = ends - starts
    # Sides are shortened at both ends, so that one that overshoots does not count as crossing.
    slack = np.minimum(OVERSHOOT, lengths // 4)
    inner_starts, inner_ends = starts + slack, ends - slack
    by_end, by_start = np.argsort(inner_ends), np.argsort(inner_starts)
    bounds = np.append(inner_starts[by_start].searchsorted(lefts), len(starts))
    # A cut is tried where each side ends. The sides before `ended`, in the order of their ends, lie
    # to its left. Those from `begun` on, in the order of their starts, lie to its right. So `begun
    # - ended` sides cross it.
    places = sorted_distinct(inner_ends)
    stretch = lefts.searchsorted(places) - 1
    ended = inner_ends[by_end].searchsorted(places, "right")
    begun = inner_starts[by_start].searchsorted(places)
    has_right = begun < bounds[stretch + 1]
    stretch, ended, begun = stretch[has_right], ended[has_right], begun[has_right]
    first, stop = bounds[stretch], bounds[stretch + 1]

    # Running extremes give how far each group of sides extends, and running sums give its words.
    reach = np.maximum.accumulate(ends[by_end])
    opening = np.minimum.accumulate(starts[by_start][::-1])[::-1]
    left_end, right_start = reach[ended - 1], opening[begun]
    widths = np.array([left_end - opening[first], reach[stop - 1] - right_start])
    before, after = (bounds_of((weights * lengths)[order]) for order in (by_end, by_start))
    words = np.array([before[ended] - before[first], after[stop] - after[begun]])
    left_depth, right_depth = words / np.maximum(widths, SHORTEST_ARTICLE)
    support = _CROSSINGS_PER_DEPTH * np.sqrt(left_depth * right_depth)
    support[np.minimum(left_depth, right_depth) < _LEAST_DEPTH] = 0
    margin = np.where(begun > ended, support - (begun - ended), np.inf)
    # A short side may lie wholly within the overshoot of a long one.
    margin[2 * (left_end - right_start) > widths.min(axis=0)] = -1

    order = np.lexsort((-margin, stretch))
    best = order[(np.diff(stretch[order], prepend=-1) > 0) & (margin[order] >= 0)]
    left_end, right_start = left_end[best], right_start[best]
    is_wide = right_start - left_end >= _LEAST_BETWEEN
    middle = left_end + (right_start - left_end) // 2
    return np.concatenate([left_end[is_wide], right_start[is_wide], middle[~is_wide]])
