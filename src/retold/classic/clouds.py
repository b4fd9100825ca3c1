"""`retold.shingle_cloud`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import msgspec
import numpy as np

from retold.classic import cloud
from retold.classic.sequences import Reading, Sequences, Span, from_texts
from retold.classic.settings import CLOUD, CloudSettings
from retold.classic.two_texts import (
    TextOrTokens,
    reading_of,
    sequences_of,
    share,
    text_of,
)
from retold.model.arrays import Flags
from retold.model.errors import SettingsError
from retold.options.given import Options
from retold.options.keywords import takes

if TYPE_CHECKING:
    from retold.options import typed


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
        self, sequences: Sequences, magic: Flags, settings: CloudSettings, sort: bool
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


_USUAL = CloudSettings()


@takes(CLOUD)
def shingle_cloud(
    haystack: TextOrTokens | Iterable[TextOrTokens],
    needle: TextOrTokens,
    ngram: int = _USUAL.ngram,
    min_ones: int = _USUAL.min_ones,
    max_zeros: int = _USUAL.max_zeros,
    **options: Unpack[typed.ShingleCloud],
) -> ShingleCloud:
    """Mark which shingles of the haystack are in the needle, and find the stretches rich in them.

    One changed word makes `ngram` missing shingles.

    Args:
        haystack: A text, a file or a list of any tokens; with groups, a list of these.
        needle: Of the same kind as the haystack, or as its groups.
    """
    given = Options(
        {"ngram": ngram, "min_ones": min_ones, "max_zeros": max_zeros, **options}, CLOUD
    )
    detect_groups = given.values.get("detect_groups")
    if given["tokenizer"] == "xml":
        raise SettingsError("The xml tokenizer is for tile and highlight only.")
    haystack, needle = text_of(haystack), text_of(needle)
    groups: list[Any] = [haystack]
    if not isinstance(haystack, str):
        items = list(haystack)
        if detect_groups is None:
            detect_groups = isinstance(needle, str) or (bool(items) and isinstance(items[0], list))
        groups = list(map(text_of, items)) if detect_groups else [items]
    settings = given.settings(CloudSettings, detect_groups=bool(detect_groups))
    reading = reading_of(given, [*groups, needle], whole=True, trimmed=True)
    sequences = sequences_of([*groups, needle], reading)
    magic = _magic(sequences, given["magic_words"], reading)
    return ShingleCloud(sequences, magic, settings, given["sort"])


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
    is_magic = np.array([key in wanted for key in sequences.keys], np.bool_)
    if sequences.shown is not None:
        is_magic[sequences.symbols[is_magic[sequences.shown]]] = True
    return is_magic
