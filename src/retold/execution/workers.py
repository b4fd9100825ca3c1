"""Runs a stage function over its partitions. Results keep their order, whatever the threads do."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from retold.execution.progress import report_progress

Partition = TypeVar("Partition")
Result = TypeVar("Result")

# Enough to keep threads busy behind one slow partition, without reading a stream far ahead.
_QUEUED_PER_THREAD = 8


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
        total = len(partitions) if isinstance(partitions, Sized) else None
        inline = self.threads == 1 or total == 1
        results: list[Result] = []
        if stage:
            report_progress(stage, 0, total)
        for result in map(function, partitions) if inline else self._threaded(function, partitions):
            results.append(result)
            if stage:
                report_progress(stage, len(results), total)
        return results

    def _threaded(
        self, function: Callable[[Partition], Result], partitions: Iterable[Partition]
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(self.threads, thread_name_prefix="retold")
        queued: deque[Future[Result]] = deque()
        try:
            for partition in partitions:
                queued.append(pool.submit(function, partition))
                if len(queued) > _QUEUED_PER_THREAD * self.threads:
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
