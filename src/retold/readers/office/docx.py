"""Word documents: the body with its tables and text boxes, then footnotes and endnotes."""

import posixpath
import re
from collections.abc import Iterator

from retold.readers.dates import FILE_CREATED
from retold.readers.document import Reading, ReadSettings, Source, UnreadableError
from retold.readers.mail.bodies import body_of
from retold.readers.mail.mime import parsed
from retold.readers.markup.colours import UNKNOWN, WHITE
from retold.readers.markup.visible import shown_text
from retold.readers.office.package import Package, beside, opened
from retold.readers.office.paragraphs import (
    LEAST_INDENT,
    QUOTATION_STYLE,
    Changes,
    Look,
    Paragraphs,
    Styles,
    colour,
)
from retold.readers.office.rtf import is_rtf, parsed_rtf
from retold.readers.plain import decode

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "d": ")"}
# What opens the parts of an equation. Without these, one half would read as 12.
_IN_EQUATIONS = {"den": "/", "sup": "^", "sub": "_", "rad": "√", "d": "("}
_OF_FIELDS = frozenset({"ddList", "listEntry", "result", "default", "checkBox", "checked"})
# Tracked removals and former looks, a copy for old programs, readings above characters, tab stops.
_LEFT_OUT_NAMES = "del moveFrom rPrChange pPrChange tcPrChange tblPrChange Fallback rt tabs"
_LEFT_OUT = frozenset(_LEFT_OUT_NAMES.split())
_PROPERTIES = {"title": "title", "creator": "author", "created": FILE_CREATED}
_LOOKS = frozenset(
    {"vanish", "color", "shd", "highlight", "sz", "vertAlign", "position", "ind", "numPr"}
)
_NESTED = frozenset({"p", "r", "tbl", "tc", "txbxContent"})
_TWIPS_A_POINT = 20
_HEIGHTS = {"superscript": 1, "subscript": -1}
_HIGHLIGHTS = {"white": WHITE, "black": colour("000000")}
_MIME = re.compile(rb"\s*(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?(?i:mime-version|content-type):")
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
    """Of a Word document that is one XML file, which holds its running heads too."""
    body = _Body(package, _WordStyles())
    is_body = False

    def start(name: str, given: dict[str, str]) -> None:
        nonlocal is_body
        if (is_body := is_body or name == "body") and name != "altChunk":
            body.start(name, given)

    def end(name: str, text: str) -> None:
        nonlocal is_body
        if is_body and name != "altChunk":
            body.end(name, text)
        is_body = is_body and name != "body"

    package.parse(part, start, end)
    return body.text


def _relations(package: Package, part: str) -> dict[str, str]:
    """The parts that `part` refers to, by their id and by the last word of their type."""
    folder, name = posixpath.split(part)
    found: dict[str, str] = {}
    for given in package.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
        target = beside(part, given.get("Target", ""))
        found[given.get("Type", "").rpartition("/")[2]] = found[given.get("Id", "")] = target
    return found


def _changes(name: str, given: dict[str, str]) -> Changes:
    value = given.get("val", "")
    match name:
        case "vanish":
            return {"is_hidden": value not in ("0", "false", "off")}
        case "color":
            return {"ink": colour(value)}
        case "sz" if value.isdecimal() and float(value):
            return {"points": float(value) / 2}
        case "vertAlign":
            return {"height": _HEIGHTS.get(value, 0)}
        case "position" if value.removeprefix("-").isdecimal():
            return {"height": int(value[:9])}
        case "ind" if (left := given.get("left", given.get("start", ""))).isdecimal():
            is_indented = float(left) >= LEAST_INDENT * _TWIPS_A_POINT
            return {"is_set_apart": is_indented and not given.get("hanging", "").strip("0")}
        case "numPr":
            return {"is_listed": True}
        case "highlight" if value != "none":
            return {"ground": _HIGHLIGHTS.get(value, UNKNOWN)}
        case "shd" if value not in ("", "clear", "nil"):  # a pattern
            return {"ground": UNKNOWN}
        case "shd" if value != "nil" and given.get("fill", "auto") != "auto":
            return {"ground": colour(given["fill"])}
    return {}


def _by_name(style: str) -> Changes:
    if QUOTATION_STYLE.search(style):
        return {"is_set_apart": True}
    return {"is_listed": True} if style.startswith("List") else {}


