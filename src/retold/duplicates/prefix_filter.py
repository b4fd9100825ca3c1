"""The one rule by which `dedup`, `index similar` and mail find similar sets exactly.

Put all shingles in one order, rarest first. If two sets share k, the first of these has k - 1
more after it in both, so it lies in a short prefix of each (Bayardo et al. 2007). A set needs
its whole prefix only against smaller sets; against larger ones the core of it is enough. Two
sets are therefore candidates only if the core of one meets the prefix of the other.

Nothing here needs Numba. `least_shared` and `similarity` take numbers or arrays, and `dedup`
compiles them into its kernels.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Floats, Int64s, UInt64s, bounds_of

Sizes = TypeVar("Sizes", int, Int64s)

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

    @staticmethod
    def dice(threshold: float) -> "Measure":
        return Measure(DICE, threshold, threshold / 2 * _SLACK)

    def least_with_larger(self, sizes: Sizes) -> Sizes:
        """What a set shares with any match that is at least its own size."""
        return _whole_shingles(self.share if self.kind == CONTAINMENT else 2 * self.share, sizes)

    def least_with_any(self, sizes: Sizes) -> Sizes:
        share = 0 if self.kind == CONTAINMENT else self.share / (1 - self.share)
        return _whole_shingles(share, sizes)

    def slacks(self, sizes: Int64s, shingles: Int64s) -> Floats:
        """Given so many `shingles` of each set, and that no other set has its rest: two matches
        differ in no more of those than their two slacks added. Not so under containment."""
        return shingles - 2 * self.share * sizes

    def scores(self, shared: Int64s, size: int, sizes: Int64s) -> Floats:
        """Of one set with several. 0 below the threshold."""
        scores = similarity(self, shared, size, sizes)
        return np.where(scores >= self.threshold, scores, 0.0)


def _whole_shingles(share: float, sizes: Sizes) -> Sizes:
    least: Sizes = np.maximum(np.ceil(share * sizes), 1).astype(np.int64)
    return least


def prefix_size(shingles: Sizes, least: Sizes) -> Sizes:
    """Of any so many of a set's shingles, one is in each set that shares `least` of them."""
    return shingles - least + 1


def count_shared(ascending: UInt64s, bounds: Int64s, hashes: UInt64s) -> Int64s:
    """How many of one set's shingles each of several others has."""
    is_shared = ascending.take(ascending.searchsorted(hashes), mode="clip") == hashes
    return np.diff(bounds_of(is_shared)[bounds])


def least_shared(measure: Measure, size: Any, other_size: Any) -> Any:
    if measure.kind == CONTAINMENT:
        return measure.share * np.minimum(size, other_size)
    return measure.share * (size + other_size)


def similarity(measure: Measure, shared: Any, size: Any, other_size: Any) -> Any:
    if measure.kind == CONTAINMENT:
        return shared / np.minimum(size, other_size)
    if measure.kind == DICE:
        return 2 * shared / (size + other_size)
    return shared / (size + other_size - shared)
