"""Turns a batch of texts into columns of tokens. Every job uses this tokeniser.

A form is a word as it is written, and its key is what the word rules make of it. Tokens are
compared by the hashes of their keys.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

import numpy as np

from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    Integers,
    UInt8s,
    UInt32s,
    UInt64s,
    bounds_of,
    concatenated_ranges,
)
from retold.readers.tags import blank_uncounted
from retold.runtime.kernel import kernel
from retold.text import splitting
from retold.text.characters import code_points
from retold.text.hashing import (
    ascii_spans,
    fingerprint_spans,
    hash_spans,
    hash_words,
    intern,
    narrowed,
)
from retold.text.lookalikes import restore
from retold.text.rules import WordRules
from retold.text.signs import find_signs, key_of
from retold.text.splitting import SEPARATOR
from retold.text.unspaced import join_unspaced

Column = TypeVar("Column", bound=Integers)


@dataclass(frozen=True)
class Vocabulary:
    """Distinct keys, each with its hash. A word's number is its index in these."""

    keys: list[str]
    hashes: UInt64s

    @staticmethod
    def of(keys: Sequence[str], hashes: UInt64s) -> "tuple[Vocabulary, Int32s]":
        """Returns the vocabulary of keys that may repeat, and each key's number in it."""
        numbers, firsts = intern(hashes)
        return Vocabulary([keys[first] for first in firsts.tolist()], hashes[firsts]), numbers


@dataclass(frozen=True)
class Tokens:
    """The tokens of several documents, end to end. Document d has `bounds[d]` to `bounds[d+1]`."""

    vocabulary: Vocabulary
    bounds: Int64s
    words: Int32s
    """For each token, its number in the vocabulary."""
    starts: Int32s
    ends: Int32s
    """With `starts`, a half-open range of code points in the token's own document."""

    def only(self, kept: Flags) -> "Tokens":
        """Returns just the tokens that `kept` flags. The vocabulary stays as it is."""
        columns = self.words[kept], self.starts[kept], self.ends[kept]
        # A running count of kept tokens, read at the old bounds, gives the new bounds.
        return Tokens(self.vocabulary, bounds_of(kept)[self.bounds], *columns)


class TokenHashes(NamedTuple):
    """Tokens as the hashes of their keys alone. Document d has `bounds[d]` to `bounds[d+1]`."""

    bounds: Int64s
    hashes: UInt64s


class Located(NamedTuple):
    """Token hashes with their offsets in `codes`, the code points of the whole batch.

    Text t starts at `origins[t]`, and a separator follows each text.
    """

    tokens: TokenHashes
    starts: Int32s
    ends: Int32s
    codes: UInt32s
    origins: Int64s


class Signs(NamedTuple):
    """Signs, kept apart from the words. Document d has `bounds[d]` to `bounds[d+1]`."""

    bounds: Int64s
    places: Int32s
    """For each sign, how many words of its document come before it."""
    hashes: UInt64s


