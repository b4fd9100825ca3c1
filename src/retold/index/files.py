"""Reads and writes a file of named arrays, with a format version and a checksum over every byte.

    magic (8 bytes) | version (4) | length of the header (4) | header (JSON) | section | …

Each array is a section. Numbers are little-endian. The header and each section are padded with
zeros to 64 bytes. The header holds each section's CRC-32, and the catalogue holds the header's. The
last section holds a checksum for each kilobyte of those before it: see `store/checksums.py`.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from retold.model.errors import DamagedError, check_version

FORMAT_VERSION = 2
CHECKSUMS = "checksums"
_MAGIC = b"retold\x00S"
_PREFIX = struct.Struct("<8sII")
_ALIGNMENT = 64


class Stamp(msgspec.Struct, frozen=True):
    """What the catalogue records of a file: its name, its size and the CRC-32 of its header."""

    name: str
    size: int
    checksum: int


class Section(msgspec.Struct, frozen=True, array_like=True):
    dtype: str
    start: int
    """In bytes from the end of the padded header."""
    size: int
    checksum: int


class _Header(msgspec.Struct):
    facts: dict[str, int]
    sections: dict[str, Section]


def write_sections(path: Path, arrays: Mapping[str, Any], facts: dict[str, int]) -> Stamp:
    """Writes and syncs a file of `arrays`. `facts` are numbers to keep in its header."""
    from retold.store.checksums import block_checksums  # opening an index needs no Numba

    sections: dict[str, Section] = {}
    pieces: list[Any] = []

    def append(name: str, array: Any) -> None:
        stored = array.astype(array.dtype.newbyteorder("<"), order="C", copy=False)
        data, rest = stored.reshape(-1).view("u1").data, stored.nbytes % _ALIGNMENT
        # Only the last few bytes are copied to be padded, and not the whole array.
        whole = data[: len(data) - rest]
        padded = bytearray(data[len(whole) :]) + bytes(-rest % _ALIGNMENT)
        checksum = zlib.crc32(padded, zlib.crc32(whole))
        sections[name] = Section(stored.dtype.str, sum(map(len, pieces)), len(data), checksum)
        pieces.extend([whole, padded])

    for name, array in arrays.items():
        append(name, array)
    append(CHECKSUMS, block_checksums(pieces))
    header = msgspec.json.encode(_Header(facts, sections))
    opening = _PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header)) + header
    opening += bytes(-len(opening) % _ALIGNMENT)
    write_durably(path, [opening, *pieces])
    return Stamp(path.name, len(opening) + sum(map(len, pieces)), zlib.crc32(opening))


def write_durably(path: Path, pieces: Iterable[Any]) -> None:
    """Writes the pieces end to end, and returns once they are on the disk."""
    with path.open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Makes the folder's new file names survive a crash.

    Windows has no need of that, and cannot open a folder.
    """
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SectionFile:
    """A file of sections, mapped into memory.

    Opening reads and checks only the header. The mapping stays usable if the file is deleted.
    """

    def __init__(self, folder: Path, stamp: Stamp) -> None:
        self.path, self._size = folder / stamp.name, stamp.size
        with self.path.open("rb") as file:
            prefix = file.read(_PREFIX.size)
            if len(prefix) == _PREFIX.size and prefix.startswith(_MAGIC):
                check_version(self.path, _PREFIX.unpack(prefix)[1], FORMAT_VERSION)
            status = os.fstat(file.fileno())
            self._expect_size(status.st_size)
            self._state = _state_of(status)
            # Numba would compile every kernel again for arrays that are read-only.
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        _, self.version, header_size = _PREFIX.unpack(prefix)
        header_end = _PREFIX.size + header_size
        self._origin = header_end + -header_end % _ALIGNMENT
        if zlib.crc32(memoryview(self._map)[: self._origin]) != stamp.checksum:
            raise DamagedError(self.path, "its header does not match its checksum")
        header = msgspec.json.decode(self._map[_PREFIX.size : header_end], type=_Header)
        self.facts, self.sections = header.facts, header.sections

    def view(self, name: str) -> memoryview:
        section = self.sections[name]
        return memoryview(self._map)[self._origin + section.start :][: section.size]

    def before(self, name: str) -> memoryview:
        """Returns the bytes of all the sections that come before this one."""
        return memoryview(self._map)[self._origin :][: self.sections[name].start]

    def is_untouched(self) -> bool:
        """Whether the file seems unchanged since opening, so that earlier checks still hold."""
        try:
            return _state_of(self.path.stat()) == self._state
        except OSError:
            return False

    def check_size(self) -> None:
        """Raises if the file's size has changed: reading past its end would kill the process."""
        self._expect_size(self._map.size())

    def check(self, name: str) -> None:
        """Raises `DamagedError` unless the section matches its checksum."""
        section = self.sections[name]
        self.check_size()
        padded = section.size + -section.size % _ALIGNMENT
        data = memoryview(self._map)[self._origin + section.start :][:padded]
        if zlib.crc32(data) != section.checksum:
            raise DamagedError(self.path, f"its section {name!r} does not match its checksum")

    def _expect_size(self, size: int) -> None:
        if size != self._size:
            problem = "cut short" if size < self._size else "too long"
            raise DamagedError(self.path, f"it is {problem}, at {size:,} of {self._size:,} bytes")


def _state_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns
