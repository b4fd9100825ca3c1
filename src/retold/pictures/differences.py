"""Says how one copy of a picture differs from another."""

import math

import numpy as np

from retold.execution.arrays import Floats
from retold.pictures.comparing import share_inside
from retold.pictures.features import Features

_WHOLE, _TILTED_WHOLE = 0.95, 0.85
_LEAST_DEGREES, _LEAST_RATIO = 1.5, 1.04


def inverse(affine: Floats) -> Floats:
    return np.linalg.inv(np.vstack([affine.reshape(2, 3), [0, 0, 1]]))[:2].ravel()


def differences(features: Features, a: int, b: int, affine: Floats) -> list[str]:
    """Each word applies to one of the two, whichever it is."""
    own, other = (features.size[n] * features.inside[n] for n in (a, b))
    in_pixels = affine.reshape(2, 3)[:, :2] * other[:, None] / own
    is_mirrored, scales = np.linalg.det(in_pixels) < 0, np.hypot(*in_pixels)
    degrees = abs(math.degrees(math.atan2(in_pixels[0, 1], in_pixels[1, 1])))
    is_tilted = abs((degrees + 45) % 90 - 45) > _LEAST_DEGREES
    overlap = min(share_inside(affine), share_inside(inverse(affine)))
    frames = [float(features.inside[n].prod()) for n in (a, b)]
    applying = {
        "mirrored": is_mirrored,
        # A mirror image that is upside down is still just a mirror image.
        "rotated": degrees > _LEAST_DEGREES
        and not (is_mirrored and degrees > 180 - _LEAST_DEGREES),
        "cropped": overlap < (_TILTED_WHOLE if is_tilted else _WHOLE),
        "scaled": max(scales.max(), 1 / scales.min()) > _LEAST_RATIO,
        "framed": max(frames) / min(frames) > _LEAST_RATIO,
    }
    return [word for word, applies in applying.items() if applies]
