"""The options of a store of complaints."""

from typing import Annotated

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec
from retold.text.settings import ShingleLength


class StoreSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The first message that is added fixes these, and the store keeps them as JSON."""

    ngram: Annotated[
        ShingleLength,
        OptionSpec("Compare messages by runs of this many words. Only for a new store."),
    ] = 6
    threshold: Annotated[
        float,
        Meta(gt=0, le=1),
        OptionSpec("How similar a message must be to a campaign to join it. Only for a new store."),
    ] = 0.6
    last_by_text: int = 0
    """The campaigns up to this number date from format version 1, and are matched by text alone."""
