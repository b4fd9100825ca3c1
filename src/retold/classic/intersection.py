"""`retold.regions`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Unpack

import msgspec

from retold.classic.markup import Markup
from retold.classic.regions import find_regions
from retold.classic.sequences import Reading, Span, from_markup
from retold.classic.settings import REGIONS, RegionSettings
from retold.classic.two_texts import (
    TextOrTokens,
    are_texts,
    default_rules,
    sequences_of,
    text_of,
    text_options,
)
from retold.options.given import Options
from retold.options.keywords import takes
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed


class Region(msgspec.Struct, frozen=True, gc=False):
    """A stretch that two noisy texts share. Starts and ends count words, and are half-open."""

    a_start: int
    a_end: int
    b_start: int
    b_end: int
    contiguous: int
    """How often a word pair followed the last one directly in both texts."""
    a_text: str
    b_text: str
    a_span: Span | None
    b_span: Span | None
    """Half-open ranges of code points; None for lists of tokens."""


@dataclass(frozen=True)
class Intersection:
    regions: list[Region]
    """The stable regions, best first."""
    rationed: bool
    """The texts were so long or repetitive that some starting points were not followed."""

    @property
    def main(self) -> Region | None:
        return self.regions[0] if self.regions else None

    def __iter__(self) -> Iterator[Region]:
        return iter(self.regions)


@takes(REGIONS)
def regions(a: TextOrTokens, b: TextOrTokens, **options: Unpack[typed.Regions]) -> Intersection:
    """Approximate intersection: the main passage that two noisy texts share, and the others.

    Tags are stripped, and punctuation is deleted without leaving a space.

    Args:
        a: A text, a file or a list of any tokens.
        b: Of the same kind.
    """
    given, sides = Options(options, REGIONS), [text_of(a), text_of(b)]
    settings, rules = given.settings(RegionSettings), default_rules(delete_punctuation=True)
    if text_options(given, sides):
        rules = WordRules(given.settings(TextSettings, delete_punctuation=True))
    if are_texts(sides) and any("<" in side or "&" in side for side in sides):
        sequences = from_markup(sides, list(map(Markup, sides)), Reading(rules))
    else:
        sequences = sequences_of(sides, Reading(rules))
    found, rationed = find_regions(sequences.side(0), sequences.side(1), settings)
    in_a = found["a_start"], found["a_end"]
    in_b = found["b_start"] + sequences.bounds[1], found["b_end"] + sequences.bounds[1]
    rows = map(
        Region,
        *(found[name].tolist() for name in ("a_start", "a_end", "b_start", "b_end", "contiguous")),
        *(sequences.texts(repeat(0), *in_a), sequences.texts(repeat(1), *in_b)),
        *(sequences.spans(*in_a), sequences.spans(*in_b)),
    )
    return Intersection(list(rows), rationed)
