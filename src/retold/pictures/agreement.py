"""Lays one thumbnail over another, and counts the blocks in which they show the same.

Features alone would match two pictures by a shared caption, watermark or frame. Blocks are compared
by correlation, which brightness and contrast do not change. Blank ones say nothing, unless there
is little else: then their colours must agree.
"""

import math

from retold.model.arrays import Floats, UInt8s
from retold.pictures.features import COLOURS, THUMBNAIL, Features
from retold.runtime.kernel import inner_kernel

_BLOCK = THUMBNAIL // COLOURS
_LEAST_BLOCKS = 10
_BLANK_VARIANCE = 4.0
_LEAST_CORRELATION = 0.7
_LEAST_IN_CENTRE = 0.3
"""If less agrees there, the rest is a frame, however wide."""
_MOSTLY_BLANK = 0.65
_MOST_COLOUR_DIFFERENCE = 12


@inner_kernel
def agreement(features: Features, a: int, b: int, affine: Floats) -> float:
    """`affine` takes a's unit square to b's: x = [0] x + [1] y + [2], y = [3] x + [4] y + [5]."""
    detailed = agreeing = blank = same_colour = central = central_agreeing = 0
    first, other = features.thumbnail[a], features.thumbnail[b]
    for row in range(COLOURS):
        for column in range(COLOURS):
            variance, correlation = _block(first, other, row, column, affine)
            if variance < 0:
                continue
            if variance >= _BLANK_VARIANCE:
                agrees = correlation > _LEAST_CORRELATION
                detailed, agreeing = detailed + 1, agreeing + agrees
            else:
                x, y = mapped(affine, (column + 0.5) / COLOURS, (row + 0.5) / COLOURS)
                theirs = features.colours[b, _cell(y), _cell(x)]
                agrees = _is_same(features.colours[a, row, column], theirs)
                blank, same_colour = blank + 1, same_colour + agrees
            if min(row, column) >= COLOURS // 4 and max(row, column) < 3 * COLOURS // 4:
                central, central_agreeing = central + 1, central_agreeing + agrees
    if detailed + blank < _LEAST_BLOCKS or central_agreeing < _LEAST_IN_CENTRE * central:
        return 0.0
    if blank <= _MOSTLY_BLANK * (detailed + blank):
        return agreeing / detailed
    return min(same_colour / blank, agreeing / detailed if detailed else 1.0)


@inner_kernel
def _block(a: UInt8s, b: UInt8s, row: int, column: int, affine: Floats) -> tuple[float, float]:
    """The larger variance, and the correlation; or -1 if the block lies mostly outside b."""
    count, own, other, own_squares, other_squares, products = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(row * _BLOCK, (row + 1) * _BLOCK):
        for j in range(column * _BLOCK, (column + 1) * _BLOCK):
            x, y = mapped(affine, (j + 0.5) / THUMBNAIL, (i + 0.5) / THUMBNAIL)
            if 0 < x < 1 and 0 < y < 1:
                p, q = float(a[i, j]), _sample(b, x * THUMBNAIL - 0.5, y * THUMBNAIL - 0.5)
                count, own, other, products = count + 1, own + p, other + q, products + p * q
                own_squares, other_squares = own_squares + p * p, other_squares + q * q
    if 4 * count < 3 * _BLOCK * _BLOCK:
        return -1.0, 0.0
    own_spread = own_squares - own * own / count
    other_spread = other_squares - other * other / count
    correlation = (products - own * other / count) / math.sqrt(abs(own_spread * other_spread) + 1)
    return max(own_spread, other_spread, 0.0) / count, correlation


@inner_kernel
def mapped(affine: Floats, x: float, y: float) -> tuple[float, float]:
    return affine[0] * x + affine[1] * y + affine[2], affine[3] * x + affine[4] * y + affine[5]


@inner_kernel
def _sample(pixels: UInt8s, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), THUMBNAIL - 1.001), min(max(y, 0.0), THUMBNAIL - 1.001)
    j, i = int(x), int(y)
    top = pixels[i, j] * (j + 1 - x) + pixels[i, j + 1] * (x - j)
    bottom = pixels[i + 1, j] * (j + 1 - x) + pixels[i + 1, j + 1] * (x - j)
    return float(top * (i + 1 - y) + bottom * (y - i))


@inner_kernel
def _cell(place: float) -> int:
    return min(max(int(place * COLOURS), 0), COLOURS - 1)


@inner_kernel
def _is_same(x: UInt8s, y: UInt8s) -> bool:
    most = 0.0
    for channel in range(3):
        most = max(most, abs(float(x[channel]) - float(y[channel])))
    return most <= _MOST_COLOUR_DIFFERENCE
