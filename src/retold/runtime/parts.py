"""A part is what one task hands on: named arrays and values, in memory or in a file.

    array | array | … | table of contents (JSON) | its length (8 bytes)

In a file the table comes last, so one that was cut short cannot pass for a whole one. Parts last
only as long as their job, which no other version of retold takes up. Readers never change them.
"""

import mmap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO, Protocol, TypeVar, runtime_checkable

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from retold.model.arrays import Integers, Records, rows_in_ranges
from retold.model.errors import OutputError

Value = TypeVar("Value")
Contents = Mapping[str, Any]
"""Arrays, `Packable` objects, and other values, which a file keeps as JSON."""

_LENGTH_BYTES = 8
_BUFFER_BYTES = 512
# Up to about this size, reading is quicker than mapping, and a gap quicker than a second read.
_SMALL_BYTES = 32_000


@runtime_checkable
class Packable(Protocol):
    """An object that stays as it is in memory. In a file, its columns take its place."""

    @property
    def nbytes(self) -> int: ...

    def columns(self) -> Contents: ...


class Part:
    """In memory."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    def __contains__(self, name: str) -> bool:
        return name in self.contents

    def __getitem__(self, name: str) -> Records:
        array: Records = self.contents[name]
        return array

    def length(self, name: str) -> int:
        return len(self[name])

    def value(self, name: str, kind: type[Value]) -> Value:
        value: Value = self.contents[name]
        return value

    def rows(self, name: str, start: int, stop: int) -> Records:
        return self[name][start:stop]

    def view(self, name: str, starts: Integers, stops: Integers) -> Records:
        """The whole array, of which only these ranges are to be read."""
        return self[name]

    def take(self, name: str, rows: Integers) -> Records:
        return self.view(name, rows, rows + 1).take(rows, axis=0)

    def ranges(self, name: str, starts: Integers, stops: Integers) -> Records:
        """The rows of many ranges, end to end."""
        return rows_in_ranges(self.view(name, starts, stops), starts, stops - starts)


class _Section(msgspec.Struct, array_like=True):
    start: int
    shape: list[int]
    kind: Any


def write_part(file: BinaryIO, contents: Contents) -> None:
    sections, size = {}, 0
    for name, value in _unpacked(contents):
        if not isinstance(value, np.ndarray):
            value = np.frombuffer(msgspec.json.encode(value), np.uint8)
        sections[name] = _Section(size, list(value.shape), dtype_to_descr(value.dtype))
        file.write(_bytes_of(np.ascontiguousarray(value)))
        # Kernels are compiled for aligned arrays.
        size += value.nbytes + file.write(bytes(-value.nbytes % 8))
    table = msgspec.json.encode(sections)
    file.write(table + len(table).to_bytes(_LENGTH_BYTES, "little"))


def _unpacked(contents: Contents) -> Iterator[tuple[str, Any]]:
    for name, value in contents.items():
        yield from value.columns().items() if isinstance(value, Packable) else [(name, value)]


class FilePart(Part):
    """It keeps no file open, so threads can share it.

    A local array is mapped. It then takes memory only where it is read, and only while it is held.
    """

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path
        self._is_local = getattr(system, "local_file", False)
        with self._opened() as file:
            end = file.seek(0, 2) - _LENGTH_BYTES
            file.seek(end)
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            file.seek(end - length)
            super().__init__(msgspec.json.decode(file.read(length), type=dict[str, _Section]))

    def __getitem__(self, name: str) -> Records:
        section, kind = self.contents[name], self._kind(name)
        size = section.shape[0] * kind.itemsize
        if size <= _SMALL_BYTES or not self._is_local:
            return self.rows(name, 0, section.shape[0])
        skipped = section.start % mmap.ALLOCATIONGRANULARITY
        with self._opened() as file:
            # Numba would compile every kernel again for arrays that are read-only.
            mapped = mmap.mmap(
                file.fileno(),
                skipped + size,
                access=mmap.ACCESS_COPY,
                offset=section.start - skipped,
            )
        return np.frombuffer(mapped, kind, offset=skipped)

    def length(self, name: str) -> int:
        return int(self.contents[name].shape[0])

    def value(self, name: str, kind: type[Value]) -> Value:
        return msgspec.json.decode(self[name].data, type=kind)

    def rows(self, name: str, start: int, stop: int) -> Records:
        rows = np.empty(stop - start, self._kind(name))
        with self._opened() as file:
            self._fill(rows, file, name, start)
        return rows

    def view(self, name: str, starts: Integers, stops: Integers) -> Records:
        if self._is_local:
            return self[name]
        rows, order = np.zeros(self.length(name), kind := self._kind(name)), np.argsort(starts)
        starts, stops = starts[order].astype(np.int64), np.maximum.accumulate(stops[order])
        gaps = np.flatnonzero((starts[1:] - stops[:-1]) * kind.itemsize > _SMALL_BYTES) + 1
        with self._opened() as file:
            for first, stop in pairwise([0, *gaps.tolist(), len(starts)] if len(starts) else []):
                self._fill(rows[starts[first] : stops[stop - 1]], file, name, starts[first])
        return rows

    def _kind(self, name: str) -> np.dtype[Any]:
        """Of one row."""
        section = self.contents[name]
        return np.dtype((descr_to_dtype(section.kind), tuple(section.shape[1:])))

    def _fill(self, rows: Records, file: Any, name: str, first: int) -> None:
        file.seek(self.contents[name].start + int(first) * rows[:1].nbytes)
        if rows.size and file.readinto(_bytes_of(rows)) != rows.nbytes:
            raise ValueError("it is cut short")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            if self._is_local:  # many times quicker to open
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
