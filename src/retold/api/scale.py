"""Sets up a job to run in memory, through work files, or on a cluster."""

import os
from collections.abc import Sequence
from pathlib import Path

from retold.model.errors import OutputError, SettingsError
from retold.model.problems import Option
from retold.model.urls import Url
from retold.options.given import Options
from retold.readers.collection import Documents
from retold.readers.remote import local_only, location
from retold.runtime.budget import Scale, bytes_in
from retold.runtime.job import Job
from retold.writers.outputs import obstacle_to

Sets = Sequence[Documents | None]


def scale_of(given: Options) -> Scale:
    """Check the options `memory`, `work_dir` and `cluster`, and return them as a `Scale`."""
    memory, folder, cluster = map(given.values.get, ("memory", "work_dir", "cluster"))
    if isinstance(folder, str) and folder:
        folder = location(folder)
    elif isinstance(folder, os.PathLike):
        folder = local_only(Path(folder))
    elif not isinstance(folder, Url | None):
        raise SettingsError(f"Cannot use work_dir = {folder!r}. Give a folder or a URL.")
    if folder:
        _check_usable(folder)
    return Scale(None if memory is None else bytes_in(memory), folder, cluster, given.workers())


def _check_usable(folder: Path | Url) -> None:
    """Refuse a work folder that cannot be used.

    This is done even for a job that will not need it, so that a small trial shows the mistake.
    """
    if isinstance(folder, Url):
        from retold.runtime.claim import file_system_of

        file_system_of(folder)
        return
    if existing := obstacle_to(folder):
        raise OutputError(
            f"{existing} is no folder that can be written to. Name another ",
            Option("work_dir"),
            ".",
        )


def job_for(
    scale: Scale, sets: Sets, settings: object, bytes_a_character: float, streams: bool = False
) -> Job:
    """Create a job, with an estimate of its memory and an identity by which it can be resumed.

    `settings` must hold all that the results depend on, besides the documents. The job has no
    identity if one of the sets has none.
    """
    identities = [each.identity() if each else [] for each in sets]
    size = sum(each.estimated_size() for each in sets if each)
    return Job(
        scale,
        size * bytes_a_character,
        None if None in identities else [settings, identities],
        streams,
    )
