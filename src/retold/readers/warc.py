"""Reads web archives: a document for each page of a WARC file, or each text of a WET file.

The records are parsed here rather than by FastWARC, which takes a record that is cut short for a
whole one.

A page that the crawler truncated is a document, and is counted in the summary. One archive is read
on one thread.
"""

import io
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from retold.model.document import Document
from retold.model.urls import without_credentials
from retold.readers.document import Notice, Reading, ReadSettings, Skipped, Source, UnreadableError
from retold.readers.markup.html import page_of
from retold.readers.plain import decode_page
from retold.readers.streams import chunks, decompressed, joined_ranges, stream_from

_Headers = dict[str, str]

_MAX_HEADER_BYTES = 1 << 20
_NUMBER = re.compile("[0-9]{1,18}")
_CUT_SHORT = "a web archive that is cut short; copy or download it again"

_WITH_CONTENT = ("response", "resource", "conversion")
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "")
_GZIP = b"\x1f\x8b"
_CHARSET = re.compile(r"charset\W+([\w:.-]+)", re.IGNORECASE)
_STATUS = re.compile(rb"HTTP/\S+ +(\d\d\d)")
_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")
# Matches robots.txt, and any scheme that is not a page's. Crawlers file their settings, logs and
# look-ups under schemes such as metadata:, urn: and dns:.
_NO_PAGE_ADDRESS = re.compile(
    r"(?!(?:https?|ftps?|file):)[a-z][a-z\d+.-]*:|\w+://[^/]*/robots\.txt\Z", re.IGNORECASE
)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[^\S\n]*(?:;[^\n]*)?\n")
"""Matches the line that starts a chunk in HTTP's chunked transfer coding."""

_OTHERS = "records that are not pages, such as pictures, scripts, redirects and errors"
_REVISITS = "revisits, which only point to a page that was saved before"
_ORPHAN_SEGMENTS = "continuations of records that begin in another file"
_TRUNCATED = "pages of which the crawler saved only the beginning"
_INCOMPLETE = "a page that continues in another file; join the archive's files into one, with cat"


class _Block:
    """A record's content, as a view of the next `remaining` bytes of a stream."""

    def __init__(self, stream: IO[bytes], remaining: int, is_whole: bool = True) -> None:
        self._stream, self.remaining, self.is_whole = stream, remaining, is_whole

    def readline(self, size: int) -> bytes:
        line = self._stream.readline(min(size, self.remaining))
        self.remaining -= len(line)
        return line

    def read(self, size: int) -> bytes:
        data = self._stream.read(size := min(size, self.remaining))
        if len(data) < size:
            raise UnreadableError(_CUT_SHORT)
        self.remaining -= size
        return data


@dataclass
class _Segmented:
    """A record that was split into segments, while they are being collected."""

    record: _Headers = field(default_factory=dict)
    """The headers of the first segment."""
    ranges_by_number: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each segment's number, its start and size in the temporary file."""
    last: int = 0
    """The number of the last segment, or 0 until that has been seen."""

    def joined(self, store: IO[bytes], is_whole: bool) -> tuple[_Headers, _Block]:
        ranges = [self.ranges_by_number[number] for number in sorted(self.ranges_by_number)]
        size = sum(size for _, size in ranges)
        return self.record, _Block(joined_ranges(store, ranges), size, is_whole)


def _whole_records(stream: IO[bytes]) -> Iterator[tuple[_Headers, _Block]]:
    """Yield each record's headers and content, with segmented records joined.

    Records that lack a segment come at the end. One that lacks its first segment has no headers.
    """
    waiting: dict[str, _Segmented] = {}
    with tempfile.SpooledTemporaryFile(_MAX_HEADER_BYTES) as store:
        for record, block in _records(stream):
            if not (number := _NUMBER.fullmatch(record.get("warc-segment-number", ""))):
                yield record, block
                continue
            origin = record.get("warc-segment-origin-id") or record.get("warc-record-id", "")
            parts = waiting.setdefault(origin, _Segmented())
            parts.ranges_by_number[int(number[0])] = store.seek(0, 2), block.remaining
            while data := block.read(_MAX_HEADER_BYTES):
                store.write(data)
            if int(number[0]) == 1:
                parts.record = record
            if "warc-segment-total-length" in record:
                parts.last = int(number[0])
            if parts.record and len(parts.ranges_by_number) == parts.last:
                yield waiting.pop(origin).joined(store, is_whole=True)
                if not waiting:
                    store.truncate(0)
        for parts in waiting.values():
            yield parts.joined(store, is_whole=False)


def _records(stream: IO[bytes]) -> Iterator[tuple[_Headers, _Block]]:
    """Yield the records as they are stored. What the caller leaves unread of one is skipped."""
    number = 0
    while line := stream.readline(_MAX_HEADER_BYTES):
        if line.isspace():
            continue
        number += 1
        record = _headers_of(stream) if line.startswith(b"WARC/") else {}
        if not _NUMBER.fullmatch(length := record.get("content-length", "")):
            damaged = f"a web archive that is damaged at record {number:,}"
            raise UnreadableError(damaged if stream.read(1) else _CUT_SHORT)
        yield record, (block := _Block(stream, int(length)))
        while block.read(_MAX_HEADER_BYTES):
            pass


