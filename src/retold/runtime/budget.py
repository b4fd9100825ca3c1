"""Works out how much memory a job may use, and how much of that is left for its arrays."""

import ctypes
import platform
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from retold.model.errors import SettingsError
from retold.model.urls import Url
from retold.runtime.workers import Workers

DEFAULT_MEMORY_SHARE = 0.6
"""The default budget, as a share of memory. The rest is for other programs and the page cache."""
INTERPRETER_BYTES = 200_000_000
"""What Python, NumPy and the kernels take before any work."""

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) ?(?:([kmgt])(i?))?b?", re.IGNORECASE)
_MIN_BYTES = 1_000_000
_CGROUPS = Path("/sys/fs/cgroup")


class Budget(NamedTuple):
    """The memory that a job may use in all, in bytes."""

    memory: int

    @property
    def array_bytes(self) -> int:
        """The bytes left for arrays once the interpreter has its share; at least a quarter."""
        return max(self.memory - INTERPRETER_BYTES, self.memory // 4)

    def __str__(self) -> str:
        unit, size = ("G", 1e9) if self.memory >= 1e9 else ("M", 1e6)
        return f"{self.memory / size:.3g}{unit}"


class Scale(NamedTuple):
    """The resources that the user has given a job: memory, work folder, cluster and threads."""

    memory: int | None
    work_dir: Path | Url | None
    cluster: Any
    workers: Workers

    @property
    def budget(self) -> Budget:
        return Budget(self.memory or int(DEFAULT_MEMORY_SHARE * machine_memory()))


def bytes_in(size: object) -> int:
    """Parses a size into bytes: "500M" is 500 million, and "2GiB" is 2 × 2**30."""
    found = _SIZE.fullmatch(str(size).strip())
    if found:
        number, unit, binary = found.groups()
        count = float(number) * (1024 if binary else 1000) ** " kmgt".index((unit or " ").lower())
    if not found or not _MIN_BYTES <= count < 2**62:
        raise SettingsError(f"Cannot use memory = {size!r}. Give a size such as 500M or 8G.")
    return int(count)


def machine_memory(cgroups: Path = _CGROUPS, membership: Path = Path("/proc/self/cgroup")) -> int:
    """The machine's memory, or the limit of a container or batch job if that is less."""
    limits: list[int] = [psutil.virtual_memory().total]
    groups = ["/"]
    with suppress(OSError):
        groups += [line.split(":", 2)[2] for line in membership.read_text().splitlines()]
    # A limit on this process's cgroup or on any ancestor applies, under cgroup v2 or v1.
    for group in {ancestor for path in map(Path, groups) for ancestor in (path, *path.parents)}:
        inner = str(group).lstrip("/")
        for file in (Path(inner, "memory.max"), Path("memory", inner, "memory.limit_in_bytes")):
            with suppress(OSError, ValueError):
                limits.append(int((cgroups / file).read_text()))
    return min(limits)


def trim_heap() -> None:
    """Returns freed memory to the system.

    glibc otherwise keeps what threads have freed, which would add up from stage to stage.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
