"""Builds a document's text and metadata from the events of parsing TEI, or other XML.

Text is collected as a list of *pieces*: character data, and the signs and marks of `layout.py`. A
sign sorts before the tab character, so comparing a piece with a tab or a space tells it from text.

`_RULES` lists the elements that need special handling. A rule runs at the start tag, and returns
what is to happen at the end tag: add a sign, or call a function that edits the element's pieces.

`listApp`, and an `app` with `from`, are left out, since the lemma is in the text. Spaces just
inside `app` count, and indentation does not. Outside TEI, `desc`, `index`, and an `app` or `choice`
without TEI's readings are ordinary text.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import msgspec

from retold.model.document import Document
from retold.readers.document import ReadSettings
from retold.readers.markup import elements, layout
from retold.readers.markup.elements import SEPARATORS
from retold.readers.markup.layout import FIELD_END, FIELD_START, GLUE, LINE, PARAGRAPH, Mark
from retold.readers.markup.parsing import Attributes, Builder, local, too_deep
from retold.readers.markup.superscripts import as_super_or_subscript

PAGE, ID = range(2)
"""The kinds of `Mark` from which locators are made."""
# Unicode counts this as a letter, so a word with illegible letters stays one word.
ILLEGIBLE_LETTERS = "ˍ"
ILLEGIBLE_WORDS = " […] "

_LETTERS = re.compile("letter|char")
_SUPER_OR_SUBSCRIPT = re.compile(r"(?<![a-z])su(?:(p)(?:er)?|b)(?:script)?(?![a-z])", re.IGNORECASE)
"""Matches sup, super, superscript, sub or subscript. Group 1 is set for a superscript."""
_SCRIPT_ELEMENTS = ("sup", "sub", "superscript", "subscript")

_Close = str | Callable[["_OpenElement"], None]
"""A sign to add at an element's end tag, or a function to call there."""

_TEXT, _DATA, _MARKUP = range(3)
"""The kinds of attribute, from the likeliest to be text to the least likely."""
_TEXT_NAMES = frozenset(["text", "content", "body", "word", "message"])
_MARKUP_NAMES = """id idref class style type role rend lang n ref rid href src fileref linkend
target version align valign width height font color date when"""
_MARKUP_ATTRIBUTES = frozenset(_MARKUP_NAMES.split())
_PROSE = re.compile(r"\w[,.]? [^\W\d]+[,.]? [^\W\d]|[^\0-\u2dff]{8}")
"""Matches three words in a row, or eight characters of a script that is written without spaces."""


class _AttributeSlot(str):
    """An empty piece that holds the place of an element's attributes, in case they prove to be
    text.
    """

    __slots__ = ("attributes", "start", "stop")
    attributes: Attributes
    start: int
    """The number of characters of text before the element; `stop` is that number at its end."""
    stop: int

    def __new__(cls, attributes: Attributes, start: int) -> "_AttributeSlot":
        slot = super().__new__(cls)
        slot.attributes, slot.start, slot.stop = attributes, start, start
        return slot


class _OpenElement(msgspec.Struct, gc=False):
    """An element whose end tag has not come yet."""

    name: str
    attributes: Attributes
    first: int
    """The index of its first piece."""
    close: _Close
    children: list[tuple[str, int, int]] | None = None
    """For an element of alternative readings: each child's name and range of pieces."""
    metadata: dict[str, str] | None = None
    """The metadata that its children give about it."""
    slot: _AttributeSlot | None = None


