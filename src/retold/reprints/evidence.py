"""Weighs the evidence against each candidate for being a printing's parent.

Where the printing differs from all its candidates, that is no evidence. Where it differs from one
and agrees with another, there are two cases. If that other is the earlier, the candidate has made a
change which the printing would have had to *undo*, and editors seldom do. If it is the later, the
candidate only *lacks* a reading, which a lost printing in between would explain.

Positions in the child count in half words, so that a cut, which lies between two words, has one.
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records, bounds_of
from retold.reprints.chains import LEAST_TEXT_TO_QUOTATION, LONGEST_QUOTATION, OVERSHOOT
from retold.reprints.changes import REAL, changes_of, real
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
        ("plain", "i4"),
        ("conflicts", "i4"),
    ]
)
"""A possible parent: its real changes, the child's unchanged words, and the two objections.

`plain` counts the changes that no scanner would make, and `conflicts` those of them where another
candidate agrees with the child.
"""
FURTHER_WORD_WEIGHT = 0.25
"""A change weighs 1 for its first word, and this for each further word."""
BLUR = 2
"""Changes within so many half words coincide, since two alignments may place one differently."""
_PLAIN_LETTERS = 6
"""A change is plain if it adds or removes so many letters. An ending or a misreading has fewer."""
_OF_A_BRIEF_TEXT, _OF_A_REVISION = 0.5, 0.15
"""The least share of the shorter printing that a parent and its child have in common."""


class Pairs(NamedTuple):
    """The pairs of versions to weigh, sorted by child and then by `time`."""

    child: Int64s
    parent: Int64s
    time: Floats
    """The end of the period in which the parent appeared."""


def weigh(versions: Versions, pairs: Pairs) -> Records:
    """Compares each pair, and returns a `CANDIDATE` record for it."""
    changes, _ = changes_of(versions, pairs.parent, pairs.child)
    rows = np.zeros(len(pairs.child), CANDIDATE)
    rows["child"], rows["parent"] = pairs.child, pairs.parent
    made = real(changes)
    rows["changes"] = np.bincount(made["pair"], minlength=len(rows))
    changed = np.bincount(made["pair"], made["b_end"] - made["b_start"], len(rows))
    rows["shared"] = (versions.stops - versions.firsts)[pairs.child] - changed
    is_plain = _are_plain(changes, versions, pairs)
    rows["plain"] = np.bincount(changes["pair"][is_plain], minlength=len(rows))
    totals = objections(changes, is_plain, pairs, versions.bounds)
    rows["undone"], rows["lacked"], rows["conflicts"] = totals
    return rows


def _are_plain(changes: Records, versions: Versions, pairs: Pairs) -> Flags:
    """Flags the changes that neither a scanner nor a misplaced edge of a printing would explain."""
    is_plain: Flags = changes["chance"] > REAL
    letters = []
    for side, version in (("a", pairs.parent), ("b", pairs.child)):
        start, end = changes[f"{side}_start"], changes[f"{side}_end"]
        firsts, stops = (
            edge[version[changes["pair"]]] for edge in (versions.firsts, versions.stops)
        )
        is_plain &= np.minimum(start - firsts, stops - end) >= OVERSHOOT
        letters.append(versions.letter_bounds[end] - versions.letter_bounds[start])
    is_plain &= np.abs(letters[0] - letters[1]) >= _PLAIN_LETTERS
    return is_plain


def share_enough(shared: Records, child_words: Int64s, parent_words: Int64s) -> Flags:
    """Returns whether each candidate has enough in common with the child to be its parent.

    Two printings may be in one family only through a third, or through a formula. So shared text
    that is no longer than a quotation must be a large part of both, while a long revision may keep
    less.
    """
    shorter = np.minimum(child_words, parent_words)
    return np.where(
        shared < LONGEST_QUOTATION,
        (shared >= _OF_A_BRIEF_TEXT * shorter) & (LEAST_TEXT_TO_QUOTATION * shared >= child_words),
        shared >= _OF_A_REVISION * shorter,
    )


def objections(changes: Records, is_plain: Flags, pairs: Pairs, word_bounds: Int64s) -> Floats:
    """Returns three rows: for each pair, its changes undone, readings lacked and conflicts."""
    totals = np.zeros((3, len(pairs.child)))
    bounds = bounds_of(np.bincount(changes["pair"], minlength=len(pairs.child)))
    # Where each child's pairs start, and where the last child's end.
    children = np.flatnonzero(np.diff(pairs.child, prepend=-1, append=-1))
    scratch = np.empty((3, 2 * np.diff(word_bounds).max() + 2 * BLUR + 1), np.float32)
    _sum_objections(changes, is_plain, bounds, children, pairs, word_bounds, scratch, totals)
    return totals


@kernel
def _sum_objections(
    changes: Records,
    is_plain: Flags,
    bounds: Int64s,
    children: Int64s,
    pairs: Pairs,
    word_bounds: Int64s,
    scratch: Floats,
    totals: Floats,
) -> None:
    """Adds each pair's undone changes to `totals[0]`, and its lacked readings to `totals[1]`.

    Say the child reads "walked", and a candidate reads "ran". If an earlier candidate has "walked",
    that adds 1 to the changes undone. If only a later one has, it adds 1 to the readings lacked. If
    none has, it adds nothing. Uncertain changes count in part. A plain change also adds 1 to the
    conflicts in `totals[2]`, if other candidates agree with the child over all of it.

    For each half word of the child, `of_all` and `of_earlier` hold the least probability of a
    change there, among all its candidates and among those earlier than the current one. The cost is
    the child's length for each pair.
    """
    for group in range(len(children) - 1):
        first, stop = children[group], children[group + 1]
        origin = word_bounds[pairs.child[first]]
        size = 2 * (word_bounds[pairs.child[first] + 1] - origin) + 2 * BLUR + 1
        of_all, of_earlier, chances = scratch[0, :size], scratch[1, :size], scratch[2, :size]
        of_all[:], of_earlier[:], earlier = 1, 1, first
        for pair in range(first, stop):
            _take_minimum(of_all, changes[bounds[pair] : bounds[pair + 1]], origin, chances)
        for pair in range(first, stop):
            while pairs.time[earlier] < pairs.time[pair]:
                _take_minimum(
                    of_earlier, changes[bounds[earlier] : bounds[earlier + 1]], origin, chances
                )
                earlier += 1
            for row in range(bounds[pair], bounds[pair + 1]):
                change, conflicts = changes[row], is_plain[row]
                start, end = _half_words(change, origin)
                further = max(change["b_end"] - change["b_start"] - 1, 0)
                weight, chance = (
                    (1 + FURTHER_WORD_WEIGHT * further) / (end - start),
                    change["chance"],
                )
                for place in range(start, end):
                    totals[0, pair] += weight * max(chance - of_earlier[place], 0) ** 2
                    totals[1, pair] += weight * max(
                        min(chance, of_earlier[place]) - of_all[place], 0
                    )
                    conflicts &= of_all[place] == 0
                totals[2, pair] += conflicts


@inner_kernel
def _half_words(change: Records, origin: int) -> tuple[int, int]:
    """Returns the change's range in half words, from `BLUR` before the child's first word.

    Words have the odd positions. A cut has the even one between two words.
    """
    start, end = 2 * (change["b_start"] - origin) + BLUR, 2 * (change["b_end"] - origin) + BLUR
    return (int(start), int(end) + 1) if start == end else (int(start) + 1, int(end))


@inner_kernel
def _take_minimum(least: Floats, changes: Records, origin: int, chances: Floats) -> None:
    """Lowers `least` at each half word to the probability that this candidate has a change near it.

    `chances` is scratch space.
    """
    chances[:] = 0
    for change in changes:
        start, end = _half_words(change, origin)
        for place in range(start - BLUR, end + BLUR):
            chances[place] = max(chances[place], change["chance"])
    for place in range(len(least)):
        least[place] = min(least[place], chances[place])
