"""Converts between the affine maps that relate two pictures.

A map goes from one picture's unit square to another's. It is six numbers (p, q, x, r, s, y), and
takes the point (u, v) to (p u + q v + x, r u + s v + y). Unless said otherwise, the unit square is
what lies inside the picture's border.

The arithmetic is in plain floats, which for six numbers is many times faster than NumPy.
"""

import numpy as np

from retold.model.arrays import Floats
from retold.pictures.features import Features
from retold.runtime.kernel import kernel


def inverse(affine: Floats) -> Floats:
    """Returns the map that undoes `affine`."""
    back = np.empty(6)
    invert(affine, back)
    return back


@kernel
def invert(affine: Floats, back: Floats) -> float:
    """Fills `back` with the map that undoes `affine`, by Cramer's rule.

    Returns the determinant: the factor by which `affine` scales areas, negative if it mirrors.
    """
    p, q, x, r, s, y = affine[0], affine[1], affine[2], affine[3], affine[4], affine[5]
    area: float = p * s - q * r
    back[0], back[1], back[2] = s / area, -q / area, (q * y - s * x) / area
    back[3], back[4], back[5] = -r / area, p / area, (r * x - p * y) / area
    return area


def including_borders(features: Features, a: int, b: int, affine: Floats) -> Floats:
    """Converts a map from a's inside to b's into the map between the whole pictures."""
    p, q, x, r, s, y = affine.tolist()
    (width, height), (left, top) = features.inside[a].tolist(), features.corner[a].tolist()
    p, q, r, s = p / width, q / height, r / width, s / height
    x, y = x - p * left - q * top, y - r * left - s * top
    (width, height), (left, top) = features.inside[b].tolist(), features.corner[b].tolist()
    return np.array(
        [p * width, q * width, x * width + left, r * height, s * height, y * height + top]
    )


def in_pixels(features: Features, a: int, b: int, affine: Floats) -> tuple[float, ...]:
    """Returns the linear part (p, q, r, s) of the map, from a's pixels to b's."""
    p, q, _, r, s, _ = including_borders(features, a, b, affine).tolist()
    (width, height), (across, down) = features.size[a].tolist(), features.size[b].tolist()
    return p * across / width, q * across / height, r * down / width, s * down / height


def zoom(features: Features, a: int, b: int, affine: Floats) -> float:
    """Returns the map's scale: how many of b's pixels lie along one of a's."""
    p, q, r, s = in_pixels(features, a, b, affine)
    return float(abs(p * s - q * r) ** 0.5)
