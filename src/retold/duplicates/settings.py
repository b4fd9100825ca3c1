"""The options of `dedup`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec
from retold.model.problems import Option

MeasureName = Literal["jaccard", "dice", "containment"]
MethodName = Literal["exact", "minhash"]
NoSymbols = Annotated[bool, OptionSpec("Compare words alone, without signs or emoji.")]
MaxPairs = Annotated[int, Meta(ge=0, le=10**12), OptionSpec("Refuse to list more pairs.")]


class DedupSettings(msgspec.Struct, frozen=True, kw_only=True):
    threshold: Annotated[float, OptionSpec("The least similarity, above 0 and up to 1.")] = 0.8
    measure: Annotated[
        MeasureName, OptionSpec("jaccard, dice, or containment of the smaller set in the larger.")
    ] = "jaccard"
    method: Annotated[MethodName, OptionSpec("minhash may miss a few pairs.")] = "exact"
    prefer: Annotated[
        str,
        OptionSpec("Which of a group to keep: first, longest, max:COLUMN or min:COLUMN.", "RULE"),
    ] = "first"
    transitive: Annotated[bool, OptionSpec("Let a chain of matches form one group.")] = False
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
        order, _, column = self.prefer.partition(":")
        return column if order in ("max", "min") else ""

    @property
    def jaccard_threshold(self) -> float:
        """Dice's coefficient and Jaccard's index rank pairs alike."""
        return self.threshold / (2 - self.threshold) if self.measure == "dice" else self.threshold
