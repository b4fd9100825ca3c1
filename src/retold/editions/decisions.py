"""What people have decided. The log only grows: undoing is a decision too."""

import getpass
import zlib
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec

CONFIRMED, REJECTED = "confirmed", "rejected"
Field = Literal["verdict", "note"]


class Subject(NamedTuple):
    """One fact about a link or, if an id is empty, about a unit."""

    a: str
    b: str
    field: Field


class Entry(msgspec.Struct, frozen=True):
    number: int
    a: str
    b: str
    field: Field
    value: str
    """A verdict, or the text of a note. An empty note removes the one before."""
    who: str
    when: str
    undoes: int
    """The number of another entry, or 0."""
    checksum: int
    """Of the texts that the person saw."""

    @property
    def subject(self) -> Subject:
        return Subject(self.a, self.b, self.field)

    @property
    def action(self) -> str:
        return "undid" if self.undoes else "noted" if self.field == "note" else self.value


class Log:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = entries
        self.latest = {entry.subject: entry for entry in entries}
        undone = {entry.undoes for entry in entries}
        self.standing = {
            entry.subject: entry
            for entry in entries
            if not entry.undoes and entry.number not in undone
        }
        """By subject, the entry that holds."""

    def value(self, a: str, b: str, field: Field) -> str:
        entry = self.standing.get(Subject(a, b, field))
        return entry.value if entry else ""

    def stands(self, entry: Entry) -> bool:
        return self.standing.get(entry.subject) == entry

    def revision(self, subject: Subject) -> int:
        """Changes whenever the subject does."""
        return self.latest[subject].number if subject in self.latest else 0

    def last_by(self, who: str) -> Entry | None:
        """What this person would undo. Others may have overruled later ones."""
        theirs = (entry for entry in self.standing.values() if entry.who == who)
        return max(theirs, key=lambda entry: entry.number, default=None)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # as in a container whose user has no name
        return "reviewer"


def checksum_of(texts: Iterable[str]) -> int:
    return zlib.crc32("\0".join(" ".join(text.split()) for text in texts).encode())
