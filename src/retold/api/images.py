"""`retold.dedup_images`: finds copies among pictures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias, Unpack

from retold.api import jobs
from retold.duplicates.groups import Groups
from retold.model.errors import missing_extra
from retold.options.given import Options
from retold.options.keywords import takes
from retold.pictures.settings import PictureSettings
from retold.readers.files import Files
from retold.readers.intake import Intake
from retold.results.pictures import ImageDuplicates

if TYPE_CHECKING:
    from retold.options import typed

_Picture: TypeAlias = os.PathLike[str] | bytes
Pictures: TypeAlias = _Picture | Files | Iterable[_Picture] | Mapping[str, _Picture]


@takes(jobs.IMAGES)
def dedup_images(pictures: Pictures, **options: Unpack[typed.DedupImages]) -> ImageDuplicates:
    """Find the pictures that are copies of each other, and choose the best of each group to keep.

    Returns `ImageDuplicates`, with an `ImageMember` row for each picture in a group.

    Args:
        pictures: A `Path` to a file, folder or glob; bytes; or a list or mapping of these.

    Raises:
        RetoldError: An option is wrong, an input cannot be read, or the `images` extra is missing.
    """
    with missing_extra("images", "Comparing pictures"):
        from retold.pictures.picture_set import load_pictures
        from retold.pictures.search import Search
        from retold.pictures.sources import sources_of
        from retold.render.gallery import VIEWS

    given, intake = Options(options, jobs.IMAGES), Intake()
    settings, workers = given.settings(PictureSettings), given.workers()
    has_references = "against" in given.values
    references = sources_of(given["against"], "against") if has_references else None
    picture_set = load_pictures(
        sources_of(pictures, "pictures"), references, settings, intake, workers
    )
    search = Search(picture_set, settings, workers)
    groups = Groups.of(search.keepers, picture_set.inputs)
    ids = [picture.source.id for picture in picture_set.pictures]
    against = None if picture_set.is_reference is None else int(picture_set.is_reference.sum())
    return ImageDuplicates(
        groups,
        ids,
        picture_set.inputs,
        against,
        picture_set,
        search,
        settings,
        intake=intake,
        views=VIEWS,
    )
