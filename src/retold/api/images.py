"""`retold.dedup_images`, and its result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, Unpack

from retold.api import jobs
from retold.api.duplicates import Member, Pair
from retold.api.results import JobResult
from retold.duplicates.groups import Groups
from retold.model.arrays import Flags
from retold.model.errors import missing_extra
from retold.options.given import Options
from retold.options.keywords import takes
from retold.pictures.settings import PictureSettings
from retold.readers.files import Files
from retold.readers.intake import Intake
from retold.render.wording import counted

if TYPE_CHECKING:
    from retold.options import typed
    from retold.render.pictures.run import ImagesRun

_Picture: TypeAlias = os.PathLike[str] | bytes
Pictures: TypeAlias = _Picture | Files | Iterable[_Picture] | Mapping[str, _Picture]


@dataclass(frozen=True, slots=True)
class ImageMember(Member):
    differences: list[str]
    """What it is beside the one kept: any of mirrored, rotated, cropped, scaled and framed."""
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class ImagePair(Pair):
    """`a` is the better copy, or the input if `b` is a reference."""

    differences: list[str]


class ImageDuplicates(JobResult[ImageMember]):
    """The pictures that are in a group: group by group, the one kept first."""

    def __init__(self, run: ImagesRun) -> None:
        super().__init__(run, ImageMember, run.intake, run.notes, run.headline())
        self._run = run

    @property
    def keep_mask(self) -> Flags:
        """For each input picture that could be read, in order, whether it is kept."""
        return self._run.keep_mask.copy()

    @property
    def pairs(self) -> JobResult[ImagePair]:
        """Raises `OutputError` if there are more than `max_pairs`."""
        table = self._run.pair_table
        return JobResult(table, ImagePair, Intake(), list, counted(len(table), "pair"))


@takes(jobs.IMAGES)
def dedup_images(pictures: Pictures, **options: Unpack[typed.DedupImages]) -> ImageDuplicates:
    """Find the pictures that are copies of each other, and choose the best of each group to keep.

    Args:
        pictures: A `Path` to a file, folder or glob; bytes; or a list or mapping of these.

    Raises:
        RetoldError: An option is wrong, an input cannot be read, or the `images` extra is missing.
    """
    with missing_extra("images", "Comparing pictures"):
        from retold.pictures.album import load_album
        from retold.pictures.search import Search
        from retold.pictures.sources import sources_of
        from retold.render.pictures.run import ImagesRun

    given, intake = Options(options, jobs.IMAGES), Intake()
    settings, workers = given.settings(PictureSettings), given.workers()
    has_references = "against" in given.values
    references = sources_of(given["against"], "against") if has_references else None
    album = load_album(sources_of(pictures, "pictures"), references, settings, intake, workers)
    search = Search(album, settings, workers)
    groups = Groups.of(search.keepers, album.inputs)
    return ImageDuplicates(ImagesRun(album, search, groups, settings, intake))
