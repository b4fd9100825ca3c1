"""`retold.shingle_cloud`: finds the stretches of a haystack that are rich in a needle's shingles.

It gives each shingle of the haystack a marker, and then reads the matches off the markers, both in
linear time. With `a b c d e f` as the haystack, `b c x e f` as the needle and shingles of two, the
markers are `01001`. They mean:

    1   the needle has this shingle
    0   the needle lacks it
    s   surplus: the needle has it, but earlier markers have used up its copies
    *   it holds a magic word, which matches anything
    |   a group starts or ends
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import msgspec
import numpy as np

from retold.classic.sequences import Reading, Sequences, Span, from_texts, numbered_runs
from retold.classic.settings import CLOUD, CloudSettings
from retold.classic.two_texts import TextOrTokens, reading_of, sequences_of, text_of
from retold.model.arrays import Flags, Int32s, Int64s, UInt8s
from retold.model.errors import SettingsError
from retold.options.given import Options
from retold.options.keywords import takes
from retold.runtime.kernel import inner_kernel, kernel

if TYPE_CHECKING:
    from retold.options import typed


ZERO, ONE, SURPLUS, STAR, BOUNDARY = b"01s*|"
_FIRST, _LAST, _ONES, _STARS, _TOKENS, _GROUP = _FIELDS = range(6)


class CloudMatch(msgspec.Struct, frozen=True, gc=False):
    """A stretch of the haystack; or, with groups, all that matched in one group."""

    start: int
    length: int
    """`start` and `length` count markers."""
    span_tokens: int
    matched_shingles: int
    magic_shingles: int
    matched_tokens: int
    rating: float
    """`matched_tokens / span_tokens`."""
    indirect_rating: float
    """The share of the needle's shingles that matched here."""
    containment_needle: float
    containment_haystack: float
    group: int
    group_rating: float
    """The share of the group's tokens that matched. Without groups, the haystack is group 0."""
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
        self._cloud = cloud_of(sequences.symbols, sequences.bounds, magic, settings)
        self._sizes = sequences.bounds[1:] - sequences.bounds[:-1]
        *groups, self.needle_tokens = self._sizes.tolist()
        self.haystack_tokens = sum(groups)
        self.needle_shingles = max(self.needle_tokens - settings.ngram + 1, 0)
        self.haystack_shingles = sum(max(size - settings.ngram + 1, 0) for size in groups)
        self.markers = self._cloud.markers.tobytes().decode()
        self.matched_shingles = int(self._cloud.matches.ones.sum())
        self.matched_tokens = int(self._cloud.matches.tokens.sum())
        self.containment_needle = self.matched_tokens / max(self.needle_tokens, 1)
        self.containment_haystack = self.matched_tokens / max(self.haystack_tokens, 1)

    @cached_property
    def matches(self) -> list[CloudMatch]:
        found, sequences = self._cloud.matches, self._sequences
        firsts = self._cloud.symbol_of_marker[found.first]
        stops = self._cloud.symbol_of_marker[found.last] + self._ngram
        ratings = found.tokens / (stops - firsts)
        # An unsplit match can run into later groups. Its text and span stay within its first.
        stops_in_group = np.minimum(stops, sequences.bounds[found.group + 1])
        columns: list[Any] = [
            *(found.first, found.last - found.first + 1, stops - firsts),
            *(found.ones, found.stars, found.tokens, ratings),
            found.ones / max(self.needle_shingles, 1),
            found.tokens / max(self.needle_tokens, 1),
            found.tokens / max(self.haystack_tokens, 1),
            *(found.group, found.tokens / self._sizes[found.group]),
        ]
        texts = sequences.texts(found.group.tolist(), firsts, stops_in_group)
        spans = sequences.spans(firsts, stops_in_group)
        matches = list(map(CloudMatch, *(column.tolist() for column in columns), texts, spans))
        if self._sort:
            return [matches[row] for row in np.lexsort((-ratings, -found.tokens)).tolist()]
        return matches

    @property
    def jaccard_shingles(self) -> float:
        """Matched shingles over the multiset union of both texts'; NaN if that is empty."""
        union = _union_size(self._cloud.shingle_at, self.haystack_tokens)
        return self.matched_shingles / union if union else math.nan

    @property
    def jaccard_tokens(self) -> float:
        symbols = self._sequences.symbols
        plain = np.where(self._magic[symbols], -1, symbols)
        union = _union_size(plain, self.haystack_tokens)
        return self.matched_tokens / union if union else math.nan

    def __iter__(self) -> Iterator[CloudMatch]:
        return iter(self.matches)

    def __repr__(self) -> str:
        return (
            f"<ShingleCloud: {len(self.matches)} matches, {self.containment_needle:.1%} of the "
            f"needle and {self.containment_haystack:.1%} of the haystack>"
        )


