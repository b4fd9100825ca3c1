"""Runs a job's stages. A stage is a function from one task to the contents of one part."""

import logging
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from retold.model.errors import InputError, OutputError, RetoldError
from retold.runtime.budget import OWN_BYTES, SHARE, Budget, Scale
from retold.runtime.claim import Claim, code_version
from retold.runtime.parts import Contents
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace, WriteBehind

if TYPE_CHECKING:
    from retold.runtime.cluster import Cluster

Task = TypeVar("Task")

# With less room than this for each thread, parts get so small that more threads are slower.
_ROOM_A_THREAD = 120_000_000
_DRIVER_SHARE = 0.2
_log = logging.getLogger("retold")


class Job:
    """Its parts last until it is closed or forgotten, since results read them when asked."""

    def __init__(self, scale: Scale, identity: object | None) -> None:
        """`identity` is all that the results depend on, if that can be told."""
        self._cluster: Cluster | None = None
        self.budget = scale.budget
        threads = min(scale.workers.threads, max(self.budget.room // _ROOM_A_THREAD, 2))
        self.workers = Workers(threads)
        # Tasks that a caller has stopped waiting for still hold their memory.
        self._turns = threading.Semaphore(threads)
        with ExitStack() as undo:
            if scale.cluster is not None:
                from retold.runtime import cluster

                self._cluster = cluster.Cluster(scale.cluster)
                undo.callback(self._cluster.close)
                threads = self._cluster.threads
                if self._cluster.memory and not scale.memory:
                    self.budget = Budget(int(SHARE * self._cluster.memory))
            self.room = int(self.budget.room * (1 - _DRIVER_SHARE)) // threads
            """The bytes that one task may take."""
            self._claim = Claim(scale.work_dir, identity and [identity, self.room])
            undo.pop_all()
        self.work = self._claim.work
        self._ending = weakref.finalize(self, _end, self._cluster, self._claim, keep=False)
        with self.resumable():
            self.work.write("job", {"version": code_version()})
        if not self._cluster:
            _log.info("Too large for --memory %s: working through %s.", self.budget, self.work)
        if self.budget.memory < OWN_BYTES + self.budget.room:
            least = Budget(OWN_BYTES + self.budget.room)
            _log.warning(
                "Python itself takes %s, so the job may need %s.", Budget(OWN_BYTES), least
            )

    @property
    def is_on_cluster(self) -> bool:
        return self._cluster is not None

    def run(
        self,
        label: str,
        stage: str,
        function: Callable[[Workspace, Task], Contents],
        tasks: Sequence[Task],
    ) -> list[str]:
        """Returns the names of the tasks' parts."""
        return list(self.stream(label, stage, function, tasks))

    def stream(
        self,
        label: str,
        stage: str,
        function: Callable[[Workspace, Task], Contents],
        tasks: Sequence[Task],
        here: bool = False,
    ) -> Iterator[str]:
        """Like `run`, but the caller may stop early. `here` keeps the tasks off any cluster."""
        self._claim.check()
        names, finished = [f"{stage}-{n}" for n in range(len(tasks))], self.work.finished()
        named = (_Named(name, task) for name, task in zip(names, tasks, strict=True))
        waiting = [each for each in named if each.name not in finished]
        if self._cluster and not here:
            done = self._cluster.run(partial(_on_worker, self.work, function), waiting)
        else:
            in_turn = partial(_in_turn, self._turns, self.work, function)
            done = map(WriteBehind.wait, self.workers.stream(in_turn, waiting))
        for count, name in enumerate(names):
            report_progress(label, count, len(names))
            if name not in finished:
                next(done)
            yield name

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """After a failure, keeps the parts if the same command could go on from them."""
        try:
            yield
        except BaseException as error:
            is_in_vain = isinstance(error, InputError | BrokenPipeError)
            keep = self._claim.is_worth_keeping and not is_in_vain
            if self._ending.detach():
                _end(self._cluster, self._claim, keep)
                if keep:
                    _log.warning("The same command goes on from the parts in %s.", self.work)
            raise

    def close(self) -> None:
        self._ending()


@dataclass(frozen=True)
class _Named:
    """Not a tuple or list, which Dask would search for keys and tasks of its own."""

    name: str
    task: Any


def _end(cluster: "Cluster | None", claim: Claim, keep: bool) -> None:
    if cluster:
        cluster.close()
    claim.release(keep)


def _perform(work: Workspace, function: Callable[..., Contents], named: _Named) -> WriteBehind:
    own = WriteBehind(work.system, work.folder)
    try:
        own.write(named.name, function(own, named.task))
    except BaseException:
        with suppress(OutputError):
            own.wait()
        raise
    return own


def _in_turn(
    turns: threading.Semaphore, work: Workspace, function: Callable[..., Contents], named: _Named
) -> WriteBehind:
    with turns:
        return _perform(work, function, named)


def _on_worker(work: Workspace, function: Callable[..., Contents], named: _Named) -> None:
    if "job" not in work:
        raise RetoldError(f"A worker cannot see {work}. Give a --work-dir that all machines share.")
    if work["job"].value("version", str) != code_version():
        raise RetoldError("A worker has another version of retold. Install the same on all.")
    # Dask runs a task again when the worker that did it dies.
    if named.name not in work:
        _perform(work, function, named).wait()
