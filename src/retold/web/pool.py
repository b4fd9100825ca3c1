"""Keeps slow requests from holding up quick ones: each kind has processes and a queue of its own.

Threads would not do. A short query is mostly Python, and so is bound by the GIL.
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
        self, processes: int, most_waiting: int, seconds: int, yields: bool = False
    ) -> None:
        """If it `yields`, its processes give way to those of other pools."""
        self._processes = Processes(processes)
        self._threads = ThreadPoolExecutor(processes, thread_name_prefix="retold")
        self._room, self._seconds, self._yields = processes + most_waiting, seconds, yields

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        if not self._room:
            raise HTTPException(503, "The server is busy. Try again soon.", {"Retry-After": "5"})
        self._room -= 1
        try:
            call = partial(self._processes.call, _within, self._seconds, self._yields, work)
            return await asyncio.wrap_future(self._threads.submit(call, *arguments))
        except (ProcessDiedError, MemoryError):
            limits = f"the limit of {self._seconds} seconds, or the server's memory"
            raise HTTPException(413, f"The work passed {limits}. Send less at once.") from None
        finally:
            self._room += 1

    def warm_up(self, work: Callable[..., object], *arguments: Any) -> None:
        """Starts the processes. The first goes alone, as it may have kernels to compile."""
        call = partial(self._processes.call, work, *arguments)
        call()
        for future in [self._threads.submit(call) for _ in range(self._processes.count)]:
            future.result()

    def close(self) -> None:
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)


def _within(seconds: int, yields: bool, work: Callable[..., Result], *arguments: Any) -> Result:
    if yields and hasattr(os, "nice"):
        os.nice(max(_NICENESS - os.nice(0), 0))
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return work(*arguments)
    finally:
        faulthandler.cancel_dump_traceback_later()
