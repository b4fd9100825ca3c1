"""Locks a work folder on a store that has no locks, such as an object store.

A run writes a lease file of its own into the folder, and only then looks for others. Of two runs
that start together at least one therefore sees the other, and gives way. The holder keeps rewriting
its lease, so one that stops changing was left by a run that died. On the holder's own machine, a
lock tells that at once. The same job, started while another runs, gets a folder of its own.
"""

import logging
import re
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from retold.runtime.folder import Folder

RENEWAL_SECONDS = 10.0
EXPIRY_SECONDS = 60.0
# For judging by the time in a lease, which another machine's clock gave.
_CLOCK_SLACK_SECONDS = 600
_LEASE = re.compile(r"[\da-f]{16}\.lease")


class Lease:
    """One run's lease on a work folder. A background thread renews it until `release`."""

    def __init__(self, work: Folder, locks: Path) -> None:
        """`locks` is a folder on this machine, for a lock that shows that this run is alive."""
        self._work, self._locks, self._name = work, locks, f"{secrets.token_hex(8)}.lease"
        self._lock = self._lock_of(self._name)
        self._ended, self._writing = threading.Event(), threading.RLock()

    def acquire(self) -> bool:
        """Takes the lease, and returns False if a live run holds the folder."""
        try:
            self._lock.acquire()
            self._write()
            threading.Thread(target=self._renew, daemon=True).start()
            if not (is_free := all(map(self._take_over, self._others()))):
                self.release()
        except BaseException:
            self.release()
            raise
        return is_free

    def release(self) -> None:
        with self._writing:
            self._ended.set()
            self._lock.release()
            self._delete(self._name)

    def is_lost(self) -> bool:
        """Whether this run stood still for so long that another took it for dead."""
        if not self._ended.is_set() and not self._work.has_file(self._name):
            self._ended.set()
        return self._ended.is_set()

    def is_held_by_another(self) -> bool:
        """Whether another run seems to hold the folder.

        This does not wait, so a run that died on another machine counts for some minutes more.
        """
        for name in self._others():
            if (is_alive := self._is_alive_here(name)) is None:
                with suppress(ValueError):
                    age = time.time() - float(self._read(name) or 0)
                    is_alive = age < EXPIRY_SECONDS + _CLOCK_SLACK_SECONDS
            if is_alive is not False:
                return True
        return False

    def _others(self) -> list[str]:
        return [
            name for name in self._work.files() if _LEASE.fullmatch(name) and name != self._name
        ]

    def _take_over(self, name: str) -> bool:
        """Deletes another run's lease and returns True, unless that run is alive."""
        is_alive = self._is_alive_here(name)
        if is_alive or (is_alive is None and self._is_renewed(name)):
            return False
        self._delete(name)
        return True

    def _is_alive_here(self, name: str) -> bool | None:
        """Whether the run with this lease is alive, or None if it is not on this machine."""
        if not (self._locks / name).exists():
            return None
        try:
            with self._lock_of(name):
                return False
        except Timeout:
            return True

    def _is_renewed(self, name: str) -> bool:
        """Watches whether a lease changes before it expires, so that clocks need not agree."""
        logging.getLogger("retold").info(
            "Waiting up to %.0f s to see whether another run still uses %s.",
            EXPIRY_SECONDS,
            self._work,
        )
        first = latest = self._read(name)
        deadline = time.monotonic() + EXPIRY_SECONDS
        while latest is not None and latest == first and time.monotonic() < deadline:
            time.sleep(RENEWAL_SECONDS / 10)
            latest = self._read(name)
        return latest is not None and latest != first

    def _renew(self) -> None:
        while not self._ended.wait(RENEWAL_SECONDS):
            # Each store has errors of its own, and the next renewal may get through.
            with self._writing, suppress(Exception):
                if not self.is_lost():
                    self._write()

    def _write(self) -> None:
        self._work.system.pipe_file(f"{self._work.folder}/{self._name}", b"%f" % time.time())

    def _read(self, name: str) -> bytes | None:
        self._work.system.invalidate_cache()
        try:
            return bytes(self._work.system.cat_file(f"{self._work.folder}/{name}"))
        except FileNotFoundError:
            return None

    def _delete(self, name: str) -> None:
        with suppress(Exception):
            self._work.system.rm_file(f"{self._work.folder}/{name}")
        with suppress(OSError):
            (self._locks / name).unlink()

    def _lock_of(self, name: str) -> FileLock:
        return FileLock(self._locks / name, timeout=0, thread_local=False)
