"""The options of a store of complaints."""

from typing import Annotated

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec
from retold.text.settings import ShingleLength


class StoreSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The first message fixes them."""

    ngram: Annotated[ShingleLength, OptionSpec("For a new store: the words in a shingle.")] = 6
    threshold: Annotated[
        float, Meta(gt=0, le=1), OptionSpec("For a new store: the score that joins a campaign.")
    ] = 0.6
    last_by_text: int = 0
    """The campaigns up to this one are from version 1, and known by their texts alone."""
