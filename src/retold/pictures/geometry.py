"""Finds the similarity transform from one picture to another, from their local features.

Points are complex numbers, so that turning, scaling and shifting is `z * factor + shift`. Two
matched points fix that map; the best of many such guesses is refined (RANSAC).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Int32s, UInt64s
from retold.pictures.features import POINTS
from retold.pictures.neighbours import distance
from retold.runtime.kernel import inner_kernel

Points = NDArray[np.complex64]

_MOST_DISTANCE = 64
_GUESSES = 150
_TOLERANCE = 0.012
"""How far a mapped point may be from its match, as a share of the longer side."""
_MOST_ZOOM = 3.0


class Scratch(NamedTuple):
    """Buffers for matching two pictures."""

    least: Int32s
    nearest: Int32s
    """For each descriptor of b, its match in a or -1. `least` has their Hamming distance."""
    sources: Points
    targets: Points
    """The matched points: `sources` in a, and `targets` in b."""

    @staticmethod
    def new() -> "Scratch":
        return Scratch(*np.empty((2, POINTS), np.int32), *np.empty((2, POINTS), np.complex64))


@inner_kernel
def match(a: UInt64s, b: UInt64s, scratch: Scratch) -> None:
    """Fills `scratch.nearest` with the match in a of each of b's descriptors.

    Each descriptor of a chooses its nearest in b, and each of b keeps the nearest that chose it, if
    that is within `_MOST_DISTANCE` bits. Every descriptor is compared with every other.
    """
    scratch.least[:], scratch.nearest[:] = _MOST_DISTANCE + 1, -1
    for i in range(len(a)):
        best, code = 1 << 30, a[i]
        for j in range(len(b)):
            # With the distance above the index in one integer, `min` finds both at once.
            best = min(best, distance(code, b[j]) << 16 | j)
        if len(b) and best >> 16 < scratch.least[best & 0xFFFF]:
            scratch.least[best & 0xFFFF], scratch.nearest[best & 0xFFFF] = best >> 16, i


@inner_kernel
def fit(sources: Points, targets: Points) -> tuple[int, complex, complex]:
    """Returns how many pairs of points agree with the best map, and its factor and shift.

    It makes up to `_GUESSES` guesses, each checked against all pairs, and stops once over half of
    them agree.
    """
    count, most, factor, shift, state = len(sources), 0, 0j, 0j, 1
    for _ in range(_GUESSES if count > 1 else 0):
        # A Lehmer generator with a fixed seed, so that the result is always the same.
        state = state * 48271 % 2147483647
        i, j = state % count, (state >> 12) % count
        if _squared(sources[i] - sources[j]) > 100 * _TOLERANCE**2:
            guess = complex((targets[i] - targets[j]) / (sources[i] - sources[j]))
            if _MOST_ZOOM**-2 < _squared(guess) < _MOST_ZOOM**2:
                agreeing = 0
                for n in range(count):
                    error = (sources[n] - sources[i]) * guess + targets[i] - targets[n]
                    agreeing += _squared(error) < _TOLERANCE**2
                if agreeing > most:
                    most, factor, shift = agreeing, guess, targets[i] - sources[i] * guess
        if 2 * most > count:
            break
    for _ in range(2 if most > 2 else 0):
        most, factor, shift = _refined(sources, targets, factor, shift)
    return most, factor, shift


@inner_kernel
def _refined(
    sources: Points, targets: Points, factor: complex, shift: complex
) -> tuple[int, complex, complex]:
    """Refits the map by least squares to the pairs that agree with it. Returns what `fit` does."""
    count, squares, source_sum, target_sum, products = 0, 0.0, 0j, 0j, 0j
    for n in range(len(sources)):
        source, target = complex(sources[n]), complex(targets[n])
        if _squared(source * factor + shift - target) < _TOLERANCE**2:
            count, squares = count + 1, squares + _squared(source)
            source_sum, target_sum = source_sum + source, target_sum + target
            products += target * source.conjugate()
    spread = count * squares - _squared(source_sum)
    if spread < 1e-9:
        return 0, factor, shift
    factor = (count * products - target_sum * source_sum.conjugate()) * (1 / spread)
    return count, factor, (target_sum - factor * source_sum) * (1 / count)


@inner_kernel
def _squared(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
