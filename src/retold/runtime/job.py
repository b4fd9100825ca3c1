"""Runs a job's stages. It alone decides where: in memory, through files, or on Dask workers.

A stage is a function from one task to the contents of one *part* (see `parts.py`). Tasks whose
parts exist already are skipped, which is how an interrupted job resumes.
"""

import logging
import math
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from retold.model.arrays import Integers, partition
from retold.model.errors import InputError, OutputError, RetoldError
from retold.model.problems import Message, Option
from retold.runtime.budget import DEFAULT_MEMORY_SHARE, INTERPRETER_BYTES, Budget, Scale, trim_heap
from retold.runtime.folder import Folder, WriteBehind, code_version
from retold.runtime.parts import Contents
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers
from retold.runtime.workspace import Memory, Workspace

if TYPE_CHECKING:
    from retold.runtime.claim import Claim
    from retold.runtime.cluster import Cluster

Task = TypeVar("Task")
Stage = Callable[[Workspace, Task], Contents]
# With less memory than this for each thread, parts get so small that more threads are slower.
_MIN_BYTES_PER_THREAD = 120_000_000
_DRIVER_SHARE = 0.2
"""The share of the working memory that is kept for the calling thread, and not given to tasks."""
_PARTS_SHARE = 0.5
"""The share of its array memory in which a job may keep parts, before they move to files."""
_STREAMED_BYTES = 32_000_000
# Work is cut into about this many tasks even if fewer would fit, to keep all workers busy.
_TARGET_TASKS = 32
_log = logging.getLogger("retold")


