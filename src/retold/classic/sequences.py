"""Turns texts or lists of tokens into numbers (symbols), which are all that the matchers see."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from retold.classic.markup import Markup
from retold.classic.preprocessors import ClassicRules, without_lone_letters
from retold.model.arrays import Int32s, Int64s, Integers, UInt64s, bounds_of
from retold.model.errors import InputError
from retold.runtime.kernel import kernel
from retold.text.hashing import hash_words, intern, scramble
from retold.text.letters import spelled_out
from retold.text.rules import WordRules
from retold.text.shingles import hash_runs
from retold.text.tokeniser import Tokens, Vocabulary, tokenise

Span = tuple[int, int]
# Positions are 32-bit.
MOST_CHARACTERS = 2**30


def numbered_runs(symbols: Int32s, length: int) -> tuple[Int32s, int]:
    """Numbers the run of `length` symbols at each position, so that equal runs get equal numbers.

    Also returns how many distinct runs there are.
    """
    hashes = np.empty(len(symbols), np.uint64)
    _scramble_all(symbols, hashes)
    numbers, firsts = intern(hash_runs(hashes, length), expected=len(symbols))
    return numbers, len(firsts)


class Reading(NamedTuple):
    """How texts become tokens."""

    rules: WordRules
    by_character: bool = False
    trimmed: bool = False
    """Whether white space at the ends of a text is ignored."""

    @property
    def rewrites(self) -> bool:
        """Whether the tokens are those of a preprocessed text, and so are shown in that form."""
        rules = self.rules
        return isinstance(rules, ClassicRules) and rules.whole and rules.preprocess != "none"


@dataclass(frozen=True)
class Sequences:
    """Several texts (sides) as symbols, with what is needed to show ranges of them.

    Side s has `symbols[bounds[s] : bounds[s + 1]]`. Ranges are indices into all of `symbols`.
    """

    symbols: Int32s
    bounds: Int64s
    keys: Sequence[Any]
    """The token that each symbol stands for."""
    sources: Sequence[Any]
    tokens: Tokens | None = None
    """For texts: where each symbol is in its source."""
    joiner: str | None = None
    """If given, a range is shown as its keys joined by this, and not as its source has it."""
    places: Int64s | None = None
    """Each symbol's position in its side, if tags count as positions too."""
    shown: Int32s | None = None
    """The symbols by which a range is shown, if they are not those that are compared."""

    def side(self, number: int) -> Int32s:
        return self.symbols[self.bounds[number] : self.bounds[number + 1]]

    def positions(self, side: int, firsts: Integers) -> list[int]:
        positions = firsts - self.bounds[side] if self.places is None else self.places[firsts]
        return list(positions.tolist())

    def spans(self, firsts: Integers, stops: Integers) -> Sequence[Span | None]:
        if self.tokens is None:
            return [None] * len(firsts)
        starts, ends = self.tokens.starts[firsts], self.tokens.ends[stops - 1]
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def texts(self, sides: Iterable[int], firsts: Integers, stops: Integers) -> list[str]:
        if self.joiner is None:
            assert self.tokens is not None
            starts, ends = self.tokens.starts[firsts].tolist(), self.tokens.ends[stops - 1].tolist()
            return [self.sources[s][i:j] for s, i, j in zip(sides, starts, ends, strict=False)]
        symbols = self.symbols if self.shown is None else self.shown
        words = np.array(list(map(str, self.keys)), object)[symbols].tolist()
        ranges = zip(firsts.tolist(), stops.tolist(), strict=True)
        return [self.joiner.join(words[first:stop]) for first, stop in ranges]


def from_tokens(
    sides: Sequence[Iterable[Hashable]], rules: ClassicRules | None = None
) -> Sequences:
    """Numbers tokens, which may be any hashable values.

    None stands for a tag: it has a position, but is not compared. With `rules`, strings that the
    preprocessor makes equal share the first one's number.
    """
    numbers: dict[Hashable, int] = {None: -1}
    try:
        if rules and rules.whole:
            sides = [[None if rules.is_stop_word(t) else t for t in side] for side in sides]
        numbered = [
            np.array([numbers.setdefault(token, len(numbers) - 1) for token in side], np.int32)
            for side in sides
        ]
    except TypeError as error:
        raise InputError(f"Pass texts, or lists of tokens such as strings: {error}.") from None
    places = [np.flatnonzero(side >= 0) for side in numbered]
    symbols = np.concatenate(
        [side[positions] for side, positions in zip(numbered, places, strict=True)]
    )
    bounds, keys = bounds_of(list(map(len, places))), list(numbers)[1:]
    shown = symbols
    if rules:
        forms = ((isinstance(key, str) and rules.preprocessed(key)) or (key,) for key in keys)
        firsts: dict[Hashable, int] = {}
        symbols = np.array([firsts.setdefault(f, n) for n, f in enumerate(forms)], np.int32)[shown]
    return Sequences(symbols, bounds, keys, sides, None, " ", np.concatenate(places), shown)


