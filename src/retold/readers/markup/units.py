"""An XML file as its chosen elements, each with its text and the markup worth showing."""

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
_SHOWN_NAMES = """hi emph foreign title term name persName placeName q quote add supplied unclear
corr sic stage speaker label head i b em strong italic bold sup sub sc"""
_SHOWN = frozenset(_SHOWN_NAMES.split())


class Inline(msgspec.Struct, frozen=True, array_like=True):
    """An element inside a unit. A note takes no room, and has its text as `detail`."""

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
    """Where its start tag is, in UTF-8 bytes from the first character that is not a space."""
    generated: bool = False
    """Whether its id is not the source's own."""


class _Pending(NamedTuple):
    unit: Unit
    depth: int
    first: int
    pieces: list[str]


class UnitBuilder(TextBuilder):
    """A unit inside another is a unit of its own, and no part of the outer one's text."""

    def __init__(self, settings: ReadSettings, is_tei: bool, elements: Collection[str]) -> None:
        super().__init__(settings, is_tei)
        self.outside: Counter[str] = Counter()
        """By element, the characters that are in no unit."""
        self._elements = set(map(local, elements))
        self.unmet = set(self._elements)
        self._hidden = 0
        self._units: list[_Pending] = []
        self._open_units: list[_Pending] = []

    def start(self, name: str, attributes: Attributes) -> None:
        name = local(name)
        super().start(name, attributes)
        self._hidden += name not in self._elements and self._is_passed_over(self._open[-1])
        if self._hidden:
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
        is_hiding = element.name not in self._elements and self._is_passed_over(element)
        self._hidden -= is_hiding
        if self._hidden:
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
        """In the order of their start tags. Laying all out at once is several times faster."""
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
        """Only for elements that could be chosen. Their text is then spent."""
        if self.is_block(name):
            self.outside[name] += sum(
                len(piece.strip()) for piece in self.pieces[first:] if piece >= " "
            )
            del self.pieces[first:]


def _inlines(text: str, origin: int, marks: list[tuple[int, Mark]]) -> Iterator[Inline]:
    opened = []
    for offset, mark in marks:
        place = min(offset - origin, len(text))
        if mark.kind == _OPENS:
            opened.append((place, mark.label))
        elif mark.kind in (_CLOSES, _NOTE):
            # A mark has moved on to the next word.
            while text[place - 1 : place].isspace():
                place -= 1
            if mark.kind == _NOTE:
                yield Inline(place, place, "note", mark.label)
            elif opened:
                start, label = opened.pop()
                name, _, style = label.partition(" ")
                yield Inline(min(start, place), place, name, style)
