"""The SQLite file of a project. It holds the units too, so that it outlives its sources."""

import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from retold.editions.collation import Pair
from retold.editions.decisions import Entry
from retold.editions.edition import Edition
from retold.editions.links import UnitLink
from retold.model.errors import InputError, OutputError
from retold.model.problems import Command, Message, Option, advice, in_report, worded
from retold.readers.markup.units import Unit
from retold.store.database import Format, connected
from retold.text.settings import TextSettings

FILE_NAME = "project.sqlite"
FORMAT = Format(b"rted", 1, "an editions project")
_SCHEMA = """
    CREATE TABLE linking (generation INTEGER, text_settings TEXT, elements TEXT);
    CREATE TABLE editions (
        side TEXT PRIMARY KEY, name TEXT, title TEXT, path BLOB, digest TEXT, notes TEXT,
        markup BLOB
    );
    CREATE TABLE units (
        side TEXT, number INTEGER, id TEXT, text TEXT, inlines TEXT, page TEXT, line INTEGER,
        tag_at INTEGER, generated INTEGER, PRIMARY KEY (side, number)
    );
    CREATE TABLE links (
        a INTEGER, b INTEGER, similarity REAL, certainty REAL, is_same INTEGER, phrases BLOB,
        PRIMARY KEY (a, b)
    );
    CREATE INDEX by_people ON links (a, b) WHERE certainty IS NULL;
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY, a TEXT, b TEXT, field TEXT, value TEXT, who TEXT, time TEXT,
        undoes INTEGER, checksum INTEGER
    );
    INSERT INTO linking VALUES (0, '{}', '[]')
"""


class ProjectFile:
    """Reads and writes a project's tables within one transaction."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self._folder = folder
        self._run, self._run_many = connection.execute, connection.executemany
        # All three describe the last run of the linker.
        [[self.generation, settings, elements]] = self._run("SELECT * FROM linking")
        self.text_settings = msgspec.json.decode(settings, type=TextSettings)
        self.elements = msgspec.json.decode(elements, type=list[str])

    def edition(self, side: str) -> Edition:
        query = "SELECT name, title, path, digest, notes FROM editions WHERE side = ?"
        [[name, title, path, digest, notes]] = self._run(query, [side])
        query = """SELECT id, text, inlines, page, line, tag_at, generated
            FROM units WHERE side = ? ORDER BY number"""
        decode = msgspec.json.decode
        rows = [(*row[:2], decode(row[2]), *row[3:]) for row in self._run(query, [side])]
        units = msgspec.convert(rows, list[Unit], strict=False)
        source = path and Path(os.path.normpath(self._folder / os.fsdecode(path)))
        return Edition(name, units, title, source, digest, notes=decode(notes))

    def markup(self, side: str) -> str | None:
        [[packed]] = self._run("SELECT markup FROM editions WHERE side = ?", [side])
        return packed and zlib.decompress(packed).decode()

    def links(self, only_by_people: bool) -> dict[Pair, UnitLink]:
        query = f"SELECT * FROM links {'WHERE certainty IS NULL' * only_by_people} ORDER BY a, b"
        links = msgspec.convert(self._run(query).fetchall(), list[UnitLink], strict=False)
        return {(link.a, link.b): link for link in links}

    def entries(self, after: int) -> list[Entry]:
        rows = self._run("SELECT * FROM decisions WHERE number > ? ORDER BY number", [after])
        return [Entry(*row) for row in rows]

    def append(self, entry: Entry) -> None:
        self._run("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(entry))

    def rename_units(self, a: Mapping[str, str], b: Mapping[str, str]) -> None:
        """Changes the ids in the decisions. Each side's mapping gives the new id for an old one."""
        rows = [
            (a.get(entry.a, entry.a), b.get(entry.b, entry.b), entry.number)
            for entry in self.entries(0)
            if entry.a in a or entry.b in b
        ]
        self._run_many("UPDATE decisions SET a = ?, b = ? WHERE number = ?", rows)

    def add_links(self, links: Iterable[UnitLink]) -> None:
        self._run_many("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", map(astuple, links))

    def replace_editions(
        self, a: Edition, b: Edition, settings: TextSettings, elements: Sequence[str]
    ) -> None:
        """Stores new editions under a new generation. The links are deleted; the decisions stay."""
        for table in ("editions", "units", "links"):
            self._run(f"DELETE FROM {table}")
        # Random, because a counter would start again in a project that is removed and made anew,
        # and a reader would take that for the one it has cached. JavaScript's numbers hold 53 bits.
        generation = 1 + secrets.randbits(52)
        query = "UPDATE linking SET generation = ?, text_settings = ?, elements = ?"
        self._run(query, [generation, _json(settings), _json(elements)])
        for side, edition in (("a", a), ("b", b)):
            # Relative, so that a project can move together with its sources.
            path = edition.path and os.fsencode(os.path.relpath(edition.path, self._folder))
            markup = edition.markup and zlib.compress(edition.markup.encode(), 1)
            notes = _json([worded(note, in_report) for note in edition.notes])
            facts = edition.name, edition.title, path, edition.digest, notes
            self._run("INSERT INTO editions VALUES (?, ?, ?, ?, ?, ?, ?)", (side, *facts, markup))
            rows = (
                (side, number, unit.id, unit.text, _json(unit.inlines), *astuple(unit)[3:])
                for number, unit in enumerate(edition.units)
            )
            self._run_many("INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


class NoProjectError(InputError):
    """The folder, which is the only argument, holds no project."""

    def __str__(self) -> Message:
        step = advice(" ", Command("editions link"), " with ", Option("project"), " makes one.")
        return Message(f"{self.args[0]} is no project.", step)


@contextmanager
def opened(folder: Path, writing: bool = False, making: bool = False) -> Iterator[ProjectFile]:
    """Opens the project in a transaction, which is committed if the block ends without an error."""
    path, failure = folder / FILE_NAME, OutputError if writing else InputError
    if not making and not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it never raises
        raise NoProjectError(folder)
    with connected(path, "rwc" if making else "rw", failure) as connection:
        # A first writer that was killed leaves a file without pages.
        if not making and connection.execute("PRAGMA page_count").fetchone() == (0,):
            raise NoProjectError(folder)
        FORMAT.begin(connection, path, writing, _SCHEMA if making else "")
        yield ProjectFile(folder.resolve(), connection)
        connection.execute("COMMIT")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
