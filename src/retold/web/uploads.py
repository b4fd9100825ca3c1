"""Reads uploaded files, and keeps them when asked."""

import io
import re
import secrets
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from retold.model.document import Document
from retold.model.errors import LimitError, OutputError, refusal
from retold.model.problems import Limit, Piece, pieces_of
from retold.readers.document import (
    MEGABYTE,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import read_file
from retold.readers.rows import flattened
from retold.readers.streams import pulled
from retold.runtime.processes import Processes

# What a document counts for besides its text, so that a million empty rows are refused too.
_CHARACTERS_A_DOCUMENT = 100
_LONGEST_NAME = 80
# Markup may be many times its text.
_UNPACKED_A_BYTE, _MOST_UNPACKED_MB = 10, 2000


def read_uploads(
    files: list[tuple[str, bytes]], settings: ReadSettings, most_mb: int
) -> list[Reading]:
    """`most_mb` limits their text together."""
    readings, room = [], most_mb * MEGABYTE
    unpacked = min(_UNPACKED_A_BYTE * most_mb, _MOST_UNPACKED_MB)
    settings = replace(settings, strict=True, max_document_mb=unpacked)
    with closing(Processes(1)) as processes:
        for name, data in files:
            source = Source(name, pulled(io.BytesIO(data).read, "cannot be read"), False, processes)
            for reading in _readings(source, settings):
                readings.append(reading)
                if isinstance(reading, Document):
                    room -= len(reading.text) + _CHARACTERS_A_DOCUMENT
                if room < 0:
                    limit = Limit("max_upload_mb", most_mb, "MB")
                    raise LimitError(f"{name}: the text is over ", limit, ".")
    return readings


def keep(folder: Path, name: str, data: bytes) -> None:
    """Under a name of its own, which starts with the time and ends like the client's."""
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-_LONGEST_NAME:]
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}-{plain}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise OutputError(f"Cannot keep the query in {folder}: {error.strerror}.") from None


def _readings(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    try:
        for reading in flattened(read_file(source.name, source, settings), lean=False):
            if isinstance(reading, Skipped):
                raise refusal(reading)
            yield reading
    except UnreadableError as error:
        raise refusal(f"{source.name}: ", *map(_for_uploads, pieces_of(error)), ".") from None
    except LimitError as error:
        raise LimitError(*map(_for_uploads, pieces_of(error))) from None


def _for_uploads(part: Piece) -> Piece:
    """Here the limit on a document follows from that on uploads."""
    if isinstance(part, Limit) and part.option == "max_document_mb":
        return replace(part, option="max_upload_mb")
    return part
