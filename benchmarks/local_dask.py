"""A real Dask scheduler and worker processes on loopback, for the benchmarks and the tests."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager

from local_redis import free_port

_DASK = [sys.executable, "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LocalDask:
    def __init__(self, stack):
        self._stack, port = stack, free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("Scheduler at", "scheduler", "--port", port)

    def add_worker(self, memory="4GB"):
        """One process with one thread, in a working folder of its own."""
        options = ["--nthreads", 1, "--no-nanny", "--memory-limit", memory]
        return self._start("Registered to", "worker", self.address, *options)

    def _start(self, ready, *arguments):
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        log = self._stack.enter_context(open(f"{folder}/log", "w"))  # noqa: PTH123, SIM115
        command = [*_DASK, *map(str, arguments), *_LOOPBACK]
        process = self._stack.enter_context(subprocess.Popen(command, stderr=log, cwd=folder))
        self._stack.callback(process.kill)
        while ready not in (said := open(log.name).read()):  # noqa: PTH123, SIM115
            try:
                process.wait(0.05)
            except subprocess.TimeoutExpired:
                continue
            raise RuntimeError(said)
        return process


@contextmanager
def running_dask(workers):
    with ExitStack() as stack:
        dask = LocalDask(stack)
        dask.workers = [dask.add_worker() for _ in range(workers)]
        yield dask
