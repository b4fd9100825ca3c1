"""Reads many small mail files in helper processes, while the caller stores those already read."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from typing import TypeVar

from msgspec.structs import replace

from retold.model.errors import InputError
from retold.readers.document import Reading, ReadSettings
from retold.readers.files import Entry, Files, local_size, parts_of
from retold.readers.rows import flattened
from retold.runtime.processes import ProcessDiedError, Processes
from retold.runtime.workers import Workers, usable_cores

Result = TypeVar("Result")

_FILES_PER_TASK = 50
_MIN_FILES_FOR_HELPERS = 300
"""Helper processes are started only for a run of more small files than this."""
_SMALL_BYTES = 2_000_000


def read_mailboxes(
    entries: list[Entry], settings: ReadSettings, finish: Callable[[Reading], Result]
) -> Iterator[Result]:
    """Yield `finish` of each reading, in the order of the files.

    `finish` may run in a helper process, so it must be a function that can be imported.
    """
    cores = settings.threads or usable_cores()
    with closing(Processes(cores)) as helpers:

        def by_helper(task: list[Entry]) -> list[Result]:
            try:
                return helpers.call(_read_and_finish, task, settings, finish)
            except ProcessDiedError:
                raise InputError("The process that was reading the mail ended.") from None

        for are_small, group in groupby(entries, _is_small):
            if len(run := list(group)) > _MIN_FILES_FOR_HELPERS and are_small and cores > 1:
                tasks = [
                    run[first : first + _FILES_PER_TASK]
                    for first in range(0, len(run), _FILES_PER_TASK)
                ]
                for results in Workers(cores).stream(by_helper, tasks):
                    yield from results
            else:
                yield from map(finish, _readings(run, settings))


def as_it_is(reading: Reading) -> Reading:
    """The `finish` that changes nothing. A lambda could not be sent to a helper process."""
    return reading


def _read_and_finish(
    entries: list[Entry], settings: ReadSettings, finish: Callable[[Reading], Result]
) -> list[Result]:
    return list(map(finish, _readings(entries, settings)))


def _readings(entries: list[Entry], settings: ReadSettings) -> Iterator[Reading]:
    files = Files((), replace(settings, threads=1), read_once=True, _listing=entries)
    return flattened(parts_of([files], skip_metadata=False), False)


def _is_small(entry: Entry) -> bool:
    return (size := local_size(entry)) is not None and size < _SMALL_BYTES
