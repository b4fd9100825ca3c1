"""`retold.regions`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Unpack

import msgspec

from retold.api.options import Options, WordOptions, settings_from
from retold.api.two_texts import TextOrTokens, are_texts, default_rules, sequences_of, text_of
from retold.classic.markup import Markup
from retold.classic.regions import RegionSettings, find_regions
from retold.classic.sequences import Reading, Span, from_markup
from retold.text.rules import WordRules
from retold.text.settings import TextSettings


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


def regions(
    a: TextOrTokens,
    b: TextOrTokens,
    *,
    num_mismatches: int = 3,
    continuous_pairs: int = 2,
    **options: Unpack[WordOptions],
) -> Intersection:
    """Approximate intersection: the main passage that two noisy texts share, and the others.

    Tags are stripped, and punctuation is deleted without leaving a space.

    Args:
        a: A text, a file or a list of any tokens.
        b: Of the same kind.
        num_mismatches: The most word pairs in a row that a region may miss or skip.
        continuous_pairs: The least `contiguous` of a region that reaches the end of `a`. Any
            other needs twice as much.
        **options: The text options.
    """
    settings = settings_from(
        RegionSettings, num_mismatches=num_mismatches, continuous_pairs=continuous_pairs
    )
    rules, sides = default_rules(delete_punctuation=True), [text_of(a), text_of(b)]
    if options:
        given = Options(options, None, WordOptions.__annotations__).settings(TextSettings)
        rules = WordRules(msgspec.structs.replace(given, delete_punctuation=True))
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