def _headers_of(stream: IO[bytes] | _Block) -> _Headers:
    """Read header fields up to a blank line. Their names are returned in lower case."""
    headers, bytes_left = {}, _MAX_HEADER_BYTES
    while (line := stream.readline(bytes_left)).strip():
        bytes_left -= len(line)
        name, _, value = line.decode("utf-8", "replace").partition(":")
        headers[name.lower()] = value.strip()
    return headers


def read_warc(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    pages, counts = 0, Counter[str]()
    for record, block in _whole_records(source.stream):
        kind = record.get("warc-type", "").lower()
        if kind == "revisit" or not (record or block.is_whole):
            counts[_REVISITS if record else _ORPHAN_SEGMENTS] += 1
        if kind not in _WITH_CONTENT:
            continue
        if (content := _page_headers(record, block)) is None:
            counts[_OTHERS] += 1
            continue
        place, too_large = (
            f"{source.name}:{pages + 1}",
            block.remaining > settings.max_document_bytes,
        )
        body = b"" if too_large else block.read(block.remaining)
        try:
            if too_large or not block.is_whole:
                raise UnreadableError(settings.too_large if too_large else _INCOMPLETE)
            page = _page(record, content, _decoded_body(body, content, settings), place, settings)
            if page is None:
                counts[_OTHERS] += 1
                continue
            counts[_TRUNCATED] += "warc-truncated" in record
            yield page
        except UnreadableError as error:
            yield Skipped(place, str(error))
        pages += 1
    # The unary plus drops the counts that are 0.
    for what, count in (+counts).items():
        yield Notice(source.name, f"{what}: {count:,}")
    if not pages:
        yield Notice(source.name, "the archive holds no pages")


def _page_headers(record: _Headers, block: _Block) -> _Headers | None:
    """Return the headers that describe a record's body, or None if the record is not a page.

    `block` is left at the start of the body.
    """
    if _NO_PAGE_ADDRESS.match(_address(record)):
        return None
    content = record
    if _media_type(record) == "application/http":
        status = 100
        while status in (100, 102, 103):  # a server sends these ahead of its answer
            line = _STATUS.match(block.readline(_MAX_HEADER_BYTES))
            status, content = int(line[1]) if line else 0, _headers_of(block)
        span = _RANGE.fullmatch(content.get("content-range", ""))
        is_part = status == 206 and not (span and int(span[1]) + 1 == int(span[2]))
        if status // 100 != 2 or is_part:
            return None
    return content if _media_type(content) in _PAGE_TYPES else None


def _address(record: _Headers) -> str:
    return record.get("warc-target-uri", "").strip("<>")


def _media_type(content: _Headers) -> str:
    return content.get("content-type", "").partition(";")[0].strip().lower()


def _decoded_body(body: bytes, content: _Headers, settings: ReadSettings) -> bytes:
    """Undo HTTP's chunking and compression.

    The body is checked as well as the headers, because some crawlers decompress a body and keep the
    headers that say it is compressed.
    """
    if "chunked" in content.get("transfer-encoding", "").lower() and _CHUNK_SIZE.match(body):
        pieces, position = [], 0
        while (head := _CHUNK_SIZE.match(body, position)) and (size := int(head[1], 16)):
            pieces.append(body[head.end() : (position := head.end() + size)])
        body = b"".join(pieces)
    compression = content.get("content-encoding", "").lower()
    if compression not in ("gzip", "x-gzip", "deflate", "br", "zstd") or body.lstrip()[:1] in b"<":
        return body
    if compression in ("br", "zstd"):
        compressed = io.BytesIO(body)
        stream = decompressed(compressed, "brotli" if compression == "br" else compression)
        return b"".join(chunks(stream, settings))
    # "deflate" is sent both with and without zlib's header, which is a multiple of 31.
    has_header = compression != "deflate" or int.from_bytes(body[:2]) % 31 == 0
    window = zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS
    decompressor, source, rest = zlib.decompressobj(window), io.BytesIO(body), b""

    def read(size: int) -> bytes:
        """Decompress up to `size` bytes. Unlike `gzip`, accept a body that was cut short."""
        nonlocal decompressor, rest
        while rest := rest or source.read(io.DEFAULT_BUFFER_SIZE):
            if decompressor.eof:
                if not (rest := rest + source.read(1)).startswith(_GZIP):
                    break
                decompressor = zlib.decompressobj(window)  # for a further member
            data = decompressor.decompress(rest, size)
            rest = decompressor.unused_data if decompressor.eof else decompressor.unconsumed_tail
            if data:
                return data
        return b"" if decompressor.eof else decompressor.decompress(b"", size)

    return b"".join(chunks(stream_from(read, f"its body is not {compression} data"), settings))


def _page(
    record: _Headers, content: _Headers, body: bytes, place: str, settings: ReadSettings
) -> Document | None:
    charset = _CHARSET.search(content.get("content-type", ""))
    text = decode_page(body, settings.encoding, charset[1] if charset else None)
    if not text or text.isspace():
        return None
    text, metadata = (text, {}) if _media_type(content) == "text/plain" else page_of(text, settings)
    url = without_credentials(_address(record))
    metadata |= {"url": url, "crawled": record.get("warc-date", "")}
    return Document(place, text, metadata, place, ((0, url),) if url else ())
