"""Parts: the outputs of tasks. A part is a set of named arrays and values, in memory or in a file.

A file is laid out as:

    array | array | … | table of contents (JSON) | its length (8 bytes)

The table comes last, so a truncated file cannot pass for a whole one. The format has no version,
since parts last only as long as their job, which no other version of retold resumes. Readers never
change a part.
"""

import math
import mmap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeVar, runtime_checkable

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from retold.model.arrays import Integers, Records, rows_in_ranges
from retold.model.errors import OutputError

Value = TypeVar("Value")
Contents = Mapping[str, Any]
"""What a part holds, by name: arrays, `Packable` objects, and values that a file keeps as JSON."""

_LENGTH_BYTES = 8
_BUFFER_BYTES, _TAIL_BYTES = 512, 16_384
# Up to about this size, reading an array is quicker than mapping it, and reading through a gap is
# quicker than a second read.
_SMALL_BYTES = 32_000


@runtime_checkable
class Packable(Protocol):
    """An object that a part in memory holds as it is. A file holds its `columns` instead."""

    @property
    def nbytes(self) -> int: ...

    def columns(self) -> Contents: ...


class Part:
    """A part in memory. `FilePart` has the same methods for one in a file."""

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
        """An entry that is not an array. `kind` is the type to decode it to, if it is in a file."""
        value: Value = self.contents[name]
        return value

    def rows(self, name: str, start: int, stop: int) -> Records:
        return self[name][start:stop]

    def view(self, name: str, starts: Integers, stops: Integers) -> Records:
        """An array of the full length, in which only these ranges are sure to hold the data."""
        return self[name]

    def take(self, name: str, rows: Integers) -> Records:
        return self.view(name, rows, rows + 1).take(rows, axis=0)

    def ranges(self, name: str, starts: Integers, stops: Integers) -> Records:
        """The rows of many ranges, end to end."""
        return rows_in_ranges(self.view(name, starts, stops), starts, stops - starts)


class _Section(msgspec.Struct, array_like=True):
    """An entry of the table of contents: the byte at which an array starts, and its rows."""

    start: int
    length: int
    kind: str
    """The dtype, its alignment and the shape of one row, as JSON."""


def write_part(file: BinaryIO, contents: Contents) -> None:
    """Writes a part to a file. The smallest arrays come last, to be read along with the table."""
    arrays = {
        name: v if isinstance(v, np.ndarray) else np.frombuffer(msgspec.json.encode(v), np.uint8)
        for name, v in _unpacked(contents)
    }
    sections, size = {}, 0
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].nbytes):
        kind = dtype_to_descr(array.dtype), array.dtype.isalignedstruct, array.shape[1:]
        sections[name] = _Section(size, len(array), msgspec.json.encode(kind).decode())
        file.write(_bytes_of(np.ascontiguousarray(array)))
        # Kernels are compiled for aligned arrays.
        size += array.nbytes + file.write(bytes(-array.nbytes % 8))
    table = msgspec.json.encode(sections)
    file.write(table + len(table).to_bytes(_LENGTH_BYTES, "little"))


class _RowType(NamedTuple):
    """The type of an array's rows. One dtype with a shape will not do: a row may have 0 columns."""

    kind: np.dtype[Any]
    shape: list[int]
    itemsize: int


@cache
def _row_type(described: str) -> _RowType:
    fields, is_aligned, shape = msgspec.json.decode(described)
    kind = descr_to_dtype(fields)
    if is_aligned:  # to Numba it would otherwise be another type
        kind = np.dtype([(field, kind[field]) for field in kind.names or ()], align=True)
    return _RowType(kind, shape, kind.itemsize * math.prod(shape))


def _unpacked(contents: Contents) -> Iterator[tuple[str, Any]]:
    """The entries of a part, with each `Packable` replaced by its columns."""
    for name, value in contents.items():
        yield from value.columns().items() if isinstance(value, Packable) else [(name, value)]


