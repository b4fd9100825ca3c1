"""Runs the search server's work in pools of worker processes.

Each kind of work has a separate pool and queue, so that slow requests do not hold up quick ones.

The workers are processes because a short query is mostly Python, and so is bound by the GIL. On two
cores, threads gave half as many answers a second.
"""

import asyncio
import faulthandler
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from retold.runtime.processes import ProcessDiedError, Processes

Result = TypeVar("Result")

_NICENESS = 5


class Pool:
    def __init__(
        self, processes: int, most_waiting: int, seconds: int, low_priority: bool = False
    ) -> None:
        """At most `most_waiting` calls may queue, and each may run for `seconds`.

        With `low_priority`, the processes give way to those of other pools.
        """
        self._processes = Processes(processes)
        self._threads = ThreadPoolExecutor(processes, thread_name_prefix="retold")
        self._free_slots, self._seconds, self._low_priority = (
            processes + most_waiting,
            seconds,
            low_priority,
        )

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Call `work` in a worker. Answer 503 if the queue is full, and 413 if the worker dies."""
        if not self._free_slots:
            raise HTTPException(503, "The server is busy. Try again soon.", {"Retry-After": "5"})
        self._free_slots -= 1
        try:
            call = partial(
                self._processes.call, _run_limited, self._seconds, self._low_priority, work
            )
            return await asyncio.wrap_future(self._threads.submit(call, *arguments))
        except (ProcessDiedError, MemoryError):
            limits = f"the limit of {self._seconds} seconds, or the server's memory"
            raise HTTPException(413, f"The work passed {limits}. Send less at once.") from None
        finally:
            self._free_slots += 1

    def warm_up(self, work: Callable[..., object], *arguments: Any) -> None:
        """Start the processes with this call. The first runs alone, as it may compile kernels."""
        call = partial(self._processes.call, work, *arguments)
        call()
        for future in [self._threads.submit(call) for _ in range(self._processes.count)]:
            future.result()

    def close(self) -> None:
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)


def _run_limited(
    seconds: int, low_priority: bool, work: Callable[..., Result], *arguments: Any
) -> Result:
    """Call `work` in this worker, and end the whole process if it takes over `seconds`."""
    if low_priority and hasattr(os, "nice"):
        os.nice(max(_NICENESS - os.nice(0), 0))
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work(*arguments)
    finally:
        faulthandler.cancel_dump_traceback_later()
