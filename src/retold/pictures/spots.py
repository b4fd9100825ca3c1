"""Finds the pairs whose thumbnails differ in a few spots, while the rest agrees closely.

Compressing, scaling and a change of tone leave errors that are spread over the whole picture. Other
words, or something that has moved, leave a spot, and so does a watermark. A thumbnail cannot tell
which it is, so `changes.py` reads such pairs again. This test spares all others that cost.
"""

import numpy as np

from retold.model.arrays import Floats, Int32s, UInt8s
from retold.pictures.agreement import mapped, sample
from retold.pictures.features import THUMBNAIL
from retold.pictures.maps import inverse
from retold.runtime.kernel import inner_kernel, kernel, wide

_CLASSES, _CLASS_WIDTH = 6, 16
"""Pixels are sorted into classes by their slope, since errors are larger along edges."""
_STEPS, _BINS = 4, 64
"""Errors are counted in so many steps to a level of grey, and in so many bins."""
_LEAST_ERROR, _ABOVE_MEDIAN = 4.0, 8.0
_SLIGHT_RETONING = 16
"""A change of tone that moves no grey further than this clips nothing."""
_RIM = 2
"""So many pixels at each edge are not compared, since a border blurs into them."""
_END = THUMBNAIL - _RIM
_FLAT, _MOST_BAR = 3, THUMBNAIL // 4


def has_spot(a: UInt8s, b: UInt8s, affine: Floats) -> bool:
    """Whether two thumbnails differ far more in some place than elsewhere. `affine` maps a to b."""
    p, q, _, r, s, _ = affine.tolist()
    if abs(p * s - q * r) < 1:
        a, b, affine = b, a, inverse(affine)
    counts, largest = np.zeros((_CLASSES, _BINS), np.int32), np.zeros(_CLASSES)
    return _excess(a, b, affine, np.empty(a.shape), counts, largest) > 1


@kernel
def _excess(
    a: UInt8s, b: UInt8s, affine: Floats, warped: Floats, counts: Int32s, largest: Floats
) -> float:
    """Returns the largest error between a and b, as a multiple of the limit for its class of pixel.

    The limit follows from the median error in the class, which a spot does not move. If that median
    is 0.5, the limit is 4 + 8 × 0.5 = 8, and an error of 16 gives 2. The cost is three passes over
    the thumbnail. `warped` is scratch space, and `counts` and `largest` must start as zeros.
    """
    for i in range(_RIM, _END):
        for j in range(_RIM, _END):
            x, y = mapped(affine, (j + 0.5) / THUMBNAIL, (i + 0.5) / THUMBNAIL)
            x, y = x * THUMBNAIL, y * THUMBNAIL
            is_inside = min(x, y) > _RIM and max(x, y) < _END
            warped[i, j] = sample(b, x - 0.5, y - 0.5) if is_inside else -1.0
    top, bottom = _RIM + _bar(a, warped, _RIM, 1), _END - _bar(a, warped, _END - 1, -1)
    gain, offset = _tone(a, warped, top, bottom)
    for i in range(top, bottom):
        for j in range(_RIM, _END):
            if warped[i, j] >= 0:
                grey = float(a[i, j])
                slope = abs(a[i, j - 1] - grey) + abs(a[i, j + 1] - grey)
                slope += abs(a[i - 1, j] - grey) + abs(a[i + 1, j] - grey)
                kind = min(int(slope / _CLASS_WIDTH), _CLASSES - 1)
                error = abs(grey - gain * warped[i, j] - offset)
                counts[kind, min(int(error * _STEPS), _BINS - 1)] += 1
                largest[kind] = max(largest[kind], error)
    # A strong change of tone clips some colours and not others.
    retoning = max(abs(offset), abs(255 * gain + offset - 255))
    excess, least = 0.0, max(_LEAST_ERROR, (retoning - _SLIGHT_RETONING) / 2)
    for kind in range(_CLASSES):
        total, below, median = counts[kind].sum(), wide(counts[kind, 0]), 0
        while 2 * below < total:
            median += 1
            below += counts[kind, median]
        excess = max(excess, largest[kind] / (least + _ABOVE_MEDIAN * median / _STEPS))
    return excess


@inner_kernel
def _bar(a: UInt8s, warped: Floats, edge: int, step: int) -> int:
    """Returns how many rows to skip for a caption's bar that only one of the pictures has.

    The rows begin at `edge` and go by `step`. Most of the first must be unlike in the two pictures.
    """
    unlike = 0
    for j in range(_RIM, _END):
        unlike += warped[edge, j] >= 0 and abs(a[edge, j] - warped[edge, j]) > _FLAT
    if unlike < THUMBNAIL // 2:
        return 0
    return max(_plain_rows(a, edge, step), _plain_rows(warped, edge, step))


@inner_kernel
def _plain_rows(pixels: UInt8s | Floats, edge: int, step: int) -> int:
    """Counts the rows whose two ends keep the grey of the corner, and two more for their blur.

    Returns 0 if they are too few or too many for a bar.
    """
    corner = float(pixels[edge, _RIM])
    for rows in range(_MOST_BAR):
        row = pixels[edge + step * rows]
        if max(abs(row[_RIM] - corner), abs(row[_END - 1] - corner)) > _FLAT:
            return rows + 2 if rows > 1 and corner >= 0 else 0
    return 0


@inner_kernel
def _tone(a: UInt8s, warped: Floats, top: int, bottom: int) -> tuple[float, float]:
    """Returns the gain and the offset that take `warped` closest to a, by least squares."""
    count, a_sum, b_sum, b_squares, products = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(top, bottom):
        for j in range(_RIM, _END):
            p, q = float(a[i, j]), warped[i, j]
            if q >= 0:
                count, a_sum, b_sum = count + 1, a_sum + p, b_sum + q
                b_squares, products = b_squares + q * q, products + p * q
    count = max(count, 1)
    # The 1 gives two blank pictures a gain of 1.
    gain = (products - a_sum * b_sum / count + 1) / (b_squares - b_sum * b_sum / count + 1)
    return gain, (a_sum - gain * b_sum) / count
