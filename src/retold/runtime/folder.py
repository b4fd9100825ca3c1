"""Keeps one job's parts as files in a work folder, which may be local or on any fsspec store.

A part is written as a draft and then renamed, so it appears whole or not at all. That it exists
therefore shows that its task is finished, and a resumed job needs no other record.
"""

import errno
import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from retold.model.errors import OutputError
from retold.model.problems import Option
from retold.model.urls import public_name, redacted
from retold.runtime.parts import Contents, FilePart, Part, write_part
from retold.runtime.workers import Workers
from retold.version import __version__

_WORK_FILE = re.compile(r"([a-z]+(?:-[a-z\d]+)*)\.(part|[\da-f]{12}\.draft)")
_CLEARING_PASSES = 3
_DISCARD_WORKERS = Workers(4)
"""Parts are discarded in threads, since the system takes a while to free a large file."""
LOCK = "lock"


@cache
def code_version() -> str:
    """The version plus a digest of the source, since any edit could change what stages write."""
    digest = hashlib.blake2b(digest_size=6)
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return f"{__version__}-{digest.hexdigest()}"


@dataclass(frozen=True)
class Folder:
    """A `Workspace` whose parts are files."""

    system: Any
    """An fsspec file system."""
    folder: str

    def __str__(self) -> str:
        return self.folder if self.is_local else public_name(self._url)

    @property
    def is_local(self) -> bool:
        return bool(getattr(self.system, "local_file", False))

    def __contains__(self, name: str) -> bool:
        return self.has_file(f"{name}.part")

    def __getitem__(self, name: str) -> Part:
        return FilePart(self.system, self._path(name))

    def has_file(self, file: str) -> bool:
        self.system.invalidate_cache()
        return bool(self.system.exists(f"{self.folder}/{file}"))

    def files(self) -> list[str]:
        self.system.invalidate_cache()
        return [path.rsplit("/")[-1] for path in self.system.ls(self.folder, detail=False)]

    def write(self, name: str, contents: Contents) -> None:
        self._publish(self._draft(name, contents), name)

    def unwritable(self, error: Exception) -> OutputError:
        """The error to show the user when writing here has failed with `error`."""
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room and run the job again, or name" if is_full else "Name"
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return OutputError(
            f"{self}: cannot write work files: {redacted(reason, self._url)}. {remedy} another ",
            Option("work_dir"),
            ".",
        )

    def finished(self) -> set[str]:
        """The names of the parts that are complete."""
        return {found[1] for found in self._work_files() if found[2] == "part"}

    def discard(self, names: Iterable[str]) -> None:
        """Replaces parts by empty ones, which still show that their tasks are finished."""
        _DISCARD_WORKERS.map(lambda name: self.write(name, {}), names)

    def delete_drafts(self) -> None:
        for found in self._work_files():
            if found[2] != "part":
                self._delete(found[0])

    def clear(self) -> None:
        """Deletes all parts and drafts, and leaves any file that is not retold's."""
        for _ in range(_CLEARING_PASSES):  # a task that was still running may have added a part
            for found in self._work_files():
                self._delete(found[0])

    def remove_if_empty(self) -> None:
        with suppress(OSError):
            if LOCK in (files := self.files()) and not any(map(_WORK_FILE.fullmatch, files)):
                self._delete(LOCK)
            self.system.rmdir(self.folder)

    @property
    def _url(self) -> str:
        return str(self.system.unstrip_protocol(self.folder))

    def _draft(self, name: str, contents: Contents) -> str:
        """Writes a part under a temporary name, and returns that path."""
        draft = f"{self.folder}/{name}.{secrets.token_hex(6)}.draft"
        with self._dropped_on_error(draft), self.system.open(draft, "wb") as file:
            write_part(file, contents)
        return draft

    def _publish(self, draft: str, name: str) -> None:
        """Syncs a draft to disk, and renames it to the part's name."""
        with self._dropped_on_error(draft):
            if self.is_local:
                with Path(draft).open("r+b") as file:
                    os.fsync(file.fileno())
            self.system.mv(draft, self._path(name))

    @contextmanager
    def _dropped_on_error(self, draft: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):
                self.system.rm_file(draft)
            raise self.unwritable(error) from None

    def _work_files(self) -> list[re.Match[str]]:
        """The parts and drafts here. In each match, group 1 is the name and group 2 the suffix."""
        try:
            return list(filter(None, map(_WORK_FILE.fullmatch, self.files())))
        except OSError:
            return []

    def _delete(self, file: str) -> None:
        with suppress(OSError):
            self.system.rm_file(f"{self.folder}/{file}")

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name}.part"


@dataclass(frozen=True)
class WriteBehind(Folder):
    """A folder for one task, which syncs and renames its parts in a background thread.

    So the task does not wait for the disk. Its parts appear later, in the order of writing.
    """

    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _published: list[Future[None]] = field(default_factory=list)

    def write(self, name: str, contents: Contents) -> None:
        draft, earlier = self._draft(name, contents), self._published[-1:]

        def publish() -> None:
            # If an earlier part failed, this one must not appear: it would mark the task as
            # finished.
            for part in earlier:
                part.result()
            self._publish(draft, name)

        self._published.append(self._thread.submit(publish))

    def wait(self) -> None:
        """Waits until all parts have appeared, and raises the first failure."""
        self._thread.shutdown()
        for part in self._published:
            part.result()
