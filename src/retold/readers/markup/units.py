"""Splits an XML file into *units*, the elements that editions are linked by, such as verses.

Each unit has its text, and the inline markup that is worth showing on a page.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec

from retold.readers.document import ReadSettings
from retold.readers.markup.layout import PARAGRAPH, Mark, laid_out
from retold.readers.markup.parsing import Attributes, local
from retold.readers.markup.tei import TextBuilder

_UNIT, _OPENS, _CLOSES, _NOTE = range(2, 6)
"""Further kinds of `Mark`, after the two in `tei.py`."""
_SHOWN_NAMES = """hi emph foreign title term name persName placeName q quote add supplied unclear
corr sic stage speaker label head i b em strong italic bold sup sub sc"""
_SHOWN = frozenset(_SHOWN_NAMES.split())


class Inline(msgspec.Struct, frozen=True, array_like=True):
    """An element inside a unit. A note has no width, and its text is in `detail`."""

    start: int
    end: int
    name: str
    detail: str = ""


class Unit(msgspec.Struct, array_like=True, gc=False):
    id: str
    """Empty if the source gives none."""
    text: str
    inlines: tuple[Inline, ...] = ()
    page: str = ""
    line: int = 0
    tag_at: int = 0
    """The offset of its start tag, in UTF-8 bytes from the file's first character that is not a
    space.
    """
    generated: bool = False
    """Whether its id was made up, rather than taken from the source."""


class _Pending(NamedTuple):
    """A unit whose text is still in pieces, with its element's depth and first piece."""

    unit: Unit
    depth: int
    first: int
    pieces: list[str]


class UnitBuilder(TextBuilder):
    """Collects the units. One inside another is separate, and not part of the outer one's text."""

    def __init__(self, settings: ReadSettings, is_tei: bool, elements: Collection[str]) -> None:
        super().__init__(settings, is_tei)
        self.outside: Counter[str] = Counter()
        """For each element name, the number of its characters that are in no unit."""
        self._elements = set(map(local, elements))
        self.unmet = set(self._elements)
        """The chosen element names that have not occurred."""
        self._left_out_depth = 0
        self._units: list[_Pending] = []
        self._open_units: list[_Pending] = []

    def start(self, name: str, attributes: Attributes) -> None:
        name = local(name)
        super().start(name, attributes)
        self._left_out_depth += name not in self._elements and self._is_left_out_element(
            self._open[-1]
        )
        if self._left_out_depth:
            return
        if name in self._elements:
            self.unmet.discard(name)
            identifier = (attributes.get("xml:id") or attributes.get("id") or "").strip()
            unit = Unit(identifier, "", (), self._page, *self.position())
            self._units.append(_Pending(unit, len(self._open), len(self.pieces), []))
            self._open_units.append(self._units[-1])
        elif name in _SHOWN and self._open_units:
            style = attributes.get("rend") or attributes.get("rendition") or ""
            self.pieces.append(Mark(_OPENS, f"{name} {style}"))

    def end(self, name: str) -> None:
        element, pieces, note = self._open[-1], self.pieces, ""
        is_hiding = element.name not in self._elements and self._is_left_out_element(element)
        self._left_out_depth -= is_hiding
        if self._left_out_depth:
            pass
        elif self._open_units and self._open_units[-1].depth == len(self._open):
            pending = self._open_units.pop()
            pending.pieces.extend(pieces[pending.first :])
            del pieces[pending.first :]
        elif not self._open_units:
            if not is_hiding:
                self._count_outside(element.name, element.first)
        elif element.name in _SHOWN:
            pieces.append(Mark(_CLOSES, ""))
        elif element.close == self._set_note_aside:
            note = " ".join(laid_out(pieces[element.first :])[0].split())
            del pieces[element.first :]
        super().end(name)
        if note:
            pieces.append(Mark(_NOTE, note))

    def units(self) -> list[Unit]:
        """Return the units in the order of their start tags.

        They are laid out as one text and then cut apart, which is several times faster than one by
        one.
        """
        pieces: list[str] = []
        for pending in self._units:
            pieces += [PARAGRAPH, Mark(_UNIT, ""), *pending.pieces]
        pieces += [PARAGRAPH, Mark(_UNIT, "")]
        text, offsets = laid_out(pieces)
        marks = list(zip(offsets, [p for p in pieces if type(p) is Mark], strict=True))
        openings = [n for n, (_, mark) in enumerate(marks) if mark.kind == _UNIT]
        for pending, (first, stop) in zip(self._units, pairwise(openings), strict=True):
            origin, unit = marks[first][0], pending.unit
            unit.text = text[origin : marks[stop][0]].rstrip()
            unit.inlines = tuple(_inlines(unit.text, origin, marks[first + 1 : stop]))
        return [pending.unit for pending in self._units]

    def _count_outside(self, name: str, first: int) -> None:
        """Count the text of an element outside all units, if it could itself be chosen as a unit.

        Its pieces are then deleted, so that its ancestors do not count them again.
        """
        if self.is_block(name):
            self.outside[name] += sum(
                len(piece.strip()) for piece in self.pieces[first:] if piece >= " "
            )
            del self.pieces[first:]


def _inlines(text: str, origin: int, marks: list[tuple[int, Mark]]) -> Iterator[Inline]:
    """Pair a unit's marks into `Inline`s. `origin` is the unit's offset in the combined text."""
    opened = []
    for offset, mark in marks:
        place = min(offset - origin, len(text))
        if mark.kind == _OPENS:
            opened.append((place, mark.label))
        elif mark.kind in (_CLOSES, _NOTE):
            # Layout has moved the mark to the next word, so move it back to the end of the last.
            while text[place - 1 : place].isspace():
                place -= 1
            if mark.kind == _NOTE:
                yield Inline(place, place, "note", mark.label)
            elif opened:
                start, label = opened.pop()
                name, _, style = label.partition(" ")
                yield Inline(min(start, place), place, name, style)
