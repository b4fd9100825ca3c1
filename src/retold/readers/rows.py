"""A batch of any table's rows, and each row as a document: its text, its id and the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

from retold.errors import InputError
from retold.readers.document import Document, Reading, ReadSettings, Skipped

_SURROGATE = re.compile("[\ud800-\udfff]")
_BETWEEN_FIELDS = "\n\n"


class Written(NamedTuple):
    """Rows as their file has them, in UTF-8, so that they can be written back unchanged."""

    syntax: str
    preamble: bytes
    records: Sequence[bytes]


@dataclass(frozen=True)
class Rows:
    data: Any
    """A list of dictionaries, or an Arrow record batch."""
    places: Sequence[str]
    default_ids: Sequence[str]
    settings: ReadSettings
    written: Written | None = None

    def documents(self, lean: bool) -> list[Document | Skipped]:
        """One for each row. If `lean`, they need not have their metadata."""
        settings, data = self.settings, self.data
        if lean and not isinstance(data, list):
            data = data.select(needed_columns(data.schema.names, settings))
        try:
            records = as_dictionaries(data)
        except (ValueError, OverflowError) as error:
            return [Skipped(place, f"a value cannot be read ({error})") for place in self.places]
        if lean and (documents := self._plain_documents(records)):
            return documents
        rows = zip(records, self.places, self.default_ids, strict=True)
        return [_document(*row, settings) for row in rows]

    def _plain_documents(self, records: list[dict[str, Any]]) -> list[Document | Skipped] | None:
        """By column, three times faster, if texts are strings and ids are plain or absent."""
        settings = self.settings
        if len(settings.text_field) > 1:
            return None
        texts: list[Any] = [row.get(settings.text_field[0]) for row in records]
        if set(map(type, texts)) != {str} or max(map(len, texts)) > settings.max_document_bytes:
            return None
        ids: Sequence[Any] = self.default_ids
        if settings.id_field and find_column(list(set().union(*records)), settings.id_field):
            ids = [row.get(settings.id_field) for row in records]
            if not set(map(type, ids)) <= {str, int} or "" in ids:
                return None
        return list(map(Document, map(str, ids), texts, repeat({}), self.places))


Part = Reading | Rows
"""What a reader yields."""


def flattened(parts: Iterable[Part], lean: bool) -> Iterator[Reading]:
    for part in parts:
        if not isinstance(part, Rows):
            yield part
            continue
        for reading in part.documents(lean):
            if isinstance(reading, Skipped) and part.settings.strict:
                raise InputError(str(reading))
            yield reading


def as_dictionaries(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, list):
        return data
    for number, column in enumerate(data.schema):
        if getattr(column.type, "unit", None) == "ns":  # finer than Python's own times
            data = data.set_column(number, column.name, data.column(number).cast("string"))
    return list(data.to_pylist())


def needed_columns(names: Sequence[str], settings: ReadSettings) -> list[str]:
    """The text and id columns; or all, for the error to list, if a text column is missing."""
    texts = [find_column(names, field) for field in settings.text_field]
    needed = {*texts, find_column(names, settings.id_field)}
    return [name for name in names if name in needed or None in texts]


def find_column(columns: Mapping[str, Any] | Sequence[str], name: str) -> str | None:
    """The column of that name; failing that, one that differs only in case or outer spaces."""
    if name in columns:
        return name
    wanted = name.strip().casefold()
    return next((column for column in columns if column.strip().casefold() == wanted), None)


def missing_column(name: str, columns: Iterable[str]) -> str:
    found = ", ".join(map(repr, columns)) or "none"
    return f"no column {name!r} (found {found}); --text-field names it"


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no output can hold, by U+FFFD. Offsets do not move."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _document(
    row: dict[str, Any], place: str, default_id: str, settings: ReadSettings
) -> Document | Skipped:
    metadata = row.copy()
    texts = []
    for field in settings.text_field:
        column = field if field in row else find_column(row, field)
        if column is None:
            return Skipped(place, missing_column(field, row))
        value = metadata.pop(column, None)
        if type(value) is str:
            texts.append(value)
        elif isinstance(value, dict | list | bytes):
            return Skipped(place, f"column {column!r} holds {type(value).__name__} data, not text")
        elif not is_missing(value):
            texts.append(str(value))
    text = _BETWEEN_FIELDS.join(texts)
    if len(text) > settings.max_document_bytes:
        return Skipped(place, settings.too_large)
    column = find_column(row, settings.id_field) if settings.id_field else None
    given = None if column is None else metadata.pop(column, None)
    identifier = default_id if is_missing(given) or given == "" else str(given)
    return Document(identifier, text, metadata, place)


def is_missing(value: object) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or (isinstance(value, float) and value != value)
