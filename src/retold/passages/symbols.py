"""What the aligner matches: a corpus's words or their letters, each weighed by its surprise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retold.execution.arrays import Floats, Int32s, Int64s, Integers, UInt64s, bounds_of
from retold.execution.kernel import kernel
from retold.text.characters import code_points
from retold.text.hashing import hash_words
from retold.text.tokeniser import Tokens

Weights = NDArray[np.float32]

# A short corpus cannot tell common words from rare, but in every language short words are common.
# That guess counts for as much as this many tokens.
_PRIOR_TOKENS = 2000
# Rare words come in bursts, so sharing one proves less than its frequency suggests.
_MOST_WORD_WEIGHT = 10.0
_MOST_LETTER_WEIGHT = 6.0
_REPEAT_SURPRISE = 0.5


@dataclass(frozen=True)
class Symbols:
    ids: Int32s
    weights: Weights
    """Each symbol's surprise where it stands."""
    rarity: Floats
    hashes: UInt64s
    """By id: the surprise in the corpus as a whole, and a hash that is the same in any corpus."""
    first_of_token: Int64s | None
    """For letters, where each token's letters start."""

    def from_tokens(self, positions: Integers) -> Integers:
        return positions if self.first_of_token is None else self.first_of_token[positions]

    def to_tokens(self, starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
        """The ranges of whole words whose middles lie inside the ranges of symbols."""
        if self.first_of_token is None:
            return starts, ends
        doubled_middles = self.first_of_token[:-1] + self.first_of_token[1:]
        return (
            np.searchsorted(doubled_middles, 2 * starts.astype(np.int64)),
            np.searchsorted(doubled_middles, 2 * ends.astype(np.int64)),
        )


def words_of(tokens: Tokens) -> Symbols:
    lengths = np.array(list(map(len, tokens.vocabulary.keys)), np.int64)
    counts = np.bincount(tokens.words, minlength=len(lengths))
    guess = 0.1 * 0.35 ** np.clip(lengths, 2, 7)
    # The two copies in a match say nothing about how often their words turn up by chance.
    share = (np.maximum(counts - 2, 0) + _PRIOR_TOKENS * guess) / (
        len(tokens.words) + _PRIOR_TOKENS
    )
    rarity = -np.log(share)
    weights = np.empty(len(tokens.words), np.float32)
    last_seen = np.full(len(lengths), -1, np.int64)
    _weigh(tokens.words, tokens.bounds, np.minimum(rarity, _MOST_WORD_WEIGHT), last_seen, weights)
    return Symbols(tokens.words, weights, rarity, tokens.vocabulary.hashes, None)


def letters_of(tokens: Tokens) -> Symbols:
    """The letters of the keys with nothing between, so that split and joined words match."""
    keys = tokens.vocabulary.keys
    alphabet, spelled = np.unique(code_points("".join(keys)), return_inverse=True)
    key_bounds = bounds_of(list(map(len, keys)))
    first_of_token = bounds_of(np.diff(key_bounds)[tokens.words])
    ids = np.empty(first_of_token[-1], np.int32)
    _spell(tokens.words, key_bounds, spelled.astype(np.int32), ids)
    rarity = -np.log(
        (np.bincount(ids, minlength=len(alphabet)) + 1) / (len(ids) + len(alphabet) + 1)
    )
    hashes = hash_words(list(map(chr, alphabet.tolist())))
    weights = np.minimum(rarity, _MOST_LETTER_WEIGHT).astype(np.float32)[ids]
    return Symbols(ids, weights, rarity, hashes, first_of_token)


@kernel
def _weigh(
    words: Int32s, bounds: Int64s, rarity: Floats, last_seen: Int64s, weights: Weights
) -> None:
    """A word that its document used a moment ago is no surprise, however rare it is elsewhere."""
    for document in range(len(bounds) - 1):
        for position in range(bounds[document], bounds[document + 1]):
            word = words[position]
            weight = rarity[word]
            if last_seen[word] >= bounds[document]:
                weight = min(
                    weight, np.log(np.float32(position - last_seen[word])) + _REPEAT_SURPRISE
                )
            weights[position] = weight
            last_seen[word] = position


@kernel
def _spell(words: Int32s, key_bounds: Int64s, spelled: Int32s, letters: Int32s) -> None:
    position = 0
    for word in words:
        for letter in range(key_bounds[word], key_bounds[word + 1]):
            letters[position] = spelled[letter]
            position += 1
