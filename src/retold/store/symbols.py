"""Turns tokens into the *symbols* that the aligner matches: words, or their letters.

A symbol's *weight* is its surprise, −ln of its probability, stored in one byte. A word that its
document has just used is no surprise, however rare it is elsewhere. So each position has a cap on
its weight, called its *freshness*, which does not depend on the corpus.
"""

import zlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Integers, UInt8s, UInt64s
from retold.runtime.kernel import kernel
from retold.text.letters import letters_of
from retold.text.tokeniser import Tokens

WEIGHT_UNIT = 1 / 16
"""One step of a weight, in nats. Indexes store weights, so this must not change."""
UNCAPPED = 255
"""The freshness of a position that has no cap."""
# In nats. Rare words come in bursts, so sharing one proves less than its frequency suggests.
MAX_WORD_WEIGHT = 10.0
_REPEAT_SURPRISE = 0.5


class Symbols(NamedTuple):
    """Documents end to end. Document d has the positions from `bounds[d]` to `bounds[d + 1]`."""

    numbers: Int32s
    """For each position, its symbol's number in the segment's vocabulary."""
    hashes: UInt64s
    """For each number, the symbol's hash, which is the same in any segment."""
    freshness: UInt8s
    """For each position, the most that the symbol there may weigh."""
    bounds: Int64s


def words_of(tokens: Tokens) -> Symbols:
    return Symbols(tokens.words, tokens.vocabulary.hashes, freshness(tokens), tokens.bounds)


def letter_symbols(tokens: Tokens) -> tuple[Symbols, Int64s]:
    """The letters of the normalised words, without spaces, so that split and joined words match.

    Also returns the position at which each token's letters start.
    """
    alphabet, first_letters, numbers = letters_of(tokens)
    uncapped = np.full(len(numbers), UNCAPPED, np.uint8)
    return Symbols(numbers, alphabet.hashes, uncapped, first_letters[tokens.bounds]), first_letters


def to_tokens(first_letters: Integers, letters: Integers) -> Int64s:
    """Converts positions in letters to the nearest boundaries between tokens.

    A range of letters so becomes the range of the words whose middles lie inside it.
    `first_letters` comes from `letter_symbols`.
    """
    # With another type, NumPy would first convert all of `first_letters`.
    token = first_letters[1:-1].searchsorted(letters.astype(first_letters.dtype), "right")
    past_middle = letters - first_letters[token] > first_letters[token + 1] - letters
    moved: Int64s = token + past_middle
    return moved


def content_keys(tokens: Tokens) -> Int64s:
    """For each document, a sort key that depends only on its words. Indexes store these keys.

    The longest documents sort first, and those of equal length by a checksum of up to 1,000 words.
    """
    keys, bounds = [], tokens.bounds.tolist()
    for start, end in pairwise(bounds):
        sample = tokens.vocabulary.hashes[tokens.words[start : end : (end - start) // 1000 + 1]]
        keys.append((start - end) << 32 | zlib.crc32(sample.data))
    return np.array(keys, np.int64)


def freshness(tokens: Tokens) -> UInt8s:
    """For each token, the most that it may weigh in any corpus.

    A word that its document last used d tokens ago weighs at most ln(d) + 0.5 nats.
    """
    weights = np.empty(len(tokens.words), np.uint8)
    last_seen = np.full(len(tokens.vocabulary.hashes), -1, np.int64)
    _fill_freshness(tokens.words, tokens.bounds, _WEIGHT_AT_DISTANCE, last_seen, weights)
    return weights


def weight_at_distance(distance: int) -> int:
    """The freshness of a word that last occurred `distance` tokens before."""
    return int(_WEIGHT_AT_DISTANCE[distance - 1])


def as_weights(surprise: Floats, max_nats: float) -> UInt8s:
    """Converts surprise in nats to one-byte weights, with a cap of `max_nats`."""
    weights: UInt8s = np.rint(np.minimum(surprise, max_nats) / WEIGHT_UNIT).astype(np.uint8)
    return weights


_WEIGHT_AT_DISTANCE = as_weights(
    np.log(np.arange(1, np.exp(MAX_WORD_WEIGHT - _REPEAT_SURPRISE))) + _REPEAT_SURPRISE,
    MAX_WORD_WEIGHT,
)


@kernel
def _fill_freshness(
    words: Int32s, bounds: Int64s, at_distance: UInt8s, last_seen: Int64s, weights: UInt8s
) -> None:
    """Fills `weights` with each token's freshness, from the distance to its word's last use.

    In "a b a", the second "a" gets the weight for a distance of 2, `at_distance[1]`. A word with no
    recent use in its document gets UNCAPPED. `last_seen` is scratch, by word. One pass.
    """
    for document in range(len(bounds) - 1):
        for position in range(bounds[document], bounds[document + 1]):
            last = last_seen[words[position]]
            is_recent = last >= bounds[document] and position - last <= len(at_distance)
            weights[position] = at_distance[position - last - 1] if is_recent else UNCAPPED
            last_seen[words[position]] = position
