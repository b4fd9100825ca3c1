"""Reads a table's file in blocks of whole lines, so that no reader has to hold all of it."""

import codecs
import io
from collections.abc import Iterator

from retold.readers.document import Decoded, ReadSettings, Source, UnreadableError
from retold.readers.plain import DAMAGED_UTF8, decode, not_valid

_BLOCK_BYTES = 1 << 20
LINE_ENDS = (b"\n", b"\r")
# UTF-32 comes first, since its little-endian byte-order mark begins with that of UTF-16.
_WIDE_BOM_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_STATEFUL_ENCODINGS = ("iso2022", "hz", "utf-7")


class Blocks:
    """Iterates over a file in blocks of about a megabyte, each cut after one of the bytes `ends`.

    The blocks are the file's own bytes. The exception is an encoding that cannot be cut at such a
    byte, such as UTF-16 or one with shift states: its blocks are converted to UTF-8.

    `bom` is the file's byte-order mark, if any. `encoding` is the one that the mark or the user
    names, and is "" if it has to be detected block by block.
    """

    def __init__(
        self, source: Source, settings: ReadSettings, ends: tuple[bytes, ...] = LINE_ENDS
    ) -> None:
        self._source, self._settings, self._ends = source, settings, ends
        named = codecs.lookup(settings.encoding).name if settings.encoding else ""
        head = source.stream.peek(4)
        wide_bom = next((bom for bom in _WIDE_BOM_ENCODINGS if head.startswith(bom)), b"")
        if wide_bom and _WIDE_BOM_ENCODINGS[wide_bom].startswith(named):
            self.bom, self.encoding = wide_bom, _WIDE_BOM_ENCODINGS[wide_bom]
        else:
            self.encoding = named.removesuffix("-sig")
            has_utf8_bom = self.encoding in ("", "utf-8") and head.startswith(codecs.BOM_UTF8)
            self.bom = codecs.BOM_UTF8 if has_utf8_bom else b""
        self._transcode = "\r\n".encode(self.encoding or "utf-8") != b"\r\n" or (
            self.encoding.startswith(_STATEFUL_ENCODINGS)
        )
        self.guesses: list[Decoded] = []
        """The encodings that were guessed, where neither a byte-order mark nor the user
        names one.
        """

    def __iter__(self) -> Iterator[bytes]:
        pieces: list[bytes] = []
        for chunk in self._chunks():
            # Cut after the last line end. A carriage return at the very end of the chunk does not
            # count, since its line feed may start the next chunk.
            cut = 1 + max(chunk.rfind(end, 0, len(chunk) - (end == b"\r")) for end in self._ends)
            if cut:
                yield b"".join([*pieces, memoryview(chunk)[:cut]])
                pieces = []
            pieces.append(chunk[cut:])
            if sum(map(len, pieces)) > self._settings.max_document_bytes:
                raise UnreadableError("a line is ", self._settings.too_large)
        if rest := b"".join(pieces):
            yield rest

    def decoded(self, block: bytes) -> tuple[str, str]:
        """Return a block's text, and the encoding that it has in the file."""
        text, guessed = decode(block, "utf-8" if self._transcode else self.encoding or None)
        if guessed and Decoded(self._source.name, guessed) not in self.guesses:
            self.guesses.append(Decoded(self._source.name, guessed))
        return text, self.encoding or (guessed if guessed and guessed != DAMAGED_UTF8 else "utf-8")

    def stored_lines(self, block: bytes) -> list[bytes]:
        """Return a block's lines as the exact bytes that the file has."""
        lines = lines_of(block)
        return [line.decode().encode(self.encoding) for line in lines] if self._transcode else lines

    def reversibly_decoded(self, block: bytes) -> tuple[str, str]:
        """Like `decoded`, but encoding the text again gives back the file's bytes.

        An invalid byte becomes a surrogate, by the `surrogateescape` error handler.
        """
        text, encoding = self.decoded(block)
        return text if self._transcode else block.decode(encoding, "surrogateescape"), encoding

    def _chunks(self) -> Iterator[bytes]:
        stream = self._source.stream
        stream.read(len(self.bom))
        text = io.TextIOWrapper(stream, self.encoding, newline="") if self._transcode else None
        try:
            while chunk := text.read(_BLOCK_BYTES).encode() if text else stream.read(_BLOCK_BYTES):
                yield chunk
        except UnicodeError as error:
            raise not_valid(self.encoding, error) from None


def lines_of(block: bytes) -> list[bytes]:
    """Split a block into lines, keeping their line ends."""
    # `readlines` is faster, but splits only at line feeds.
    return block.splitlines(True) if b"\r" in block else io.BytesIO(block).readlines()
