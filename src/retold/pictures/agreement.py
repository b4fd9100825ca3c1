"""Scores two pictures by laying one thumbnail over the other, and counting the blocks that agree.

Matched features alone would join two pictures by a shared caption, watermark or border. Blocks are
compared by correlation, which brightness and contrast do not change. Blank blocks are no evidence,
unless there is little else: then their colours must agree.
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
"""The share of central blocks that must agree. Otherwise only a border is shared, however wide."""
_MOSTLY_BLANK = 0.65
_MOST_COLOUR_DIFFERENCE = 12


@inner_kernel
def agreement(features: Features, a: int, b: int, affine: Floats) -> float:
    """Returns the share of a's detailed blocks that correlate with the same place in b.

    `affine` maps a's unit square to b's, as in `maps.py`. Blocks that fall outside b do not count:
    if 40 detailed blocks fall inside and 30 of them correlate, the result is 0.75. It is 0 if the
    overlap is tiny or the centres disagree. In a mostly blank picture it is at most the share of
    blank blocks with the same colour. The cost is one sample for each pixel of the thumbnail.
    """
    detailed = agreeing = blank = same_colour = central = central_agreeing = 0
    first, other = features.thumbnail[a], features.thumbnail[b]
    for row in range(COLOURS):
        for column in range(COLOURS):
            variance, correlation = _compare_block(first, other, row, column, affine)
            if variance < 0:
                continue
            if variance >= _BLANK_VARIANCE:
                agrees = correlation > _LEAST_CORRELATION
                detailed, agreeing = detailed + 1, agreeing + agrees
            else:
                x, y = mapped(affine, (column + 0.5) / COLOURS, (row + 0.5) / COLOURS)
                b_colour = features.colours[b, _cell(y), _cell(x)]
                agrees = _is_same_colour(features.colours[a, row, column], b_colour)
                blank, same_colour = blank + 1, same_colour + agrees
            if min(row, column) >= COLOURS // 4 and max(row, column) < 3 * COLOURS // 4:
                central, central_agreeing = central + 1, central_agreeing + agrees
    if detailed + blank < _LEAST_BLOCKS or central_agreeing < _LEAST_IN_CENTRE * central:
        return 0.0
    if blank <= _MOSTLY_BLANK * (detailed + blank):
        return agreeing / detailed
    return min(same_colour / blank, agreeing / detailed if detailed else 1.0)


@inner_kernel
def _compare_block(
    a: UInt8s, b: UInt8s, row: int, column: int, affine: Floats
) -> tuple[float, float]:
    """Compares one block of a with the pixels of b that `affine` maps it to.

    Returns the larger of their variances, and their correlation. The variance is -1 if over a
    quarter of the block falls outside b.
    """
    count, a_sum, b_sum, a_squares, b_squares, products = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(row * _BLOCK, (row + 1) * _BLOCK):
        for j in range(column * _BLOCK, (column + 1) * _BLOCK):
            x, y = mapped(affine, (j + 0.5) / THUMBNAIL, (i + 0.5) / THUMBNAIL)
            if 0 < x < 1 and 0 < y < 1:
                p, q = float(a[i, j]), sample(b, x * THUMBNAIL - 0.5, y * THUMBNAIL - 0.5)
                count, a_sum, b_sum, products = count + 1, a_sum + p, b_sum + q, products + p * q
                a_squares, b_squares = a_squares + p * p, b_squares + q * q
    if 4 * count < 3 * _BLOCK * _BLOCK:
        return -1.0, 0.0
    a_spread = a_squares - a_sum * a_sum / count
    b_spread = b_squares - b_sum * b_sum / count
    correlation = (products - a_sum * b_sum / count) / math.sqrt(abs(a_spread * b_spread) + 1)
    return max(a_spread, b_spread, 0.0) / count, correlation


@inner_kernel
def mapped(affine: Floats, x: float, y: float) -> tuple[float, float]:
    """Returns where `affine` takes the point (x, y)."""
    return affine[0] * x + affine[1] * y + affine[2], affine[3] * x + affine[4] * y + affine[5]


@inner_kernel
def sample(pixels: UInt8s, x: float, y: float) -> float:
    """Returns the grey value at a point between pixels, by bilinear interpolation."""
    x, y = min(max(x, 0.0), THUMBNAIL - 1.001), min(max(y, 0.0), THUMBNAIL - 1.001)
    j, i = int(x), int(y)
    top = pixels[i, j] * (j + 1 - x) + pixels[i, j + 1] * (x - j)
    bottom = pixels[i + 1, j] * (j + 1 - x) + pixels[i + 1, j + 1] * (x - j)
    return float(top * (i + 1 - y) + bottom * (y - i))


@inner_kernel
def _cell(place: float) -> int:
    """Returns the row or column of the colour grid for a coordinate in the unit square."""
    return min(max(int(place * COLOURS), 0), COLOURS - 1)


@inner_kernel
def _is_same_colour(x: UInt8s, y: UInt8s) -> bool:
    most = 0.0
    for channel in range(3):
        most = max(most, abs(float(x[channel]) - float(y[channel])))
    return most <= _MOST_COLOUR_DIFFERENCE
