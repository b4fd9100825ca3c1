"""A part is a file of named arrays, of which any rows can be read without the rest.

    array | array | … | table of contents (JSON) | its length (8 bytes)

The table comes last, so a file that was cut short cannot pass for a whole one. Parts last only as
long as their job, which no other version of retold takes up.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from retold.model.arrays import Integers, Records, bounds_of, rows_in_ranges
from retold.model.errors import OutputError

Value = TypeVar("Value")
Contents = Mapping[str, Any]
"""Arrays, and other values, which are kept as JSON."""

_LENGTH_BYTES = 8
_BUFFER_BYTES = 512
# Reading through a gap is quicker than a second read, up to about this size.
_GAP_BYTES = 32_000
_READ_BYTES = 4_000_000


class _Section(msgspec.Struct, array_like=True):
    start: int
    shape: list[int]
    kind: Any


def write_part(file: BinaryIO, contents: Contents) -> None:
    sections, size = {}, 0
    for name, value in contents.items():
        if not isinstance(value, np.ndarray):
            value = np.frombuffer(msgspec.json.encode(value), np.uint8)
        sections[name] = _Section(size, list(value.shape), dtype_to_descr(value.dtype))
        file.write(_bytes_of(np.ascontiguousarray(value)))
        size += value.nbytes
    table = msgspec.json.encode(sections)
    file.write(table + len(table).to_bytes(_LENGTH_BYTES, "little"))


class Part:
    """It keeps no file open, so threads can share it."""

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path
        with self._opened() as file:
            end = file.seek(0, 2) - _LENGTH_BYTES
            file.seek(end)
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            file.seek(end - length)
            self._sections = msgspec.json.decode(file.read(length), type=dict[str, _Section])

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def __getitem__(self, name: str) -> Records:
        return self.rows(name, 0, self.length(name))

    def length(self, name: str) -> int:
        return self._sections[name].shape[0]

    def value(self, name: str, kind: type[Value]) -> Value:
        return msgspec.json.decode(self[name].data, type=kind)

    def rows(self, name: str, start: int, stop: int) -> Records:
        rows = self._empty(name, stop - start)
        with self._opened() as file:
            self._fill(rows, file, name, start)
        return rows

    def take(self, name: str, rows: Integers) -> Records:
        """In any order, and perhaps repeated."""
        if len(rows) * _GAP_BYTES > self.length(name) * self._empty(name, 1).nbytes:
            return self[name][rows]
        distinct, inverse = np.unique(rows, return_inverse=True)
        return self.ranges(name, distinct, distinct + 1)[inverse]

    def ranges(self, name: str, starts: Integers, stops: Integers) -> Records:
        """The rows of many ranges, end to end. The ranges ascend, and do not overlap."""
        starts, stops = starts.astype(np.int64), stops.astype(np.int64)
        bounds, width = bounds_of(stops - starts), self._empty(name, 1).nbytes
        rows = self._empty(name, bounds[-1])
        is_apart = (starts[1:] - stops[:-1]) * width > _GAP_BYTES
        is_apart |= np.diff(starts * width // _READ_BYTES) > 0
        edges = [0, *(np.flatnonzero(is_apart) + 1).tolist(), len(starts)] if len(starts) else []
        with self._opened() as file:
            for first, stop in pairwise(edges):
                target, origin = rows[bounds[first] : bounds[stop]], starts[first]
                has_gaps = stops[stop - 1] - origin > len(target)
                read = self._empty(name, stops[stop - 1] - origin) if has_gaps else target
                self._fill(read, file, name, origin)
                if has_gaps:
                    lengths = np.diff(bounds[first : stop + 1])
                    target[:] = rows_in_ranges(read, starts[first:stop] - origin, lengths)
        return rows

    def _empty(self, name: str, count: int) -> Records:
        section = self._sections[name]
        return np.empty((count, *section.shape[1:]), descr_to_dtype(section.kind))

    def _fill(self, rows: Records, file: Any, name: str, first: int) -> None:
        file.seek(self._sections[name].start + int(first) * rows[:1].nbytes)
        if rows.size and file.readinto(_bytes_of(rows)) != rows.nbytes:
            raise ValueError("it is cut short")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            if getattr(self._system, "local_file", False):  # many times quicker to open
                file = open(self._path, "rb", buffering=_BUFFER_BYTES)  # noqa: PTH123, SIM115
            else:
                file = self._system.open(self._path, "rb", cache_type="none")
            with file:
                yield file
        except (OSError, ValueError, OverflowError) as error:
            raise OutputError(
                f"{self._path}: a work file is lost or damaged ({error}). "
                "Delete its folder, and run the job again."
            ) from None


def _bytes_of(array: Records) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
