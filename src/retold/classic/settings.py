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
    """Giving `preprocess` or `tokenizer` selects ShingleCloud's tokens instead of retold's."""

    unit: Annotated[Unit, UNIT] = "word"
    preprocess: Annotated[
        Preprocessor | None,
        OptionSpec("Normalise the texts with this preprocessor of the ShingleCloud library."),
    ] = None
    tokenizer: Annotated[
        Literal["word", "character", "xml"] | None,
        OptionSpec("Split the texts with this tokenizer of the ShingleCloud library."),
    ] = None


class CloudSettings(msgspec.Struct, frozen=True, kw_only=True):
    ngram: Annotated[
        int, Meta(ge=1, le=1000), OptionSpec("Compare runs of this many tokens (shingles).")
    ] = 3
    min_ones: Annotated[
        _Count, OptionSpec("Report only matches with at least this many matching shingles.")
    ] = 3
    max_zeros: Annotated[
        _Count, OptionSpec("Let a match continue over this many missing shingles in a row.")
    ] = 1
    reuse_needle: Annotated[
        bool, OptionSpec("Let a shingle of the needle match any number of times.")
    ] = False
    promote_surplus: Annotated[
        bool,
        OptionSpec(
            "Let a match continue over shingles whose copies in the needle are used up, "
            "without counting them as matched."
        ),
    ] = True
    magic_factor: Annotated[
        int,
        Meta(ge=1, le=10**9),
        OptionSpec("Count this many shingles with a magic word as one matching shingle."),
    ] = 1
    adjust_magic: Annotated[
        bool, OptionSpec("Treat a missing shingle as magic if it is next to a magic one.")
    ] = True
    detect_groups: Annotated[
        bool,
        OptionSpec(
            "Take the haystack as a list of groups, such as paragraphs, and give a match for each. "
            "It is assumed for a list with a text as the needle, and for a list of lists."
        ),
    ] = False
    split_groups: Annotated[bool, OptionSpec("Cut matches at the groups' boundaries.")] = True


class TileSettings(msgspec.Struct, frozen=True, kw_only=True):
    min_tile: Annotated[
        int,
        Meta(ge=1),
        OptionSpec("Report only shared stretches (tiles) of at least this many tokens."),
    ] = 3
    preprocess_first: Annotated[
        bool, OptionSpec("Apply preprocess to the whole text before it is cut into tokens.")
    ] = False
    xml: Annotated[
        bool, OptionSpec("Read the texts as XML: skip tags, and decode references such as &amp;.")
    ] = False


class RegionSettings(msgspec.Struct, frozen=True, kw_only=True):
    num_mismatches: Annotated[
        int,
        Meta(ge=0, le=1000),
        OptionSpec("Let a region continue over this many missing word pairs in a row."),
    ] = 3
    continuous_pairs: Annotated[
        int,
        Meta(ge=0, le=10**8),
        OptionSpec(
            "Report a region only if it has twice this many contiguous word pairs, "
            "or this many if it reaches the end of the first text."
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
    "escape": OptionSpec(
        "Escape a plain text for an HTML page. Default: if `open` is a tag.", kind=bool
    )
}
REGIONS = declared(RegionSettings) | WORDS

KEYWORD_OF = {"minimum1": "min_ones", "maximum0": "max_zeros", "tilelength": "min_tile"}
"""The flags of the ShingleCloud library's commands that have another name in Python."""
_TEXTS = panel(
    "Texts",
    needle=OptionSpec("The file with the text to look for.", form="path"),
    haystack=OptionSpec("The file with the text to search in.", form="path"),
    needledirect=OptionSpec(
        Message("The text to look for, given directly. It overrides ", Option("needle"), "."),
        "TEXT",
    ),
    haystackdirect=OptionSpec(
        Message("The text to search in, given directly. It overrides ", Option("haystack"), "."),
        "TEXT",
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
