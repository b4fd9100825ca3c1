"""`retold.read`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.model.document import Document
from retold.model.errors import SettingsError
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.document import ReadSettings
from retold.readers.files import Files
from retold.readers.remote import location
from retold.readers.tags import is_markup

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.READ)
def read(*paths: str | os.PathLike[str], **options: Unpack[typed.Read]) -> Iterable[Document]:
    """The documents in files, folders, globs or URLs, to iterate over or to pass to a job.

    Nothing is read until then. Here, and only here, a `str` is a path.
    """
    settings = Options(options, jobs.READ).settings(ReadSettings)
    for tag in [*settings.start_tags, *(span.start for span in settings.omit_tags)]:
        if not is_markup(tag):
            raise SettingsError(f"{tag!r} is no markup, so it is a word rule. Give it to the job.")
    return Files(tuple(map(location, paths)), settings)
