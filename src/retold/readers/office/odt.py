"""Reads OpenDocument text: the body with its tables and frames, then footnotes and endnotes."""

import re
from collections.abc import Iterator

from retold.readers.dates import FILE_CREATED
from retold.readers.document import ENCRYPTED, Reading, ReadSettings, Source, UnreadableError
from retold.readers.markup.colours import UNKNOWN
from retold.readers.office.package import opened
from retold.readers.office.paragraphs import (
    MIN_QUOTATION_INDENT,
    QUOTATION_STYLE,
    Changes,
    Formatting,
    Paragraphs,
    Styles,
    colour,
)

_PROPERTIES = {
    "title": "title",
    "initial-creator": "author",
    "creator": "author",
    "creation-date": FILE_CREATED,
}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
# Tracked deletions, comments, automatic numbers, ruby annotations above characters, and embedded
# data.
_LEFT_OUT_NAMES = """tracked-changes annotation note-citation number ruby-text desc binary-data
script forms object"""
_LEFT_OUT = frozenset(_LEFT_OUT_NAMES.split())
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
_SHAPE_NAMES = "frame custom-shape rect ellipse circle polygon path caption"
_SHAPES = frozenset(_SHAPE_NAMES.split())
_SPACE = re.compile(r"[ \t\r\n]+")
_POINTS = re.compile(r"(\d+(?:\.\d+)?)pt")
_POINTS_IN = {"pt": 1, "mm": 2.83, "cm": 28.3, "in": 72}
_LENGTH = re.compile(rf"(\d+(?:\.\d+)?)({'|'.join(_POINTS_IN)})")
_HEIGHT = re.compile(r"(?P<up>super|0*[1-9])|(?P<down>sub|-0*[1-9])")


