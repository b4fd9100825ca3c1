"""Reads uploaded files within the server's limits, and saves queries if it is told to."""

import io
import re
import secrets
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from retold.model.document import Document
from retold.model.errors import InputError, LimitError, OutputError, RetoldError, refusal
from retold.model.problems import Limit, Message, Piece, pieces_of
from retold.readers.document import (
    MEGABYTE,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import read_file
from retold.readers.intake import Intake
from retold.readers.rows import flattened
from retold.readers.streams import stream_from
from retold.results.notes import reading_notes
from retold.runtime.processes import Processes

# What a document counts for besides its text, so that a million empty rows are refused too.
_CHARACTERS_PER_DOCUMENT = 100
_LONGEST_NAME = 80
# A file may unpack to more than the limit on text, since markup can be many times its text.
_UNPACKED_PER_BYTE, _MOST_UNPACKED_MB = 10, 2000

Files = list[tuple[str, bytes]]


class Batch(NamedTuple):
    documents: list[Document]
    refusals: list[str]
    """For each file that could not be taken, the reason, which names it."""
    notes: list[str]


def unpacked_mb(most_mb: int) -> int:
    return min(_UNPACKED_PER_BYTE * most_mb, _MOST_UNPACKED_MB)


def read_uploads(files: Files, settings: ReadSettings, most_mb: int) -> list[Reading]:
    """Read all files, or raise an error. `most_mb` limits their total text."""
    with closing(_Reader(settings, most_mb)) as reader:
        return [reading for name, data in files for reading in reader.read(name, data)]


def read_each(files: Files, settings: ReadSettings, most_mb: int) -> Batch:
    """Read each file whole or not at all. One that fails is listed, and does not stop the rest."""
    documents: dict[str, Document] = {}
    refusals, notes = list[str](), list[str]()
    with closing(_Reader(settings, most_mb)) as reader:
        for name, data in files:
            intake = Intake()
            try:
                by_id = {each.id: each for each in intake.admit(reader.read(name, data))}
                if repeated := by_id.keys() & documents.keys():
                    raise InputError(f"{name}: an earlier file also has the id {min(repeated)!r}.")
            except RetoldError as error:
                refusals.append(Message(error))
            else:
                documents |= by_id
                notes += reading_notes(intake)
    return Batch(list(documents.values()), refusals, notes)


class _Reader:
    def __init__(self, settings: ReadSettings, most_mb: int) -> None:
        self._settings = replace(settings, strict=True, max_document_mb=unpacked_mb(most_mb))
        self._most_mb, self._remaining, self._processes = most_mb, most_mb * MEGABYTE, Processes(1)

    def close(self) -> None:
        self._processes.close()

    def read(self, name: str, data: bytes) -> list[Reading]:
        readings, remaining = [], self._remaining
        stream = stream_from(io.BytesIO(data).read, "cannot be read")
        for reading in _readings(Source(name, stream, False, self._processes), self._settings):
            readings.append(reading)
            if isinstance(reading, Document):
                remaining -= len(reading.text) + _CHARACTERS_PER_DOCUMENT
            if remaining < 0:
                limit = Limit("max_upload_mb", self._most_mb, "MB")
                raise LimitError(f"{name}: the text is over ", limit, ".")
        self._remaining = remaining
        return readings


def keep(folder: Path, name: str, data: bytes) -> None:
    """Save a query under a unique name, which starts with the time and ends with the client's."""
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-_LONGEST_NAME:]
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}-{plain}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise OutputError(f"Cannot keep the query in {folder}: {error.strerror}.") from None


def _readings(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    try:
        for reading in flattened(read_file(source.name, source, settings), skip_metadata=False):
            if isinstance(reading, Skipped):
                raise refusal(reading)
            yield reading
    except UnreadableError as error:
        raise refusal(f"{source.name}: ", *map(_for_uploads, pieces_of(error)), ".") from None
    except LimitError as error:
        raise LimitError(*map(_for_uploads, pieces_of(error))) from None


def _for_uploads(part: Piece) -> Piece:
    """Make an error name `max_upload_mb`, from which the server derives `max_document_mb`."""
    if isinstance(part, Limit) and part.option == "max_document_mb":
        return replace(part, option="max_upload_mb")
    return part
