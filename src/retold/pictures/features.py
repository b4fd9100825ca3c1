"""Computes what is kept of a picture: global hashes, ORB features and a thumbnail.

ORB is that of Rublee et al. (2011). Any plain border is cropped first.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Floats, Int32s, Integers, UInt8s, UInt64s

Reals = NDArray[np.float32]
Pixels = NDArray[Any]
"""OpenCV does not declare the type of the numbers that it returns."""

SIDE = 288
"""The length in pixels of the longer side at which features are found."""
THUMBNAIL, COLOURS = 64, 8
"""The sides of the grey thumbnail, and of the grid of mean colours."""
POINTS = 200
ORIENTATIONS = 8
"""Bit 0 flips left and right, bit 1 flips top and bottom, and bit 2 then swaps the axes."""
_BORDER_TOLERANCE, _LEAST_INSIDE, _LEAST_IF_FILLED = 14, 0.35, 0.15
_MOSTLY_BORDER = 200
"""How much of a row, out of 255, must have the border's colour. JPEG leaves ripples in a border."""
_BLENDED = 0.85
# The 16 lowest basis functions of the discrete cosine transform, without the constant one.
_DCT_BASIS = np.cos(np.pi / THUMBNAIL * np.outer(np.arange(1, 17), np.arange(THUMBNAIL) + 0.5))
_CENTRE = np.hanning(THUMBNAIL + 2)[1:-1]
_WINDOW = np.outer(_CENTRE, _CENTRE)
# Flipping a picture only changes the signs of its odd coefficients.
_SIGNS = np.ones(16), (-1) ** np.arange(1, 17)
_FLIPPED_SIGNS = np.array([np.outer(down, across) for down in _SIGNS for across in _SIGNS])
# Five thresholds for each of the 48 colour values. They are staggered from value to value, so that
# a blank picture's hash follows its colour closely.
_LEVELS = (np.arange(5) + np.arange(48)[:, None] * 0.618 % 1) * 256 / 5


class Features(NamedTuple):
    """Arrays with a row for each picture. All but `size` describe what is inside any border."""

    size: Int32s
    """Width and height in pixels."""
    inside: Reals
    """The shares of the width and the height that are inside the border."""
    corner: Reals
    """The top left corner of the inside, as shares of the width and the height."""
    thumbnail: UInt8s
    colours: UInt8s
    shape_hashes: UInt64s
    colour_hashes: UInt64s
    """Both kinds of hash have 256 bits for each orientation."""
    found: Int32s
    """How many keypoints the picture has. The rest of its `points` are unused."""
    points: NDArray[np.complex64]
    """Each keypoint as x + iy from the top left, with the longer side as 1."""
    descriptors: UInt64s
    """The keypoints' ORB descriptors of 256 bits: as they are, and in the mirror image."""

    @staticmethod
    def room_for(count: int) -> "Features":
        shapes: list[tuple[Any, ...]] = [
            (np.int32, 2),
            (np.float32, 2),
            (np.float32, 2),
            (np.uint8, THUMBNAIL, THUMBNAIL),
            (np.uint8, COLOURS, COLOURS, 3),
            (np.uint64, ORIENTATIONS, 4),
            (np.uint64, ORIENTATIONS, 4),
            (np.int32,),
            (np.complex64, POINTS),
            (np.uint64, 2, POINTS, 4),
        ]
        return Features(*(np.zeros((count, *shape), kind) for kind, *shape in shapes))


def describe(rgb: UInt8s, size: tuple[int, int], features: Features, row: int) -> UInt8s:
    """Fills the picture's row of `features`.

    Returns the picture in grey, without its border and with `SIDE` pixels on its longer side.
    """
    whole, (rows, columns) = rgb.shape[1::-1], _inside_border(rgb)
    features.corner[row] = columns.start / whole[0], rows.start / whole[1]
    rgb = rgb[rows, columns]
    height, width = rgb.shape[:2]
    scale = SIDE / max(width, height)
    fitted = max(round(width * scale), 1), max(round(height * scale), 1)
    grey: UInt8s = resized(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), fitted)
    features.size[row], features.inside[row] = size, np.divide((width, height), whole)
    # Blurred, so that a shift by a fraction of a pixel hardly changes how two thumbnails compare.
    doubled = cv2.GaussianBlur(resized(grey, (2 * THUMBNAIL, 2 * THUMBNAIL)), (0, 0), 0.8)
    features.thumbnail[row] = resized(doubled, (THUMBNAIL, THUMBNAIL))
    features.colours[row] = resized(cv2.resize(rgb, (THUMBNAIL, THUMBNAIL)), (COLOURS, COLOURS))
    features.shape_hashes[row] = _shape_hashes(features.thumbnail[row])
    features.colour_hashes[row] = _colour_hashes(features.colours[row])
    points, descriptors = _local_features(grey)
    features.found[row] = count = len(points)
    features.points[row, :count], features.descriptors[row, :, :count] = points, descriptors
    return grey


def resized(pixels: Pixels, size: tuple[int, ...]) -> Pixels:
    is_smaller = size[0] <= pixels.shape[1] and size[1] <= pixels.shape[0]
    method = cv2.INTER_AREA if is_smaller else cv2.INTER_LINEAR
    return cv2.resize(pixels, size, interpolation=method)


def morphed(pixels: Pixels, operation: int, width: int, height: int) -> Pixels:
    """Applies one of OpenCV's morphological operations, with a rectangle of the given size."""
    return cv2.morphologyEx(pixels, operation, np.ones((height, width), np.uint8))


