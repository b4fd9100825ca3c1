"""Gives one interface, `Documents`, to everything that a caller may pass as documents.

That may be strings, paths, URLs, rows, Arrow-compatible tables, or an index's stored documents.
"""

import logging
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import msgspec

from retold.model.document import Document
from retold.model.errors import InputError, refusal
from retold.model.urls import Url
from retold.readers.archives import Member
from retold.readers.document import Reading, ReadSettings, Skipped
from retold.readers.fields import is_missing
from retold.readers.files import Entry, Files, parts_of
from retold.readers.intake import Intake
from retold.readers.paths import InputFile, as_id
from retold.readers.rows import Part, Rows, flattened, well_formed
from retold.readers.sidecar import with_metadata

_ROWS_PER_BATCH = 1024
_JOB_SETTINGS = ("start_tags", "omit_tags", "threads")
"""The job's reading settings that also apply to files that `retold.read` has opened."""


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Stored(NamedTuple):
    """Documents that come from a store, such as an index, and are read from it anew each time."""

    read: Callable[[], Iterator[Document]]
    name: str = ""


Item: TypeAlias = str | os.PathLike[str] | Document | Files | Mapping[str, Any] | None
Collection: TypeAlias = Item | Mapping[Any, str | None] | ArrowTable | Iterable[Item]
"""A text, a path, a mapping of id to text, a table, or an iterable of texts, paths or rows."""


