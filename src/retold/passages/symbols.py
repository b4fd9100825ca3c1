"""What the aligner matches: a corpus's words or their letters, each weighed by its surprise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Integers, UInt8s, UInt64s, bounds_of
from retold.runtime.kernel import kernel
from retold.text.characters import code_points
from retold.text.hashing import hash_words
from retold.text.tokeniser import Tokens

WEIGHT_UNIT = 1 / 16
"""In nats. Indexes store weights, so this must not change."""
UNWEIGHED = 255

# A short corpus cannot tell common words from rare, but in every language short words are common.
# That guess counts for as much as this many tokens.
_PRIOR_TOKENS = 2000
# Rare words come in bursts, so sharing one proves less than its frequency suggests.
_MOST_WORD_WEIGHT = 10.0
_MOST_LETTER_WEIGHT = 6.0
_REPEAT_SURPRISE = 0.5


class Tally(NamedTuple):
    counts: Int64s
    """By symbol, among `total` in all."""
    total: int
    distinct: int


Census = Callable[[UInt64s, Tally], Tally]
"""From the hashes and tally of a corpus's symbols, to their tally in a larger whole."""


@dataclass(frozen=True)
class Symbols:
    ids: Int32s
    weights: UInt8s
    """Each symbol's surprise where it stands."""
    rarity: Floats
    hashes: UInt64s
    """By id: the surprise in the corpus as a whole, and a hash that is the same in any corpus."""
    first_of_token: Int64s | None
    """For letters, where each token's letters start."""

    def from_tokens(self, positions: Integers) -> Integers:
        return positions if self.first_of_token is None else self.first_of_token[positions]


def to_tokens(first_of_token: Int64s | None, places: Integers) -> Integers:
    """The ends of ranges of symbols, as those of the whole words whose middles lie inside."""
    if first_of_token is None or not len(places):
        return places
    token = first_of_token[1:-1].searchsorted(places, "right")
    past_middle = first_of_token[token] + first_of_token[token + 1] < 2 * places.astype(np.int64)
    moved: Integers = token + past_middle
    return moved


def symbols_of(tokens: Tokens, unit: str, census: Census | None = None) -> Symbols:
    return (letters_of if unit == "char" else words_of)(tokens, census)


def words_of(tokens: Tokens, census: Census | None = None) -> Symbols:
    hashes = tokens.vocabulary.hashes
    counts, total, _ = _counted(tokens.words, hashes, census)
    guess = 0.1 * 0.35 ** np.clip(np.array(list(map(len, tokens.vocabulary.keys))), 2, 7)
    # The two copies in a match say nothing about how often their words turn up by chance.
    rarity = -np.log((np.maximum(counts - 2, 0) + _PRIOR_TOKENS * guess) / (total + _PRIOR_TOKENS))
    weights = _in_units(rarity, _MOST_WORD_WEIGHT).take(tokens.words)
    return Symbols(tokens.words, np.minimum(weights, freshness(tokens)), rarity, hashes, None)


def letters_of(tokens: Tokens, census: Census | None = None) -> Symbols:
    """The letters of the keys with nothing between, so that split and joined words match."""
    keys = tokens.vocabulary.keys
    alphabet, spelled = np.unique(code_points("".join(keys)), return_inverse=True)
    key_bounds = bounds_of(list(map(len, keys)))
    first_of_token = bounds_of(np.diff(key_bounds)[tokens.words])
    ids = np.empty(first_of_token[-1], np.int32)
    _spell(tokens.words, key_bounds, spelled.astype(np.int32), ids)
    hashes = hash_words(list(map(chr, alphabet.tolist())))
    counts, total, distinct = _counted(ids, hashes, census)
    rarity = -np.log((counts + 1) / (total + distinct + 1))
    return Symbols(ids, _in_units(rarity, _MOST_LETTER_WEIGHT)[ids], rarity, hashes, first_of_token)


def freshness(tokens: Tokens) -> UInt8s:
    """The most that each token may weigh, in any corpus.

    A word that its document used a moment ago is no surprise, however rare it is elsewhere.
    """
    weights = np.empty(len(tokens.words), np.uint8)
    last_seen = np.full(len(tokens.vocabulary.hashes), -1, np.int64)
    _weigh(tokens.words, tokens.bounds, _WEIGHT_AT_DISTANCE, last_seen, weights)
    return weights


def _counted(ids: Int32s, hashes: UInt64s, census: Census | None) -> Tally:
    own = Tally(np.bincount(ids, minlength=len(hashes)), len(ids), len(hashes))
    return census(hashes, own) if census else own


def _in_units(surprise: Floats, most: float) -> UInt8s:
    weights: UInt8s = np.rint(np.minimum(surprise, most) / WEIGHT_UNIT).astype(np.uint8)
    return weights


_WEIGHT_AT_DISTANCE = _in_units(
    np.log(np.arange(1, np.exp(_MOST_WORD_WEIGHT - _REPEAT_SURPRISE))) + _REPEAT_SURPRISE,
    _MOST_WORD_WEIGHT,
)


@kernel
def _weigh(
    words: Int32s, bounds: Int64s, at_distance: UInt8s, last_seen: Int64s, weights: UInt8s
) -> None:
    for document in range(len(bounds) - 1):
        for position in range(bounds[document], bounds[document + 1]):
            last = last_seen[words[position]]
            is_recent = last >= bounds[document] and position - last <= len(at_distance)
            weights[position] = at_distance[position - last - 1] if is_recent else UNWEIGHED
            last_seen[words[position]] = position


@kernel
def _spell(words: Int32s, key_bounds: Int64s, spelled: Int32s, letters: Int32s) -> None:
    position = 0
    for word in words:
        for letter in range(key_bounds[word], key_bounds[word + 1]):
            letters[position] = spelled[letter]
            position += 1