class TextBuilder(Builder):
    """Collects one document. Each element's pieces are edited when its end tag comes."""

    def __init__(self, settings: ReadSettings, is_tei: bool) -> None:
        super().__init__(settings)
        self.pieces: list[str] = []
        self.write = self.pieces.append if is_tei else self._write_counted
        self.is_tei = is_tei
        self._open: list[_OpenElement] = []
        self._notes: list[str] = []
        self._page, self._pages = "", 0
        self._characters = 0
        self._metadata: dict[str, tuple[int, str]] = {}
        """For each metadata field, the best rank so far and its value. A lower rank is better."""
        self._rules = _TEI_RULES if is_tei else _RULES

    def start(self, name: str, attributes: Attributes) -> None:
        pieces, opened = self.pieces, self._open
        if ":" in name:
            name = name.rpartition(":")[2]
        if len(opened) >= self._settings.max_depth:
            raise too_deep(self._settings)
        element = _OpenElement(name, attributes, len(pieces), FIELD_END)
        if attributes and (identifier := attributes.get("xml:id") or attributes.get("id")):
            pieces.append(Mark(ID, f"#{identifier}"))
        if not opened:  # whatever its name, the document itself is never left out
            self._metadata = {
                f: (-1, value) for f, value in elements.metadata_in_attributes(attributes).items()
            }
        if opened and (rule := self._rules.get(name)):
            element.close = rule(self, element)
        elif (sign := SEPARATORS.get(name)) is not None:
            pieces.append(sign)
            element.close = sign
        else:
            pieces.append(FIELD_START)
        if attributes and not (self.is_tei or self.is_omitting or name in _EMPTY):
            element.slot = _AttributeSlot(attributes, self._characters)
            pieces.append(element.slot)
        opened.append(element)

    def end(self, name: str) -> None:
        opened = self._open
        element = opened.pop()
        if element.slot is not None:
            element.slot.stop = self._characters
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
        """Replace the text that comes in this context by spaces. Signs and marks stay in place."""
        first, self.is_omitting = len(self.pieces), True
        yield
        self.is_omitting = False
        self.pieces[first:] = [piece if piece < "\t" else " " for piece in self.pieces[first:]]

    def document(self, identifier: str, place: str) -> Document:
        pieces = self.pieces + self._notes
        self.pieces.clear()  # `write` may form a reference cycle, which would keep them for long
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
        return {name: self._metadata[name][1] for name in names if name in self._metadata}

    def context(self) -> dict[str, str]:
        """Return the metadata, except the title, that a document starting here would inherit.

        An article inherits the date of its newspaper's issue, for example.
        """
        found = self.metadata() if self.is_tei else {}
        for element in self._open[: elements.MAX_METADATA_DEPTH]:
            found |= elements.metadata_in_attributes(element.attributes) | (element.metadata or {})
        return {field: value for field, value in found.items() if field != "title"}

    def continue_page_of(self, other: "TextBuilder") -> None:
        """Take over another builder's current page, when the parser moves between their
        documents.
        """
        if other._page != self._page:
            self.pieces.append(Mark(PAGE, other._page))
        self._page, self._pages = other._page, other._pages

    def is_block(self, name: str) -> bool:
        """Return whether an element can stand by itself, as a paragraph or a line does."""
        sign = SEPARATORS.get(name)
        is_plain = name not in self._rules or name in _MAYBE_TEXT
        return sign in (PARAGRAPH, LINE) or (sign is None and not self.is_tei and is_plain)

    def is_leaving_out(self) -> bool:
        """Return whether the text at the current position will be left out."""
        return any(map(self._is_left_out_element, self._open))

    def _is_left_out_element(self, element: _OpenElement) -> bool:
        return element.close == self._leave_out or (
            element.close == self._set_note_aside and not self._settings.notes
        )

    def _inside_a_note(self) -> bool:
        return any(element.close == self._set_note_aside for element in self._open)

    def _write_counted(self, text: str) -> None:
        self.pieces.append(text)
        if not text.isspace():
            self._characters += len(text.strip())

    def _field(self, element: _OpenElement) -> str:
        """Treat the element as one of unknown meaning."""
        self.pieces.append(FIELD_START)
        return FIELD_END

    def _code(self, element: _OpenElement) -> _Close:
        """Leave out a `script` or `style` that is code. In other XML, these names may mean text."""
        is_code = self._open[0].name in ("html", "svg") or self._open[-1].name == "head"
        is_code |= any(word in element.attributes.get("type", "") for word in ("css", "script"))
        return self._leave_out if is_code or self.is_tei else self._field(element)

    def _note(self, element: _OpenElement) -> _Close:
        """Handle a note. Outside TEI, a `note` that is not inside running text is
        ordinary content.
        """
        if self.is_tei or element.name != "note" or self._open[-1].name in elements.RUNNING_TEXT:
            return self._set_note_aside
        before = self.pieces[element.first - 1].strip()
        return self._set_note_aside if before > " " else self._field(element)

    def _leave_out(self, element: _OpenElement) -> None:
        """Drop the element's pieces, except for its page breaks."""
        inner = self.pieces[element.first :]
        self.pieces[element.first :] = [p for p in inner if type(p) is Mark and p.kind == PAGE]

    def _set_note_aside(self, element: _OpenElement) -> None:
        """Take a note out of its sentence. With `--notes`, it is added after its paragraph."""
        if self._settings.notes and not self.is_omitting and not self.is_leaving_out():
            self._notes += [PARAGRAPH, *self.pieces[element.first :], PARAGRAPH]
        del self.pieces[element.first :]

    def _break(self, element: _OpenElement) -> _Close:
        """Handle a line, page or column break, which may fall inside a word."""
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

    def _alternatives(self, element: _OpenElement) -> _Close:
        if element.name == "app" and "from" in element.attributes and self.is_tei:
            return self._leave_out  # it points to its lemma, which is in the text already
        element.children = []
        return self._choose if element.name == "choice" else self._choose_variant

    def _choose(self, element: _OpenElement) -> None:
        """Keep one reading of a `choice`: the corrected or expanded one, or else the first."""
        readings = [child for child in element.children or () if child[0] not in elements.NOTES]
        if not self.is_tei and not any(name in elements.EDITED for name, _, _ in readings):
            self._keep_apart(element, " ")  # such as an answer in a quiz
        elif readings:
            _, first, stop = min(readings, key=lambda r: r[0] not in elements.PREFERRED_READINGS)
            self.pieces[element.first :] = self.pieces[first:stop]
            self._unindent(element)

    def _choose_variant(self, element: _OpenElement) -> None:
        """Keep one reading of an apparatus entry: the lemma, or else the first."""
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

    def _keep_apart(self, element: _OpenElement, sign: str) -> None:
        self.pieces.insert(element.first, sign)
        self.pieces.append(sign)

    def _unindent(self, element: _OpenElement) -> None:
        """Drop the indentation inside an element that is a word, or part of one."""
        self.pieces[element.first :] = _unindented(self.pieces[element.first :])

    def _styled(self, element: _OpenElement) -> _Close:
        return "" if _is_raised(element) is None else self._shift_digits

    def _shift_digits(self, element: _OpenElement) -> None:
        """Write a raised or lowered number in superscript or subscript characters."""
        inner, is_raised = self.pieces[element.first :], bool(_is_raised(element))
        text = "".join(piece.strip() for piece in inner if piece >= "\t")
        if as_super_or_subscript(text, is_raised) != text:
            self.pieces[element.first :] = [
                p.replace(p.strip(), as_super_or_subscript(p.strip(), is_raised))
                if p >= "\t"
                else p
                for p in inner
            ]

    def _original_form(self, element: _OpenElement) -> _Close:
        """Handle an uncorrected or abbreviated form, which gives way to a better one if there is
        any.
        """
        parent, name, attributes = self._open[-1].name, element.name, element.attributes
        if (parent, name) in (("expan", "am"), ("corr", "sic")):
            return self._leave_out
        # In TEI P4, the better reading is an attribute.
        if better := next(filter(None, map(attributes.get, elements.PREFERRED_READINGS)), None):
            return self._replacing(better)
        return ""

    def _replacing(self, *pieces: str) -> Callable[[_OpenElement], None]:
        """Return a function that replaces an element's pieces by these."""

        def close(element: _OpenElement) -> None:
            self.pieces[element.first :] = pieces

        return close

    def _word_part(self, element: _OpenElement) -> str:
        self.pieces.append(layout.PART_START)
        return layout.PART_END

    def _segment(self, element: _OpenElement) -> _Close:
        """Handle a `seg`. A decorated initial is the first part of the word that follows."""
        return (
            layout.PART_END
            if element.attributes.get("rend") == "decorInit"
            else self._styled(element)
        )

    def _glyph(self, element: _OpenElement) -> _Close:
        """Handle a `g`: a hyphen at a line's end, an abbreviation stroke, punctuation
        or a letter.
        """
        reference = element.attributes.get("ref", "")
        if reference.endswith(("EOLhyphen", "EOLunhyphen")):
            return self._replacing(GLUE)
        if reference.endswith("AbbrStroke"):
            self.pieces.append(GLUE)
            return layout.PART_END
        return "" if reference.endswith("punc") else self._word_part(element)

    def _gap(self, element: _OpenElement) -> _Close:
        attributes = element.attributes
        if _LETTERS.search(attributes.get("extent", "") + attributes.get("unit", "")):
            return self._replacing(layout.PART_START, ILLEGIBLE_LETTERS, layout.PART_END)
        return self._replacing(ILLEGIBLE_WORDS)

    def _metadata_element(self, element: _OpenElement) -> _Close:
        self.pieces.append(SEPARATORS.get(element.name, FIELD_START))
        return self._record_metadata

    def _record_metadata(self, element: _OpenElement) -> None:
        """Record a title, author or date as metadata, if no better element has given that field."""
        field, parent = elements.FIELDS.get(element.name, "title"), self._open[-1]
        ancestors = [outer.name for outer in self._open[: elements.MAX_METADATA_DEPTH]]
        rank = elements.rank_of(element.name, ancestors, self.is_tei)
        if (
            field == "title"
            and (source := elements.rank_as_source(element.attributes, ancestors)) is not None
        ):
            field, rank = "source", source
        is_best = rank is not None and (
            field not in self._metadata or rank < self._metadata[field][0]
        )
        # In other XML, a date or author describes its parent. In TEI's text, it is only mentioned.
        describes_parent = (
            not self.is_tei and field != "title" and len(ancestors) < elements.MAX_METADATA_DEPTH
        )
        if is_best or describes_parent:
            value = elements.date_in(element.attributes) if field == "date" else ""
            if value := value or " ".join(layout.laid_out(self.pieces[element.first :])[0].split()):
                if rank is not None and is_best:
                    self._metadata[field] = rank, value
                if describes_parent:
                    parent.metadata = (parent.metadata or {}) | {field: value}
        self._close_with(SEPARATORS.get(element.name, FIELD_END))

    def _close_with(self, sign: str) -> None:
        """Add an element's closing sign, and after a paragraph the notes that were set aside."""
        self.pieces.append(sign)
        if sign == PARAGRAPH and self._notes and not self._inside_a_note():
            self.pieces += self._notes
            self._notes = []


