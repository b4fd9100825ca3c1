"""What the elements of TEI, and common ones of other XML, mean for the text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import msgspec

from retold.model.document import Document
from retold.readers.document import ReadSettings
from retold.readers.markup import elements, layout
from retold.readers.markup.elements import AROUND
from retold.readers.markup.layout import FIELD_END, FIELD_START, GLUE, LINE, PARAGRAPH, Mark
from retold.readers.markup.parsing import Attributes, Builder, local, too_deep
from retold.readers.markup.raised import shifted

PAGE, ID = range(2)
# A letter to Unicode, so that a word with illegible letters stays one word.
ILLEGIBLE_LETTERS = "ˍ"
ILLEGIBLE_WORDS = " […] "

_LETTERS = re.compile("letter|char")
_HEIGHT = re.compile(r"(?<![a-z])su(?:(p)(?:er)?|b)(?:script)?(?![a-z])", re.IGNORECASE)
_HEIGHTS = ("sup", "sub", "superscript", "subscript")

_Close = str | Callable[["_Open"], None]
"""A sign to add at an element's end, or what to do then."""

_TEXT, _DATA, _MARKUP = range(3)
_TEXT_NAMES = frozenset(["text", "content", "body", "word", "message"])
_MARKUP_NAMES = """id idref class style type role rend lang n ref rid href src fileref linkend
target version align valign width height font color date when"""
_OF_MARKUP = frozenset(_MARKUP_NAMES.split())
_PROSE = re.compile(r"\w[,.]? [^\W\d]+[,.]? [^\W\d]|[^\0-\u2dff]{8}")


class _Held(str):
    """A piece that takes no room, unless the attributes of its element prove to be text."""

    __slots__ = ("attributes", "start", "stop")
    attributes: Attributes
    start: int
    """How much text came before the element; `stop` is how much by its end."""
    stop: int

    def __new__(cls, attributes: Attributes, start: int) -> "_Held":
        held = super().__new__(cls)
        held.attributes, held.start, held.stop = attributes, start, start
        return held


class _Open(msgspec.Struct, gc=False):
    name: str
    attributes: Attributes
    first: int
    """Its first piece."""
    close: _Close
    children: list[tuple[str, int, int]] | None = None
    """Of one that holds readings: the name and the pieces of each."""
    facts: dict[str, str] | None = None
    """What its children say of it."""
    held: _Held | None = None


