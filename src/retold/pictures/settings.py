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
        OptionSpec("The least share of their common area that copies agree in."),
    ] = 0.7
    max_pairs: MaxPairs = 1_000_000
    max_megapixels: Annotated[int, Meta(ge=1), OptionSpec("The largest picture to decode.")] = 100
    strict: bool = False
    """The reading option of that name."""
