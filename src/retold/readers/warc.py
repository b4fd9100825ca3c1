"""Web archives: a document for each page of a WARC file, or each text of a WET file.

Records are framed here, because FastWARC takes one that is cut short for a whole one.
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
from retold.readers.streams import chunks, decompressed, joined_ranges, pulled

_Headers = dict[str, str]

_MOST_HEADER_BYTES = 1 << 20
_NUMBER = re.compile("[0-9]{1,18}")
_CUT_SHORT = "a web archive that is cut short; copy or download it again"

_WITH_CONTENT = ("response", "resource", "conversion")
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "")
_GZIP = b"\x1f\x8b"
_CHARSET = re.compile(r"charset\W+([\w:.-]+)", re.IGNORECASE)
_STATUS = re.compile(rb"HTTP/\S+ +(\d\d\d)")
_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")
# Crawlers file their settings, logs and look-ups under schemes such as metadata:, urn: and dns:.
_NO_PAGE_ADDRESS = re.compile(
    r"(?!(?:https?|ftps?|file):)[a-z][a-z\d+.-]*:|\w+://[^/]*/robots\.txt\Z", re.IGNORECASE
)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[^\S\n]*(?:;[^\n]*)?\n")

_OTHERS = "records that are not pages, such as pictures, scripts, redirects and errors"
_REVISITS = "revisits, which only point to a page that was saved before"
_STRAYS = "continuations of records that begin in another file"
_TRUNCATED = "pages of which the crawler saved only the beginning"
_INCOMPLETE = "a page that continues in another file; join the archive's files into one, with cat"


class _Block:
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
    record: _Headers = field(default_factory=dict)
    """Of the first segment."""
    places: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By each segment's number, its start and size in the temporary file."""
    last: int = 0

    def joined(self, store: IO[bytes], is_whole: bool) -> tuple[_Headers, _Block]:
        ranges = [self.places[number] for number in sorted(self.places)]
        size = sum(size for _, size in ranges)
        return self.record, _Block(joined_ranges(store, ranges), size, is_whole)


def _whole_records(stream: IO[bytes]) -> Iterator[tuple[_Headers, _Block]]:
    """A record that lacks segments comes at the end; without its first, it has no headers."""
    waiting: dict[str, _Segmented] = {}
    with tempfile.SpooledTemporaryFile(_MOST_HEADER_BYTES) as store:
        for record, block in _records(stream):
            if not (number := _NUMBER.fullmatch(record.get("warc-segment-number", ""))):
                yield record, block
                continue
            origin = record.get("warc-segment-origin-id") or record.get("warc-record-id", "")
            parts = waiting.setdefault(origin, _Segmented())
            parts.places[int(number[0])] = store.seek(0, 2), block.left
            while data := block.read(_MOST_HEADER_BYTES):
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


def _records(stream: IO[bytes]) -> Iterator[tuple[_Headers, _Block]]:
    number = 0
    while line := stream.readline(_MOST_HEADER_BYTES):
        if line.isspace():
            continue
        number += 1
        record = _headers_of(stream) if line.startswith(b"WARC/") else {}
        if not _NUMBER.fullmatch(length := record.get("content-length", "")):
            damaged = f"a web archive that is damaged at record {number:,}"
            raise UnreadableError(damaged if stream.read(1) else _CUT_SHORT)
        yield record, (block := _Block(stream, int(length)))
        while block.read(_MOST_HEADER_BYTES):
            pass


def _headers_of(stream: IO[bytes] | _Block) -> _Headers:
    headers, room = {}, _MOST_HEADER_BYTES
    while (line := stream.readline(room)).strip():
        room -= len(line)
        name, _, value = line.decode("utf-8", "replace").partition(":")
        headers[name.lower()] = value.strip()
    return headers


def read_warc(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    pages, noted = 0, Counter[str]()
    for record, block in _whole_records(source.stream):
        kind = record.get("warc-type", "").lower()
        if kind == "revisit" or not (record or block.is_whole):
            noted[_REVISITS if record else _STRAYS] += 1
        if kind not in _WITH_CONTENT:
            continue
        if (content := _page_headers(record, block)) is None:
            noted[_OTHERS] += 1
            continue
        place, too_large = f"{source.name}:{pages + 1}", block.left > settings.max_document_bytes
        body = b"" if too_large else block.read(block.left)
        try:
            if too_large or not block.is_whole:
                raise UnreadableError(settings.too_large if too_large else _INCOMPLETE)
            page = _page(record, content, _unpacked(body, content, settings), place, settings)
            if page is None:
                noted[_OTHERS] += 1
                continue
            noted[_TRUNCATED] += "warc-truncated" in record
            yield page
        except UnreadableError as error:
            yield Skipped(place, str(error))
        pages += 1
    for what, count in (+noted).items():
        yield Notice(source.name, f"{what}: {count:,}")
    if not pages:
        yield Notice(source.name, "the archive holds no pages")


def _page_headers(record: _Headers, block: _Block) -> _Headers | None:
    """The headers that describe the body, which `block` is left at. None if it is no page."""
    if _NO_PAGE_ADDRESS.match(_address(record)):
        return None
    content = record
    if _media_type(record) == "application/http":
        status = 100
        while status in (100, 102, 103):  # a server sends these ahead of its answer
            line = _STATUS.match(block.readline(_MOST_HEADER_BYTES))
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


def _unpacked(body: bytes, content: _Headers, settings: ReadSettings) -> bytes:
    """Some crawlers unpack a body, and keep the headers that say it is packed."""
    if "chunked" in content.get("transfer-encoding", "").lower() and _CHUNK_SIZE.match(body):
        pieces, position = [], 0
        while (head := _CHUNK_SIZE.match(body, position)) and (size := int(head[1], 16)):
            pieces.append(body[head.end() : (position := head.end() + size)])
        body = b"".join(pieces)
    packing = content.get("content-encoding", "").lower()
    if packing not in ("gzip", "x-gzip", "deflate", "br", "zstd") or body.lstrip()[:1] in b"<":
        return body
    if packing in ("br", "zstd"):
        packed = io.BytesIO(body)
        stream = decompressed(packed, "brotli" if packing == "br" else packing)
        return b"".join(chunks(stream, settings))
    # "deflate" is sent both with and without zlib's header.
    has_header = packing != "deflate" or int.from_bytes(body[:2]) % 31 == 0
    window = zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS
    unpacker, source, rest = zlib.decompressobj(window), io.BytesIO(body), b""

    def read(size: int) -> bytes:
        """Unlike `gzip`, it gives what there is of a body that the crawler cut short."""
        nonlocal unpacker, rest
        while rest := rest or source.read(io.DEFAULT_BUFFER_SIZE):
            if unpacker.eof:
                if not (rest := rest + source.read(1)).startswith(_GZIP):
                    break
                unpacker = zlib.decompressobj(window)  # for a further member
            data = unpacker.decompress(rest, size)
            rest = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
            if data:
                return data
        return b"" if unpacker.eof else unpacker.decompress(b"", size)

    return b"".join(chunks(pulled(read, f"its body is not {packing} data"), settings))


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
