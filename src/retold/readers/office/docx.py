"""Reads Word documents: the body with its tables and text boxes, then footnotes and endnotes.

Tracked changes are read as accepted, and text that a reader cannot see is left out.
"""

import posixpath
import re
from collections.abc import Iterator

from retold.readers.dates import FILE_CREATED
from retold.readers.document import Reading, ReadSettings, Source, UnreadableError
from retold.readers.mail.bodies import body_of
from retold.readers.mail.mime import parsed
from retold.readers.mail.patterns import LEADING_FIELDS
from retold.readers.markup.colours import UNKNOWN, WHITE
from retold.readers.markup.visible import shown_text
from retold.readers.office.package import Package, opened, resolve_link
from retold.readers.office.paragraphs import (
    MIN_QUOTATION_INDENT,
    QUOTATION_STYLE,
    TWIPS_PER_POINT,
    Changes,
    Formatting,
    Paragraphs,
    Styles,
    colour,
)
from retold.readers.office.rtf import is_rtf, parsed_rtf
from retold.readers.plain import decode

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "d": ")"}
"""The character that each of these elements writes at its end. `d` is a bracket in an equation."""
# The character that each part of an equation writes at its start. Without these, the fraction 1/2
# would read as 12.
_IN_EQUATIONS = {"den": "/", "sup": "^", "sub": "_", "rad": "√", "d": "("}
_FORM_FIELD_ELEMENTS = frozenset(
    {"ddList", "listEntry", "result", "default", "checkBox", "checked"}
)
# Tracked deletions and former formatting, a second copy for old programs, ruby annotations above
# characters, and tab stops.
_LEFT_OUT_NAMES = "del moveFrom rPrChange pPrChange tcPrChange tblPrChange Fallback rt tabs"
_LEFT_OUT = frozenset(_LEFT_OUT_NAMES.split())
_PROPERTIES = {"title": "title", "creator": "author", "created": FILE_CREATED}
_FORMATTING_ELEMENTS = frozenset(
    {"vanish", "color", "shd", "highlight", "sz", "vertAlign", "position", "ind", "numPr"}
)
_NESTED = frozenset({"p", "r", "tbl", "tc", "txbxContent"})
"""The elements whose formatting ends with them: paragraphs, runs, tables, cells and text boxes."""
_HEIGHTS = {"superscript": 1, "subscript": -1}
_HIGHLIGHTS = {"white": WHITE, "black": colour("000000")}
_MIME = re.compile(rb"\s*" + LEADING_FIELDS + rb"(?i:mime-version|content-type):")
_WORD_XML = re.compile(rb"wordprocessingml|/wordml")
_PAGE = re.compile(r"\s*<(?:[!?]|html\b|body\b)", re.IGNORECASE)


