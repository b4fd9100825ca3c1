"""Lists the pictures of a job, each with a way to open it again."""

import hashlib
import io
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from retold.model.errors import InputError
from retold.readers.document import ReadSettings, Skipped, UnreadableError
from retold.readers.files import Entry, Files
from retold.readers.images import Frame, frames
from retold.readers.paths import InputFile
from retold.readers.rows import well_formed


@dataclass(frozen=True, eq=False)
class Source:
    id: str
    stream: Callable[[], AbstractContextManager[IO[bytes]]]
    must_be_readable: bool
    place: str | None = None
    """Identifies the file, by whichever path it was reached. None for a picture given as bytes."""
    is_link: bool = False

    @property
    def suffix(self) -> str:
        return PurePath(self.id).suffix.lower()

    def frames(self, side: int, most_megapixels: int) -> Generator[Frame]:
        with self.opened() as file:
            yield from frames(file, self.suffix, side, most_megapixels)

    def digest(self) -> bytes:
        with self.opened() as file:
            return hashlib.sha256(file.read()).digest()

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Opens the picture as a file that can seek."""
        try:
            with self.stream() as stream:
                yield stream if stream.seekable() else io.BytesIO(stream.read())
        except OSError as error:
            raise UnreadableError(error.strerror or str(error)) from None


def sources_of(pictures: object, name: str) -> list[Source]:
    """Returns a source for each picture in an argument. `name` is that argument's, for errors."""
    is_one = isinstance(pictures, str | bytes | os.PathLike | Files)
    items = pictures if isinstance(pictures, Iterable) and not is_one else [pictures]
    sources = []
    for key, item in items.items() if isinstance(items, Mapping) else enumerate(items):
        if isinstance(item, bytes):
            sources.append(Source(well_formed(str(key)), partial(io.BytesIO, item), True))
        elif isinstance(item, os.PathLike | Files):
            files = item if isinstance(item, Files) else Files((Path(item),), ReadSettings())
            for entry in files.entries():
                is_keyed = entry.named_directly and isinstance(items, Mapping)
                label = well_formed(str(key)) if is_keyed else entry.name
                path = files.folder / entry.path if isinstance(entry, InputFile) else None
                place = os.path.realpath(path) if path else entry.name
                is_link = bool(path and os.path.islink(path))  # noqa: PTH114 - Path's may raise
                stream = partial(_open, files, entry)
                sources.append(Source(label, stream, entry.named_directly, place, is_link))
        else:
            raise InputError(f"{name}: a picture is a Path or bytes, not {type(item).__name__}.")
    return sources


def _open(files: Files, entry: Entry) -> AbstractContextManager[IO[bytes]]:
    if isinstance(entry, Skipped):
        raise UnreadableError(entry.reason)
    return files.open(entry)
