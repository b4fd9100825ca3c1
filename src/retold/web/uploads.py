"""Reads uploaded files in a helper process, where a slow or crashing parser harms nobody else."""

import faulthandler
import io
import re
import secrets
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from retold.errors import InputError, OutputError
from retold.execution.processes import ProcessDiedError, Processes
from retold.index.errors import LimitError
from retold.readers.document import (
    MEGABYTE,
    Document,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import read_file
from retold.readers.rows import flattened
from retold.readers.streams import pulled

_SECONDS_A_REQUEST = 120
# What a document counts for besides its text, so that a million empty rows are refused too.
_CHARACTERS_A_DOCUMENT = 100
_LONGEST_NAME = 80


def read_uploads(
    helpers: Processes, files: list[tuple[str, bytes]], settings: ReadSettings, most_mb: int
) -> list[list[Reading]]:
    """By file. `most_mb` limits their text together."""
    try:
        return helpers.call(_read_all, files, replace(settings, strict=True), most_mb)
    except (ProcessDiedError, MemoryError):
        limit = f"the limit of {_SECONDS_A_REQUEST} seconds"
        raise InputError(f"An upload is damaged, or reading it passed {limit}.") from None


def keep(folder: Path, name: str, data: bytes) -> None:
    """Under a name of its own, which starts with the time and ends like the client's."""
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-_LONGEST_NAME:]
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}-{plain}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise OutputError(f"Cannot keep the query in {folder}: {error.strerror}.") from None


def _read_all(
    files: list[tuple[str, bytes]], settings: ReadSettings, most_mb: int
) -> list[list[Reading]]:
    faulthandler.dump_traceback_later(_SECONDS_A_REQUEST, exit=True)
    readings: list[list[Reading]] = []
    room = most_mb * MEGABYTE
    try:
        with closing(Processes(1)) as processes:
            for name, data in files:
                source = Source(
                    name, pulled(io.BytesIO(data).read, "cannot be read"), False, processes
                )
                readings.append([])
                for reading in flattened(read_file(name, source, settings), lean=False):
                    if isinstance(reading, Skipped):
                        raise InputError(str(reading))
                    readings[-1].append(reading)
                    if isinstance(reading, Document):
                        room -= len(reading.text) + _CHARACTERS_A_DOCUMENT
                    if room < 0:
                        raise LimitError(
                            f"{name}: the text is over the limit of {most_mb} MB; "
                            "--max-upload-mb raises it."
                        )
    except UnreadableError as error:
        raise InputError(f"{name}: {error}.") from None
    finally:
        faulthandler.cancel_dump_traceback_later()
    return readings
