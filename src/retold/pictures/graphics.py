"""Tells graphics, such as icons, slides and receipts, from photographs.

A photograph with a small change is still that photograph. In a graphic the small change may be all
that matters, and the rest a template, so graphics are compared more strictly.
"""

import cv2
import numpy as np

from retold.model.arrays import UInt8s
from retold.pictures.features import Pixels, gradient_of, morphed

PHOTOGRAPH, PERHAPS_GRAPHIC, GRAPHIC = range(3)
"""The middle kind lets a pair be inspected when one of the two just misses being a graphic."""
_FLAT, _EDGE, _INK = 5, 40, 50
"""Differences of grey: the most in a flat area, and the least at an edge and for printed text."""
_STROKE = 7
"""Marks that are thinner than this many pixels may be printed text."""
_UNEVEN, _CLEAR, _FAIRLY_CLEAR = 0.32, 0.2, 0.3
"""Limits on a line's background and on the rows next to it, as shares of the line's contrast."""
_ALIGNED, _SHORTEST = 3, 20
_FOR_CAPTIONS = 0.12
"""Text within this share of the top or the bottom does not make a graphic of a photograph."""


def kind_of(grey: UInt8s) -> int:
    """Returns `GRAPHIC`, `PERHAPS_GRAPHIC` or `PHOTOGRAPH` for a picture a few hundred pixels wide.

    A graphic is flat between sharp edges, or has printed text.
    """
    steps = gradient_of(grey)
    flat = _share(steps <= _FLAT)
    if flat >= 0.65:
        shaded = (steps > _FLAT) & (morphed(steps, cv2.MORPH_DILATE, 7, 7) <= _EDGE)
        if _share(shaded) < 0.06:
            return GRAPHIC
    lines, ink = 0, 0.0
    # Closing removes thin dark strokes and opening thin light ones, which leaves the background.
    for without_marks in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        background = morphed(grey, without_marks, _STROKE, _STROKE)
        marks = cv2.absdiff(background, grey)
        unevenness = morphed(background, cv2.MORPH_GRADIENT, _STROKE, _STROKE)
        share = _share((marks > _EDGE) & (unevenness <= 2 * _FLAT))
        ink = max(ink, share)
        if share > 0.003:
            lines = max(lines, _count_text_lines(marks, unevenness))
        if share > 0.03:
            lines = max(lines, _count_text_lines(cv2.transpose(marks), cv2.transpose(unevenness)))
    if (ink >= 0.16 and flat >= 0.1) or lines >= (1 if flat >= 0.6 else 2):
        return GRAPHIC
    return PERHAPS_GRAPHIC if flat >= 0.5 or ink >= 0.1 or lines else PHOTOGRAPH


def are_graphics(one: int, other: int) -> bool:
    """Whether a pair of these kinds is compared as graphics: one is, and the other may be."""
    return max(one, other) == GRAPHIC and min(one, other) != PHOTOGRAPH


def _count_text_lines(marks: Pixels, unevenness: Pixels) -> int:
    """Counts lines of text: low, wide runs of upright strokes that have clear space around them.

    Each must be on an even background, unless several begin or are centred at the same place.
    """
    runs = morphed((marks > _INK).view(np.uint8), cv2.MORPH_CLOSE, _STROKE, 1)
    runs, count, rim = morphed(runs, cv2.MORPH_OPEN, 15, 2), 0, _FOR_CAPTIONS * len(marks)
    if cv2.countNonZero(runs) < 2 * _SHORTEST:
        return 0
    places = []
    for outline in cv2.findContours(runs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        is_low_and_wide = height <= 16 and width >= max(_SHORTEST, 4 * height)
        if not is_low_and_wide or not rim < top < len(marks) - rim - height:
            continue
        rows, columns = slice(top, top + height), slice(left, left + width)
        line, beside = marks[rows, columns], (max(top - 3, 0), min(rows.stop + 2, len(marks) - 1))
        ink = cv2.mean(line)[0]
        around = max(cv2.mean(marks[row, columns])[0] for row in beside)
        if (
            around < _FAIRLY_CLEAR * ink
            and _share(runs[rows, columns]) > 0.6
            and cv2.mean(cv2.absdiff(line[:, 1:], line[:, :-1]))[0] > 0.25 * ink
        ):
            places.append((left, left + width // 2))
            is_even = cv2.mean(unevenness[rows, columns])[0] < _UNEVEN * ink
            count += is_even and around < _CLEAR * ink
    if len(places) < _ALIGNED:
        return count
    # The most lines whose left ends, or whose centres, lie within a pixel of one line's.
    aligned = int((np.abs(np.array(places)[:, None] - places) <= 1).sum(0).max())
    return max(count, aligned) if aligned >= _ALIGNED else count


def _share(flags: Pixels) -> float:
    return float(np.count_nonzero(flags) / flags.size)
