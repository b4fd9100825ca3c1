"""Parses a message into its parts, header fields and texts, as tolerantly as mail programs do."""

import email
import email.errors
import email.header
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from email.policy import compat32
from typing import Any

from retold.readers.mail.patterns import FIELD_NAME
from retold.readers.plain import decode_page

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From [^\n]*\n)?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(FIELD_NAME)
_ENCODED_WORDS = re.compile(
    r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=\s*(?==\?))*=\?[^?\s]+\?[bq]\?[^?]*\?=", re.I
)
"""Matches a run of RFC 2047 encoded words, such as `=?utf-8?q?caf=C3=A9?=`."""
_LONGEST_FIELD = 4000


class Part(Message):
    """A message, or one of its MIME parts.

    Unlike in `email.message.Message`, an enclosed message stays bytes. `email` would parse it at
    once, even if it is encoded in base64.
    """

    def __init__(self, policy: Any = compat32) -> None:
        super().__init__(policy)
        self._first: dict[str, str] = {}
        """The first value of each header field, by its name in lower case."""

    def get(self, name: str, failobj: Any = None) -> Any:
        # `email` calls this often, and its own version lowers the case of every name each time.
        value = self._first.get(name.lower())
        return failobj if value is None else self.policy.header_fetch_parse(name, value)

    def get_content_maintype(self) -> str:
        # This keeps `email` from parsing an enclosed message.
        return super().get_content_maintype().replace("message", "application")

    def set_raw(self, name: str, value: str) -> None:
        # Long values are cut, since parsing a field's parameters takes time in the square of its
        # length.
        super().set_raw(name := name.strip().lower(), value[:_LONGEST_FIELD])
        self._first.setdefault(name, value[:_LONGEST_FIELD])

    @property
    def media_type(self) -> str:
        return self.get_content_type().split()[0]

    @property
    def data(self) -> bytes:
        data = self.get_payload(decode=True)
        return data if isinstance(data, bytes) else b""

    @property
    def children(self) -> "list[Part]":
        return self.get_payload() if self.is_multipart() else []  # type: ignore[return-value]

    @property
    def encloses_message(self) -> bool:
        kind = self.media_type
        if kind.partition("/")[2].startswith(("rfc822", "global")) and "status" not in kind:
            return True
        return kind.startswith("application/") and self.get_filename("").lower().endswith(".eml")

    def leaves(self) -> "Iterator[Part]":
        for child in self.children:
            yield from child.leaves()
        if not self.is_multipart():
            yield self

    def fields(self, *names: str) -> list[str]:
        """Return the values of the fields with these lower-case names, in the order of `names`.

        Each is decoded and on one line.
        """
        raw = [(names.index(name), value) for name, value in self.raw_items() if name in names]
        texts = (self._field_text(value) for _, value in sorted(raw, key=lambda item: item[0]))
        return list(filter(None, texts))

    def field(self, *names: str) -> str:
        return next(iter(self.fields(*names)), "")

    def _field_text(self, value: str) -> str:
        if not value.isascii():
            value = text_of(value.encode("utf-8", "surrogateescape"), self.get_content_charset())
        return " ".join(_ENCODED_WORDS.sub(_decoded_words, value).split())


def without_envelope(data: bytes) -> bytes:
    """Remove a leading "From " line, which belongs to the mailbox and not to the message."""
    opening = _ENVELOPE.match(data)
    return data[opening.end() if opening else 0 :]


def starts_with_field(data: bytes) -> bool:
    return bool(_FIELD.match(data))


def parsed(data: bytes) -> Part:
    data = without_envelope(data)
    # `email` goes through a body line by line, which is slow. Only a multipart body needs that, so
    # for any other it is given just the header.
    if (blank := _BLANK_LINE.search(data)) and b"multipart" not in data[: blank.end()].lower():
        message = email.message_from_bytes(data[: blank.end()], Part)
        if not message.get_payload():
            message.set_payload(data[blank.end() :])
            return message
    return email.message_from_bytes(data, Part)


def text_of(data: bytes, charset: str | None) -> str:
    """Decode a part or a field. The charset may be wrong or unknown, so valid UTF-8 overrides it.

    Encodings that use only ASCII's bytes, and UTF-16 and UTF-32, are decoded as declared.
    """
    if data.isascii() and b"\x1b" not in data and b"\0" not in data and charset != "utf-7":
        return data.decode()
    charset = None if charset == "iso-2022-jp" and data.isascii() else charset  # a superset is used
    is_stateful = data.isascii() or (charset or "").startswith(("utf-16", "utf-32"))
    with suppress(LookupError, ValueError):
        if is_stateful:
            text = data.decode(charset or "iso2022_jp_ext", "replace")
            return text.encode(errors="replace").decode()
    return decode_page(data + b"\n", None, charset) or ""


def _decoded_words(match: re.Match[str]) -> str:
    try:
        parts = email.header.decode_header(" ".join(match[0].split()))
    except email.errors.MessageError:
        return match[0]
    return "".join(
        text_of(part, charset).rstrip("\n") if isinstance(part, bytes) else part
        for part, charset in parts
    )
