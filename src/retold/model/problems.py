"""The messages that retold gives its users: errors, reasons for skipping, notes and advice.

A message is a sequence of plain text and structured pieces, such as an option or a command. The
command line, Python and the pages each have their own names for those (`--min-words`,
`min_words=`), and put them in when they show the message. The text itself is never searched or
edited.
"""

from collections.abc import Callable, Iterator
from typing import Self, TypeAlias

import msgspec

_CALLS = {
    "index add": "Index.add",
    "index list": "Index.list",
    "index rebuild": "Index.rebuild",
    "mail add": "Store.add",
    "mail campaigns": "Store.campaigns",
    "editions link": "link_editions",
}
_MEMBERS = {"keep": "write_kept()", "output": "write()", "duplicates": ".duplicates"}
"""In Python, these members of a result take the place of the flags."""


class Option(msgspec.Struct, frozen=True, tag=True):
    """A mention of an option, by its Python name, and perhaps with a value to give it."""

    name: str
    value: str | bool | int | float | None = None
    is_subject: bool = False
    """Whether the message is about the option that was given, and not advice to give it."""


class Command(msgspec.Struct, frozen=True, tag=True):
    """A mention of a command, by its words on the command line."""

    name: str

    @property
    def call(self) -> str:
        """The name of the Python function or method that does the same."""
        return _CALLS[self.name]


class Advice(msgspec.Struct, frozen=True, tag=True):
    """A suggested next step. It is left out if the reader cannot use an option or command in it."""

    parts: "tuple[Piece, ...]"


class Limit(msgspec.Struct, frozen=True, tag=True):
    """A limit that was exceeded, and the option that raises it."""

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
    """A column that a table lacks, and the columns that it has."""

    name: str
    found: tuple[str, ...]
    option: str = "text_field"
    """The option that names this table's text column."""

    @property
    def parts(self) -> "tuple[Piece, ...]":
        found = ", ".join(map(repr, self.found)) or "none"
        step = advice("; ", Option(self.option), " names it")
        return f"no column {self.name!r} (found {found})", step


Piece: TypeAlias = str | Option | Command | Advice | Limit | MissingColumn
Terms: TypeAlias = Callable[[Option | Command], str | None]
"""Gives one front end's name for an option or a command, or None if its users cannot use that."""


class Message(str):
    """A string that also keeps the pieces that it was made from. Its text uses the Python names.

    To extend a message, wrap it in another `Message`. An f-string would lose the pieces.
    """

    parts: tuple[Piece, ...]

    def __new__(cls, *parts: object) -> Self:
        pieces = tuple(piece for part in parts for piece in pieces_of(part))
        message = super().__new__(cls, "".join(_words(pieces, in_python)))
        message.parts = pieces
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the pieces


def pieces_of(part: object) -> tuple[Piece, ...]:
    """The pieces of a message or an error. Any other object gives one piece."""
    if isinstance(part, Option | Command | Advice | Limit | MissingColumn):
        return (part,)
    return text.parts if isinstance(text := str(part), Message) else (text,)


def advice(*parts: object) -> Advice:
    return Advice(Message(*parts).parts)


def packed(value: object) -> object:
    """Prepares a value for JSON: a message becomes the list of its pieces, and all else stays."""
    return list(value.parts) if isinstance(value, Message) else value


def unpacked(value: object) -> object:
    """The reverse of `packed`."""
    return Message(*msgspec.convert(value, list[Piece])) if isinstance(value, list) else value


def worded(problem: object, terms: Terms) -> str:
    """Renders a message, or anything printable, as plain text with one front end's `terms`."""
    text = ""
    for words in _words(pieces_of(problem), terms):
        starts_sentence = isinstance(words, Phrase) and (not text or text.endswith(". "))
        text += words[0].upper() + words[1:] if starts_sentence else words
    return text


class Phrase(str):
    """A term in ordinary words. Unlike an identifier, it is capitalised to start a sentence."""


def in_python(named: Option | Command) -> str:
    """The `Terms` for Python callers."""
    if isinstance(named, Command):
        return f"{named.call}()"
    if named.is_subject:
        return named.name if named.value is None else f"{named.name} = {named.value!r}"
    if named.name in _MEMBERS:
        return _MEMBERS[named.name]
    return f"{named.name}={'' if named.value is None else repr(named.value)}"


def in_report(named: Option | Command) -> str | None:
    """The `Terms` for a report. Its reader may not know how it was made, but sees its settings."""
    if isinstance(named, Command):
        return None
    value = "" if named.value is None or named.value is True else f" = {named.value!r}"
    return Phrase(f"the setting {named.name}{value}")


def _words(parts: tuple[Piece, ...], terms: Terms) -> Iterator[str]:
    """The text of each piece. `Advice` is skipped unless `terms` has a name for all it mentions."""
    for part in parts:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Option | Command):
            yield terms(part) or part.name
        elif not isinstance(part, Advice) or all(
            terms(inner) for inner in part.parts if isinstance(inner, Option | Command)
        ):
            yield from _words(part.parts, terms)
