"""Extracts the text that a reader sees in the HTML of a mail or an e-book, without hidden text.

A browser's parser first closes the elements that the sender left open, and writes the document out
again. Its tags are then followed on a stack, because walking its tree from Python takes twenty
times as long.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from resiliparse.parse.html import HTMLTree

from retold.readers.markup.colours import UNKNOWN
from retold.readers.markup.selectors import (
    PartialMatches,
    StyleSheet,
    is_for_every_screen,
    style_sheet,
)
from retold.readers.markup.styles import (
    ComputedStyle,
    Declaration,
    attribute_style,
    computed_style,
    inline_style,
    is_tiny_picture,
)
from retold.readers.markup.superscripts import with_unicode_superscripts
from retold.readers.markup.xhtml import VOID, as_html

_COMMENT = re.compile(r"<!(?=--).*?-->", re.DOTALL)
_STYLE = re.compile(r"<style\b([^<>]*)>((?:[^<]+|<(?!/style|style))*+)", re.IGNORECASE)
_TAG = re.compile(r"""<([a-z!?/](?:="[^"<]*"|='[^'<]*'|[^<>])*+)>""", re.IGNORECASE)
_RAW_TEXT = "|".join(
    f"{name}[ >].*?<(?=/{name}>)" for name in ("script", "style", "iframe", "noembed")
)
_WRITTEN_TAG = re.compile(
    rf'<(?:{_RAW_TEXT})?(!--.*?--|[a-zA-Z!?/][^>=]*+(?:=(?:"[^"]*+")?[^>=]*+)*+)>', re.DOTALL
)
"""Matches a tag as the parser writes it out.

The parser leaves the text of a `script` or the like unescaped, so such an element is matched whole,
and only its end tag is captured.
"""
_AFTER_NAME = re.compile(r"[\s/]")
_ATTRIBUTE = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""")
_BLOCK_NAMES = """address article aside blockquote br center dd div dl dt fieldset footer form h1 h2
h3 h4 h5 h6 header hr li main nav ol p pre section table tr ul"""
_SEPARATORS = {**dict.fromkeys(_BLOCK_NAMES.split(), "\0"), "td": " ", "th": " ", "button": " "}
"""What separates an element from the text around it. NUL stands for a line break."""
_NEVER_SHOWN = {"script", "style", "title", "template", "select", "textarea", "iframe", "xml"}
_SWALLOWING = re.compile(
    rf"<(?:(?:{'|'.join(sorted(_NEVER_SHOWN))})\b[^<>]*/(?=>)|xmp|plaintext|frameset|noframes)",
    re.I,
)
"""Tags after which the parser would take the rest for plain text, or for no text at all.

