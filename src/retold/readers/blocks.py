"""A table's file as blocks of whole lines, so that no reader needs to hold all of it."""

import codecs
import io
from collections.abc import Iterator

from retold.readers.document import Decoded, ReadSettings, Source, UnreadableError
from retold.readers.plain import DAMAGED_UTF8, decode, not_valid

_BLOCK = 1 << 20
LINE_ENDS = (b"\n", b"\r")
# UTF-32's first, since one of them begins with UTF-16's.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_WITH_SHIFT_STATES = ("iso2022", "hz", "utf-7")


class Blocks:
    """Each stops after one of `ends`.

    They are the file's own bytes, unless those cannot be cut at such a byte: then they are UTF-8.
    """

    def __init__(
        self, source: Source, settings: ReadSettings, ends: tuple[bytes, ...] = LINE_ENDS
    ) -> None:
        self._source, self._settings, self._ends = source, settings, ends
        named = codecs.lookup(settings.encoding).name if settings.encoding else ""
        head = source.stream.peek(4)
        wide = next((mark for mark in _WIDE_MARKS if head.startswith(mark)), b"")
        if wide and _WIDE_MARKS[wide].startswith(named):
            self.mark, self.encoding = wide, _WIDE_MARKS[wide]
        else:
            self.encoding = named.removesuffix("-sig")
            is_marked = self.encoding in ("", "utf-8") and head.startswith(codecs.BOM_UTF8)
            self.mark = codecs.BOM_UTF8 if is_marked else b""
        self._recoded = "\r\n".encode(self.encoding or "utf-8") != b"\r\n" or (
            self.encoding.startswith(_WITH_SHIFT_STATES)
        )
        self.guesses: list[Decoded] = []
        """What was assumed about the encoding, where neither a mark nor the user names it."""

    def __iter__(self) -> Iterator[bytes]:
        pieces: list[bytes] = []
        for chunk in self._chunks():
            # A last carriage return may yet be followed by its line feed.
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
        """Its text, and the encoding that the file has it in."""
        text, guessed = decode(block, "utf-8" if self._recoded else self.encoding or None)
        if guessed and Decoded(self._source.name, guessed) not in self.guesses:
            self.guesses.append(Decoded(self._source.name, guessed))
        return text, self.encoding or (guessed if guessed and guessed != DAMAGED_UTF8 else "utf-8")

    def stored_lines(self, block: bytes) -> list[bytes]:
        """As the file has them."""
        lines = lines_of(block)
        return [line.decode().encode(self.encoding) for line in lines] if self._recoded else lines

    def reversibly_decoded(self, block: bytes) -> tuple[str, str]:
        """Like `decoded`, but a stray byte is the surrogate that `surrogateescape` makes of it."""
        text, encoding = self.decoded(block)
        return text if self._recoded else block.decode(encoding, "surrogateescape"), encoding

    def _chunks(self) -> Iterator[bytes]:
        stream = self._source.stream
        stream.read(len(self.mark))
        text = io.TextIOWrapper(stream, self.encoding, newline="") if self._recoded else None
        try:
            while chunk := text.read(_BLOCK).encode() if text else stream.read(_BLOCK):
                yield chunk
        except UnicodeError as error:
            raise not_valid(self.encoding, error) from None


def lines_of(block: bytes) -> list[bytes]:
    """With their ends."""
    return block.splitlines(True) if b"\r" in block else io.BytesIO(block).readlines()  # faster
