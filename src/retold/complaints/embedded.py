"""Keeps a store in a folder: one SQLite file, and sorted files of postings (`runs.py`).

The SQLite file lists the files of postings, so its commit is the only commit point.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from retold.complaints import keys
from retold.complaints.backend import (
    VERSION,
    Arrival,
    Blob,
    NoStoreError,
    Place,
    Postings,
    Reindexing,
)
from retold.complaints.runs import OWNER, RunFiles, RunList, entries_of, postings_in
from retold.complaints.settings import StoreSettings
from retold.model.arrays import Flags, UInt64s
from retold.model.errors import InputError, OutputError
from retold.store.database import Format, connected, has_content

FILE_NAME = "complaints.sqlite"
_FORMAT = Format(b"rtml", VERSION, "a store of complaints")
_SCHEMA = """
    CREATE TABLE settings (json TEXT);
    CREATE TABLE campaigns (number INTEGER PRIMARY KEY AUTOINCREMENT, template BLOB);
    CREATE TABLE messages (
        number INTEGER PRIMARY KEY AUTOINCREMENT, campaign INTEGER, digest BLOB UNIQUE,
        time INTEGER, facts BLOB, shingles BLOB, text BLOB
    );
    CREATE INDEX members ON messages (campaign);
    CREATE INDEX ages ON messages (time);
    CREATE TABLE runs (name TEXT, entries INTEGER);
    CREATE TABLE fresh (entries BLOB)
