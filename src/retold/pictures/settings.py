"""The options of `dedup_images`."""

from typing import Annotated

import msgspec
from msgspec import Meta

from retold.duplicates.settings import MaxPairs
from retold.model.option import OptionSpec


class PictureSettings(msgspec.Struct, frozen=True, kw_only=True):
    threshold: Annotated[
        float,
        Meta(gt=0, le=1),
        OptionSpec("How much of their common area two pictures must agree in to be copies."),
    ] = 0.7
    max_pairs: MaxPairs = 1_000_000
    max_megapixels: Annotated[
        int, Meta(ge=1), OptionSpec("Do not read pictures that are larger than this.")
    ] = 100
    strict: bool = False
    """Whether an unreadable file is an error. The option is declared with those for reading."""
