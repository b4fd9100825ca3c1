"""The options of `dedup`."""

from typing import Annotated, Literal

import msgspec

from retold.model.errors import SettingsError

MeasureName = Literal["jaccard", "dice", "containment"]
MethodName = Literal["exact", "minhash"]
Preference = Literal["first", "longest"]


class DedupSettings(msgspec.Struct, frozen=True, kw_only=True):
    threshold: float = 0.8
    measure: MeasureName = "jaccard"
    method: MethodName = "exact"
    prefer: Preference = "first"
    transitive: bool = False
    no_symbols: bool = False
    max_pairs: Annotated[int, msgspec.Meta(ge=0, le=10**12)] = 10_000_000

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise SettingsError(
                f"Cannot use threshold = {self.threshold:g}. "
                "Give a share above 0 and at most 1, such as 0.8."
            )
        if self.method == "minhash" and self.measure == "containment":
            raise SettingsError("MinHash cannot search by containment. Use --method exact.")

    @property
    def jaccard_threshold(self) -> float:
        """Dice's coefficient and Jaccard's index rank pairs alike."""
        return self.threshold / (2 - self.threshold) if self.measure == "dice" else self.threshold
