"""`retold.read`."""

import os
from collections.abc import Iterable
from typing import Unpack

from retold.api.options import Options, ReadOptions
from retold.model.document import Document
from retold.readers.document import ReadSettings
from retold.readers.files import Files
from retold.readers.remote import location


def read(*paths: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> Iterable[Document]:
    """The documents in files, folders, globs or URLs, to iterate over or to pass to a job.

    Nothing is read until then. Here, and only here, a `str` is a path.
    """
    settings = Options(options, None, ReadOptions.__annotations__).settings(ReadSettings)
    return Files(tuple(map(location, paths)), settings)