_DEFAULTS = CloudSettings()


@takes(CLOUD)
def shingle_cloud(
    haystack: TextOrTokens | Iterable[TextOrTokens],
    needle: TextOrTokens,
    ngram: int = _DEFAULTS.ngram,
    min_ones: int = _DEFAULTS.min_ones,
    max_zeros: int = _DEFAULTS.max_zeros,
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
    """Returns a flag for each distinct symbol: whether it is one of the magic `words`."""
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


class _Rule(NamedTuple):
    """The settings, as a kernel can take them."""

    ngram: int
    min_ones: int
    max_zeros: int
    reuse_needle: bool
    promote_surplus: bool
    magic_factor: int
    adjust_magic: bool
    detect_groups: bool
    split_groups: bool


class Matches(NamedTuple):
    """Columns with a row for each match."""

    first: Int64s
    last: Int64s
    """The indices of its first and its last marker."""
    ones: Int64s
    stars: Int64s
    tokens: Int64s
    """How many tokens matched."""
    group: Int64s


class Cloud(NamedTuple):
    markers: UInt8s
    symbol_of_marker: Int32s
    """The position where each marker's shingle starts."""
    matches: Matches
    shingle_at: Int32s
    """The number of the shingle that starts at each symbol; -1 for none, or a magic one."""


def cloud_of(symbols: Int32s, bounds: Int64s, magic: Flags, settings: CloudSettings) -> Cloud:
    """Returns the markers and the matches.

    `bounds` divides `symbols` into the haystack's groups and, last, the needle. `magic` has a flag
    for each distinct symbol.
    """
    rule = _Rule(*attrgetter(*_Rule._fields)(settings))
    numbers, distinct = numbered_runs(symbols, rule.ngram)
    shingle_at = np.full(len(symbols), -1, np.int32)
    _keep_whole_shingles(numbers, symbols, bounds, magic, rule.ngram, shingle_at)
    room = int(bounds[-2]) + 2 * len(bounds)
    markers, symbol_of_marker = np.empty(room, np.uint8), np.empty(room, np.int32)
    unspent = np.zeros(distinct, np.int32)
    count = _mark_shingles(shingle_at, bounds, rule, unspent, markers, symbol_of_marker)
    markers, rows = markers[:count], np.empty((count // 2 + len(bounds), len(_FIELDS)), np.int64)
    rows = rows[: _find_matches(markers, rule, rows)]
    return Cloud(markers, symbol_of_marker, Matches(*rows[rows[:, _ONES] > 0].T), shingle_at)


def _union_size(numbers: Int32s, split: int) -> int:
    """Returns the size of the union of two multisets: `numbers` before `split`, and from it on.

    Negative numbers are left out.
    """
    size = int(numbers.max(initial=0)) + 2
    counts = [np.bincount(part + 1, minlength=size)[1:] for part in np.split(numbers, [split])]
    return int(np.maximum(*counts).sum())


@kernel
def _keep_whole_shingles(
    numbers: Int32s, symbols: Int32s, bounds: Int64s, magic: Flags, ngram: int, shingle_at: Int32s
) -> None:
    """Copies `numbers` to `shingle_at` where the shingle lies in one side and has no magic word.

    With the sides `a b c` and `d e` and shingles of two, only `c d` is left out. The cost is
    linear.
    """
    for side in range(len(bounds) - 1):
        plain = 0
        for place in range(bounds[side], bounds[side + 1]):
            plain = 0 if magic[symbols[place]] else plain + 1
            if plain >= ngram:
                shingle_at[place - ngram + 1] = numbers[place - ngram + 1]


@kernel
def _mark_shingles(
    shingle_at: Int32s,
    bounds: Int64s,
    rule: _Rule,
    unspent: Int32s,
    markers: UInt8s,
    symbol_of_marker: Int32s,
) -> int:
    """Fills `markers` and `symbol_of_marker` for the haystack, and returns how many there are.

    The haystack `a a b` and the needle `a`, with shingles of one, give `1s0`. The cost is linear.

    `unspent` must start as zeros. It stays 0 for a shingle that the needle lacks, and is otherwise
    one more than the number of its copies that are left.
    """
    for shingle in shingle_at[bounds[-2] :]:
        if shingle >= 0:
            unspent[shingle] = max(unspent[shingle], 1) + 1
    count = 0
    for group in range(len(bounds) - 2):
        markers[count] = BOUNDARY
        count += rule.detect_groups
        for place in range(bounds[group], bounds[group + 1] - rule.ngram + 1):
            shingle = shingle_at[place]
            if shingle < 0:
                markers[count] = STAR
            elif unspent[shingle] > 1:
                markers[count] = ONE
                unspent[shingle] -= not rule.reuse_needle
            else:
                markers[count] = SURPLUS if unspent[shingle] else ZERO
            symbol_of_marker[count] = place
            count += 1
        markers[count] = BOUNDARY
        count += rule.detect_groups
    return count


@kernel
def _find_matches(markers: UInt8s, rule: _Rule, rows: Int64s) -> int:
    """Fills `rows` with the matches among the markers, from left to right, and returns their count.

    A candidate opens at a 1, or at surplus markers directly before one if those are promoted. It is
    a match if it scores `min_ones`. With `min_ones` 3 and `max_zeros` 1, `1101001` has the one
    match `1101`. Scanning resumes where a candidate stops, so the cost is about linear.
    """
    count = place = boundaries = 0
    while place < len(markers):
        first = stop = place
        while rule.promote_surplus and stop < len(markers) and markers[stop] == SURPLUS:
            stop += 1
        if stop < len(markers) and markers[stop] == ONE:
            stop, score = _grow(markers, first, rule)
            if score >= rule.min_ones:
                count = _record_match(markers, first, stop, boundaries, rule, rows, count)
        place = max(stop, first + 1)
        for marker in markers[first:place]:
            boundaries += marker == BOUNDARY
    return count


@inner_kernel
def _grow(markers: UInt8s, first: int, rule: _Rule) -> tuple[int, int]:
    """Returns where the candidate that opens at `first` stops, and its score.

    It runs until there are over `max_zeros` zeros with no 1 between them, and stops after its last
    1 or star. With `adjust_magic`, a zero next to a star is changed into a star in `markers`.
    """
    ones = stars = zeros = 0
    stop, after_star = first, False
    for place in range(first, len(markers)):
        is_star = markers[place] == STAR
        before_star = place + 1 < len(markers) and markers[place + 1] == STAR
        if rule.adjust_magic and markers[place] == ZERO and (after_star or before_star):
            markers[place] = STAR
        after_star = is_star
        if markers[place] == STAR:
            stars, stop = stars + 1, place + 1
        elif _acts_as_one(markers[place], rule):
            ones, zeros, stop = ones + 1, 0, place + 1
        elif markers[place] != BOUNDARY:
            zeros += 1
            if zeros > rule.max_zeros:
                break
    return stop, ones + stars // rule.magic_factor


@inner_kernel
def _record_match(
    markers: UInt8s, first: int, stop: int, boundaries: int, rule: _Rule, rows: Int64s, count: int
) -> int:
    """Records the match from `first` to `stop` in `rows`, and returns the new count of rows.

    Without groups it is one new row; with groups it is added to the row of each. `boundaries` is
    how many group boundaries come before `first`.
    """
    group = boundaries // 2
    # Shingles overlap, so this is how many of the next one's tokens are not counted yet.
    uncounted = rule.ngram
    for place in range(first, stop):
        marker = markers[place]
        if marker == BOUNDARY:
            boundaries, uncounted = boundaries + 1, rule.ngram
            group = boundaries // 2 if rule.split_groups else group
            continue
        if marker == STAR or _acts_as_one(marker, rule):
            goes_on = count > 0 and rows[count - 1, _GROUP] == group
            if not goes_on or (place == first and not rule.detect_groups):
                rows[count] = 0
                rows[count, _FIRST], rows[count, _GROUP] = place, group
                count += 1
            row = rows[count - 1]
            row[_LAST] = place
            row[_ONES] += marker == ONE
            row[_STARS] += marker == STAR
            row[_TOKENS] += min(uncounted, rule.ngram) if marker == ONE else marker == STAR
        uncounted = 1 if marker == ONE else uncounted + (marker != STAR)
    return count


@inner_kernel
def _acts_as_one(marker: int, rule: _Rule) -> bool:
    return marker == ONE or (marker == SURPLUS and rule.promote_surplus)
