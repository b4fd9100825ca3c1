"""Says how one copy of a picture differs from another, and which has had something added.

A border, a caption or a watermark meets the picture at a seam. A crop, too, leaves one copy with
more than the other, but there the larger continues smoothly where the smaller ends.
"""

import math

import cv2
import numpy as np

from retold.model.arrays import Floats, UInt8s
from retold.pictures.comparing import share_inside
from retold.pictures.features import THUMBNAIL, Features, Pixels, gradient_of
from retold.pictures.maps import in_pixels, including_borders, inverse

WORDS = ("mirrored", "rotated", "cropped", "scaled", "framed")
_WHOLE, _TILTED_WHOLE = 0.95, 0.85
_LEAST_DEGREES, _LEAST_RATIO = 1.5, 1.04
_NEAR = 0.015
"""Two edges coincide if they are within this share of a side."""
_LEAST_SEAM, _ABOVE_USUAL = 6.0, 1.5
_PLAIN, _MOSTLY = 2, 0.75
_LEAST_CHANGE, _ABOVE_NOISE, _MOST_CHANGED = 12.0, 6.0, 0.4
_LEAST_CHANGED = 0.003
_SHARPER, _SHARPER_IF_LIGHTER = 1.15, 0.95
"""How much stronger its edges must be for a copy to be the one with the overlay.

Less is asked of a lighter overlay: most watermarks are white and translucent, and so dull the
detail under them.
"""


def differences(features: Features, a: int, b: int, affine: Floats) -> tuple[set[str], set[str]]:
    """Returns the `WORDS` that describe a, and those that describe b.

    Words that could be said of either, such as "mirrored", go to b. `affine` maps a to b.
    """
    (p, q, r, s), b_to_a = in_pixels(features, a, b, affine), inverse(affine)
    is_mirrored, scales = p * s < q * r, (math.hypot(p, r), math.hypot(q, s))
    degrees = abs(math.degrees(math.atan2(q, s)))
    is_tilted = abs((degrees + 45) % 90 - 45) > _LEAST_DEGREES
    least = _TILTED_WHOLE if is_tilted else _WHOLE
    framed = _is_framed(features, a, b, affine), _is_framed(features, b, a, b_to_a)
    of_a = {"cropped": not framed[1] and share_inside(b_to_a) < least, "framed": framed[0]}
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


def _is_framed(features: Features, a: int, b: int, affine: Floats) -> bool:
    """Whether a has a border or a bar beyond the edges of b. `affine` maps a's inside to b's."""
    box = _box(inverse(including_borders(features, a, b, affine)))
    if box is None:
        return bool(features.inside[b].prod() > 1.04 * features.inside[a].prod())
    (left, top), (width, height) = features.corner[a].tolist(), features.inside[a].tolist()
    (x0, x1), (y0, y1) = box
    across = (x0 - left) / width, (x1 - left) / width
    down = (y0 - top) / height, (y1 - top) / height
    thumbnail, has_edge = features.thumbnail[a], False
    # Turns each side to the top. `beyond` is how far a reaches past b there, and `inside` how much
    # of that is inside a's detected border.
    for beyond, inside, span, pixels in [
        (y0, down[0], across, thumbnail),
        (1 - y1, 1 - down[1], across, thumbnail[::-1]),
        (x0, across[0], down, thumbnail.T),
        (1 - x1, 1 - across[1], down, thumbnail.T[::-1]),
    ]:
        if beyond <= _NEAR:
            continue
        if inside < _NEAR or _has_seam(pixels, inside, span):
            has_edge = True
        elif not _is_plain(pixels[: round(inside * THUMBNAIL)]):
            # A white frame has no seam with a white sky. But what cuts into the subject is a crop.
            return False
    return has_edge


def is_original(features: Features, a: int, b: int, affine: Floats) -> bool:
    """Whether b is all of a with something added. `affine` maps a to b."""
    box, back = _box(including_borders(features, a, b, affine)), inverse(affine)
    if box is None or any(start < -_NEAR or end > 1 + _NEAR for start, end in box):
        return False
    if any(start > _NEAR or end < 1 - _NEAR for start, end in box):
        return _is_framed(features, b, a, back)
    return _is_overlaid(features.thumbnail[b], features.thumbnail[a], back)


def _box(affine: Floats) -> list[tuple[float, float]] | None:
    """Returns the ranges of x and of y of the mapped unit square, or None if it is tilted."""
    p, q, x, r, s, y = affine.tolist()
    if min(abs(q) + abs(r), abs(p) + abs(s)) > 2 * _NEAR:
        return None
    middles, reaches = (x + (p + q) / 2, y + (r + s) / 2), (abs(p + q) / 2, abs(r + s) / 2)
    return [(m - reach, m + reach) for m, reach in zip(middles, reaches, strict=True)]


def _is_plain(strip: UInt8s) -> bool:
    """Whether the strip is of one grey, apart from any lettering.

    Its last row is left out, since the picture next to it blurs into it.
    """
    values = strip[: max(len(strip) - 1, 1)].ravel()
    counts = np.bincount(values)
    usual = int(counts.argmax())
    return bool(counts[max(usual - _PLAIN, 0) : usual + _PLAIN + 1].sum() > _MOSTLY * len(values))


def _has_seam(pixels: UInt8s, place: float, span: tuple[float, float]) -> bool:
    """Whether there is a horizontal edge at the height `place`, along most of the columns `span`.

    The median vertical step there must clearly exceed those in the rows below. Both arguments are
    shares of a side.
    """
    first, last = (max(int(end * THUMBNAIL), 0) for end in span)
    row = round(place * THUMBNAIL)
    values = pixels[max(row - 2, 0) : row + 7, first:last].astype(np.int16)
    steps = np.sort(np.abs(values[2:] - values[:-2]))
    if row < 1 or len(steps) < min(row, 2) + 2 or not steps.size:
        return False
    medians = steps[:, steps.shape[1] // 2].tolist()
    at, below = medians[: min(row, 2)], medians[min(row, 2) + 1 :]
    return bool(max(at) > max(_LEAST_SEAM, _ABOVE_USUAL * max(below)))


def _is_overlaid(suspect: Pixels, other: Pixels, affine: Floats) -> bool:
    """Whether `suspect` is `other` with something laid over a part of it, such as a watermark.

    The two must differ in a part, and `suspect` must have the stronger edges along that part's
    outline. `affine` maps `suspect` to `other`.
    """
    p, q, x, r, s, y = affine.tolist()
    shifts = x * THUMBNAIL + (p + q - 1) / 2, y * THUMBNAIL + (r + s - 1) / 2
    to_other = np.array([[p, q, shifts[0]], [r, s, shifts[1]]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    other = cv2.warpAffine(
        other, to_other, suspect.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    change = cv2.absdiff(suspect, other)
    if change.max() <= _LEAST_CHANGE:
        return False
    is_changed = change > max(_LEAST_CHANGE, _ABOVE_NOISE * float(np.median(change)))
    if not _LEAST_CHANGED < is_changed.mean() < _MOST_CHANGED:
        return False
    outline = gradient_of(is_changed.view(np.uint8))
    suspect_steps, other_steps = (
        cv2.mean(gradient_of(pixels), outline)[0] for pixels in (suspect, other)
    )
    is_lighter = (suspect > other)[is_changed].mean() > 0.95
    return bool(suspect_steps > (_SHARPER_IF_LIGHTER if is_lighter else _SHARPER) * other_steps)
