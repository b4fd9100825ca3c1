"""Where a job's parts are: in memory for as long as they fit, and otherwise in a folder."""

import threading
from collections.abc import Callable, Iterable
from typing import Protocol

from retold.runtime.folder import Folder
from retold.runtime.parts import Contents, Part

_MOVED = "moved"
"""An empty part, which records that all parts have been moved from memory to the folder."""
_BYTES_PER_ITEM = 80
"""The estimated size of one item of a Python list, such as the list of a segment's places."""


class Workspace(Protocol):
    """A store of parts by name. It is all that a stage sees of where it runs."""

    def __contains__(self, name: str) -> bool: ...

    def __getitem__(self, name: str) -> Part: ...

    def write(self, name: str, contents: Contents) -> None:
        """Stores a part, which appears whole or not at all."""

    def discard(self, names: Iterable[str]) -> None:
        """Empties parts that no stage will read again. They still mark their tasks as finished."""


class Memory:
    """A `Workspace` in memory. Past `limit` bytes it spills to a folder, and then forwards to
    it."""

    def __init__(self, limit: float, open_folder: Callable[[], Folder]) -> None:
        self._free, self._open_folder = limit, open_folder
        self._parts: dict[str, Part] = {}
        self._folder: Folder | None = None
        self._lock = threading.Lock()

    def __contains__(self, name: str) -> bool:
        return name in self._parts or bool(self._folder and name in self._folder)

    def __getitem__(self, name: str) -> Part:
        return self._parts.get(name) or (self._folder or self._parts)[name]

    def write(self, name: str, contents: Contents) -> None:
        with self._lock:
            if not self._folder:
                self._free += _size(self._parts.get(name)) - _size(part := Part(contents))
                self._parts[name] = part
                if self._free < 0:
                    self._move_to(self._open_folder())
                return
        self._folder.write(name, contents)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self.write(name, {})

    def _move_to(self, folder: Folder) -> None:
        """Moves all parts to `folder`, which an earlier run of the same job may have used.

        If that run finished its move, its parts are kept, since it may have come further. If it
        died while moving, it left gaps, and the folder is cleared.
        """
        self._folder = folder
        if _MOVED not in folder:
            folder.clear()
        for name in list(self._parts):
            if name not in folder:
                folder.write(name, self._parts[name].contents)
            del self._parts[name]
        folder.write(_MOVED, {})


def _size(part: Part | None) -> int:
    """An estimate of the bytes that a part takes in memory."""
    values = part.contents.values() if part else ()
    return sum(
        _BYTES_PER_ITEM * len(value) if isinstance(value, list) else getattr(value, "nbytes", 0)
        for value in values
    )
