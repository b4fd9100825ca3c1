"""The prefix filter, by which `dedup`, `index similar` and mail find similar sets without loss.

Put all shingles in one order, rarest first. If two sets share k shingles, the first of these has at
least k - 1 more after it in both, so it lies in a short prefix of each (Bayardo et al. 2007).

A set needs its whole prefix only against smaller sets. Against larger ones it must share more, so a
shorter prefix is enough: the core. The rest of the prefix is its outer part. Two sets are therefore
candidates only if the core of one overlaps the prefix of the other.

Nothing here needs Numba. `required_overlap` and `similarity` take numbers or arrays, and `dedup`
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
_ROUNDING_MARGIN = 1 - 1e-12


class Measure(NamedTuple):
    """A similarity measure with its threshold, in a form that kernels can take."""

    kind: int
    threshold: float
    share: float
    """The overlap that a match needs, as a fraction of the two sizes added.

    Under containment it is a fraction of the smaller size.
    """

    @staticmethod
    def of(settings: DedupSettings) -> "Measure":
        jaccard = settings.jaccard_threshold
        share = settings.threshold if settings.measure == "containment" else jaccard / (1 + jaccard)
        return Measure(
            _KINDS[settings.measure], float(settings.threshold), share * _ROUNDING_MARGIN
        )

    @staticmethod
    def dice(threshold: float) -> "Measure":
        return Measure(DICE, threshold, threshold / 2 * _ROUNDING_MARGIN)

    def min_overlap_with_larger(self, sizes: Sizes) -> Sizes:
        """Returns the fewest shingles that a set shares with a match of at least its own size."""
        return _whole_shingles(self.share if self.kind == CONTAINMENT else 2 * self.share, sizes)

    def min_overlap(self, sizes: Sizes) -> Sizes:
        """Returns the fewest shingles that a set shares with a match of any size."""
        share = 0 if self.kind == CONTAINMENT else self.share / (1 - self.share)
        return _whole_shingles(share, sizes)

    def slacks(self, sizes: Int64s, shingles: Int64s) -> Floats:
        """Returns each set's slack: its part of the differences that a matching pair may have.

        `shingles` counts those of each set that are looked at, and the two sets must share none of
        the rest. Two matches then differ in no more of those shingles than their two slacks added.
        At a Dice threshold of 0.9, a whole set of 100 has a slack of 10. This does not hold under
        containment.
        """
        return shingles - 2 * self.share * sizes

    def scores(self, shared: Int64s, size: int, sizes: Int64s) -> Floats:
        """Returns the similarities of one set with several, and 0 for those below the threshold."""
        scores = similarity(self, shared, size, sizes)
        return np.where(scores >= self.threshold, scores, 0.0)


def _whole_shingles(share: float, sizes: Sizes) -> Sizes:
    """Returns that share of each size, rounded up, and at least 1."""
    least: Sizes = np.maximum(np.ceil(share * sizes), 1).astype(np.int64)
    return least


def prefix_size(shingles: Sizes, least: Sizes) -> Sizes:
    """Returns how many of a set's `shingles` to probe, to find every set that shares `least`.

    Any choice of that many will do: of 10 shingles with 8 shared, any 3 hold a shared one.
    """
    return shingles - least + 1


def count_shared(ascending: UInt64s, bounds: Int64s, hashes: UInt64s) -> Int64s:
    """Returns how many of one set's shingles, `ascending`, each of several other sets has.

    Other set s has `hashes[bounds[s] : bounds[s + 1]]`.
    """
    # A binary search flags the shared hashes, and a running sum at the bounds counts them by set.
    is_shared = ascending.take(ascending.searchsorted(hashes), mode="clip") == hashes
    return np.diff(bounds_of(is_shared)[bounds])


def required_overlap(measure: Measure, size: Any, other_size: Any) -> Any:
    """Returns the overlap at which sets of these sizes reach the threshold. It is not rounded."""
    if measure.kind == CONTAINMENT:
        return measure.share * np.minimum(size, other_size)
    return measure.share * (size + other_size)


def similarity(measure: Measure, shared: Any, size: Any, other_size: Any) -> Any:
    if measure.kind == CONTAINMENT:
        return shared / np.minimum(size, other_size)
    if measure.kind == DICE:
        return 2 * shared / (size + other_size)
    return shared / (size + other_size - shared)
