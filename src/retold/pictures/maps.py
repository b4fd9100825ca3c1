"""Affine maps between pictures' unit squares: x = [0] x + [1] y + [2], y = [3] x + [4] y + [5].

They are worked out in plain numbers, which for six of them is many times faster than NumPy.
"""

import numpy as np

from retold.model.arrays import Floats
from retold.pictures.features import Features


def inverse(affine: Floats) -> Floats:
    p, q, x, r, s, y = affine.tolist()
    area: float = p * s - q * r
    return np.array([s, -q, q * y - s * x, -r, p, r * x - p * y], np.float64) / area


def of_wholes(features: Features, a: int, b: int, affine: Floats) -> Floats:
    """From a map between what is inside two pictures' frames, that between the whole pictures."""
    p, q, x, r, s, y = affine.tolist()
    (width, height), (left, top) = features.inside[a].tolist(), features.corner[a].tolist()
    p, q, r, s = p / width, q / height, r / width, s / height
    x, y = x - p * left - q * top, y - r * left - s * top
    (width, height), (left, top) = features.inside[b].tolist(), features.corner[b].tolist()
    return np.array(
        [p * width, q * width, x * width + left, r * height, s * height, y * height + top]
    )


def in_pixels(features: Features, a: int, b: int, affine: Floats) -> tuple[float, ...]:
    """Where a step right in a goes across b, a step down across, and the same two down b."""
    p, q, _, r, s, _ = of_wholes(features, a, b, affine).tolist()
    (width, height), (across, down) = features.size[a].tolist(), features.size[b].tolist()
    return p * across / width, q * across / height, r * down / width, s * down / height


def zoom(features: Features, a: int, b: int, affine: Floats) -> float:
    """How many of b's pixels lie along one of a's."""
    p, q, r, s = in_pixels(features, a, b, affine)
    return float(abs(p * s - q * r) ** 0.5)
