"""The SQLite file that lists the index's segments and documents. Writing to it is the commit.

It uses a rollback journal, so that readers need no right to write, and a folder at rest can be
copied. Each operation has a connection of its own, so any thread or process may call.
"""

import sqlite3
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from retold.index.files import Stamp
from retold.index.settings import IndexSettings
from retold.model.errors import DamagedError, InputError, OutputError, UnknownDocumentError
from retold.readers.paths import CATALOGUE as CATALOGUE
from retold.store.database import Format, connected

_FORMAT = Format(b"rtld", 1, "the catalogue of an index")
_DOCUMENTS = """CREATE TABLE documents (
    id TEXT PRIMARY KEY, words INTEGER, characters INTEGER, title TEXT, author TEXT, date TEXT,
    segment TEXT, number INTEGER, digest BLOB
) WITHOUT ROWID"""
# Without free pages, a rollback restores every byte, so the catalogue's checksum still holds.
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    PRAGMA application_id = {int.from_bytes(_FORMAT.mark)};
    PRAGMA user_version = {_FORMAT.version};
    CREATE TABLE facts (name TEXT PRIMARY KEY, checksum INTEGER, json BLOB);
    {_DOCUMENTS};
"""
_MOST_PATH_STEPS = 50
_MATCHING = """FROM documents WHERE ?1 = '' OR
    instr(casefold(id || ' ' || coalesce(title, '') || ' ' || coalesce(author, '')), ?1)"""

Fact = TypeVar("Fact")


class Row(NamedTuple):
    """A document's row in the catalogue. `number` is its place in `segment`."""

    id: str
    words: int
    characters: int
    title: str | None
    author: str | None
    date: str | None
    segment: str
    number: int
    digest: bytes
    """A hash of the text, which tells whether a document that is added again has changed."""


class ListedSegment(msgspec.Struct, frozen=True):
    """A segment's entry in the manifest."""

    stamp: Stamp
    documents: int
    characters: int
    removed: tuple[int, ...] = ()
    """The numbers of removed documents. Only format 1 left those in their segment."""


class Move(NamedTuple):
    """Says that segment `old` was written again as `new`, without some of its documents."""

    old: str
    new: str
    gone: Sequence[int]
    """The numbers that those had in `old`, ascending."""


class Manifest(msgspec.Struct, frozen=True):
    """The segments that make up the index at one commit."""

    generation: int
    """The number of commits so far."""
    probe: int
    """`Tokeniser.probe` at the time of writing. If it has changed, the segments are outdated."""
    segments: tuple[ListedSegment, ...]

    @property
    def documents(self) -> int:
        return sum(listed.documents - len(listed.removed) for listed in self.segments)


class Catalogue:
    """The catalogue within one transaction. `reading` and `committing` make these."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection = path, connection

    def checksums(self) -> tuple[int, int]:
        """Returns the checksums of the manifest and the settings, which show any change."""
        found = dict(self._connection.execute("SELECT name, checksum FROM facts"))
        return found.get("manifest", -1), found.get("settings", -1)

    def manifest(self) -> Manifest:
        return self._fact("manifest", Manifest)

    def settings(self) -> IndexSettings:
        return self._fact("settings", IndexSettings)

    def find(self, identifier: str) -> Row | None:
        return next(iter(self._rows("FROM documents WHERE id = ?", identifier)), None)

    def get(self, identifier: str) -> Row:
        """Returns the document's row, or raises `UnknownDocumentError`.

        If a path was given in place of an id, the error names the longest id that it ends with.
        """
        if row := self.find(identifier):
            return row
        steps = identifier.replace("\\", "/").split("/")[-_MOST_PATH_STEPS:]
        endings = ("/".join(steps[first:]) for first in range(len(steps)))
        raise UnknownDocumentError(identifier, *islice(filter(self.find, endings), 1))

    def rows(self, search: str = "", offset: int = 0, limit: int = -1) -> list[Row]:
        """Returns the documents whose id, title or author holds `search`, ordered by id."""
        return self._rows(
            f"{_MATCHING} ORDER BY id LIMIT ?2 OFFSET ?3", search.casefold(), limit, offset
        )

    def count(self, search: str) -> int:
        [[count]] = self._connection.execute(f"SELECT count(*) {_MATCHING}", [search.casefold()])
        return int(count)

    def checksum(self) -> int:
        """Returns the CRC-32 of the whole database."""
        return zlib.crc32(self._connection.serialize())

    def set_fact(self, name: str, value: msgspec.Struct) -> None:
        """Stores the manifest or the settings as JSON, with a checksum."""
        data = msgspec.json.encode(value)
        self._connection.execute(
            "INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", (name, zlib.crc32(data), data)
        )

    def change(self, removed: Sequence[Row], moves: Iterable[Move], added: Iterable[Row]) -> None:
        """Deletes rows, renumbers those whose segment was written again, and adds new ones."""
        connection, run = self._connection, self._connection.executemany
        run("DELETE FROM documents WHERE id = ?", ([row.id] for row in removed))
        for old, new, gone in moves:
            # A document's number falls by the count of removed documents before it.
            connection.create_function("gone_before", 1, partial(bisect_left, gone))
            assignments = "segment = ?, number = number - gone_before(number)"
            connection.execute(f"UPDATE documents SET {assignments} WHERE segment = ?", (new, old))
        run("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", added)
        if removed:
            self.renew(keeping_rows=True)

    def renew(self, keeping_rows: bool) -> None:
        """Moves the table of documents to new pages, so that no trace of a deleted row is left.

        When SQLite moves rows between pages it leaves stale copies, which `secure_delete` does not
        wipe. VACUUM would, but cannot be part of a commit.
        """
        run = self._connection.execute
        run("ALTER TABLE documents RENAME TO old")
        run(_DOCUMENTS)
        if keeping_rows:
            run("INSERT INTO documents SELECT * FROM old")
        run("DROP TABLE old")

    def _rows(self, clauses: str, *values: object) -> list[Row]:
        rows = self._connection.execute(f"SELECT * {clauses}", values).fetchall()
        return msgspec.convert(rows, list[Row])

    def _fact(self, name: str, kind: type[Fact]) -> Fact:
        query = "SELECT checksum, json FROM facts WHERE name = ?"
        for checksum, data in self._connection.execute(query, [name]):
            if isinstance(data, bytes) and zlib.crc32(data) == checksum:
                return msgspec.json.decode(data, type=kind)
        raise DamagedError(self.path, f"its record {name!r} does not match its checksum")


@contextmanager
def reading(folder: Path) -> Iterator[Catalogue]:
    """Opens a read transaction. No writer can commit until the block ends."""
    path = folder / CATALOGUE
    with connected(path, "rw", InputError) as connection:
        connection.execute("BEGIN")
        _FORMAT.check(connection, path)
        yield Catalogue(path, connection)


@contextmanager
def committing(path: Path) -> Iterator[Catalogue]:
    """Opens a write transaction, which is committed if the block ends without an error.

    It makes the file if that is not there.
    """
    is_new = not path.exists()
    with connected(path, "rwc", OutputError) as connection:
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA secure_delete = ON")
        if is_new:
            connection.executescript(_SCHEMA)
        connection.execute("BEGIN IMMEDIATE")
        yield Catalogue(path, connection)
        connection.execute("COMMIT")
