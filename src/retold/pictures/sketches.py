"""Finds a graphic's copies among any number of others that were made from the same template.

The global hashes cannot tell such graphics apart. A *sketch*, a blurred grey picture of 160 × 160
cells, is fine enough to show a changed word. The distance of two sketches is the largest difference
in any cell. Every two are compared, but the cells that vary most come first, so nearly all
comparisons end within the first few dozen.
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
_TASK_SIZE = 256


def sketch(grey: Image.Image, extent: tuple[float, float]) -> UInt8s:
    small = grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, (0, 0, *extent))
    return cv2.GaussianBlur(np.asarray(small), (3, 3), 0.6).astype(np.uint8)


def nearest_earlier(sketches: list[UInt8s], workers: Workers) -> tuple[Int64s, Int64s]:
    """Pairs each sketch with the nearest ones before it. Returns the earlier and later indices.

    Looking only backwards connects all copies of a picture, where mutual neighbours would not.
    Thumbnails may stand in for all the sketches.
    """
    nearest = np.full((len(sketches), _NEAREST), -1)
    if sketches:
        size = sketches[0].size
        sample = np.array(sketches[:: len(sketches) // _TASK_SIZE + 1]).reshape(-1, size)
        order = np.argsort(-sample.std(axis=0, dtype=np.float32), kind="stable")
        # Laid out by run of cells, then by sketch, so that all first runs are together in memory.
        cells = np.empty((size // _CELLS_AT_ONCE, len(sketches), _CELLS_AT_ONCE), np.uint8)
        for place, each in enumerate(sketches):
            cells[:, place] = each.ravel()[order].reshape(-1, _CELLS_AT_ONCE)
        least = np.full_like(nearest, _MOST_DIFFERENCE + 1)
        workers.map(
            lambda first: _find_nearest(
                cells, first, min(first + _TASK_SIZE, len(sketches)), least, nearest
            ),
            range(0, len(sketches), _TASK_SIZE),
        )
    return nearest[nearest >= 0], np.nonzero(nearest >= 0)[0]


@kernel
def _find_nearest(cells: UInt8s, first: int, last: int, least: Int64s, nearest: Int64s) -> None:
    """Fills `nearest` for the sketches `first` to `last` with the closest earlier ones, best first.

    `least` gets their distances, and must start at one over the largest allowed. A comparison stops
    at the first run of cells that rules it out, so sketches with different text usually cost one
    run. The worst case is many near-identical sketches, whose cells are all compared.
    """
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
