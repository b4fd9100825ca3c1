"""Runs tasks on a Dask cluster. Scheduling, and the retries after a worker dies, are Dask's."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from retold.model.errors import RetoldError, SettingsError, missing_extra
from retold.model.problems import Option

with missing_extra("cluster", Option("cluster")):
    import distributed

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
"""How long to wait for a worker when the cluster has none."""
_POLL_SECONDS = 1


class Cluster:
    """A connection to a Dask scheduler. Dask's failures come out as retold's errors."""

    def __init__(self, target: Any) -> None:
        """`target` is a scheduler's address, or the caller's client, which is then not closed."""
        self._owns_client = not isinstance(target, distributed.Client)
        self._client = _connected(target) if self._owns_client else target
        self._address = (
            target if self._owns_client else getattr(target.scheduler, "address", "client")
        )
        try:
            with self._translated_errors():
                self._await_a_worker()
                workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        except BaseException:
            self.close()
            raise
        self.threads = max(worker["nthreads"] for worker in workers)
        self.memory = min((w["memory_limit"] for w in workers if w["memory_limit"]), default=None)
        """The memory limit of the smallest worker, or None if no worker has one."""

    @property
    def is_open(self) -> bool:
        with suppress(OSError, RuntimeError):
            return self._client.status == "running" and bool(self._client.nthreads())
        return False

    def run(self, function: Callable[[Any], None], tasks: Sequence[Any]) -> Iterator[None]:
        """Yields once for each task as it is done, in task order. Stopping early cancels the
        rest."""
        futures = []
        try:
            with self._translated_errors():
                futures = self._client.map(function, tasks, pure=False)
            for future in futures:
                with self._translated_errors():
                    self._await(future)
                yield
        finally:
            for future in futures:
                future.release()

    def close(self) -> None:
        if self._owns_client:
            with suppress(Exception):
                self._client.close(timeout=CONNECT_SECONDS)

    def _await(self, future: Any) -> None:
        """Waits for one task and raises its error, while checking that workers are left."""
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=_POLL_SECONDS)
            if not future.done():
                self._await_a_worker()
        future.result()

    def _await_a_worker(self) -> None:
        """Waits until there is a worker, or raises after a while. Dask would wait for ever."""
        deadline = time.monotonic() + WORKER_SECONDS
        if not self._client.nthreads():
            logging.getLogger("retold").warning("Waiting for a worker at %s.", self._address)
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise RetoldError(
                    f"The cluster at {self._address} has had no worker for {WORKER_SECONDS} s. "
                    f"Start one with: dask worker {self._address}"
                )
            time.sleep(_POLL_SECONDS / 5)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        """Turns Dask's errors into messages that say what to do."""
        try:
            yield
        except distributed.KilledWorker:
            raise RetoldError(
                f"A task ended several workers of {self._address} in a row, perhaps for want of "
                "memory. Give a ",
                Option("memory"),
                " well under the workers' --memory-limit.",
            ) from None
        except ImportError as error:
            raise RetoldError(
                f"The cluster at {self._address} cannot run retold ({error}). Install the same "
                "retold[cluster] on its scheduler and workers."
            ) from None
        except (CancelledError, OSError, RuntimeError) as error:
            cause = (str(error).splitlines() or [type(error).__name__])[-1].split(". ")[0]
            raise RetoldError(
                f"Lost the cluster at {self._address}: {cause.rstrip('.')}. Run the job again."
            ) from None


def _connected(address: Any) -> Any:
    """A Dask client for the scheduler at `address`."""
    if not isinstance(address, str) or not address.strip():
        raise SettingsError("cluster takes a Dask client, or an address such as tcp://host:8786.")
    client = Future[Any]()

    def connect() -> None:
        try:
            client.set_result(
                distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            )
        except Exception as error:
            client.set_exception(error)

    # Dask's timeout does not cover its handshake, to which another kind of server never replies. So
    # the connection is made in a thread that can be abandoned.
    threading.Thread(target=connect, daemon=True).start()
    try:
        return client.result(2 * CONNECT_SECONDS)
    except (ValueError, TypeError) as error:
        raise SettingsError(
            f"Cannot use cluster = {address!r}: {error}. Give an address such as tcp://host:8786."
        ) from None
    except (OSError, MemoryError):  # another protocol's reply reads as a huge length
        raise RetoldError(
            f"No Dask scheduler answers at {address}. Check the address, or start one with: "
            "dask scheduler"
        ) from None
