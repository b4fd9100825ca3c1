"""What is matched: a segment's words, or their letters. Both are called symbols."""

import zlib
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Integers, UInt8s, UInt64s, bounds_of
from retold.runtime.kernel import kernel
from retold.text.characters import code_points
from retold.text.hashing import hash_words
from retold.text.tokeniser import Tokens

Unit = Literal["word", "char"]
WEIGHT_UNIT = 1 / 16
"""In nats. Indexes store weights, so this must not change."""
UNWEIGHED = 255
# Rare words come in bursts, so sharing one proves less than its frequency suggests.
MOST_WORD_WEIGHT = 10.0
_REPEAT_SURPRISE = 0.5


class Symbols(NamedTuple):
    """Documents end to end. Document d has the positions from `bounds[d]` to `bounds[d + 1]`."""

    numbers: Int32s
    hashes: UInt64s
    """By number. A hash is the same in any segment."""
    freshness: UInt8s
    """By position, the most that the symbol there may weigh."""
    bounds: Int64s


def words_of(tokens: Tokens) -> Symbols:
    return Symbols(tokens.words, tokens.vocabulary.hashes, freshness(tokens), tokens.bounds)


def letters_of(tokens: Tokens) -> tuple[Symbols, Int64s]:
    """The letters of the keys with nothing between, so that split and joined words match.

    Also returns where each token's letters start.
    """
    keys = tokens.vocabulary.keys
    alphabet, spelled = np.unique(code_points("".join(keys)), return_inverse=True)
    key_bounds = bounds_of(list(map(len, keys)))
    first_letters = bounds_of(np.diff(key_bounds)[tokens.words])
    numbers = np.empty(first_letters[-1], np.int32)
    _spell(tokens.words, key_bounds, spelled.astype(np.int32), numbers)
    hashes = hash_words(list(map(chr, alphabet.tolist())))
    unweighed = np.full(len(numbers), UNWEIGHED, np.uint8)
    return Symbols(numbers, hashes, unweighed, first_letters[tokens.bounds]), first_letters


def to_tokens(first_letters: Int64s, letters: Integers) -> Int64s:
    """The ends of ranges of letters, as those of the whole words whose middles lie inside."""
    token = first_letters[1:-1].searchsorted(letters, "right")
    past_middle = first_letters[token] + first_letters[token + 1] < 2 * letters.astype(np.int64)
    moved: Int64s = token + past_middle
    return moved


def content_keys(tokens: Tokens) -> Int64s:
    """By document. They sort the longest first, and others by their words. Indexes store them."""
    keys, bounds = [], tokens.bounds.tolist()
    for start, end in pairwise(bounds):
        sample = tokens.vocabulary.hashes[tokens.words[start : end : (end - start) // 1000 + 1]]
        keys.append((start - end) << 32 | zlib.crc32(sample.data))
    return np.array(keys, np.int64)


def freshness(tokens: Tokens) -> UInt8s:
    """The most that each token may weigh, in any corpus.

    A word that its document used a moment ago is no surprise, however rare it is elsewhere.
    """
    weights = np.empty(len(tokens.words), np.uint8)
    last_seen = np.full(len(tokens.vocabulary.hashes), -1, np.int64)
    _weigh(tokens.words, tokens.bounds, _WEIGHT_AT_DISTANCE, last_seen, weights)
    return weights


def weight_at_distance(distance: int) -> int:
    """The freshness of a word that last stood so many tokens before."""
    return int(_WEIGHT_AT_DISTANCE[distance - 1])


def as_weights(surprise: Floats, most: float) -> UInt8s:
    weights: UInt8s = np.rint(np.minimum(surprise, most) / WEIGHT_UNIT).astype(np.uint8)
    return weights


_WEIGHT_AT_DISTANCE = as_weights(
    np.log(np.arange(1, np.exp(MOST_WORD_WEIGHT - _REPEAT_SURPRISE))) + _REPEAT_SURPRISE,
    MOST_WORD_WEIGHT,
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
