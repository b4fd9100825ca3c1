"""The results of `Index.list` and `Index.add`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """A document in an index."""

    id: str
    words: int
    characters: int
    title: str | None
    author: str | None
    date: str | None


@dataclass(frozen=True, slots=True)
class Addition:
    """The ids of the documents that one `add` added, replaced and left unchanged."""

    added: list[str]
    replaced: list[str]
    unchanged: list[str]
    skipped: dict[str, str]
    """The files and records that could not be read, each with the reason."""
    notes: list[str]
