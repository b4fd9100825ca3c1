"""Plain text: one file is one document."""

import codecs
import logging
import re
from collections.abc import Iterator

from retold.readers.document import (
    Decoded,
    Document,
    Reading,
    ReadSettings,
    Source,
    UnreadableError,
)
from retold.readers.streams import chunks

_SAMPLE = 8192
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(28, 32)])
# In compressed data, one byte in ten is a control code. Scraped text can have as many, but it is
# valid Unicode. In UTF-16 that lacks its byte-order mark, they are one in two.
_MOST_CONTROLS_IN_UNICODE = 0.25
_MOST_CONTROLS_OTHERWISE = 0.04
_STRAY_CONTROLS = 2
WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BYTE_ORDER_MARK = "\ufeff"
_CUT_CHARACTER = re.compile(rb"([\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")

# Its warning about undecodable bytes names no file. Ours, below, does.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_plain(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    text, guessed = decode(whole(source, settings), settings.encoding)
    if guessed:
        yield Decoded(source.name, guessed)
    yield Document(source.name, text, place=source.name)


def whole(source: Source, settings: ReadSettings) -> bytes:
    return b"".join(chunks(source.stream, settings))


def decode(data: bytes, encoding: str | None, declared: bool = False) -> tuple[str, str | None]:
    """The text, and the encoding that was guessed if it was not a Unicode one.

    If `declared`, the data is markup, and the encoding that it names is no guess.
    """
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

    decoded = UnicodeDammit(data, user_encodings=["utf-8"], is_html=declared)
    text, guessed = decoded.unicode_markup or "", decoded.original_encoding or "unknown"
    if guessed.startswith("utf") and not decoded.contains_replacement_characters:
        _refuse_binary(text[:_SAMPLE].encode("utf-8", "replace"), _MOST_CONTROLS_IN_UNICODE)
        return text, None
    _refuse_binary(data[:_SAMPLE], _MOST_CONTROLS_OTHERWISE)
    if decoded.contains_replacement_characters:
        raise UnreadableError("damaged text, or an unknown encoding; --encoding names it")
    return text, None if declared and guessed == decoded.declared_html_encoding else guessed


def decode_page(data: bytes, encoding: str | None, sent_as: str | None) -> str | None:
    """A crawled page, damaged or not, as a browser would show it. None if it is not text."""
    from bs4 import UnicodeDammit

    likely = list(filter(None, [encoding, "utf-8", sent_as]))
    # Crawlers cut a long page off anywhere, also inside a character.
    if not data.startswith(WIDE_BOMS) and (cut := _CUT_CHARACTER.search(data, len(data) - 3)):
        data = data[: cut.start()]
    text = UnicodeDammit(data, user_encodings=likely, is_html=True).unicode_markup or ""
    try:
        _refuse_binary(text[:_SAMPLE].encode("utf-8", "replace"), _MOST_CONTROLS_OTHERWISE)
    except UnreadableError:
        return None
    return text


def _refuse_binary(sample: bytes, most_controls: float) -> None:
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if controls > max(_STRAY_CONTROLS, most_controls * len(sample)):
        raise UnreadableError(
            "binary data, not text (for UTF-16 without a byte-order mark, give --encoding)"
        )