_EMPTY = ("lb", "pb", "cb", "milestone")
_MAYBE_TEXT = ("note", "app", *elements.CODE)
_RULES: dict[str, Callable[[TextBuilder, _OpenElement], _Close]] = {
    **dict.fromkeys(elements.LEFT_OUT, lambda builder, _: builder._leave_out),
    **dict.fromkeys(elements.CODE, TextBuilder._code),
    **dict.fromkeys(elements.NOTES, TextBuilder._note),
    **dict.fromkeys(_EMPTY, TextBuilder._break),
    **dict.fromkeys(["choice", "app", "rdgGrp"], TextBuilder._alternatives),
    **dict.fromkeys(["expan", "subst"], lambda builder, _: builder._unindent),
    **dict.fromkeys(["sic", "orig", "abbr", "am"], TextBuilder._original_form),
    **dict.fromkeys(["hi", *_SCRIPT_ELEMENTS], TextBuilder._styled),
    **dict.fromkeys([*elements.FIELDS, "head"], TextBuilder._metadata_element),
    "g": TextBuilder._glyph,
    "gap": TextBuilder._gap,
    "ex": TextBuilder._word_part,
    "seg": TextBuilder._segment,
}
_TEI_RULES = _RULES | dict.fromkeys(elements.LEFT_OUT_OF_TEI, lambda builder, _: builder._leave_out)


