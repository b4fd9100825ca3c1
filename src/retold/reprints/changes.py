"""Tells an editor's changes, which later copies inherit, from OCR errors, which they do not.

No fixed rule does that: "walks" for "walked" is a change in clean text, and most likely an error in
a bad scan. So each pair's rate of errors is estimated from its near misses that leave no known
word. A difference is *real* if a scan with that rate would seldom produce one like it.
"""

import math

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records, concatenated
from retold.reprints.differences import differences_of
from retold.reprints.versions import Versions

_POSITION_FIELDS = ("pair", "a_start", "a_end", "b_start", "b_end")
CHANGE = np.dtype([*((name, "i4") for name in _POSITION_FIELDS), ("chance", "f4")])
"""A difference, or several that adjoin, with the probability that an editor made it."""
REAL = 0.5
"""A change counts as real if its probability is over this."""

_RARER = 0.025
"""A word with under this share of its counterpart's frequency is likely a misreading of it."""
_MAKES_A_WORD = 0.3
"""The share of errors that leave a known word."""
_BURST = 0.4
"""The base rate of further errors in a word. Errors cluster, as in "rn" for "m"."""
_WORD_TO_LETTER_RATE = 0.3
"""Converts a rate of errors per word into one per letter."""
_MOSTLY_WRONG = 0.7
"""A factor for each edit where over half of the letters differ, which scanning seldom causes."""
_COINCIDENCE = 0.1
"""How readily two scans make the same error."""
_OTHER_PAIRS_WEIGHT = 0.8
"""The weight of a version's mean rate of errors, over all its pairs, in each pair's rate."""
_USUAL_CHANGES, _USUAL_WORDS = 1.5, 400
"""So many changes of one kind are no surprise in so many words."""
_MOST_EDITS = 12
_FACTORIALS = np.array([math.factorial(n) for n in range(_MOST_EDITS + 1)], np.float32)
_NEGLIGIBLE = 0.05
_SHORT_WORD = 5
"""In letters. Two different phrases often have so short a word in common."""
_LOOSE_END = 4
"""So many words at a printing's end may belong to the text around it."""


def changes_of(versions: Versions, a: Int64s, b: Int64s) -> tuple[Records, Records]:
    """Returns the `CHANGE` and `DIFFERENCE` records of the versions `a[n]` and `b[n]`, in order.

    Pass all the pairs of a version in one call, with it on side b, since each pair tells about the
    errors in the others.
    """
    differences = differences_of(versions, a, b)
    changes = np.empty(len(differences), CHANGE)
    for name in _POSITION_FIELDS:
        changes[name] = differences[name]
    changes["chance"] = _chances(differences, versions, a, b)
    doubtful = changes.compress((changes["chance"] > _NEGLIGIBLE) & (changes["chance"] <= REAL))
    # Joined a second time, because words in a margin can break up a cut that is whole without them.
    sure = _joined(_inside(_joined(real(changes), versions), versions, a, b), versions)
    changes = concatenated([sure, _inside(doubtful, versions, a, b)])
    return changes[np.lexsort((changes["b_start"], changes["pair"]))], differences


def real(changes: Records) -> Records:
    return changes.compress(changes["chance"] > REAL)