class Documents:
    """A snapshot of a collection, which can be read as often as a job needs.

    An item without an id gets its position in the collection, from 0. `name` is what error messages
    call the collection. Files that are found by walking into the folder `outside` are left out.
    """

    def __init__(
        self, collection: Collection, name: str, settings: ReadSettings, outside: Path | None = None
    ) -> None:
        self._name, self._settings, self._outside = name, settings, outside
        # A row that was passed in is treated like a file that was named: it must be readable.
        self._strict_settings = msgspec.structs.replace(settings, strict=True)
        self._items = _items(collection)
        if isinstance(self._items, list):
            _warn_of_paths(self._items, name)
            self._items = [self._listed(item) for item in self._items]
        all_settings = [*(files.settings for files in self._files()), settings]
        self._sidecars = list(
            {each.metadata: each for each in all_settings if each.metadata}.values()
        )
        self._folder = Path()

    def readings(
        self, skip_metadata: bool = False, wanted: Container[str] | None = None
    ) -> Iterable[Reading]:
        """Return the documents, mixed with what was skipped, guessed or left out.

        Two arguments permit saving work. With `skip_metadata`, documents may lack their metadata.
        With `wanted`, documents with other ids may be missing.
        """
        readings: Iterable[Reading] = flattened(self.parts(skip_metadata, wanted), skip_metadata)
        for settings in self._sidecars:
            readings = with_metadata(readings, settings, self._folder)
        return readings

    def only(self, intake: Intake) -> Document:
        """Return the collection's single document, or raise if it has none or several."""
        documents, name = list(islice(intake.admit(self.readings()), 2)), self._name
        if len(documents) != 1:
            holds = "more than one document" if documents else "no document"
            raise InputError(f"{name} holds {holds}. Give one text; align compares many.")
        return documents[0]

    def with_short_ids(self) -> Iterator[Reading]:
        """Like `readings`, but an id made from a path does not depend on the working folder.

        Such an id starts at the file or folder that the user gave; see `InputFile.short_name`.
        """
        short = {e.name: e.short_name for e in self._entries() if isinstance(e, InputFile | Member)}
        for reading in self.readings():
            if isinstance(reading, Document):
                # The id is either a file's name, or that name followed by ":" and a row number.
                name = reading.id if reading.id in short else reading.id.rpartition(":")[0]
                if name in short and f"{reading.place}:".startswith(f"{name}:"):
                    identifier = short[name] + reading.id.removeprefix(name)
                    reading = msgspec.structs.replace(reading, id=identifier)
            yield reading

    def parts(self, skip_metadata: bool, wanted: Container[str] | None = None) -> Iterator[Part]:
        """Like `readings`, but a table's rows stay in batches, and `--metadata` is not applied."""
        if isinstance(self._items, list):
            numbered = enumerate(self._items)
            for are_files, run in groupby(numbered, lambda item: isinstance(item[1], Files)):
                if are_files:
                    yield from parts_of([files for _, files in run], skip_metadata, wanted)
                    continue
                for number, item in run:
                    yield from item.read() if type(item) is Stored else [self._part(item, number)]
            return
        import pyarrow as pa

        for first in range(0, len(self._items) or 1, _ROWS_PER_BATCH):
            chunk = self._items.slice(first, _ROWS_PER_BATCH).combine_chunks()
            numbers = range(first, first + len(chunk))
            if pa.types.is_struct(chunk.type):
                yield self._rows(pa.RecordBatch.from_struct_array(chunk), numbers)
            else:
                yield from map(self._part, chunk.to_pylist(), numbers)

    def uses_option(self, name: str) -> bool | None:
        """Return whether the reading option `name` applies to any item; None if there are none."""
        if not len(self._items):
            return None
        items, wanted = self._items, getattr(self._settings, name)
        has_rows = not isinstance(items, list) or any(isinstance(item, Mapping) for item in items)
        return (
            name in (*_JOB_SETTINGS, "metadata")
            or (name in ("text_field", "id_field") and has_rows)
            or (name in ("strict", "max_document_mb") and len(self._files()) < len(items))
            or any(getattr(files.settings, name) == wanted for files in self._files())
        )

    def local_files(self) -> Iterator[Path]:
        return (path for files in self._files() for path in files.local_files())

    def named_as(self, other: "Documents") -> "Documents":
        """Return a copy in which the files that `other` also has take their names from `other`.

        One file then has one id, even if its path was typed in two ways.
        """
        real_path = cache(os.path.realpath)

        def key(entry: Entry) -> tuple[str, ...]:
            if isinstance(entry, Member):
                return (archive := key(entry.archive.file)) and (*archive, entry.path)
            return (
                (real_path(entry.path.parent), entry.path.name)
                if isinstance(entry, InputFile)
                else ()
            )

        entries_of_other = {
            file_key: entry for entry in other._entries() if (file_key := key(entry))
        }

        if not entries_of_other:
            return copy(self)
        return self._with_entries(
            lambda entries: (entries_of_other.get(key(e), e) for e in entries)
        )

    def has_the_files_of(self, other: "Documents") -> bool:
        """Return whether both consist of exactly the same files, read with the same settings."""
        are_files = all(0 < len(each._items) == len(each._files()) for each in (self, other))
        keys = self._file_keys()
        return are_files and None not in keys and keys == other._file_keys()

    def ids_shared_with(self, other: "Documents") -> frozenset[str]:
        """Return the ids of the documents in the files that both read with the same settings."""
        shared = self.split_by(other)[1]
        readings = flattened(shared.parts(skip_metadata=True), True) if shared else ()
        return frozenset(each.id for each in readings if isinstance(each, Document))

    def split_by(self, other: "Documents") -> "tuple[Documents, Documents | None]":
        """Return this collection without the files that `other` also reads, and those files.

        A file is shared only if both read it with the same settings. If none is, the second value
        is None.
        """
        if not (both := self._file_keys() & other._file_keys() - {None}):
            return self, None

        def only(files: Files, shared: bool) -> Files:
            settings = _settings_key(files.settings)
            entries = files.entries()
            return files.with_entries(
                e for e in entries if (_file_key(e, settings) in both) == shared
            )

        rest, shared = copy(self), copy(self)
        rest._items = [only(i, False) if isinstance(i, Files) else i for i in self._items]
        shared._items = [only(files, True) for files in self._files()]
        return rest, shared

    def each_file(self) -> list[Files] | None:
        """Return one `Files` for each file, or None if the collection holds anything but files."""
        if len(self._files()) < len(self._items):
            return None
        return [files.with_entries([e]) for files in self._files() for e in files.entries()]

    def by_origin(self) -> Iterator[tuple[str, "Documents"]]:
        """Yield a name and a collection for each file and each index, and last for all the rest."""
        rest = copy(self)
        if isinstance(self._items, list):
            rest._items = [i for i in self._items if not isinstance(i, Files | Stored)]
            for item in self._items:
                if isinstance(item, Files):
                    yield from (
                        (e.name, self.with_files(item.with_entries([e]))) for e in item.entries()
                    )
                elif isinstance(item, Stored):
                    (stored := copy(self))._items = [item]
                    yield item.name, stored
        yield self._name, rest

    def estimated_size(self) -> int:
        """Estimate the bytes of text in the collection's files."""
        return sum(sum(map(files.estimated_size, files.entries())) for files in self._files())

    def portable_files(self) -> list[Files] | None:
        """Return the collection as files that another process could read.

        Return None if it holds a pipe, or anything other than files.
        """
        files = self._files()
        is_pipe = (isinstance(entry, InputFile) and not entry.status for entry in self._entries())
        return None if len(files) < len(self._items) or any(is_pipe) else files

    def identity(self) -> list[object] | None:
        """Return a value that changes if the documents do, or None if changes cannot be seen."""
        if (files := self.portable_files()) is None:
            return None
        tables = [Path(settings.metadata or "") for settings in self._sidecars]
        found = [entry for each in files for entry in each.entries()]
        entries = [*found, *(InputFile(table, True, table) for table in tables)]
        statuses = [e if isinstance(e, Skipped) else (e.name, e.status) for e in entries]
        if any(isinstance(status, tuple) and not status[1] for status in statuses):
            return None
        settings = [msgspec.structs.replace(each.settings, threads=None) for each in files]
        return [statuses, settings, [len(each.entries()) for each in files], list(map(str, tables))]

    def named_paths(self) -> list[str]:
        return [as_id(p) for files in self._files() for p in files.paths if isinstance(p, Path)]

    def skipping_unreadable(self) -> "Documents":
        """Return a copy that skips an unreadable file even if the user named that file."""
        return self._with_entries(
            lambda entries: (
                e._replace(named_directly=False) if isinstance(e, InputFile) else e for e in entries
            )
        )

    def without(self, ids: Container[str]) -> "Documents":
        """Return a copy without the files that have these ids."""
        return self._with_entries(lambda entries: (e for e in entries if e.name not in ids))

    def _with_entries(self, change: Callable[[list[Entry]], Iterable[Entry]]) -> "Documents":
        changed = copy(self)
        if self._files():
            changed._items = [
                item.with_entries(change(item.entries())) if isinstance(item, Files) else item
                for item in self._items
            ]
        return changed

    def with_files(self, files: Files) -> "Documents":
        """Return a copy that holds only `files`, with the same settings and metadata tables."""
        sliced = copy(self)
        sliced._items, sliced._folder = [files], files.folder
        return sliced

    def as_references(self, columns: tuple[str, ...] | None) -> "Documents":
        """Return a copy whose text columns are those of `against_field`, if that gives any.

        They override those of `retold.read`.
        """
        changes = {"text_field": columns} if columns else {}
        return self._with_settings(text_option="against_field", **changes)

    def with_link_targets(self) -> "Documents":
        """Return a copy whose Markdown texts are as written, and of the same length as before."""
        return self._with_settings(link_targets=True)

    def _with_settings(self, **changes: object) -> "Documents":
        def changed(settings: ReadSettings) -> ReadSettings:
            return msgspec.structs.replace(settings, **changes)

        other = copy(self)
        other._settings, other._strict_settings = (
            changed(self._settings),
            changed(self._strict_settings),
        )
        if isinstance(self._items, list):
            other._items = [
                replace(item, settings=changed(item.settings)) if isinstance(item, Files) else item
                for item in self._items
            ]
        return other

    def _files(self) -> list[Files]:
        items = self._items if isinstance(self._items, list) else []
        return [item for item in items if isinstance(item, Files)]

    def _entries(self) -> Iterator[Entry]:
        return (entry for files in self._files() for entry in files.entries())

    def _file_keys(self) -> set[tuple[str, str] | None]:
        """Return the `_file_key` of every file that was not skipped."""
        sets = ((files.entries(), _settings_key(files.settings)) for files in self._files())
        return {
            _file_key(e, settings)
            for entries, settings in sets
            for e in entries
            if type(e) is not Skipped
        }

    def _listed(self, item: object) -> object:
        """Turn a path or URL into `Files`, and list its files; return other items as they are.

        They are listed at once, so that a report written into their folder is not read later.
        """
        if isinstance(item, os.PathLike | Url):
            item = Files((item if isinstance(item, Url) else Path(item),), self._settings)
        if not isinstance(item, Files):
            return item
        # The job decides these settings, even for files that `retold.read` gave settings to.
        job_settings = {
            name: value for name in _JOB_SETTINGS if (value := getattr(self._settings, name))
        }
        settings = msgspec.structs.replace(item.settings, **job_settings)
        return replace(item, settings=settings).pinned(self._outside)

    def _part(self, item: object, number: int) -> Document | Rows:
        """Convert an item that was passed in: a row to a batch of one, a text to a document."""
        place = f"{self._name}[{number}]"
        if isinstance(item, Mapping):
            row = {str(key): well_formed(v) if isinstance(v, str) else v for key, v in item.items()}
            return self._rows([row], range(number, number + 1))
        if isinstance(item, str) or is_missing(item):
            item = Document(str(number), item if isinstance(item, str) else "")
        elif not isinstance(item, Document):
            raise InputError(f"{place}: {_wrong_type_message(item)}")
        place = item.place or place
        if len(item.text) > self._settings.max_document_bytes:
            raise refusal(Skipped(place, self._settings.too_large))
        identifier, text = well_formed(str(item.id)), well_formed(item.text)
        return msgspec.structs.replace(item, id=identifier, text=text, place=place)

    def _rows(self, data: object, numbers: range) -> Rows:
        places = [f"{self._name}[{number}]" for number in numbers]
        return Rows(data, places, list(map(str, numbers)), self._strict_settings)


