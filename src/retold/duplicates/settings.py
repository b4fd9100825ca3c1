"""The options of `dedup`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec
from retold.model.problems import Option

MeasureName = Literal["jaccard", "dice", "containment"]
MethodName = Literal["exact", "minhash"]
NoSymbols = Annotated[bool, OptionSpec("Compare only words, and ignore symbols and emoji.")]
MaxPairs = Annotated[int, Meta(ge=0, le=10**12), OptionSpec("Refuse to list more pairs.")]


class DedupSettings(msgspec.Struct, frozen=True, kw_only=True):
    threshold: Annotated[
        float, OptionSpec("How similar two texts must be to match: above 0, up to 1.")
    ] = 0.8
    measure: Annotated[
        MeasureName,
        OptionSpec(
            "How to measure similarity: jaccard, dice, or containment to find a text inside a "
            "longer one."
        ),
    ] = "jaccard"
    method: Annotated[
        MethodName, OptionSpec("How to find pairs: exact finds all, minhash may miss a few.")
    ] = "exact"
    prefer: Annotated[
        str,
        OptionSpec("Which duplicate to keep: first, longest, max:COLUMN or min:COLUMN.", "RULE"),
    ] = "first"
    transitive: Annotated[bool, OptionSpec("Group A with C if both match B.")] = False
    no_symbols: NoSymbols = False
    max_pairs: MaxPairs = 10_000_000

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise SettingsError(
                f"Cannot use threshold = {self.threshold:g}. "
                "Give a share above 0 and at most 1, such as 0.8."
            )
        if self.prefer not in ("first", "longest") and not self.preferred_column:
            raise SettingsError(
                f"Cannot use prefer = {self.prefer!r}. "
                "Choose from: first, longest, max:COLUMN, min:COLUMN."
            )
        if self.method == "minhash" and self.measure == "containment":
            raise SettingsError(
                "MinHash cannot search by containment. Use ", Option("method", "exact"), "."
            )

    @property
    def preferred_column(self) -> str:
        """The COLUMN of `max:COLUMN` or `min:COLUMN`, or "" under another rule."""
        order, _, column = self.prefer.partition(":")
        return column if order in ("max", "min") else ""

    @property
    def jaccard_threshold(self) -> float:
        """The threshold as a Jaccard index.

        Dice's coefficient ranks pairs alike, so it converts.
        """
        return self.threshold / (2 - self.threshold) if self.measure == "dice" else self.threshold
