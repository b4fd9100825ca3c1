"""A thread pool that maps a function over partitions of work, and keeps the results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from retold.runtime.progress import report_progress

Partition = TypeVar("Partition")
Result = TypeVar("Result")

# Enough to keep threads busy behind one slow partition, without reading a stream far ahead.
_QUEUED_PER_THREAD = 8

# Allocating and freeing a block this large raises glibc's mmap threshold, so that it keeps freed
# memory for reuse. Otherwise it hands each batch's arrays back to the system, and the next batch
# pays for the page faults again.
bytes(30_000_000)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    threads: int

    def map(
        self,
        function: Callable[[Partition], Result],
        partitions: Iterable[Partition],
        stage: str | None = None,
    ) -> list[Result]:
        """Apply `function` to each partition, reporting progress under the name `stage`."""
        return list(self.stream(function, partitions, stage))

    def stream(
        self,
        function: Callable[[Partition], Result],
        partitions: Iterable[Partition],
        stage: str | None = None,
        ahead: int = _QUEUED_PER_THREAD,
    ) -> Iterator[Result]:
        """Like `map`, but the caller may stop early. Each thread has `ahead` partitions queued."""
        total = len(partitions) if isinstance(partitions, Sized) else None
        inline = self.threads == 1 or total == 1
        if stage:
            report_progress(stage, 0, total)
        run = map if inline else partial(self._threaded, ahead * self.threads)
        results = run(function, partitions)
        for done, result in enumerate(results, start=1):
            yield result
            if stage:
                report_progress(stage, done, total)

    def _threaded(
        self, ahead: int, function: Callable[[Partition], Result], partitions: Iterable[Partition]
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(self.threads, thread_name_prefix="retold")
        queued: deque[Future[Result]] = deque()
        try:
            for partition in partitions:
                queued.append(pool.submit(function, partition))
                if len(queued) > ahead:
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
