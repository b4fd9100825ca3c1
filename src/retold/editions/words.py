"""Tokenises both editions into one array of words, with what the linker needs to know of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Int32s, Int64s, Integers, UInt64s, bounds_of
from retold.runtime.workers import Workers
from retold.store.symbols import WEIGHT_UNIT, freshness
from retold.text.batches import batches, concatenate
from retold.text.characters import code_points
from retold.text.hashing import GOLDEN_RATIO, hash_words, intern
from retold.text.rules import WordRules
from retold.text.spelling import skeletons
from retold.text.tokeniser import Tokens, Vocabulary, tokenise

Scores = NDArray[np.float32]

LONGEST_PIECE = 128
# What it costs for linked text to start or stop at a place, in nats.
_AT_UNIT, _AT_SENTENCE, _AT_CLAUSE, _AT_COMMA, _ANYWHERE = 0.0, 1.5, 2.0, 3.5, 5.5
_PUNCTUATION = {".!?。！？।؟": _AT_SENTENCE, ":;；：·": _AT_CLAUSE, ",/，、—(": _AT_COMMA}
_PUNCTUATION_WINDOW = 3
"""How many characters after the previous word are searched for punctuation."""
_PRIOR_WORDS, _PRIOR_PAIRS = 1000, 20
_MOST_SURPRISE = 10.0


class Words(NamedTuple):
    """Columns with an entry for each word, those of edition a first."""

    key: Int32s
    """The word's number in the vocabulary, after its spelling is folded."""
    letters: UInt64s
    """The key's letter bigrams, each hashed to one of 64 bits."""
    surprise: Scores
    """In nats: what it tells to find the same word in the other edition."""
    cut: Scores
    """The cost for a link to start or end just before this word. A last entry is for the end."""


class Editions(NamedTuple):
    tokens: Tokens
    """Each unit is one of its documents."""
    words: Words
    a_units: int
    """How many units edition a has."""
    pieces: Int64s
    """The bounds of the pieces, in words. A piece is a unit, or a part of a long one."""

    @property
    def b_start(self) -> int:
        return int(self.tokens.bounds[self.a_units])

    def units_at(self, positions: Integers) -> Int64s:
        """Returns the unit of each word position. Units are numbered through both editions."""
        return self.tokens.bounds.searchsorted(positions, "right") - 1


def prepare(a: Sequence[str], b: Sequence[str], rules: WordRules, workers: Workers) -> Editions:
    parts = workers.map(partial(_tokens_and_cuts, rules), batches([*a, *b]), "Reading")
    spelled = concatenate([tokens for tokens, _ in parts])
    keys = skeletons(spelled.vocabulary.keys)
    vocabulary, numbers = Vocabulary.of(keys, hash_words(keys))
    tokens = replace(spelled, vocabulary=vocabulary, words=numbers[spelled.words])
    cut = np.concatenate([*(cuts for _, cuts in parts), [_AT_UNIT]], dtype=np.float32)
    middle = int(tokens.bounds[len(a)])
    sides = slice(middle), slice(middle, None)
    surprise = np.concatenate(workers.map(partial(_surprise, tokens), sides))
    words = Words(tokens.words, _letter_bigrams(vocabulary.keys)[tokens.words], surprise, cut)
    return Editions(tokens, words, len(a), _pieces(tokens.bounds, cut))


def _tokens_and_cuts(rules: WordRules, texts: list[str]) -> tuple[Tokens, Scores]:
    """Returns the tokens of some units, and `Words.cut` for them."""
    texts = [text.replace("∣", "\xad") for text in texts]  # how EEBO marks a word broken by a line
    tokens, codes = tokenise(texts, rules, rejoin_hyphens=True), code_points("".join(texts))
    cost_of = np.full(0x10000, _ANYWHERE, np.float32)
    for marks, cost in _PUNCTUATION.items():
        cost_of[code_points(marks)] = cost
    # For each token, where its text starts in `codes`.
    origins = bounds_of(list(map(len, texts)))[:-1].repeat(np.diff(tokens.bounds))
    starts, previous_ends = origins + tokens.starts, np.roll(origins + tokens.ends, 1)
    # A cut costs what the cheapest punctuation between the word and the one before it does.
    cut = np.full(len(starts), _ANYWHERE, np.float32)
    for step in range(_PUNCTUATION_WINDOW):
        places = np.minimum(previous_ends + step, starts)
        np.minimum(cut, cost_of.take(codes.take(places, mode="clip"), mode="clip"), out=cut)
    cut[tokens.bounds[:-1][np.diff(tokens.bounds) > 0]] = _AT_UNIT
    return tokens, cut


def _surprise(tokens: Tokens, side: slice) -> Scores:
    """Returns the surprise of each word of one edition: −ln of its probability where it stands.

    The probability mixes the word's frequency with its frequency after the previous word. A word
    that was used just before is no surprise, however rare it is.
    """
    words = tokens.words[side]
    # A short edition says little about frequencies, but short words are the common ones.
    guess = 0.1 * 0.35 ** np.clip(np.array(list(map(len, tokens.vocabulary.keys)), int), 2, 7)
    counts = np.bincount(words, minlength=len(guess))
    chance = ((counts + _PRIOR_WORDS * guess) / (len(words) + _PRIOR_WORDS))[words]
    previous = np.roll(words, 1)
    hashes = (previous.astype(np.uint64) << 32 | words.astype(np.uint64)) * GOLDEN_RATIO
    bigram, _ = intern(hashes ^ hashes >> 32, len(words) // 2)
    # How often the same bigram occurs elsewhere in the edition.
    repeats = np.bincount(bigram)[bigram] - 1
    following = (repeats + _PRIOR_PAIRS * chance) / (counts[previous] + _PRIOR_PAIRS)
    chance = (chance + following) / 2
    whole = Tokens(tokens.vocabulary, np.array([0, len(words)]), words, words, words)
    recent = freshness(whole) * np.float32(WEIGHT_UNIT) + 1
    surprise: Scores = np.minimum(-np.log(chance), recent, dtype=np.float32)
    return surprise.clip(max=_MOST_SURPRISE)


def _letter_bigrams(keys: list[str]) -> UInt64s:
    """Returns `Words.letters` for each key. The spaces around a key count as letters."""
    codes = code_points(" ".join(["", *keys, ""])).astype(np.uint64)
    # The top six bits of a bigram's hash choose its bit, and `reduceat` unites each key's bits.
    bits = np.uint64(1) << (
        (codes[:-1] * np.uint64(31) + codes[1:]) * GOLDEN_RATIO >> np.uint64(58)
    )
    starts = bounds_of([len(key) + 1 for key in keys])[:-1]
    return np.bitwise_or.reduceat(bits, starts) if keys else bits[:0]


def _pieces(bounds: Int64s, cut: Scores) -> Int64s:
    """Returns the bounds of the pieces. A unit that is too long is cut where that costs least."""
    edges = []
    for unit in np.flatnonzero(np.diff(bounds) > LONGEST_PIECE).tolist():
        start, end = bounds[unit : unit + 2].tolist()
        while end - start > LONGEST_PIECE:
            low = start + LONGEST_PIECE // 3
            high = min(start + LONGEST_PIECE, end - LONGEST_PIECE // 3)
            start = low + int(cut[low:high].argmin())
            edges.append(start)
    return np.union1d(bounds, np.array(edges, np.int64))
