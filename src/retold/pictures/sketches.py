"""Finds a graphic's copies among any number of others from the same template.

To the hashes these are all one picture. A sketch is fine enough to show a changed word, and the
nearest is the one whose largest difference is least. Every two are compared, but cells that vary
most come first, so nearly all comparisons end within the first few dozen.
"""

import cv2
import numpy as np
from PIL import Image

from retold.model.arrays import Int64s, UInt8s
from retold.runtime.kernel import kernel, wide
from retold.runtime.workers import Workers

_SIDE = 160
_NEAREST = 2
_MOST_DIFFERENCE = 48
_CELLS_AT_ONCE = 64
_A_TASK = 256


def sketch(grey: Image.Image, extent: tuple[float, float]) -> UInt8s:
    small = grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, (0, 0, *extent))
    return cv2.GaussianBlur(np.asarray(small), (3, 3), 0.6).astype(np.uint8)


def nearest_earlier(sketches: list[UInt8s], workers: Workers) -> tuple[Int64s, Int64s]:
    """Pairs of places, the earlier first. Looking back only, all copies of one form a tree."""
    nearest = np.full((len(sketches), _NEAREST), -1)
    if sketches:
        sample = np.array(sketches[:: len(sketches) // _A_TASK + 1]).reshape(-1, _SIDE**2)
        order = np.argsort(-sample.std(axis=0, dtype=np.float32), kind="stable")
        # By run of cells, so that the first run of all sketches is read from one place.
        cells = np.empty((_SIDE**2 // _CELLS_AT_ONCE, len(sketches), _CELLS_AT_ONCE), np.uint8)
        for place, each in enumerate(sketches):
            cells[:, place] = each.ravel()[order].reshape(-1, _CELLS_AT_ONCE)
        least = np.full_like(nearest, _MOST_DIFFERENCE + 1)
        workers.map(
            lambda first: _find(cells, first, min(first + _A_TASK, len(sketches)), least, nearest),
            range(0, len(sketches), _A_TASK),
        )
    return nearest[nearest >= 0], np.nonzero(nearest >= 0)[0]


@kernel
def _find(cells: UInt8s, first: int, last: int, least: Int64s, nearest: Int64s) -> None:
    for one in range(first, last):
        for other in range(one):
            apart, run = 0, 0
            while apart < least[one, -1] and run < len(cells):
                x, y, most = cells[run, one], cells[run, other], np.uint8(0)
                for cell in range(len(x)):
                    most = max(most, np.uint8(max(x[cell], y[cell]) - min(x[cell], y[cell])))
                apart, run = max(apart, wide(most)), run + 1
            for rank in range(_NEAREST - 1, -1, -1):
                if apart < least[one, rank]:
                    if rank + 1 < _NEAREST:
                        least[one, rank + 1] = least[one, rank]
                        nearest[one, rank + 1] = nearest[one, rank]
                    least[one, rank], nearest[one, rank] = apart, other
