"""Changes an index. One writer works at a time, and each change is all or nothing.

1. New segments are written and synced. Nothing refers to them yet.
2. One transaction in the catalogue lists them. That is the commit.
3. The catalogue's checksum file is written again, and files that are not listed are deleted.

A segment that loses documents is written again without them, as part of the same change. A merge is
a change of its own, which follows the one that called for it.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from filelock import FileLock, Timeout
from msgspec.structs import replace

from retold.index import merging
from retold.index.catalogue import (
    CATALOGUE,
    ListedSegment,
    Manifest,
    Move,
    Row,
    committing,
    reading,
)
from retold.index.catalogue_checksum import (
    CHECKSUM_FILE,
    check_catalogue,
    read_checksum_file,
    write_checksum_file,
)
from retold.index.files import sync_folder
from retold.index.folder import DISPOSABLE, LOCK, Folder, Snapshot
from retold.index.removal import write_without
from retold.index.segment import digest_of, write_segment
from retold.meaning.model import Model
from retold.model.document import Document
from retold.model.errors import (
    ConflictError,
    DamagedError,
    InputError,
    OutputError,
    RetoldError,
)
from retold.model.problems import Option, advice
from retold.readers.stored import ids_without_passwords, record_of
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers

_QUIET_WAIT_SECONDS = 2
_log = logging.getLogger("retold")

# Positions are 32-bit, and a character can become three letters.
MOST_CHARACTERS = 2**31 // 3


@dataclass
class Outcome:
    """The ids of the documents that `Writer.add` was given, by what became of them."""

    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    wordless: list[str] = field(default_factory=list)


@dataclass
class _Change:
    """What one commit will do: list new `segments` and `rows`, and drop `retired` segments."""

    segments: list[ListedSegment] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    removed: list[Row] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    retired: Sequence[ListedSegment] = ()
    replaces_all: bool = False
    """Whether `rows` replace all the rows of the catalogue."""


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """Holds the writer's lock, after waiting for any other writer.

    The system releases the lock of one that was killed.
    """
    folder.holds_index()  # refuses a foreign folder before anything is put in it
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.path / LOCK)
        try:
            lock.acquire(_QUIET_WAIT_SECONDS)
        except Timeout:
            _log.info("Waiting for another writer of %s.", folder.path)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise OutputError(
            f"{folder.path}: cannot write: {error.strerror or error}. The index is as it was."
        ) from None


class Writer:
    """Adds, removes and rebuilds. Use it only within `locked`.

    A new index starts from a snapshot of generation 0.
    """

    def __init__(
        self,
        folder: Folder,
        snapshot: Snapshot,
        workers: Workers,
        model: Callable[[], Model | None],
    ) -> None:
        """`model` is called only when there is text to index."""
        self._folder, self._snapshot, self._workers, self._model = folder, snapshot, workers, model

    def add(self, documents: Iterable[Document], replacing: bool) -> Outcome:
        self._check()
        self.upgrade()
        outcome = Outcome()
        with (
            self._changing() as change,
            closing(self._new_among(documents, replacing, change, outcome)) as new,
        ):
            self._write(new if self._snapshot.manifest.generation else documents, change)
        replaced = set(outcome.replaced)
        outcome.added = [row.id for row in change.rows if row.id not in replaced]
        outcome.wordless = [row.id for row in change.rows if not row.words]
        self._merge()
        return outcome

    def remove(self, identifiers: Iterable[str]) -> None:
        self._check()
        self.upgrade()
        with self._changing() as change, reading(self._folder.path) as catalogue:
            for identifier in dict.fromkeys(identifiers):
                change.removed.append(catalogue.get(identifier))
        self._merge()

    def upgrade(self) -> None:
        """Rebuilds the index if it is outdated."""
        if self._snapshot.is_outdated:
            _log.info("%s is from another release, so it is rebuilt once.", self._folder.path)
            self.rebuild()

    def rebuild(self) -> None:
        """Indexes all stored texts again.

        Only they, the manifest and the settings must be intact.
        """
        if (self._folder.path / CHECKSUM_FILE).exists():
            with reading(self._folder.path) as catalogue:
                # An old catalogue would have newer segments deleted.
                check_catalogue(catalogue, contents_too=False)
        # A commit waits for readers. A new file in the catalogue's place would not.
        with self._changing(new_catalogue=not self._has_whole_catalogue()) as change:
            change.retired, change.replaces_all = self._snapshot.manifest.segments, True
            self._write(stored_documents(self._snapshot), change)

    def _has_whole_catalogue(self) -> bool:
        try:
            with reading(self._folder.path) as catalogue:
                expected = catalogue.manifest().generation, catalogue.checksum()
            return read_checksum_file(self._folder.path) == expected
        except DamagedError:
            return False

    def _check(self) -> None:
        """Checks the catalogue before a change, or the new checksum would hide old damage.

        An index that does not exist yet is marked as being made.
        """
        if self._snapshot.manifest.generation:
            with reading(self._folder.path) as catalogue:
                check_catalogue(catalogue)
        else:
            write_checksum_file(self._folder.path, 0, 0)

    def _new_among(
        self, documents: Iterable[Document], replacing: bool, change: _Change, outcome: Outcome
    ) -> Generator[Document, None, None]:
        """Yields the documents that need indexing, and notes the unchanged and replaced ones."""
        with reading(self._folder.path) as catalogue:
            for document in documents:
                if (row := catalogue.find(document.id)) is None:
                    yield document
                elif row.digest == digest_of(document.text) and (
                    not replacing or self._record(row) == record_of(document)
                ):
                    outcome.unchanged.append(row.id)
                elif replacing:
                    outcome.replaced.append(row.id)
                    change.removed.append(row)
                    yield document
                else:
                    raise ConflictError(
                        f"The index has another text as {row.id!r}, so nothing was added.",
                        advice(" ", Option("replace", True), " replaces it."),
                    )

    def _record(self, row: Row) -> str:
        return record_of(self._snapshot.opened[row.segment].segment.lazy_document(row.number))

    def _merge(self) -> None:
        with _only_warning("merge segments"):
            while retired := merging.next_merge(self._snapshot.manifest.segments):
                with self._changing() as change:
                    self._rewrite(retired, change)

    def _rewrite(self, retired: Sequence[ListedSegment], change: _Change) -> None:
        change.retired = retired
        segments = (self._snapshot.opened[listed.stamp.name].segment for listed in retired)
        self._write((document for segment in segments for document in segment.documents()), change)

    def _write(self, documents: Iterable[Document], change: _Change) -> None:
        config = self._snapshot.config
        for group in _segments_of(documents):
            listed, rows = write_segment(
                self._folder.path,
                group,
                config.settings,
                config.tokeniser.rules,
                self._workers,
                self._model(),
            )
            change.segments.append(listed)
            change.rows += rows

    def _rewrite_without_removed(self, change: _Change) -> None:
        """Writes each segment that loses documents again without them, unless it loses all."""
        numbers, config = defaultdict(list), self._snapshot.config
        for row in change.removed:
            numbers[row.segment].append(row.number)
        for name, gone in numbers.items():
            opened = self._snapshot.opened[name]
            change.retired = [*change.retired, opened.listed]
            if len(gone) < opened.listed.documents:
                report_progress("Removing")
                path, workers = self._folder.path, self._workers
                listed = write_without(path, opened.segment, gone, config, workers, self._model)
                change.segments.append(listed)
                change.moves.append(Move(name, listed.stamp.name, sorted(gone)))

    @contextmanager
    def _changing(self, new_catalogue: bool = False) -> Iterator[_Change]:
        """Yields a change to fill in, and commits it if the block ends without an error.

        With `new_catalogue`, a new file takes the catalogue's place.
        """
        new_catalogue |= not self._snapshot.manifest.generation
        self._delete_unlisted()
        try:
            yield (change := _Change())
            self._rewrite_without_removed(change)
            if new_catalogue or change.replaces_all or change.rows or change.retired:
                self._commit(change, new_catalogue)
        finally:
            with _only_warning("delete unused files"):
                self._delete_unlisted()

    def _commit(self, change: _Change, new_catalogue: bool) -> None:
        folder, old = self._folder.path, self._snapshot
        remaining = (listed for listed in old.manifest.segments if listed not in change.retired)
        segments = (*remaining, *change.segments)
        manifest = Manifest(old.manifest.generation + 1, old.config.tokeniser.probe, segments)
        sync_folder(folder)
        target = folder / (f"{CATALOGUE}.part" if new_catalogue else CATALOGUE)
        with committing(target) as catalogue:
            if new_catalogue:
                catalogue.set_fact("settings", old.config.settings)
            elif change.replaces_all:
                catalogue.renew(keeping_rows=False)
            catalogue.set_fact("manifest", manifest)
            catalogue.change(change.removed, change.moves, change.rows)
        if new_catalogue:
            target.replace(folder / CATALOGUE)
            sync_folder(folder)
            sync_folder(folder.absolute().parent)
        with reading(folder) as catalogue:
            self._snapshot = self._folder.snapshot_in(catalogue)
            with _only_warning("write the catalogue's checksum"):
                write_checksum_file(folder, manifest.generation, catalogue.checksum())

    def _delete_unlisted(self) -> None:
        """Deletes the segments and drafts that the catalogue does not list.

        It reads the catalogue again, because a commit that raised an error may yet have happened.
        """
        current = self._folder.snapshot()
        listed = current.opened if current else {}
        disposable = (
            path for path in self._folder.path.iterdir() if DISPOSABLE.fullmatch(path.name)
        )
        if unlisted := [path for path in disposable if path.name not in listed]:
            for path in unlisted:
                try:
                    path.unlink()
                except PermissionError:  # Windows keeps a file that a reader has mapped
                    _log.warning("%s is in use, and stays on disk until the next change.", path)
            sync_folder(self._folder.path)


def stored_documents(snapshot: Snapshot) -> Iterator[Document]:
    """Yields all documents in their order, to be indexed again. Passwords are taken out of ids."""
    segments = snapshot.segments
    ids = ids_without_passwords(name for segment in segments for name in segment.ids())
    documents = (document for segment in segments for document in segment.documents())
    return (replace(stored, id=ids.get(stored.id, stored.id)) for stored in documents)


def _segments_of(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Groups the documents into lists of at most a full segment, or of one larger document."""
    group: list[Document] = []
    characters = 0
    for document in documents:
        if len(document.text) > MOST_CHARACTERS:
            raise InputError(f"{document.place}: over the limit of {MOST_CHARACTERS:,} characters.")
        if group and characters + len(document.text) > merging.FULL_CHARACTERS:
            yield group
            group, characters = [], 0
        group.append(document)
        characters += len(document.text) + 1
    if group:
        yield group


@contextmanager
def _only_warning(task: str) -> Iterator[None]:
    """Turns an error into a warning, for work after a commit.

    The change stands, and the next writer will try that work again.
    """
    try:
        yield
    except (OSError, RetoldError) as error:
        _log.warning("Could not %s: %s", task, error)
