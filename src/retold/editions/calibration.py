"""Learns from some sure links how closely the two editions follow each other.

That gives the odds of equal words, of words that are spelled alike, and of gaps; and a list of
words that stand for each other, such as "shew" and "show", or "unto" and "to".
"""

import numpy as np

from retold.editions.pairing import MOST_PAIRS, OVERLAP, RENDERINGS, UNPAIRED, Model, positions_in
from retold.editions.words import Editions, Scores, Words
from retold.model.arrays import Flags, Int32s, Int64s, Records

# A first guess counts for this many pairs of words, so that short editions need no more.
_PRIOR_PAIRS = 200
_USUAL_EQUAL, _USUAL_GAPS = 0.5, 0.1
_LEVELS = 8
_SIZES, _SHARED = np.ogrid[: 2 * MOST_PAIRS + 1, : MOST_PAIRS + 1]
_CLASS_OF = np.digitize(_SIZES, [8, 11, 15]) * _LEVELS + np.minimum(
    2 * _SHARED * _LEVELS // np.maximum(_SIZES, 1), _LEVELS - 1
)
"""Pairs of words fall into classes by their length, and by Dice's coefficient of their letters."""
_CLASSES = 4 * _LEVELS
_USUAL_ODDS = np.tile([0.3, 0.3, 0.3, 0.5, 2, 10, 50, 100], 4)
_MOST_SAMPLED = 1_000_000
_GAP_EXTEND = 0.6
# Only the best alignment is scored. The further apart the editions, the more others there are.
_FOR_OTHER_ALIGNMENTS = 0.7
_TRUST_IF_EQUAL, _TRUST_IF_DISTANT = 0.35, 1.25


def first_guess(editions: Editions) -> Model:
    return calibrated(editions, np.empty(0, OVERLAP), np.empty(0, np.int32))


def calibrated(editions: Editions, sure: Records, partner: Int32s) -> Model:
    """`partner` pairs the words of the `sure` overlaps."""
    words, a = editions.words, positions_in(sure, "a")[:_MOST_SAMPLED]
    a = a[partner[a] != UNPAIRED]
    b = partner[a].astype(np.int64)
    is_equal, steps = words.key[a] == words.key[b], len(a) + _PRIOR_PAIRS
    equal = (is_equal.sum() + _PRIOR_PAIRS * _USUAL_EQUAL) / steps
    gaps = (np.count_nonzero(np.diff(a) != np.diff(b)) + _PRIOR_PAIRS * _USUAL_GAPS) / steps
    going_on = np.log(1 - gaps) + _FOR_OTHER_ALIGNMENTS * (1 - equal)
    renderings, scores = _renderings(editions, a, b)
    return Model(
        np.float32(np.log(equal) + going_on),
        (_spelling_scores(words, a, b, is_equal) + going_on).astype(np.float32),
        np.float32(-np.log(gaps / 2)),
        np.float32(_GAP_EXTEND),
        renderings,
        scores,
        float(equal * _TRUST_IF_EQUAL + (1 - equal) * _TRUST_IF_DISTANT),
    )


def _spelling_scores(words: Words, a: Int64s, b: Int64s, is_equal: Flags) -> Scores:
    """The log odds of each class among paired words, against words that are paired at random."""
    shuffled = np.roll(b, len(b) // 2)
    differs = words.key[a] != words.key[shuffled]
    linked = np.bincount(_classes(words, a[~is_equal], b[~is_equal]), minlength=_CLASSES)
    by_chance = np.bincount(_classes(words, a[differs], shuffled[differs]), minlength=_CLASSES)
    prior = 5 / np.maximum(_USUAL_ODDS, 1)
    odds = (linked + prior * _USUAL_ODDS) / (by_chance + prior)
    scores: Scores = np.log(odds)[_CLASS_OF]
    return scores


def _classes(words: Words, a: Int64s, b: Int64s) -> Int64s:
    x, y = words.letters[a], words.letters[b]
    size = np.minimum(np.bitwise_count(x) + np.bitwise_count(y), 2 * MOST_PAIRS)
    classes: Int64s = _CLASS_OF[size, np.minimum(np.bitwise_count(x & y), MOST_PAIRS)]
    return classes


def _renderings(editions: Editions, a: Int64s, b: Int64s) -> tuple[Int32s, Scores]:
    size = len(editions.tokens.vocabulary.keys)
    a_keys, b_keys = editions.words.key[a].astype(np.int64), editions.words.key[b]
    pairs, counts = np.unique((a_keys << 32 | b_keys)[a_keys != b_keys], return_counts=True)
    key, other = pairs >> 32, pairs & 0xFFFFFFFF
    expected = np.bincount(a_keys)[key] * np.bincount(b_keys)[other] / max(len(a), 1)
    # One meeting may be the very link that is being judged.
    odds = (counts - 1.5) / expected
    kept = np.flatnonzero(odds > 2)
    kept = kept[np.lexsort((-counts[kept] * np.log(odds[kept]), key[kept]))]
    rank = np.arange(len(kept)) - key[kept].searchsorted(key[kept])
    kept, rank = kept[rank < RENDERINGS], rank[rank < RENDERINGS]
    renderings = np.full((size, RENDERINGS), -1, np.int32)
    scores = np.zeros((size, RENDERINGS), np.float32)
    renderings[key[kept], rank], scores[key[kept], rank] = other[kept], np.log(odds[kept])
    return renderings, scores
