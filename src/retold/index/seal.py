"""A checksum of the whole catalogue, which SQLite does not keep itself.

It is written after each commit, and names that commit's generation. An older seal only means
that a writer was killed in between. One of generation 0 marks an index that is still being made.
"""

import struct
import zlib
from pathlib import Path

from retold.index.catalogue import Catalogue
from retold.index.files import write_durably
from retold.model.errors import DamagedError, check_version
from retold.model.problems import Command, Message

SEAL = "catalogue.seal"
_REMEDY = Message("Delete it, and run ", Command("index rebuild"))
_FORMAT_VERSION = 1
_MAGIC = b"retold\x00C"
_FIELDS = struct.Struct("<8sIQI")
"""Magic, format version, generation and the catalogue's CRC-32. Their own CRC-32 follows."""


def write_seal(folder: Path, generation: int, checksum: int) -> None:
    fields = _FIELDS.pack(_MAGIC, _FORMAT_VERSION, generation, checksum)
    draft = folder / f"{SEAL}.part"
    write_durably(draft, [fields, zlib.crc32(fields).to_bytes(4, "little")])
    draft.replace(folder / SEAL)


def read_seal(folder: Path) -> tuple[int, int]:
    """Its generation and checksum."""
    path = folder / SEAL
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


def check_seal(catalogue: Catalogue, contents_too: bool = True) -> None:
    own = catalogue.manifest().generation
    generation, checksum = read_seal(catalogue.path.parent)
    if generation > own:
        raise DamagedError(catalogue.path, "it is older than the files beside it")
    if contents_too and generation == own and checksum != catalogue.checksum():
        raise DamagedError(catalogue.path, "it does not match its checksum")
