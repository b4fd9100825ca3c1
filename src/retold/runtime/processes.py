"""Helper processes, for libraries that threads cannot share or that may crash.

They are plain subprocesses, because `multiprocessing` would run the user's script again in each.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

_START = "import sys; sys.path[:] = sys.argv[1:]; from {} import _serve; _serve()"


class ProcessDiedError(Exception):
    """A helper process ended before it answered, or the pool was closed."""


class Processes:
    """Up to `count` processes, started when they are needed. Any thread may call."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._free_slots = threading.Semaphore(count)
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Runs `function` in a helper process, and returns its result or raises its error."""
        with self._free_slots:
            process = self._take()
            assert process.stdin
            assert process.stdout
            try:
                pickle.dump((function, arguments), process.stdin)
                process.stdin.flush()
                result: Result | Exception = pickle.load(process.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self._stop(process)
                raise ProcessDiedError from None
            self._idle.put(process)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            self._stop(process)

    def _take(self) -> subprocess.Popen[bytes]:
        """An idle process that is still alive, or else a new one."""
        if self._closed:
            raise ProcessDiedError
        with suppress(Empty):
            while (idle := self._idle.get_nowait()).poll() is not None:
                self._stop(idle)
            return idle
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _START.format(__name__), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._running.add(process)
        return process

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        self._running.discard(process)
        with suppress(OSError), process:
            process.kill()


def limit_process(memory: int, seconds: int = 0) -> None:
    """Limits this process's memory and time, where the system can. 0 seconds means no limit.

    Past either limit, the process ends.
    """
    if sys.platform != "win32":
        signal.alarm(seconds)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve() -> None:
    """Answers calls until the other end closes."""
    with os.fdopen(os.dup(1), "wb") as answers, suppress(EOFError):
        os.dup2(2, 1)  # whatever a library prints must not get among the answers
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                result = function(*arguments)
            except Exception as error:
                result = error
            pickle.dump(result, answers)
            answers.flush()
