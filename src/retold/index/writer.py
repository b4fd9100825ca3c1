"""Changes an index. One writer works at a time, and each change is all or nothing.

1. New segments are written and synced. Nothing refers to them yet.
2. One transaction in the catalogue lists them. That is the commit.
3. The seal is renewed, and files that are not listed are deleted.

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
from retold.index.catalogue import CATALOGUE, Listed, Manifest, Move, Row, committing, reading
from retold.index.cutting import write_without
from retold.index.files import sync_folder
from retold.index.folder import DISPOSABLE, LOCK, Folder, Snapshot
from retold.index.seal import SEAL, check_seal, read_seal, write_seal
from retold.index.segment import digest_of, write_segment
from retold.meaning.model import Model
from retold.model.document import Document
from retold.model.errors import (
    ConflictError,
    DamagedError,
    InputError,
    OutputError,
    RetoldError,
    UnknownDocumentError,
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
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    wordless: list[str] = field(default_factory=list)


@dataclass
class _Change:
    segments: list[Listed] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    removed: list[Row] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    retired: Sequence[Listed] = ()
    afresh: bool = False
    """Whether `rows` are all that there are."""


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """Waits for any other writer. The system releases the lock of one that was killed."""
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
    """For use under the lock. A new index starts from a snapshot of generation 0."""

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
                if (row := catalogue.find(identifier)) is None:
                    raise UnknownDocumentError(identifier)
                change.removed.append(row)
        self._merge()

    def upgrade(self) -> None:
        if self._snapshot.is_outdated:
            _log.info("%s is from another release, so it is rebuilt once.", self._folder.path)
            self.rebuild()

    def rebuild(self) -> None:
        """It needs only the manifest, the settings and the stored texts to be whole."""
        if (self._folder.path / SEAL).exists():
            with reading(self._folder.path) as catalogue:
                # An old catalogue would have newer segments deleted.
                check_seal(catalogue, contents_too=False)
        # A commit waits for readers. A new file in the catalogue's place would not.
        with self._changing(new_catalogue=not self._has_whole_catalogue()) as change:
            change.retired, change.afresh = self._snapshot.manifest.segments, True
            self._write(stored_documents(self._snapshot), change)

    def _has_whole_catalogue(self) -> bool:
        try:
            with reading(self._folder.path) as catalogue:
                vouched = catalogue.manifest().generation, catalogue.checksum()
            return read_seal(self._folder.path) == vouched
        except DamagedError:
            return False

    def _check(self) -> None:
        """A new seal must not vouch for old damage."""
        if self._snapshot.manifest.generation:
            with reading(self._folder.path) as catalogue:
                check_seal(catalogue)
        else:
            write_seal(self._folder.path, 0, 0)

    def _new_among(
        self, documents: Iterable[Document], replacing: bool, change: _Change, outcome: Outcome
    ) -> Generator[Document, None, None]:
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

    def _rewrite(self, retired: Sequence[Listed], change: _Change) -> None:
        change.retired = retired
        segments = (self._snapshot.opened[listed.stamp.name].segment for listed in retired)
        self._write((document for segment in segments for document in segment.documents()), change)

    def _write(self, documents: Iterable[Document], change: _Change) -> None:
        purpose = self._snapshot.purpose
        for group in _segments_of(documents):
            listed, rows = write_segment(
                self._folder.path,
                group,
                purpose.settings,
                purpose.tokeniser.rules,
                self._workers,
                self._model(),
            )
            change.segments.append(listed)
            change.rows += rows

    def _cut(self, change: _Change) -> None:
        numbers, purpose = defaultdict(list), self._snapshot.purpose
        for row in change.removed:
            numbers[row.segment].append(row.number)
        for name, gone in numbers.items():
            opened = self._snapshot.opened[name]
            change.retired = [*change.retired, opened.listed]
            if len(gone) < opened.listed.documents:
                report_progress("Removing")
                path, workers = self._folder.path, self._workers
                listed = write_without(path, opened.segment, gone, purpose, workers, self._model)
                change.segments.append(listed)
                change.moves.append(Move(name, listed.stamp.name, sorted(gone)))

    @contextmanager
    def _changing(self, new_catalogue: bool = False) -> Iterator[_Change]:
        new_catalogue |= not self._snapshot.manifest.generation
        self._delete_unlisted()
        try:
            yield (change := _Change())
            self._cut(change)
            if new_catalogue or change.afresh or change.rows or change.retired:
                self._commit(change, new_catalogue)
        finally:
            with _only_warning("delete unused files"):
                self._delete_unlisted()

    def _commit(self, change: _Change, new_catalogue: bool) -> None:
        folder, old = self._folder.path, self._snapshot
        remaining = (listed for listed in old.manifest.segments if listed not in change.retired)
        segments = (*remaining, *change.segments)
        manifest = Manifest(old.manifest.generation + 1, old.purpose.tokeniser.probe, segments)
        sync_folder(folder)
        target = folder / (f"{CATALOGUE}.part" if new_catalogue else CATALOGUE)
        with committing(target) as catalogue:
            if new_catalogue:
                catalogue.set_fact("settings", old.purpose.settings)
            elif change.afresh:
                catalogue.renew(keeping_rows=False)
            catalogue.set_fact("manifest", manifest)
            catalogue.change(change.removed, change.moves, change.rows)
        if new_catalogue:
            target.replace(folder / CATALOGUE)
            sync_folder(folder)
            sync_folder(folder.absolute().parent)
        with reading(folder) as catalogue:
            self._snapshot = self._folder.snapshot_in(catalogue)
            with _only_warning("renew the seal"):
                write_seal(folder, manifest.generation, catalogue.checksum())

    def _delete_unlisted(self) -> None:
        """Asks the catalogue, because a commit that raised an error may yet have happened."""
        current = self._folder.snapshot()
        listed = current.opened if current else {}
        own = (path for path in self._folder.path.iterdir() if DISPOSABLE.fullmatch(path.name))
        if unlisted := [path for path in own if path.name not in listed]:
            for path in unlisted:
                try:
                    path.unlink()
                except PermissionError:  # Windows keeps a file that a reader has mapped
                    _log.warning("%s is in use, and stays on disk until the next change.", path)
            sync_folder(self._folder.path)


def stored_documents(snapshot: Snapshot) -> Iterator[Document]:
    """In their order, and as they would be stored now."""
    segments = snapshot.segments
    ids = ids_without_passwords(name for segment in segments for name in segment.ids())
    documents = (document for segment in segments for document in segment.documents())
    return (replace(own, id=ids.get(own.id, own.id)) for own in documents)


def _segments_of(documents: Iterable[Document]) -> Iterator[list[Document]]:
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
    """For work after a commit: the change stands, and the next writer will try again."""
    try:
        yield
    except (OSError, RetoldError) as error:
        _log.warning("Could not %s: %s", task, error)
