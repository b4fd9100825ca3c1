"""The options of `decontaminate`."""

from typing import Annotated, Literal

import msgspec

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec


class LeakSettings(msgspec.Struct, frozen=True, kw_only=True):
    min_share: Annotated[
        float, OptionSpec("How much of an item a record must hold, above 0 and up to 1.")
    ] = 0.6
    preset: Annotated[
        Literal["default", "meaning"], OptionSpec("meaning also finds reworded items.")
    ] = "default"

    def __post_init__(self) -> None:
        if not 0 < self.min_share <= 1:
            raise SettingsError(
                f"Cannot use min_share = {self.min_share:g}. "
                "Give a share above 0 and at most 1, such as 0.6."
            )
