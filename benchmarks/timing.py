"""Times whole processes."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

REPEATS = 3
RETOLD = [sys.executable, "-m", "retold"]
YARDSTICK = [sys.executable, Path(__file__).with_name("yardstick.py")]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def once(command, **environment):
    """Peak memory is never below this process's own at the fork, so keep this one small."""
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={**os.environ, **environment},
    ) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{messages.decode()}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6)


def side_by_side(*commands, repeats=REPEATS):
    """The median cost of each. They take turns, so that a slow spell hits all alike."""
    rounds = [[once(command) for command in commands] for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def apart(function, *arguments):
    """In a fresh process, or its memory would count towards every later command's peak."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
