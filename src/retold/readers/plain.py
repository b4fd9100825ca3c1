"""Plain text: one file is one document."""

import codecs
import logging
from collections.abc import Generator, Iterator

from retold.model.document import Document
from retold.model.lines import line_counts
from retold.model.problems import Option, advice
from retold.readers.document import Decoded, Reading, ReadSettings, Source, UnreadableError
from retold.readers.streams import chunks

_SAMPLE = 8192
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(28, 32)])
# In compressed data, one byte in ten is a control code. Scraped text can have as many, but it is
# valid Unicode. In UTF-16 that lacks its byte-order mark, they are one in two.
_MOST_CONTROLS_IN_UNICODE = 0.25
_MOST_CONTROLS_OTHERWISE = 0.04
_STRAY_CONTROLS = 2
WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
DAMAGED_UTF8 = "utf-8, with damaged bytes"
"""The one guess that is not just the name of a codec."""
_BYTE_ORDER_MARK = "\ufeff"
# Text in UTF-8 needs no label, and one that could be read was not in UTF-16.
_UNRELIABLE = ("utf-8", "utf-16le", "utf-16be", "replacement", "x-user-defined")
# The detector sees these in short texts, though nobody saves one so.
_EBCDIC = ("cp037", "cp273", "cp424", "cp500", "cp875", "cp1026", "cp1140")

# Its warning about undecodable bytes names no file. Ours, below, does.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_plain(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    text = yield from whole_text(source, settings, declared=False)
    yield Document(source.name, text, place=source.name, line_counts=line_counts(text))


def whole_text(
    source: Source, settings: ReadSettings, declared: bool = True
) -> Generator[Decoded, None, str]:
    text, guessed = decode(whole(source, settings), settings.encoding, declared)
    if guessed:
        yield Decoded(source.name, guessed)
    return text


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
            raise not_valid(encoding, error) from None
        _refuse_binary(text, _MOST_CONTROLS_IN_UNICODE)
        return text.removeprefix(_BYTE_ORDER_MARK), None
    text, used, is_guess = _decoded(data, None, declared)
    if used.startswith("utf") and not is_guess:
        _refuse_binary(text, _MOST_CONTROLS_IN_UNICODE)
    elif used != "iso-2022-jp":
        _refuse_binary(data, _MOST_CONTROLS_OTHERWISE)
    if not used:
        raise UnreadableError(
            "damaged text, or an unknown encoding", advice("; ", Option("encoding"), " names it")
        )
    return text, used if is_guess else None


def not_valid(encoding: str, error: UnicodeError) -> UnreadableError:
    return UnreadableError(
        f"not valid {encoding} ({error})", advice("; check ", Option("encoding"))
    )


def decode_page(data: bytes, encoding: str | None, sent_as: str | None) -> str | None:
    """A crawled page, damaged or not, as a browser would show it. None if it is not text."""
    text = data.decode(encoding, "replace") if encoding else _decoded(data, sent_as, True)[0]
    return None if _is_binary(text, _MOST_CONTROLS_OTHERWISE) else text


def _decoded(data: bytes, label: str | None, is_markup: bool) -> tuple[str, str, bool]:
    """The text, its encoding (empty if none fits), and whether that is a guess."""
    try:
        text, is_exact = data.decode(), True
        # Escapes among ASCII may be ISO-2022-JP.
        if not (text.isascii() and "\x1b" in text):
            return text.removeprefix(_BYTE_ORDER_MARK), "utf-8", False
    except UnicodeDecodeError:
        # Detectors all rule UTF-8 out for one damaged byte, and then garble every other character.
        sound, read = codecs.utf_8_decode(data, "ignore", False)  # but for a last, cut character
        size, is_exact = len(sound.encode()), False
        damaged, continuing = read - size, size - len(sound)
        if continuing >= max(damaged, 1):
            return data.decode("utf-8-sig", "replace"), DAMAGED_UTF8, True

    import webencodings
    from bs4.dammit import EncodingDetector, UnicodeDammit  # slow to import

    label = label or (EncodingDetector.find_declared_encoding(data, True) if is_markup else None)
    known = webencodings.lookup(label or "")
    if known and known.name not in _UNRELIABLE and (not is_exact or known.name == "iso-2022-jp"):
        return webencodings.decode(data, known)[0], known.name, False
    if data in WIDE_BOMS:
        return "", "utf-16", False  # the library takes an empty result for a failure
    likely = [label] if label and not is_exact else []
    decoded = UnicodeDammit(
        data, user_encodings=likely, is_html=is_markup, exclude_encodings=_EBCDIC
    )
    used = "" if decoded.contains_replacement_characters else decoded.original_encoding or ""
    is_guess = not used.startswith(("utf", "ascii")) and used != label
    return decoded.unicode_markup or "", used, is_guess


def _refuse_binary(content: str | bytes, most_controls: float) -> None:
    if _is_binary(content, most_controls):
        step = advice(" (for UTF-16 without a byte-order mark, give ", Option("encoding"), ")")
        raise UnreadableError("binary data, not text", step)


def _is_binary(content: str | bytes, most_controls: float) -> bool:
    opening = content[:_SAMPLE]
    sample = opening.encode("utf-8", "replace") if isinstance(opening, str) else opening
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    return controls > max(_STRAY_CONTROLS, most_controls * len(sample))
