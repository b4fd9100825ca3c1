"""Holds a batch of rows from any kind of table, and turns each row into a document.

The text and the id come from the chosen fields, and all other values become metadata.
"""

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
"""The start of the message for an unclosed quote. The writers recognise that problem by it."""


class Layout(NamedTuple):
    """What is needed, besides the records, to write a table's file back as it was."""

    file: str
    syntax: str
    """One of "csv", "tsv", "json" and "jsonl"."""
    encoding: str
    """The records' encoding. Empty if they are ASCII, or if it is detected record by record."""
    preamble: bytes
    """The bytes before the first record: any byte-order mark, title and header."""
    header: tuple[str, ...] = ()
    """For CSV and TSV, the delimiter followed by the case-folded names of the columns."""


class Written(NamedTuple):
    """Rows as their file has them, so that they can be written back unchanged."""

    layout: Layout
    records: Sequence[bytes]
    json: Sequence[bytes] = ()
    """For JSON, the same records in UTF-8."""


@dataclass(frozen=True)
class Rows:
    """A batch of a table's rows."""

    data: Any
    """A list of dictionaries, or an Arrow record batch."""
    places: Sequence[str]
    """Where each row is, for messages, such as `letters.csv:12`."""
    default_ids: Sequence[str]
    """The id that each row gets if it has none."""
    settings: ReadSettings
    written: Written | None = None
    unparsed: Mapping[int, str] = field(default_factory=dict)
    """For each row that could not be parsed, its position and the reason. Its
    dictionary is empty.
    """
    partition: Mapping[str, str | None] = field(default_factory=dict)
    """The columns that the file's folders give to every row."""

    def documents(self, skip_metadata: bool) -> list[Document | Skipped]:
        """Return one item for each row. With `skip_metadata`, documents may lack their metadata."""
        settings, data = self.settings, self.data
        if skip_metadata and not isinstance(data, list):
            data = data.select(fields.needed_columns(data.schema.names, settings))
        records = as_dictionaries(data)
        if skip_metadata and (documents := self._documents_by_column(records)):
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
                found = tuple(fields.dotted_names(row))
                return Skipped(place, Message(MissingColumn(name, found, settings.text_option)))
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

    def _documents_by_column(
        self, records: list[dict[str, Any]]
    ) -> list[Document | Skipped] | None:
        """Build the documents column by column, without metadata, which is three times faster.

        Return None unless every text is one string, and the ids are absent or all strings or
        integers.
        """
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


def flattened(parts: Iterable[Part], skip_metadata: bool) -> Iterator[Reading]:
    """Yield the readings, with each batch of rows replaced by its documents."""
    for part in parts:
        if not isinstance(part, Rows):
            yield part
            continue
        for reading in part.documents(skip_metadata):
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
