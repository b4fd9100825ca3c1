"""The options of `trim`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.duplicates.settings import NoSymbols
from retold.model.option import OptionSpec


class TrimSettings(msgspec.Struct, frozen=True, kw_only=True):
    # From 1,024 words on, two runs can be built that have the same rolling hash.
    min_words: Annotated[
        int,
        Meta(ge=1, le=1000),
        OptionSpec("Cut text when at least this many words in a row are repeated."),
    ] = 50
    cut: Annotated[
        Literal["sentences", "words"],
        OptionSpec("Cut whole sentences and lines, or exactly the repeated words."),
    ] = "sentences"
    no_symbols: NoSymbols = False