def from_texts(texts: Sequence[str], reading: Reading) -> Sequences:
    if (length := sum(map(len, texts))) > MOST_CHARACTERS:
        raise InputError(f"The texts have {length:,} characters; the limit is {MOST_CHARACTERS:,}.")
    tokens = _tokens(texts, reading)
    joiner = ("" if reading.by_character else " ") if reading.rewrites else None
    return Sequences(tokens.words, tokens.bounds, tokens.vocabulary.keys, texts, tokens, joiner)


def from_markup(sources: Sequence[str], markups: Sequence[Markup], reading: Reading) -> Sequences:
    """Tokenises the text inside markup, with offsets that refer to the sources."""
    # Trimmed, because nothing may be inserted outside a document's root element.
    plain = from_texts([markup.text for markup in markups], reading._replace(trimmed=True))
    tokens = plain.tokens
    assert tokens is not None
    starts, ends = tokens.starts.copy(), tokens.ends.copy()
    places, is_text = np.empty(len(starts), int), np.ones(len(starts), np.bool_)
    for markup, first, stop in zip(markups, tokens.bounds, tokens.bounds[1:], strict=False):
        rows = slice(first, stop)
        starts[rows], ends[rows] = markup.in_source(starts[rows], ends[rows])
        # Among characters, the space that stands for a tag would be a token.
        is_text[rows] = ~np.isin(starts[rows], markup.tags[:, 0])
        is_text[rows] &= ~np.isin(ends[rows], markup.tags[:, 1])
        tags_before = np.searchsorted(markup.tags[:, 0], starts[rows])
        places[rows] = np.cumsum(is_text[rows]) - 1 + tags_before
    tokens = replace(tokens, starts=starts, ends=ends).only(is_text)
    return Sequences(
        tokens.words, tokens.bounds, plain.keys, sources, tokens, plain.joiner, places[is_text]
    )


def preprocessed_again(sequences: Sequences, rules: ClassicRules) -> Int32s:
    """Returns the symbols as they are once each key has gone through the preprocessor again."""
    keys = [rules.preprocessed(key) or f"\0{key}" for key in sequences.keys]
    return Vocabulary.of(keys, hash_words(keys))[1][sequences.symbols]


def _tokens(texts: Sequence[str], reading: Reading) -> Tokens:
    rules = reading.rules
    is_classic = isinstance(rules, ClassicRules)
    as_written = not reading.rewrites if is_classic else rules.settings.normalize == "none"
    if reading.by_character and as_written:
        tokens = tokenise(texts, rules, every_character=True)
        return _trimmed(tokens, _extents(texts, reading)) if reading.trimmed else tokens
    tokens = tokenise(texts, rules)
    if isinstance(rules, ClassicRules) and rules.whole and rules.preprocess == "eebo":
        tokens = without_lone_letters(tokens, _extents(texts, reading))
    return spelled_out(tokens, spaced=is_classic) if reading.by_character else tokens


def _extents(texts: Sequence[str], reading: Reading) -> list[Span]:
    """Returns the range of each text that counts: all of it, or all but white space at its ends."""
    if not reading.trimmed:
        return [(0, len(text)) for text in texts]
    return [(len(text) - len(text.lstrip()), len(text.rstrip())) for text in texts]


def _trimmed(tokens: Tokens, extents: list[Span]) -> Tokens:
    starts, ends = np.repeat(np.array(extents), np.diff(tokens.bounds), axis=0).T
    return tokens.only((tokens.starts >= starts) & (tokens.ends <= ends))


@kernel
def _scramble_all(symbols: Int32s, hashes: UInt64s) -> None:
    """Fills `hashes` with a well-mixed hash of each symbol, as `hash_runs` needs."""
    for place in range(len(symbols)):
        hashes[place] = scramble(np.uint64(symbols[place] + 1))
