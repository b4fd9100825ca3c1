"""The text that a reader sees in an HTML mail, without what the sender has hidden there.

Tags are followed on a stack. Walking a parser's tree from Python took twenty times as long.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from html import unescape
from typing import NamedTuple

from retold.readers.mail.styles import Look, blends_in, declarations, page_look, restyled, rules_in

_COMMENT = re.compile(r"<!(?=--).*?-->", re.DOTALL)
_TAG = re.compile(r"""<([a-z!?/](?:="[^"<]*"|='[^'<]*'|[^<>])*+)>""", re.IGNORECASE)
_AFTER_NAME = re.compile(r"[\s/]")
_ATTRIBUTE = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""")
_BLOCK_NAMES = """address article aside blockquote br center dd div dl dt fieldset footer form h1 h2
h3 h4 h5 h6 header hr li main nav ol p pre section table tr ul"""
_AROUND = {**dict.fromkeys(_BLOCK_NAMES.split(), "\0"), "td": " ", "th": " ", "button": " "}
_NEVER_SHOWN = {"script", "style", "title", "template", "select", "textarea", "iframe", "xml"}
_EMPTY = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
_ENDED_BY_THE_NEXT = {"p", "li", "dd", "dt", "td", "th", "tr"}


class _Tag(NamedTuple):
    name: str
    is_end: bool
    around: str
    """What keeps it apart from the text before and after."""
    style: str
    link: str


def visible_text(markup: str) -> tuple[str, list[str]]:
    """The text, and where its links lead."""
    rules, last = rules_in(markup), markup.rfind("-->") + 3
    first, *parts = _TAG.split(_COMMENT.sub("", markup[:last]) + markup[last:])
    known = {source: _tag(source, rules) for source in dict.fromkeys(parts[::2])}
    tags = list(map(known.__getitem__, parts[::2]))
    shown, standing_out = [first], [first]
    for tag, look, text in zip(tags, _looks(tags, page_look(rules)), parts[1::2], strict=True):
        if look is not None:
            text = tag.around if look.is_tiny or look.is_invisible else tag.around + text
            shown.append(text)
            standing_out.append(tag.around if blends_in(look) else text)
    # If no text stands out, the background must come from somewhere that is not looked at.
    text = _laid_out(standing_out) or _laid_out(shown)
    return text, [tag.link for tag in known.values() if tag.link]


def _tag(source: str, rules: Mapping[str, str]) -> _Tag:
    opening = source[0].lower() + _AFTER_NAME.split(source[1:], 1)[0].lower()
    name, found = opening.removeprefix("/"), _ATTRIBUTE.findall(source, len(opening))
    given = {key.lower(): "".join(values) for key, *values in reversed(found)}
    link = unescape(given.get("href", "")) if name in ("a", "area") else ""
    style = "color:link;" * bool(link) + declarations(name, given, rules)
    is_hidden = name in _NEVER_SHOWN and not source.endswith("/")
    return _Tag(
        name, name != opening, _AROUND.get(name, ""), "display:none" if is_hidden else style, link
    )


def _looks(tags: list[_Tag], page: Look) -> Iterator[Look | None]:
    """Of the text after each tag."""
    names, looks, opened = [""], list[Look | None]([page]), Counter[str]()
    for name, is_end, _, style, _ in tags:
        if (is_end and opened[name]) or (name == names[-1] and name in _ENDED_BY_THE_NEXT):
            while True:
                looks.pop()
                opened[closed := names.pop()] -= 1
                if closed == name:
                    break
        if not is_end and name not in _EMPTY:
            look = looks[-1]
            looks.append(restyled(look, style) if style and look else look)
            names.append(name)
            opened[name] += 1
        yield looks[-1]


def _laid_out(pieces: list[str]) -> str:
    lines = " ".join(unescape("".join(pieces)).split()).split("\0")
    return "\n".join(filter(None, map(str.strip, lines)))
