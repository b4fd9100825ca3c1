"""Turns a job's inputs and its `against` option into the sets of documents to compare.

Either may name an index in place of files, and the two may overlap.
"""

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

_IdChooser = Callable[[Index], list[str]]


def compared_sets(
    documents: Any,
    against: Any,
    reading: ReadSettings,
    columns: tuple[str, ...] | None = None,
    deletes: bool = False,
) -> tuple[Documents, Documents | None, frozenset[str]]:
    """Return the inputs, the references, and the ids that are in both.

    The references are None if there are none, or if they are just the inputs again. `columns` are
    the references' text columns. A job that `deletes` what it matches must not find its inputs in
    an index, so their stored copies are then left out.
    """
    if against is None and columns is not None:
        raise SettingsError(
            Option("against_field"),
            " names a column of the reference set. Give ",
            Option("against"),
            ".",
        )
    if against is None or (against is documents and columns in (None, reading.text_field)):
        return Documents(expand_indexes(documents), "documents", reading), None, frozenset()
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
    """Return the inputs and the references. A file that is in both gets the same id in each."""
    inputs = Documents(expand_indexes(documents), "documents", reading)
    chosen = partial(ids_besides_inputs, inputs=inputs) if deletes else None
    references = (
        inputs
        if against is documents
        else Documents(expand_indexes(against, chosen), "against", reading)
    )
    return inputs, references.as_references(columns).named_as(inputs)


def only_index(against: Any) -> Index | None:
    """Return the index, if `against` is one index and nothing else."""
    items = _items(against)
    return items[0] if items and len(items) == 1 and isinstance(items[0], Index) else None


def expand_indexes(collection: Any, chosen: _IdChooser | None = None) -> Any:
    """Replace each index in a collection by its documents, or by those whose ids `chosen` gives."""
    items = _items(collection)
    if not items or not any(isinstance(item, Index) for item in items):
        return collection
    return [_stored(each, chosen) if isinstance(each, Index) else each for each in items]


def _items(collection: Any) -> list[Any] | None:
    """List a collection's items, with indexes opened. Return None if its kind cannot hold one."""
    if isinstance(collection, list | tuple):
        return [each for item in collection for each in _open_indexes(item)]
    return (
        _open_indexes(collection) if isinstance(collection, Index | Files | os.PathLike) else None
    )


def _open_indexes(item: Any) -> list[Any]:
    """Return the item as a list, with an `Index` in place of each path that names one."""
    if isinstance(item, Files) and any(map(_is_index, item.paths)):
        return [Index(p) if _is_index(p) else replace(item, paths=(p,)) for p in item.paths]
    return [Index(item) if _is_index(item) else item]


def _is_index(item: object) -> TypeGuard[os.PathLike[str]]:
    return isinstance(item, os.PathLike) and is_index(Path(item))


def _stored(index: Index, chosen: _IdChooser | None) -> Stored:
    """Wrap an index as an input. The ids are chosen once, when it is first read."""
    ids = chosen and cache(partial(chosen, index))

    def read() -> Iterator[Document]:
        for document in index._documents_named(ids()) if ids else index._documents():
            yield msgspec.structs.replace(document, place=f"{index.path}:{document.id}")

    return Stored(read, str(index.path))


def ids_besides_inputs(index: Index, inputs: Documents, ids: list[str] | None = None) -> list[str]:
    """Return `ids`, by default all in the index, without the stored copies of the inputs.

    An index records no paths. A stored document counts as an input's copy if it has the same text
    and the same id, and that id comes from the input's path.
    """
    ids = [each.id for each in index._documents()] if ids is None else ids
    stored = set(ids)
    input_ids = {
        each.id
        for each in (inputs.with_short_ids() if inputs.portable_files() else ())
        if isinstance(each, Document) and each.id in stored and _is_from_path(each)
        if index.get(each.id).text == each.text
    }
    return [name for name in ids if name not in input_ids]


def _is_from_path(document: Document) -> bool:
    """Whether the id is the end of the document's path, apart from a row number."""
    place, name = (re.sub(r":\d+$", "", each) for each in (document.place, document.id))
    return Path(place).absolute().as_posix().endswith(f"/{name}")
