"""Keeps a checksum of the whole catalogue in a small file beside it, since SQLite has none.

The file is written after each commit, and names that commit's generation. An older generation only
means that a writer was killed in between. Generation 0 marks an index that is still being made.
"""

import struct
import zlib
from pathlib import Path

from retold.index.catalogue import Catalogue
from retold.index.files import write_durably
from retold.model.errors import DamagedError, check_version
from retold.model.problems import Command, Message

CHECKSUM_FILE = "catalogue.seal"
"""Its name is part of the stored format."""
_REMEDY = Message("Delete it, and run ", Command("index rebuild"))
_FORMAT_VERSION = 1
_MAGIC = b"retold\x00C"
_FIELDS = struct.Struct("<8sIQI")
"""Magic, format version, generation and the catalogue's CRC-32. Their own CRC-32 follows."""


def write_checksum_file(folder: Path, generation: int, checksum: int) -> None:
    """Replaces the file in one step, so that a reader never sees half of it."""
    fields = _FIELDS.pack(_MAGIC, _FORMAT_VERSION, generation, checksum)
    draft = folder / f"{CHECKSUM_FILE}.part"
    write_durably(draft, [fields, zlib.crc32(fields).to_bytes(4, "little")])
    draft.replace(folder / CHECKSUM_FILE)


def read_checksum_file(folder: Path) -> tuple[int, int]:
    """Returns the generation and the checksum. Raises if the file is missing or damaged."""
    path = folder / CHECKSUM_FILE
    if not path.exists():
        raise DamagedError(path, "it is missing", Message(Command("index rebuild"), " mends that"))
    data = path.read_bytes()
    fields = data[: _FIELDS.size]
    if len(fields) < _FIELDS.size:
        raise DamagedError(path, "it is cut short", _REMEDY)
    magic, version, generation, checksum = _FIELDS.unpack(fields)
    if magic == _MAGIC:
        check_version(path, version, _FORMAT_VERSION)
    if data[_FIELDS.size :] != zlib.crc32(fields).to_bytes(4, "little"):
        raise DamagedError(path, "it does not match its checksum", _REMEDY)
    return generation, checksum


def check_catalogue(catalogue: Catalogue, contents_too: bool = True) -> None:
    """Raises if the catalogue is older than its checksum file, or does not match the checksum.

    Only the age is checked without `contents_too`, or if the file is of an earlier commit.
    """
    committed = catalogue.manifest().generation
    generation, checksum = read_checksum_file(catalogue.path.parent)
    if generation > committed:
        raise DamagedError(catalogue.path, "it is older than the files beside it")
    if contents_too and generation == committed and checksum != catalogue.checksum():
        raise DamagedError(catalogue.path, "it does not match its checksum")
