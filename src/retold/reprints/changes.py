"""Tells an editor's changes, which are inherited, from a scanner's errors, which are not.

No fixed rule does that: "walks" for "walked" is a change in clean text, and most likely an error
in a bad scan. So each pair shows how many errors it has, by the near misses that leave no known
word, and a difference is real if the scanner would seldom have made one like it.
"""

import math

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records
from retold.reprints.differences import DIFFERENCE, differences_of
from retold.reprints.versions import Versions

CHANGE = np.dtype([*DIFFERENCE.descr[:5], ("chance", "f4")])
"""A difference, or some that adjoin, with the chance that an editor made it."""
REAL = 0.5

_RARER = 0.04
"""A word that is so much rarer than its counterpart is likely a misreading of it."""
_MAKES_A_WORD = 0.1
"""The share of errors that leave a known word."""
_BURST = 0.15
"""Errors come together more often than chance would have it, as "rn" for "m"."""
_FROM_THE_OTHER = 0.25
"""If one of two is a scan, the other more likely is too."""
_USUAL_CHANGES, _USUAL_WORDS = 1.5, 400
"""So many changes of one kind are no surprise in so many words."""
_MOST_EDITS = 12
_FACTORIALS = np.array([math.factorial(n) for n in range(_MOST_EDITS + 1)], np.float32)
_NEGLIGIBLE = 0.05
_LOOSE_END = 4
"""So many words at a printing's end may belong to the text around it."""


def changes_of(versions: Versions, a: Int64s, b: Int64s) -> tuple[Records, Records]:
    """The CHANGE records of pairs, in order, and all the differences that they come from."""
    differences = differences_of(versions, a, b)
    edited = differences.compress(differences["edits"] > 0)
    chances = _chances(edited, versions, a, b)
    kept = chances > _NEGLIGIBLE
    return _inside(_joined(edited.compress(kept), chances[kept]), versions, a, b), differences


def real(changes: Records) -> Records:
    return changes.compress(changes["chance"] > REAL)


def _chances(rows: Records, versions: Versions, a: Int64s, b: Int64s) -> Floats:
    pair, edits, letters = (rows[name].copy() for name in ("pair", "edits", "letters"))
    rarest = np.array([rows["a_rarest"], rows["b_rarest"]])
    is_unknown = (rarest > 0) & ((rarest == 1) | (rarest < _RARER * rarest[::-1]))
    blame = is_unknown / np.maximum(is_unknown.sum(axis=0), 1)
    is_near = (edits <= 2) & (2 * edits < letters)
    errors = np.array([np.bincount(pair, own * is_near, len(a)) for own in blame])

    sizes = versions.stops - versions.firsts
    spelled = versions.letter_bounds[versions.stops] - versions.letter_bounds[versions.firsts]
    rate = errors.sum(axis=0) / np.minimum(spelled[a], spelled[b])
    errors /= np.maximum(np.minimum(sizes[a], sizes[b]) / _USUAL_WORDS, 1)
    single = np.where(
        is_unknown.any(axis=0),
        (blame * (errors + _FROM_THE_OTHER * errors[::-1])[:, pair]).sum(axis=0),
        _MAKES_A_WORD * errors.sum(axis=0)[pair],
    )
    # Poisson's law gives the words with several errors from those with one.
    few = np.minimum(edits, _MOST_EDITS)
    expected = single * np.minimum(_BURST + rate[pair] * letters, 2) ** (few - 1) / _FACTORIALS[few]
    expected *= np.minimum(2 - 2 * edits / (letters + 1), 1) ** 2
    chances: Floats = 1 / (1 + (expected / _USUAL_CHANGES) ** 2)
    return chances


def _joined(rows: Records, chances: Floats) -> Records:
    """Real differences with at most a word between them are one change."""
    goes_on, is_real = np.zeros(len(rows), np.bool_), chances > REAL
    goes_on[1:] = is_real[1:] & is_real[:-1] & (rows["pair"][1:] == rows["pair"][:-1])
    goes_on[1:] &= rows["b_start"][1:] - rows["b_end"][:-1] <= 1
    firsts, lasts = np.flatnonzero(~goes_on), np.flatnonzero(~np.roll(goes_on, -1))
    changes = np.empty(len(firsts), CHANGE)
    for name in ("pair", "a_start", "b_start", "a_end", "b_end"):
        changes[name] = rows[name][lasts if name.endswith("end") else firsts]
    changes["chance"] = np.maximum.reduceat(chances, firsts)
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
