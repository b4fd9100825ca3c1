"""Web archives: a document for each page of a WARC file, or each text of a WET file.

The records are framed here, because FastWARC takes one that is cut short for a whole one.
"""

import io
import re
import zlib
from collections.abc import Iterator
from typing import IO

from retold.readers.document import (
    Document,
    Notice,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.markup.html import page_of
from retold.readers.plain import decode_page
from retold.readers.streams import chunks, decompressed, pulled
from retold.urls import without_credentials

Headers = dict[str, str]

_WITH_CONTENT = ("response", "resource", "conversion")
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "")
_GZIP = b"\x1f\x8b"
_CHARSET = re.compile(r"charset\W+([\w:.-]+)", re.IGNORECASE)
_SUCCESS = re.compile(rb"HTTP/\S+ +2\d\d")
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[^\S\n]*(?:;[^\n]*)?\n")
_MOST_HEADER_BYTES = 1 << 20
_CUT_SHORT = "a web archive that is cut short; copy or download it again"


class _NoPageError(Exception):
    pass


class _Block:
    """A record's content: the next `left` bytes of the archive."""

    def __init__(self, stream: IO[bytes], left: int) -> None:
        self._stream, self.left = stream, left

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


def read_warc(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    pages = others = 0
    for record, block in _records(source.stream):
        if record.get("warc-type") not in _WITH_CONTENT:
            continue
        content, place = record, f"{source.name}:{pages + 1}"
        if record.get("content-type", "").startswith("application/http"):
            succeeded = _SUCCESS.match(block.readline(_MOST_HEADER_BYTES))
            content = _headers(block) if succeeded else {"content-type": "failure"}
        if _media_type(content) not in _PAGE_TYPES:
            others += 1
            continue
        too_large = block.left > settings.max_document_bytes
        body = b"" if too_large else block.read(block.left)
        try:
            if too_large:
                raise UnreadableError(settings.too_large)
            yield _page(record, content, _unpacked(body, content, settings), place, settings)
        except _NoPageError:
            others += 1
            continue
        except UnreadableError as error:
            yield Skipped(place, str(error))
        pages += 1
    if others:
        what = "such as pictures, scripts, redirects and errors"
        yield Notice(source.name, f"records that are not pages, {what}: {others:,}")
    elif not pages:
        yield Notice(source.name, "the archive holds no pages")


def _records(stream: IO[bytes]) -> Iterator[tuple[Headers, _Block]]:
    number = 0
    while line := stream.readline(_MOST_HEADER_BYTES):
        if line.isspace():
            continue
        number += 1
        record = _headers(stream) if line.startswith(b"WARC/") else {}
        if not re.fullmatch("[0-9]{1,18}", length := record.get("content-length", "")):
            damaged = f"a web archive that is damaged at record {number:,}"
            raise UnreadableError(damaged if stream.read(1) else _CUT_SHORT)
        yield record, (block := _Block(stream, int(length)))
        while block.read(_MOST_HEADER_BYTES):
            pass


def _headers(stream: IO[bytes] | _Block) -> Headers:
    headers, room = {}, _MOST_HEADER_BYTES
    while (line := stream.readline(room)).strip():
        room -= len(line)
        name, _, value = line.decode("utf-8", "replace").partition(":")
        headers[name.lower()] = value.strip()
    return headers


def _media_type(content: Headers) -> str:
    return content.get("content-type", "").partition(";")[0].strip().lower()


def _unpacked(body: bytes, content: Headers, settings: ReadSettings) -> bytes:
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
    record: Headers, content: Headers, body: bytes, place: str, settings: ReadSettings
) -> Document:
    charset = _CHARSET.search(content.get("content-type", ""))
    text = decode_page(body, settings.encoding, charset[1] if charset else None)
    if text is None:
        raise _NoPageError
    text, metadata = (text, {}) if _media_type(content) == "text/plain" else page_of(text, settings)
    url = without_credentials(record.get("warc-target-uri", "").strip("<>"))
    metadata |= {"url": url, "crawled": record.get("warc-date", "")}
    return Document(place, text, metadata, place, ((0, url),) if url else ())
