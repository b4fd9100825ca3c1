"""Finds the values that `--text-field` and `--id-field` name in a row, and extracts their text.

A *field* is a column's name, or a dotted path into nested values, such as `meta.body` or
`messages.0.content`.

A chat message's text is its `content`, `value`, `text` or `parts`, its reasoning and its arguments
to tools. Attachments are left out.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from retold.readers.document import ReadSettings, UnreadableError

BETWEEN_TEXTS = "\n\n"
"""Separates the columns or chat messages that are joined into one text."""
ABSENT: Any = object()
"""Stands for a field that a row does not have, as opposed to one whose value is null."""
_CHAT_COLUMNS = ("messages", "conversations", "conversation")
# The keys under which the usual chat formats put a message's text, its calls to tools, and the
# arguments of those calls.
_TEXT_KEYS = ("reasoning_content", "thinking", "content", "value", "text", "parts", "refusal")
_CALL_KEYS = ("tool_calls", "function_call", "function")
CONTENT_KEYS = (*_TEXT_KEYS, *_CALL_KEYS)
_ARGUMENT_KEYS = ("arguments", "input")
_MAX_NESTING = 20
_PARTITION = re.compile(r"(?:^|(?<=[/\\]))(\w[\w .%-]*)=([^/\\]*)(?=[/\\])")
"""Matches a folder named `key=value` in a path."""
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def folded(column: str) -> str:
    return column.strip().casefold()


def find_column(columns: Collection[str], name: str) -> str | None:
    """Return the column of that name, or else one that differs only in case or outer spaces."""
    if name in columns:
        return name
    wanted = folded(name)
    return next((column for column in columns if folded(column) == wanted), None)


def outer_column(columns: Collection[str], field: str) -> tuple[str, str | None] | None:
    """Split a field into the column that holds it and the path inside that column, if any.

    Return None if no column fits. The longest name is tried first, since a column's name may itself
    contain dots.
    """
    head = field
    while (column := find_column(columns, head)) is None:
        head, dot, _ = head.rpartition(".")
        if not dot:
            return None
    return column, None if head == field else field[len(head) + 1 :]


def text_fields(columns: Collection[str], settings: ReadSettings) -> Sequence[str]:
    """Return the fields that hold the text.

    Under the default setting, a table without a `text` column may have a usual chat column instead.
    """
    if "text" in columns or settings.text_field != ("text",) or find_column(columns, "text"):
        return settings.text_field
    return [name for name in _CHAT_COLUMNS if find_column(columns, name)][:1] or ["text"]


def needed_columns(names: Sequence[str], settings: ReadSettings) -> list[str]:
    """Return the columns that hold the text and the id.

    If a text column is missing, return all columns, so that the error can list them.
    """
    texts = [outer_column(names, field) for field in text_fields(names, settings)]
    needed = {found[0] for found in [*texts, outer_column(names, settings.id_field)] if found}
    return [name for name in names if name in needed or None in texts]


def dotted_names(row: Mapping[str, Any]) -> Iterator[str]:
    """Yield a row's field names for a message: `column.key` for a nested object, else `column`."""
    for name, value in row.items():
        inner = value if isinstance(value, dict) else ()
        yield from [f"{name}.{key}" for key in inner] or [name]


def value_at(value: Any, field: str | None) -> Any:
    """Return the value at a dotted path, or `ABSENT`.

    In a list, a number picks one item, and a name is looked up in every item.
    """
    if field is None or value is None:
        return value
    if type(value) is dict and field in value:  # by far the most usual
        return value[field]
    if isinstance(value, list) and value and type(value[0]) is tuple:  # as Arrow gives a map
        value = {str(key): inner for key, inner in value}
    if isinstance(value, dict):
        found = outer_column(value, field)
        return value_at(value[found[0]], found[1]) if found else ABSENT
    if not isinstance(value, list):
        return ABSENT
    first, _, rest = field.partition(".")
    if first.isdecimal():
        return value_at(value[int(first)], rest or None) if int(first) < len(value) else None
    inner = [value_at(item, field) for item in value if not isinstance(item, list)]
    return [each for each in inner if each is not ABSENT] or (ABSENT if value else None)


def without(row: dict[str, Any], field: str) -> dict[str, Any]:
    """Return a copy of the row without the field. A field inside a list is not removed."""
    rest = row.copy()
    if rest.pop(field, ABSENT) is ABSENT and (found := outer_column(row, field)):
        column, inner = found
        if inner is None:
            del rest[column]
        elif isinstance(row[column], dict):
            rest[column] = without(row[column], inner)
    return rest


def text_of(value: Any, field: str) -> str | None:
    """Return a value's text, or None for a null. A list is a chat or several texts, and
    is joined.
    """
    if isinstance(value, list):
        return BETWEEN_TEXTS.join(texts_in_list(value, field))
    if isinstance(value, dict):
        example = f"; name a part, such as {field}.{next(iter(value))}" if value else ""
        raise UnreadableError(f"column {field!r} holds dict data, not text{example}")
    if isinstance(value, bytes):
        raise UnreadableError(f"column {field!r} holds bytes data, not text")
    return None if is_missing(value) else str(value)


def texts_in_list(value: list[Any], field: str) -> list[str]:
    return list(filter(None, _texts_in(value, field, 0)))


def _texts_in(value: Any, field: str, depth: int) -> Iterator[str]:
    """Yield the texts in a chat or a nested list. Roles are left out, since all chats
    share them.
    """
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and depth < _MAX_NESTING:
        for item in value:
            yield from _texts_in(item, field, depth + 1)
    elif isinstance(value, dict) and depth < _MAX_NESTING:
        keys = [key for key in CONTENT_KEYS if key in value]
        is_call = any(key in value for key in _ARGUMENT_KEYS)
        arguments = [
            str(value[key]) for key in ("name", *_ARGUMENT_KEYS) if is_call and value.get(key)
        ]
        is_attachment = depth > 1 and "type" in value
        if not (keys or arguments or is_attachment):
            found = ", ".join(map(repr, value)) or "nothing"
            raise UnreadableError(
                f"column {field!r} holds a list of objects with {found}, not chat messages; "
                f"name a part, as in {field}.NAME"
            )
        for key in keys:
            yield from _texts_in(value[key], field, depth + 1)
        yield from arguments
    elif depth > 1 and isinstance(value, int | float):  # an answer that is a number
        yield text_of(value, field) or ""
    elif not is_missing(value):
        raise UnreadableError(f"column {field!r} holds list data, not text")


def partition_of(name: str) -> dict[str, str | None]:
    """Return the columns that Hive and Spark write as folders of a path, such as `lang=en/`."""
    path = name.partition("?")[0] if "://" in name else name
    return {
        unquote(key): None if value == _NULL_PARTITION else unquote(value)
        for key, value in _PARTITION.findall(path)
    }


def is_missing(value: object) -> bool:
    """Return whether a value is None or NaN, which is how pandas writes a missing value."""
    return value is None or (isinstance(value, float) and value != value)


def written_field(metadata: Mapping[str, Any], name: str) -> str:
    """Return a metadata field as text, or "" if it is missing."""
    value = metadata[column] if (column := find_column(metadata, name)) else None
    # A column of whole numbers with a gap in it holds floats, so 1850.0 stands for 1850.
    suffix = ".0" if isinstance(value, float) else ""
    return "" if is_missing(value) else str(value).strip().removesuffix(suffix)
