"""Joins a word processor's runs of text into the paragraphs that a reader sees.

DOCX, ODT and RTF all use it. Text that is hidden, tiny, or in its background's colour is left out
and counted, since it could be used to disguise a copy. White letters count as text on dark shading,
in a text box, and in an all-white paragraph after a picture or shape that lies behind the text.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from retold.model.document import Document
from retold.readers.document import Notice, Reading
from retold.readers.markup.colours import UNKNOWN, WHITE, Colour, blends_in
from retold.readers.markup.superscripts import as_super_or_subscript

MAX_UNREADABLE_POINTS = 2
"""A letter of up to this size cannot be read, and leaves no gap that looks like a space."""
_HEX = re.compile(r"#?([0-9a-fA-F]{6})")
_MAX_INHERITANCE_DEPTH = 50
_BETWEEN = "\n\n"

QUOTATION_STYLE = re.compile(r"quot|block ?text", re.IGNORECASE)
MIN_QUOTATION_INDENT = 20
"""The smallest left indent, in points, that makes a paragraph a block quotation."""
TWIPS_PER_POINT = 20

Changes = dict[str, Any]
"""New values for some fields of `Formatting`, by their names."""


class Formatting(NamedTuple):
    """The formatting of a run of text, as far as it affects what is read."""

    is_hidden: bool = False
    text_colour: Colour = UNKNOWN
    background: Colour = WHITE
    points: float = 12
    height: int = 0
    """Positive for a superscript, and negative for a subscript."""
    is_quotation_style: bool = False
    """Whether its paragraph is indented, or has a style for quotations."""
    is_list_item: bool = False


def colour(code: str) -> Colour:
    """Parse a colour written as RRGGBB. Anything else, such as "auto", is `UNKNOWN`."""
    found = _HEX.fullmatch(code)
    return Colour(tuple(bytes.fromhex(found[1]))) if found else UNKNOWN


def hidden_text_notice(name: str, characters: int) -> Notice:
    amount = f"{characters:,} character{'s' * (characters > 1)}"
    return Notice(name, f"left out {amount} of hidden, white or tiny text")


_blends_in = lru_cache(256)(blends_in)


class Styles:
    """A document's named styles. Indexing gives a style's changes, with those that it inherits."""

    def __init__(self) -> None:
        self.changes: dict[str, Changes] = {}
        self.parents: dict[str, str] = {}
        self._resolved: dict[str, Changes] = {}

    def __getitem__(self, name: str) -> Changes:
        if name not in self._resolved:
            changes: Changes = {}
            ancestor = name
            for _ in range(_MAX_INHERITANCE_DEPTH):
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
        """The indices of the pieces that have their background's colour."""
        self.is_quotation = False


class Paragraphs:
    """Collects a document's text: call `open`, `write` and `close` for each paragraph.

    Paragraphs may nest. A text box is placed after the paragraph that holds it, and notes at the
    end.
    """

    def __init__(self) -> None:
        self.has_backdrop = False
        """Whether a picture or shape lies behind the text, so that white text may be readable."""
        self._finished: list[str] = []
        self._quotations: set[int] = set()
        """The indices in `_finished` of the block quotations."""
        self._text_boxes: list[str] = []
        self._notes: list[str] = []
        self._open: list[_Paragraph] = []
        self._hidden_characters = 0

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    @property
    def text(self) -> str:
        return _BETWEEN.join(filter(None, self._finished + self._notes))

    def open(self, is_note: bool = False) -> None:
        self._open.append(_Paragraph(is_note or (self.is_open and self._open[-1].is_note)))

    def write(self, text: str, formatting: Formatting) -> None:
        if not self._open:
            return
        paragraph = self._open[-1]
        is_tiny = formatting.points <= MAX_UNREADABLE_POINTS and not text.isspace()
        if formatting.is_hidden or is_tiny:
            self._hidden_characters += len(text.strip())
            return
        paragraph.is_quotation |= formatting.is_quotation_style and not formatting.is_list_item
        if _blends_in(formatting.text_colour, formatting.background) and not text.isspace():
            paragraph.blending.append(len(paragraph.pieces))
        paragraph.pieces.append(
            as_super_or_subscript(text, formatting.height > 0) if formatting.height else text
        )

    def close(self) -> None:
        paragraph = self._open.pop()
        text = self._visible_text(paragraph).strip()
        if paragraph.is_note:
            self._notes.append(text)
        elif self._open:  # a text box, which must not break the sentence that it is anchored in
            self._text_boxes.append(text)
        else:
            self._quotations.update([len(self._finished)] * paragraph.is_quotation)
            self._finished += [text, *self._text_boxes]
            self._text_boxes = []

    def add(self, text: str) -> None:
        """Add a whole paragraph with default formatting."""
        self.open()
        self.write(text, Formatting())
        self.close()

    def include(self, other: "Paragraphs") -> None:
        self.add(other.text)
        self._hidden_characters += other._hidden_characters

    def readings(self, name: str, metadata: dict[str, str]) -> Iterator[Reading]:
        if self._hidden_characters:
            yield hidden_text_notice(name, self._hidden_characters)
        yield Document(name, self.text, metadata, name, block_quotations=tuple(self._quoted()))

    def _quoted(self) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each block quotation in `text`."""
        start = 0
        for place, text in enumerate(self._finished):
            if text and place in self._quotations:
                yield start, start + len(text)
            start += len(text + _BETWEEN) if text else 0

    def _visible_text(self, paragraph: _Paragraph) -> str:
        """Return a paragraph's text without the runs that have their background's colour.

        Those still take up room, so each reads as a space. But a paragraph that is wholly of that
        colour is kept if there is a backdrop.
        """
        pieces, blending = paragraph.pieces, paragraph.blending
        if not blending or (
            self.has_backdrop and len(blending) >= sum(bool(piece.strip()) for piece in pieces)
        ):
            return "".join(pieces)
        for index in blending:
            self._hidden_characters += len(pieces[index].strip())
            pieces[index] = "\0"
        return " ".join(filter(None, (run.strip(" ") for run in "".join(pieces).split("\0"))))
