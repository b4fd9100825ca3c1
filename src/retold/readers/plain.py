"""Plain text: one file is one document."""

import codecs
import logging
from collections.abc import Iterator

from retold.readers.document import (
    Decoded,
    Document,
    Reading,
    ReadSettings,
    Source,
    UnreadableError,
)

_SAMPLE = 8192
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(28, 32)])
# In compressed data, one byte in ten is a control code. Scraped text can have as many, but it is
# valid Unicode. In UTF-16 that lacks its byte-order mark, they are one in two.
_MOST_CONTROLS_IN_UNICODE = 0.25
_MOST_CONTROLS_OTHERWISE = 0.04
_STRAY_CONTROLS = 2
WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BYTE_ORDER_MARK = "\ufeff"

# Its warning about undecodable bytes names no file. Ours, below, does.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_plain(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    data = source.stream.read(settings.max_document_bytes + 1)
    if len(data) > settings.max_document_bytes:
        raise UnreadableError(settings.too_large)
    text, guessed = decode(data, settings.encoding)
    if guessed:
        yield Decoded(source.name, guessed)
    yield Document(source.name, text, place=source.name)


def decode(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and the encoding that was guessed if it was not a Unicode one."""
    if encoding:
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            raise UnreadableError(f"not valid {encoding} ({error}); check --encoding") from None
        _refuse_binary(text[:_SAMPLE].encode("utf-8", "replace"), _MOST_CONTROLS_IN_UNICODE)
        return text.removeprefix(_BYTE_ORDER_MARK), None
    if data in (b"", codecs.BOM_UTF8, *WIDE_BOMS):
        return "", None  # the library takes an empty result for a failure

    from bs4 import UnicodeDammit  # slow to import, and tables in UTF-8 never need it

    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    text, guessed = decoded.unicode_markup or "", decoded.original_encoding or "unknown"
    if guessed.startswith("utf") and not decoded.contains_replacement_characters:
        _refuse_binary(text[:_SAMPLE].encode("utf-8", "replace"), _MOST_CONTROLS_IN_UNICODE)
        return text, None
    _refuse_binary(data[:_SAMPLE], _MOST_CONTROLS_OTHERWISE)
    if decoded.contains_replacement_characters:
        raise UnreadableError("damaged text, or an unknown encoding; --encoding names it")
    return text, guessed


def _refuse_binary(sample: bytes, most_controls: float) -> None:
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if controls > max(_STRAY_CONTROLS, most_controls * len(sample)):
        raise UnreadableError(
            "binary data, not text (for UTF-16 without a byte-order mark, give --encoding)"
        )
