"""What is kept of a picture: global hashes, ORB features (Rublee et al. 2011) and a thumbnail."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Floats, Int32s, Integers, UInt8s, UInt64s

Reals = NDArray[np.float32]
Pixels = NDArray[Any]
"""OpenCV does not declare the type of the numbers that it returns."""

SIDE = 288
THUMBNAIL, COLOURS = 64, 8
POINTS = 200
ORIENTATIONS = 8
"""Bit 0 flips left and right, bit 1 flips top and bottom, and bit 2 then swaps the axes."""
_FRAME_TOLERANCE, _LEAST_INSIDE, _LEAST_IF_FILLED = 14, 0.35, 0.15
_MOSTLY_FRAME = 200
"""Of 255. JPEG leaves ripples in a frame, near the picture."""
_BLENDED = 0.85
_WAVES = np.cos(np.pi / THUMBNAIL * np.outer(np.arange(1, 17), np.arange(THUMBNAIL) + 0.5))
_CENTRE = np.hanning(THUMBNAIL + 2)[1:-1]
_WINDOW = np.outer(_CENTRE, _CENTRE)
# Flipping a picture only changes the signs of its odd waves.
_SIGNS = np.ones(16), (-1) ** np.arange(1, 17)
_FLIPPED_SIGNS = np.array([np.outer(down, across) for down in _SIGNS for across in _SIGNS])
# Each cell has thresholds of its own, so that a blank picture's code follows its colour closely.
_LEVELS = (np.arange(5) + np.arange(48)[:, None] * 0.618 % 1) * 256 / 5


class Features(NamedTuple):
    """A row for each picture. All but `size` leave out any plain frame."""

    size: Int32s
    """Width and height in pixels."""
    inside: Reals
    """The shares of width and height that are inside the frame."""
    corner: Reals
    """And those that are to the left of the inside, and above it."""
    thumbnail: UInt8s
    colours: UInt8s
    shape_hashes: UInt64s
    colour_hashes: UInt64s
    """By orientation, 256 bits."""
    found: Int32s
    """How many of the points are in use."""
    points: NDArray[np.complex64]
    """From the top left, with the longer side as 1."""
    descriptors: UInt64s
    """Of the points as they are and of their mirror images, 256 bits each."""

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
    """Fills in the row, and gives the picture in grey, without its frame and `SIDE` long."""
    whole, (rows, columns) = rgb.shape[1::-1], _inside_frame(rgb)
    features.corner[row] = columns.start / whole[0], rows.start / whole[1]
    rgb = rgb[rows, columns]
    height, width = rgb.shape[:2]
    scale = SIDE / max(width, height)
    fitted = max(round(width * scale), 1), max(round(height * scale), 1)
    grey: UInt8s = resized(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), fitted)
    features.size[row], features.inside[row] = size, np.divide((width, height), whole)
    # Blurred, so that it matters little where between its pixels another thumbnail is laid.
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
    return cv2.morphologyEx(pixels, operation, np.ones((height, width), np.uint8))


def steps_in(pixels: Pixels) -> Pixels:
    """At each pixel, the range of the greys around it."""
    return morphed(pixels, cv2.MORPH_GRADIENT, 3, 3)


def _inside_frame(rgb: UInt8s) -> tuple[slice, slice]:
    """A picture that is mostly blank is not a small one in a frame."""
    everything = slice(0, None), slice(0, None)
    corner = rgb[0, 0].astype(np.int16)
    lowest, highest = (corner - _FRAME_TOLERANCE).tolist(), (corner + _FRAME_TOLERANCE).tolist()
    rims = (cv2.inRange(rim, tuple(lowest), tuple(highest)) for rim in (rgb[:1], rgb[:, :1]))
    if all(cv2.mean(rim)[0] < _MOSTLY_FRAME for rim in rims):
        return everything
    is_frame = cv2.inRange(rgb, tuple(lowest), tuple(highest))
    rows, columns = (
        np.flatnonzero(cv2.reduce(is_frame, axis, cv2.REDUCE_AVG) < _MOSTLY_FRAME)
        for axis in (1, 0)
    )
    if not len(rows) or not len(columns):
        return everything
    inside = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    margins = np.array(
        [[rows[0], len(rgb) - 1 - rows[-1]], [columns[0], rgb.shape[1] - 1 - columns[-1]]]
    )
    is_even = (np.abs(margins[:, 0] - margins[:, 1]) <= 2 + margins.max(1) // 8).all()
    is_filled = cv2.mean(is_frame[inside])[0] < 255 / 4
    least = _LEAST_IF_FILLED if is_filled else _LEAST_INSIDE
    if not is_even or rgb[inside].size < least * rgb.size:
        return everything
    return _unblended(rgb, inside[0], corner), _unblended(rgb.swapaxes(0, 1), inside[1], corner)


def _unblended(rgb: UInt8s, rows: slice, frame: Integers) -> slice:
    """Without a first or last row into which scaling has mixed the frame."""
    first, last = rows.start, rows.stop - 1
    if last - first < 4:
        return rows
    top, below, above, bottom = np.abs(rgb[[first, first + 1, last - 1, last]] - frame).sum((1, 2))
    first += first > 0 and top < _BLENDED * below
    last -= last < len(rgb) - 1 and bottom < _BLENDED * above
    return slice(first, last + 1)


def _oriented(square: Floats) -> list[Floats]:
    flipped = [square, square[:, ::-1], square[::-1], square[::-1, ::-1]]
    return flipped + [each.swapaxes(0, 1) for each in flipped]


def _shape_hashes(thumbnail: UInt8s) -> UInt64s:
    """The signs of the lowest frequencies. The edges, where captions go, count least."""
    centred = (thumbnail - np.vdot(thumbnail, _WINDOW) / _WINDOW.sum()) * _WINDOW
    flipped = _WAVES @ centred @ _WAVES.T * _FLIPPED_SIGNS > 0
    return _packed(np.concatenate([flipped, flipped.swapaxes(1, 2)]))


def _colour_hashes(colours: UInt8s) -> UInt64s:
    cells = np.array(_oriented(colours.reshape(4, 2, 4, 2, 3).mean((1, 3))))
    bits = (cells.reshape(ORIENTATIONS, -1, 1) > _LEVELS).reshape(ORIENTATIONS, -1)
    return _packed(np.hstack([bits, bits[:, :16]]))


def _packed(bits: Flags) -> UInt64s:
    return np.packbits(bits.reshape(ORIENTATIONS, 256), axis=1).view(np.uint64)


def _local_features(grey: UInt8s) -> tuple[NDArray[np.complex128], UInt64s]:
    orb = cv2.ORB.create(POINTS, 1.2, 6, edgeThreshold=12, fastThreshold=10)
    found, descriptors = orb.detectAndCompute(grey, None) if min(grey.shape) > 30 else ((), None)
    if not found:
        return np.empty(0, np.complex128), np.empty((2, 0, 4), np.uint64)
    places, right = cv2.KeyPoint.convert(found), grey.shape[1] - 1
    for point in found:
        point.pt, point.angle = (right - point.pt[0], point.pt[1]), (180 - point.angle) % 360
    # With no edge to keep clear of, it drops no point, and the rows still correspond.
    orb.setEdgeThreshold(0)
    _, mirrored = orb.compute(cv2.flip(grey, 1), found)
    both = np.array([descriptors, mirrored])[:, :POINTS].view(np.uint64)
    return (np.array(places[:POINTS]) + 0.5) @ [1, 1j] / SIDE, both
