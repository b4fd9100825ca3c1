"""A batch of any table's rows, and each row as a document: its text, its id and the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from retold.model.document import Document
from retold.model.errors import refusal
from retold.model.problems import Message, MissingColumn
from retold.readers import fields
from retold.readers.document import Reading, ReadSettings, Skipped, UnreadableError
from retold.readers.fields import ABSENT, is_missing, outer_column, value_at, without

_SURROGATE = re.compile("[\ud800-\udfff]")

OPEN_QUOTE = "a quote is not closed"


class Layout(NamedTuple):
    """What a file's records need around them."""

    file: str
    syntax: str
    encoding: str
    """Of the records. Empty if they are plain ASCII, or each has to show its own."""
    preamble: bytes
    """Any byte-order mark, title and header."""
    header: tuple[str, ...] = ()
    """The delimiter, and the columns' names without their case."""


class Written(NamedTuple):
    """Rows as their file has them, so that they can be written back unchanged."""

    layout: Layout
    records: Sequence[bytes]
    json: Sequence[bytes] = ()
    """The same in UTF-8, if they are JSON."""


@dataclass(frozen=True)
class Rows:
    data: Any
    """A list of dictionaries, or an Arrow record batch."""
    places: Sequence[str]
    default_ids: Sequence[str]
    settings: ReadSettings
    written: Written | None = None
    unparsed: Mapping[int, str] = field(default_factory=dict)
    """By position, why a record's values are unknown. Its dictionary is empty."""
    partition: Mapping[str, str | None] = field(default_factory=dict)
    """The columns that the file's folders give to every row."""

    def documents(self, lean: bool) -> list[Document | Skipped]:
        """One for each row. If `lean`, they need not have their metadata."""
        settings, data = self.settings, self.data
        if lean and not isinstance(data, list):
            data = data.select(fields.needed_columns(data.schema.names, settings))
        records = as_dictionaries(data)
        if lean and (documents := self._plain_documents(records)):
            return documents
        rows = zip(records, self.places, self.default_ids, strict=True)
        documents = [self._document(*row) for row in rows]
        for number, problem in self.unparsed.items():
            documents[number] = Skipped(self.places[number], problem)
        return documents

    def _document(self, row: dict[str, Any], place: str, default_id: str) -> Document | Skipped:
        settings, metadata, texts = self.settings, row, []
        for name in fields.text_fields(row, settings):
            if (value := value_at(row, name)) is ABSENT:
                return Skipped(place, Message(MissingColumn(name, tuple(fields.dotted_names(row)))))
            try:
                text = value if type(value) is str else fields.text_of(value, name)
            except UnreadableError as error:
                return Skipped(place, str(error))
            if text is not None:
                texts.append(text)
            metadata = without(metadata, name)
        text = fields.BETWEEN_TEXTS.join(texts)
        if len(text) > settings.max_document_bytes:
            return Skipped(place, settings.too_large)
        given = value_at(row, settings.id_field) if settings.id_field else ABSENT
        if given is not ABSENT:
            metadata = without(metadata, settings.id_field)
        has_id = not (given is ABSENT or is_missing(given) or given == "")
        if self.partition:
            metadata = {**self.partition, **metadata}
        return Document(str(given) if has_id else default_id, text, metadata, place)

    def _plain_documents(self, records: list[dict[str, Any]]) -> list[Document | Skipped] | None:
        """By column, three times faster, if texts are strings and ids are plain or absent."""
        settings = self.settings
        if len(settings.text_field) > 1:
            return None
        texts: list[Any] = [row.get(settings.text_field[0]) for row in records]
        if set(map(type, texts)) != {str} or max(map(len, texts)) > settings.max_document_bytes:
            return None
        ids: Sequence[Any] = self.default_ids
        if settings.id_field and outer_column(set().union(*records), settings.id_field):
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
                raise refusal(reading)
            yield reading


def as_dictionaries(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, list):
        return data
    from retold.readers.arrow_values import rows_of  # Arrow is slow to import

    return rows_of(data)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no output can hold, by U+FFFD. Offsets do not move."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
