"""Finds where each printing starts and ends on its page, from the passages that touch the page.

A cut or a rewritten paragraph breaks what two pages share into several passages, so those are
first joined into a *chain*. Chains that overlap on a page are one printing. But two articles may
stand side by side on several pages, so a stretch is divided where enough chains keep to each side.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, concatenated_ranges
from retold.model.spans import Spans, union
from retold.passages.records import set_sides, shorter_side, sides_of, swap_sides

CHAIN = np.dtype([(f"{side}{end}", "i4") for side in "ab" for end in ("", "_start", "_end")])

# In words. A rewriting leaves a gap on both sides, and a cut on one.
_WIDEST_REWRITING, _WIDEST_CUT, _NO_GAP = 200, 1000, 30
_GAP_A_WORD = 10
"""A stock phrase does not reach far for another passage."""
_OVERSHOOT = 15
"""A passage may run this far into the next article."""
_LEAST_BETWEEN = 50
"""Two articles that are further apart have a third text between them."""
_TOGETHER_FOR_ONE_APART = 3.0
_LEAST_DEPTH = 0.5


def chains_of(passages: Records, min_words: int, known: Spans | None = None) -> Records:
    """CHAIN records. With `known` printings, each lies in one of them on either side."""
    rows = np.empty(len(passages), CHAIN)
    set_sides(rows, sides_of(passages))
    if known is None:
        a, b = rows["a"], rows["b"]
    else:
        rows = swap_sides(_divided(swap_sides(_divided(rows, known)), known))
        a, b = printings_of(rows, known)
    if not len(rows):
        return rows
    order = np.lexsort((rows["b_start"], rows["a_start"], b, a))
    rows, a, b = rows[order], a[order], b[order]
    words, before, after = shorter_side(rows), rows[:-1], rows[1:]
    gaps = [
        np.maximum(after[start] - before[end], before[start] - after[end])
        for start, end in (("a_start", "a_end"), ("b_start", "b_end"))
    ]
    widest = np.where(np.minimum(*gaps) <= _NO_GAP, _WIDEST_CUT, _WIDEST_REWRITING)
    widest = np.minimum(widest, _GAP_A_WORD * np.minimum(words[:-1], words[1:]))
    is_near = (np.maximum(*gaps) <= widest) | (known is not None)
    firsts = np.flatnonzero(np.append(True, ~is_near | (a[1:] != a[:-1]) | (b[1:] != b[:-1])))
    chains = rows[firsts]
    for side in "ab":
        chains[f"{side}_start"] = np.minimum.reduceat(rows[f"{side}_start"], firsts)
        chains[f"{side}_end"] = np.maximum.reduceat(rows[f"{side}_end"], firsts)
    long_enough: Records = chains[np.add.reduceat(words, firsts) >= min_words]
    return long_enough


def printings_of(chains: Records, printings: Spans) -> Int64s:
    """For sides a and for sides b, the printing that holds the middle of each."""
    sides = sides_of(chains)
    return _at(printings, sides.group, (sides.start + sides.end) // 2).reshape(2, -1)


def _at(printings: Spans, documents: Records, places: Records) -> Int64s:
    """The last printing to start at each place or before it."""
    starts = printings.group << 32 | printings.start
    return np.maximum(
        starts.searchsorted(documents.astype(np.int64) << 32 | places, "right") - 1, 0
    )


def _divided(rows: Records, printings: Spans) -> Records:
    """The parts of the rows whose side a lies in a printing. Side b is divided in proportion."""
    if not len(printings.group):
        return rows[:0]
    first, last = (_at(printings, rows["a"], x) for x in (rows["a_start"], rows["a_end"] - 1))
    own, whole = concatenated_ranges(first, last - first + 1), rows.repeat(last - first + 1)
    parts, length = whole.copy(), whole["a_end"] - whole["a_start"]
    scale = (whole["b_end"] - whole["b_start"]) / length
    for end in ("start", "end"):
        parts[f"a_{end}"] = np.clip(whole[f"a_{end}"], printings.start[own], printings.end[own])
        parts[f"b_{end}"] = whole["b_start"] + np.rint(
            (parts[f"a_{end}"] - whole["a_start"]) * scale
        )
    is_inside = parts["a_end"] - parts["a_start"] > np.minimum(_OVERSHOOT, length // 2)
    is_inside &= (printings.group[own] == whole["a"]) & (parts["b_end"] > parts["b_start"])
    inside: Records = parts[is_inside]
    return inside


def printings_among(sides: Spans) -> Spans:
    """Disjoint spans in order, from all the sides of chains that lie in some documents."""
    if not len(sides.group):
        return sides
    stretches = union(*sides)
    order = np.argsort(sides.group << 32 | sides.start)
    documents, starts, ends = (column[order] for column in sides)
    bounds = bounds_of(np.bincount(_at(stretches, documents, starts)))
    inner_starts, inner_ends = _inner(starts, ends)
    last_start = np.maximum.reduceat(inner_starts, bounds[:-1])
    cuts = [np.empty(0, np.int64)]
    for n in np.flatnonzero(np.minimum.reduceat(inner_ends, bounds[:-1]) <= last_start).tolist():
        own = slice(bounds[n], bounds[n + 1])
        cuts.append(stretches.group[n] << 32 | np.fromiter(_cuts(starts[own], ends[own]), np.int64))
    lefts, rights = (
        np.sort(np.concatenate([stretches.group << 32 | x, *cuts])) for x in stretches[1:]
    )
    return Spans(lefts >> 32, lefts & 0xFFFFFFFF, rights & 0xFFFFFFFF)


def _inner(starts: Int64s, ends: Int64s) -> tuple[Int64s, Int64s]:
    slack = np.minimum(_OVERSHOOT, (ends - starts) // 4)
    return starts + slack, ends - slack


def _cuts(starts: Int64s, ends: Int64s) -> Iterator[int]:
    """Where to divide the stretch that these sides cover."""
    waiting = [(starts, ends)]
    while waiting:
        starts, ends = waiting.pop()
        if len(starts) and (cuts := _best_cut(starts, ends)):
            yield from cuts
            for left, right in pairwise([starts.min(), *cuts, ends.max()]):
                lefts, rights = np.clip([starts, ends], left, right)
                is_inside = rights - lefts > np.minimum(_OVERSHOOT, (ends - starts) // 2)
                waiting.append((lefts[is_inside], rights[is_inside]))


def _best_cut(starts: Int64s, ends: Int64s) -> list[int]:
    """None, one, or two around a text that lies between two articles.

    Sides that keep to the left or right of a place count by how deep they cover that part. So a
    few quotations do not divide a book, and reprints of each article do divide a page.
    """
    (inner_starts, inner_ends), lengths = _inner(starts, ends), ends - starts
    by_end, by_start = np.argsort(inner_ends), np.argsort(inner_starts)
    places = np.unique(inner_ends[inner_ends <= inner_starts.max()])
    if not len(places):
        return []
    ended = inner_ends[by_end].searchsorted(places, "right")
    begun = inner_starts[by_start].searchsorted(places)
    left_end = np.maximum.accumulate(ends[by_end])[ended - 1]
    right_start = np.minimum.accumulate(starts[by_start][::-1])[::-1][begun]
    left = bounds_of(lengths[by_end])[ended] / (left_end - starts.min())
    right = (lengths.sum() - bounds_of(lengths[by_start])[begun]) / (ends.max() - right_start)
    crossing = begun - ended
    apart = (
        _TOGETHER_FOR_ONE_APART * np.sqrt(left * right) * (np.minimum(left, right) >= _LEAST_DEPTH)
    )
    best = np.where(crossing, apart - crossing, np.inf).argmax()
    if crossing[best] > apart[best]:
        return []
    first, last = int(left_end[best]), int(right_start[best])
    return [first, last] if last - first >= _LEAST_BETWEEN else [(first + last) // 2]
