"""What a store needs from the place where it is kept."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from retold.complaints.settings import StoreSettings
from retold.model.arrays import Int64s, UInt64s
from retold.model.errors import InputError
from retold.model.problems import Command, Message

VERSION = 2
"""Of the format, which includes what is compared."""
Blob = Literal["facts", "text", "shingles", "template"]
"""A campaign has a template: the shingles of its first message. A message has the others."""


class NoStoreError(InputError):
    """Takes the store's name."""

    def __str__(self) -> Message:
        return Message(
            self.args[0], ": there is no store yet. ", Command("mail add"), " makes one."
        )


class Postings(NamedTuple):
    counts: Int64s
    """For each key that was asked for, its owners."""
    owners: Int64s
    """End to end, those of the keys that have no more than was allowed."""


class Arrival(NamedTuple):
    digest: bytes
    time: int
    blobs: dict[Blob, bytes]
    keys: UInt64s
    campaign: int
    """0 to start one."""
    template_keys: UInt64s


class Refiling(NamedTuple):
    owner: int
    """A campaign if `blobs` has a template, and otherwise a message."""
    blobs: dict[Blob, bytes]
    stale_keys: UInt64s
    keys: UInt64s


class Place(NamedTuple):
    number: int
    campaign: int


class Transaction(Protocol):
    """Postings may name more owners than there are, as when keys collide, but never fewer."""

    def settings(self, proposed: StoreSettings | None = None) -> StoreSettings | None:
        """A store that has none yet takes those `proposed`."""

    def version(self) -> int: ...

    def set_version(self, version: int, settings: StoreSettings) -> None:
        """Unless it has that version already."""

    def refile(self, refilings: Sequence[Refiling]) -> None:
        """All or nothing. Nothing if another worker has upgraded the store meanwhile."""

    def check_lasting(self) -> None:
        """Raises `OutputError` if what is added might be lost, or something has been."""

    def has_lost(self) -> bool: ...

    def look_up(self, digest: bytes) -> tuple[Place | None, int]:
        """Where the message is, and the epoch, which changes as campaigns come and go."""

    def postings(self, keys: UInt64s, most: int) -> Postings: ...

    def blobs(self, kind: Blob, numbers: Sequence[int]) -> list[bytes | None]: ...

    def add(self, arrival: Arrival, epoch: int) -> Place | None:
        """All or nothing. None if the message has come meanwhile, or the epoch has passed."""

    def count(self) -> int: ...

    def numbers(self, before: int | None = None) -> list[int]:
        """Of all messages, or of those before a time; ascending."""

    def campaigns(self) -> list[int]: ...

    def members(self, campaigns: Sequence[int]) -> list[list[int]]: ...

    def campaigns_of(self, numbers: Sequence[int]) -> list[int | None]: ...

    def remove(self, keys_of: dict[int, UInt64s]) -> int:
        """Messages, each all or nothing. Returns how many were still there."""

    def remove_if_empty(self, keys_of: dict[int, UInt64s]) -> None:
        """Campaigns."""


class Backend(Protocol):
    name: str
    """Without any password."""

    def transaction(self, writing: bool = False) -> AbstractContextManager[Transaction]: ...

    def close(self) -> None: ...