class _Batch:
    """Texts end to end, each followed by the separator, and the spans of their tokens.

    A batch serves for one result only, since dropping or breaking words changes its spans.
    """

    def __init__(
        self, texts: Sequence[str], rules: WordRules, rejoin_hyphens: bool, every_character: bool
    ) -> None:
        tags = rules.settings.start_tags, rules.settings.omit_tags
        texts = [blank_uncounted(text, *tags) for text in texts] if any(tags) else texts
        self._rules = rules
        self._origins = bounds_of([len(text) + len(SEPARATOR) for text in texts])
        self._joined = SEPARATOR.join([*texts, ""])
        self._codes = code_points(self._joined)
        restores = rules.restores_lookalikes and not every_character
        if restores and len(restore(self._codes, self._origins)):
            self._joined = str(self._codes.data, "utf-32-le", "surrogatepass")
        self._signs = np.empty(0, np.int32)
        if every_character:
            spans = splitting.split_characters(self._origins)
        elif rules.classifier:
            kinds = rules.classifier.kinds_of(self._codes)
            spans = splitting.split_words(kinds, rejoin_hyphens)
            if rules.joins_unspaced:
                spans = join_unspaced(self._codes, kinds, *spans)
            if rules.finds_signs:
                self._signs = find_signs(self._codes, kinds, self._origins)
        else:
            spans = splitting.split_by_pattern(
                texts, self._origins, rules.settings.word_pattern or ""
            )
        self._starts, self._ends = (
            splitting.split_long_words(*spans) if rules.splits_long_words else spans
        )

    def tokens(self) -> Tokens:
        rules = self._rules
        vocabulary, words = (
            self._folded_by_hash() if rules.keeps_ascii_words else self._folded_forms()
        )
        if rules.reduces_words:
            vocabulary, words = self._renumbered(rules.reduced(vocabulary.keys), words)
        return self._tokens(vocabulary, words)

    def token_hashes(self) -> TokenHashes:
        if self._rules.reduces_words or not self._rules.keeps_ascii_words:
            tokens = self.tokens()
            return TokenHashes(tokens.bounds, tokens.vocabulary.hashes[tokens.words])
        hashes, _ = self.hashes()
        if self._rules.finds_signs:
            signs, numbers = self.signs()
            hashes = self.with_signs(hashes, signs.hashes[numbers])
        return TokenHashes(self.bounds(), hashes)

    def located(self) -> Located:
        return Located(self.token_hashes(), *self._offsets(), self._codes, self._origins)

    def _offsets(self) -> tuple[Int32s, Int32s]:
        """Returns the starts and ends in the batch of all tokens, both words and signs."""
        signs = self._signs
        return self.with_signs(self._starts, signs), self.with_signs(self._ends, signs + 1)

    def apart(self) -> tuple[Tokens, Signs]:
        """Returns the words and the signs separately."""
        vocabulary, numbers = self.signs()
        signs, self._signs = self._signs, self._signs[:0]
        words, bounds = self.tokens(), signs.searchsorted(self._origins)
        places = self._starts.searchsorted(signs, "right")
        places -= words.bounds[:-1].repeat(np.diff(bounds))
        return words, Signs(bounds, places.astype(np.int32), vocabulary.hashes[numbers])

    def _folded_forms(self) -> tuple[Vocabulary, Int32s]:
        """Numbers the folded words under any rules, by applying those to each distinct form."""
        forms, form_of_token = self._forms(slice(None))
        if self._rules.breaks_words and forms:
            forms, form_of_token = self._break_words(forms, form_of_token)
        return self._renumbered(self._rules.folded(forms), form_of_token)

    def _folded_by_hash(self) -> tuple[Vocabulary, Int32s]:
        """Numbers the folded words under rules that keep ASCII words, by their hashes."""
        hashes, narrow = self.hashes()
        words, firsts = intern(hashes)
        starts, ends = self._starts[firsts], self._ends[firsts]
        keys = ascii_spans(narrow, starts, ends)
        others = hash_spans(narrow, starts, ends)[1].nonzero()[0]
        folded = self._rules.folded(self._written(firsts[others]))
        for word, key in zip(others.tolist(), folded, strict=True):
            keys[word] = key
        return Vocabulary(keys, hashes[firsts]), words

    def _renumbered(self, keys: list[str], numbers: Int32s) -> tuple[Vocabulary, Int32s]:
        """Gives each word the key `keys[number]`, and drops the words whose key is empty."""
        vocabulary, new_numbers = Vocabulary.of(keys, hash_words(keys))
        words = new_numbers.take(numbers)
        if not all(keys):
            words = self._keep(np.array(list(map(bool, keys)))[numbers], words)
        return vocabulary, words

    def hashes(self) -> tuple[UInt64s, UInt8s]:
        """Returns the hash of each folded word, and the `narrowed` text.

        This is for rules that keep ASCII words. Those are hashed where they stand, and only the
        others pass through the rules, which is several times faster on English.
        """
        narrow = narrowed(self._codes, self._rules.settings.folds_case)
        hashes, not_ascii = hash_spans(narrow, self._starts, self._ends)
        if not len(others := not_ascii.nonzero()[0]):
            return hashes, narrow
        forms, form_of_token = self._forms(others)
        keys = self._rules.folded(forms)
        hashes[others] = hash_words(keys)[form_of_token]
        if all(keys):
            return hashes, narrow
        kept = np.ones(len(hashes), np.bool_)
        kept[others] = np.array(list(map(bool, keys)))[form_of_token]
        return self._keep(kept, hashes), narrow

    def with_signs(self, column: Column, of_signs: Column) -> Column:
        """Merges a column of the words with the same column of the signs, in text order."""
        if not len(of_signs):
            return column
        merged = np.empty(len(column) + len(of_signs), column.dtype)
        _merge(self._starts, column, self._signs, of_signs, merged)
        return cast("Column", merged)

    def signs(self) -> tuple[Vocabulary, Int32s]:
        """Returns the vocabulary of the signs, and each sign's number in it."""
        numbers, firsts = intern(fingerprint_spans(self._codes, self._signs, self._signs + 1), 256)
        keys = [key_of(self._joined[place]) for place in self._signs[firsts].tolist()]
        vocabulary, number_of_form = Vocabulary.of(keys, hash_words(keys))
        return vocabulary, number_of_form[numbers]

    def bounds(self) -> Int64s:
        """Returns, for each text and for the end, how many words and signs come before it."""
        origins = self._origins.astype(np.int32)
        return self._starts.searchsorted(origins) + self._signs.searchsorted(origins)

    def _forms(self, tokens: Int64s | slice) -> tuple[list[str], Int32s]:
        """Returns the distinct forms among `tokens`, and each token's number among them."""
        starts, ends = self._starts[tokens], self._ends[tokens]
        numbers, firsts = intern(fingerprint_spans(self._codes, starts, ends))
        return self._written(firsts if isinstance(tokens, slice) else tokens[firsts]), numbers

    def _break_words(self, forms: list[str], form_of_token: Int32s) -> tuple[list[str], Int32s]:
        """Replaces each token by the pieces into which the break patterns cut it.

        Returns the pieces of all forms, which are the new forms, and each new token's number among
        them.
        """
        cuts = [self._rules.pieces(form) for form in forms]
        pieces = [form[i:j] for form, ranges in zip(forms, cuts, strict=True) for i, j in ranges]
        ranges = np.array([span for ranges in cuts for span in ranges], np.int32)
        counts = np.array(list(map(len, cuts)))
        # Each form has a range of pieces, and each token expands to the range of its form.
        piece = concatenated_ranges(bounds_of(counts)[form_of_token], counts[form_of_token])
        word_starts = np.repeat(self._starts, counts[form_of_token])
        self._starts, self._ends = word_starts + ranges[piece, 0], word_starts + ranges[piece, 1]
        return pieces, piece.astype(np.int32)

    def _written(self, tokens: Integers) -> list[str]:
        spans = zip(self._starts[tokens].tolist(), self._ends[tokens].tolist(), strict=True)
        return [self._joined[start:end] for start, end in spans]

    def _keep(self, kept: Flags, column: Column) -> Column:
        """Drops the spans of the words that are not `kept`, and returns `column` without them."""
        self._starts, self._ends = self._starts[kept], self._ends[kept]
        return cast("Column", column[kept])

    def _tokens(self, vocabulary: Vocabulary, words: Int32s) -> Tokens:
        """Adds the signs to the words, and makes the offsets count from each token's own text."""
        bounds, (starts, ends) = self.bounds(), self._offsets()
        if len(self._signs):
            signs, numbers = self.signs()
            words = self.with_signs(words, numbers + np.int32(len(vocabulary.keys)))
            hashes = np.concatenate([vocabulary.hashes, signs.hashes])
            vocabulary = Vocabulary(vocabulary.keys + signs.keys, hashes)
        origin = self._origins[:-1].astype(np.int32).repeat(bounds[1:] - bounds[:-1])
        return Tokens(vocabulary, bounds, words, starts - origin, ends - origin)


