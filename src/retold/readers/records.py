"""A row of any table as a document: its text, its id, and the other columns as metadata."""

import re
from collections.abc import Mapping
from typing import Any

from retold.readers.document import Document, ReadSettings, Skipped

_SURROGATE = re.compile("[\ud800-\udfff]")
_BETWEEN_FIELDS = "\n\n"


def document_from_row(
    row: Mapping[str, Any], place: str, fallback_id: str, settings: ReadSettings
) -> Document | Skipped:
    metadata = dict(row)
    texts = []
    for field in settings.text_field:
        column = find_column(row, field)
        if column is None:
            found = ", ".join(map(repr, row)) or "none"
            return Skipped(place, f"no field {field!r} (found {found}); --text-field names it")
        value = metadata.pop(column, None)
        if isinstance(value, dict | list | bytes):
            return Skipped(place, f"field {column!r} holds {type(value).__name__} data, not text")
        if value is not None:
            texts.append(str(value))
    column = find_column(row, settings.id_field) if settings.id_field else None
    given = None if column is None else metadata.pop(column, None)
    identifier = fallback_id if given is None or given == "" else str(given)
    return Document(identifier, _BETWEEN_FIELDS.join(texts), metadata, place)


def find_column(row: Mapping[str, Any], name: str) -> str | None:
    """The column of that name; failing that, one that differs only in case or outer spaces."""
    if name in row:
        return name
    wanted = name.strip().casefold()
    return next((column for column in row if column.strip().casefold() == wanted), None)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no output can hold, by U+FFFD. Offsets do not move."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
