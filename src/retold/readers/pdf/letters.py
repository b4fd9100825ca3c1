"""Gives the text of a PDF page, and the position and size of its characters.

Each look-up is a call into PDFium, so positions are fetched only on demand.
"""

import ctypes
import math
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from retold.readers.pdf.drawing import MAX_FORM_DEPTH
from retold.readers.pdf.margins import HYPHEN

raw = pdfium.raw
_LINE = re.compile(f"[^\\s{HYPHEN}][^\r\n{HYPHEN}]*{HYPHEN}?")
WORD = re.compile(r"\S+")
_NOT_TEXT = re.compile("[\x00\x03\x93\x94\x96-\x98]")

Span = tuple[int, int]
"""A range of character indices in a page's text."""


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float


class Letters:
    """The characters of one page.

    Coordinates are given as if the page were rotated so that its longest line is upright.
    """

    def __init__(self, page: Any, text_page: Any) -> None:
        self._page, self._text_page = page, text_page
        self._handle = self._text_page.raw
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        text, count = self._text_page.get_text_range(), self._text_page.count_chars()
        if len(text) != count:  # it lacks control codes or has joined surrogate pairs
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            text = "".join(chr(code) if code <= 0x10FFFF else "\0" for code in codes)
        self.text: str = text.replace("\x02", HYPHEN)
        self.lines = [line.span() for line in _LINE.finditer(self.text)]
        longest = max(self.lines, key=lambda line: line[1] - line[0], default=None)
        self._quarter_turns = self._quarter_turns_at(longest[0]) if longest else 0
        """The number of quarter turns by which the text is rotated."""

    @staticmethod
    def cleaned(text: str) -> str:
        """Return the text with surrogate pairs joined, and without lone ones or stray control
        codes.
        """
        whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
        return _NOT_TEXT.sub("", whole)

    @property
    def bottom_and_top(self) -> tuple[float, float]:
        left, bottom, right, top = self._page.get_bbox()
        ends = self._rotated(left, bottom)[1], self._rotated(right, top)[1]
        return min(ends), max(ends)

    def origin(self, index: int) -> tuple[float, float]:
        """Return a character's x and baseline."""
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return self._rotated(self._x.value, self._y.value)

    def sides(self, index: int) -> tuple[float, float]:
        """Return a character's left and right edges."""
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        if not self._quarter_turns:
            return box.left, box.right
        ends = self._rotated(box.left, box.bottom)[0], self._rotated(box.right, box.top)[0]
        return min(ends), max(ends)

    def size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        size: float = raw.FPDFText_GetFontSize(self._handle, index)
        return abs(size) * math.hypot(self._matrix.c, self._matrix.d) or 1

    def is_upright(self, index: int) -> bool:
        return self._quarter_turns_at(index) == self._quarter_turns

    def words(self, line: Span) -> list[Word]:
        """Return a line's words, each with its position.

        Each needs its own baseline, because PDFium joins rows whose columns are a little out of
        step into one line.
        """
        size = self.size(line[0])
        words: list[Word] = []
        for found in WORD.finditer(self.text, *line):
            left, baseline = self.origin(found.start())
            if words and abs(left - words[-1].right) < size / 2 > abs(
                baseline - words[-1].baseline
            ):
                baseline = words[-1].baseline  # it is only raised or lowered
            words.append(Word(found[0], left, self.sides(found.end() - 1)[1], baseline, size))
        return words

    def unlisted_width(self, index: int, following: int) -> float:
        """Return how far glyphs without a character of their own reach past the one at `index`.

        Such glyphs are found as the text objects that are drawn between those of the characters
        `index` and `following`.
        """
        first, stop = (
            self._object_numbers.get(_address(raw.FPDFText_GetTextObject(self._handle, place)), -1)
            for place in (index, following)
        )
        if first < 0 or not 1 < stop - first < 9:
            return 0
        (_, edge), *others = map(self._object_sides, range(first, stop))
        return max([0, *(right - edge for left, right in others if right > left)])

    @cached_property
    def _drawn_objects(self) -> list[tuple[Any, float]]:
        """The page's text objects in drawing order, each with its horizontal scale."""
        count = raw.FPDFPage_CountObjects(self._page)
        return list(_text_objects(raw.FPDFPage_GetObject, self._page.raw, count, 1, 0))

    @cached_property
    def _object_numbers(self) -> dict[int, int]:
        """Each text object's index in `_drawn_objects`, by its address."""
        return {_address(drawn): number for number, (drawn, _) in enumerate(self._drawn_objects)}

    def _object_sides(self, number: int) -> tuple[float, float]:
        drawn, scale = self._drawn_objects[number]
        left, bottom, right, top = (ctypes.c_float() for _ in range(4))
        raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
        return left.value * scale, right.value * scale

    def _quarter_turns_at(self, index: int) -> int:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        angle = math.atan2(self._matrix.b, self._matrix.a)
        return round(angle / (math.pi / 2)) % 4 if math.isfinite(angle) else 0

    def _rotated(self, x: float, y: float) -> tuple[float, float]:
        return (
            ((x, y), (y, -x), (-x, -y), (-y, x))[self._quarter_turns]
            if self._quarter_turns
            else (x, y)
        )


def _address(pointer: Any) -> int:
    return ctypes.addressof(pointer.contents) if pointer else 0


def _text_objects(
    get: Any, parent: Any, count: int, scale: float, depth: int
) -> Iterator[tuple[Any, float]]:
    """Yield the text objects in a page or form object, at any depth, with their
    horizontal scales.
    """
    for index in range(count):
        kind = raw.FPDFPageObj_GetType(drawn := get(parent, index))
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            yield drawn, scale
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
            raw.FPDFPageObj_GetMatrix(drawn, matrix := raw.FS_MATRIX())
            inner = raw.FPDFFormObj_CountObjects(drawn), scale * matrix.a, depth + 1
            yield from _text_objects(raw.FPDFFormObj_GetObject, drawn, *inner)
