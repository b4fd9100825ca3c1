"""Reads plain text files, and decodes bytes to text for the other readers.

Bytes are taken for UTF-8 if their valid multi-byte sequences outweigh the damaged bytes. No
detector can be asked that: chardet, uchardet, chardetng, charset-normalizer and ICU each take UTF-8
with one stray byte for another encoding. All other bytes are decoded by their declared charset, or
else as chardet guesses.
"""

import codecs
import re
from collections.abc import Generator, Iterator
from contextlib import suppress

from retold.model.document import Document
from retold.model.lines import line_counts
from retold.model.problems import Option, advice
from retold.readers import markdown
from retold.readers.document import Decoded, Reading, ReadSettings, Source, UnreadableError
from retold.readers.formats import extension_of
from retold.readers.streams import chunks

_SAMPLE_LENGTH = 8192
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(28, 32)])
# The share of control codes above which data is binary. In compressed data, one byte in ten is a
# control code. Scraped text can have as many, but it is valid Unicode. In UTF-16 that lacks its
# byte-order mark, they are one in two.
_MAX_CONTROLS_IN_UNICODE = 0.25
_MAX_CONTROLS_OTHERWISE = 0.04
_STRAY_CONTROLS = 2
"""This many control codes are allowed however short the text is."""
WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
"""The byte-order marks of UTF-16 and UTF-32. That of UTF-32-LE starts with that of UTF-16-LE."""
DAMAGED_UTF8 = "utf-8, with damaged bytes"
"""The only guessed encoding that is not the name of a codec."""
_BYTE_ORDER_MARK = "\ufeff"
# Declared charsets that are ignored. Valid UTF-8 has been recognised before the declaration is
# looked at, and a declaration that could be read as ASCII is not in UTF-16.
_IGNORED_CHARSETS = ("utf-8", "utf-16le", "utf-16be", "replacement", "x-user-defined")
# The detector finds these encodings in short texts, though nobody saves a text in them.
_EBCDIC = ("cp037", "cp273", "cp424", "cp500", "cp875", "cp1026", "cp1140")
# The detector scores only an opening of 16 kB, which may be all ASCII. So it is given the text with
# each long run of ASCII cut to its two ends. With shorter ends, it misjudges a lone © in English.
_END_BYTES = 256
_LONG_ASCII = re.compile(rb"(?<![\x01-\x7f])[\x01-\x7f]{%d,}" % (2 * _END_BYTES))


def read_plain(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    text = yield from whole_text(source, settings, declared=False)
    is_markdown = not settings.format and extension_of(source.name)[0] in markdown.EXTENSIONS
    if is_markdown and not settings.link_targets:
        text = markdown.without_link_targets(text)
    yield Document(source.name, text, place=source.name, line_counts=line_counts(text))


def whole_text(
    source: Source, settings: ReadSettings, declared: bool = True
) -> Generator[Decoded, None, str]:
    """Return a file's decoded text, after yielding a `Decoded` if its encoding was guessed."""
    text, guessed = decode(whole(source, settings), settings.encoding, declared)
    if guessed:
        yield Decoded(source.name, guessed)
    return text


def whole(source: Source, settings: ReadSettings) -> bytes:
    """Return all of a file's bytes, or raise if they pass the size limit of a document."""
    return b"".join(chunks(source.stream, settings))


def decode(data: bytes, encoding: str | None, declared: bool = False) -> tuple[str, str | None]:
    """Return the text, and the encoding if it had to be guessed. Raise for binary data.

    If `declared`, the data is markup that may name its own encoding, which is then not a guess.
    """
    if encoding:
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            raise not_valid(encoding, error) from None
        _refuse_binary(text, _MAX_CONTROLS_IN_UNICODE)
        return text.removeprefix(_BYTE_ORDER_MARK), None
    text, used, is_guess = _detect_and_decode(data, None, declared)
    if used.startswith("utf") and not is_guess:
        _refuse_binary(text, _MAX_CONTROLS_IN_UNICODE)
    elif used != "iso-2022-jp":
        _refuse_binary(data, _MAX_CONTROLS_OTHERWISE)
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
    """Decode a crawled page as a browser would, even if it is damaged. None if it is not text.

    `encoding` is the user's choice, and `sent_as` is the charset in the page's headers.
    """
    text = (
        data.decode(encoding, "replace") if encoding else _detect_and_decode(data, sent_as, True)[0]
    )
    return None if _is_binary(text, _MAX_CONTROLS_OTHERWISE) else text


def _detect_and_decode(data: bytes, label: str | None, is_markup: bool) -> tuple[str, str, bool]:
    """Return the text, its encoding ("" if none fits), and whether that is a guess.

    `label` is a charset that was declared outside the data, as in an HTTP header.
    """
    try:
        text, is_valid_utf8 = data.decode(), True
        # Escapes among ASCII may be ISO-2022-JP.
        if not (text.isascii() and "\x1b" in text):
            return text.removeprefix(_BYTE_ORDER_MARK), "utf-8", False
    except UnicodeDecodeError:
        # Detectors all rule UTF-8 out for one damaged byte, and then garble every other character.
        # So compare the invalid bytes with the continuation bytes of the valid characters.
        # `consumed` leaves out a last character that is cut short, which is not counted as damage.
        valid_text, consumed = codecs.utf_8_decode(data, "ignore", False)
        valid_bytes, is_valid_utf8 = len(valid_text.encode()), False
        damaged, continuation_bytes = consumed - valid_bytes, valid_bytes - len(valid_text)
        if continuation_bytes >= max(damaged, 1):
            return data.decode("utf-8-sig", "replace"), DAMAGED_UTF8, True

    import chardet
    import webencodings

    if is_markup and not label:
        from bs4.dammit import EncodingDetector  # slow to import

        label = EncodingDetector.find_declared_encoding(data, True)
    known = webencodings.lookup(label or "")
    if (
        known
        and known.name not in _IGNORED_CHARSETS
        and (not is_valid_utf8 or known.name == "iso-2022-jp")
    ):
        return webencodings.decode(data, known)[0], known.name, False
    if label and not is_valid_utf8 and not data.startswith(WIDE_BOMS):
        with suppress(LookupError, ValueError):  # a charset that browsers lack, such as cp850
            return data.decode(label), label, False
    sample = data if is_valid_utf8 else _LONG_ASCII.sub(_ends_of, data)
    found = chardet.detect(sample, max_bytes=len(sample), exclude_encodings=_EBCDIC)
    used = (found["encoding"] or "windows-1252").lower()
    if is_valid_utf8 and "2022" not in used:
        used = "utf-8"
    try:
        return data.decode(used), used, not used.startswith("utf")
    except UnicodeError:
        return data.decode(used, "replace"), "", True


def _ends_of(run: re.Match[bytes]) -> bytes:
    return run[0][:_END_BYTES] + run[0][-_END_BYTES:]


def _refuse_binary(content: str | bytes, max_control_share: float) -> None:
    if _is_binary(content, max_control_share):
        hint = advice(" (for UTF-16 without a byte-order mark, give ", Option("encoding"), ")")
        raise UnreadableError("binary data, not text", hint)


def _is_binary(content: str | bytes, max_control_share: float) -> bool:
    opening = content[:_SAMPLE_LENGTH]
    sample = opening.encode("utf-8", "replace") if isinstance(opening, str) else opening
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    return controls > max(_STRAY_CONTROLS, max_control_share * len(sample))
