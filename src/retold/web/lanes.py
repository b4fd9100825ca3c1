"""Keeps slow requests from holding up quick ones: each kind has threads and a queue of its own."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException

Result = TypeVar("Result")


class Lane:
    def __init__(self, threads: int, most_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="retold")
        self._room = threads + most_waiting

    async def run(self, work: Callable[[], Result]) -> Result:
        if not self._room:
            raise HTTPException(503, "The server is busy. Try again soon.", {"Retry-After": "5"})
        self._room -= 1
        try:
            return await asyncio.wrap_future(self._pool.submit(work))
        finally:
            self._room += 1