class Job:
    """One run of a pipeline, with its threads, its memory budget and its parts.

    The parts last until the job is closed or garbage-collected, since results read them on demand.
    """

    def __init__(
        self,
        scale: Scale,
        expected_bytes: float = 0,
        identity: object = None,
        streams: bool = False,
    ) -> None:
        """`expected_bytes` is a low estimate of all parts. If too low, they move to files later.

        `identity` is all that the results depend on, if that is known, and lets the job resume. A
        job that `streams` keeps few parts in memory whatever its budget, and uses a work folder if
        it is given one.
        """
        budget, resources = scale.budget, _Resources(scale, streams)
        self._resources, self._name_uses = resources, Counter[str]()
        self._finaliser = weakref.finalize(self, resources.release, keep=False)
        threads = min(scale.workers.threads, max(budget.array_bytes // _MIN_BYTES_PER_THREAD, 2))
        self.workers = Workers(threads)
        # Tasks that a caller has stopped waiting for still hold their memory.
        self._task_slots = threading.Semaphore(threads)
        self.is_large = (
            scale.cluster is not None or expected_bytes > _PARTS_SHARE * budget.array_bytes
        )
        """Whether the parts go to files from the start."""
        self.is_large |= streams and scale.work_dir is not None
        with self.resumable():
            if scale.cluster is not None:
                from retold.runtime.cluster import Cluster

                resources.cluster = Cluster(scale.cluster)
                threads = resources.cluster.threads
                if resources.cluster.memory and not scale.memory:
                    budget = Budget(int(DEFAULT_MEMORY_SHARE * resources.cluster.memory))
            part_bytes = 0 if self.is_large else _PARTS_SHARE * budget.array_bytes
            part_bytes = min(part_bytes, _STREAMED_BYTES) if streams else part_bytes
            self.task_bytes = (
                int((budget.array_bytes - part_bytes) * (1 - _DRIVER_SHARE)) // threads
            )
            """The bytes that one task may take."""
            open_folder = partial(
                resources.open_folder,
                budget,
                identity and [identity, self.task_bytes, self.is_large],
            )
            self.work: Workspace = (
                open_folder() if self.is_large else Memory(part_bytes, open_folder)
            )

    @staticmethod
    def in_memory(workers: Workers) -> "Job":
        """A job without a memory budget, whose parts never move to files."""
        return Job(Scale(2**60, None, None, workers))

    @property
    def is_on_cluster(self) -> bool:
        return self._resources.cluster is not None

    @property
    def has_open_cluster(self) -> bool:
        """Whether tasks can still go to a cluster. A result may outlive the caller's client."""
        return self._resources.cluster is not None and self._resources.cluster.is_open

    @property
    def folder(self) -> Folder | None:
        """The work folder, or None while the parts are in memory."""
        return self._resources.claim.work if self._resources.claim else None

    def task_size(self, total: int, bytes_each: float, min_items: int) -> int:
        """How many of `total` items one task should take, if each needs `bytes_each`.

        It is at least `min_items`, since fewer are not worth a task, unless memory forces it lower.
        """
        return min(math.ceil(self.task_bytes / bytes_each), max(total // _TARGET_TASKS, min_items))

    def tasks(self, sizes: Integers, bytes_each: float, min_items: int) -> list[range]:
        """Cuts a list into consecutive ranges, one for each task, and at least one.

        Entry n holds `sizes[n]` items. The other arguments are those of `task_size`.
        """
        size = self.task_size(int(sizes.sum()), bytes_each, min_items)
        return partition(sizes, size) or [range(0)]

    def use_one_thread(self) -> None:
        """Stops using threads, for a job so small that they would cost more than they save."""
        self.workers = Workers(1)

    def run(
        self, label: str, name: str, stage: Stage[Task], tasks: Sequence[Task], here: bool = False
    ) -> list[str]:
        """Runs `stage` on each task, and returns the names of the parts that they wrote.

        `label` is for a progress bar, and `name` starts the parts' names. `here` keeps the tasks
        off any cluster.
        """
        return list(self.stream(label, name, stage, tasks, here))

    def stream(
        self, label: str, name: str, stage: Stage[Task], tasks: Sequence[Task], here: bool = False
    ) -> Iterator[str]:
        """Like `run`, but yields each name as its part is done, so the caller may stop early."""
        prefix, folder, cluster = self.unique(name), self.folder, self._resources.cluster
        named = [_NamedTask(f"{prefix}-{n}", task) for n, task in enumerate(tasks)]
        finished = self._resources.finished()
        waiting = [each for each in named if each.name not in finished]
        done: Iterator[None]
        if folder and cluster and not here:
            done = cluster.run(partial(_run_on_worker, folder, stage), waiting)
        elif folder:
            run_in_slot = partial(_run_in_slot, self._task_slots, folder, stage)
            done = map(WriteBehind.wait, self.workers.stream(run_in_slot, waiting))
        else:
            done = self.workers.stream(partial(_run_task, self.work, stage), waiting)
        for count, each in enumerate(named):
            report_progress(label, count, len(named))
            if each.name not in finished:
                next(done)
            yield each.name
        if folder:
            trim_heap()

    def put(self, name: str, contents: Contents) -> str:
        """Stores data for all tasks to read, and returns the part's name.

        Passing the data as an argument would send it to each task anew.
        """
        if (name := self.unique(name)) not in self.work:
            self.work.write(name, contents)
        return name

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Ends the job if the block fails. The parts stay if a second run could resume there."""
        try:
            yield
        except BaseException as error:
            claim, is_pointless_to_resume = (
                self._resources.claim,
                isinstance(error, InputError | BrokenPipeError),
            )
            keep = bool(claim and claim.is_resumable and not is_pointless_to_resume)
            if self._finaliser.detach():
                self._resources.release(keep)
                if keep:
                    _log.warning("The same command goes on from the parts in %s.", self.folder)
            raise

    def close(self) -> None:
        self._finaliser()

    def unique(self, name: str) -> str:
        """`name`, with a suffix if this job has used it before, since a stage may run again.

        A resumed job reaches its stages in the same order, and so gets the same names.
        """
        self._name_uses[name] += 1
        return name if self._name_uses[name] == 1 else f"{name}-again{self._name_uses[name]}"


@dataclass
class _Resources:
    """The cluster connection and work folder that a job must release.

    They are kept apart from the `Job`, so that its finaliser can use them without keeping it alive.
    """

    scale: Scale
    streams: bool
    cluster: "Cluster | None" = None
    claim: "Claim | None" = None

    def open_folder(self, budget: Budget, identity: object) -> Folder:
        from retold.runtime.claim import Claim  # fsspec is slow to import

        self.claim = Claim(self.scale.work_dir, identity)
        self.claim.work.write("job", {"version": code_version()})
        if not (self.cluster or self.streams):
            _log.info(
                "Too large for %s %s: working through %s.",
                Message(Option("memory")),
                budget,
                self.claim.work,
            )
        if budget.memory < (needed := Budget(INTERPRETER_BYTES + budget.array_bytes)).memory:
            _log.warning(
                "Python itself takes %s, so the job may need %s.", Budget(INTERPRETER_BYTES), needed
            )
        return self.claim.work

    def finished(self) -> set[str]:
        if not self.claim:
            return set()
        self.claim.check()
        return self.claim.work.finished()

    def release(self, keep: bool) -> None:
        if self.cluster:
            self.cluster.close()
        if self.claim:
            self.claim.release(keep)


@dataclass(frozen=True)
class _NamedTask:
    """A task with its part's name. Dask would search a tuple or list for keys and nested tasks."""

    name: str
    task: Any


def _run_task(work: Workspace, stage: Stage[Any], named: _NamedTask) -> None:
    """Runs one task and writes its part, unless that exists."""
    # It can exist because Dask repeats the tasks of a worker that dies, and because a job may move
    # into an earlier run's folder.
    if named.name not in work:
        work.write(named.name, stage(work, named.task))


def _run_writing_behind(folder: Folder, stage: Stage[Any], named: _NamedTask) -> WriteBehind:
    """Runs one task. The caller must `wait` on the result for its parts to appear."""
    work = WriteBehind(folder.system, folder.folder)
    try:
        _run_task(work, stage, named)
    except BaseException:
        with suppress(OutputError):
            work.wait()
        raise
    return work


def _run_in_slot(
    slots: threading.Semaphore, folder: Folder, stage: Stage[Any], named: _NamedTask
) -> WriteBehind:
    """Runs one task as soon as one of the job's slots is free."""
    with slots:
        return _run_writing_behind(folder, stage, named)


def _run_on_worker(folder: Folder, stage: Stage[Any], named: _NamedTask) -> None:
    """Runs one task on a Dask worker, which must see the folder and have the same code."""
    if "job" not in folder:
        raise RetoldError(
            f"A worker cannot see {folder}. Give a ",
            Option("work_dir"),
            " that all machines share.",
        )
    if folder["job"].value("version", str) != code_version():
        raise RetoldError("A worker has another version of retold. Install the same on all.")
    _run_writing_behind(folder, stage, named).wait()
