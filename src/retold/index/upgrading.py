"""Brings an index up to date on first use, after a change of its format or of the word rules.

It is rebuilt in place from its stored texts. Where that cannot be written, readers get a rebuilt
copy in a temporary folder, which lasts until the index changes or the process ends.
"""

import logging
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retold.index.catalogue import CATALOGUE, Catalogue, Manifest, reading
from retold.index.catalogue_checksum import CHECKSUM_FILE
from retold.index.folder import Folder, Snapshot
from retold.model.errors import OutputError
from retold.runtime.exiting import clean_ups

if TYPE_CHECKING:
    from retold.index.writer import Writer

_PREFIX, _OWNER = "retold-index-", ".owner.lock"


class Copy(NamedTuple):
    """A rebuilt, temporary copy of an index that cannot be written."""

    checksums: tuple[int, int]
    """The checksums of the commit that it was made from."""
    folder: Folder


Writing = Callable[[Folder, Snapshot], "Writer"]
copies: dict[Path, Copy] = {}
"""This process's copies, by the resolved path of their index."""
_copying = threading.Lock()
_log = logging.getLogger("retold")


@contextmanager
def up_to_date(
    folder: Folder, writer: Writing, searching: bool
) -> Iterator[tuple[Snapshot, Catalogue]]:
    """Yields the latest commit with its open catalogue, after rebuilding the index if need be.

    Testing the word rules is slow, so that is done only for `searching`, where it matters.
    """
    with reading(folder.path) as catalogue:
        snapshot = folder.snapshot_in(catalogue)
        if not (snapshot.is_outdated if searching else snapshot.has_old_format):
            if copies and searching:
                copies.pop(folder.path.resolve(), None)
            yield snapshot, catalogue
            return
    folder = _upgraded(folder, snapshot, writer)
    with reading(folder.path) as catalogue:
        yield folder.snapshot_in(catalogue), catalogue


def _upgraded(folder: Folder, snapshot: Snapshot, writer: Writing) -> Folder:
    """Rebuilds the index, and returns the folder to read: its own, or that of a temporary copy."""
    from retold.index.writer import locked

    path = folder.path.resolve()
    if copy := _known_copy(path, snapshot):
        return copy
    try:
        with locked(folder):
            writer(folder, folder.snapshot() or snapshot).upgrade()
    except OutputError as error:
        with _copying:
            if not (copy := _known_copy(path, snapshot)):
                # As text: a kept log record would hold the traceback, and through it the copy.
                _log.info("%s This run rebuilds a temporary copy of it instead.", str(error))
                copy = _copy_of(snapshot, writer)
                copies[path] = Copy(snapshot.checksums, copy)
        return copy
    return folder


def _known_copy(path: Path, snapshot: Snapshot) -> Folder | None:
    """Returns the copy of this commit, if it is still there.

    A system may clear its temporary folder while a server runs.
    """
    copy = copies.get(path)
    if copy and copy.checksums == snapshot.checksums and (copy.folder.path / CATALOGUE).exists():
        return copy.folder
    return None


def _copy_of(snapshot: Snapshot, writer: Writing) -> Folder:
    from retold.index.writer import locked, stored_documents

    try:
        folder = _temporary_folder()
    except OSError as error:
        raise OutputError(f"The index must be rebuilt, and there is no room: {error}.") from None
    with locked(folder):
        unmade = Snapshot(snapshot.config, Manifest(0, 0, ()), {})
        writer(folder, unmade).add(stored_documents(snapshot), replacing=False)
    return folder


def _temporary_folder() -> Folder:
    """Makes a folder that is deleted along with the returned object.

    It first deletes those that killed processes left behind, whose locks are free.
    """
    from filelock import FileLock

    # A copy has a checksum file only once its owner holds the lock.
    for checksum_file in list(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{CHECKSUM_FILE}")):
        if (owner := checksum_file.with_name(_OWNER)).exists():
            with suppress(OSError), FileLock(owner, timeout=0):
                shutil.rmtree(checksum_file.parent)
    folder = Folder(Path(tempfile.mkdtemp(prefix=_PREFIX)))
    lock = FileLock(folder.path / _OWNER, thread_local=False)
    lock.acquire()
    clean_ups.append(weakref.finalize(folder, _delete, folder.path, lock.release))
    return folder


def _delete(path: Path, release: Callable[[], None]) -> None:
    release()
    shutil.rmtree(path, ignore_errors=True)
