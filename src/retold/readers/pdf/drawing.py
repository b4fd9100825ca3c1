"""Lists what a PDF page draws: the kind, box and colour of each object, in drawing order.

Some programs make an object of every letter. So PDFium is called with plain addresses, and writes
straight into arrays.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium

from retold.model.arrays import Flags, Floats, Int64s

raw = pdfium.raw
MAX_FORM_DEPTH = 15
_LARGEST_BULLET = 9
_BLACK, _NO_BOX = np.array([0, 0, 0, 255], np.uint32), np.zeros(4, np.float32)


def _by_address(function: Any, arguments: int, result: Any = ctypes.c_int) -> Callable[..., int]:
    """Return a function of PDFium in a form that takes integers for its arguments."""
    prototype = ctypes.PYFUNCTYPE(result, *[ctypes.c_void_p] * arguments)
    return prototype(ctypes.cast(function, ctypes.c_void_p).value or 0)


_page_object = _by_address(raw.FPDFPage_GetObject, 2, ctypes.c_void_p)
_form_object = _by_address(raw.FPDFFormObj_GetObject, 2, ctypes.c_void_p)
_count_objects = _by_address(raw.FPDFFormObj_CountObjects, 1)
_kind = _by_address(raw.FPDFPageObj_GetType, 1)
_text_mode = _by_address(raw.FPDFTextObj_GetTextRenderMode, 1)
_bounds = _by_address(raw.FPDFPageObj_GetBounds, 5)
_fill_colour = _by_address(raw.FPDFPageObj_GetFillColor, 5)
_matrix = _by_address(raw.FPDFPageObj_GetMatrix, 2)
_font_size = _by_address(raw.FPDFTextObj_GetFontSize, 2)
_draw_mode = _by_address(raw.FPDFPath_GetDrawMode, 3)
_set_active = _by_address(raw.FPDFPageObj_SetIsActive, 2)


class Drawing:
    """The objects of one page, with those inside its form objects. They are known by number."""

    def __init__(self, page: Any) -> None:
        self._objects: list[int] = []
        modes: list[int] = []
        self._forms: list[tuple[slice, int]] = []
        """The objects of each form, with its address. Inner forms come first."""
        address = ctypes.addressof(page.raw.contents)
        self._add(_page_object, address, raw.FPDFPage_CountObjects(page), modes, 0)
        self.modes = np.array(modes, np.int64)
        """How each text object is painted, or -1 for other objects."""
        self.is_text: Flags = self.modes >= 0
        kinds = np.zeros(len(modes), np.int64)
        others = np.flatnonzero(~self.is_text).tolist()
        kinds[others] = [_kind(self._objects[number]) for number in others]
        self.is_shape: Flags = kinds == raw.FPDF_PAGEOBJ_PATH
        self.pictures: list[int] = np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_IMAGE).tolist()
        self.colours = _four_each(_fill_colour, self._objects, _BLACK)
        """Each object's red, green, blue and alpha, from 0 to 255."""
        self.boxes = np.nan_to_num(_four_each(_bounds, self._objects, _NO_BOX), posinf=0, neginf=0)
        """Each object's left, bottom, right and top on the page."""
        self._scales = np.ones(len(modes))
        for numbers, form in self._forms:
            self._transform(numbers, _matrix_of(form))
            self.colours[numbers, 3] *= _four_each(_fill_colour, [form], _BLACK)[0, 3] / 255
        self.extents = (self.boxes[:, 2:] - self.boxes[:, :2]).T
        """The objects' widths, and their heights."""
        self._centres = (self.boxes[:, :2] + self.boxes[:, 2:]).T / 2

    def centred_in(self, box: Sequence[float] | Floats) -> Flags:
        """Return for each object whether its centre lies in the box."""
        x, y = self._centres
        inside: Flags = (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])
        return inside

    def bullets(self) -> list[list[float]]:
        """Return the centres of the small, round or square shapes. Browsers draw bullets so."""
        width, height = self.extents
        is_bullet = (width > 1) & (width < _LARGEST_BULLET) & (np.abs(width - height) < 1)
        centres: list[list[float]] = self._centres.T[self.is_shape & is_bullet].tolist()
        return centres

    def font_size(self, number: int) -> float:
        """Return the size of a text object's type on the page, in points."""
        size, matrix = ctypes.c_float(), _matrix_of(self._objects[number])
        _font_size(self._objects[number], ctypes.addressof(size))
        scale = math.hypot(matrix.c, matrix.d) * self._scales.item(number)
        return round(abs(size.value) * scale, 2)

    def is_filled(self, number: int) -> bool:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        _draw_mode(self._objects[number], ctypes.addressof(fill), ctypes.addressof(stroke))
        return bool(fill.value)

    def set_active(self, numbers: Int64s, is_active: bool) -> None:
        """Switch objects on or off, both for rendering and for the page's text."""
        for number in numbers.tolist():
            _set_active(self._objects[number], is_active)

    def _add(
        self, get: Callable[..., int], parent: int, count: int, modes: list[int], depth: int
    ) -> None:
        """Append the objects of a page or form, and their modes."""
        objects = list(map(get, repeat(parent), range(count)))
        for each, mode in zip(objects, map(_text_mode, objects), strict=True):
            if mode < 0 and depth < MAX_FORM_DEPTH and _kind(each) == raw.FPDF_PAGEOBJ_FORM:
                first = len(modes)
                self._add(_form_object, each, _count_objects(each), modes, depth + 1)
                self._forms.append((slice(first, len(modes)), each))
            else:
                self._objects.append(each)
                modes.append(mode)

    def _transform(self, numbers: slice, matrix: Any) -> None:
        """Take the boxes of a form's objects to the coordinates in which the form stands."""
        x, y = self.boxes[numbers][:, [0, 0, 2, 2]], self.boxes[numbers][:, [1, 3, 1, 3]]
        x, y = matrix.a * x + matrix.c * y + matrix.e, matrix.b * x + matrix.d * y + matrix.f
        self.boxes[numbers] = np.column_stack([x.min(1), y.min(1), x.max(1), y.max(1)])
        self._scales[numbers] *= math.hypot(matrix.c, matrix.d)


def _four_each(get: Callable[..., int], objects: list[int], default: Any) -> Floats:
    """Return a row for each object, with the four numbers of four bytes that `get` writes."""
    values = np.tile(default, (len(objects), 1))
    first, stop = values.ctypes.data, values.ctypes.data + values.nbytes
    list(map(get, objects, *(range(first + 4 * n, stop, 16) for n in range(4))))
    return np.asfortranarray(values, np.float64)


def _matrix_of(address: int) -> Any:
    matrix = raw.FS_MATRIX()
    _matrix(address, ctypes.addressof(matrix))
    return matrix
