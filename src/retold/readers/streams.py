"""Wraps byte streams: to decompress them, limit them, read them twice, or seek in them."""

import io
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from retold.model.urls import redacted
from retold.readers.document import ReadSettings, UnreadableError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zstd": "zstd"}
_CHUNK_BYTES = 1 << 20
_seek_lock = threading.Lock()
"""Keeps a seek and its read together, when threads share one file."""


class _FunctionStream(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes], failure: str, url: str) -> None:
        self._read, self._failure, self._url = read, failure, url

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except (UnreadableError, MemoryError):
            raise
        except Exception as error:  # each codec and remote store has errors of its own
            raise UnreadableError(f"{self._failure} ({redacted(str(error), self._url)})") from None
        buffer[: len(data)] = data
        return len(data)


def stream_from(read: Callable[[int], bytes], failure: str, url: str = "") -> io.BufferedReader:
    """Return a buffered stream that gets its bytes by calling `read`.

    An error in `read` becomes an `UnreadableError` that starts with `failure`, and has the secrets
    of `url` removed.
    """
    return io.BufferedReader(_FunctionStream(read, failure, url))


def limited(stream: IO[bytes], size: int) -> io.BufferedReader:
    """Return a stream of the next `size` bytes of `stream`."""

    def read(wanted: int) -> bytes:
        nonlocal size
        data = stream.read(min(wanted, size))
        size -= len(data)
        return data

    return stream_from(read, "cannot be read")


def joined_ranges(file: IO[bytes], ranges: list[tuple[int, int]]) -> io.BufferedReader:
    """Return a stream of some ranges of `file`, one after another. Each is a start and a size.

    Several such streams may share `file`, even from different threads.
    """
    waiting = list(reversed(ranges))

    def read(wanted: int) -> bytes:
        while waiting:
            start, size = waiting.pop()
            with _seek_lock:
                file.seek(start)
                data = file.read(min(wanted, size))
            if data:
                waiting.append((start + len(data), size - len(data)))
                return data
        return b""

    return stream_from(read, "cannot be read")


def open_compressed(stream: Any, compression: str, mode: Literal["rb", "wb"]) -> Any:
    """Return a file that decompresses from `stream`, or compresses into it.

    Closing that file may close `stream`.
    """
    if (compression, mode) == ("zstd", "rb"):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        # Arrow refuses the large windows of `zstd --long`.
        return zstd.ZstdFile(stream, options={zstd.DecompressionParameter.window_log_max: 31})
    if compression in ("zstd", "brotli"):
        import pyarrow as pa

        wrap = pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream
        return wrap(stream, compression)
    if compression == "gzip":
        import gzip

        # Without a name and a time, the same data gives the same bytes.
        return gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0)
    import bz2
    import lzma

    return (bz2.BZ2File if compression == "bzip2" else lzma.LZMAFile)(stream, mode)


def decompressed(stream: IO[bytes], compression: str) -> io.BufferedReader:
    failure = f"not {compression} data, or damaged or cut short"
    return stream_from(open_compressed(stream, compression, "rb").read, failure)


def chunks(stream: IO[bytes], size_limit: ReadSettings | None) -> Iterator[bytes]:
    """Yield a stream's bytes in chunks.

    If the stream is one document, pass the settings as `size_limit`. Reading then stops with an
    error as soon as it passes `max_document_mb`.
    """
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        if size_limit and size > size_limit.max_document_bytes:
            raise UnreadableError(size_limit.too_large)
        yield chunk


@contextmanager
def seekable(stream: IO[bytes], size_limit: ReadSettings | None = None) -> Iterator[IO[bytes]]:
    """Give the stream itself if it can seek, and otherwise a copy in a named temporary file.

    `size_limit` is as for `chunks`.
    """
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryDirectory() as folder, Path(folder, "copy").open("w+b") as copy:
        copy.writelines(chunks(stream, size_limit))
        copy.seek(0)
        yield copy


class Recording:
    """Copies a pipe to a temporary file as it is read, so that it can be read again."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._copy = pipe, tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)

    def from_start(self) -> io.BufferedReader:
        self._copy.seek(0)
        return stream_from(self._read, "cannot be read, or kept in the temporary folder")

    def _read(self, size: int) -> bytes:
        if not (data := self._copy.read(size)):
            self._copy.write(data := self._pipe.read(size))
        return data