"""
_MOST_FRESH = 30_000
"""Postings wait in the table `fresh` until there are this many, so most adds write no new file."""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Embedded:
    def __init__(self, folder: Path) -> None:
        self.name, self._folder, self._files = str(folder), folder, RunFiles(folder)

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator["_Transaction"]:
        path, failure = self._folder / FILE_NAME, OutputError if writing else InputError
        try:
            if writing:
                self._folder.mkdir(parents=True, exist_ok=True)
            elif not has_content(path):
                raise NoStoreError(self.name)
            with connected(path, "rwc" if writing else "rw", failure) as connection:
                connection.row_factory = _without_nulls
                connection.execute("PRAGMA secure_delete = ON")
                _FORMAT.begin(connection, path, writing, _SCHEMA)
                transaction = _Transaction(connection, self._files)
                yield transaction
                has_new_files = writing and transaction.finish()
                connection.execute("COMMIT")
                # Old files go only after the commit, and under a new write lock, so that no other
                # writer's uncommitted file is removed.
                if has_new_files:
                    connection.execute("BEGIN IMMEDIATE")
                    self._files.delete_unlisted(_Transaction(connection, self._files).runs)
        except OSError as error:
            raise failure(f"{self._folder}: {error.strerror}.") from None

    def close(self) -> None:
        self._files.opened({})


def _table(kind: Blob) -> str:
    return "campaigns" if kind == "template" else "messages"


def _without_nulls(_: sqlite3.Cursor, row: tuple[Any, ...]) -> tuple[Any, ...]:
    """Refuses a row with a null, which a store never holds.

    SQLite reads a damaged record as nulls, and reports no error.
    """
    if None in row:
        raise sqlite3.DataError("a record has lost a value")
    return row


class _Transaction:
    def __init__(self, connection: sqlite3.Connection, files: RunFiles) -> None:
        self._run, self._files = connection.execute, files
        self._added = list[UInt64s]()
        self._has_removed = self._has_new_files = False

    @cached_property
    def runs(self) -> RunList:
        return dict(self._run("SELECT name, entries FROM runs ORDER BY rowid"))

    @cached_property
    def _fresh(self) -> UInt64s:
        """The entries that are in no file of postings yet, sorted."""
        return np.sort(keys.unpacked(b"".join(self._column("SELECT entries FROM fresh"))))

    def settings(self, proposed: StoreSettings | None = None) -> StoreSettings | None:
        for stored in self._column("SELECT json FROM settings"):
            return msgspec.json.decode(stored, type=StoreSettings)
        if proposed:
            self._run("INSERT INTO settings VALUES (?)", [msgspec.json.encode(proposed).decode()])
        return proposed

    def version(self) -> int:
        return int(self._column("PRAGMA user_version")[0])

    def set_version(self, version: int, settings: StoreSettings) -> None:
        self._run(f"PRAGMA user_version = {version}")
        self._run("UPDATE settings SET json = ?", [msgspec.json.encode(settings).decode()])

    def reindex(self, reindexings: Sequence[Reindexing]) -> None:
        """Stale entries stay in the index until their owner is removed, which does no harm."""
        for owner, blobs, _, _ in reindexings:
            for kind, blob in blobs.items():
                self._run(f"UPDATE {_table(kind)} SET {kind} = ? WHERE number = ?", [blob, owner])
        self._add_entries([entries_of(each.keys, each.owner) for each in reindexings])

    def check_durable(self) -> None:
        """There is nothing to check, since each commit is synced to the disk."""

    def has_lost(self) -> bool:
        """Always False: a file that is missing or cut short raises an error when it is opened."""
        return False

    def look_up(self, digest: bytes) -> tuple[Place | None, int]:
        """The epoch is always 0: writers take turns, so nothing changes within a transaction."""
        query = "SELECT number, campaign FROM messages WHERE digest = ?"
        row = self._run(query, [digest]).fetchone()
        return row and Place(*row), 0

    def postings(self, keys: UInt64s, most: int) -> Postings:
        return postings_in([*self._files.opened(self.runs), self._fresh], keys, most)

    def blobs(self, kind: Blob, numbers: Sequence[int]) -> list[bytes | None]:
        return self._values(_table(kind), kind, numbers)

    def add(self, arrival: Arrival, epoch: int) -> Place | None:
        blobs = arrival.blobs
        campaign = arrival.campaign or self._insert("campaigns", blobs["shingles"])
        values = blobs["facts"], blobs["shingles"], blobs["text"]
        number = self._insert("messages", campaign, arrival.digest, arrival.time, *values)
        self._add_entries(
            [entries_of(arrival.keys, number), entries_of(arrival.template_keys, campaign)]
        )
        return Place(number, campaign)

    def count(self) -> int:
        return int(self._column("SELECT count(*) FROM messages")[0])

    def numbers(self, before: int | None = None) -> list[int]:
        limit = 2**62 if before is None else before
        return sorted(self._column("SELECT number FROM messages WHERE time < ?", limit))

    def campaigns(self) -> list[int]:
        return self._column("SELECT number FROM campaigns ORDER BY number")

    def members(self, campaigns: Sequence[int]) -> list[list[int]]:
        query = "SELECT number FROM messages WHERE campaign = ? ORDER BY number"
        return [self._column(query, campaign) for campaign in campaigns]

    def campaigns_of(self, numbers: Sequence[int]) -> list[int | None]:
        return self._values("messages", "campaign", numbers)

    def remove(self, keys_of: dict[int, UInt64s]) -> int:
        self._has_removed = True
        query = f"DELETE FROM messages WHERE number {_AMONG}"
        return self._run(query, [json.dumps([*keys_of])]).rowcount

    def remove_if_empty(self, keys_of: dict[int, UInt64s]) -> None:
        is_empty = "NOT EXISTS (SELECT 1 FROM messages WHERE campaign = campaigns.number)"
        query = f"DELETE FROM campaigns WHERE number {_AMONG} AND {is_empty}"
        self._run(query, [json.dumps([*keys_of])])

    def finish(self) -> bool:
        """Writes pending changes to the index. Returns whether the list of files has changed."""
        if self._has_removed:
            messages, campaigns = np.array(self.numbers(), int), np.array(self.campaigns(), int)

            def is_kept(run: UInt64s) -> Flags:
                # Campaigns' keys have the top bit set, so their entries sort after the messages'.
                owners, middle = (run & OWNER).astype(np.int64), run.searchsorted(keys.OF_CAMPAIGN)
                of_messages, of_campaigns = np.split(owners, [middle])
                return np.append(np.isin(of_messages, messages), np.isin(of_campaigns, campaigns))

            runs = self._files.extended(self.runs, self._fresh)
            self._replace_runs(self._files.filtered(runs, is_kept))
        if self._added:
            self._run("INSERT INTO fresh VALUES (?)", [keys.packed(np.concatenate(self._added))])
        return self._has_new_files

    def _add_entries(self, parts: list[UInt64s]) -> None:
        """Adds entries to the fresh ones, and moves all those to a file if they are too many."""
        entries = np.concatenate(parts)
        entries.sort()
        self._added.append(entries)
        self._fresh = np.insert(self._fresh, self._fresh.searchsorted(entries), entries)
        if len(self._fresh) > _MOST_FRESH:
            self._replace_runs(self._files.extended(self.runs, self._fresh))

    def _replace_runs(self, runs: RunList) -> None:
        """Records a new list of files, which must include all the fresh entries."""
        self._run("DELETE FROM fresh")
        self._run("DELETE FROM runs")
        for row in runs.items():
            self._run("INSERT INTO runs VALUES (?, ?)", row)
        self.runs, self._has_new_files = runs, True
        self._fresh, self._added = self._fresh[:0], []

    def _insert(self, table: str, *values: object) -> int:
        query = f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})"
        return self._run(query, values).lastrowid or 0

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(query, values)]

    def _values(self, table: str, column: str, numbers: Sequence[int]) -> list[Any]:
        query = f"SELECT number, {column} FROM {table} WHERE number {_AMONG}"
        found = dict(self._run(query, [json.dumps(numbers)]))
        return list(map(found.get, numbers))