def only_document(
    collection: Collection, name: str, settings: ReadSettings, intake: Intake | None = None
) -> Document:
    return Documents(collection, name, settings).only(intake or Intake())


def _settings_key(settings: ReadSettings) -> str:
    """Return a key that is equal for settings that give the same documents."""
    return repr(msgspec.structs.replace(settings, text_option=""))


def _file_key(entry: Entry, settings: str) -> tuple[str, str] | None:
    """Return a key that is equal for the same file read with the same settings.

    Return None for what cannot be read twice, such as a pipe.
    """
    is_not_rereadable = isinstance(entry, Skipped | InputFile) and not entry.status
    return None if is_not_rereadable else (entry.name, settings)


def _items(collection: Any) -> Any:
    """Return the collection's items as a list, or as an Arrow chunked array."""
    if isinstance(collection, str | os.PathLike | Document | Files):
        return [collection]
    if isinstance(collection, Mapping):
        return [_named_text(key, text) for key, text in collection.items()]
    if hasattr(collection, "__arrow_c_stream__") or hasattr(collection, "__arrow_c_array__"):
        return _arrow_items(collection)
    if isinstance(collection, Iterable) and not isinstance(collection, bytes):
        return list(collection)
    raise InputError(_wrong_type_message(collection))


def _warn_of_paths(items: list[Any], name: str) -> None:
    """Warn if every item is a string that names an existing file, which is a likely mistake."""
    if items and all(isinstance(item, str) and os.path.exists(item) for item in items):  # noqa: PTH110
        logging.getLogger("retold").warning(
            "%s: a str is always text. To read the file, pass Path(%r).", name, items[0]
        )


def _named_text(key: object, text: object) -> Document:
    if not isinstance(text, str) and not is_missing(text):
        raise InputError(f"The text for {key!r} is of type {type(text).__name__}, not a string.")
    return Document(str(key), text if isinstance(text, str) else "")


def _arrow_items(table: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.chunked_array(
            table if hasattr(table, "__arrow_c_stream__") else [pa.array(table)]
        )
    except (pa.ArrowException, TypeError, ValueError) as error:
        if not hasattr(table, "notna"):
            raise InputError(f"The table cannot be converted to Arrow: {error}.") from None
    # A pandas column may mix types, as ids often do. Arrow's may not.
    values = table.astype(object).where(table.notna(), None)
    return values.to_dict("records") if values.ndim == 2 else values.tolist()


def _wrong_type_message(value: object) -> str:
    return (
        f"Cannot read documents from a value of type {type(value).__name__}. "
        "Pass strings, paths, a mapping of id to text, or a table."
    )
