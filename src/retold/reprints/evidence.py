"""Weighs what speaks against each candidate as a printing's parent.

Where the printing differs from all candidates, it says nothing. Where it differs from one and
agrees with another, there are two cases. If that other is the earlier, the candidate has made a
change which the printing would have had to *undo*, and editors seldom do. If it is the later, the
candidate only *lacks* a reading, which a lost printing in between would explain.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records, bounds_of
from retold.reprints.chains import LONGEST_QUOTATION, QUOTATIONS_IN_A_TEXT
from retold.reprints.changes import changes_of, real
from retold.reprints.versions import Versions
from retold.runtime.kernel import inner_kernel, kernel

CANDIDATE = np.dtype(
    [
        ("child", "i8"),
        ("parent", "i8"),
        ("changes", "i4"),
        ("shared", "i4"),
        ("undone", "f4"),
        ("lacked", "f4"),
    ]
)
A_FURTHER_WORD = 0.25
"""Of a change, which counts 1 for its first."""
BLUR = 2
"""In half words. Two alignments may put the same change at neighbouring places."""
_OF_A_BRIEF_TEXT, _OF_A_REVISION = 0.5, 0.15
"""The least share of the shorter printing that a parent and its child have in common."""


class Pairs(NamedTuple):
    """Of versions: by child, and then by the end of the parent's period."""

    child: Int64s
    parent: Int64s
    time: Floats


def weigh(versions: Versions, pairs: Pairs) -> Records:
    """CANDIDATE records."""
    changes, _ = changes_of(versions, pairs.parent, pairs.child)
    rows = np.zeros(len(pairs.child), CANDIDATE)
    rows["child"], rows["parent"] = pairs.child, pairs.parent
    made = real(changes)
    rows["changes"] = np.bincount(made["pair"], minlength=len(rows))
    changed = np.bincount(made["pair"], made["b_end"] - made["b_start"], len(rows))
    rows["shared"] = (versions.stops - versions.firsts)[pairs.child] - changed
    rows["undone"], rows["lacked"] = objections(changes, pairs, versions.bounds)
    return rows


def share_enough(shared: Records, child_words: Int64s, parent_words: Int64s) -> Flags:
    """Whether each candidate has enough in common with the child to be its parent.

    Two printings may be in one family only through a third, or through a formula. So what is no
    longer than a quotation must be much of both, while a revision may keep less.
    """
    shorter = np.minimum(child_words, parent_words)
    return np.where(
        shared < LONGEST_QUOTATION,
        (shared >= _OF_A_BRIEF_TEXT * shorter) & (QUOTATIONS_IN_A_TEXT * shared >= child_words),
        shared >= _OF_A_REVISION * shorter,
    )


def objections(changes: Records, pairs: Pairs, word_bounds: Int64s) -> Floats:
    """Two rows: for each pair, the changes undone and the readings lacked."""
    totals = np.zeros((2, len(pairs.child)))
    bounds = bounds_of(np.bincount(changes["pair"], minlength=len(pairs.child)))
    children = np.flatnonzero(np.diff(pairs.child, prepend=-1, append=-1))
    scratch = np.empty((3, 2 * np.diff(word_bounds).max() + 2 * BLUR + 1), np.float32)
    _add_up(changes, bounds, children, pairs, word_bounds, scratch, totals)
    return totals


@kernel
def _add_up(
    changes: Records,
    bounds: Int64s,
    children: Int64s,
    pairs: Pairs,
    word_bounds: Int64s,
    scratch: Floats,
    totals: Floats,
) -> None:
    """By half word of the child, `of_all` and `of_earlier` hold the least chance that one of those
    candidates has a change there."""
    for group in range(len(children) - 1):
        first, stop = children[group], children[group + 1]
        origin = word_bounds[pairs.child[first]]
        size = 2 * (word_bounds[pairs.child[first] + 1] - origin) + 2 * BLUR + 1
        of_all, of_earlier, own = scratch[0, :size], scratch[1, :size], scratch[2, :size]
        of_all[:], of_earlier[:], earlier = 1, 1, first
        for pair in range(first, stop):
            _lower(of_all, changes[bounds[pair] : bounds[pair + 1]], origin, own)
        for pair in range(first, stop):
            while pairs.time[earlier] < pairs.time[pair]:
                _lower(of_earlier, changes[bounds[earlier] : bounds[earlier + 1]], origin, own)
                earlier += 1
            for change in changes[bounds[pair] : bounds[pair + 1]]:
                start, end = _half_words(change, origin)
                further = max(change["b_end"] - change["b_start"] - 1, 0)
                weight, chance = (1 + A_FURTHER_WORD * further) / (end - start), change["chance"]
                for place in range(start, end):
                    totals[0, pair] += weight * max(chance - of_earlier[place], 0) ** 2
                    totals[1, pair] += weight * max(
                        min(chance, of_earlier[place]) - of_all[place], 0
                    )


@inner_kernel
def _half_words(change: Records, origin: int) -> tuple[int, int]:
    """Even places lie between words, where a cut is."""
    start, end = 2 * (change["b_start"] - origin) + BLUR, 2 * (change["b_end"] - origin) + BLUR
    return (int(start), int(end) + 1) if start == end else (int(start) + 1, int(end))


@inner_kernel
def _lower(least: Floats, changes: Records, origin: int, own: Floats) -> None:
    own[:] = 0
    for change in changes:
        start, end = _half_words(change, origin)
        for place in range(start - BLUR, end + BLUR):
            own[place] = max(own[place], change["chance"])
    for place in range(len(least)):
        least[place] = min(least[place], own[place])
