"""Where a job's parts are: in memory for as long as they fit, and otherwise in a folder."""

import threading
from collections.abc import Callable, Iterable
from typing import Protocol

from retold.runtime.folder import Folder
from retold.runtime.parts import Contents, Part

_MOVED = "moved"
_BYTES_AN_ITEM = 80
"""Of a list, such as that of a segment's places."""


class Workspace(Protocol):
    """All that a stage sees of where it runs."""

    def __contains__(self, name: str) -> bool: ...

    def __getitem__(self, name: str) -> Part: ...

    def write(self, name: str, contents: Contents) -> None:
        """The part appears whole or not at all."""

    def discard(self, names: Iterable[str]) -> None:
        """Frees parts that no stage will read again. They stay as marks of finished work."""


class Memory:
    """Past `limit` bytes, it moves its parts to a folder, and from then on stands for that."""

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
        """An earlier run may have come further. One that died in this move has left gaps."""
        self._folder = folder
        if _MOVED not in folder:
            folder.clear()
        for name in list(self._parts):
            if name not in folder:
                folder.write(name, self._parts[name].contents)
            del self._parts[name]
        folder.write(_MOVED, {})


def _size(part: Part | None) -> int:
    values = part.contents.values() if part else ()
    return sum(
        _BYTES_AN_ITEM * len(value) if isinstance(value, list) else getattr(value, "nbytes", 0)
        for value in values
    )
