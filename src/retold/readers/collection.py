"""Everything that Python callers may pass as documents."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import msgspec

from retold.errors import InputError
from retold.readers.document import Document, Reading, ReadSettings, Skipped
from retold.readers.files import Files
from retold.readers.records import document_from_row, well_formed


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Item: TypeAlias = str | os.PathLike[str] | Document | Files | Mapping[str, Any] | None
Collection: TypeAlias = Item | Mapping[Any, str | None] | ArrowTable | Iterable[Item]
"""A text, a path, a mapping of id to text, a table, or an iterable of texts, paths or rows."""


def readings_of(collection: Collection, name: str, settings: ReadSettings) -> Iterator[Reading]:
    """Items without an id of their own are numbered from 0, like the collection itself.

    `name` is what error messages call the collection.
    """
    items: Iterable[Any]
    if isinstance(collection, str | os.PathLike | Document | Files):
        items = [collection]
    elif isinstance(collection, Mapping):
        items = (_named_text(key, text) for key, text in collection.items())
    elif hasattr(collection, "__arrow_c_stream__"):
        items = _table_rows(collection)
    elif isinstance(collection, Iterable) and not isinstance(collection, bytes):
        items = collection
    else:
        raise InputError(_not_documents(collection))
    for number, item in enumerate(items):
        if isinstance(item, os.PathLike):
            item = Files((Path(item),), settings)
        if isinstance(item, Files):
            yield from item.readings()
        else:
            yield _checked(_document(item, number, f"{name}[{number}]", settings), settings)


def _document(item: object, number: int, place: str, settings: ReadSettings) -> Document:
    if isinstance(item, Document):
        return item if item.place else msgspec.structs.replace(item, place=place)
    if item is None or isinstance(item, str):
        return Document(str(number), item or "", place=place)
    if not isinstance(item, Mapping):
        raise InputError(f"{place}: {_not_documents(item)}")
    row = document_from_row({str(key): item[key] for key in item}, place, str(number), settings)
    if isinstance(row, Skipped):
        raise InputError(f"{row.place}: {row.reason}.")
    return row


def _named_text(key: object, text: object) -> Document:
    if text is not None and not isinstance(text, str):
        raise InputError(f"The text for {key!r} is of type {type(text).__name__}, not a string.")
    return Document(str(key), text or "")


def _checked(document: Document, settings: ReadSettings) -> Document:
    if len(document.text) > settings.max_document_bytes:
        raise InputError(f"{document.place}: {settings.too_large}.")
    return msgspec.structs.replace(
        document, id=well_formed(str(document.id)), text=well_formed(document.text)
    )


def _table_rows(table: object) -> Iterator[Any]:
    """Rows of a table as mappings, or the values of a single column."""
    import pyarrow as pa

    try:
        columns = pa.chunked_array(table)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"The table cannot be converted to Arrow: {error}.") from None
    for chunk in columns.chunks:
        yield from chunk.to_pylist()


def _not_documents(value: object) -> str:
    return (
        f"Cannot read documents from a value of type {type(value).__name__}. "
        "Pass strings, paths, a mapping of id to text, or a table."
    )