def tokenise(
    texts: Sequence[str],
    rules: WordRules,
    rejoin_hyphens: bool = False,
    every_character: bool = False,
) -> Tokens:
    """Returns the texts' tokens, with their keys and offsets.

    `rejoin_hyphens` makes one word of one that is hyphenated at a line end. `every_character` makes
    a token of each character, spaces included.
    """
    return _Batch(texts, rules, rejoin_hyphens, every_character).tokens()


def tokenise_apart(texts: Sequence[str], rules: WordRules) -> tuple[Tokens, Signs]:
    """Returns the words, rejoined across line ends, and separately the signs among them."""
    return _Batch(texts, rules.with_signs(), rejoin_hyphens=True, every_character=False).apart()


def hash_tokens(texts: Sequence[str], rules: WordRules) -> TokenHashes:
    """Returns only the hashes of the tokens, for jobs that need neither offsets nor keys."""
    return _Batch(texts, rules, rejoin_hyphens=False, every_character=False).token_hashes()


def locate_tokens(texts: Sequence[str], rules: WordRules) -> Located:
    """Returns the hashes of the tokens with their offsets, for jobs that need no keys."""
    return _Batch(texts, rules, rejoin_hyphens=False, every_character=False).located()


@kernel
def _merge(
    word_starts: Int32s, of_words: Integers, signs: Int32s, of_signs: Integers, merged: Integers
) -> None:
    """Fills `merged` with the values `of_words` and `of_signs`, in the order of their positions.

    `word_starts` and `signs` are those positions, each ascending. Words at 0 and 4 with a sign at 2
    give word, sign, word. A raised digit follows the word that it is part of, even at the same
    position.
    """
    word = 0
    for sign in range(len(signs)):
        while word < len(word_starts) and word_starts[word] <= signs[sign]:
            merged[word + sign] = of_words[word]
            word += 1
        merged[word + sign] = of_signs[sign]
    for rest in range(word, len(word_starts)):
        merged[rest + len(signs)] = of_words[rest]