def gradient_of(pixels: Pixels) -> Pixels:
    """Returns the morphological gradient: at each pixel, the range of the greys around it."""
    return morphed(pixels, cv2.MORPH_GRADIENT, 3, 3)


def _inside_border(rgb: UInt8s) -> tuple[slice, slice]:
    """Returns the rows and columns inside a plain border, or all of them if there is none.

    A border has the colour of the top left pixel, is about as wide on opposite sides, and leaves
    enough inside: a picture that is mostly blank is not a small one with a border.
    """
    everything = slice(0, None), slice(0, None)
    corner = rgb[0, 0].astype(np.int16)
    lowest, highest = (corner - _BORDER_TOLERANCE).tolist(), (corner + _BORDER_TOLERANCE).tolist()
    rims = (cv2.inRange(rim, tuple(lowest), tuple(highest)) for rim in (rgb[:1], rgb[:, :1]))
    if all(cv2.mean(rim)[0] < _MOSTLY_BORDER for rim in rims):
        return everything
    is_border = cv2.inRange(rgb, tuple(lowest), tuple(highest))
    rows, columns = (
        np.flatnonzero(cv2.reduce(is_border, axis, cv2.REDUCE_AVG) < _MOSTLY_BORDER)
        for axis in (1, 0)
    )
    if not len(rows) or not len(columns):
        return everything
    inside = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    margins = np.array(
        [[rows[0], len(rgb) - 1 - rows[-1]], [columns[0], rgb.shape[1] - 1 - columns[-1]]]
    )
    is_even = (np.abs(margins[:, 0] - margins[:, 1]) <= 2 + margins.max(1) // 8).all()
    is_filled = cv2.mean(is_border[inside])[0] < 255 / 4
    least = _LEAST_IF_FILLED if is_filled else _LEAST_INSIDE
    if not is_even or rgb[inside].size < least * rgb.size:
        return everything
    return _without_blended_rows(rgb, inside[0], corner), _without_blended_rows(
        rgb.swapaxes(0, 1), inside[1], corner
    )


def _without_blended_rows(rgb: UInt8s, rows: slice, border_colour: Integers) -> slice:
    """Returns `rows` without a first or last row into which scaling has mixed the border."""
    first, last = rows.start, rows.stop - 1
    if last - first < 4:
        return rows
    top, below, above, bottom = np.abs(rgb[[first, first + 1, last - 1, last]] - border_colour).sum(
        (1, 2)
    )
    first += first > 0 and top < _BLENDED * below
    last -= last < len(rgb) - 1 and bottom < _BLENDED * above
    return slice(first, last + 1)


def _oriented(square: Floats) -> list[Floats]:
    """Returns the array in each of the eight `ORIENTATIONS`."""
    flipped = [square, square[:, ::-1], square[::-1], square[::-1, ::-1]]
    return flipped + [each.swapaxes(0, 1) for each in flipped]


def _shape_hashes(thumbnail: UInt8s) -> UInt64s:
    """Returns a perceptual hash for each orientation: the signs of the lowest DCT coefficients.

    A window makes the edges, where captions go, count least.
    """
    centred = (thumbnail - np.vdot(thumbnail, _WINDOW) / _WINDOW.sum()) * _WINDOW
    flipped = _DCT_BASIS @ centred @ _DCT_BASIS.T * _FLIPPED_SIGNS > 0
    return _packed(np.concatenate([flipped, flipped.swapaxes(1, 2)]))


def _colour_hashes(colours: UInt8s) -> UInt64s:
    """Returns a hash of the mean colours of 4 × 4 cells, for each orientation.

    Each value is a thermometer code of five bits, so that Hamming distance follows the difference
    in colour. The first 16 of the 240 bits are repeated to fill 256.
    """
    cells = np.array(_oriented(colours.reshape(4, 2, 4, 2, 3).mean((1, 3))))
    bits = (cells.reshape(ORIENTATIONS, -1, 1) > _LEVELS).reshape(ORIENTATIONS, -1)
    return _packed(np.hstack([bits, bits[:, :16]]))


def _packed(bits: Flags) -> UInt64s:
    return np.packbits(bits.reshape(ORIENTATIONS, 256), axis=1).view(np.uint64)


def _local_features(grey: UInt8s) -> tuple[NDArray[np.complex128], UInt64s]:
    """Returns the ORB keypoints, and their descriptors as they are and in the mirror image."""
    orb = cv2.ORB.create(POINTS, 1.2, 6, edgeThreshold=12, fastThreshold=10)
    found, descriptors = orb.detectAndCompute(grey, None) if min(grey.shape) > 30 else ((), None)
    if not found:
        return np.empty(0, np.complex128), np.empty((2, 0, 4), np.uint64)
    places, right = cv2.KeyPoint.convert(found), grey.shape[1] - 1
    for point in found:
        point.pt, point.angle = (right - point.pt[0], point.pt[1]), (180 - point.angle) % 360
    # Without an edge threshold ORB drops no point, so the rows of both descriptors correspond.
    orb.setEdgeThreshold(0)
    _, mirrored = orb.compute(cv2.flip(grey, 1), found)
    both = np.array([descriptors, mirrored])[:, :POINTS].view(np.uint64)
    return (np.array(places[:POINTS]) + 0.5) @ [1, 1j] / SIDE, both
