"""The log of people's verdicts and notes. It only grows: an undo is an entry too."""

import getpass
import zlib
from collections.abc import Container, Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec

CONFIRMED, REJECTED = "confirmed", "rejected"
Field = Literal["verdict", "note"]


class Subject(NamedTuple):
    """What a decision is about: the verdict or note on a link or, if one id is empty, on a unit."""

    a: str
    b: str
    field: Field


class Entry(msgspec.Struct, frozen=True):
    """One decision, as a row of the project's table `decisions`. Numbers start at 1."""

    number: int
    a: str
    b: str
    field: Field
    value: str
    """A verdict, or the text of a note. An empty note removes the one before."""
    who: str
    when: str
    undoes: int
    """The number of the entry that this one takes back, or 0."""
    checksum: int
    """The checksum of the units' texts as the person saw them, to notice later edits."""

    @property
    def subject(self) -> Subject:
        return Subject(self.a, self.b, self.field)

    @property
    def receipt(self) -> str:
        """A short name that tells it from an entry with the same number in another project."""
        return f"{self.number}-{zlib.crc32(self.when.encode()):x}"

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
        """For each subject, the entry in force: its last one that has not been undone."""

    def value(self, a: str, b: str, field: Field) -> str:
        entry = self.standing.get(Subject(a, b, field))
        return entry.value if entry else ""

    def stands(self, entry: Entry) -> bool:
        return self.standing.get(entry.subject) == entry

    def revision(self, subject: Subject) -> int:
        """Returns a number that changes with every entry on the subject, to detect conflicts."""
        return self.latest[subject].number if subject in self.latest else 0

    def last_by(self, who: str, receipts: Container[str] | None = None) -> Entry | None:
        """Returns the entry that this person would undo: their last one that is still in force.

        Others may have overruled their later ones. Several people may use one name, so a browser
        gives the `receipts` of its own decisions, and only those count.
        """
        theirs = (entry for entry in self.standing.values() if entry.who == who)
        if receipts is not None:
            theirs = (entry for entry in theirs if entry.receipt in receipts)
        return max(theirs, key=lambda entry: entry.number, default=None)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # as in a container whose user has no name
        return "reviewer"


def checksum_of(texts: Iterable[str]) -> int:
    """Returns a checksum that ignores differences in white space."""
    return zlib.crc32("\0".join(" ".join(text.split()) for text in texts).encode())
