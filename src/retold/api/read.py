"""`retold.read`: names files to read, together with the options for reading them."""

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
    """Read documents from files, folders, globs or URLs.

    Iterate over the result to get each `Document`, or pass it to a function such as `align`.
    Nothing is read until then. Here a `str` is a path, whereas other functions take it as text.
    """
    settings = Options(options, jobs.READ).settings(ReadSettings)
    for tag in [*settings.start_tags, *(span.start for span in settings.omit_tags)]:
        if not is_markup(tag):
            raise SettingsError(f"{tag!r} is no markup, so it is a word rule. Give it to the job.")
    return Files(tuple(map(location, paths)), settings)