def _is_raised(element: _OpenElement) -> bool | None:
    """Return True for a superscript, False for a subscript, and None for neither."""
    attributes = element.attributes
    styles = (
        element.name,
        attributes.get("rend", ""),
        attributes.get("rendition", ""),
        attributes.get("style", ""),
    )
    found = _SUPER_OR_SUBSCRIPT.search(" ".join(styles))
    return bool(found[1]) if found else None


def _unindented(pieces: list[str]) -> list[str]:
    return [piece for piece in pieces if not ("\n" in piece and piece.isspace())]


def _with_attributes(pieces: list[str], characters: int) -> list[str]:
    """Insert the attribute values that seem to be text, as in `<message body="…"/>`.

    This is for XML other than TEI. `characters` is how much text the elements hold. Attributes that
    look like prose always count. Those with other data count if together they are longer than that
    text, and even markup's attributes count if the file has nothing else.
    """
    values = {
        n: _classified_attributes(piece)
        for n, piece in enumerate(pieces)
        if type(piece) is _AttributeSlot
    }
    distinct = {value for ranked in values.values() for kind, value in ranked if kind != _MARKUP}
    if not distinct and not characters:
        wanted = _MARKUP
    else:
        wanted = _DATA if sum(map(len, distinct)) > characters else _TEXT
    for n, ranked in values.items():
        if text := " ".join(value for kind, value in ranked if kind <= wanted):
            pieces[n] = f"{FIELD_START} {text} {FIELD_END}"
    return pieces


def _classified_attributes(slot: _AttributeSlot) -> list[tuple[int, str]]:
    """Return the kind and value of each of an element's attributes that might be text.

    If the element has text inside, an attribute usually only describes it. It then counts only if
    it is longer, looks like prose, and is not metadata.
    """
    text_length = slot.stop - slot.start
    return [
        (kind, value)
        for name, value in slot.attributes.items()
        if len(value.strip()) > text_length and not name.startswith(("xmlns", "xsi:"))
        if (kind := _kind(name.lower(), value)) == _TEXT or not text_length
        if name not in elements.FIELDS or not text_length
    ]


def _kind(name: str, value: str) -> int:
    """Classify an attribute as `_TEXT`, `_DATA` or `_MARKUP`."""
    if local(name) in _MARKUP_ATTRIBUTES:
        return _MARKUP
    if name in _TEXT_NAMES or (":" not in name and _PROSE.search(value)):
        return _TEXT
    # Office programs write all their formatting as attributes with a prefix.
    return _DATA if ":" not in name or _PROSE.search(value) else _MARKUP