Mail programs disable these, and so they are replaced before parsing.
"""
_ENDED_BY_THE_NEXT = {"p", "li", "dd", "dt", "td", "th", "tr"}
_FORMATTING = re.compile(
    r"<(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)(?![a-z])"
    r"""(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+""",
    re.IGNORECASE,
)
_MAX_TAGS, _MAX_REOPENED = 30_000, 100_000_000

# CDATA markers are removed, because in a style sheet they would stay and spoil a rule.
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[|\]\]>")
# Hides ruby annotations above characters, and MathML's second copies of formulas.
_NOT_TEXT = "rt, rp, annotation, annotation-xml {display: none}"
_FIGURE_TAG = re.compile(r"<(?=/?(?:figcaption|figure|caption)\b)", re.IGNORECASE)


class _Tag(NamedTuple):
    name: str
    is_end: bool
    separator: str
    """What separates it from the text before and after."""
    attributes: dict[str, str]
    hints: tuple[Declaration, ...]
    """The declarations that its attributes other than `style` imply."""
    style: tuple[Declaration, ...]


class _Element:
    """An element's computed style. Equal tags under equal parents share one, to compute it once."""

    def __init__(
        self, computed: ComputedStyle | None, partial_matches: PartialMatches, picture: str = ""
    ) -> None:
        self.computed, self.partial_matches, self.picture = computed, partial_matches, picture
        self.shows_text = computed is not None and not computed.hides_text
        self.stands_out = computed is not None and self.shows_text and not computed.blends_in
        self.children: dict[str, _Element] = {}


def visible_page(markup: str) -> tuple[str, list[str], list[str]]:
    """Return the visible text, the targets of the links, and the addresses of the pictures."""
    sheet = style_sheet("\n".join(_style_sheets(markup)))
    first, *parts = _texts_and_tags(_without_comments(markup))
    known = {source: _tag(source) for source in dict.fromkeys(parts[::2])}
    shown, standing_out, pictures = [first], [first], list[str]()
    elements = _elements(parts[::2], known, sheet, pictures)
    for (tag, element), text in zip(elements, parts[1::2], strict=True):
        if element.computed is not None:
            shown.append(tag.separator + text if element.shows_text else tag.separator)
            standing_out.append(shown[-1] if element.stands_out else tag.separator)
    # If no text stands out and there is no picture, the background must be set in a way that is not
    # understood here. So colours are then ignored.
    text = _laid_out(standing_out) or ("" if pictures else _laid_out(shown))
    links = (tag.attributes.get("href") for tag in known.values() if tag.name in ("a", "area"))
    return text, [link.strip() for link in links if link], pictures


def _style_sheets(markup: str) -> Iterator[str]:
    for attributes, css in _STYLE.findall(markup):
        if is_for_every_screen(_tag(f"style {attributes}").attributes.get("media", "")):
            yield css


def _without_comments(markup: str) -> str:
    """Remove comments. An unclosed one becomes a tag, so that it does not swallow the message."""
    closed, end, rest = markup.rpartition("-->")
    return _COMMENT.sub("", closed + end) + rest.replace("<!--", "<!")


def _texts_and_tags(markup: str) -> list[str]:
    """Split markup into texts and tags alternately, well nested unless parsing would be
    too slow.
    """
    markup = _SWALLOWING.sub("<wbr ", markup)
    if _is_slow_to_parse(markup):
        return _TAG.split(markup)
    document = HTMLTree.parse(f"<!doctype html>{markup}").document
    return _WRITTEN_TAG.split(document.html if document else "")


def _is_slow_to_parse(markup: str) -> bool:
    """Return whether the markup might make the HTML parser do too much work.

    The parser copies each formatting tag that was left open into every later paragraph: at most
    three of a kind, and one link. The work is estimated as the length of those times the number of
    tags.
    """
    tags = markup.count("<")
    if tags > _MAX_TAGS or tags * len(markup) <= _MAX_REOPENED:
        return tags > _MAX_TAGS
    counts = Counter(_FORMATTING.findall(markup))
    links = [len(tag) for tag in counts if re.match(r"<[aA]\b", tag)]
    size = sum(len(tag) * min(count, 3) for tag, count in counts.items())
    return tags * (size - sum(links) + max(links, default=0)) > _MAX_REOPENED


@lru_cache(8192)
def _tag(source: str) -> _Tag:
    opening = source[0].lower() + _AFTER_NAME.split(source[1:], 1)[0].lower()
    name, found = opening.removeprefix("/"), _ATTRIBUTE.findall(source, len(opening))
    attributes = {key.lower(): unescape(x or y or z) for key, x, y, z in reversed(found)}
    styles = (attribute_style(name, attributes), inline_style(attributes.get("style", "")))
    return _Tag(name, name != opening, _SEPARATORS.get(name, ""), attributes, *styles)


def _elements(
    sources: list[str], known: dict[str, _Tag], sheet: StyleSheet, pictures: list[str]
) -> Iterator[tuple[_Tag, _Element]]:
    """Yield each tag, with the element that the text after it is in.

    The address of each visible picture is appended to `pictures`.
    """
    page = ComputedStyle(background=UNKNOWN) if sheet.has_unknown_background else ComputedStyle()
    names, elements, opened = [""], [_Element(page, frozenset())], Counter[str]()
    shared: dict[tuple[ComputedStyle | None, PartialMatches, str], _Element] = {}
    for source in sources:
        name, is_end, _, _, _, _ = tag = known[source]
        if (is_end and opened[name]) or (name == names[-1] and name in _ENDED_BY_THE_NEXT):
            closed = None
            while closed != name:
                elements.pop()
                opened[closed := names.pop()] -= 1
        if not is_end:
            if not (element := elements[-1].children.get(source)):
                arguments = _styled(tag, elements[-1], sheet)
                element = shared.get(arguments) or shared.setdefault(
                    arguments, _Element(*arguments)
                )
                elements[-1].children[source] = element
            if name not in VOID:
                elements.append(element)
                names.append(name)
                opened[name] += 1
            elif element.picture:
                pictures.append(element.picture)
        yield tag, elements[-1]


def _styled(
    tag: _Tag, parent: _Element, sheet: StyleSheet
) -> tuple[ComputedStyle | None, PartialMatches, str]:
    """Return the arguments for a tag's `_Element`: its style, partial matches and any picture."""
    if parent.computed is None or tag.name in _NEVER_SHOWN:
        return None, frozenset(), ""
    attributes = tag.attributes
    declarations, partial_matches = sheet.applied(parent.partial_matches, tag.name, attributes)
    declarations = tag.hints + declarations + tag.style
    computed = computed_style(parent.computed, declarations) if declarations else parent.computed
    is_picture = (
        tag.name == "img"
        and computed
        and not computed.is_invisible
        and not is_tiny_picture(attributes, declarations)
    )
    return computed, partial_matches, attributes.get("src", "").strip() if is_picture else ""


def _laid_out(pieces: list[str]) -> str:
    lines = " ".join(unescape("".join(pieces)).split()).split("\0")
    return "\n".join(filter(None, map(str.strip, lines)))


def shown_text(markup: str, css: str = "") -> str:
    """Return the visible text of HTML that is part of a document, such as an e-book's chapter.

    Nothing is dropped as boilerplate: all text counts, unless its styles hide it.
    """
    markup = with_unicode_superscripts(_CHARACTER_DATA.sub("", as_html(markup, is_xhtml=True)))
    return visible_page(f"<style>{_NOT_TEXT}\n{css}</style>{_FIGURE_TAG.sub('<br><', markup)}")[0]
