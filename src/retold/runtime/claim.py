"""Chooses a job's work folder, and locks it against other runs.

The folder's name is a digest of everything that determines its parts. A run that finds such a
folder resumes from it, and a run with other inputs or settings gets another name.
"""

import getpass
import hashlib
import logging
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import fsspec
import msgspec
from filelock import FileLock, Timeout

from retold.model.errors import OutputError, SettingsError
from retold.model.problems import Option
from retold.model.urls import WORK_FOLDER, Url, redacted
from retold.runtime.folder import LOCK, Folder, code_version
from retold.runtime.lease import Lease

_log = logging.getLogger("retold")


class Claim:
    """Exclusive use of one work folder, `work`, until `release`."""

    def __init__(self, work_dir: Path | Url | None, identity: object | None) -> None:
        """`identity` describes the inputs and settings.

        If it is None, the inputs cannot be recognised again, so the folder gets a random name.
        """
        self.is_resumable = work_dir is not None and identity is not None
        self._system, self._parent = file_system_of(work_dir)
        described = msgspec.json.encode([code_version(), identity], order="sorted")
        key = hashlib.blake2b(described, digest_size=8).hexdigest()
        if identity is None or not self._try_lock(key):
            self._try_lock(secrets.token_hex(8))
        self.work.delete_drafts()
        if finished := len(self.work.finished()):
            _log.info("Resuming: %s holds %s finished parts.", self.work, f"{finished:,}")
        for other in self._abandoned():
            _log.warning(
                "%s is unfinished work on other inputs or settings. It is not used: delete it, "
                "unless that job is to go on.",
                other,
            )

    def release(self, keep: bool) -> None:
        """Unlocks the folder. Unless `keep`, its parts are deleted too."""
        # The parts go first: once the folder is free, they may be another run's.
        try:
            if not keep and not self._folder_lock.is_lost():
                self.work.clear()
        finally:
            self._folder_lock.release()
        if not keep:
            self.work.remove_if_empty()

    def check(self) -> None:
        """Raises if this run has lost its lease on the folder."""
        if self._folder_lock.is_lost():
            raise OutputError(
                f"{self.work}: another run has taken over the work files, or they were deleted. "
                "Run the job again."
            )

    def _try_lock(self, key: str) -> bool:
        """Tries to lock the folder named by `key`.

        Returns False if the very same job is running, or its result is still in use.
        """
        self.work = Folder(self._system, f"{self._parent.rstrip('/')}/retold-work-{key}")
        self._folder_lock = _lock_for(self.work)
        try:
            self._system.makedirs(self.work.folder, exist_ok=True)
            return self._folder_lock.acquire()
        except Exception as error:  # each store has errors of its own
            raise self.work.unwritable(error) from None

    def _abandoned(self) -> list[Folder]:
        """The other work folders beside this one that have parts, and that no run is using."""
        abandoned = []
        with suppress(OSError):
            for path in self._system.ls(self._parent, detail=False):
                other = Folder(self._system, path.rstrip("/"))
                is_work = WORK_FOLDER.fullmatch(other.folder.rsplit("/")[-1])
                has_parts = is_work and other != self.work and other.finished()
                if has_parts and not _lock_for(other).is_held_by_another():
                    abandoned.append(other)
        return abandoned


class _Lock:
    """A file lock on a local folder, with the same methods as a `Lease`."""

    def __init__(self, work: Folder) -> None:
        self._lock = FileLock(f"{work.folder}/{LOCK}", timeout=0, thread_local=False)

    def acquire(self) -> bool:
        with suppress(Timeout):
            self._lock.acquire()
        return self._lock.is_locked

    def release(self) -> None:
        self._lock.release()

    def is_lost(self) -> bool:
        return False

    def is_held_by_another(self) -> bool:
        with suppress(Timeout), self._lock:
            return False
        return True


def _lock_for(work: Folder) -> _Lock | Lease:
    return _Lock(work) if work.is_local else Lease(work, _private_folder())


def file_system_of(work_dir: Path | Url | None) -> tuple[fsspec.AbstractFileSystem, str]:
    """The fsspec file system of `work_dir`, and its path there. None means a private folder."""
    if not isinstance(work_dir, Url):
        return fsspec.filesystem("file"), (work_dir or _private_folder()).absolute().as_posix()
    try:
        system, path = fsspec.url_to_fs(work_dir.address)
    except Exception as error:  # each store has errors of its own
        reason = redacted(str(error), work_dir.address)
        raise SettingsError(f"Cannot use work_dir = {str(work_dir)!r}: {reason}.") from None
    return system, path


def _private_folder() -> Path:
    """A temporary folder that only this user can read, since parts hold the user's texts."""
    user = os.getuid() if os.name == "posix" else getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"retold-{user}")
    with suppress(OSError):
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
        if os.name != "posix" or (status.st_uid == user and not status.st_mode & 0o077):
            return folder
    raise OutputError(
        f"{folder}: cannot make a private folder for work files. Give ", Option("work_dir"), "."
    )
