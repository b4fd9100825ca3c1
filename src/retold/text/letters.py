"""Words spelled out, for jobs that compare characters."""

import numpy as np

from retold.model.arrays import Int32s, Int64s, bounds_of, concatenated_ranges
from retold.text.characters import code_points
from retold.text.hashing import hash_words
from retold.text.tokeniser import Tokens, Vocabulary


def letters_of(tokens: Tokens, after_each: str = "") -> tuple[Vocabulary, Int64s, Int32s]:
    """The alphabet of the tokens' keys, the bounds of each token's letters, and their numbers."""
    keys = [key + after_each for key in tokens.vocabulary.keys]
    key_bounds = bounds_of(list(map(len, keys)))
    codes, spelled = np.unique(code_points("".join(keys)), return_inverse=True)
    alphabet = list(map(chr, codes.tolist()))
    lengths = np.diff(key_bounds)[tokens.words]
    numbers = spelled.astype(np.int32)[concatenated_ranges(key_bounds[tokens.words], lengths)]
    return Vocabulary(alphabet, hash_words(alphabet)), bounds_of(lengths), numbers


def spelled_out(tokens: Tokens, spaced: bool) -> Tokens:
    """Each letter as a token. Where a key is not as long as its word, they all span the word."""
    alphabet, bounds, numbers = letters_of(tokens, " " if spaced else "")
    lengths = np.diff(bounds)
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
