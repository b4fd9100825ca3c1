"""Takes stretches out of a document's text, or out of the values of a row that it was made of."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from retold.readers import fields
from retold.readers.document import ReadSettings

Stretches = Sequence[tuple[int, int]]
"""Ascending, and in code points."""


def text_without(text: str, cuts: Stretches) -> str:
    """A space goes where two words would otherwise become one."""
    pieces, done = [""], 0
    for start, end in [*cuts, (len(text), len(text))]:
        if piece := text[done:start]:
            pieces += [" "] * (_is_joining(pieces[-1][-1:]) and _is_joining(piece[0])) + [piece]
        done = max(end, done)
    return "".join(pieces)


def _is_joining(character: str) -> bool:
    """Each Chinese character is a word of its own."""
    if not character or unicodedata.category(character)[0] not in "LMN":
        return False
    return not unicodedata.name(character, "").startswith("CJK")


class _Value(str):
    """A string that can be told from its equals, once the reader has found it in a row."""

    edited: str | None = None


def columns_without(row: dict[str, Any], settings: ReadSettings, cuts: Stretches) -> dict[str, Any]:
    """The columns that change. A chat keeps its messages, though some may be left empty."""
    names = fields.text_fields(row, settings)
    columns = [found[0] for name in names if (found := fields.outer_column(row, name))]
    marked = {name: _mapped(row[name], _Value) for name in columns}
    pieces = (piece for name in names for piece in _pieces(fields.value_at(marked, name), name))
    origin = 0
    for piece in pieces:
        stop = origin + len(piece)
        own = [(max(i - origin, 0), j - origin) for i, j in cuts if i < stop and j > origin]
        if own and isinstance(piece, _Value):
            piece.edited = text_without(piece, own)
        origin = stop + len(fields.BETWEEN_TEXTS)
    return {name: _mapped(value, _final) for name, value in marked.items()}


def _pieces(value: Any, field: str) -> list[str]:
    if isinstance(value, list):
        return fields.texts_in_list(value, field)
    text = value if isinstance(value, str) else fields.text_of(value, field)
    return [] if text is None else [text]


def _final(value: _Value) -> str:
    return str(value) if value.edited is None else value.edited


def _mapped(value: Any, change: Any) -> Any:
    """With each string in it changed."""
    if isinstance(value, dict):
        return {key: _mapped(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(inner, change) for inner in value)
    return change(value) if isinstance(value, str) else value
