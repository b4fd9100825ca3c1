"""Loads the pictures of a job: where each is, and its features. Their pixels are not kept."""

import os
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt8s
from retold.model.document import Document
from retold.model.errors import InputError, refusal
from retold.pictures.features import POINTS, SIDE, Features, describe
from retold.pictures.graphics import PHOTOGRAPH, kind_of
from retold.pictures.neighbours import check_count
from retold.pictures.settings import PictureSettings
from retold.pictures.sketches import sketch
from retold.pictures.sources import Source
from retold.readers.document import Skipped, UnreadableError
from retold.readers.images import (
    SUFFIXES,
    Frame,
    NotAPictureError,
    flattened,
    frames,
    without_pillow_pixel_limit,
)
from retold.readers.intake import Intake
from retold.runtime.workers import Workers

_SIDE_FOR_SKETCH = 800


@dataclass(frozen=True, eq=False, slots=True)
class Picture:
    """A file that could be read. It is hashed by identity, so that it can be the key of a cache."""

    source: Source
    row: int
    """Its row in `Features`, which describes its first frame."""
    size: tuple[int, int]
    file_size: int
    is_raw: bool
    milliseconds: list[float]
    """How long each frame is shown. A page or a still picture has 0."""
    kind: int
    """`PHOTOGRAPH`, `PERHAPS_GRAPHIC` or `GRAPHIC`."""
    sketch: UInt8s | None
    """See `sketches.py`. For several frames it is their mean; a still photograph has none."""

    @property
    def frame_count(self) -> int:
        return len(self.milliseconds)

    @property
    def preference(self) -> tuple[bool, int, int]:
        """A sort key that puts the best copy first: RAW, then most pixels, then most bytes."""
        return not self.is_raw, -self.size[0] * self.size[1] * self.frame_count, -self.file_size


@dataclass(frozen=True)
class PictureSet:
    """All the pictures of a job. A picture's number is its index in `pictures`."""

    pictures: list[Picture]
    """The inputs in order of preference, then the references that are not inputs."""
    features: Features
    inputs: int
    """How many of the pictures are inputs."""
    is_reference: Flags | None
    """Which pictures are references, as an input can be too. None if the job has none."""
    others: list[str]
    """The ids of files in the folders that are not pictures."""
    searched: Int64s
    """The numbers of the pictures to compare. A file that several paths lead to is there once."""

    @property
    def rows(self) -> Int64s:
        return np.array([picture.row for picture in self.pictures], np.int64)


def load_pictures(
    inputs: list[Source],
    references: list[Source] | None,
    settings: PictureSettings,
    intake: Intake,
    workers: Workers,
) -> PictureSet:
    places = [source.place for source in inputs]
    shared = {source.place for source in references or []}.intersection(places) - {None}
    further = [source for source in references or [] if source.place not in shared]
    sources = inputs + further
    # Each keypoint has a code as it is, and another in the mirror image.
    check_count(len(sources), 2 * POINTS)
    features, found = Features.room_for(len(sources)), {}

    def read(row: int) -> Document | Skipped | None:
        source = sources[row]
        try:
            found[row] = _read(source, row, features, settings)
        except UnreadableError as error:
            is_other = source.suffix not in SUFFIXES and not source.must_be_readable
            if is_other and isinstance(error, NotAPictureError):
                return None
            if source.must_be_readable or settings.strict:
                raise refusal(f"{source.id}: ", error, ".") from None
            return Skipped(source.id, str(error))
        return Document(source.id, "", place=source.id)

    with without_pillow_pixel_limit():
        readings = workers.map(read, range(len(sources)), "Reading")
    in_both = {row for row, place in enumerate(places) if place in shared and row in found}
    _admit(readings[: len(inputs)], inputs, intake)
    if in_both:
        list(intake.admit_items(filter(None, readings[len(inputs) :]), Document))
    else:
        _admit(readings[len(inputs) :], references or [], intake)
    rows = sorted(found, key=lambda row: (row >= len(inputs), found[row].preference, row))
    is_reference = np.array([row >= len(inputs) or row in in_both for row in rows], np.bool_)
    return PictureSet(
        [found[row] for row in rows],
        features,
        sum(row < len(inputs) for row in rows),
        None if references is None else is_reference,
        [source.id for source, reading in zip(sources, readings, strict=True) if reading is None],
        _one_for_each_file([sources[row] for row in rows]),
    )


def _one_for_each_file(sources: list[Source]) -> Int64s:
    """Returns the index of one source for each file, preferring one that is not a symbolic link.

    Otherwise a file could be dropped as a copy of a link to itself.
    """
    chosen: dict[str | int, int] = {}
    for number in sorted(range(len(sources)), key=lambda n: sources[n].is_link):
        chosen.setdefault(sources[number].place or number, number)
    return np.array(sorted(chosen.values()), np.int64)


def _admit(readings: list[Document | Skipped | None], named: list[Source], intake: Intake) -> None:
    """Records the readings in `intake`, and raises `InputError` if no file was a picture."""
    if not list(intake.admit(filter(None, readings))) and named:
        raise InputError(f"There is no picture among {len(named):,} files, such as {named[0].id}.")


def _read(source: Source, row: int, features: Features, settings: PictureSettings) -> Picture:
    """Decodes a picture, fills its row of `features`, and sketches it if it needs that."""
    with source.opened() as file:
        file_size = file.seek(0, os.SEEK_END)
        file.seek(0)
        each = frames(file, source.suffix, SIDE, settings.max_megapixels)
        first = next(each)
        rgb = np.asarray(flattened(first.image))
        kind = kind_of(describe(rgb, first.shape, features, row))
        times, total = [first.milliseconds], None
        for frame in each:
            if total is None:
                total = _sketch_of(first) * (times[0] or 1.0)
            total += _sketch_of(frame) * (frame.milliseconds or 1.0)
            times.append(frame.milliseconds)
    if total is not None:
        sketched = np.round(total / (sum(times) or len(times))).astype(np.uint8)
    elif kind == PHOTOGRAPH:
        sketched = None
    elif first.image.size == first.size:
        sketched = _sketch_of(first)
    else:
        # Decodes again at a larger size. Decoding at near the sketch's size shifts thin lines by
        # more than a changed digit does.
        with closing(source.frames(_SIDE_FOR_SKETCH, settings.max_megapixels)) as finer:
            sketched = _sketch_of(next(finer))
    return Picture(source, row, first.size, file_size, first.is_raw, times, kind, sketched)


def _sketch_of(frame: Frame) -> UInt8s:
    return sketch(flattened(frame.image).convert("L"), frame.extent)
