"""What `against` may name besides other files: an index, or some of the inputs themselves."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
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

_Chooser = Callable[[Index], list[str]]


def compared_sets(
    documents: Any,
    against: Any,
    reading: ReadSettings,
    columns: tuple[str, ...] | None = None,
    deletes: bool = False,
) -> tuple[Documents, Documents | None, frozenset[str]]:
    """The inputs, the references unless they are just the inputs, and the ids that both have.

    A job that `deletes` what it finds must not find its inputs in an index.
    """
    if against is None and columns is not None:
        raise SettingsError(
            Option("against_field"),
            " names a column of the reference set. Give ",
            Option("against"),
            ".",
        )
    if against is None or (against is documents and columns in (None, reading.text_field)):
        return Documents(opened(documents), "documents", reading), None, frozenset()
    inputs, references = named_sets(documents, against, reading, columns, deletes)
    if references.has_the_files_of(inputs):
        return inputs, None, frozenset()
    return inputs, references, references.ids_shared_with(inputs)


def named_sets(
    documents: Any,
    against: Any,
    reading: ReadSettings,
    columns: tuple[str, ...] | None,
    deletes: bool = True,
) -> tuple[Documents, Documents]:
    """A file in both has one name."""
    inputs = Documents(opened(documents), "documents", reading)
    chosen = partial(other_ids, inputs=inputs) if deletes else None
    references = (
        inputs if against is documents else Documents(opened(against, chosen), "against", reading)
    )
    return inputs, (references.with_text_field(columns) if columns else references).named_as(inputs)


def only_index(against: Any) -> Index | None:
    items = _items(against)
    return items[0] if items and len(items) == 1 and isinstance(items[0], Index) else None


def opened(collection: Any, chosen: _Chooser | None = None) -> Any:
    """With the documents of each index in its place, or with those whose ids are `chosen`."""
    items = _items(collection)
    if not items or not any(isinstance(item, Index) for item in items):
        return collection
    return [_stored(each, chosen) if isinstance(each, Index) else each for each in items]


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


def _stored(index: Index, chosen: _Chooser | None) -> Stored:
    ids = chosen and cache(partial(chosen, index))

    def read() -> Iterator[Document]:
        for document in index._documents_named(ids()) if ids else index._documents():
            yield msgspec.structs.replace(document, place=f"{index.path}:{document.id}")

    return Stored(read, str(index.path))


def other_ids(index: Index, inputs: Documents, ids: list[str] | None = None) -> list[str]:
    """Of these stored documents, or of all, those that are not the inputs themselves.

    An index knows a document's path only if its id comes from that.
    """
    ids = [each.id for each in index._documents()] if ids is None else ids
    stored = set(ids)
    own = {
        each.id
        for each in (inputs.with_short_ids() if inputs.portable_files() else ())
        if isinstance(each, Document) and each.id in stored and _is_from_path(each)
        if index.get(each.id).text == each.text
    }
    return [name for name in ids if name not in own]


def _is_from_path(document: Document) -> bool:
    place, name = (re.sub(r":\d+$", "", each) for each in (document.place, document.id))
    return Path(place).absolute().as_posix().endswith(f"/{name}")
