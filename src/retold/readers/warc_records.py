"""The records of a web archive, with those that were written in segments joined again.

They are framed here, because FastWARC takes one that is cut short for a whole one.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from retold.readers.document import UnreadableError
from retold.readers.streams import pulled

Headers = dict[str, str]

MOST_HEADER_BYTES = 1 << 20
_NUMBER = re.compile("[0-9]{1,18}")
_CUT_SHORT = "a web archive that is cut short; copy or download it again"


class Block:
    """A record's content: the next `left` bytes of a stream."""

    def __init__(self, stream: IO[bytes], left: int, is_whole: bool = True) -> None:
        self._stream, self.left, self.is_whole = stream, left, is_whole

    def readline(self, size: int) -> bytes:
        line = self._stream.readline(min(size, self.left))
        self.left -= len(line)
        return line

    def read(self, size: int) -> bytes:
        data = self._stream.read(size := min(size, self.left))
        if len(data) < size:
            raise UnreadableError(_CUT_SHORT)
        self.left -= size
        return data


@dataclass
class _Segmented:
    record: Headers = field(default_factory=dict)
    """Of the first segment."""
    places: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By each segment's number, its start and size in the temporary file."""
    last: int = 0

    def joined(self, store: IO[bytes], is_whole: bool) -> tuple[Headers, Block]:
        places = [self.places[number] for number in sorted(self.places, reverse=True)]

        def read(wanted: int) -> bytes:
            while places:
                start, size = places.pop()
                store.seek(start)
                if data := store.read(min(wanted, size)):
                    places.append((start + len(data), size - len(data)))
                    return data
            return b""

        size = sum(size for _, size in places)
        return self.record, Block(pulled(read, "cannot be read"), size, is_whole)


def whole_records(stream: IO[bytes]) -> Iterator[tuple[Headers, Block]]:
    """A record that lacks segments comes at the end; without its first, it has no headers."""
    waiting: dict[str, _Segmented] = {}
    with tempfile.SpooledTemporaryFile(MOST_HEADER_BYTES) as store:
        for record, block in _records(stream):
            if not (number := _NUMBER.fullmatch(record.get("warc-segment-number", ""))):
                yield record, block
                continue
            origin = record.get("warc-segment-origin-id") or record.get("warc-record-id", "")
            parts = waiting.setdefault(origin, _Segmented())
            parts.places[int(number[0])] = store.seek(0, 2), block.left
            while data := block.read(MOST_HEADER_BYTES):
                store.write(data)
            if int(number[0]) == 1:
                parts.record = record
            if "warc-segment-total-length" in record:
                parts.last = int(number[0])
            if parts.record and len(parts.places) == parts.last:
                yield waiting.pop(origin).joined(store, is_whole=True)
                if not waiting:
                    store.truncate(0)
        for parts in waiting.values():
            yield parts.joined(store, is_whole=False)


def _records(stream: IO[bytes]) -> Iterator[tuple[Headers, Block]]:
    number = 0
    while line := stream.readline(MOST_HEADER_BYTES):
        if line.isspace():
            continue
        number += 1
        record = headers_of(stream) if line.startswith(b"WARC/") else {}
        if not _NUMBER.fullmatch(length := record.get("content-length", "")):
            damaged = f"a web archive that is damaged at record {number:,}"
            raise UnreadableError(damaged if stream.read(1) else _CUT_SHORT)
        yield record, (block := Block(stream, int(length)))
        while block.read(MOST_HEADER_BYTES):
            pass


def headers_of(stream: IO[bytes] | Block) -> Headers:
    headers, room = {}, MOST_HEADER_BYTES
    while (line := stream.readline(room)).strip():
        room -= len(line)
        name, _, value = line.decode("utf-8", "replace").partition(":")
        headers[name.lower()] = value.strip()
    return headers
