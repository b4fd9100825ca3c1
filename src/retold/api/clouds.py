"""`retold.shingle_cloud`."""

import math
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, Unpack

import msgspec
import numpy as np

from retold.api.options import settings_from
from retold.api.two_texts import (
    PairOptions,
    TextOrTokens,
    reading_of,
    sequences_of,
    share,
    text_of,
)
from retold.classic import cloud
from retold.classic.sequences import Reading, Sequences, Span, from_texts
from retold.model.arrays import Flags
from retold.model.errors import SettingsError


class CloudMatch(msgspec.Struct, frozen=True, gc=False):
    """A stretch of the haystack; or, with groups, all that matched in one group."""

    start: int
    length: int
    """Both count markers."""
    span_tokens: int
    matched_shingles: int
    magic_shingles: int
    matched_tokens: int
    rating: float
    """`matched_tokens / span_tokens`."""
    indirect_rating: float
    """The share of the needle's shingles."""
    containment_needle: float
    containment_haystack: float
    group: int
    group_rating: float
    """The share of the group's tokens. Without groups, the haystack is group 0."""
    text: str
    span: Span | None
    """A half-open range of code points in the haystack or group; None for lists of tokens."""


class ShingleCloud:
    """The markers of a haystack, its matches, and their totals."""

    markers: str
    matched_shingles: int
    matched_tokens: int
    containment_needle: float
    containment_haystack: float
    needle_tokens: int
    needle_shingles: int
    haystack_tokens: int
    haystack_shingles: int

    def __init__(
        self, sequences: Sequences, magic: Flags, settings: cloud.CloudSettings, sort: bool
    ) -> None:
        self._sequences, self._magic = sequences, magic
        self._ngram, self._sort = settings.ngram, sort
        self._cloud = cloud.shingle_cloud(sequences.symbols, sequences.bounds, magic, settings)
        self._sizes = sequences.bounds[1:] - sequences.bounds[:-1]
        *groups, self.needle_tokens = self._sizes.tolist()
        self.haystack_tokens = sum(groups)
        self.needle_shingles = max(self.needle_tokens - settings.ngram + 1, 0)
        self.haystack_shingles = sum(max(size - settings.ngram + 1, 0) for size in groups)
        self.markers = self._cloud.markers.tobytes().decode()
        self.matched_shingles = int(self._cloud.matches.ones.sum())
        self.matched_tokens = int(self._cloud.matches.tokens.sum())
        self.containment_needle = share(self.matched_tokens, self.needle_tokens)
        self.containment_haystack = share(self.matched_tokens, self.haystack_tokens)

    @cached_property
    def matches(self) -> list[CloudMatch]:
        found, sequences = self._cloud.matches, self._sequences
        firsts = self._cloud.symbol_of_marker[found.first]
        stops = self._cloud.symbol_of_marker[found.last] + self._ngram
        ratings = found.tokens / (stops - firsts)
        # An unsplit match can run into later groups. Its text and span are those in its own.
        own_stops = np.minimum(stops, sequences.bounds[found.group + 1])
        columns: list[Any] = [
            *(found.first, found.last - found.first + 1, stops - firsts),
            *(found.ones, found.stars, found.tokens, ratings),
            found.ones / max(self.needle_shingles, 1),
            found.tokens / max(self.needle_tokens, 1),
            found.tokens / max(self.haystack_tokens, 1),
            *(found.group, found.tokens / self._sizes[found.group]),
        ]
        texts = sequences.texts(found.group.tolist(), firsts, own_stops)
        columns = [
            *(column.tolist() for column in columns),
            texts,
            sequences.spans(firsts, own_stops),
        ]
        matches = list(map(CloudMatch, *columns))
        if self._sort:
            return [matches[row] for row in np.lexsort((-ratings, -found.tokens)).tolist()]
        return matches

    @property
    def jaccard_shingles(self) -> float:
        """Matched shingles over the multiset union of both texts'; NaN if that is empty."""
        union = cloud.union_size(self._cloud.shingle_at, self.haystack_tokens)
        return self.matched_shingles / union if union else math.nan

    @property
    def jaccard_tokens(self) -> float:
        symbols = self._sequences.symbols
        plain = np.where(self._magic[symbols], -1, symbols)
        union = cloud.union_size(plain, self.haystack_tokens)
        return self.matched_tokens / union if union else math.nan

    def __iter__(self) -> Iterator[CloudMatch]:
        return iter(self.matches)

    def __repr__(self) -> str:
        return (
            f"<ShingleCloud: {len(self.matches)} matches, {self.containment_needle:.1%} of the "
            f"needle and {self.containment_haystack:.1%} of the haystack>"
        )


