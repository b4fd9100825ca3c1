"""Times whole processes."""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

REPEATS = 3
RETOLD = [sys.executable, "-m", "retold"]
YARDSTICK = [sys.executable, Path(__file__).with_name("yardstick.py")]
_MEASURED = [sys.executable, "-S", Path(__file__).with_name("measured.py")]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def once(command, **environment):
    done = subprocess.run(
        list(map(str, [*_MEASURED, *command])),
        capture_output=True,
        env={**os.environ, **environment},
        check=False,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return Cost(*map(float, done.stdout.split()))


def side_by_side(*commands, repeats=REPEATS):
    """The median cost of each. They take turns, so that a slow spell hits all alike."""
    rounds = [[once(command) for command in commands] for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def apart(function, *arguments):
    """In a fresh process, which gives its memory back."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
