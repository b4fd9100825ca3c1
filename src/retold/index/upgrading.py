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
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retold.errors import OutputError
from retold.index.catalogue import Catalogue, Manifest, reading
from retold.index.folder import Folder, Snapshot

if TYPE_CHECKING:
    from retold.execution.workers import Workers


class Copy(NamedTuple):
    checksums: tuple[int, int]
    """Of the commit that it was made from."""
    folder: Folder


copies: dict[Path, Copy] = {}
"""By the resolved path of the index."""
_copying = threading.Lock()
_log = logging.getLogger("retold")


@contextmanager
def up_to_date(
    folder: Folder, workers: Callable[[], "Workers"], searching: bool
) -> Iterator[tuple[Snapshot, Catalogue]]:
    """The latest commit. Trying the word rules is slow, and matters only for `searching`."""
    with reading(folder.path) as catalogue:
        snapshot = folder.snapshot_in(catalogue)
        if not (snapshot.is_outdated if searching else snapshot.has_old_format):
            if copies and searching:
                copies.pop(folder.path.resolve(), None)
            yield snapshot, catalogue
            return
    folder = _upgraded(folder, snapshot, workers())
    with reading(folder.path) as catalogue:
        yield folder.snapshot_in(catalogue), catalogue


def _upgraded(folder: Folder, snapshot: Snapshot, workers: "Workers") -> Folder:
    from retold.index.writer import Writer, locked

    path = folder.path.resolve()
    if (copy := copies.get(path)) and copy.checksums == snapshot.checksums:
        return copy.folder
    try:
        with locked(folder):
            Writer(folder, folder.snapshot() or snapshot, workers).upgrade()
    except OutputError as error:
        with _copying:
            if not (copy := copies.get(path)) or copy.checksums != snapshot.checksums:
                _log.info("%s This run rebuilds a temporary copy of it instead.", error)
                copy = copies[path] = Copy(snapshot.checksums, _copy_of(snapshot, workers))
        return copy.folder
    return folder


def _copy_of(snapshot: Snapshot, workers: "Workers") -> Folder:
    from retold.index.writer import Writer, locked, stored_documents

    try:
        folder = Folder(Path(tempfile.mkdtemp(prefix="retold-index-")))
    except OSError as error:
        raise OutputError(f"The index must be rebuilt, and there is no room: {error}.") from None
    weakref.finalize(folder, shutil.rmtree, folder.path, ignore_errors=True)
    with locked(folder):
        unmade = Snapshot(snapshot.purpose, Manifest(0, 0, ()), {})
        Writer(folder, unmade, workers).add(stored_documents(snapshot), replacing=False)
    return folder
