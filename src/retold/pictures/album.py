"""The pictures of one job: where each is, and its features. Their pixels are not kept."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from PIL import Image

from retold.errors import InputError
from retold.execution.arrays import Int64s
from retold.execution.workers import Workers
from retold.pictures.features import SIDE, Features, describe
from retold.readers.document import Document, ReadSettings, Skipped, UnreadableError
from retold.readers.files import Entry, Files
from retold.readers.images import SUFFIXES, NotAPictureError, decoded, own_pixel_limit
from retold.readers.intake import Intake
from retold.readers.rows import well_formed


class PictureSettings(msgspec.Struct, frozen=True, kw_only=True):
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.7
    max_pairs: Annotated[int, msgspec.Meta(ge=0, le=10**12)] = 1_000_000
    max_megapixels: Annotated[int, msgspec.Meta(ge=1)] = 100
    strict: bool = False


class Source(NamedTuple):
    id: str
    content: bytes | tuple[Files, Entry]
    must_be_readable: bool

    def decoded(
        self, side: int, settings: PictureSettings
    ) -> tuple[Image.Image, tuple[int, int], int]:
        """The picture, its full width and height, and its size in bytes."""
        try:
            with self._opened() as stream:
                file = stream if stream.seekable() else io.BytesIO(stream.read())
                size = file.seek(0, os.SEEK_END)
                file.seek(0)
                return *decoded(file, side, settings.max_megapixels), size
        except OSError as error:
            raise UnreadableError(error.strerror or str(error)) from None

    def _opened(self) -> Any:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        files, entry = self.content
        if isinstance(entry, Skipped):
            raise UnreadableError(entry.reason)
        return files.open(entry)


@dataclass(frozen=True)
class Album:
    sources: list[Source]
    features: Features
    file_sizes: Int64s
    """These three have a row for each file, readable or not."""
    rows: Int64s
    """Of the pictures: the inputs with the best first, then the references."""
    inputs: int
    others: list[str]
    """Files in the folders that are no pictures."""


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
                is_named = not isinstance(entry, Skipped) and entry.named_directly
                own = entry.place if isinstance(entry, Skipped) else entry.name
                is_keyed = is_named and isinstance(items, Mapping)
                sources.append(
                    Source(well_formed(str(key)) if is_keyed else own, (files, entry), is_named)
                )
        else:
            raise InputError(f"{name}: a picture is a Path or bytes, not {type(item).__name__}.")
    return sources


def load_album(
    inputs: list[Source],
    references: list[Source] | None,
    settings: PictureSettings,
    intake: Intake,
    workers: Workers,
) -> Album:
    sources = inputs + (references or [])
    features, file_sizes = Features.room_for(len(sources)), np.zeros(len(sources), np.int64)

    def read(row: int) -> Document | Skipped | None:
        source = sources[row]
        try:
            image, size, file_sizes[row] = source.decoded(SIDE, settings)
        except UnreadableError as error:
            is_other = (
                PurePath(source.id).suffix.lower() not in SUFFIXES and not source.must_be_readable
            )
            if is_other and isinstance(error, NotAPictureError):
                return None
            if source.must_be_readable or settings.strict:
                raise InputError(f"{source.id}: {error}.") from None
            return Skipped(source.id, str(error))
        describe(np.asarray(image), size, features, row)
        return Document(source.id, "", place=source.id)

    with own_pixel_limit():
        readings = workers.map(read, range(len(sources)), "Reading")
    parts = [
        (readings[: len(inputs)], inputs),
        *[(readings[len(inputs) :], references)] * (references is not None),
    ]
    for own, named in parts:
        if not list(intake.admit(filter(None, own))) and named:
            raise InputError(
                f"There is no picture among {len(named):,} files, such as {named[0].id}."
            )
    rows = np.flatnonzero(file_sizes)
    pixels = features.size[rows].prod(axis=1, dtype=np.int64)
    rows = rows[np.lexsort((-file_sizes[rows], -pixels, rows >= len(inputs)))]
    others = [source.id for source, own in zip(sources, readings, strict=True) if own is None]
    return Album(sources, features, file_sizes, rows, int(np.sum(rows < len(inputs))), others)
