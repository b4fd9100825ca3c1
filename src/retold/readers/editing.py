"""Cuts ranges out of a document's text, or out of the row that the text was read from.

A row's text may have been joined from several columns, or from the messages of a chat. Cuts are
offsets into that joined text, and are mapped back to the values that it came from.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

from retold.readers import fields
from retold.readers.document import ReadSettings

Stretches = Sequence[tuple[int, int]]
"""Half-open ranges of a text, in code points and in ascending order."""


def text_without(text: str, cuts: Stretches) -> str:
    """Return the text without the cuts, with a space where two words would otherwise merge."""
    pieces, done = [""], 0
    for start, end in [*cuts, (len(text), len(text))]:
        if piece := text[done:start]:
            pieces += [" "] * (
                _is_word_character(pieces[-1][-1:]) and _is_word_character(piece[0])
            ) + [piece]
        done = max(end, done)
    return "".join(pieces)


def _is_word_character(character: str) -> bool:
    """Return whether a character would merge with an adjacent letter into one word.

    A Chinese character would not, since each is a word of its own.
    """
    if not character or unicodedata.category(character)[0] not in "LMN":
        return False
    return not unicodedata.name(character, "").startswith("CJK")


class _EditableString(str):
    """A string in a row, wrapped so that it has an identity and can carry its edited text.

    The functions in `fields.py` that collect a row's text return these very objects. So an edit
    reaches the right value, even if the row has another that is equal.
    """

    edited: str | None = None


def columns_without(row: dict[str, Any], settings: ReadSettings, cuts: Stretches) -> dict[str, Any]:
    """Return the row's text columns with the cuts applied.

    A chat keeps all its messages, though some may be left empty.
    """
    names = fields.text_fields(row, settings)
    columns = [found[0] for name in names if (found := fields.outer_column(row, name))]
    marked = {name: _map_strings(row[name], _EditableString) for name in columns}
    pieces = (piece for name in names for piece in _pieces(fields.value_at(marked, name), name))
    start = 0
    for piece in pieces:
        stop = start + len(piece)
        # The cuts that overlap this piece, as offsets into it.
        piece_cuts = [(max(i - start, 0), j - start) for i, j in cuts if i < stop and j > start]
        if piece_cuts and isinstance(piece, _EditableString):
            piece.edited = text_without(piece, piece_cuts)
        start = stop + len(fields.BETWEEN_TEXTS)
    return {name: _map_strings(value, _edited_text) for name, value in marked.items()}


def _pieces(value: Any, field: str) -> list[str]:
    """Return the strings that the reader joins to make a field's text."""
    if isinstance(value, list):
        return fields.texts_in_list(value, field)
    text = value if isinstance(value, str) else fields.text_of(value, field)
    return [] if text is None else [text]


def _edited_text(value: _EditableString) -> str:
    return str(value) if value.edited is None else value.edited


def _map_strings(value: Any, change: Any) -> Any:
    """Return a copy of a nested value, with `change` applied to each string in it."""
    if isinstance(value, dict):
        return {key: _map_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_map_strings(inner, change) for inner in value)
    return change(value) if isinstance(value, str) else value
