"""Reads a single message or an mbox. Each message is a document.

If a message is a complaint, the document's text is that of the message that it reports.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from typing import IO

from retold.readers.document import (
    Malformed,
    Notice,
    Reading,
    ReadSettings,
    Source,
    UnreadableError,
)
from retold.readers.mail.mime import starts_with_field
from retold.readers.mail.reports import document_of
from retold.readers.plain import whole

_SEPARATOR = re.compile(rb"From .{1,300} (Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{3,20}\d:\d\d")
"""Matches the "From " line that starts a message in an mbox, with its sender and date."""
_USUAL_FIRST_FIELD = re.compile(rb"(?i)(received|return-path|delivered-to|from|x-[\w-]+):")
_ENCLOSES = re.compile(rb"^content-type:\s*(message|text)/rfc822", re.IGNORECASE | re.MULTILINE)
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_LAST_BLANK_LINE = re.compile(rb"(?<=\n)\r?\n\Z")
_APPLE_LENGTH = re.compile(rb" *(\d{1,12}) *\r?\n")
_OLD_MAC_START = re.compile(rb"From [^\r\n]*\r[^\r\n]")
"""Matches the start of an mbox whose lines end in a bare carriage return."""
_PART_HEADER_BYTES = 600
_LONGEST_LINE = 1 << 20


def read_eml(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    data = whole(source, settings)
    is_enveloped = data.startswith(b"From ") and b"\nFrom " in data
    if is_enveloped and len(list(_messages(BytesIO(data), len(data)))) > 1:
        yield Notice(source.name, "read as one message; if it is an mbox, name it .mbox")
    yield document_of(data, source.name)


def read_emlx(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    """Read a file of Apple Mail: the message's length, the message, and then a property list."""
    data = whole(source, settings)
    if not (length := _APPLE_LENGTH.match(data)):
        raise UnreadableError("not a message of Apple Mail; if it is a plain one, name it .eml")
    end = length.end() + int(length[1])
    if end > len(data):
        raise UnreadableError("a message that is cut short; copy it again")
    # If a copy has changed the line ends, the length is wrong, so look for the property list.
    if (rest := data[end:].lstrip()) and not rest.startswith(b"<?xml"):
        end = max(data.rfind(b"<?xml"), 0) if b"<plist" in rest else len(data)
    yield document_of(data[length.end() : end], source.name)


def read_mbox(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    """Read an mbox, or a single message without a telling name, as from a Maildir or a pipe."""
    if _APPLE_LENGTH.match(source.stream.peek()):
        yield from read_emlx(source, settings)
        return
    if not source.stream.peek().lstrip(b"\xef\xbb\xbf\r\n").startswith(b"From "):
        yield from read_eml(source, settings)
        return
    stream: IO[bytes] = source.stream
    if _OLD_MAC_START.match(source.stream.peek()):
        stream = BytesIO(re.sub(rb"\r\n?", b"\n", whole(source, settings)))
    messages = _messages(stream, settings.max_document_bytes)
    first_two = list(islice(messages, 2))
    is_single = len(first_two) == 1 and not re.search(r"(?i)mbo?x(\.\w+)?$", source.name)
    for number, data in enumerate(chain(first_two, messages), 1):
        name = source.name if is_single else f"{source.name}:{number}"
        try:
            if not data:
                raise UnreadableError(settings.too_large)
            if not is_single:  # undo the mbox's quoting and its separating blank line
                data = _QUOTED_FROM.sub(rb"\1", _LAST_BLANK_LINE.sub(b"", data))
            yield document_of(data, name)
        except UnreadableError as error:
            if is_single:
                raise
            yield Malformed(name, str(error))


def _messages(stream: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    """Split an mbox into messages. One that is too large is yielded as empty bytes.

    Not every program quotes the "From " lines in a body, so each such line is examined.
    """
    message, too_large = bytearray(), False
    while line := stream.readline(_LONGEST_LINE):
        if line.startswith(b"From ") and message and not message.isspace():
            following = stream.readline(_LONGEST_LINE)
            if _starts_message(bytes(message[-_PART_HEADER_BYTES:]), line, following):
                yield b"" if too_large else bytes(message)
                message, too_large = bytearray(), False
            line += following
        message += line
        if len(message) > max_bytes:
            too_large = True
            del message[:-_PART_HEADER_BYTES]
    yield b"" if too_large else bytes(message)


def _starts_message(before: bytes, line: bytes, following: bytes) -> bool:
    """Return whether a "From " line starts a new message, judging by what is around it.

    It does not if it follows the header of an enclosed message, which may have such a line too. A
    malformed message may lack a first field, so a proper separator after a blank line is enough.
    """
    last_block = re.split(rb"\n\r?\n", before.rstrip())[-1]
    after_blank_line = before.endswith((b"\n\n", b"\n\r\n"))
    if _SEPARATOR.match(line):
        is_likely = after_blank_line or starts_with_field(following)
    else:
        is_likely = after_blank_line and bool(_USUAL_FIRST_FIELD.match(following))
    return is_likely and not _ENCLOSES.search(last_block)