class TextBuilder(Builder):
    """An element is judged when it ends, by editing its pieces."""

    def __init__(self, settings: ReadSettings, is_tei: bool) -> None:
        super().__init__(settings)
        self.pieces: list[str] = []
        self.write = self.pieces.append if is_tei else self._write_counted
        self.is_tei = is_tei
        self._open: list[_Open] = []
        self._notes: list[str] = []
        self._page, self._pages = "", 0
        self._characters = 0
        self._facts: dict[str, tuple[int, str]] = {}
        self._rules = _TEI_RULES if is_tei else _RULES

    def start(self, name: str, attributes: Attributes) -> None:
        pieces, opened = self.pieces, self._open
        if ":" in name:
            name = name.rpartition(":")[2]
        if len(opened) >= self._settings.max_depth:
            raise too_deep(self._settings)
        element = _Open(name, attributes, len(pieces), FIELD_END)
        if attributes and (identifier := attributes.get("xml:id") or attributes.get("id")):
            pieces.append(Mark(ID, f"#{identifier}"))
        if not opened:  # whatever its name, the document itself is never left out
            self._facts = {f: (-1, value) for f, value in elements.facts_in(attributes).items()}
        if opened and (rule := self._rules.get(name)):
            element.close = rule(self, element)
        elif (sign := AROUND.get(name)) is not None:
            pieces.append(sign)
            element.close = sign
        else:
            pieces.append(FIELD_START)
        if attributes and not (self.is_tei or self.is_omitting or name in _EMPTY):
            element.held = _Held(attributes, self._characters)
            pieces.append(element.held)
        opened.append(element)

    def end(self, name: str) -> None:
        opened = self._open
        element = opened.pop()
        if element.held is not None:
            element.held.stop = self._characters
        if not isinstance(close := element.close, str):
            close(element)
        elif self._notes:
            self._close_with(close)
        else:
            self.pieces.append(close)
        if opened and (siblings := opened[-1].children) is not None:
            siblings.append((element.name, element.first, len(self.pieces)))

    @contextmanager
    def omitting(self) -> Iterator[None]:
        """The text that comes meanwhile is blanked. Signs and marks keep their places."""
        first, self.is_omitting = len(self.pieces), True
        yield
        self.is_omitting = False
        self.pieces[first:] = [piece if piece < "\t" else " " for piece in self.pieces[first:]]

    def document(self, identifier: str, place: str) -> Document:
        pieces = self.pieces + self._notes
        self.pieces.clear()  # `write` may form a cycle, which would hold them for a long time
        if not self.is_tei:
            pieces = _with_attributes(pieces, self._characters)
        text, offsets = layout.laid_out(pieces, " " if self.is_tei else LINE)
        locators: dict[int, str] = {}
        latest = ["", ""]
        marks = cast("Iterator[Mark]", filter(Mark.__instancecheck__, pieces))
        for offset, mark in zip(offsets, marks, strict=True):
            latest[mark.kind] = mark.label
            locators[offset] = ", ".join(filter(None, latest))
        return Document(identifier, text, self.metadata(), place, tuple(locators.items()))

    def metadata(self) -> dict[str, str]:
        names = ("title", "author", "date", "source")
        return {name: self._facts[name][1] for name in names if name in self._facts}

    def context(self) -> dict[str, str]:
        """The author and date that hold for a document which starts here, as an issue's does."""
        found = self.metadata() if self.is_tei else {}
        for element in self._open[: elements.DEEPEST]:
            found |= elements.facts_in(element.attributes) | (element.facts or {})
        return {field: value for field, value in found.items() if field != "title"}

    def turn_to_page_of(self, other: "TextBuilder") -> None:
        if other._page != self._page:
            self.pieces.append(Mark(PAGE, other._page))
        self._page, self._pages = other._page, other._pages

    def is_block(self, name: str) -> bool:
        """Whether it may stand by itself, as a paragraph or a line does."""
        sign = AROUND.get(name)
        is_plain = name not in self._rules or name in _MAYBE_TEXT
        return sign in (PARAGRAPH, LINE) or (sign is None and not self.is_tei and is_plain)

    def is_passing_over(self) -> bool:
        """Whether the text that comes now will be left out."""
        return any(map(self._is_passed_over, self._open))

    def _is_passed_over(self, element: _Open) -> bool:
        return element.close == self._leave_out or (
            element.close == self._set_note_aside and not self._settings.notes
        )

    def _inside_a_note(self) -> bool:
        return any(element.close == self._set_note_aside for element in self._open)

    def _write_counted(self, text: str) -> None:
        self.pieces.append(text)
        if not text.isspace():
            self._characters += len(text.strip())

    def _field(self, element: _Open) -> str:
        self.pieces.append(FIELD_START)
        return FIELD_END

    def _code(self, element: _Open) -> _Close:
        """A play has a script too, and a beer a style."""
        is_code = self._open[0].name in ("html", "svg") or self._open[-1].name == "head"
        is_code |= any(word in element.attributes.get("type", "") for word in ("css", "script"))
        return self._leave_out if is_code or self.is_tei else self._field(element)

    def _note(self, element: _Open) -> _Close:
        """Outside TEI, a `note` is an aside only in running text. Elsewhere it is a record."""
        if self.is_tei or element.name != "note" or self._open[-1].name in elements.RUNNING_TEXT:
            return self._set_note_aside
        before = self.pieces[element.first - 1].strip()
        return self._set_note_aside if before > " " else self._field(element)

    def _leave_out(self, element: _Open) -> None:
        inner = self.pieces[element.first :]
        self.pieces[element.first :] = [p for p in inner if type(p) is Mark and p.kind == PAGE]

    def _set_note_aside(self, element: _Open) -> None:
        """It follows its paragraph, so that it breaks no sentence."""
        if self._settings.notes and not self.is_omitting and not self.is_passing_over():
            self._notes += [PARAGRAPH, *self.pieces[element.first :], PARAGRAPH]
        del self.pieces[element.first :]

    def _break(self, element: _Open) -> _Close:
        name, attributes = element.name, element.attributes
        if name == "pb":
            self._pages += 1
            if number := attributes.get("n"):
                label = f"page {number}"
            else:
                label = f"page break {attributes.get('facs') or self._pages}"
            self._page = label
            self.pieces.append(Mark(PAGE, label))
        if attributes.get("break") == "no" or attributes.get("type") == "inWord":
            self.pieces.append(GLUE)
        elif name == "lb" or attributes.get("break") == "yes":
            self.pieces.append(LINE)
        return lambda _: None

    def _alternatives(self, element: _Open) -> _Close:
        if element.name == "app" and "from" in element.attributes and self.is_tei:
            return self._leave_out  # it points to its lemma, which is in the text already
        element.children = []
        return self._choose if element.name == "choice" else self._choose_variant

    def _choose(self, element: _Open) -> None:
        readings = [child for child in element.children or () if child[0] not in elements.NOTES]
        if not self.is_tei and not any(name in elements.EDITED for name, _, _ in readings):
            self._keep_apart(element, " ")  # such as an answer in a quiz
        elif readings:
            _, first, stop = min(readings, key=lambda r: r[0] not in elements.PREFERRED_READINGS)
            self.pieces[element.first :] = self.pieces[first:stop]
            self._unindent(element)

    def _choose_variant(self, element: _Open) -> None:
        children, pieces = element.children or [], self.pieces
        readings = [child for child in children if child[0] in elements.VARIANTS]
        if readings:
            name, first, stop = min(readings, key=lambda reading: reading[0] != "lem")
            before, after = pieces[element.first : children[0][1]], pieces[children[-1][2] :]
            pieces[element.first :] = _unindented(before) + pieces[first:stop] + _unindented(after)
            if element.name == "rdgGrp":
                element.name = name  # a group with the lemma stands for it
        elif not self.is_tei:
            self._keep_apart(element, PARAGRAPH)  # such as an appendix in JATS

    def _keep_apart(self, element: _Open, sign: str) -> None:
        self.pieces.insert(element.first, sign)
        self.pieces.append(sign)

    def _unindent(self, element: _Open) -> None:
        """For elements that lie in one word, or are one."""
        self.pieces[element.first :] = _unindented(self.pieces[element.first :])

    def _styled(self, element: _Open) -> _Close:
        return "" if _is_raised(element) is None else self._shift

    def _shift(self, element: _Open) -> None:
        inner, is_raised = self.pieces[element.first :], bool(_is_raised(element))
        text = "".join(piece.strip() for piece in inner if piece >= "\t")
        if shifted(text, is_raised) != text:
            self.pieces[element.first :] = [
                p.replace(p.strip(), shifted(p.strip(), is_raised)) if p >= "\t" else p
                for p in inner
            ]

    def _as_in_the_source(self, element: _Open) -> _Close:
        parent, name, attributes = self._open[-1].name, element.name, element.attributes
        if (parent, name) in (("expan", "am"), ("corr", "sic")):
            return self._leave_out
        # In P4 the better reading is an attribute.
        if better := next(filter(None, map(attributes.get, elements.PREFERRED_READINGS)), None):
            return self._replacing(better)
        return ""

    def _replacing(self, *pieces: str) -> Callable[[_Open], None]:
        def close(element: _Open) -> None:
            self.pieces[element.first :] = pieces

        return close

    def _word_part(self, element: _Open) -> str:
        self.pieces.append(layout.PART_START)
        return layout.PART_END

    def _segment(self, element: _Open) -> _Close:
        return (
            layout.PART_END
            if element.attributes.get("rend") == "decorInit"
            else self._styled(element)
        )

    def _glyph(self, element: _Open) -> _Close:
        reference = element.attributes.get("ref", "")
        if reference.endswith(("EOLhyphen", "EOLunhyphen")):
            return self._replacing(GLUE)
        if reference.endswith("AbbrStroke"):
            self.pieces.append(GLUE)
            return layout.PART_END
        return "" if reference.endswith("punc") else self._word_part(element)

    def _gap(self, element: _Open) -> _Close:
        attributes = element.attributes
        if _LETTERS.search(attributes.get("extent", "") + attributes.get("unit", "")):
            return self._replacing(layout.PART_START, ILLEGIBLE_LETTERS, layout.PART_END)
        return self._replacing(ILLEGIBLE_WORDS)

    def _fact(self, element: _Open) -> _Close:
        self.pieces.append(AROUND.get(element.name, FIELD_START))
        return self._note_fact

    def _note_fact(self, element: _Open) -> None:
        field, parent = elements.FIELDS.get(element.name, "title"), self._open[-1]
        around = [outer.name for outer in self._open[: elements.DEEPEST]]
        rank = elements.rank_of(element.name, around, self.is_tei)
        if (
            field == "title"
            and (source := elements.rank_as_source(element.attributes, around)) is not None
        ):
            field, rank = "source", source
        is_best = rank is not None and (field not in self._facts or rank < self._facts[field][0])
        # In TEI, a date in the text is only mentioned.
        describes_parent = not self.is_tei and field != "title" and len(around) < elements.DEEPEST
        if is_best or describes_parent:
            value = elements.date_in(element.attributes) if field == "date" else ""
            if value := value or " ".join(layout.laid_out(self.pieces[element.first :])[0].split()):
                if rank is not None and is_best:
                    self._facts[field] = rank, value
                if describes_parent:
                    parent.facts = (parent.facts or {}) | {field: value}
        self._close_with(AROUND.get(element.name, FIELD_END))

    def _close_with(self, sign: str) -> None:
        self.pieces.append(sign)
        if sign == PARAGRAPH and self._notes and not self._inside_a_note():
            self.pieces += self._notes
            self._notes = []


