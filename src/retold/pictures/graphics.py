"""Tells graphics, such as icons, slides and receipts, from photographs.

A photograph with a small change is still that photograph. In a graphic the small change is the
message, and the rest may be a template.
"""

from typing import Any

import cv2
import numpy as np

from retold.execution.arrays import UInt8s

PHOTOGRAPH, PERHAPS_GRAPHIC, GRAPHIC = range(3)
"""Two levels, so that look-alikes just either side of one limit are still looked at closely."""
_FLAT, _EDGE, _INK = 5, 40, 50
"""Differences of grey."""
_STROKE = 7
"""Marks that are thinner than this many pixels may be print."""


def kind_of(grey: UInt8s) -> int:
    """A graphic is flat between sharp edges, or has lines of print. `grey` is a few hundred wide."""
    steps = _morphed(grey, cv2.MORPH_GRADIENT, 3, 3)
    flat, blank = _share(steps <= _FLAT), _share(steps <= 1)
    shaded = _share((steps > _FLAT) & (_morphed(steps, cv2.MORPH_DILATE, 7, 7) <= _EDGE))
    lines, ink = 0, 0.0
    for without_marks in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        ground = _morphed(grey, without_marks, _STROKE, _STROKE)
        marks = cv2.absdiff(ground, grey)
        is_plain = _morphed(ground, cv2.MORPH_GRADIENT, _STROKE, _STROKE) <= 2 * _FLAT
        ink = max(ink, _share((marks > _EDGE) & is_plain))
        lines = max(lines, _lines(marks), _lines(cv2.transpose(marks)) if ink > 0.03 else 0)
    if (flat >= 0.65 and shaded < 0.06) or ink >= 0.16 or lines >= (1 if blank >= 0.4 else 3):
        return GRAPHIC
    return PERHAPS_GRAPHIC if flat >= 0.5 or ink >= 0.1 or lines else PHOTOGRAPH


def are_graphics(own: int, other: int) -> bool:
    return max(own, other) == GRAPHIC and min(own, other) != PHOTOGRAPH


def _lines(marks: Any) -> int:
    """Counts the low, wide runs of upright strokes that have clear space above and below."""
    runs = _morphed((marks > _INK).view(np.uint8), cv2.MORPH_CLOSE, _STROKE, 1)
    runs, count = _morphed(runs, cv2.MORPH_OPEN, 15, 2), 0
    for outline in cv2.findContours(runs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        rows, columns = slice(top, top + height), slice(left, left + width)
        if width >= max(20, 4 * height) and height <= 16 and _share(runs[rows, columns]) > 0.6:
            line, beside = marks[rows, columns], (max(top - 3, 0), min(rows.stop + 2, len(marks) - 1))
            ink = cv2.mean(line)[0]
            count += (
                max(cv2.mean(marks[row, columns])[0] for row in beside) < 0.3 * ink
                and cv2.mean(cv2.absdiff(line[:, 1:], line[:, :-1]))[0] > 0.25 * ink
            )
    return count


def _morphed(pixels: Any, operation: int, width: int, height: int) -> Any:
    return cv2.morphologyEx(pixels, operation, np.ones((height, width), np.uint8))


def _share(flags: Any) -> float:
    return float(np.count_nonzero(flags) / flags.size)
