"""Hashes shingles, the runs of a fixed number of words or characters, and makes sets of them.

A shingle's hash is `scramble` of the polynomial with its symbols' hashes as coefficients, at
`GOLDEN_RATIO` and modulo 2**64. Signatures and stored files hold it, so it must never change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, UInt64s, bounds_of
from retold.runtime.kernel import kernel, unsigned
from retold.text.hashing import GOLDEN_RATIO, scramble
from retold.text.letters import letters_of
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings
from retold.text.tokeniser import TokenHashes, Tokens, hash_tokens, tokenise


class ShingleSets(NamedTuple):
    """Each document's distinct shingles, in the order in which they first appear.

    Document d has `hashes[bounds[d] : bounds[d + 1]]`.
    """

    bounds: Int64s
    hashes: UInt64s


class Symbols(NamedTuple):
    """What shingles are made of: words or characters, with the token that each comes from."""

    sequence: TokenHashes
    tokens: Tokens
    token_of_symbol: Int64s


def shingle_sets(texts: Sequence[str], rules: WordRules, settings: ShingleSettings) -> ShingleSets:
    """Tokenises the texts, and returns the set of shingles of each."""
    if settings.unit == "word":
        sequence = hash_tokens(texts, rules)
    else:
        sequence = symbols_of(texts, rules, settings).sequence
    return distinct(sequence, settings.ngram)


def distinct(sequence: TokenHashes, length: int) -> ShingleSets:
    """Returns each document's set of shingles of `length` symbols."""
    bounds, hashes = shingles(sequence, length)
    longest = int(np.diff(bounds).max(initial=0))
    count = _drop_repeats(bounds, hashes, np.empty(4 << longest.bit_length(), np.uint64))
    return ShingleSets(bounds, hashes[:count])


def symbols_of(texts: Sequence[str], rules: WordRules, settings: ShingleSettings) -> Symbols:
    """Returns the texts' words or characters, as `settings.unit` says.

    The characters are those of the words' keys. If nothing is normalised, they are all those of the
    text, with its spaces and punctuation.
    """
    by_character = settings.unit == "char"
    as_written = by_character and rules.settings.normalize == "none"
    tokens = tokenise(texts, rules, every_character=as_written)
    if not by_character:
        hashes = tokens.vocabulary.hashes[tokens.words]
        return Symbols(TokenHashes(tokens.bounds, hashes), tokens, np.arange(len(hashes)))
    alphabet, bounds, numbers = letters_of(tokens)
    sequence = TokenHashes(bounds[tokens.bounds], alphabet.hashes[numbers])
    return Symbols(sequence, tokens, np.repeat(np.arange(len(tokens.words)), np.diff(bounds)))


def shingles(sequence: TokenHashes, length: int) -> tuple[Int64s, UInt64s]:
    """Returns each document's bounds, and the hashes of all shingles in order, with repeats.

    A text shorter than `length` is one shingle, and an empty text has none.
    """
    symbols = sequence.bounds[1:] - sequence.bounds[:-1]
    bounds = bounds_of(np.maximum(symbols - length + 1, np.minimum(symbols, 1)))
    return bounds, _hashed(sequence, length, bounds)


def hash_runs(symbols: UInt64s, length: int) -> UInt64s:
    """Returns the hash of each run of `length` symbols in one sequence. A shorter one has none."""
    bounds = np.array([0, max(len(symbols) - length + 1, 0)])
    return _hashed(TokenHashes(np.array([0, len(symbols)]), symbols), length, bounds)


def _hashed(sequence: TokenHashes, length: int, bounds: Int64s) -> UInt64s:
    hashes = np.empty(bounds[-1], np.uint64)
    _hash_shingles(
        sequence, length, np.uint64(pow(int(GOLDEN_RATIO), length, 2**64)), bounds, hashes
    )
    return hashes


@kernel
def _hash_shingles(
    sequence: TokenHashes, length: int, oldest_weight: np.uint64, bounds: Int64s, hashes: UInt64s
) -> None:
    """Fills `hashes[bounds[d] : bounds[d + 1]]` with the shingles of document d, by a rolling hash.

    With a length of 2, symbols a b c give a·B + b and then b·B + c, each scrambled. A step
    multiplies by B, adds the entering symbol, and subtracts the leaving one times `oldest_weight`,
    which is B**length. So the cost is linear, whatever the length.
    """
    for document in range(len(bounds) - 1):
        symbols = sequence.hashes[sequence.bounds[document] : sequence.bounds[document + 1]]
        in_document = hashes[bounds[document] : bounds[document + 1]]
        value = np.uint64(0)
        for symbol in symbols[:length]:
            value = value * GOLDEN_RATIO + symbol
        in_document[:1] = scramble(value)
        entering = symbols[length:]
        for step in range(len(entering)):
            value = value * GOLDEN_RATIO + (entering[step] - symbols[step] * oldest_weight)
            in_document[step + 1] = scramble(value)


@kernel
def _drop_repeats(bounds: Int64s, hashes: UInt64s, slots: UInt64s) -> int:
    """Keeps only the first of equal hashes in each document, and returns how many are left.

    `hashes` and `bounds` are compacted in place: 7 5 7 9 becomes 7 5 9. `slots` is a hash table
    with linear probing. Each document clears and uses only a part in proportion to its size, so
    short documents stay cheap.
    """
    count = start = 0
    for document in range(len(bounds) - 1):
        in_document = hashes[start : bounds[document + 1]]
        size = 4
        while size < 4 * len(in_document):
            size *= 2
        slots[:size] = 0
        for value in in_document:
            marked = value | np.uint64(1)  # never 0, which is a free slot
            slot = np.int64(value >> np.uint64(1)) & (size - 1)
            while slots[unsigned(slot)] != 0 and slots[unsigned(slot)] != marked:
                slot = (slot + 1) & (size - 1)
            hashes[unsigned(count)] = value
            count += slots[unsigned(slot)] == 0
            slots[unsigned(slot)] = marked
        start, bounds[document + 1] = bounds[document + 1], count
    return count