def shingle_cloud(
    haystack: TextOrTokens | Iterable[TextOrTokens],
    needle: TextOrTokens,
    ngram: int = 3,
    min_ones: int = 3,
    max_zeros: int = 1,
    *,
    reuse_needle: bool = False,
    promote_surplus: bool = True,
    sort: bool = True,
    magic_words: Iterable[Hashable] = (),
    magic_factor: int = 1,
    adjust_magic: bool = True,
    detect_groups: bool | None = None,
    split_groups: bool = True,
    **options: Unpack[PairOptions],
) -> ShingleCloud:
    """Mark which shingles of the haystack are in the needle, and find the stretches rich in them.

    Args:
        haystack: A text, a file or a list of any tokens; with groups, a list of these.
        needle: Of the same kind as the haystack, or as its groups.
        ngram: The tokens in a shingle.
        min_ones: The fewest shingles in a match.
        max_zeros: The most missing shingles in a row that a match bridges. One changed word
            makes `ngram` of them.
        reuse_needle: Let a shingle of the needle match any number of times.
        promote_surplus: Let repeats of a spent shingle carry a match on, without counting them.
        sort: Put the matches that hold most of the needle first, instead of in haystack order.
        magic_words: Tokens that stand for illegible text, and match anything.
        magic_factor: How many shingles with a magic word count as one towards `min_ones`.
        adjust_magic: A missing shingle beside a magic one is magic too.
        detect_groups: The haystack is a list of groups, such as paragraphs, and there is a match
            for each. It is assumed for a list with a text as the needle, and for a list of lists.
        split_groups: Cut matches at the groups' boundaries.
        **options: The text options, or ShingleCloud's `preprocess` and `tokenizer`.
    """
    if options.get("tokenizer") == "xml":
        raise SettingsError("The xml tokenizer is for tile and highlight only.")
    haystack, needle = text_of(haystack), text_of(needle)
    groups: list[Any] = [haystack]
    if not isinstance(haystack, str):
        items = list(haystack)
        if detect_groups is None:
            detect_groups = isinstance(needle, str) or (bool(items) and isinstance(items[0], list))
        groups = list(map(text_of, items)) if detect_groups else [items]
    settings = settings_from(
        cloud.CloudSettings,
        ngram=ngram,
        min_ones=min_ones,
        max_zeros=max_zeros,
        reuse_needle=reuse_needle,
        promote_surplus=promote_surplus,
        magic_factor=magic_factor,
        adjust_magic=adjust_magic,
        detect_groups=bool(detect_groups),
        split_groups=split_groups,
    )
    reading = reading_of(options, whole=True, trimmed=True)
    sequences = sequences_of([*groups, needle], reading)
    return ShingleCloud(sequences, _magic(sequences, magic_words, reading), settings, sort)


def _magic(sequences: Sequences, words: Iterable[Any], reading: Reading) -> Flags:
    """By symbol number."""
    words = [words] if isinstance(words, str) else list(words)
    if not words:
        return np.zeros(len(sequences.keys), np.bool_)
    if sequences.tokens:
        read = from_texts(list(map(str, words)), reading)
        for word, tokens in zip(words, np.diff(read.bounds), strict=True):
            if tokens != 1:
                raise SettingsError(
                    f"The magic word {word!r} is read as {tokens} tokens, not one. Choose one of "
                    "letters, or keep punctuation with preprocess='none'."
                )
        words = [read.keys[symbol] for symbol in read.symbols.tolist()]
    wanted = set(words)
    return np.array([key in wanted for key in sequences.keys], np.bool_)
