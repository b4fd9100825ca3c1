"""The options of `decontaminate`."""

from typing import Annotated, Literal

import msgspec

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec


class LeakSettings(msgspec.Struct, frozen=True, kw_only=True):
    min_share: Annotated[
        float,
        OptionSpec("Flag a record that holds this share of a benchmark item: above 0, up to 1."),
    ] = 0.6
    preset: Annotated[
        Literal["default", "meaning"], OptionSpec("Choose meaning to find reworded items too.")
    ] = "default"

    def __post_init__(self) -> None:
        if not 0 < self.min_share <= 1:
            raise SettingsError(
                f"Cannot use min_share = {self.min_share:g}. "
                "Give a share above 0 and at most 1, such as 0.6."
            )
