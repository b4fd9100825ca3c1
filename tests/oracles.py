"""Plain-Python versions of what several kernels share."""

import re
from fractions import Fraction
from itertools import combinations


def scramble(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def shingle_set(text, ngram=5, unit="word"):
    tokens = re.findall(r"[^\W_]+" if unit == "word" else r"[^\W_]", text.lower())
    runs = {tuple(tokens[i : i + ngram]) for i in range(len(tokens) - ngram + 1)}
    return runs or ({tuple(tokens)} if tokens else set())


def similarity(a, b, measure="jaccard"):
    if not a or not b:
        return Fraction(0)
    whole = {"jaccard": len(a | b), "dice": Fraction(len(a) + len(b), 2)}
    return len(a & b) / Fraction(whole.get(measure, min(len(a), len(b))))


def matching_pairs(sets, threshold, measure="jaccard"):
    """By brute force, in exact arithmetic."""
    scores = {
        (i, j): similarity(sets[i], sets[j], measure) for i, j in combinations(range(len(sets)), 2)
    }
    least = Fraction(str(threshold))
    return {pair: float(score) for pair, score in scores.items() if score >= least}
