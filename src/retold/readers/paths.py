"""Expands a path argument into the files that it stands for."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from retold.errors import InputError
from retold.readers.document import Skipped

STANDARD_INPUT = Path("-")


class InputFile(NamedTuple):
    path: Path
    named_directly: bool
    """If so, it must be readable. One that was only found in a folder may be skipped."""

    @property
    def name(self) -> str:
        # A file's name need not be valid Unicode, but an id must.
        return os.fsencode(self.path).decode("utf-8", "backslashreplace")

    @property
    def file_name(self) -> str:
        return self.path.name


def expand(path: Path) -> list[InputFile | Skipped]:
    if path == STANDARD_INPUT:
        return [InputFile(path, named_directly=True)]
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path's, these tests never raise
        found = list(_walk(path, frozenset()))
        if not found:
            raise InputError(f"{path}: the folder holds no files (hidden ones are left out).")
        return found
    if os.path.lexists(path):
        return [InputFile(path, named_directly=True)]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no such file or folder.")
    # A pattern such as `**` matches both a folder and the files in it.
    return list(dict.fromkeys(entry for match in matches for entry in _walk(match, frozenset())))


def _walk(path: Path, ancestors: frozenset[Path]) -> Iterator[InputFile | Skipped]:
    try:
        if path.is_file():
            yield InputFile(path, named_directly=False)
        elif not path.is_dir():
            yield Skipped(str(path), "a broken link or a special file")
        elif (real := path.resolve()) in ancestors:
            yield Skipped(str(path), "a link back to a folder above it")
        else:
            for child in sorted(path.iterdir()):
                if not child.name.startswith("."):
                    yield from _walk(child, ancestors | {real})
    except OSError as error:
        yield Skipped(str(path), error.strerror or str(error))