_EMPTY = ("lb", "pb", "cb", "milestone")
_MAYBE_TEXT = ("note", "app", *elements.CODE)
_RULES: dict[str, Callable[[TextBuilder, _Open], _Close]] = {
    **dict.fromkeys(elements.LEFT_OUT, lambda builder, _: builder._leave_out),
    **dict.fromkeys(elements.CODE, TextBuilder._code),
    **dict.fromkeys(elements.NOTES, TextBuilder._note),
    **dict.fromkeys(_EMPTY, TextBuilder._break),
    **dict.fromkeys(["choice", "app", "rdgGrp"], TextBuilder._alternatives),
    **dict.fromkeys(["expan", "subst"], lambda builder, _: builder._unindent),
    **dict.fromkeys(["sic", "orig", "abbr", "am"], TextBuilder._as_in_the_source),
    **dict.fromkeys(["hi", *_HEIGHTS], TextBuilder._styled),
    **dict.fromkeys([*elements.FIELDS, "head"], TextBuilder._fact),
    "g": TextBuilder._glyph,
    "gap": TextBuilder._gap,
    "ex": TextBuilder._word_part,
    "seg": TextBuilder._segment,
}
_TEI_RULES = _RULES | dict.fromkeys(elements.LEFT_OUT_OF_TEI, lambda builder, _: builder._leave_out)


