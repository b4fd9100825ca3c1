"""Learns the alignment's scores from some sure links, since editions differ in how close they are.

It estimates the odds of equal words, of words that are spelled alike, and of gaps. It also lists
substitutions: words that habitually stand for each other, such as "shew" and "show", or "unto" and
"to".
"""

import numpy as np

from retold.editions.pairing import (
    MOST_BIGRAMS,
    MOST_SUBSTITUTES,
    OVERLAP,
    UNPAIRED,
    Scoring,
    positions_in,
)
from retold.editions.words import Editions, Scores, Words
from retold.model.arrays import Flags, Int32s, Int64s, Records

# The usual rates count as this many observed pairs of words, so that short editions still get sound
# estimates.
_PRIOR_PAIRS = 200
_USUAL_EQUAL, _USUAL_GAPS = 0.5, 0.1
_LEVELS = 8
_SIZES, _SHARED = np.ogrid[: 2 * MOST_BIGRAMS + 1, : MOST_BIGRAMS + 1]
_CLASS_OF = np.digitize(_SIZES, [8, 11, 15]) * _LEVELS + np.minimum(
    2 * _SHARED * _LEVELS // np.maximum(_SIZES, 1), _LEVELS - 1
)
"""The spelling class of two words, indexed by their total and their shared letter bigrams.

There are four bands of length, each with `_LEVELS` levels of Dice's coefficient of the bigrams.
"""
_CLASSES = 4 * _LEVELS
_USUAL_ODDS = np.tile([0.3, 0.3, 0.3, 0.5, 2, 10, 50, 100], 4)
_MOST_SAMPLED = 1_000_000
_GAP_EXTEND = 0.6
# A bonus for each pair of words, because only the best alignment is scored. The further apart the
# editions are, the more other alignments go uncounted.
_FOR_OTHER_ALIGNMENTS = 0.7
_TRUST_IF_EQUAL, _TRUST_IF_DISTANT = 0.35, 1.25


def first_guess(editions: Editions) -> Scoring:
    """Returns the scores to use before any link is known."""
    return calibrated(editions, np.empty(0, OVERLAP), np.empty(0, np.int32))


def calibrated(editions: Editions, sure: Records, partner: Int32s) -> Scoring:
    """Estimates the scores from the `sure` overlaps, whose words are paired by `partner`."""
    words, a = editions.words, positions_in(sure, "a")[:_MOST_SAMPLED]
    a = a[partner[a] != UNPAIRED]
    b = partner[a].astype(np.int64)
    is_equal, steps = words.key[a] == words.key[b], len(a) + _PRIOR_PAIRS
    equal = (is_equal.sum() + _PRIOR_PAIRS * _USUAL_EQUAL) / steps
    # There is a gap wherever the two sides advance by different numbers of words.
    gaps = (np.count_nonzero(np.diff(a) != np.diff(b)) + _PRIOR_PAIRS * _USUAL_GAPS) / steps
    no_gap_score = np.log(1 - gaps) + _FOR_OTHER_ALIGNMENTS * (1 - equal)
    substitutes, scores = _substitutions(editions, a, b)
    return Scoring(
        np.float32(np.log(equal) + no_gap_score),
        (_spelling_scores(words, a, b, is_equal) + no_gap_score).astype(np.float32),
        np.float32(-np.log(gaps / 2)),
        np.float32(_GAP_EXTEND),
        substitutes,
        scores,
        float(equal * _TRUST_IF_EQUAL + (1 - equal) * _TRUST_IF_DISTANT),
    )


def _spelling_scores(words: Words, a: Int64s, b: Int64s, is_equal: Flags) -> Scores:
    """Returns the table `Scoring.spelled`, for the aligned positions `a` and `b`.

    A spelling class scores the log odds of its count among aligned unequal words, against its count
    among words that are paired at random.
    """
    shuffled = np.roll(b, len(b) // 2)
    differs = words.key[a] != words.key[shuffled]
    linked = np.bincount(_classes(words, a[~is_equal], b[~is_equal]), minlength=_CLASSES)
    by_chance = np.bincount(_classes(words, a[differs], shuffled[differs]), minlength=_CLASSES)
    prior = 5 / np.maximum(_USUAL_ODDS, 1)
    odds = (linked + prior * _USUAL_ODDS) / (by_chance + prior)
    scores: Scores = np.log(odds)[_CLASS_OF]
    return scores


def _classes(words: Words, a: Int64s, b: Int64s) -> Int64s:
    """Returns the spelling class of each pair of positions."""
    x, y = words.letters[a], words.letters[b]
    size = np.minimum(np.bitwise_count(x) + np.bitwise_count(y), 2 * MOST_BIGRAMS)
    classes: Int64s = _CLASS_OF[size, np.minimum(np.bitwise_count(x & y), MOST_BIGRAMS)]
    return classes


def _substitutions(editions: Editions, a: Int64s, b: Int64s) -> tuple[Int32s, Scores]:
    """Returns for each word of a the words of b that often replace it, and their log odds.

    Both tables have a row for each key, with the best substitute first. Unused places hold -1 and
    0.
    """
    size = len(editions.tokens.vocabulary.keys)
    a_keys, b_keys = editions.words.key[a].astype(np.int64), editions.words.key[b]
    # Counts each pair of unequal keys, packed into one integer with a's key in the high half.
    pairs, counts = np.unique((a_keys << 32 | b_keys)[a_keys != b_keys], return_counts=True)
    key, other = pairs >> 32, pairs & 0xFFFFFFFF
    expected = np.bincount(a_keys)[key] * np.bincount(b_keys)[other] / max(len(a), 1)
    # Counts are discounted, since one occurrence may be the very link that is being judged.
    odds = (counts - 1.5) / expected
    kept = np.flatnonzero(odds > 2)
    kept = kept[np.lexsort((-counts[kept] * np.log(odds[kept]), key[kept]))]
    # The pairs are sorted by key, best first, so a pair's rank is its distance from its key's
    # first.
    rank = np.arange(len(kept)) - key[kept].searchsorted(key[kept])
    kept, rank = kept[rank < MOST_SUBSTITUTES], rank[rank < MOST_SUBSTITUTES]
    substitutes = np.full((size, MOST_SUBSTITUTES), -1, np.int32)
    scores = np.zeros((size, MOST_SUBSTITUTES), np.float32)
    substitutes[key[kept], rank], scores[key[kept], rank] = other[kept], np.log(odds[kept])
    return substitutes, scores
