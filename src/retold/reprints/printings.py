"""Finds where each printing starts and ends on its page, from the passages that touch the page.

A cut or a rewritten paragraph breaks what two pages share into several passages, so those are
first joined into a *chain*. Chains that overlap on a page are one printing. But two articles may
stand side by side on several pages, so a stretch is divided where enough chains keep to each side.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, bounds_of, concatenated, concatenated_ranges
from retold.model.spans import Spans, union
from retold.passages.records import set_sides, shorter_side, sides_of, swap_sides

_SIDES = [(f"{side}{end}", "i4") for side in "ab" for end in ("", "_start", "_end")]
CHAIN = np.dtype([*_SIDES, ("words", "i4"), ("longest", "i4")])
"""Its sides, the words of all its passages, and those of the longest."""

_LONGEST_QUOTATION, _QUOTATIONS_IN_A_TEXT = 50, 5
_LEAST_REACH, _MOST_REACH = 15, 300
"""In words. Between these, a chain reaches as far for the next as it has words in common."""
_ROUNDS = 3
_OVERSHOOT = 15
"""A passage may run this far into the next article."""
_LEAST_BETWEEN = 50
"""Two articles that are further apart have a third text between them."""
_TOGETHER_FOR_ONE_APART = 3.0
_LEAST_DEPTH = 0.5
_SHORTEST_ARTICLE = 60
"""A shorter part needs more reprints of its own, since it may be a stock phrase."""


def chains_of(passages: Records, min_words: int, known: Spans | None = None) -> Records:
    """CHAIN records. With `known` printings, each lies in one of them on either side.

    One of its passages has `min_words`, since a few stock phrases would soon add up to that.
    """
    rows = np.empty(len(passages), CHAIN)
    set_sides(rows, sides_of(passages))
    rows["words"] = rows["longest"] = shorter_side(rows)
    if known is None:
        for _ in range(_ROUNDS):
            rows = _joined(rows, _neighbourhoods(rows))
    else:
        rows = swap_sides(_divided(swap_sides(_divided(rows, known)), known))
        rows["words"] = rows["longest"] = shorter_side(rows)
        own = printings_of(rows, known)
        # A long text may have a quotation in several places.
        apart = is_quoted(own, known).any(axis=0)
        rows = concatenated([rows[apart], _joined(rows[~apart], own[:, ~apart])])
    long_enough: Records = rows[rows["longest"] >= min_words]
    return long_enough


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
        numbers.append(_at(union(pair, starts, ends), pair, starts))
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


def printings_among(chains: Records, owned: Flags) -> Spans:
    """Disjoint spans in order. `owned` has two rows, and marks all sides in some documents."""
    sides = sides_of(chains).only(owned.ravel())
    if not len(sides.group):
        return sides
    stretches = union(*sides)
    # A page that has text from both ends of a stretch speaks against dividing it.
    partners = np.concatenate([chains["b"], chains["a"]])[owned.ravel()]
    order = np.argsort(key := _at(stretches, sides.group, sides.start) << 32 | partners)
    firsts = np.flatnonzero(np.diff(key[order], prepend=-1))
    starts = np.minimum.reduceat(sides.start[order], firsts)
    ends = np.maximum.reduceat(sides.end[order], firsts)
    bounds = bounds_of(np.bincount(key[order[firsts]] >> 32))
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
    widths = np.array([left_end - starts.min(), ends.max() - right_start])
    words = bounds_of(lengths[by_end])[ended], lengths.sum() - bounds_of(lengths[by_start])[begun]
    left, right = words / np.maximum(widths, _SHORTEST_ARTICLE)
    apart = _TOGETHER_FOR_ONE_APART * np.sqrt(left * right)
    apart[np.minimum(left, right) < _LEAST_DEPTH] = 0
    crossing = begun - ended
    margin = np.where(crossing, apart - crossing, np.inf)
    # A short side may lie wholly within the overshoot of a long one.
    margin[2 * (left_end - right_start) > widths.min(axis=0)] = -1
    if margin[best := margin.argmax()] < 0:
        return []
    first, last = int(left_end[best]), int(right_start[best])
    return [first, last] if last - first >= _LEAST_BETWEEN else [(first + last) // 2]