class _WordStyles(Styles):
    """The style "" holds the document's defaults."""

    def __init__(self) -> None:
        super().__init__()
        self.usual = ""
        self._name, self._is_table = "", False

    def start(self, name: str, given: dict[str, str]) -> None:
        if name == "style":
            self._name, self._is_table = given.get("styleId", "?"), given.get("type") == "table"
            if given.get("type") == "paragraph" and given.get("default") in ("1", "true"):
                self.usual = self._name
        elif name == "name":  # in English, whatever the language of its id
            self.changes.setdefault(self._name, {}).update(_by_name(given.get("val", "")))
        elif name == "basedOn":
            self.parents[self._name] = given.get("val", "")
        elif name in _LOOKS:
            changes = _changes(name, given)
            if self._is_table:  # which of its cells are shaded is not worked out
                changes = {"ground": UNKNOWN} if changes.get("ground", WHITE) != WHITE else {}
            self.changes.setdefault(self._name, {}).update(changes)


class _Body:
    def __init__(self, package: Package, styles: _WordStyles) -> None:
        self.root = ""
        self.text = Paragraphs()
        self._package, self._styles = package, styles
        self._links: dict[str, str] = {}
        self._looks = [Look()._replace(**styles[""])]
        self._left_out = 0
        self._in_paragraph_look = False
        self._choices: list[str] = []
        self._chosen = ""

    def read(self, part: str) -> None:
        self._links = _relations(self._package, part)
        self._package.parse(part, self.start, self.end)

    def start(self, name: str, given: dict[str, str]) -> None:
        self.root = self.root or name
        # Inside a paragraph's properties, a run's are those of the paragraph's end mark.
        if self._left_out or name in _LEFT_OUT or (name == "rPr" and self._in_paragraph_look):
            self._left_out += 1
        elif name in _NESTED:
            self._open(name)
        elif name in _LOOKS:
            self._change(_changes(name, given))
        elif name in _IN_EQUATIONS or name == "chr":
            self.text.write(_IN_EQUATIONS.get(name) or given.get("val", ""), self._looks[-1])
        elif name in _OF_FIELDS:
            self._note_choice(name, given.get("val"))
        elif name == "pPr":
            self._in_paragraph_look = True
        elif name == "pStyle" and len(self._looks) > 1:
            self._looks[-1] = self._looks[-2]._replace(
                **self._styles[style := given.get("val", "")]
            )
            self._change(_by_name(style))
        elif name in ("rStyle", "tblStyle"):
            self._change(self._styles[given.get("val", "")])
        elif name == "background":
            self._change({"ground": colour(given.get("color", ""))})
        elif name == "anchor":
            self.text.has_backdrop |= given.get("behindDoc") in ("1", "true")
        elif name == "altChunk":
            self._include(self._links.get(given.get("id", ""), "altChunk"))

    def _note_choice(self, name: str, value: str | None) -> None:
        """An old form's list or box shows a choice that is in no run of text."""
        if name in ("ddList", "checkBox"):
            self._choices, self._chosen = ["☐", "☒"] if name == "checkBox" else [], ""
        elif name == "listEntry":
            self._choices.append(value or "")
        elif name != "default" or not self._chosen:
            self._chosen = {None: "1", "true": "1", "on": "1"}.get(value, value or "")

    def _open(self, name: str) -> None:
        look = self._looks[-1]
        if name == "txbxContent":
            look = self._looks[0]._replace(is_hidden=look.is_hidden, ground=UNKNOWN)
        self._looks.append(look)
        if name == "p":
            self.text.open()
            self._change(self._styles[self._styles.usual])

    def _change(self, changes: Changes) -> None:
        if changes:
            self._looks[-1] = self._looks[-1]._replace(**changes)

    def end(self, name: str, text: str) -> None:
        if self._left_out:
            self._left_out -= 1
        elif name == "t" or name in _SIGNS:
            self.text.write(_SIGNS.get(name, text), self._looks[-1])
        elif name in ("ddList", "checkBox"):
            numbered = {str(number): choice for number, choice in enumerate(self._choices)}
            self.text.write(numbered.get(self._chosen, numbered.get("0", "")), self._looks[-1])
        elif name == "pPr":
            self._in_paragraph_look = False
        elif name in _NESTED:
            self._looks.pop()
            if name == "p":
                self.text.close()

    def _include(self, part: str) -> None:
        """A file of another format, which Word converts when it opens the document."""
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