class FilePart(Part):
    """A part in a file. It keeps no file open, so threads can share it.

    A large local array is memory-mapped. It then takes memory only where it is read, and only while
    it is referenced.
    """

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path
        self._is_local = getattr(system, "local_file", False)
        with self._opened() as file:
            self._tail_start = file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
            self._tail = file.read()
        with self._translated_errors():
            length = int.from_bytes(self._tail[-_LENGTH_BYTES:], "little")
            table = self._tail[-_LENGTH_BYTES - length : -_LENGTH_BYTES]
            super().__init__(msgspec.json.decode(table, type=dict[str, _Section]))

    def __getitem__(self, name: str) -> Records:
        section = self.contents[name]
        size = section.length * (kind := _row_type(section.kind)).itemsize
        if size <= _SMALL_BYTES or not self._is_local:
            return self.rows(name, 0, section.length)
        skipped = section.start % mmap.ALLOCATIONGRANULARITY
        with self._opened() as file:
            # Copy-on-write, since Numba would compile every kernel again for read-only arrays.
            mapped = mmap.mmap(
                file.fileno(),
                skipped + size,
                access=mmap.ACCESS_COPY,
                offset=section.start - skipped,
            )
        return np.frombuffer(mapped, kind.kind, offset=skipped).reshape(-1, *kind.shape)

    def length(self, name: str) -> int:
        return int(self.contents[name].length)

    def value(self, name: str, kind: type[Value]) -> Value:
        return msgspec.json.decode(self[name].data, type=kind)

    def rows(self, name: str, start: int, stop: int) -> Records:
        section = self.contents[name]
        kind = _row_type(section.kind)
        rows = np.empty((stop - start, *kind.shape), kind.kind)
        if (in_tail := section.start + int(start) * kind.itemsize - self._tail_start) >= 0:
            _bytes_of(rows)[:] = self._tail[in_tail : in_tail + rows.nbytes]
        elif len(rows):
            with self._opened() as file:
                self._fill(rows, file, name, start)
        return rows

    def slicer(self, name: str) -> Callable[[int, int], memoryview]:
        """A function that returns ranges of a byte array, for many short reads."""
        if not self._is_local:
            return lambda start, stop: self.rows(name, start, stop).data
        data = self[name].data
        return lambda start, stop: data[start:stop]

    def view(self, name: str, starts: Integers, stops: Integers) -> Records:
        if self._is_local:
            return self[name]
        kind, order = _row_type(self.contents[name].kind), np.argsort(starts)
        rows = np.zeros((self.length(name), *kind.shape), kind.kind)
        # Fetch only the ranges asked for. Those with small gaps between them make one read.
        starts, stops = starts[order].astype(np.int64), np.maximum.accumulate(stops[order])
        gaps = np.flatnonzero((starts[1:] - stops[:-1]) * kind.itemsize > _SMALL_BYTES) + 1
        with self._opened() as file:
            for first, stop in pairwise([0, *gaps.tolist(), len(starts)] if len(starts) else []):
                self._fill(rows[starts[first] : stops[stop - 1]], file, name, starts[first])
        return rows

    def _fill(self, rows: Records, file: Any, name: str, first: int) -> None:
        """Reads into `rows` from row `first` of the array `name`."""
        file.seek(self.contents[name].start + int(first) * rows[:1].nbytes)
        if rows.size and file.readinto(_bytes_of(rows)) != rows.nbytes:
            raise ValueError("it is cut short")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._translated_errors():
            if self._is_local:  # many times quicker to open
                file = open(self._path, "rb", buffering=_BUFFER_BYTES)  # noqa: PTH123, SIM115
            else:
                file = self._system.open(self._path, "rb", cache_type="none")
            with file:
                yield file

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise OutputError(
                f"{self._path}: a work file is lost or damaged ({error}). "
                "Delete its folder, and run the job again."
            ) from None


def _bytes_of(array: Records) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
