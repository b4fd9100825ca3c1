"""`retold.tile` and `retold.highlight`: Greedy String Tiling of texts, XML or lists of tokens.

`tiling.py` has the algorithm.
"""

from __future__ import annotations

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from retold.classic.markup import Markup, check_well_formed
from retold.classic.preprocessors import ClassicRules
from retold.classic.sequences import Span, from_markup, preprocessed_again
from retold.classic.settings import HIGHLIGHT, TILE, TileSettings
from retold.classic.tiling import greedy_tiles
from retold.classic.two_texts import (
    ONLY_TEXTS,
    Text,
    TextOrTokens,
    are_texts,
    reading_of,
    sequences_of,
    text_of,
)
from retold.model.arrays import Int64s
from retold.model.errors import InputError, SettingsError
from retold.options.given import Options
from retold.options.keywords import takes

if TYPE_CHECKING:
    from retold.options import typed


def _delimited(
    text: str, spans: Iterable[Span], tags: Int64s | None, delimiters: tuple[str, str], escape: bool
) -> str:
    """Returns the text with the delimiters around each span.

    A span closes before each tag in it and opens again after, so that elements still nest.
    """
    cuts, edges = [0], [] if tags is None else tags.ravel().tolist()
    for start, end in _disjoint(spans):
        cuts += [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
    pieces = [text[start:end] for start, end in pairwise([*cuts, len(text)])]
    if escape:
        pieces = list(map(html.escape, pieces))
    # The pieces alternate between outside and inside a span.
    pieces[1::2] = [piece.join(delimiters) for piece in pieces[1::2]]
    return "".join(pieces)


class Tile(msgspec.Struct, frozen=True, gc=False):
    """A stretch of equal tokens. Starts count tokens, and in XML also tags."""

    haystack_start: int
    needle_start: int
    length: int
    text: str
    haystack_span: Span | None
    needle_span: Span | None
    """Half-open ranges of code points; None for lists of tokens."""


@dataclass(frozen=True)
class Tiling:
    tiles: list[Tile]
    """In haystack order."""
    containment_needle: float
    containment_haystack: float
    """The share of that text's tokens that lie in tiles."""

    def __iter__(self) -> Iterator[Tile]:
        return iter(self.tiles)


_DEFAULTS = TileSettings()
_START_TAG = re.compile(r"<[a-zA-Z][^<>]*>")


@takes(TILE)
def tile(
    haystack: TextOrTokens,
    needle: TextOrTokens,
    min_tile: int = _DEFAULTS.min_tile,
    **options: Unpack[typed.Tile],
) -> Tiling:
    """Greedy String Tiling: cover both texts with the longest stretches that they share.

    Each token is in one tile at most, and tiles may come in any order.

    Args:
        haystack: A text, a file, or a list of any tokens. In a list, None stands for a tag.
        needle: Of the same kind as the haystack.
    """
    given = Options({"min_tile": min_tile, **options}, TILE)
    return _tiled(text_of(haystack), text_of(needle), given)[0]


@takes(HIGHLIGHT)
def highlight(
    haystack: Text,
    needle: Text,
    open: str = '<span class="highlighted">',
    close: str = "</span>",
    xml: bool = _DEFAULTS.xml,
    **options: Unpack[typed.Highlight],
) -> str:
    """The haystack with `open` and `close` around each tile.

    If `open` is a tag, the result is markup, so a plain text is escaped. With `xml`, the result is
    well-formed however tiles cross tags.
    """
    text = text_of(haystack)
    if not isinstance(text, str):
        raise InputError("highlight takes texts, not lists of tokens.")
    given = Options({"xml": xml, **options}, HIGHLIGHT)
    escape = given["escape"]
    tiling, markup = _tiled(text, text_of(needle), given)
    if escape and markup:
        raise SettingsError("XML is escaped already. Give xml or escape, not both.")
    if escape is None:
        escape = not markup and bool(_START_TAG.search(open))
    spans = (found.haystack_span for found in tiling if found.haystack_span)
    return _delimited(text, spans, markup.tags if markup else None, (open, close), escape)


def _tiled(haystack: Any, needle: Any, given: Options) -> tuple[Tiling, Markup | None]:
    """Returns the tiling, and the haystack's markup if it was read as XML."""
    settings, sides, markups = given.settings(TileSettings), [haystack, needle], []
    reading = reading_of(given, sides, whole=settings.preprocess_first)
    if settings.preprocess_first and not are_texts(sides):
        given.refuse(["preprocess_first"], ONLY_TEXTS)
    if settings.preprocess_first and "preprocess" not in given.values:
        raise SettingsError("preprocess_first applies only with preprocess. Give that too.")
    if settings.xml or given["tokenizer"] == "xml":
        if not are_texts(sides):
            given.refuse(["xml" if settings.xml else "tokenizer"], ONLY_TEXTS)
        markups = [Markup(haystack), Markup(needle)]
        check_well_formed(haystack, "haystack")
        if len(markups[1].tags):  # a needle may well be plain text
            check_well_formed(needle, "needle")
    sequences = from_markup(sides, markups, reading) if markups else sequences_of(sides, reading)
    symbols, split = sequences.symbols, int(sequences.bounds[1])
    if sequences.tokens and isinstance(reading.rules, ClassicRules) and reading.rewrites:
        symbols = preprocessed_again(sequences, reading.rules)

    starts, needle_starts, lengths = greedy_tiles(
        symbols[:split], symbols[split:], len(sequences.keys), settings.min_tile
    )
    needle_starts = needle_starts + split
    tiles = map(
        Tile,
        sequences.positions(0, starts),
        sequences.positions(1, needle_starts),
        lengths.tolist(),
        sequences.texts(repeat(0), starts, starts + lengths),
        sequences.spans(starts, starts + lengths),
        sequences.spans(needle_starts, needle_starts + lengths),
    )
    tiled = int(lengths.sum())
    tiling = Tiling(list(tiles), tiled / max(len(symbols) - split, 1), tiled / max(split, 1))
    return tiling, markups[0] if markups else None


def _disjoint(spans: Iterable[Span]) -> list[Span]:
    """Merges overlapping spans, as when two tiles meet inside a respelled word or CDATA section."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
