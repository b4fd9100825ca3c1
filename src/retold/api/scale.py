"""Decides whether a job runs in memory, or through files and perhaps on a cluster."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from retold.api.options import Options
from retold.model.errors import OutputError, SettingsError
from retold.model.urls import Url
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.readers.remote import local_only, location
from retold.runtime.budget import Scale, TooLargeError, bytes_in
from retold.runtime.job import Job

Outcome = TypeVar("Outcome")
Sets = Sequence[Documents | None]


def scale_of(given: Options) -> Scale:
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
    """Even for a job that will not need it, so that a small trial shows the mistake."""
    if isinstance(folder, Url):
        from retold.runtime.claim import file_system_of

        file_system_of(folder)
        return
    whole = folder.absolute()
    existing = next(filter(os.path.exists, [whole, *whole.parents]))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise OutputError(
            f"{existing} is no folder that can be written to. Name another --work-dir."
        )


def within_budget(
    scale: Scale,
    sets: Sets,
    settings: Sequence[object],
    bytes_a_character: float,
    in_memory: Callable[[Sets, Intake], Outcome],
    spilled: "Callable[[Job, Intake], Outcome]",
) -> "tuple[Outcome, Intake, Job | None]":
    """Files' sizes tell only roughly, so `in_memory` may yet raise `TooLargeError`."""
    intake = Intake()
    size = sum(own.estimated_size() for own in sets if own)
    if scale.cluster is None and size * bytes_a_character <= scale.budget.room:
        try:
            return in_memory([own and own.to_be_read_again() for own in sets], intake), intake, None
        except TooLargeError:
            intake = Intake(warned=len(intake.skipped))

    identities = [own.identity() if own else [] for own in sets]
    job = Job(scale, float("inf"), None if None in identities else [settings, identities])
    with job.resumable():
        return spilled(job, intake), intake, job


def job_for(scale: Scale, sets: Sets, settings: object, bytes_a_character: float) -> Job:
    """`settings` are all that its results depend on, besides the documents."""
    identities = [each.identity() if each else [] for each in sets]
    size = sum(each.estimated_size() for each in sets if each)
    return Job(
        scale, size * bytes_a_character, None if None in identities else [settings, identities]
    )
