"""The table of documents that the command `retold read` writes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from retold.model.document import Document
from retold.writers.record_batches import as_text
from retold.writers.tables import Columns, Schema, Table, json_lines

_CHARACTERS_PER_BATCH = 1_000_000


class DocumentTable(Table):
    """Streams documents as rows. It holds none, and calls `documents` again for each output."""

    def __init__(self, documents: Callable[[], Iterable[Document]]) -> None:
        self.documents = documents

    def json_batches(self) -> Iterator[bytes]:
        return map(json_lines, self.records())

    def records(self) -> Iterator[list[dict[str, Any]]]:
        """Yield batches of records for JSON, each with only its document's fields, as typed."""
        batch, characters = [], 0
        for document in self.documents():
            batch.append(_record(document))
            characters += len(document.text) + 1
            if characters > _CHARACTERS_PER_BATCH:
                yield batch
                batch, characters = [], 0
        yield batch

    @cached_property
    def schema(self) -> Schema:
        """The columns of all documents. Finding them takes an extra pass over the inputs."""
        names = (name for batch in self.records() for record in batch for name in record)
        return dict.fromkeys(["id", "text", *dict.fromkeys(names)], str)

    def batches(self) -> Iterator[Columns]:
        names = self.schema
        for batch in self.records():
            yield {name: [as_text(record.get(name)) for record in batch] for name in names}


def _record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id, "text": document.text}
    if document.locators:
        record["locators"] = document.locators
    # With `--text-field body`, a column called `text` is metadata, and must not take its place.
    others = {f"_{name}" if name in record else name: v for name, v in document.metadata.items()}
    return record | others
