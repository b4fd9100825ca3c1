"""Runs a job's stages, and alone decides where: in memory, through files, or on Dask workers.

A stage is a function from one task to the contents of one part.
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
from retold.runtime.budget import OWN_BYTES, SHARE, Budget, Scale, give_back_memory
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
# With less room than this for each thread, parts get so small that more threads are slower.
_ROOM_A_THREAD = 120_000_000
_DRIVER_SHARE = 0.2
_PARTS_SHARE = 0.5
"""Of a job that starts in memory."""
_STREAMED_BYTES = 32_000_000
# Up to this many tasks are worth having for the sake of idle workers alone.
_TASKS = 32
_log = logging.getLogger("retold")


class Job:
    """Its parts last until it is closed or forgotten, since results read them when asked."""

    def __init__(
        self,
        scale: Scale,
        expected_bytes: float = 0,
        identity: object = None,
        streams: bool = False,
    ) -> None:
        """`expected_bytes` is a low estimate of its parts. If it is too low, they move to files.

        `identity` is all that the results depend on, if that can be told. A job that `streams`
        holds few parts in memory whatever its budget, and uses a work folder if it is given one.
        """
        budget, held = scale.budget, _Held(scale, streams)
        self._held, self._stages = held, Counter[str]()
        self._ending = weakref.finalize(self, held.release, keep=False)
        threads = min(scale.workers.threads, max(budget.room // _ROOM_A_THREAD, 2))
        self.workers = Workers(threads)
        # Tasks that a caller has stopped waiting for still hold their memory.
        self._turns = threading.Semaphore(threads)
        self.is_large = scale.cluster is not None or expected_bytes > _PARTS_SHARE * budget.room
        """It works through files from the start."""
        self.is_large |= streams and scale.work_dir is not None
        with self.resumable():
            if scale.cluster is not None:
                from retold.runtime.cluster import Cluster

                held.cluster = Cluster(scale.cluster)
                threads = held.cluster.threads
                if held.cluster.memory and not scale.memory:
                    budget = Budget(int(SHARE * held.cluster.memory))
            for_parts = 0 if self.is_large else _PARTS_SHARE * budget.room
            for_parts = min(for_parts, _STREAMED_BYTES) if streams else for_parts
            self.room = int((budget.room - for_parts) * (1 - _DRIVER_SHARE)) // threads
            """The bytes that one task may take."""
            open_folder = partial(
                held.open_folder, budget, identity and [identity, self.room, self.is_large]
            )
            self.work: Workspace = (
                open_folder() if self.is_large else Memory(for_parts, open_folder)
            )

    @staticmethod
    def in_memory(workers: Workers) -> "Job":
        """For a job that takes no budget."""
        return Job(Scale(2**60, None, None, workers))

    @property
    def is_on_cluster(self) -> bool:
        return self._held.cluster is not None

    @property
    def has_open_cluster(self) -> bool:
        """A result may outlive the caller's client."""
        return self._held.cluster is not None and self._held.cluster.is_open

    @property
    def folder(self) -> Folder | None:
        return self._held.claim.work if self._held.claim else None

    def task_size(self, total: int, bytes_each: float, least: int) -> int:
        """How many of `total` items a task should take. Under `least` are not worth their own."""
        return min(math.ceil(self.room / bytes_each), max(total // _TASKS, least))

    def tasks(self, sizes: Integers, bytes_each: float, least: int) -> list[range]:
        """Cuts a row of things, each of so many items, into at least one task."""
        size = self.task_size(int(sizes.sum()), bytes_each, least)
        return partition(sizes, size) or [range(0)]

    def use_one_thread(self) -> None:
        """For a job that has turned out so small that threads would cost more than they save."""
        self.workers = Workers(1)

    def run(
        self, label: str, name: str, stage: Stage[Task], tasks: Sequence[Task], here: bool = False
    ) -> list[str]:
        """Returns the names of the tasks' parts. `label` is for a progress bar.

        `here` keeps the tasks off any cluster.
        """
        return list(self.stream(label, name, stage, tasks, here))

    def stream(
        self, label: str, name: str, stage: Stage[Task], tasks: Sequence[Task], here: bool = False
    ) -> Iterator[str]:
        """Like `run`, but the caller may stop early."""
        prefix, folder, cluster = self.unique(name), self.folder, self._held.cluster
        named = [_Named(f"{prefix}-{n}", task) for n, task in enumerate(tasks)]
        finished = self._held.finished()
        waiting = [each for each in named if each.name not in finished]
        done: Iterator[None]
        if folder and cluster and not here:
            done = cluster.run(partial(_on_worker, folder, stage), waiting)
        elif folder:
            in_turn = partial(_in_turn, self._turns, folder, stage)
            done = map(WriteBehind.wait, self.workers.stream(in_turn, waiting))
        else:
            done = self.workers.stream(partial(_perform, self.work, stage), waiting)
        for count, each in enumerate(named):
            report_progress(label, count, len(named))
            if each.name not in finished:
                next(done)
            yield each.name
        if folder:
            give_back_memory()

    def put(self, name: str, contents: Contents) -> str:
        """A part for all tasks to read, since their arguments are sent to each one anew."""
        if (name := self.unique(name)) not in self.work:
            self.work.write(name, contents)
        return name

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """After a failure, keeps the parts if the same command could go on from them."""
        try:
            yield
        except BaseException as error:
            claim, is_in_vain = self._held.claim, isinstance(error, InputError | BrokenPipeError)
            keep = bool(claim and claim.is_worth_keeping and not is_in_vain)
            if self._ending.detach():
                self._held.release(keep)
                if keep:
                    _log.warning("The same command goes on from the parts in %s.", self.folder)
            raise

    def close(self) -> None:
        self._ending()

    def unique(self, name: str) -> str:
        """A stage may run more than once. A resumed job comes to its stages in the same order."""
        self._stages[name] += 1
        return name if self._stages[name] == 1 else f"{name}-again{self._stages[name]}"


@dataclass
class _Held:
    """What a job must give back. It is apart from the job, so that forgetting that ends it."""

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
        if budget.memory < (least := Budget(OWN_BYTES + budget.room)).memory:
            _log.warning(
                "Python itself takes %s, so the job may need %s.", Budget(OWN_BYTES), least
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
class _Named:
    """Not a tuple or list, which Dask would search for keys and tasks of its own."""

    name: str
    task: Any


def _perform(work: Workspace, stage: Stage[Any], named: _Named) -> None:
    # Dask repeats the tasks of a worker that dies, and a job may move into an earlier run's folder.
    if named.name not in work:
        work.write(named.name, stage(work, named.task))


def _writing_behind(folder: Folder, stage: Stage[Any], named: _Named) -> WriteBehind:
    work = WriteBehind(folder.system, folder.folder)
    try:
        _perform(work, stage, named)
    except BaseException:
        with suppress(OutputError):
            work.wait()
        raise
    return work


def _in_turn(
    turns: threading.Semaphore, folder: Folder, stage: Stage[Any], named: _Named
) -> WriteBehind:
    with turns:
        return _writing_behind(folder, stage, named)


def _on_worker(folder: Folder, stage: Stage[Any], named: _Named) -> None:
    if "job" not in folder:
        raise RetoldError(
            f"A worker cannot see {folder}. Give a ",
            Option("work_dir"),
            " that all machines share.",
        )
    if folder["job"].value("version", str) != code_version():
        raise RetoldError("A worker has another version of retold. Install the same on all.")
    _writing_behind(folder, stage, named).wait()
