"""Lays one graphic over another, pixel for pixel, and looks for a mark that only one has.

Scaling, compressing and a change of tone leave small errors along every edge alike. A changed digit
leaves a large error in one place. So the limit for a difference is set from the usual error at an
edge.
"""

from functools import partial

import cv2
import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, UInt8s
from retold.pictures.features import Pixels, gradient_of, morphed, resized

IDENTITY = np.array([1.0, 0, 0, 0, 1, 0])
_SAME_PLACE, NEAR_PLACE = 0.01, 0.05
_SKETCH_LEEWAY = 2.0
_BLUR = 0.8
_RIM = 3
"""So many pixels at the rim are not compared: blurring and warping take them from outside."""
_EDGE = 24
_LEAST_DIFFERENCE, _MOST_NOISE, _ABOVE_NOISE = 16.0, 64.0, 4.5
_RIPPLE = 0.2
_LEAST_GAIN = 0.4
_SAMPLES = 4000
_MOST_SHAPES = 6
_MOST_BAR = 0.25


def differ(a: UInt8s, b: UInt8s, affine: Floats) -> bool:
    """Whether one of two grey pictures has a mark that the other lacks.

    `affine` maps the whole of a to about its place in b.
    """
    is_turned = affine[0] <= abs(affine[1]) or affine[4] <= abs(affine[3])
    if is_turned and _is_symbol(a) and _is_symbol(b):
        return _differ_at(a, b, IDENTITY, may_move=False)
    is_in_place = np.abs(affine - IDENTITY).max() < NEAR_PLACE
    if is_in_place and not _differ_at(a, b, IDENTITY, may_move=False):
        return False
    return _differ_at(a, b, affine, may_move=True)


def surely_differ(a: UInt8s | None, b: UInt8s | None, affine: Floats) -> bool:
    """Whether two sketches differ. It is far quicker than `differ`, but sees only large marks."""
    if a is None or b is None or np.abs(affine - IDENTITY).max() > _SAME_PLACE:
        return False
    differ_at = partial(_differ_at, a, b, leeway=_SKETCH_LEEWAY)
    return differ_at(IDENTITY, may_move=False) and differ_at(affine, may_move=True)


def _is_symbol(grey: UInt8s) -> bool:
    """Whether it has so few shapes that turning it makes another symbol, as with b and d."""
    shapes = cv2.connectedComponents((gradient_of(grey) > 2 * _EDGE).view(np.uint8))[0] - 1
    return bool(0 < shapes <= _MOST_SHAPES)


def _differ_at(a: UInt8s, b: UInt8s, affine: Floats, may_move: bool, leeway: float = 1) -> bool:
    """Compares the pictures under one map, which is refined first if `may_move`.

    `leeway` multiplies the limits for a difference.
    """
    one, other, is_common = aligned(a, b, affine, may_move)
    return bool(is_common.any()) and _has_mark(one, other, is_common, leeway)


def aligned(a: UInt8s, b: UInt8s, affine: Floats, may_move: bool) -> tuple[Pixels, Pixels, Flags]:
    """Returns both pictures, slightly blurred, on the pixels of the coarser, which comes first.

    The flags say which pixels both cover. The map is refined first if `may_move`.
    """
    to_b = _scaling(b) @ np.vstack([affine.reshape(2, 3), [0, 0, 1]]) @ np.linalg.inv(_scaling(a))
    if abs(np.linalg.det(to_b)) < 1:
        a, b, to_b = b, a, np.linalg.inv(to_b)
    # From here on a has the lower resolution, and b is scaled down to it.
    scales = np.maximum(np.hypot(to_b[:2, 0], to_b[:2, 1]), 1)
    small = resized(b, tuple(np.maximum(np.round(b.shape[::-1] / scales), 1).astype(int).tolist()))
    to_b = _scaling(small) @ np.linalg.inv(_scaling(b)) @ to_b
    if may_move:
        to_b = to_b @ _correction(a, _warped(small, to_b, a))
    other, is_common = _warped(small, to_b, a), _covered(small, to_b, a)
    box = _without_margins(a, other, is_common)
    if not is_common[box].any():
        return a[box], other[box], is_common[box]
    one, other = (cv2.GaussianBlur(x[box], (5, 5), _BLUR) for x in (a, other))
    return one, other, is_common[box]


