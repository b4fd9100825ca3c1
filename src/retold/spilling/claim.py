"""Chooses a job's workspace, and holds it against other runs.

Its name is a digest of all that decides its parts. A run that finds such a folder goes on with
it, and a run with other inputs or settings cannot come upon it.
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

from retold.errors import OutputError, SettingsError
from retold.execution.kernel import fingerprint
from retold.readers.paths import WORK_FOLDER
from retold.readers.remote import Url
from retold.spilling.workspace import LOCK, Workspace
from retold.version import __version__

_log = logging.getLogger("retold")


def code_version() -> str:
    """Differs between any two builds whose stages could write different parts."""
    package = Path(__file__).parents[1]
    jobs = (fingerprint(package / job / "spilled/stages.py") for job in ("passages", "duplicates"))
    return "-".join([__version__, *jobs])


class Claim:
    def __init__(self, work_dir: Path | Url | None, identity: object | None) -> None:
        """Without an `identity`, the inputs cannot be recognised again."""
        self.is_worth_keeping = work_dir is not None and identity is not None
        self._system, self._parent = file_system_of(work_dir)
        described = msgspec.json.encode([code_version(), identity], order="sorted")
        key = hashlib.blake2b(described, digest_size=8).hexdigest()
        if identity is None or not self._take(key):
            self._take(secrets.token_hex(8))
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
        if self._lock:
            self._lock.release()
        if not keep:
            self.work.remove()

    def _take(self, key: str) -> bool:
        """Fails if the very same job is running, or its result is still in use."""
        self.work = Workspace(self._system, f"{self._parent.rstrip('/')}/retold-work-{key}")
        self._lock = _lock_of(self.work) if self.work.is_local else None
        try:
            self._system.makedirs(self.work.folder, exist_ok=True)
            if self._lock:
                self._lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise self.work.unwritable(error) from None
        return True

    def _abandoned(self) -> list[Workspace]:
        abandoned = []
        with suppress(OSError):
            for path in self._system.ls(self._parent, detail=False):
                other = Workspace(self._system, path.rstrip("/"))
                if WORK_FOLDER.fullmatch(other.folder.rsplit("/")[-1]) and other != self.work:
                    with suppress(Timeout):
                        if other.is_local:
                            with _lock_of(other):
                                pass
                        abandoned.append(other)
        return abandoned


def _lock_of(work: Workspace) -> FileLock:
    return FileLock(f"{work.folder}/{LOCK}", timeout=0, thread_local=False)


def file_system_of(work_dir: Path | Url | None) -> tuple[fsspec.AbstractFileSystem, str]:
    if not isinstance(work_dir, Url):
        return fsspec.filesystem("file"), (work_dir or _private_folder()).absolute().as_posix()
    try:
        system, path = fsspec.url_to_fs(work_dir.address)
    except (ImportError, ValueError, OSError) as error:
        raise SettingsError(f"Cannot use work_dir = {work_dir.address!r}: {error}.") from None
    return system, path


def _private_folder() -> Path:
    """The temporary folder is everybody's, and parts hold the user's texts."""
    user = os.getuid() if os.name == "posix" else getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"retold-{user}")
    with suppress(OSError):
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
        if os.name != "posix" or (status.st_uid == user and not status.st_mode & 0o077):
            return folder
    raise OutputError(f"{folder}: cannot make a private folder for work files. Give --work-dir.")
