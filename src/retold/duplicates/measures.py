"""The similarity of two sets, and how many shingles they must share to reach a threshold."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Int64s
from retold.runtime.kernel import inner_kernel

JACCARD, DICE, CONTAINMENT = range(3)
_KINDS = {"jaccard": JACCARD, "dice": DICE, "containment": CONTAINMENT}
# Filters err on the side of a candidate, so that rounding never loses a pair at the threshold.
_SLACK = 1 - 1e-12


class Measure(NamedTuple):
    kind: int
    threshold: float
    share: float
    """Of the two sizes added, or of the smaller under containment: what must be shared."""

    @staticmethod
    def of(settings: DedupSettings) -> "Measure":
        jaccard = settings.jaccard_threshold
        share = settings.threshold if settings.measure == "containment" else jaccard / (1 + jaccard)
        return Measure(_KINDS[settings.measure], float(settings.threshold), share * _SLACK)

    def least_with_larger(self, sizes: Int64s) -> Int64s:
        """What a set shares with any match that is at least its own size."""
        share = self.share if self.kind == CONTAINMENT else 2 * self.share
        return _whole_shingles(share * sizes)

    def least_with_any(self, sizes: Int64s) -> Int64s:
        share = 0 if self.kind == CONTAINMENT else self.share / (1 - self.share)
        return _whole_shingles(share * sizes)


def _whole_shingles(least: NDArray[Any]) -> Int64s:
    return np.array(np.ceil(least).clip(min=1), np.int64)


@inner_kernel
def least_shared(measure: Measure, size: int, other_size: int) -> float:
    if measure.kind == CONTAINMENT:
        return measure.share * min(size, other_size)
    return measure.share * (size + other_size)


@inner_kernel
def similarity(measure: Measure, shared: int, size: int, other_size: int) -> float:
    if measure.kind == CONTAINMENT:
        return shared / min(size, other_size)
    if measure.kind == DICE:
        return 2 * shared / (size + other_size)
    return shared / (size + other_size - shared)
