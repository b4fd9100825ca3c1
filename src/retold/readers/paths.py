"""Expands a path argument into the files that it stands for."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from retold.model.errors import InputError
from retold.model.urls import WORK_FOLDER
from retold.readers.document import Skipped

STANDARD_INPUT = Path("-")
# Matches the names that are left out of a folder. Windows hides Thumbs.db and desktop.ini by an
# attribute that a copy loses. "~$" marks an open Office file. The rest is what macOS adds to an
# archive, and what Spark and Hadoop add to a table's folder.
HIDDEN = re.compile(
    r"\.|~\$|(?i:thumbs\.db|desktop\.ini)$|__MACOSX$"
    r"|_(?:SUCCESS|temporary|(?:common_|spark_)?metadata|(?:committed|started)_\d+)$"
)
CATALOGUE = "catalogue.sqlite"
"""The file that makes a folder an index."""


class InputFile(NamedTuple):
    path: Path
    named_directly: bool
    """Whether the user named this very file. Then it must be readable, and is not skipped."""
    argument: Path
    """The file, folder or pattern that led to it."""

    @property
    def name(self) -> str:
        return as_id(self.path)

    @property
    def short_name(self) -> str:
        """Its path, starting at the argument's last component or at its first wildcard."""
        parts, given = self.path.parts, self.argument.parts
        if parts[: len(given)] != given:
            kept = parts[list(map(glob.has_magic, given)).index(True) :]
        else:
            kept = Path(os.path.abspath(self.argument)).name, *parts[len(given) :]  # noqa: PTH100
        return as_id("/".join(filter(None, kept)))

    @property
    def file_name(self) -> str:
        return self.path.name

    @property
    def status(self) -> tuple[int, str] | None:
        """Its size, and a string that changes when it does. None for a pipe or a missing file."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        if self.path == STANDARD_INPUT or not stat.S_ISREG(status.st_mode):
            return None
        # A name such as /dev/stdin means another file in another process.
        if self.path.absolute().parts[1] in ("dev", "proc") and self.path.resolve() != self.path:
            return None
        return status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"


def is_index(folder: Path) -> bool:
    return os.path.exists(folder / CATALOGUE)  # noqa: PTH110 - unlike Path's, it never raises


def expand(path: Path) -> list[InputFile | Skipped]:
    """List the files that a file name, folder or glob pattern stands for, in sorted order."""
    if path == STANDARD_INPUT:
        return [InputFile(path, True, path)]
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path's, these tests never raise
        found = list(_walk(path, path, frozenset()))
        if not found:
            raise InputError(f"{path}: the folder holds no files (hidden ones are left out).")
        return found
    if os.path.lexists(path):
        return [InputFile(path, True, path)]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no such file or folder.")
    # A pattern such as `**` matches both a folder and the files in it.
    walked = (entry for match in matches for entry in _walk(match, path, frozenset()))
    return list(dict.fromkeys(walked))


def as_id(path: Path | str) -> str:
    """Return a path as valid Unicode, which an id must be. Invalid bytes become escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _walk(path: Path, argument: Path, ancestors: frozenset[Path]) -> Iterator[InputFile | Skipped]:
    """Yield the files at or under `path`. `ancestors` are the folders above, to detect loops."""
    try:
        if path.is_file():
            yield InputFile(path, False, argument)
        elif not path.is_dir():
            yield Skipped(str(path), "a broken link or a special file")
        elif WORK_FOLDER.fullmatch(path.name):
            return
        elif is_index(path):
            yield Skipped(str(path), "an index, which align and dedup read if it is named itself")
        elif (real := path.resolve()) in ancestors:
            yield Skipped(str(path), "a link back to a folder above it")
        else:
            children = sorted(path.iterdir())
            if is_maildir := {"cur", "new", "tmp"} <= {child.name for child in children}:
                # In a Maildir, tmp holds mail that is still being delivered, and the files at the
                # top level are the server's.
                children = [child for child in children if child.is_dir() and child.name != "tmp"]
            for child in children:
                # A Maildir's subfolders have names such as .Junk, but are not hidden.
                if not HIDDEN.match(child.name) or (is_maildir and (child / "cur").is_dir()):
                    yield from _walk(child, argument, ancestors | {real})
    except OSError as error:
        yield Skipped(str(path), error.strerror or str(error))
