"""The options of ShingleCloud, tiling and approximate intersection."""

from dataclasses import replace
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec, declared, panel
from retold.model.problems import Message, Option
from retold.options.shared import WORDS
from retold.text.settings import UNIT, Unit

Preprocessor = Literal["none", "simple", "stop", "simple+stop", "eebo"]
_Count = Annotated[int, Meta(ge=0, le=10**9)]


class TokenSettings(msgspec.Struct, frozen=True, kw_only=True):
    """`preprocess` or `tokenizer` selects the ShingleCloud library's tokens for retold's."""

    unit: Annotated[Unit, UNIT] = "word"
    preprocess: Annotated[Preprocessor | None, OptionSpec("ShingleCloud's preprocessor.")] = None
    tokenizer: Annotated[
        Literal["word", "character", "xml"] | None, OptionSpec("ShingleCloud's tokenizer.")
    ] = None


class CloudSettings(msgspec.Struct, frozen=True, kw_only=True):
    ngram: Annotated[int, Meta(ge=1, le=1000), OptionSpec("The tokens in a shingle.")] = 3
    min_ones: Annotated[_Count, OptionSpec("The fewest shingles in a match.")] = 3
    max_zeros: Annotated[_Count, OptionSpec("The most missing shingles in a row in a match.")] = 1
    reuse_needle: Annotated[
        bool, OptionSpec("Let a shingle of the needle match any number of times.")
    ] = False
    promote_surplus: Annotated[
        bool, OptionSpec("Let repeats of a spent shingle carry a match on, without counting them.")
    ] = True
    magic_factor: Annotated[
        int, Meta(ge=1, le=10**9), OptionSpec("So many shingles with a magic word count as one.")
    ] = 1
    adjust_magic: Annotated[bool, OptionSpec("A missing shingle beside a magic one is magic.")] = (
        True
    )
    detect_groups: Annotated[
        bool,
        OptionSpec(
            "The haystack is a list of groups, such as paragraphs, and there is a match for each. "
            "It is assumed for a list with a text as the needle, and for a list of lists."
        ),
    ] = False
    split_groups: Annotated[bool, OptionSpec("Cut matches at the groups' boundaries.")] = True


class TileSettings(msgspec.Struct, frozen=True, kw_only=True):
    min_tile: Annotated[int, Meta(ge=1), OptionSpec("The fewest tokens in a tile.")] = 3
    preprocess_first: Annotated[
        bool, OptionSpec("Apply preprocess to the whole text before it is cut into tokens.")
    ] = False
    xml: Annotated[bool, OptionSpec("Pass over tags, and read references as their characters.")] = (
        False
    )


class RegionSettings(msgspec.Struct, frozen=True, kw_only=True):
    num_mismatches: Annotated[
        int, Meta(ge=0, le=1000), OptionSpec("The most word pairs in a row that a region may miss.")
    ] = 3
    continuous_pairs: Annotated[
        int,
        Meta(ge=0, le=10**8),
        OptionSpec(
            "The fewest contiguous pairs at the end of a; any other region needs twice as many."
        ),
    ] = 2


TOKENS = declared(TokenSettings) | WORDS
CLOUD = (
    declared(CloudSettings)
    | TOKENS
    | {
        "sort": OptionSpec(
            "Put the matches that hold most of the needle first, instead of in haystack order.",
            kind=bool,
            default=True,
        ),
        "magic_words": OptionSpec(
            "Tokens that stand for illegible text, and match anything.",
            takes="Iterable[Hashable]",
            default=(),
        ),
    }
)
TILE = declared(TileSettings) | TOKENS
HIGHLIGHT = TILE | {
    "escape": OptionSpec("Escape a plain text for an HTML page.", kind=bool, default=False)
}
REGIONS = declared(RegionSettings) | WORDS

KEYWORD_OF = {"minimum1": "min_ones", "maximum0": "max_zeros", "tilelength": "min_tile"}
"""The flags of the ShingleCloud library's commands that have another name in Python."""
_TEXTS = panel(
    "Texts",
    needle=OptionSpec("The text that is sought.", form="path"),
    haystack=OptionSpec("The text that is searched.", form="path"),
    needledirect=OptionSpec(
        Message("The needle itself. It overrides ", Option("needle"), "."), "TEXT"
    ),
    haystackdirect=OptionSpec(
        Message("The haystack itself. It overrides ", Option("haystack"), "."), "TEXT"
    ),
    preprocess=replace(TOKENS["preprocess"], default="simple"),
    tokenizer=replace(TOKENS["tokenizer"], default="word"),
)
CLOUD_COMMAND = _TEXTS | panel(
    "Matching",
    {flag: CLOUD[KEYWORD_OF.get(flag, flag)] for flag in ("ngram", "minimum1", "maximum0")},
    output=OptionSpec(
        "Print only these, one a line: shinglecloud, containmentneedle, containmenthaystack, "
        "jaccardShingle, jaccardToken, matchedTokens, matchedShingles, tokensInNeedle, "
        "tokensInHaystack, shinglesInNeedle, shinglesInHaystack.",
        "A,B,…",
    ),
)
TILE_COMMAND = _TEXTS | panel(
    "Matching",
    {flag: TILE[KEYWORD_OF.get(flag, flag)] for flag in ("tilelength", "xml")},
    output=OptionSpec(
        "Print only these: highlight, containmentneedle, containmenthaystack.", "A,B,…"
    ),
)
