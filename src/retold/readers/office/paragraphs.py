"""Puts a word processor's runs of text together as a reader sees them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from retold.model.document import Document
from retold.readers.document import Notice, Reading
from retold.readers.markup.colours import UNKNOWN, WHITE, Colour, blends_in
from retold.readers.markup.raised import shifted

_LARGEST_SPECK = 2
"""In points. Such a letter cannot be read, and leaves no gap that could be taken for a space."""
_HEX = re.compile(r"#?([0-9a-fA-F]{6})")
_LONGEST_INHERITANCE = 50
_BETWEEN = "\n\n"

QUOTATION_STYLE = re.compile(r"quot|block ?text", re.IGNORECASE)
LEAST_INDENT = 20
"""Of a block quotation, in points."""

Changes = dict[str, Any]
"""Some fields of a `Look`."""


class Look(NamedTuple):
    is_hidden: bool = False
    ink: Colour = UNKNOWN
    ground: Colour = WHITE
    points: float = 12
    height: int = 0
    """Above the line if positive, below it if negative."""
    is_set_apart: bool = False
    """By its indent, or by a style for quotations."""
    is_listed: bool = False


def colour(code: str) -> Colour:
    found = _HEX.fullmatch(code)
    return Colour(tuple(bytes.fromhex(found[1]))) if found else UNKNOWN


_blends_in = lru_cache(256)(blends_in)


class Styles:
    """Named sets of changes, each of which may build on another."""

    def __init__(self) -> None:
        self.changes: dict[str, Changes] = {}
        self.parents: dict[str, str] = {}
        self._resolved: dict[str, Changes] = {}

    def __getitem__(self, name: str) -> Changes:
        if name not in self._resolved:
            changes: Changes = {}
            ancestor = name
            for _ in range(_LONGEST_INHERITANCE):
                changes = self.changes.get(ancestor, {}) | changes
                if not (ancestor := self.parents.get(ancestor, "")):
                    break
            self._resolved[name] = changes
        return self._resolved[name]


class _Paragraph:
    def __init__(self, is_note: bool) -> None:
        self.is_note = is_note
        self.pieces: list[str] = []
        self.blending: list[int] = []
        self.is_quotation = False


class Paragraphs:
    def __init__(self) -> None:
        self.has_backdrop = False
        """A picture or shape lies behind the text, where white may well be read."""
        self._finished: list[str] = []
        self._quotations: set[int] = set()
        """Their places among the finished ones."""
        self._boxed: list[str] = []
        self._notes: list[str] = []
        self._open: list[_Paragraph] = []
        self._hidden = 0

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    @property
    def text(self) -> str:
        return _BETWEEN.join(filter(None, self._finished + self._notes))

    def open(self, is_note: bool = False) -> None:
        self._open.append(_Paragraph(is_note or (self.is_open and self._open[-1].is_note)))

    def write(self, text: str, look: Look) -> None:
        if not self._open:
            return
        paragraph = self._open[-1]
        is_speck = look.points <= _LARGEST_SPECK and not text.isspace()
        if look.is_hidden or is_speck:
            self._hidden += len(text.strip())
            return
        paragraph.is_quotation |= look.is_set_apart and not look.is_listed
        if _blends_in(look.ink, look.ground) and not text.isspace():
            paragraph.blending.append(len(paragraph.pieces))
        paragraph.pieces.append(shifted(text, look.height > 0) if look.height else text)

    def close(self) -> None:
        paragraph = self._open.pop()
        text = self._seen(paragraph).strip()
        if paragraph.is_note:
            self._notes.append(text)
        elif self._open:  # a text box, which must not break the sentence that it hangs on
            self._boxed.append(text)
        else:
            self._quotations.update([len(self._finished)] * paragraph.is_quotation)
            self._finished += [text, *self._boxed]
            self._boxed = []

    def add(self, text: str) -> None:
        self.open()
        self.write(text, Look())
        self.close()

    def include(self, other: "Paragraphs") -> None:
        self.add(other.text)
        self._hidden += other._hidden

    def readings(self, name: str, metadata: dict[str, str]) -> Iterator[Reading]:
        if self._hidden:
            amount = f"{self._hidden:,} character{'s' * (self._hidden > 1)}"
            yield Notice(name, f"left out {amount} of hidden, white or tiny text")
        yield Document(name, self.text, metadata, name, block_quotations=tuple(self._quoted()))

    def _quoted(self) -> Iterator[tuple[int, int]]:
        start = 0
        for place, text in enumerate(self._finished):
            if text and place in self._quotations:
                yield start, start + len(text)
            start += len(text + _BETWEEN) if text else 0

    def _seen(self, paragraph: _Paragraph) -> str:
        """White letters still take up room, so they read as a space."""
        pieces, blending = paragraph.pieces, paragraph.blending
        if not blending or (
            self.has_backdrop and len(blending) >= sum(bool(piece.strip()) for piece in pieces)
        ):
            return "".join(pieces)
        for index in blending:
            self._hidden += len(pieces[index].strip())
            pieces[index] = "\0"
        return " ".join(filter(None, (run.strip(" ") for run in "".join(pieces).split("\0"))))
