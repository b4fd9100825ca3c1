"""The text that a reader sees in the HTML of a mail or an e-book, without what is hidden there.

A browser's parser closes the elements that the sender left open. The tags that it writes out are
then followed on a stack, because walking its tree from Python took twenty times as long.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from resiliparse.parse.html import HTMLTree

from retold.readers.markup.colours import UNKNOWN
from retold.readers.markup.raised import shifted_in_html
from retold.readers.markup.selectors import Awaited, StyleSheet, is_for_every_screen, style_sheet
from retold.readers.markup.styles import (
    Declaration,
    Look,
    attribute_style,
    inline_style,
    is_speck,
    restyled,
)
from retold.readers.markup.xhtml import as_html

_COMMENT = re.compile(r"<!(?=--).*?-->", re.DOTALL)
_STYLE = re.compile(r"<style\b([^<>]*)>((?:[^<]+|<(?!/style|style))*+)", re.IGNORECASE)
_TAG = re.compile(r"""<([a-z!?/](?:="[^"<]*"|='[^'<]*'|[^<>])*+)>""", re.IGNORECASE)
_RAW_TEXT = "|".join(
    f"{name}[ >].*?<(?=/{name}>)" for name in ("script", "style", "iframe", "noembed")
)
_WRITTEN_TAG = re.compile(
    rf'<(?:{_RAW_TEXT})?(!--.*?--|[a-zA-Z!?/][^>=]*+(?:=(?:"[^"]*+")?[^>=]*+)*+)>', re.DOTALL
)
"""As the parser writes one. Of an element whose text it leaves unescaped, only the end counts."""
_AFTER_NAME = re.compile(r"[\s/]")
_ATTRIBUTE = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""")
_BLOCK_NAMES = """address article aside blockquote br center dd div dl dt fieldset footer form h1 h2
h3 h4 h5 h6 header hr li main nav ol p pre section table tr ul"""
_AROUND = {**dict.fromkeys(_BLOCK_NAMES.split(), "\0"), "td": " ", "th": " ", "button": " "}
_NEVER_SHOWN = {"script", "style", "title", "template", "select", "textarea", "iframe", "xml"}
_SWALLOWING = re.compile(
    rf"<(?:(?:{'|'.join(sorted(_NEVER_SHOWN))})\b[^<>]*/(?=>)|xmp|plaintext|frameset|noframes)",
    re.I,
)
"""Mail programs disarm these. The parser would take what follows for no markup, or no text."""
_EMPTY = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
_ENDED_BY_THE_NEXT = {"p", "li", "dd", "dt", "td", "th", "tr"}
_FORMATTING = re.compile(
    r"<(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)(?![a-z])"
    r"""(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+""",
    re.IGNORECASE,
)
_MOST_TAGS, _MOST_REOPENED = 30_000, 100_000_000

# These marks are left in a style sheet, where they would spoil a rule.
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[|\]\]>")
# Readings above characters, and second copies of formulas.
_NOT_TEXT = "rt, rp, annotation, annotation-xml {display: none}"
_APART = re.compile(r"<(?=/?(?:figcaption|figure|caption)\b)", re.IGNORECASE)


class _Tag(NamedTuple):
    name: str
    is_end: bool
    around: str
    """What keeps it apart from the text before and after."""
    attributes: dict[str, str]
    hints: tuple[Declaration, ...]
    """What its attributes other than `style` say."""
    style: tuple[Declaration, ...]


class _Element:
    """Equal tags in equal surroundings share one, so their style is worked out once."""

    def __init__(self, look: Look | None, awaited: Awaited, picture: str = "") -> None:
        self.look, self.awaited, self.picture = look, awaited, picture
        self.shows_text = look is not None and not look.hides_text
        self.stands_out = look is not None and self.shows_text and not look.blends_in
        self.children: dict[str, _Element] = {}


def visible_page(markup: str) -> tuple[str, list[str], list[str]]:
    """Its text, where its links lead, and the addresses of its pictures."""
    sheet = style_sheet("\n".join(_style_sheets(markup)))
    first, *parts = _texts_and_tags(_without_comments(markup))
    known = {source: _tag(source) for source in dict.fromkeys(parts[::2])}
    shown, standing_out, pictures = [first], [first], list[str]()
    elements = _elements(parts[::2], known, sheet, pictures)
    for (tag, element), text in zip(elements, parts[1::2], strict=True):
        if element.look is not None:
            shown.append(tag.around + text if element.shows_text else tag.around)
            standing_out.append(shown[-1] if element.stands_out else tag.around)
    # If nothing stands out, the background must come from somewhere that is not looked at.
    text = _laid_out(standing_out) or ("" if pictures else _laid_out(shown))
    links = (tag.attributes.get("href") for tag in known.values() if tag.name in ("a", "area"))
    return text, [link.strip() for link in links if link], pictures


def _style_sheets(markup: str) -> Iterator[str]:
    for attributes, css in _STYLE.findall(markup):
        if is_for_every_screen(_tag(f"style {attributes}").attributes.get("media", "")):
            yield css


def _without_comments(markup: str) -> str:
    """One that never ends is taken for a tag, so that it does not swallow the message."""
    closed, end, rest = markup.rpartition("-->")
    return _COMMENT.sub("", closed + end) + rest.replace("<!--", "<!")


def _texts_and_tags(markup: str) -> list[str]:
    """By turns, and well nested unless that would take too long."""
    markup = _SWALLOWING.sub("<wbr ", markup)
    if _is_slow_to_parse(markup):
        return _TAG.split(markup)
    document = HTMLTree.parse(f"<!doctype html>{markup}").document
    return _WRITTEN_TAG.split(document.html if document else "")


def _is_slow_to_parse(markup: str) -> bool:
    """The parser copies each formatting tag that was left open into every later paragraph: three
    of a kind at most, and one link."""
    tags = markup.count("<")
    if tags > _MOST_TAGS or tags * len(markup) <= _MOST_REOPENED:
        return tags > _MOST_TAGS
    counts = Counter(_FORMATTING.findall(markup))
    links = [len(tag) for tag in counts if re.match(r"<[aA]\b", tag)]
    size = sum(len(tag) * min(count, 3) for tag, count in counts.items())
    return tags * (size - sum(links) + max(links, default=0)) > _MOST_REOPENED


@lru_cache(8192)
def _tag(source: str) -> _Tag:
    opening = source[0].lower() + _AFTER_NAME.split(source[1:], 1)[0].lower()
    name, found = opening.removeprefix("/"), _ATTRIBUTE.findall(source, len(opening))
    given = {key.lower(): unescape(x or y or z) for key, x, y, z in reversed(found)}
    styles = (attribute_style(name, given), inline_style(given.get("style", "")))
    return _Tag(name, name != opening, _AROUND.get(name, ""), given, *styles)


def _elements(
    sources: list[str], known: dict[str, _Tag], sheet: StyleSheet, pictures: list[str]
) -> Iterator[tuple[_Tag, _Element]]:
    """Each tag, with the element that the text after it is in. Adds to `pictures`."""
    page = Look(background=UNKNOWN) if sheet.has_unknown_background else Look()
    names, elements, opened = [""], [_Element(page, frozenset())], Counter[str]()
    shared: dict[tuple[Look | None, Awaited, str], _Element] = {}
    for source in sources:
        name, is_end, _, _, _, _ = tag = known[source]
        if (is_end and opened[name]) or (name == names[-1] and name in _ENDED_BY_THE_NEXT):
            closed = None
            while closed != name:
                elements.pop()
                opened[closed := names.pop()] -= 1
        if not is_end:
            if not (element := elements[-1].children.get(source)):
                facts = _styled(tag, elements[-1], sheet)
                element = shared.get(facts) or shared.setdefault(facts, _Element(*facts))
                elements[-1].children[source] = element
            if name not in _EMPTY:
                elements.append(element)
                names.append(name)
                opened[name] += 1
            elif element.picture:
                pictures.append(element.picture)
        yield tag, elements[-1]


def _styled(tag: _Tag, parent: _Element, sheet: StyleSheet) -> tuple[Look | None, Awaited, str]:
    if parent.look is None or tag.name in _NEVER_SHOWN:
        return None, frozenset(), ""
    given = tag.attributes
    style, awaited = sheet.applied(parent.awaited, tag.name, given)
    style = tag.hints + style + tag.style
    look = restyled(parent.look, style) if style else parent.look
    is_picture = tag.name == "img" and look and not look.is_invisible and not is_speck(given, style)
    return look, awaited, given.get("src", "").strip() if is_picture else ""


def _laid_out(pieces: list[str]) -> str:
    lines = " ".join(unescape("".join(pieces)).split()).split("\0")
    return "\n".join(filter(None, map(str.strip, lines)))


def shown_text(markup: str, css: str = "") -> str:
    """Of HTML that is a part of a document. All of it counts, unless its styles hide it."""
    markup = shifted_in_html(_CHARACTER_DATA.sub("", as_html(markup, is_xhtml=True)))
    return visible_page(f"<style>{_NOT_TEXT}\n{css}</style>{_APART.sub('<br><', markup)}")[0]
