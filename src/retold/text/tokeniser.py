"""The one tokeniser: a batch of texts in, columns of tokens out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.execution.arrays import Flags, Int32s, Int64s, UInt64s, bounds_of, concatenated_ranges
from retold.text.characters import code_points
from retold.text.hashing import fingerprint_spans, hash_ascii_spans, hash_words, intern
from retold.text.rules import WordRules
from retold.text.splitting import SEPARATOR, split_by_pattern, split_characters, split_words
from retold.text.tags import blank_uncounted


@dataclass(frozen=True)
class Vocabulary:
    """Distinct keys, each with its hash. A word number is a place in these."""

    keys: list[str]
    hashes: UInt64s

    @staticmethod
    def of(keys: Sequence[str], hashes: UInt64s) -> "tuple[Vocabulary, Int32s]":
        """The vocabulary of keys that may repeat, and each key's number in it."""
        numbers, firsts = intern(hashes)
        return Vocabulary([keys[first] for first in firsts.tolist()], hashes[firsts]), numbers


@dataclass(frozen=True)
class Tokens:
    """The tokens of several documents, end to end. Document d has `bounds[d]` to `bounds[d+1]`."""

    vocabulary: Vocabulary
    bounds: Int64s
    words: Int32s
    starts: Int32s
    ends: Int32s
    """With `starts`, a half-open range of code points in the token's own document."""

    def only(self, kept: Flags) -> "Tokens":
        columns = self.words[kept], self.starts[kept], self.ends[kept]
        return Tokens(self.vocabulary, bounds_of(kept)[self.bounds], *columns)


class TokenHashes(NamedTuple):
    """Tokens as the hashes of their keys alone. Document d has `bounds[d]` to `bounds[d+1]`."""

    bounds: Int64s
    hashes: UInt64s


class _Batch:
    """Texts end to end, each followed by the separator."""

    def __init__(self, texts: Sequence[str], rules: WordRules) -> None:
        self.texts = [blank_uncounted(text, rules.settings) for text in texts]
        self.origins = bounds_of([len(text) + len(SEPARATOR) for text in self.texts])
        self.joined = SEPARATOR.join([*self.texts, ""])
        self.codes = code_points(self.joined)

    def forms(self, starts: Int32s, ends: Int32s) -> tuple[list[str], Int32s]:
        """The distinct words as written, and each token's number among them."""
        numbers, firsts = intern(fingerprint_spans(self.codes, starts, ends))
        spans = zip(starts[firsts].tolist(), ends[firsts].tolist(), strict=True)
        return [self.joined[start:end] for start, end in spans], numbers

    def bounds(self, starts: Int32s) -> Int64s:
        return starts.searchsorted(self.origins.astype(np.int32))


def tokenise(
    texts: Sequence[str],
    rules: WordRules,
    rejoin_hyphens: bool = False,
    every_character: bool = False,
) -> Tokens:
    batch = _Batch(texts, rules)
    if every_character:
        starts, ends = split_characters(batch.origins)
    elif rules.classifier:
        starts, ends = split_words(rules.classifier.kinds_of(batch.codes), rejoin_hyphens)
    else:
        starts, ends = split_by_pattern(
            batch.texts, batch.origins, rules.settings.word_pattern or ""
        )

    forms, form_of_token = batch.forms(starts, ends)
    if rules.breaks_words and forms:
        forms, form_of_token, starts, ends = _break_words(rules, forms, form_of_token, starts)

    keys = rules.keys(forms)
    vocabulary, word_of_form = Vocabulary.of(keys, hash_words(keys))
    if not all(keys):
        kept = np.array(list(map(bool, keys)))[form_of_token]
        form_of_token, starts, ends = form_of_token[kept], starts[kept], ends[kept]

    bounds = batch.bounds(starts)
    origin = batch.origins[:-1].astype(np.int32).repeat(bounds[1:] - bounds[:-1])
    return Tokens(vocabulary, bounds, word_of_form[form_of_token], starts - origin, ends - origin)


def hash_tokens(texts: Sequence[str], rules: WordRules) -> TokenHashes:
    """The tokens of `tokenise`, for jobs that need no offsets.

    Under the usual rules an ASCII word is hashed where it stands, and only the others pass
    through a vocabulary. That is several times faster on English.
    """
    if not (rules.keeps_ascii_words and rules.classifier):
        tokens = tokenise(texts, rules)
        return TokenHashes(tokens.bounds, tokens.vocabulary.hashes[tokens.words])
    batch = _Batch(texts, rules)
    starts, ends = split_words(rules.classifier.kinds_of(batch.codes), rejoin_hyphens=False)
    hashes, not_ascii = hash_ascii_spans(batch.codes, starts, ends, rules.settings.folds_case)
    others = np.flatnonzero(not_ascii)
    forms, form_of_token = batch.forms(starts[others], ends[others])
    keys = rules.keys(forms)
    hashes[others] = hash_words(keys)[form_of_token]
    if not all(keys):
        dropped = others[~np.array(list(map(bool, keys)))[form_of_token]]
        starts, hashes = np.delete(starts, dropped), np.delete(hashes, dropped)
    return TokenHashes(batch.bounds(starts), hashes)


def _break_words(
    rules: WordRules, forms: list[str], form_of_token: Int32s, starts: Int32s
) -> tuple[list[str], Int32s, Int32s, Int32s]:
    """Replace each token by its pieces, which become the new forms."""
    cuts = [rules.pieces(form) for form in forms]
    pieces = [form[i:j] for form, ranges in zip(forms, cuts, strict=True) for i, j in ranges]
    ranges = np.array([span for ranges in cuts for span in ranges], np.int32)
    counts = np.array(list(map(len, cuts)))
    piece = concatenated_ranges(bounds_of(counts)[form_of_token], counts[form_of_token])
    word_starts = np.repeat(starts, counts[form_of_token])
    return (
        pieces,
        piece.astype(np.int32),
        word_starts + ranges[piece, 0],
        word_starts + ranges[piece, 1],
    )
