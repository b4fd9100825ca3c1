"""Text that XML other than TEI keeps in attributes, as in `<message body="…"/>`."""

import re

from retold.readers.markup.elements import FIELDS
from retold.readers.markup.layout import FIELD_END, FIELD_START
from retold.readers.markup.parsing import Attributes, local

_TEXT, _DATA, _MARKUP = range(3)
_TEXT_NAMES = frozenset(["text", "content", "body", "word", "message"])
_MARKUP_NAMES = """id idref class style type role rend lang n ref rid href src fileref linkend
target version align valign width height font color date when"""
_OF_MARKUP = frozenset(_MARKUP_NAMES.split())
_PROSE = re.compile(r"\w[,.]? [^\W\d]+[,.]? [^\W\d]|[^\0-\u2dff]{8}")


class Held(str):
    """A piece that takes no room, unless the attributes of its element prove to be text."""

    __slots__ = ("attributes", "start", "stop")
    attributes: Attributes
    start: int
    """How much text came before the element; `stop` is how much by its end."""
    stop: int

    def __new__(cls, attributes: Attributes, start: int) -> "Held":
        held = super().__new__(cls)
        held.attributes, held.start, held.stop = attributes, start, start
        return held


def with_attributes(pieces: list[str], characters: int) -> list[str]:
    """`characters` is how much text the elements hold. The less, the more attributes count."""
    values = {n: _sorted_out(piece) for n, piece in enumerate(pieces) if type(piece) is Held}
    distinct = {value for own in values.values() for kind, value in own if kind != _MARKUP}
    if not distinct and not characters:
        wanted = _MARKUP
    else:
        wanted = _DATA if sum(map(len, distinct)) > characters else _TEXT
    for n, own in values.items():
        if text := " ".join(value for kind, value in own if kind <= wanted):
            pieces[n] = f"{FIELD_START} {text} {FIELD_END}"
    return pieces


def _sorted_out(held: Held) -> list[tuple[int, str]]:
    """Beside an element's own text, an attribute only describes it, unless it says more."""
    own_text = held.stop - held.start
    return [
        (kind, value)
        for name, value in held.attributes.items()
        if len(value.strip()) > own_text and not name.startswith(("xmlns", "xsi:"))
        if (kind := _kind(name.lower(), value)) == _TEXT or not own_text
        if name not in FIELDS or not own_text
    ]


def _kind(name: str, value: str) -> int:
    if local(name) in _OF_MARKUP:
        return _MARKUP
    if name in _TEXT_NAMES or (":" not in name and _PROSE.search(value)):
        return _TEXT
    # Office programs write all their formatting as attributes with a prefix.
    return _DATA if ":" not in name or _PROSE.search(value) else _MARKUP
