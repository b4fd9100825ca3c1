"""What the elements of TEI, and common ones of other XML, mean for the text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import msgspec
from msgspec.structs import replace

from retold.readers.document import ReadSettings
from retold.readers.markup.layout import (
    FIELD_END,
    FIELD_START,
    GLUE,
    LINE,
    PARAGRAPH,
    PART_END,
    PART_START,
    Mark,
    laid_out,
)
from retold.readers.markup.parsing import too_deep

PAGE, ID = range(2)
# A letter to Unicode, so that a word with illegible letters stays one word.
ILLEGIBLE_LETTERS = "ˍ"
ILLEGIBLE_WORDS = " […] "

_PARAGRAPHS = """p ab head div div0 div1 div2 div3 div4 div5 div6 div7 lg sp list table text front
body back group floatingText figure opener closer argument epigraph trailer byline titlePage
titlePart docImprint castList postscript entry u para simpara section sec chapter blockquote
abstract h1 h2 h3 h4 h5 h6"""
_LINES = "l speaker item row dateline salute signed castItem addrLine line li tr br listitem"
_SPACED = "cell stage label space td th"
_IN_WORDS = """hi seg c m unclear supplied add corr reg sic orig abbr damage restore emph lem rdg
mod retrace anchor span b i em strong sub sup italic bold sc emphasis"""
LEFT_OUT = """teiHeader fw del figDesc desc facsimile standOff metamark surplus index certainty
script style binaryObject""".split()  # noqa: SIM905
NOTES = ("note", "footnote", "fn")
_AROUND = {
    name: sign
    for names, sign in [(_PARAGRAPHS, PARAGRAPH), (_LINES, LINE), (_SPACED, " "), (_IN_WORDS, "")]
    for name in names.split()
}
_PREFERRED_READINGS = ("corr", "reg", "expan", "lem")
_ROOTS = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2")
_DATE_SOURCES = ("creation", "sourceDesc")
_LETTERS = re.compile("letter|char")
_SHALLOW = 4

Attributes = dict[str, str]


class _Open(msgspec.Struct, gc=False):
    name: str
    attributes: Attributes
    first: int
    """Its first piece."""
    close: "str | Callable[[_Open], None]"
    """A sign to add at its end, or what to do then."""


class TextBuilder:
    """Takes a parser's events. An element is judged when it ends, by editing its pieces."""

    def __init__(self, settings: ReadSettings) -> None:
        self.pieces: list[str] = []
        self.position: Callable[[], tuple[int, int]] = lambda: (0, 0)
        """The parser's line, and its offset in bytes."""
        self._settings = settings
        self._open: list[_Open] = []
        self._readings: list[list[tuple[str, int, int]]] = []
        self._notes: list[str] = []
        self._pages = 0
        self._is_tei = False
        self._facts: dict[str, tuple[int, str]] = {}
        self._rules: dict[str, Callable[[str, Attributes], str | Callable[[_Open], None]]] = {
            **dict.fromkeys(LEFT_OUT, lambda *_: self._leave_out),
            **dict.fromkeys(NOTES, lambda *_: self._set_note_aside),
            **dict.fromkeys(["lb", "pb", "cb", "milestone"], self._break),
            **dict.fromkeys(["choice", "app"], self._alternatives),
            **dict.fromkeys(["expan", "subst"], lambda *_: self._unindent),
            **dict.fromkeys(["sic", "orig", "abbr", "am"], self._as_in_the_source),
            **dict.fromkeys(["title", "author", "creator", "date", "docDate"], self._fact),
            "g": self._glyph,
            "gap": self._gap,
            "ex": self._word_part,
            "seg": self._segment,
        }

    def start(self, name: str, attributes: Attributes) -> None:
        pieces, opened = self.pieces, self._open
        if ":" in name:
            name = name.rpartition(":")[2]
        if not opened:
            self._is_tei = name in _ROOTS
        elif len(opened) >= self._settings.max_depth:
            raise too_deep(self._settings)
        first = len(pieces)
        if attributes and (identifier := attributes.get("xml:id") or attributes.get("id")):
            pieces.append(Mark(ID, f"#{identifier}"))
        if rule := self._rules.get(name):
            close = rule(name, attributes)
        elif (sign := _AROUND.get(name)) is not None:
            pieces.append(close := sign)
        else:
            pieces.append(FIELD_START)
            close = FIELD_END
        opened.append(_Open(name, attributes, first, close))

    def end(self, _: str) -> None:
        element = self._open.pop()
        if isinstance(close := element.close, str):
            self.pieces.append(close)
            if close == PARAGRAPH and self._notes and not self._inside(*NOTES):
                self.pieces += self._notes
                self._notes = []
        else:
            close(element)
        if self._readings and self._open[-1].name in ("choice", "app"):
            self._readings[-1].append((element.name, element.first, len(self.pieces)))

    @contextmanager
    def omitting(self) -> Iterator[None]:
        """The text that comes meanwhile is blanked. Signs and marks keep their places."""
        first, notes = len(self.pieces), self._settings.notes
        self._settings = replace(self._settings, notes=False)
        yield
        self._settings = replace(self._settings, notes=notes)
        self.pieces[first:] = [piece if piece < "\t" else " " for piece in self.pieces[first:]]

    def finish(self) -> tuple[str, list[tuple[int, str]]]:
        """The text and its locators."""
        pieces = self.pieces + self._notes
        self.pieces.clear()  # the rules form a cycle, which would hold them for a long time
        text, offsets = laid_out(pieces, " " if self._is_tei else LINE)
        locators: dict[int, str] = {}
        latest = ["", ""]
        marks = cast("Iterator[Mark]", filter(Mark.__instancecheck__, pieces))
        for offset, mark in zip(offsets, marks, strict=True):
            latest[mark.kind] = mark.label
            locators[offset] = ", ".join(filter(None, latest))
        return text, list(locators.items())

    def metadata(self) -> dict[str, str]:
        names = ("title", "author", "date")
        return {name: self._facts[name][1] for name in names if name in self._facts}

    def is_block(self, name: str) -> bool:
        """Whether it may stand by itself, as a paragraph or a line does."""
        sign = _AROUND.get(name)
        return sign in (PARAGRAPH, LINE) or (
            sign is None and not self._is_tei and name not in self._rules
        )

    def _inside(self, *names: str) -> bool:
        return any(element.name in names for element in self._open)

    def _leave_out(self, element: _Open) -> None:
        own = self.pieces[element.first :]
        self.pieces[element.first :] = [p for p in own if type(p) is Mark and p.kind == PAGE]

    def _set_note_aside(self, element: _Open) -> None:
        """It follows its paragraph, so that it breaks no sentence."""
        if self._settings.notes and not self._inside("teiHeader", "fw", "del", "standOff"):
            self._notes += [PARAGRAPH, *self.pieces[element.first :], PARAGRAPH]
        del self.pieces[element.first :]

    def _break(self, name: str, attributes: Attributes) -> Callable[[_Open], None]:
        if name == "pb":
            self._pages += 1
            if number := attributes.get("n"):
                label = f"page {number}"
            else:
                label = f"page break {attributes.get('facs') or self._pages}"
            self.pieces.append(Mark(PAGE, label))
        if attributes.get("break") == "no" or attributes.get("type") == "inWord":
            self.pieces.append(GLUE)
        elif name == "lb" or attributes.get("break") == "yes":
            self.pieces.append(LINE)
        return _nothing

    def _alternatives(self, name: str, attributes: Attributes) -> Callable[[_Open], None]:
        self._readings.append([])
        return self._choose

    def _choose(self, element: _Open) -> None:
        if readings := self._readings.pop():
            _, first, stop = min(readings, key=lambda r: r[0] not in _PREFERRED_READINGS)
            self.pieces[element.first :] = self.pieces[first:stop]
            self._unindent(element)

    def _unindent(self, element: _Open) -> None:
        """For elements that lie in one word, or are one."""
        own = self.pieces[element.first :]
        self.pieces[element.first :] = [p for p in own if not ("\n" in p and p.isspace())]

    def _as_in_the_source(self, name: str, attributes: Attributes) -> str | Callable[[_Open], None]:
        parent = self._open[-1].name if self._open else ""
        if (parent, name) in (("expan", "am"), ("corr", "sic")):
            return self._leave_out
        # In P4 the better reading is an attribute.
        if better := next(filter(None, map(attributes.get, _PREFERRED_READINGS)), None):
            return self._replacing(better)
        return ""

    def _replacing(self, *pieces: str) -> Callable[[_Open], None]:
        def close(element: _Open) -> None:
            self.pieces[element.first :] = pieces

        return close

    def _word_part(self, name: str, attributes: Attributes) -> str:
        self.pieces.append(PART_START)
        return PART_END

    def _segment(self, name: str, attributes: Attributes) -> str:
        return PART_END if attributes.get("rend") == "decorInit" else ""

    def _glyph(self, name: str, attributes: Attributes) -> str | Callable[[_Open], None]:
        reference = attributes.get("ref", "")
        if reference.endswith(("EOLhyphen", "EOLunhyphen")):
            return self._replacing(GLUE)
        if reference.endswith("AbbrStroke"):
            self.pieces.append(GLUE)
            return PART_END
        return "" if reference.endswith("punc") else self._word_part(name, attributes)

    def _gap(self, name: str, attributes: Attributes) -> Callable[[_Open], None]:
        if _LETTERS.search(attributes.get("extent", "") + attributes.get("unit", "")):
            return self._replacing(PART_START, ILLEGIBLE_LETTERS, PART_END)
        return self._replacing(ILLEGIBLE_WORDS)

    def _fact(self, name: str, attributes: Attributes) -> Callable[[_Open], None]:
        self.pieces.append(FIELD_START)
        return self._note_fact

    def _note_fact(self, element: _Open) -> None:
        field = {"creator": "author", "docDate": "date"}.get(element.name, element.name)
        rank = self._rank_of(element.name)
        if rank is not None and (field not in self._facts or rank < self._facts[field][0]):
            given = map(element.attributes.get, ("when", "value", "from", "notBefore"))
            value = next(filter(None, given), "") if field == "date" else ""
            if value := value or " ".join(laid_out(self.pieces[element.first :])[0].split()):
                self._facts[field] = rank, value
        self.pieces.append(FIELD_END)

    def _rank_of(self, name: str) -> int | None:
        """How well an element here describes the work. A header's own date is only the file's."""
        if name == "docDate":
            return len(_DATE_SOURCES)
        if not self._is_tei:
            return 0 if len(self._open) <= _SHALLOW else None
        sources = _DATE_SOURCES if name == "date" else ("titleStmt",)
        around = {element.name for element in self._open[: 2 * _SHALLOW]}
        return next((rank for rank, source in enumerate(sources) if source in around), None)


def _nothing(element: _Open) -> None:
    pass
