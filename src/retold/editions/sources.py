"""Notices when an edition's file is no longer what was linked."""

from functools import lru_cache
from pathlib import Path

from retold.editions.edition import Edition, digest_of
from retold.readers.rows import well_formed


def source_changes(*editions: Edition) -> list[str]:
    """Returns a warning for each edition whose file has changed or cannot be read."""
    return [well_formed(change) for change in map(_change, editions) if change]


def _change(edition: Edition) -> str:
    if not (path := edition.path):
        return ""
    try:
        status = path.stat()
        if _digest(path, status.st_size, status.st_ctime_ns, status.st_mtime_ns) == edition.digest:
            return ""
    except OSError:
        return f"{path} can no longer be read. The project has its text as it was linked."
    return (
        f"{path} has changed since it was linked, and the project has the earlier text. "
        "To take in the change, link again into the same project; decisions are kept."
    )


@lru_cache(4)
def _digest(path: Path, *stamps: int) -> str:
    """Caches the file's digest. `stamps` change with the file, and only serve as the key."""
    return digest_of(path)