def read_docx(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    with opened(source, settings, "Word document") as package:
        text = _text_of(package)
        properties = _relations(package, "").get("core-properties", "")
        metadata = package.fields(properties, _PROPERTIES)
    yield from text.readings(source.name, metadata)


def _text_of(package: Package) -> Paragraphs:
    main = _relations(package, "").get("officeDocument", "word/document.xml")
    links = _relations(package, main)
    styles = _WordStyles()
    package.parse(links.get("styles", ""), styles.start)
    body = _Body(package, styles)
    body.read(main)
    if body.root != "document":
        raise UnreadableError("a ZIP archive, but not a Word document")
    for notes in filter(None, map(links.get, ("footnotes", "endnotes"))):
        body.read(notes)
    return body.text


def _flat_text(package: Package, part: str) -> Paragraphs:
    """Read a Word document that is a single XML file.

    Such a file holds its running heads too, so only what is inside `body` is read.
    """
    body = _Body(package, _WordStyles())
    is_body = False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal is_body
        if (is_body := is_body or name == "body") and name != "altChunk":
            body.start(name, attributes)

    def end(name: str, text: str) -> None:
        nonlocal is_body
        if is_body and name != "altChunk":
            body.end(name, text)
        is_body = is_body and name != "body"

    package.parse(part, start, end)
    return body.text


def _relations(package: Package, part: str) -> dict[str, str]:
    """Return the parts that `part` refers to, keyed by id and also by the last word of
    their type.
    """
    folder, name = posixpath.split(part)
    found: dict[str, str] = {}
    for attributes in package.elements(
        posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"
    ):
        target = resolve_link(part, attributes.get("Target", ""))
        found[attributes.get("Type", "").rpartition("/")[2]] = found[attributes.get("Id", "")] = (
            target
        )
    return found


def _changes(name: str, attributes: dict[str, str]) -> Changes:
    """Return what a formatting element changes."""
    value = attributes.get("val", "")
    match name:
        case "vanish":
            return {"is_hidden": value not in ("0", "false", "off")}
        case "color":
            return {"text_colour": colour(value)}
        case "sz" if value.isdecimal() and float(value):
            return {"points": float(value) / 2}
        case "vertAlign":
            return {"height": _HEIGHTS.get(value, 0)}
        case "position" if value.removeprefix("-").isdecimal():
            return {"height": int(value[:9])}
        case "ind" if (left := attributes.get("left", attributes.get("start", ""))).isdecimal():
            is_indented = float(left) >= MIN_QUOTATION_INDENT * TWIPS_PER_POINT
            return {
                "is_quotation_style": is_indented and not attributes.get("hanging", "").strip("0")
            }
        case "numPr":
            return {"is_list_item": True}
        case "highlight" if value != "none":
            return {"background": _HIGHLIGHTS.get(value, UNKNOWN)}
        case "shd" if value not in ("", "clear", "nil"):  # a pattern
            return {"background": UNKNOWN}
        case "shd" if value != "nil" and attributes.get("fill", "auto") != "auto":
            return {"background": colour(attributes["fill"])}
    return {}


def _changes_by_style_name(style: str) -> Changes:
    """Return what a style's name implies: that its paragraphs are quotations, or list items."""
    if QUOTATION_STYLE.search(style):
        return {"is_quotation_style": True}
    return {"is_list_item": True} if style.startswith("List") else {}


class _WordStyles(Styles):
    """Collects the styles from `styles.xml`. The style named "" holds the document's defaults."""

    def __init__(self) -> None:
        super().__init__()
        self.default_paragraph_style = ""
        self._name, self._is_table = "", False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "style":
            self._name, self._is_table = (
                attributes.get("styleId", "?"),
                attributes.get("type") == "table",
            )
            if attributes.get("type") == "paragraph" and attributes.get("default") in ("1", "true"):
                self.default_paragraph_style = self._name
        elif name == "name":  # a built-in style's name is in English, unlike its id
            self.changes.setdefault(self._name, {}).update(
                _changes_by_style_name(attributes.get("val", ""))
            )
        elif name == "basedOn":
            self.parents[self._name] = attributes.get("val", "")
        elif name in _FORMATTING_ELEMENTS:
            changes = _changes(name, attributes)
            if self._is_table:  # which of its cells are shaded is not worked out
                changes = (
                    {"background": UNKNOWN} if changes.get("background", WHITE) != WHITE else {}
                )
            self.changes.setdefault(self._name, {}).update(changes)


class _Body:
    """Turns the events of parsing a document's parts into `Paragraphs`."""

    def __init__(self, package: Package, styles: _WordStyles) -> None:
        self.root = ""
        self.text = Paragraphs()
        self._package, self._styles = package, styles
        self._links: dict[str, str] = {}
        self._formatting = [Formatting()._replace(**styles[""])]
        """The formatting inside each open element of `_NESTED`, the innermost last."""
        self._left_out_depth = 0
        """How deep the parser is inside an element that is left out."""
        self._in_paragraph_properties = False
        self._choices: list[str] = []
        self._chosen = ""

    def read(self, part: str) -> None:
        self._links = _relations(self._package, part)
        self._package.parse(part, self.start, self.end)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.root = self.root or name
        # Run properties inside a paragraph's properties apply only to the paragraph's end mark.
        if (
            self._left_out_depth
            or name in _LEFT_OUT
            or (name == "rPr" and self._in_paragraph_properties)
        ):
            self._left_out_depth += 1
        elif name in _NESTED:
            self._open(name)
        elif name in _FORMATTING_ELEMENTS:
            self._change(_changes(name, attributes))
        elif name in _IN_EQUATIONS or name == "chr":
            self.text.write(
                _IN_EQUATIONS.get(name) or attributes.get("val", ""), self._formatting[-1]
            )
        elif name in _FORM_FIELD_ELEMENTS:
            self._note_choice(name, attributes.get("val"))
        elif name == "pPr":
            self._in_paragraph_properties = True
        elif name == "pStyle" and len(self._formatting) > 1:
            self._formatting[-1] = self._formatting[-2]._replace(
                **self._styles[style := attributes.get("val", "")]
            )
            self._change(_changes_by_style_name(style))
        elif name in ("rStyle", "tblStyle"):
            self._change(self._styles[attributes.get("val", "")])
        elif name == "background":
            self._change({"background": colour(attributes.get("color", ""))})
        elif name == "anchor":
            self.text.has_backdrop |= attributes.get("behindDoc") in ("1", "true")
        elif name == "altChunk":
            self._include(self._links.get(attributes.get("id", ""), "altChunk"))

    def _note_choice(self, name: str, value: str | None) -> None:
        """Record the options and the choice of a legacy form's drop-down list or check box.

        Word shows the choice, but it is in no run of text.
        """
        if name in ("ddList", "checkBox"):
            self._choices, self._chosen = ["☐", "☒"] if name == "checkBox" else [], ""
        elif name == "listEntry":
            self._choices.append(value or "")
        elif name != "default" or not self._chosen:
            self._chosen = {None: "1", "true": "1", "on": "1"}.get(value, value or "")

    def _open(self, name: str) -> None:
        formatting = self._formatting[-1]
        if name == "txbxContent":
            formatting = self._formatting[0]._replace(
                is_hidden=formatting.is_hidden, background=UNKNOWN
            )
        self._formatting.append(formatting)
        if name == "p":
            self.text.open()
            self._change(self._styles[self._styles.default_paragraph_style])

    def _change(self, changes: Changes) -> None:
        if changes:
            self._formatting[-1] = self._formatting[-1]._replace(**changes)

    def end(self, name: str, text: str) -> None:
        if self._left_out_depth:
            self._left_out_depth -= 1
        elif name == "t" or name in _CHARACTERS:
            self.text.write(_CHARACTERS.get(name, text), self._formatting[-1])
        elif name in ("ddList", "checkBox"):
            numbered = {str(number): choice for number, choice in enumerate(self._choices)}
            self.text.write(numbered.get(self._chosen, numbered.get("0", "")), self._formatting[-1])
        elif name == "pPr":
            self._in_paragraph_properties = False
        elif name in _NESTED:
            self._formatting.pop()
            if name == "p":
                self.text.close()

    def _include(self, part: str) -> None:
        """Read an embedded file (`altChunk`), which Word converts when it opens the document."""
        package = self._package
        data = package.read(part)
        if data.startswith(b"PK\x03\x04"):
            self.text.include(_text_of(package.inner(data)))
        elif is_rtf(data):
            self.text.include(parsed_rtf(data, package.settings)[0])
        elif part.lower().endswith(".xml") and _WORD_XML.search(data):
            self.text.include(_flat_text(package, part))
        elif _MIME.match(data):
            self.text.add(body_of(parsed(data)).text)
        else:
            text, _ = decode(data, None, declared=True)
            is_page = "htm" in part.lower().rpartition(".")[2] or _PAGE.match(text)
            self.text.add(shown_text(text) if is_page else text)
