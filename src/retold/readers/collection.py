"""Everything that Python callers may pass as documents."""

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

_ROWS_A_BATCH = 1024
_JOB_SETTINGS = ("start_tags", "omit_tags", "threads")


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Stored(NamedTuple):
    """Documents that are read anew from a store each time."""

    read: Callable[[], Iterator[Document]]
    name: str = ""


Item: TypeAlias = str | os.PathLike[str] | Document | Files | Mapping[str, Any] | None
Collection: TypeAlias = Item | Mapping[Any, str | None] | ArrowTable | Iterable[Item]
"""A text, a path, a mapping of id to text, a table, or an iterable of texts, paths or rows."""


class Documents:
    """A collection as it was when it was passed, to be read as often as a job needs.

    Items without an id of their own are numbered from 0, like the collection itself.
    `name` is what error messages call the collection. Files found in `outside` are passed over.
    """

    def __init__(
        self, collection: Collection, name: str, settings: ReadSettings, outside: Path | None = None
    ) -> None:
        self._name, self._settings, self._outside = name, settings, outside
        # A row that was passed in is like a file that was named: it must be readable.
        self._strictly = msgspec.structs.replace(settings, strict=True)
        self._items = _items(collection)
        if isinstance(self._items, list):
            _warn_of_paths(self._items, name)
            self._items = [self._listed(item) for item in self._items]
        every = [*(files.settings for files in self._files()), settings]
        self._sidecars = list({each.metadata: each for each in every if each.metadata}.values())
        self._folder = Path()

    def readings(
        self, lean: bool = False, wanted: Container[str] | None = None
    ) -> Iterable[Reading]:
        """If `lean`, documents need not have their metadata; nor come at all if not `wanted`."""
        readings: Iterable[Reading] = flattened(self.parts(lean, wanted), lean)
        for settings in self._sidecars:
            readings = with_metadata(readings, settings, self._folder)
        return readings

    def only(self, intake: Intake) -> Document:
        documents, name = list(islice(intake.admit(self.readings()), 2)), self._name
        if len(documents) != 1:
            holds = "more than one document" if documents else "no document"
            raise InputError(f"{name} holds {holds}. Give one text; align compares many.")
        return documents[0]

    def with_short_ids(self) -> Iterator[Reading]:
        """Ids that come from a path do not depend on the working folder."""
        short = {e.name: e.short_name for e in self._entries() if isinstance(e, InputFile | Member)}
        for reading in self.readings():
            if isinstance(reading, Document):
                name = reading.id if reading.id in short else reading.id.rpartition(":")[0]
                if name in short and f"{reading.place}:".startswith(f"{name}:"):
                    identifier = short[name] + reading.id.removeprefix(name)
                    reading = msgspec.structs.replace(reading, id=identifier)
            yield reading

    def parts(self, lean: bool, wanted: Container[str] | None = None) -> Iterator[Part]:
        if isinstance(self._items, list):
            numbered = enumerate(self._items)
            for are_files, run in groupby(numbered, lambda item: isinstance(item[1], Files)):
                if are_files:
                    yield from parts_of([files for _, files in run], lean, wanted)
                    continue
                for number, item in run:
                    yield from item.read() if type(item) is Stored else [self._part(item, number)]
            return
        import pyarrow as pa

        for first in range(0, len(self._items) or 1, _ROWS_A_BATCH):
            chunk = self._items.slice(first, _ROWS_A_BATCH).combine_chunks()
            numbers = range(first, first + len(chunk))
            if pa.types.is_struct(chunk.type):
                yield self._rows(pa.RecordBatch.from_struct_array(chunk), numbers)
            else:
                yield from map(self._part, chunk.to_pylist(), numbers)

    def heeds(self, name: str) -> bool | None:
        """Whether this reading option reaches any of it. None if there is nothing to read."""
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
        """With the names that `other` has for the files in both, however their paths are typed."""
        real = cache(os.path.realpath)

        def key(entry: Entry) -> tuple[str, ...]:
            if isinstance(entry, Member):
                return (archive := key(entry.archive.file)) and (*archive, entry.path)
            return (
                (real(entry.path.parent), entry.path.name) if isinstance(entry, InputFile) else ()
            )

        theirs = {place: entry for entry in other._entries() if (place := key(entry))}

        if not theirs:
            return copy(self)
        return self._with_entries(lambda entries: (theirs.get(key(e), e) for e in entries))

    def has_the_files_of(self, other: "Documents") -> bool:
        """Just those, and read in the same way."""
        are_files = all(0 < len(each._items) == len(each._files()) for each in (self, other))
        readings = self._file_readings()
        return are_files and None not in readings and readings == other._file_readings()

    def ids_shared_with(self, other: "Documents") -> frozenset[str]:
        """Of the documents in the files that both read in the same way."""
        shared = self.split_by(other)[1]
        readings = flattened(shared.parts(lean=True), True) if shared else ()
        return frozenset(each.id for each in readings if isinstance(each, Document))

    def split_by(self, other: "Documents") -> "tuple[Documents, Documents | None]":
        """All but the files that both read in the same way, and those files."""
        if not (both := self._file_readings() & other._file_readings() - {None}):
            return self, None

        def only(files: Files, shared: bool) -> Files:
            how = repr(files.settings)
            entries = files.entries()
            return files.with_entries(e for e in entries if (_reading_of(e, how) in both) == shared)

        rest, shared = copy(self), copy(self)
        rest._items = [only(i, False) if isinstance(i, Files) else i for i in self._items]
        shared._items = [only(files, True) for files in self._files()]
        return rest, shared

    def each_file(self) -> list[Files] | None:
        """None if it holds anything else."""
        if len(self._files()) < len(self._items):
            return None
        return [files.with_entries([e]) for files in self._files() for e in files.entries()]

    def by_origin(self) -> Iterator[tuple[str, "Documents"]]:
        """Each file and index with its name, and then all that was passed in."""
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
        """The bytes of text in its files."""
        return sum(sum(map(files.estimated_size, files.entries())) for files in self._files())

    def portable_files(self) -> list[Files] | None:
        """All of it, if another process could read it: no text that was passed in, and no pipe."""
        files = self._files()
        is_pipe = (isinstance(entry, InputFile) and not entry.status for entry in self._entries())
        return None if len(files) < len(self._items) or any(is_pipe) else files

    def identity(self) -> list[object] | None:
        """What changes if the documents do; or None, if there is no telling."""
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

    def forgiving(self) -> "Documents":
        """A file that was named is skipped like any other, if it cannot be read."""
        return self._with_entries(
            lambda entries: (
                e._replace(named_directly=False) if isinstance(e, InputFile) else e for e in entries
            )
        )

    def without(self, ids: Container[str]) -> "Documents":
        """Without the files that have these ids."""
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
        """A slice of it."""
        sliced = copy(self)
        sliced._items, sliced._folder = [files], files.folder
        return sliced

    def with_text_field(self, names: tuple[str, ...]) -> "Documents":
        """Its texts are in these columns, whatever `retold.read` was told."""

        def changed(settings: ReadSettings) -> ReadSettings:
            return msgspec.structs.replace(settings, text_field=names)

        other = copy(self)
        other._settings, other._strictly = changed(self._settings), changed(self._strictly)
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

    def _file_readings(self) -> set[tuple[str, str] | None]:
        sets = ((files.entries(), repr(files.settings)) for files in self._files())
        return {
            _reading_of(e, how) for entries, how in sets for e in entries if type(e) is not Skipped
        }

    def _listed(self, item: object) -> object:
        """Lists files now, so that a report written into their folder is not read later."""
        if isinstance(item, os.PathLike | Url):
            item = Files((item if isinstance(item, Url) else Path(item),), self._settings)
        if not isinstance(item, Files):
            return item
        # These belong to the job, also where `retold.read` has settings of its own.
        jobs = {name: value for name in _JOB_SETTINGS if (value := getattr(self._settings, name))}
        settings = msgspec.structs.replace(item.settings, **jobs)
        return replace(item, settings=settings).pinned(self._outside)

    def _part(self, item: object, number: int) -> Document | Rows:
        place = f"{self._name}[{number}]"
        if isinstance(item, Mapping):
            row = {str(key): well_formed(v) if isinstance(v, str) else v for key, v in item.items()}
            return self._rows([row], range(number, number + 1))
        if isinstance(item, str) or is_missing(item):
            item = Document(str(number), item if isinstance(item, str) else "")
        elif not isinstance(item, Document):
            raise InputError(f"{place}: {_not_documents(item)}")
        place = item.place or place
        if len(item.text) > self._settings.max_document_bytes:
            raise refusal(Skipped(place, self._settings.too_large))
        identifier, text = well_formed(str(item.id)), well_formed(item.text)
        return msgspec.structs.replace(item, id=identifier, text=text, place=place)

    def _rows(self, data: object, numbers: range) -> Rows:
        places = [f"{self._name}[{number}]" for number in numbers]
        return Rows(data, places, list(map(str, numbers)), self._strictly)


def only_document(
    collection: Collection, name: str, settings: ReadSettings, intake: Intake | None = None
) -> Document:
    return Documents(collection, name, settings).only(intake or Intake())


def _reading_of(entry: Entry, settings: str) -> tuple[str, str] | None:
    """None for what cannot be read twice."""
    is_lost = isinstance(entry, Skipped | InputFile) and not entry.status
    return None if is_lost else (entry.name, settings)


def _items(collection: Any) -> Any:
    """A list, or an Arrow chunked array."""
    if isinstance(collection, str | os.PathLike | Document | Files):
        return [collection]
    if isinstance(collection, Mapping):
        return [_named_text(key, text) for key, text in collection.items()]
    if hasattr(collection, "__arrow_c_stream__") or hasattr(collection, "__arrow_c_array__"):
        return _arrow_items(collection)
    if isinstance(collection, Iterable) and not isinstance(collection, bytes):
        return list(collection)
    raise InputError(_not_documents(collection))


def _warn_of_paths(items: list[Any], name: str) -> None:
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


def _not_documents(value: object) -> str:
    return (
        f"Cannot read documents from a value of type {type(value).__name__}. "
        "Pass strings, paths, a mapping of id to text, or a table."
    )
