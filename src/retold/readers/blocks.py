"""A table's file as blocks of whole lines, so that no reader needs to hold all of it."""

import codecs
import io
from collections.abc import Iterator

from retold.readers.document import Decoded, ReadSettings, Source, UnreadableError
from retold.readers.plain import WIDE_BOMS, decode

_BLOCK = 1 << 20
LINE_ENDS = (b"\n", b"\r")


def byte_blocks(
    source: Source, settings: ReadSettings, ends: tuple[bytes, ...] = LINE_ENDS
) -> Iterator[bytes]:
    """Each stops after one of `ends`. They are UTF-8, unless the file's encoding is unknown."""
    pieces: list[bytes] = []
    for chunk in _chunks(source, settings):
        # A last carriage return may yet be followed by its line feed.
        cut = 1 + max(chunk.rfind(end, 0, len(chunk) - (end == b"\r")) for end in ends)
        if cut:
            yield b"".join([*pieces, memoryview(chunk)[:cut]])
            pieces = []
        pieces.append(chunk[cut:])
        if sum(map(len, pieces)) > settings.max_document_bytes:
            raise UnreadableError(f"a line is {settings.too_large}")
    if rest := b"".join(pieces):
        yield rest


class TextBlocks:
    """Decoded blocks. `guesses` gathers what was assumed about their encoding."""

    def __init__(
        self, source: Source, settings: ReadSettings, ends: tuple[bytes, ...] = LINE_ENDS
    ) -> None:
        self._name, self._blocks = source.name, byte_blocks(source, settings, ends)
        self.guesses: list[Decoded] = []

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            text, guessed = decode(block, None)
            if guessed and Decoded(self._name, guessed) not in self.guesses:
                self.guesses.append(Decoded(self._name, guessed))
            yield text


def _chunks(source: Source, settings: ReadSettings) -> Iterator[bytes]:
    head = source.stream.peek(4)
    marked = "utf-32" if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) else "utf-16"
    encoding = settings.encoding or (marked if head.startswith(WIDE_BOMS) else None)
    text = io.TextIOWrapper(source.stream, encoding, newline="") if encoding else None
    try:
        while chunk := text.read(_BLOCK).encode() if text else source.stream.read(_BLOCK):
            yield chunk.removeprefix(codecs.BOM_UTF8) if head else chunk
            head = b""
    except UnicodeError as error:
        raise UnreadableError(f"not valid {encoding} ({error}); check --encoding") from None