def read_odt(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    with opened(source, settings, "OpenDocument text") as package:
        if package.elements("META-INF/manifest.xml", "encryption-data"):
            raise UnreadableError(ENCRYPTED)
        content = _Content()
        package.parse("styles.xml", content.define)
        package.parse("content.xml", content.start, content.end, content.write)
        if content.kind != "text":
            raise UnreadableError("a ZIP archive, but not an OpenDocument text")
        metadata = package.fields("meta.xml", _PROPERTIES)
    yield from content.text.readings(source.name, metadata)


def _changes(name: str, attributes: dict[str, str]) -> Changes:
    """Return the formatting that an element in a style's definition sets."""
    changes: Changes = {}
    if (background := attributes.get("background-color", "transparent")) != "transparent":
        changes["background"] = colour(background)
    if attributes.get("fill", "none") != "none" or (name == "background-image" and attributes):
        changes["background"] = colour(attributes.get("fill-color", ""))
    if name == "paragraph-properties" and (
        left := _LENGTH.fullmatch(attributes.get("margin-left", ""))
    ):
        is_hanging = attributes.get("text-indent", "").startswith("-")
        changes["is_quotation_style"] = (
            float(left[1]) * _POINTS_IN[left[2]] >= MIN_QUOTATION_INDENT and not is_hanging
        )
    if name != "text-properties":
        return changes
    if "display" in attributes:
        changes["is_hidden"] = attributes["display"] == "none"
    if attributes.get("use-window-font-color") == "true":
        changes["text_colour"] = UNKNOWN
    elif "color" in attributes:
        changes["text_colour"] = colour(attributes["color"])
    if size := _POINTS.fullmatch(attributes.get("font-size", "")):
        changes["points"] = float(size[1])
    if "text-position" in attributes:
        height = _HEIGHT.match(attributes["text-position"])
        changes["height"] = 0 if not height else 1 if height["up"] else -1
    return changes


class _Content:
    """Turns the events of parsing a document's styles and body into `Paragraphs`."""

    def __init__(self) -> None:
        self.kind = ""
        """The name of the body's first child, which is "text" in a text document."""
        self.text = Paragraphs()
        self._styles = Styles()
        self._defined: Changes = {}
        """The changes of the style that is being defined."""
        self._page: Changes = {}
        self._names: list[str] = []
        self._formatting: list[Formatting | None] = []
        """The formatting inside each open element. None inside an element that is left out."""
        self._note_depth = 0
        self._answers: dict[str, list[str]] = {}
        """What was entered in each of a form's controls, by the control's id."""
        self._control = ""
        self._after_space = True

    def define(self, name: str, attributes: dict[str, str]) -> None:
        """Handle a start tag outside the body, where styles are defined."""
        if name == "style":
            family = attributes.get("family")
            key = f"{family} {attributes.get('name')}"
            self._defined = self._page if family == "drawing-page" else {}
            self._styles.changes[key] = self._defined
            self._styles.parents[key] = f"{family} {attributes.get('parent-style-name')}"
        elif name == "page-layout":
            self._defined = self._page
        elif name.endswith("-style"):
            self._defined = {}
        else:
            self._defined |= _changes(name, attributes)
            self.text.has_backdrop |= attributes.get("run-through") == "background"

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._names:
            if name != "body":
                self.define(name, attributes)
                return
            formatting: Formatting | None = Formatting(**self._page)
        else:
            self.kind = self.kind or name
            formatting = self._formatting_of(name, attributes)
        self._names.append(name)
        self._formatting.append(formatting)
        self._note_depth += name == "note"
        if formatting is None:
            if "forms" in self._names[:3]:
                self._note_answer(name, attributes)
            return
        if name == "control":
            answer = " ".join(self._answers.get(attributes.get("control", ""), ()))
            if self.text.is_open:
                self.text.write(f" {answer} " if answer else "", formatting)
            else:
                self.text.add(answer)
        elif name in ("p", "h"):
            self.text.open(self._note_depth > 0)
            self._after_space = True
        elif name in _CHARACTERS:
            self.text.write(_CHARACTERS[name], formatting)
            self._after_space = False

    def _note_answer(self, name: str, attributes: dict[str, str]) -> None:
        self._control = attributes.get("id", self._control)
        answers = self._answers.setdefault(self._control, [])
        if name in ("checkbox", "radio"):
            is_on = (
                attributes.get("current-state") == "checked"
                or attributes.get("current-selected") == "true"
            )
            answers += ["☒" if is_on else "☐", attributes.get("label", "")]
        elif name == "option" and attributes.get("current-selected") == "true":
            answers.append(attributes.get("label", ""))
        elif "current-value" in attributes and name != "password":
            answers.append(attributes["current-value"])

    def end(self, name: str, _: str) -> None:
        if self._names:
            self._names.pop()
            self._note_depth -= name == "note"
            if self._formatting.pop() is not None and name in ("p", "h"):
                self.text.close()
                self._after_space = False

    def write(self, text: str) -> None:
        if not self._formatting or (formatting := self._formatting[-1]) is None:
            return
        # Between a frame's or a note's own elements there is only indentation.
        if self._names[-1] in _SHAPES or self._names[-1] in ("note", "note-body", "text-box"):
            return
        text = _SPACE.sub(" ", text)
        if text := text.lstrip(" ") if self._after_space else text:
            self.text.write(text, formatting)
            self._after_space = text.endswith(" ") and not formatting.is_hidden

    def _formatting_of(self, name: str, attributes: dict[str, str]) -> Formatting | None:
        """Return the formatting inside an element that starts here, or None if it is left out."""
        formatting, parent = self._formatting[-1], self._names[-1]
        if formatting is None or name in _LEFT_OUT or (name == "title" and parent in _SHAPES):
            return None
        if name in _SHAPES:
            return Formatting(formatting.is_hidden, background=UNKNOWN)
        if name == "note":
            return Formatting(formatting.is_hidden)._replace(**self._page)
        if name == "list":
            formatting = formatting._replace(is_list_item=True)
        elif name == "p" and QUOTATION_STYLE.search(attributes.get("style-name", "")):
            formatting = formatting._replace(is_quotation_style=True)
        is_hidden = formatting.is_hidden or attributes.get("is-hidden") == "true"
        if name == "hidden-paragraph" and is_hidden:
            self._formatting[-1] = formatting._replace(is_hidden=True)
        if changes := self._styles[f"{_FAMILIES.get(name, name)} {attributes.get('style-name')}"]:
            formatting = formatting._replace(**changes)
        if is_hidden or attributes.get("display") == "none":
            return formatting._replace(is_hidden=True)
        return formatting