def _chances(rows: Records, versions: Versions, a: Int64s, b: Int64s) -> Floats:
    """Returns for each difference the probability that an editor made it.

    It estimates how many errors of that kind the pair's scans would produce. The probability is a
    half where that equals `_USUAL_CHANGES`, and falls as it grows. A difference in spacing alone
    has 0.
    """
    pair, edits, letters = (rows[name].copy() for name in ("pair", "edits", "letters"))
    rarest = np.array([rows["a_rarest"], rows["b_rarest"]])
    # A side is misread if it has a word that occurs once, or far less often than the other side's.
    is_unknown = (rarest > 0) & ((rarest == 1) | (rarest < _RARER * rarest[::-1]))
    is_misread = is_unknown.any(axis=0)
    is_inside = (rows["b_start"] >= versions.firsts[b][pair]) & (
        rows["b_end"] <= versions.stops[b][pair]
    )
    # Counts each pair's misreadings by one letter, less one: a single one is no sign of a scan.
    errors = np.maximum(np.bincount(pair, is_misread & is_inside & (edits <= 1), len(a)) - 1, 0)
    sizes = versions.stops - versions.firsts
    words = np.minimum(sizes[a], sizes[b])
    # If the other pairs of a version are scans, so most likely is this one.
    rate, pairs = errors / words, np.bincount(b)[b]
    rate += _OTHER_PAIRS_WEIGHT * np.bincount(b, rate)[b] / pairs
    expected = (rate * np.minimum(words, _USUAL_WORDS))[pair] * np.where(
        is_misread, 1, _MAKES_A_WORD
    )

    # Poisson's law gives the rate of words with several errors from that of words with one.
    capped_edits = np.clip(edits, 1, _MOST_EDITS)
    in_word = np.minimum(_BURST + _WORD_TO_LETTER_RATE * rate[pair] * letters, 2)
    expected *= in_word ** (capped_edits - 1) / _FACTORIALS[capped_edits]
    expected *= np.where(2 * edits > letters, _MOSTLY_WRONG**capped_edits, 1)
    shared = _attested_elsewhere(
        rows, np.flatnonzero(~is_misread & (edits <= 3)), versions, pairs[pair]
    )
    expected[shared] *= np.minimum(_COINCIDENCE * (rate * pairs)[pair[shared]], 1)
    chances: Floats = (edits > 0) / (1 + (expected / _USUAL_CHANGES) ** 2)
    return chances


def _attested_elsewhere(rows: Records, among: Int64s, versions: Versions, pairs: Int64s) -> Int64s:
    """Returns those of the rows `among` in which both readings occur in a further version too.

    Two scans seldom make the same error, but two copies do inherit the same change. `pairs` has for
    each row how many versions its side b is compared with.
    """
    size = len(versions.hashes) + 1
    # For each word, how many pairs differ there: a running sum of +1 at starts and -1 at ends.
    differing = np.cumsum(
        np.bincount(rows["b_start"], None, size) - np.bincount(rows["b_end"], None, size)
    )
    among = among[(rows["a_end"][among] > rows["a_start"][among]) & (rows["b_rarest"][among] > 0)]
    # Some other version agrees with b's reading.
    among = among[differing[rows["b_start"][among]] < pairs[among]]
    # And a's reading, known by its first word and its position in b, occurs in another pair too.
    readings = versions.hashes[rows["a_start"][among]].view(np.int64) + rows["b_start"][among]
    _, reading, counts = np.unique(readings, return_inverse=True, return_counts=True)
    shared: Int64s = among[counts[reading] > 1]
    return shared


def _joined(rows: Records, versions: Versions) -> Records:
    """Merges changes that have at most one short word between them."""
    continues, bounds = np.zeros(len(rows), np.bool_), versions.letter_bounds
    starts, ends = rows["b_start"][1:], rows["b_end"][:-1]
    continues[1:] = (rows["pair"][1:] == rows["pair"][:-1]) & (starts - ends <= 1)
    continues[1:] &= bounds[starts] - bounds[ends] <= _SHORT_WORD
    firsts, lasts = np.flatnonzero(~continues), np.flatnonzero(~np.roll(continues, -1))
    changes: Records = rows[firsts]
    changes["a_end"], changes["b_end"] = rows["a_end"][lasts], rows["b_end"][lasts]
    changes["chance"] = np.maximum.reduceat(rows["chance"], firsts)
    return changes


def _inside(changes: Records, versions: Versions, a: Int64s, b: Int64s) -> Records:
    """Clips the changes to the printings, without their margins.

    One that reaches into a margin is dropped, unless more than `_LOOSE_END` words of it are inside.
    """
    in_margin: Flags = np.zeros(len(changes), np.bool_)
    words = np.zeros(len(changes), np.int64)
    for side, version in (("a", a[changes["pair"]]), ("b", b[changes["pair"]])):
        start, end = changes[f"{side}_start"], changes[f"{side}_end"]
        in_margin |= (start < versions.firsts[version]) | (end > versions.stops[version])
        start[:], end[:] = np.clip([start, end], versions.firsts[version], versions.stops[version])
        words = np.maximum(words, end - start)
    return changes.compress(~in_margin | (words > _LOOSE_END))
