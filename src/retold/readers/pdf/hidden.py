"""Removes from a PDF page the text that a reader cannot see, since it could disguise a copy.

Colours and positions tell which text *may* be hidden, and most pages have none. Any other page is
rendered with and without that text, which shows whether it stands out from what lies behind it.
The invisible text on or under a picture stays, because it is the OCR layer of a scan.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import pypdfium2 as pdfium

from retold.model.arrays import Flags, Floats, Int64s
from retold.readers.markup.colours import MIN_CONTRAST
from retold.readers.office.paragraphs import MAX_UNREADABLE_POINTS
from retold.readers.pdf.drawing import Drawing

raw = pdfium.raw
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_SMALLEST_GROUND = 4
"""A filled shape that is narrower or lower than this many points is a rule, and hides nothing."""
_TALLEST_NARROW_LETTER = 15
"""Narrow text that is taller than this many points may be a line that runs upwards."""
_PIXELS = 1000
"""The length of a rendered page's longer side."""


def visible_text(page: Any, drawing: Drawing) -> tuple[Any, int]:
    """Return PDFium's text page without the hidden text, and how many characters that had."""
    whole = page.get_textpage()
    if not len(hidden := _hidden(page, drawing)):
        return whole, 0
    drawing.set_active(hidden, False)
    visible = page.get_textpage()
    before, after = (len("".join(each.get_text_range().split())) for each in (whole, visible))
    return (visible, before - after) if before > after else (whole, 0)


def _hidden(page: Any, drawing: Drawing) -> Int64s:
    """Return the numbers of the text objects that cannot be seen."""
    boxes, colours = drawing.boxes, drawing.colours
    has_letters = drawing.is_text & (drawing.extents[1] > 0)
    is_unpainted = np.isin(drawing.modes, _UNPAINTED) | (colours[:, 3] == 0)
    is_tiny = _is_tiny(drawing, has_letters)
    is_doubtful = is_unpainted | is_tiny | _blends_in(colours, 255)
    is_doubtful |= drawing.modes == raw.FPDF_TEXTRENDERMODE_STROKE
    is_doubtful |= ~drawing.centred_in(page.get_bbox())
    order = np.arange(len(boxes))
    for ground in _grounds(drawing):
        is_like_it = _blends_in(colours, colours[ground, :3])
        is_doubtful |= drawing.centred_in(boxes[ground]) & (is_like_it | (order < ground))
    is_doubtful &= has_letters
    for picture in drawing.pictures if is_doubtful.any() else ():
        is_doubtful &= ~(drawing.centred_in(boxes[picture]) & (is_unpainted | (order < picture)))
    tested = np.flatnonzero(is_doubtful & ~is_tiny)
    if len(tested):
        is_doubtful[tested] = ~np.fromiter(_is_seen(page, drawing, tested, is_unpainted), np.bool_)
    return np.flatnonzero(is_doubtful)


def _blends_in(colours: Floats, background: Floats | int) -> Flags:
    """Apply `colours.blends_in` to each row of red, green, blue and alpha."""
    contrast = np.abs(colours[:, :3] - background).max(axis=1) * colours[:, 3] / 255
    blends: Flags = contrast < MIN_CONTRAST
    return blends


def _is_tiny(drawing: Drawing, has_letters: Flags) -> Flags:
    """Return for each object whether it is text in type too small to read.

    A bitmap font may state any size. So a size does not count as tiny if it also has tall letters.
    """
    width, height = drawing.extents
    thickness = np.where(height > _TALLEST_NARROW_LETTER, np.minimum(width, height), height)
    is_low = has_letters & (thickness <= 1.2 * MAX_UNREADABLE_POINTS)
    sizes = np.full(len(is_low), np.inf)
    sizes[is_low] = list(map(drawing.font_size, np.flatnonzero(is_low).tolist()))
    is_tiny: Flags = sizes <= MAX_UNREADABLE_POINTS
    if is_tiny.any():
        tall = np.flatnonzero(has_letters & ~is_low).tolist()
        is_tiny &= ~np.isin(sizes, list(map(drawing.font_size, tall)))
    return is_tiny


def _grounds(drawing: Drawing) -> list[int]:
    """Return the numbers of the filled shapes that are large enough to hide text."""
    large = np.flatnonzero(drawing.is_shape & (drawing.extents.min(axis=0) >= _SMALLEST_GROUND))
    return list(filter(drawing.is_filled, large.tolist()))


def _is_seen(page: Any, drawing: Drawing, tested: Int64s, is_unpainted: Flags) -> Iterator[bool]:
    """Yield for each of the `tested` text objects whether it changes the page's look.

    Unpainted text counts as seen if something else is drawn in its place, such as its outlines.
    """
    texts, scale = np.flatnonzero(drawing.is_text), _PIXELS / max(*page.get_size(), 1)
    drawing.set_active(texts, False)
    ground = _rendered(page, scale)
    drawing.set_active(tested, True)
    with_text = _rendered(page, scale)
    drawing.set_active(texts, True)
    height, width = ground.shape[:2]
    x, y = ctypes.c_int(), ctypes.c_int()
    for number in tested.tolist():
        corners = []
        for corner in drawing.boxes[number].reshape(2, 2).tolist():
            raw.FPDF_PageToDevice(page, 0, 0, width, height, 0, *corner, x, y)
            corners.append((y.value, x.value))
        box = tuple(_inner_pixels(*sorted(ends)) for ends in zip(*corners, strict=True))
        behind = ground[box].astype(np.int16)
        other = behind[:1, :1] if is_unpainted[number] else with_text[box]
        yield np.abs(behind - other).max(initial=0) >= MIN_CONTRAST


def _inner_pixels(first: int, last: int) -> slice:
    """Return a range of pixels without its rim, where a letter may jut out from its shading."""
    rim = 2 if last - first > 8 else 0
    return slice(max(first + rim, 0), max(last + 1 - rim, 0))


def _rendered(page: Any, scale: float) -> Any:
    """Return the page's pixels, without its annotations."""
    bitmap = page.render(scale, draw_annots=False)
    return bitmap.to_numpy()[:, :, :3].copy()
