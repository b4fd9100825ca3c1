"""The options of `trace`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec

SHORTEST_PASSAGE = 15
"""Unless `min_words` is given, every printing has a matching passage of this many words."""


class TraceSettings(msgspec.Struct, frozen=True, kw_only=True):
    date_field: Annotated[
        str, Meta(min_length=1), OptionSpec("Take each document's date from this field.", "FIELD")
    ] = "date"
    series: Annotated[
        str | None,
        OptionSpec(
            "Show which newspaper or other series copies from which, as named in this field.",
            "FIELD",
        ),
    ] = None
    min_words: Annotated[
        Annotated[int, Meta(ge=1, le=10**9)] | None,
        OptionSpec(
            "Count any matching passage of this many words as a reprint, and no shorter one. "
            "Default: 50 words, or 15 of a short item that is reprinted nearly whole."
        ),
    ] = None
    preset: Annotated[
        Literal["ocr", "default", "paraphrase"],
        OptionSpec(
            "What kind of text to match: ocr (scanned or clean), default (clean; quicker) or "
            "paraphrase (reworded)."
        ),
    ] = "ocr"
