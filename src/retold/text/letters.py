"""Splits tokens into their letters, for jobs that compare characters."""

import numpy as np

from retold.model.arrays import Int32s, Int64s, bounds_of
from retold.runtime.kernel import kernel
from retold.text.characters import code_points
from retold.text.hashing import hash_words
from retold.text.tokeniser import Tokens, Vocabulary


def letters_of(tokens: Tokens, after_each: str = "") -> tuple[Vocabulary, Int64s, Int32s]:
    """Spells out the tokens' keys, each followed by `after_each`.

    Returns the alphabet, the bounds of each token's letters, and each letter's number in the
    alphabet.
    """
    keys = [key + after_each for key in tokens.vocabulary.keys]
    key_bounds = bounds_of(list(map(len, keys)))
    # Each distinct key is spelled once, and every token then copies the range of its key.
    codes, spelled = np.unique(code_points("".join(keys)), return_inverse=True)
    alphabet = list(map(chr, codes.tolist()))
    bounds = bounds_of(np.diff(key_bounds)[tokens.words])
    numbers = np.empty(bounds[-1], np.int32)
    _fill_letters(tokens.words, key_bounds, spelled.astype(np.int32), numbers)
    return Vocabulary(alphabet, hash_words(alphabet)), bounds, numbers


@kernel
def _fill_letters(words: Int32s, key_bounds: Int64s, spelled: Int32s, letters: Int32s) -> None:
    """Fills `letters` with the letters of each token in turn.

    Word w of the vocabulary has the letters `spelled[key_bounds[w] : key_bounds[w + 1]]`.
    """
    position = 0
    for word in words:
        for letter in range(key_bounds[word], key_bounds[word + 1]):
            letters[position] = spelled[letter]
            position += 1


def spelled_out(tokens: Tokens, spaced: bool) -> Tokens:
    """Returns each letter as a token, and with `spaced` a space after each word but a text's last.

    Where a key is not as long as its word, as after stemming, each of its letters spans the whole
    word.
    """
    alphabet, bounds, numbers = letters_of(tokens, " " if spaced else "")
    lengths = np.diff(bounds)
    # For each letter: the token that it comes from, and its index within that token.
    token = np.repeat(np.arange(len(lengths)), lengths)
    step = np.arange(len(token)) - bounds[token]
    starts, ends = tokens.starts[token], tokens.ends[token]
    exact = (lengths - spaced == tokens.ends - tokens.starts)[token]
    is_space = step == lengths[token] - 1 if spaced else np.zeros(len(token), np.bool_)
    starts = np.where(is_space, ends, starts + exact * step).astype(np.int32)
    ends = np.where(exact | is_space, starts + 1, ends).astype(np.int32)
    kept = np.ones(len(token), np.bool_)
    last_letters = bounds[tokens.bounds[1:]] - 1
    kept[last_letters[last_letters >= 0]] = not spaced
    return Tokens(alphabet, bounds[tokens.bounds], numbers, starts, ends).only(kept)
