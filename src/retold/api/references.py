"""What `against` may name besides other files: an index, or some of the inputs themselves."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

import msgspec

from retold.api.index import Index
from retold.model.document import Document
from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.readers.collection import Documents, Stored
from retold.readers.document import ReadSettings
from retold.readers.files import Files
from retold.readers.paths import is_index


def compared_sets(
    documents: Any, against: Any, reading: ReadSettings, columns: tuple[str, ...] | None = None
) -> tuple[Documents, Documents | None, frozenset[str]]:
    """The inputs, the references unless they are just the inputs, and the ids that both have."""
    if against is None and columns is not None:
        raise SettingsError(
            Option("against_field"),
            " names a column of the reference set. Give ",
            Option("against"),
            ".",
        )
    if against is None or (against is documents and columns in (None, reading.text_field)):
        return Documents(opened(documents), "documents", reading), None, frozenset()
    inputs, references = named_sets(documents, against, reading, columns)
    if references.has_the_files_of(inputs):
        return inputs, None, frozenset()
    return inputs, references, references.ids_shared_with(inputs)


def named_sets(
    documents: Any, against: Any, reading: ReadSettings, columns: tuple[str, ...] | None
) -> tuple[Documents, Documents]:
    """A file in both has one name."""
    inputs = Documents(opened(documents), "documents", reading)
    references = inputs if against is documents else Documents(opened(against), "against", reading)
    return inputs, (references.with_text_field(columns) if columns else references).named_as(inputs)


def only_index(against: Any) -> Index | None:
    items = _items(against)
    return items[0] if items and len(items) == 1 and isinstance(items[0], Index) else None


def _whole(index: Index) -> Stored:
    return Stored(partial(stored_documents, index), str(index.path))


def opened(collection: Any, stored: Callable[[Index], Stored] = _whole) -> Any:
    """With the documents of each index in its place."""
    items = _items(collection)
    if not items or not any(isinstance(item, Index) for item in items):
        return collection
    return [stored(each) if isinstance(each, Index) else each for each in items]


def _items(collection: Any) -> list[Any] | None:
    """None for a kind of collection that cannot name an index."""
    if isinstance(collection, list | tuple):
        return [each for item in collection for each in _parts(item)]
    return _parts(collection) if isinstance(collection, Index | Files | os.PathLike) else None


def _parts(item: Any) -> list[Any]:
    if isinstance(item, Files) and any(map(_is_index, item.paths)):
        return [Index(p) if _is_index(p) else replace(item, paths=(p,)) for p in item.paths]
    return [Index(item) if _is_index(item) else item]


def _is_index(item: object) -> TypeGuard[os.PathLike[str]]:
    return isinstance(item, os.PathLike) and is_index(Path(item))


def stored_documents(index: Index, ids: Sequence[str] | None = None) -> Iterator[Document]:
    for document in index._documents() if ids is None else index._documents_named(ids):
        yield msgspec.structs.replace(document, place=f"{index.path}:{document.id}")
