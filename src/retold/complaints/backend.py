"""The storage interface that a folder and Redis both implement: blobs, and an inverted index.

Messages and campaigns are numbered separately, from 1. The *owners* of a key are the numbers of the
messages or of the campaigns that are indexed under it; `keys.py` says which.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from retold.complaints.settings import StoreSettings
from retold.model.arrays import Int64s, UInt64s
from retold.model.errors import InputError
from retold.model.problems import Command, Message

VERSION = 2
"""The version of the store's format. The rules for turning text into shingles are part of it."""
Blob = Literal["facts", "text", "shingles", "template"]
"""A campaign has a template: the shingles of its first message. A message has the others."""


class NoStoreError(InputError):
    """There is no store under the name that is the only argument."""

    def __str__(self) -> Message:
        return Message(
            self.args[0], ": there is no store yet. ", Command("mail add"), " makes one."
        )


class Postings(NamedTuple):
    counts: Int64s
    """For each key that was asked for, how many owners it has."""
    owners: Int64s
    """The owners of all keys that have no more than the limit, concatenated."""


class Arrival(NamedTuple):
    """All that is written for a new message."""

    digest: bytes
    """The SHA-256 of the complaint, by which a repeat is recognised."""
    time: int
    blobs: dict[Blob, bytes]
    keys: UInt64s
    campaign: int
    """The campaign that it joins, or 0 to start one."""
    template_keys: UInt64s
    """The keys of the campaign that it starts; empty if it joins one."""


class Reindexing(NamedTuple):
    """New blobs and keys for one message or campaign, during an upgrade."""

    owner: int
    """The number of a campaign if `blobs` has a template, and otherwise that of a message."""
    blobs: dict[Blob, bytes]
    stale_keys: UInt64s
    keys: UInt64s


class Place(NamedTuple):
    """A message's number, and that of its campaign."""

    number: int
    campaign: int


class Transaction(Protocol):
    """The operations on a store.

    Postings may name owners that lack the key, as when keys collide, but never miss one.
    """

    def settings(self, proposed: StoreSettings | None = None) -> StoreSettings | None:
        """Returns the store's settings, if any. A store without them takes those `proposed`."""

    def version(self) -> int: ...

    def set_version(self, version: int, settings: StoreSettings) -> None:
        """Records the format's version and the settings, unless the store has that version."""

    def reindex(self, reindexings: Sequence[Reindexing]) -> None:
        """Applies all the updates or none; none if another worker has finished the upgrade."""

    def check_durable(self) -> None:
        """Raises `OutputError` if what is added might be lost, or something has been lost."""

    def has_lost(self) -> bool: ...

    def look_up(self, digest: bytes) -> tuple[Place | None, int]:
        """Returns the message's place if it is stored, and the epoch to pass to `add`.

        The epoch is a counter that changes whenever a campaign is started or removed.
        """

    def postings(self, keys: UInt64s, most: int) -> Postings:
        """Counts each key's owners, and lists those of the keys that have at most `most`."""

    def blobs(self, kind: Blob, numbers: Sequence[int]) -> list[bytes | None]:
        """Returns a blob for each number, or None where there is no such message or campaign."""

    def add(self, arrival: Arrival, epoch: int) -> Place | None:
        """Stores the message atomically, and returns its place.

        Returns None, and stores nothing, if since `look_up` another worker has added the message or
        the epoch has changed.
        """

    def count(self) -> int: ...

    def numbers(self, before: int | None = None) -> list[int]:
        """Returns the sorted numbers of all messages, or of those that arrived before a time."""

    def campaigns(self) -> list[int]: ...

    def members(self, campaigns: Sequence[int]) -> list[list[int]]: ...

    def campaigns_of(self, numbers: Sequence[int]) -> list[int | None]: ...

    def remove(self, keys_of: dict[int, UInt64s]) -> int:
        """Removes messages with their keys, each atomically. Returns how many were still there."""

    def remove_if_empty(self, keys_of: dict[int, UInt64s]) -> None:
        """Removes those of these campaigns that have no messages, with their keys."""


class Backend(Protocol):
    name: str
    """The folder or URL for messages to the user, without any password."""

    def transaction(self, writing: bool = False) -> AbstractContextManager[Transaction]: ...

    def close(self) -> None: ...
