"""Where each picture of a job is, and how to read it once more."""

import hashlib
import io
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

from retold.model.errors import InputError
from retold.readers.document import ReadSettings, Skipped, UnreadableError
from retold.readers.files import Entry, Files
from retold.readers.images import Frame, frames
from retold.readers.paths import InputFile
from retold.readers.rows import well_formed


@dataclass(frozen=True)
class Source:
    id: str
    content: bytes | tuple[Files, Entry]
    must_be_readable: bool

    @property
    def suffix(self) -> str:
        return PurePath(self.id).suffix.lower()

    @cached_property
    def place(self) -> str | None:
        """The same for one file, by whichever path it was reached. Bytes have none."""
        if isinstance(self.content, bytes):
            return None
        files, entry = self.content
        if isinstance(entry, InputFile):
            return os.path.realpath(files.folder / entry.path)
        return entry.name

    @property
    def is_link(self) -> bool:
        if isinstance(self.content, bytes):
            return False
        files, entry = self.content
        return isinstance(entry, InputFile) and (files.folder / entry.path).is_symlink()

    def frames(self, side: int, most_megapixels: int) -> Generator[Frame]:
        with self.opened() as file:
            yield from frames(file, self.suffix, side, most_megapixels)

    def digest(self) -> bytes:
        with self.opened() as file:
            return hashlib.sha256(file.read()).digest()

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """As a file that can seek."""
        try:
            with self._stream() as stream:
                yield stream if stream.seekable() else io.BytesIO(stream.read())
        except OSError as error:
            raise UnreadableError(error.strerror or str(error)) from None

    def _stream(self) -> AbstractContextManager[IO[bytes]]:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        files, entry = self.content
        if isinstance(entry, Skipped):
            raise UnreadableError(entry.reason)
        return files.open(entry)


def sources_of(pictures: Any, name: str) -> list[Source]:
    is_one = isinstance(pictures, str | bytes | os.PathLike | Files) or not isinstance(
        pictures, Iterable
    )
    items = [pictures] if is_one else pictures
    sources = []
    for key, item in items.items() if isinstance(items, Mapping) else enumerate(items):
        if isinstance(item, bytes):
            sources.append(Source(well_formed(str(key)), item, True))
        elif isinstance(item, os.PathLike | Files):
            files = item if isinstance(item, Files) else Files((Path(item),), ReadSettings())
            for entry in files.entries():
                is_keyed = entry.named_directly and isinstance(items, Mapping)
                own = well_formed(str(key)) if is_keyed else entry.name
                sources.append(Source(own, (files, entry), entry.named_directly))
        else:
            raise InputError(f"{name}: a picture is a Path or bytes, not {type(item).__name__}.")
    return sources
