"""Says how one copy of a picture differs from another."""

import math

from retold.model.arrays import Floats
from retold.pictures.additions import is_framed
from retold.pictures.comparing import share_inside
from retold.pictures.features import Features
from retold.pictures.maps import in_pixels, inverse, of_wholes

WORDS = ("mirrored", "rotated", "cropped", "scaled", "framed")
_WHOLE, _TILTED_WHOLE = 0.95, 0.85
_LEAST_DEGREES, _LEAST_RATIO = 1.5, 1.04


def differences(features: Features, a: int, b: int, affine: Floats) -> tuple[set[str], set[str]]:
    """The words for a, and those for b, which has any that could be said of either."""
    whole, back = of_wholes(features, a, b, affine), inverse(affine)
    p, q, r, s = in_pixels(features, a, b, whole)
    is_mirrored, scales = p * s < q * r, (math.hypot(p, r), math.hypot(q, s))
    degrees = abs(math.degrees(math.atan2(q, s)))
    is_tilted = abs((degrees + 45) % 90 - 45) > _LEAST_DEGREES
    least = _TILTED_WHOLE if is_tilted else _WHOLE
    framed = is_framed(features, a, b, affine), is_framed(features, b, a, back)
    of_a = {"cropped": not framed[1] and share_inside(back) < least, "framed": framed[0]}
    of_b = {
        "mirrored": is_mirrored,
        # A mirror image that is upside down is still just a mirror image.
        "rotated": degrees > _LEAST_DEGREES
        and not (is_mirrored and degrees > 180 - _LEAST_DEGREES),
        "cropped": not framed[0] and share_inside(affine) < least,
        "scaled": max(*scales, 1 / min(scales)) > _LEAST_RATIO,
        "framed": framed[1],
    }
    return {word for word in of_a if of_a[word]}, {word for word in of_b if of_b[word]}