def _scaling(pixels: Pixels) -> Floats:
    """Returns the 3 × 3 matrix from the unit square to the coordinates of pixel centres."""
    return np.array([[pixels.shape[1], 0, -0.5], [0, pixels.shape[0], -0.5], [0, 0, 1]])


def _warped(b: UInt8s, to_b: Floats, a: UInt8s) -> Pixels:
    """Returns b resampled onto a's pixels."""
    if a.shape == b.shape and np.allclose(to_b, np.eye(3)):
        return b
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(b, to_b[:2], a.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _covered(b: UInt8s, to_b: Floats, a: UInt8s) -> Flags:
    """Returns which of a's pixels b covers, leaving out the rims of both."""
    inner, rim = np.zeros_like(b), min(_RIM, min(b.shape) // 32)
    inner[rim + 1 : -rim - 1, rim + 1 : -rim - 1] = 1
    is_covered: Flags = _warped(inner, to_b, a) > 0
    is_covered[:rim] = is_covered[len(a) - rim :] = False
    is_covered[:, :rim] = is_covered[:, a.shape[1] - rim :] = False
    return is_covered


def _correction(a: UInt8s, b: UInt8s) -> Floats:
    """Returns the small further map from a to b on which most of a's corners agree.

    The corners are tracked by optical flow. Without a plausible map, it returns the identity.
    """
    step = -(-max(a.shape) // 400)
    corners = cv2.goodFeaturesToTrack(a[::step, ::step], 100, 0.05, 8)
    if corners is None or len(corners) < 6:
        return np.eye(3)
    corners = corners * np.float32(step)
    moved, is_found, _ = cv2.calcOpticalFlowPyrLK(a, b, corners, corners.copy(), maxLevel=2)
    corners, moved = corners[is_found > 0], moved[is_found > 0]
    if len(corners) < 6 or np.quantile(np.abs(moved - corners).max(1), 0.7) < 0.15:
        return np.eye(3)
    estimate = cv2.estimateAffine2D if len(corners) >= 20 else cv2.estimateAffinePartial2D
    found = estimate(corners, moved, ransacReprojThreshold=0.7)[0]
    if found is None or np.abs(found[:, :2] - np.eye(2)).max() > 0.04:
        return np.eye(3)
    return np.vstack([found, [0, 0, 1]])


def _without_margins(a: UInt8s, b: UInt8s, is_common: Flags) -> tuple[slice, slice]:
    """Returns the rows and columns to compare: the common area, less borders of unlike colours."""
    left, top, width, height = cv2.boundingRect(is_common.view(np.uint8))
    if width and abs(int(a[top, left]) - int(b[top, left])) > _EDGE:
        edges = (np.maximum(gradient_of(a), gradient_of(b)) > _EDGE) & is_common
        left, top, width, height = cv2.boundingRect(edges.view(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def _has_mark(a: Pixels, b: Pixels, is_common: Flags, leeway: float) -> bool:
    """Whether two aligned pictures differ by more than noise, a caption's bar or a watermark."""
    change = cv2.absdiff(a, b)
    if cv2.minMaxLoc(change, is_common.view(np.uint8))[1] <= leeway * _LEAST_DIFFERENCE:
        return False
    is_common = is_common & ~under_bars(change > _MOST_NOISE, is_common)
    steps = np.maximum(gradient_of(a), gradient_of(b))
    edges, everywhere = sample_of((steps > _EDGE) & is_common), sample_of(is_common)
    if not len(everywhere):
        return False
    error = cv2.subtract(a, with_matched_tone(a, b, np.append(edges, everywhere)), dtype=cv2.CV_16S)
    size = cv2.convertScaleAbs(error)
    noise = np.quantile(size.flat[edges], 0.75) if len(edges) else 0
    limit = leeway * min(max(_ABOVE_NOISE * noise, _LEAST_DIFFERENCE), _MOST_NOISE)
    # Compression leaves ripples, in proportion to the strongest edge nearby.
    ripples = cv2.convertScaleAbs(morphed(steps, cv2.MORPH_DILATE, 9, 9), alpha=_RIPPLE)
    differs = (size > np.maximum(ripples, round(limit))) & is_common
    return bool(differs.any()) and not _is_watermark(error, differs, float(np.ptp(a)))


def sample_of(flags: Flags) -> Int64s:
    """Returns the flat indices of an even sample of the set flags, at most `_SAMPLES` of them."""
    step = 3 if flags.size > 50 * _SAMPLES else 1
    places = np.flatnonzero(flags.ravel()[::step]) * step
    return places[:: len(places) // _SAMPLES + 1]


def with_matched_tone(a: Pixels, b: Pixels, places: Int64s) -> Pixels:
    """Returns b adjusted to a's brightness, contrast and sharpness.

    They are fitted by least squares at the pixels `places`, leaving out those that fit badly.
    """
    laplacian = cv2.Laplacian(b, cv2.CV_16S)
    wanted, tones = a.flat[places].astype(np.float64), b.flat[places].astype(np.float64)
    terms = np.column_stack([np.ones_like(tones), tones, laplacian.flat[places]])
    # A ridge penalty pulls towards no change, since a blank picture does not determine the fit.
    prior, is_used = np.diag([1e-3, 100, 100]), np.ones(len(places), np.bool_)
    for _ in range(3):
        used = terms[is_used]
        weights = np.linalg.solve(used.T @ used + prior, used.T @ (wanted - tones)[is_used])
        error = np.abs(wanted - tones - terms @ weights)
        is_used = error <= max(2 * np.sqrt(np.mean(error[is_used] ** 2)), _EDGE)
    offset, gain, sharpening = weights.tolist()
    if not _LEAST_GAIN < 1 + gain < 1 / _LEAST_GAIN:
        return b
    return cv2.addWeighted(b, 1 + gain, laplacian, sharpening, offset, dtype=cv2.CV_8U)


def under_bars(differs: Flags, is_common: Flags) -> Flags:
    """Returns a column of flags for the rows under a caption's bar across the top or the bottom."""
    covered = np.zeros((len(differs), 1), np.bool_)
    widths, counts = (
        cv2.reduce(flags.view(np.uint8), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        for flags in (is_common, differs & is_common)
    )
    shares = counts / np.maximum(widths, 1)
    for rows in (np.flatnonzero(widths), np.flatnonzero(widths)[::-1]):
        across = np.flatnonzero(shares[rows[: int(_MOST_BAR * len(rows))]] > 0.6)
        if len(across) and across[0] <= _RIM and len(across) > 0.6 * across[-1]:
            covered[rows[: across[-1] + 2 * _RIM]] = True
    return covered


def _is_watermark(error: Pixels, differs: Flags, contrast: float) -> bool:
    """Whether the differences are large, translucent lettering.

    That makes many shapes, which are all lighter or all darker.
    """
    values, (height, width) = error[differs], differs.shape
    if min(np.mean(values > 0), np.mean(values < 0)) > 0.02 or np.ptp(error) > 0.65 * contrast:
        return False
    shapes = cv2.connectedComponentsWithStats(differs.view(np.uint8))[2][1:]
    large = shapes[shapes[:, cv2.CC_STAT_HEIGHT] > 0.05 * min(width, height)]
    return len(large) >= 5 and max(cv2.boundingRect(differs.view(np.uint8))[2:]) > 0.5 * width