def _is_raised(element: _Open) -> bool | None:
    """False if it is lowered, and None if it is neither."""
    given = element.attributes
    styles = element.name, given.get("rend", ""), given.get("rendition", ""), given.get("style", "")
    found = _HEIGHT.search(" ".join(styles))
    return bool(found[1]) if found else None


def _unindented(pieces: list[str]) -> list[str]:
    return [piece for piece in pieces if not ("\n" in piece and piece.isspace())]


def _with_attributes(pieces: list[str], characters: int) -> list[str]:
    """XML other than TEI may keep text in attributes, as in `<message body="…"/>`.

    `characters` is how much text the elements hold. The less, the more attributes count.
    """
    values = {n: _sorted_out(piece) for n, piece in enumerate(pieces) if type(piece) is _Held}
    distinct = {value for ranked in values.values() for kind, value in ranked if kind != _MARKUP}
    if not distinct and not characters:
        wanted = _MARKUP
    else:
        wanted = _DATA if sum(map(len, distinct)) > characters else _TEXT
    for n, ranked in values.items():
        if text := " ".join(value for kind, value in ranked if kind <= wanted):
            pieces[n] = f"{FIELD_START} {text} {FIELD_END}"
    return pieces


def _sorted_out(held: _Held) -> list[tuple[int, str]]:
    """Beside an element's own text, an attribute only describes it, unless it says more."""
    own_text = held.stop - held.start
    return [
        (kind, value)
        for name, value in held.attributes.items()
        if len(value.strip()) > own_text and not name.startswith(("xmlns", "xsi:"))
        if (kind := _kind(name.lower(), value)) == _TEXT or not own_text
        if name not in elements.FIELDS or not own_text
    ]


def _kind(name: str, value: str) -> int:
    if local(name) in _OF_MARKUP:
        return _MARKUP
    if name in _TEXT_NAMES or (":" not in name and _PROSE.search(value)):
        return _TEXT
    # Office programs write all their formatting as attributes with a prefix.
    return _DATA if ":" not in name or _PROSE.search(value) else _MARKUP
