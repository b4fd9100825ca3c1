"""Tells an editor's changes, which are inherited, from a scanner's errors, which are not.

No fixed rule does that: "walks" for "walked" is a change in clean text, and most likely an error
in a bad scan. So each pair shows how many errors it has, by the near misses that leave no known
word, and a difference is real if the scanner would seldom have made one like it.
"""

import math

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records, concatenated
from retold.reprints.differences import differences_of
from retold.reprints.versions import Versions

_PLACE = ("pair", "a_start", "a_end", "b_start", "b_end")
CHANGE = np.dtype([*((name, "i4") for name in _PLACE), ("chance", "f4")])
"""A difference, or some that adjoin, with the chance that an editor made it."""
REAL = 0.5

_RARER = 0.025
"""A word that is so much rarer than its counterpart is likely a misreading of it."""
_MAKES_A_WORD = 0.3
"""The share of errors that leave a known word."""
_BURST = 0.4
"""Errors come together more often than chance would have it, as "rn" for "m"."""
_A_LETTER = 0.3
"""Turns errors in a word into errors in a letter."""
_MOSTLY_WRONG = 0.7
"""For each letter, how much less often a scanner leaves little of a word."""
_COINCIDES = 0.1
_FROM_THE_OTHERS = 0.8
_USUAL_CHANGES, _USUAL_WORDS = 1.5, 400
"""So many changes of one kind are no surprise in so many words."""
_MOST_EDITS = 12
_FACTORIALS = np.array([math.factorial(n) for n in range(_MOST_EDITS + 1)], np.float32)
_NEGLIGIBLE = 0.05
_SHORT_WORD = 5
"""In letters. Two different phrases often have one in common."""
_LOOSE_END = 4
"""So many words at a printing's end may belong to the text around it."""


def changes_of(versions: Versions, a: Int64s, b: Int64s) -> tuple[Records, Records]:
    """The CHANGE records of pairs, in order, and all the differences that they come from.

    A version's pairs must come together, with it on side b, since each tells about the others.
    """
    differences = differences_of(versions, a, b)
    changes = np.empty(len(differences), CHANGE)
    for name in _PLACE:
        changes[name] = differences[name]
    changes["chance"] = _chances(differences, versions, a, b)
    doubtful = changes.compress((changes["chance"] > _NEGLIGIBLE) & (changes["chance"] <= REAL))
    # Words in a margin can break up a cut that is whole again without them.
    sure = _joined(_inside(_joined(real(changes), versions), versions, a, b), versions)
    changes = concatenated([sure, _inside(doubtful, versions, a, b)])
    return changes[np.lexsort((changes["b_start"], changes["pair"]))], differences


def real(changes: Records) -> Records:
    return changes.compress(changes["chance"] > REAL)


def _chances(rows: Records, versions: Versions, a: Int64s, b: Int64s) -> Floats:
    pair, edits, letters = (rows[name].copy() for name in ("pair", "edits", "letters"))
    rarest = np.array([rows["a_rarest"], rows["b_rarest"]])
    is_unknown = (rarest > 0) & ((rarest == 1) | (rarest < _RARER * rarest[::-1]))
    is_misread = is_unknown.any(axis=0)
    is_inside = (rows["b_start"] >= versions.firsts[b][pair]) & (
        rows["b_end"] <= versions.stops[b][pair]
    )
    # One alone is no sign of a scanner.
    errors = np.maximum(np.bincount(pair, is_misread & is_inside & (edits <= 1), len(a)) - 1, 0)
    sizes = versions.stops - versions.firsts
    words = np.minimum(sizes[a], sizes[b])
    # If the other pairs of a version are scans, so most likely is this one.
    rate, pairs = errors / words, np.bincount(b)[b]
    rate += _FROM_THE_OTHERS * np.bincount(b, rate)[b] / pairs
    expected = (rate * np.minimum(words, _USUAL_WORDS))[pair] * np.where(
        is_misread, 1, _MAKES_A_WORD
    )

    # Poisson's law gives the words with several errors from those with one.
    few = np.clip(edits, 1, _MOST_EDITS)
    in_word = np.minimum(_BURST + _A_LETTER * rate[pair] * letters, 2)
    expected *= in_word ** (few - 1) / _FACTORIALS[few]
    expected *= np.where(2 * edits > letters, _MOSTLY_WRONG**few, 1)
    shared = _shared(rows, np.flatnonzero(~is_misread & (edits <= 3)), versions, pairs[pair])
    expected[shared] *= np.minimum(_COINCIDES * (rate * pairs)[pair[shared]], 1)
    chances: Floats = (edits > 0) / (1 + (expected / _USUAL_CHANGES) ** 2)
    return chances


def _shared(rows: Records, among: Int64s, versions: Versions, pairs: Int64s) -> Int64s:
    """Those of some rows in which both readings stand in a further version too.

    Two scanners seldom make the same error, but two copies do inherit the same change.
    """
    size = len(versions.hashes) + 1
    differing = np.cumsum(
        np.bincount(rows["b_start"], None, size) - np.bincount(rows["b_end"], None, size)
    )
    among = among[(rows["a_end"][among] > rows["a_start"][among]) & (rows["b_rarest"][among] > 0)]
    among = among[differing[rows["b_start"][among]] < pairs[among]]
    readings = versions.hashes[rows["a_start"][among]].view(np.int64) + rows["b_start"][among]
    _, reading, counts = np.unique(readings, return_inverse=True, return_counts=True)
    shared: Int64s = among[counts[reading] > 1]
    return shared


def _joined(rows: Records, versions: Versions) -> Records:
    """Those with at most a short word between them are one change."""
    goes_on, bounds = np.zeros(len(rows), np.bool_), versions.letter_bounds
    starts, ends = rows["b_start"][1:], rows["b_end"][:-1]
    goes_on[1:] = (rows["pair"][1:] == rows["pair"][:-1]) & (starts - ends <= 1)
    goes_on[1:] &= bounds[starts] - bounds[ends] <= _SHORT_WORD
    firsts, lasts = np.flatnonzero(~goes_on), np.flatnonzero(~np.roll(goes_on, -1))
    changes: Records = rows[firsts]
    changes["a_end"], changes["b_end"] = rows["a_end"][lasts], rows["b_end"][lasts]
    changes["chance"] = np.maximum.reduceat(rows["chance"], firsts)
    return changes


def _inside(changes: Records, versions: Versions, a: Int64s, b: Int64s) -> Records:
    """Cut down to the printings. What reaches into a margin must go well beyond a loose end."""
    in_margin: Flags = np.zeros(len(changes), np.bool_)
    words = np.zeros(len(changes), np.int64)
    for side, own in (("a", a[changes["pair"]]), ("b", b[changes["pair"]])):
        start, end = changes[f"{side}_start"], changes[f"{side}_end"]
        in_margin |= (start < versions.firsts[own]) | (end > versions.stops[own])
        start[:], end[:] = np.clip([start, end], versions.firsts[own], versions.stops[own])
        words = np.maximum(words, end - start)
    return changes.compress(~in_margin | (words > _LOOSE_END))
