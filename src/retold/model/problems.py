"""What retold tells its users: errors, reasons for skipping, notes, warnings and advice.

A message is text with facts in between. Options and commands are such facts, because the command
line, Python and the pages each have their own terms for them. Text is never searched or edited.
"""

from collections.abc import Callable, Iterator
from typing import Self, TypeAlias

import msgspec

_CALLS = {
    "index add": "Index.add",
    "index rebuild": "Index.rebuild",
    "mail add": "Store.add",
    "mail campaigns": "Store.campaigns",
    "editions link": "link_editions",
}
_MEMBERS = {"keep": "write_kept()", "output": "write()", "duplicates": ".duplicates"}
"""What a result offers in place of these flags."""


class Option(msgspec.Struct, frozen=True, tag=True):
    """By its name in Python, and perhaps with the value to give it."""

    name: str
    value: str | bool | int | float | None = None


class Command(msgspec.Struct, frozen=True, tag=True):
    """By its words on the command line."""

    name: str

    @property
    def call(self) -> str:
        return _CALLS[self.name]


class Advice(msgspec.Struct, frozen=True, tag=True):
    """A next step. It is left out for a reader who cannot use what it names."""

    parts: "tuple[Piece, ...]"


class Limit(msgspec.Struct, frozen=True, tag=True):
    """One that was passed, and the option that raises it."""

    option: str
    limit: int
    unit: str = ""
    request: float | None = None
    """How much was asked for, in the same unit. None if reading stopped at the limit."""

    @property
    def parts(self) -> "tuple[Piece, ...]":
        amount = f"the limit of {self.limit:,} {self.unit}".rstrip()
        return amount, advice("; ", Option(self.option), " raises it")


class MissingColumn(msgspec.Struct, frozen=True, tag=True):
    name: str
    found: tuple[str, ...]

    @property
    def parts(self) -> "tuple[Piece, ...]":
        found = ", ".join(map(repr, self.found)) or "none"
        step = advice("; ", Option("text_field"), " or ", Option("against_field"), " names it")
        return f"no column {self.name!r} (found {found})", step


Piece: TypeAlias = str | Option | Command | Advice | Limit | MissingColumn
Terms: TypeAlias = Callable[[Option | Command], str | None]
"""What some reader calls an option or a command. None if it is out of that reader's reach."""


class Message(str):
    """As a string, it is in Python's terms. Wrap it in another `Message`, not in an f-string."""

    parts: tuple[Piece, ...]

    def __new__(cls, *parts: object) -> Self:
        pieces = tuple(piece for part in parts for piece in pieces_of(part))
        message = super().__new__(cls, "".join(_words(pieces, in_python)))
        message.parts = pieces
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the facts


def pieces_of(part: object) -> tuple[Piece, ...]:
    if isinstance(part, Option | Command | Advice | Limit | MissingColumn):
        return (part,)
    return text.parts if isinstance(text := str(part), Message) else (text,)


def advice(*parts: object) -> Advice:
    return Advice(Message(*parts).parts)


def packed(value: object) -> object:
    """For JSON, which holds a message only as its parts. Anything else stays as it is."""
    return list(value.parts) if isinstance(value, Message) else value


def unpacked(value: object) -> object:
    return Message(*msgspec.convert(value, list[Piece])) if isinstance(value, list) else value


def worded(problem: object, terms: Terms) -> str:
    """Anything that can be printed, as plain text in a reader's terms."""
    text = ""
    for words in _words(pieces_of(problem), terms):
        opens = isinstance(words, Phrase) and (not text or text.endswith(". "))
        text += words[0].upper() + words[1:] if opens else words
    return text


class Phrase(str):
    """A term that, unlike a name, takes a capital at the start of a sentence."""


def in_python(named: Option | Command) -> str:
    if isinstance(named, Command):
        return f"{named.call}()"
    if named.name in _MEMBERS:
        return _MEMBERS[named.name]
    return f"{named.name}={'' if named.value is None else repr(named.value)}"


def in_report(named: Option | Command) -> str | None:
    """Its reader may not know how it was made, but sees its list of settings."""
    if isinstance(named, Command):
        return None
    value = "" if named.value is None or named.value is True else f" = {named.value!r}"
    return Phrase(f"the setting {named.name}{value}")


def _words(parts: tuple[Piece, ...], terms: Terms) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Option | Command):
            yield terms(part) or part.name
        elif not isinstance(part, Advice) or all(
            terms(own) for own in part.parts if isinstance(own, Option | Command)
        ):
            yield from _words(part.parts, terms)
