"""OpenDocument text: the body with its tables and frames, then footnotes and endnotes."""

import re
from collections.abc import Iterator

from retold.readers.dates import FILE_CREATED
from retold.readers.document import ENCRYPTED, Reading, ReadSettings, Source, UnreadableError
from retold.readers.markup.colours import UNKNOWN
from retold.readers.office.package import opened
from retold.readers.office.paragraphs import (
    LEAST_INDENT,
    QUOTATION_STYLE,
    Changes,
    Look,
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
_SIGNS = {"s": " ", "tab": "\t", "line-break": "\n"}
# Tracked removals, comments, automatic numbers, readings above characters, and embedded data.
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


def _changes(name: str, given: dict[str, str]) -> Changes:
    changes: Changes = {}
    if (ground := given.get("background-color", "transparent")) != "transparent":
        changes["ground"] = colour(ground)
    if given.get("fill", "none") != "none" or (name == "background-image" and given):
        changes["ground"] = colour(given.get("fill-color", ""))
    if name == "paragraph-properties" and (left := _LENGTH.fullmatch(given.get("margin-left", ""))):
        is_hanging = given.get("text-indent", "").startswith("-")
        changes["is_set_apart"] = (
            float(left[1]) * _POINTS_IN[left[2]] >= LEAST_INDENT and not is_hanging
        )
    if name != "text-properties":
        return changes
    if "display" in given:
        changes["is_hidden"] = given["display"] == "none"
    if given.get("use-window-font-color") == "true":
        changes["ink"] = UNKNOWN
    elif "color" in given:
        changes["ink"] = colour(given["color"])
    if size := _POINTS.fullmatch(given.get("font-size", "")):
        changes["points"] = float(size[1])
    if "text-position" in given:
        height = _HEIGHT.match(given["text-position"])
        changes["height"] = 0 if not height else 1 if height["up"] else -1
    return changes


class _Content:
    def __init__(self) -> None:
        self.kind = ""
        self.text = Paragraphs()
        self._styles = Styles()
        self._defined: Changes = {}
        self._page: Changes = {}
        self._names: list[str] = []
        self._looks: list[Look | None] = []
        """None inside what is left out."""
        self._notes = 0
        self._answers: dict[str, list[str]] = {}
        """By the id of a form's control."""
        self._control = ""
        self._after_space = True

    def define(self, name: str, given: dict[str, str]) -> None:
        if name == "style":
            family = given.get("family")
            key = f"{family} {given.get('name')}"
            self._defined = self._page if family == "drawing-page" else {}
            self._styles.changes[key] = self._defined
            self._styles.parents[key] = f"{family} {given.get('parent-style-name')}"
        elif name == "page-layout":
            self._defined = self._page
        elif name.endswith("-style"):
            self._defined = {}
        else:
            self._defined |= _changes(name, given)
            self.text.has_backdrop |= given.get("run-through") == "background"

    def start(self, name: str, given: dict[str, str]) -> None:
        if not self._names:
            if name != "body":
                self.define(name, given)
                return
            look: Look | None = Look(**self._page)
        else:
            self.kind = self.kind or name
            look = self._look_of(name, given)
        self._names.append(name)
        self._looks.append(look)
        self._notes += name == "note"
        if look is None:
            if "forms" in self._names[:3]:
                self._note_answer(name, given)
            return
        if name == "control":
            answer = " ".join(self._answers.get(given.get("control", ""), ()))
            if self.text.is_open:
                self.text.write(f" {answer} " if answer else "", look)
            else:
                self.text.add(answer)
        elif name in ("p", "h"):
            self.text.open(self._notes > 0)
            self._after_space = True
        elif name in _SIGNS:
            self.text.write(_SIGNS[name], look)
            self._after_space = False

    def _note_answer(self, name: str, given: dict[str, str]) -> None:
        self._control = given.get("id", self._control)
        answers = self._answers.setdefault(self._control, [])
        if name in ("checkbox", "radio"):
            is_on = (
                given.get("current-state") == "checked" or given.get("current-selected") == "true"
            )
            answers += ["☒" if is_on else "☐", given.get("label", "")]
        elif name == "option" and given.get("current-selected") == "true":
            answers.append(given.get("label", ""))
        elif "current-value" in given and name != "password":
            answers.append(given["current-value"])

    def end(self, name: str, _: str) -> None:
        if self._names:
            self._names.pop()
            self._notes -= name == "note"
            if self._looks.pop() is not None and name in ("p", "h"):
                self.text.close()
                self._after_space = False

    def write(self, text: str) -> None:
        if not self._looks or (look := self._looks[-1]) is None:
            return
        # Between a frame's or a note's own elements there is only indentation.
        if self._names[-1] in _SHAPES or self._names[-1] in ("note", "note-body", "text-box"):
            return
        text = _SPACE.sub(" ", text)
        if text := text.lstrip(" ") if self._after_space else text:
            self.text.write(text, look)
            self._after_space = text.endswith(" ") and not look.is_hidden

    def _look_of(self, name: str, given: dict[str, str]) -> Look | None:
        look, parent = self._looks[-1], self._names[-1]
        if look is None or name in _LEFT_OUT or (name == "title" and parent in _SHAPES):
            return None
        if name in _SHAPES:
            return Look(look.is_hidden, ground=UNKNOWN)
        if name == "note":
            return Look(look.is_hidden)._replace(**self._page)
        if name == "list":
            look = look._replace(is_listed=True)
        elif name == "p" and QUOTATION_STYLE.search(given.get("style-name", "")):
            look = look._replace(is_set_apart=True)
        is_hidden = look.is_hidden or given.get("is-hidden") == "true"
        if name == "hidden-paragraph" and is_hidden:
            self._looks[-1] = look._replace(is_hidden=True)
        if changes := self._styles[f"{_FAMILIES.get(name, name)} {given.get('style-name')}"]:
            look = look._replace(**changes)
        if is_hidden or given.get("display") == "none":
            return look._replace(is_hidden=True)
        return look
