"""Opens SQLite files, checks their kind and version, and turns failures into clear errors."""

import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from retold.model.errors import DamagedError, InputError, check_version

_WAIT_SECONDS = 600
_NOT_DAMAGE = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
}


class Format(NamedTuple):
    """One kind of SQLite file that retold writes."""

    mark: bytes
    """Four bytes, for SQLite's `application_id`."""
    version: int
    what: str
    """How an error names this kind of file."""

    def begin(self, connection: sqlite3.Connection, path: Path, writing: bool, schema: str) -> None:
        """Starts a transaction. Given a `schema`, an empty file becomes one of this format."""
        # EXTRA also syncs the folder, and so the names of any new files in it.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        if schema and not path.stat().st_size:
            self._create(connection, schema)
        else:
            self.check(connection, path)

    def _create(self, connection: sqlite3.Connection, schema: str) -> None:
        """Creates the tables. It avoids `executescript`, which would end the open transaction."""
        connection.execute(f"PRAGMA application_id = {int.from_bytes(self.mark)}")
        connection.execute(f"PRAGMA user_version = {self.version}")
        for statement in schema.split(";"):
            connection.execute(statement)

    def check(self, connection: sqlite3.Connection, path: Path) -> None:
        """Raises if the file is of another kind, is of an unknown version, or is truncated."""
        application, version, pages, page_size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count", "page_size")
        )
        if application != int.from_bytes(self.mark):
            raise DamagedError(path, f"it is empty, or not {self.what}")
        check_version(path, version, self.version)
        if path.stat().st_size < pages * page_size:
            raise DamagedError(path, "it is cut short")


def has_content(path: Path) -> bool:
    """Whether `path` is a database with anything committed to it.

    The file is opened first, so that SQLite rolls back a first writer that was killed. That leaves
    it empty.
    """
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it never raises
        return False
    with connected(path, "rw", InputError) as connection:
        connection.execute("PRAGMA user_version")
    return path.stat().st_size > 0


def uri_of(path: PurePath) -> str:
    """The `file:` URI of a path. SQLite refuses a host, so a UNC server goes into the path."""
    return "file://" + quote(os.fsencode(re.sub("^(?=[^/])", "/", path.as_posix())), "/:")


@contextmanager
def connected(path: Path, mode: str, failure: type[Exception]) -> Iterator[sqlite3.Connection]:
    """Opens a database. Damage raises `DamagedError`; a lock, a full disk and the like `failure`.

    Where it has permission, even a reader should use the mode "rw": it must be able to roll back a
    killed writer's work.
    """
    address = f"{uri_of(path.absolute())}?mode={mode}"
    try:
        connection = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection):
            connection.create_function("casefold", 1, str.casefold)
            yield connection
    except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError, zlib.error) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
            raise failure(f"{path}: {error}.") from None
        raise DamagedError(path, str(error)) from None
