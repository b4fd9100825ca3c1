"""Cuts ranges out of a document's text, or out of the row that the text was read from.

A row's text may have been joined from several columns, or from the messages of a chat. Cuts are
offsets into that joined text, and are mapped back to the values that it came from.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

from retold.readers import fields
from retold.readers.document import ReadSettings

_LABEL_KEYS = ("role", "from", "type")
"""The keys that say who speaks a message, or of what kind a part of one is."""
_TOOL_LABELS = ("tool", "function", "observation", "tool_result")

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

    A chat loses the messages that are left without words. A tool's answer that would be left so
    stays whole, because its call needs it.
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
    return {
        name: _map_strings(_without_empty_turns(value), _edited_text)
        for name, value in marked.items()
    }


def _without_empty_turns(value: Any) -> Any:
    """Return a nested value without the messages, and parts of messages, that cuts have emptied.

    Two plain messages of one speaker that then meet are joined, so that turns still alternate.
    """
    if isinstance(value, dict):
        return {key: _without_empty_turns(inner) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    kept: list[Any] = []
    after_gap = False
    for item in value:
        if _is_tool_answer(item):
            kept.append(_map_strings(item, _EditableString) if _is_emptied(item) else item)
        elif _is_emptied(item):
            after_gap = True
            continue
        elif after_gap and kept and (joined := _joined_messages(kept[-1], item)):
            kept[-1] = joined
        else:
            kept.append(_without_empty_turns(item))
        after_gap = False
    return kept


def _is_tool_answer(item: Any) -> bool:
    return isinstance(item, dict) and any(item.get(key) in _TOOL_LABELS for key in _LABEL_KEYS)


def _is_emptied(item: Any) -> bool:
    """Return whether this is a message or a part of one that was cut, and has no content left."""
    if not isinstance(item, dict) or not any(item.get(key) for key in _LABEL_KEYS):
        return False
    strings: list[_EditableString] = []
    _map_strings([item.get(key) for key in fields.CONTENT_KEYS], strings.append)
    # The labels of a message's parts are no content, unless they announce a picture or the like.
    left = (_edited_text(each) for each in strings if each != "text" or each.edited is not None)
    was_cut = any(each.edited is not None for each in strings)
    return was_cut and not any(character.isalnum() for text in left for character in text)


def _joined_messages(first: Any, second: Any) -> dict[str, Any] | None:
    """Return two messages as one, if they differ in nothing but their plain text."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return None
    for key in ("content", "value", "text"):
        texts = [first.get(key), second.get(key)]
        if all(isinstance(text, str) for text in texts) and first | {key: ""} == second | {key: ""}:
            joined = fields.BETWEEN_TEXTS.join(_map_strings(texts, _edited_text))
            return first | {key: _EditableString(joined)}
    return None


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
