"""The options of `trace`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec


class TraceSettings(msgspec.Struct, frozen=True, kw_only=True):
    date_field: Annotated[
        str, Meta(min_length=1), OptionSpec("The field that dates a document.", "FIELD")
    ] = "date"
    series: Annotated[
        str | None,
        OptionSpec("Show who copies from whom among this field's values, such as papers.", "FIELD"),
    ] = None
    min_words: Annotated[
        int, Meta(ge=1, le=10**9), OptionSpec("The shortest passage that makes a reprint.")
    ] = 15
    preset: Annotated[
        Literal["ocr", "default", "paraphrase"],
        OptionSpec("ocr (any text), default (quicker, for clean text) or paraphrase."),
    ] = "ocr"
