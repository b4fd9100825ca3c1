"""Text that XML other than TEI keeps in attributes, as in `<message body="…"/>`."""

import re

from retold.readers.markup.layout import FIELD_END, FIELD_START
from retold.readers.markup.parsing import Attributes, local

_TEXT, _DATA, _MARKUP = range(3)
_TEXT_NAMES = frozenset(["text", "content", "body", "word", "message"])
_MARKUP_NAMES = """id idref class style type role rend lang n ref rid href src fileref linkend
target version align valign width height font color"""
_OF_MARKUP = frozenset(_MARKUP_NAMES.split())
_PROSE = re.compile(r"\w[,.]? [^\W\d]+[,.]? [^\W\d]|[^\0-\u2dff]{8}")


class Held(str):
    """A piece that takes no room, unless the attributes of its element prove to be text."""

    __slots__ = ("attributes",)
    attributes: Attributes


def with_attributes(pieces: list[str], characters: int) -> list[str]:
    """`characters` is how much text the elements hold. The less, the more attributes count."""
    values = {
        n: _sorted_out(piece.attributes) for n, piece in enumerate(pieces) if type(piece) is Held
    }
    distinct = {value for own in values.values() for kind, value in own if kind != _MARKUP}
    if not distinct and not characters:
        wanted = _MARKUP
    else:
        wanted = _DATA if sum(map(len, distinct)) > characters else _TEXT
    for n, own in values.items():
        if text := " ".join(value for kind, value in own if kind <= wanted):
            pieces[n] = f"{FIELD_START} {text} {FIELD_END}"
    return pieces


def _sorted_out(attributes: Attributes) -> list[tuple[int, str]]:
    return [
        (_kind(name.lower(), value), value)
        for name, value in attributes.items()
        if value.strip() and not name.startswith(("xmlns", "xsi:"))
    ]


def _kind(name: str, value: str) -> int:
    if local(name) in _OF_MARKUP:
        return _MARKUP
    if name in _TEXT_NAMES or (":" not in name and _PROSE.search(value)):
        return _TEXT
    # Office programs write all their formatting as attributes with a prefix.
    return _DATA if ":" not in name or _PROSE.search(value) else _MARKUP
