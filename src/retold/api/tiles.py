"""`retold.tile` and `retold.highlight`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Annotated, Any, Unpack

import msgspec

from retold.api.options import settings_from
from retold.api.two_texts import (
    PairOptions,
    Text,
    TextOrTokens,
    are_texts,
    reading_of,
    sequences_of,
    share,
    text_of,
)
from retold.classic.highlighting import delimited
from retold.classic.markup import Markup, check_well_formed
from retold.classic.preprocessors import ClassicRules
from retold.classic.sequences import Span, from_markup, preprocessed_again
from retold.classic.tiling import greedy_tiles
from retold.model.errors import InputError, SettingsError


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


class TileSettings(msgspec.Struct, frozen=True, kw_only=True):
    min_tile: Annotated[int, msgspec.Meta(ge=1)] = 3
    preprocess_first: bool = False
    xml: bool = False


def tile(
    haystack: TextOrTokens,
    needle: TextOrTokens,
    min_tile: int = 3,
    *,
    xml: bool = False,
    preprocess_first: bool = False,
    **options: Unpack[PairOptions],
) -> Tiling:
    """Greedy String Tiling: cover both texts with the longest stretches that they share.

    Each token is in one tile at most, and tiles may come in any order.

    Args:
        haystack: A text, a file, or a list of any tokens. In a list, None stands for a tag.
        needle: Of the same kind as the haystack.
        min_tile: The fewest tokens in a tile.
        xml: Tags are invisible to matching, and references are read as their characters.
        preprocess_first: Apply `preprocess` to the whole text before it is cut into tokens.
        **options: The text options, or ShingleCloud's `preprocess` and `tokenizer`.
    """
    return _tiled(text_of(haystack), text_of(needle), min_tile, xml, preprocess_first, options)[0]


def highlight(
    haystack: Text,
    needle: Text,
    open: str = '<span class="highlighted">',
    close: str = "</span>",
    xml: bool = False,
    *,
    min_tile: int = 3,
    escape: bool = False,
    preprocess_first: bool = False,
    **options: Unpack[PairOptions],
) -> str:
    """The haystack with `open` and `close` around each tile, and nothing else changed.

    With `xml`, the result is well-formed however tiles cross tags. With `escape`, a plain text is
    escaped for an HTML page. The other arguments are those of `tile`.
    """
    text = text_of(haystack)
    if not isinstance(text, str):
        raise InputError("highlight takes texts, not lists of tokens.")
    tiling, markup = _tiled(text, text_of(needle), min_tile, xml, preprocess_first, options)
    if escape and markup:
        raise SettingsError("XML is escaped already. Give xml or escape, not both.")
    spans = (found.haystack_span for found in tiling if found.haystack_span)
    return delimited(text, spans, markup.tags if markup else None, (open, close), escape)


def _tiled(
    haystack: Any, needle: Any, min_tile: int, xml: bool, first: bool, options: Mapping[str, Any]
) -> tuple[Tiling, Markup | None]:
    settings = settings_from(TileSettings, min_tile=min_tile, xml=xml, preprocess_first=first)
    sides, reading, markups = [haystack, needle], reading_of(options, whole=first), []
    if (xml or options.get("tokenizer") == "xml") and are_texts(sides):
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
    tiling = Tiling(list(tiles), share(tiled, len(symbols) - split), share(tiled, split))
    return tiling, markups[0] if markups else None
