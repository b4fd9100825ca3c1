"""Stored documents, which are read as they are asked for, and their texts only in slices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import overload

from retold.execution.arrays import Int64s
from retold.passages.spilled.segments import PAGE
from retold.readers.document import Document
from retold.readers.stored import lazy_document
from retold.spilling.parts import Part
from retold.spilling.shelf import Shelf

_REMEMBERED_DOCUMENTS = 2_000
_REMEMBERED_SEGMENTS = 2_000
_REMEMBERED_WINDOWS = 200
_WINDOW = 16
"""In pages."""


class StoredDocuments(Sequence[Document]):
    def __init__(self, shelf: Shelf, numbers: Int64s | range) -> None:
        """`numbers` are those on the shelf."""
        self._shelf, self._numbers = shelf, numbers
        self._segment = lru_cache(_REMEMBERED_SEGMENTS)(shelf.work.__getitem__)
        self._document = lru_cache(_REMEMBERED_DOCUMENTS)(self._read)
        self._window = lru_cache(_REMEMBERED_WINDOWS)(_read_pages)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Document: ...
    @overload
    def __getitem__(self, index: slice) -> list[Document]: ...
    def __getitem__(self, index: int | slice) -> Document | list[Document]:
        if isinstance(index, slice):
            return [self._document(int(number)) for number in self._numbers[index]]
        return self._document(int(self._numbers[index]))

    def _read(self, number: int) -> Document:
        segment = self._shelf.bounds.searchsorted(number, "right") - 1
        part = self._segment(self._shelf.segments[segment])
        own = number - self._shelf.bounds[segment]
        record, text = part.rows("document bounds", own, own + 2).T.tolist()
        facts = str(part.rows("records", *record).data, "utf-8")
        pages = range(text[0] // PAGE, (text[1] - 1) // PAGE + 1)
        return lazy_document(facts, _Text(part, pages, self._window), *text)


@dataclass(frozen=True)
class _Text:
    """One document's pages among its segment's texts."""

    segment: Part
    pages: range
    window: Callable[[Part, range], str]

    def between(self, start: int, stop: int) -> str:
        if start >= stop:
            return ""
        first, last = start // PAGE, (stop - 1) // PAGE
        # The next slice is usually near, so the pages around this one are read too.
        pages = self.pages[(first - self.pages.start) // _WINDOW * _WINDOW :][: _WINDOW + 1]
        read = self.window if last in pages else _read_pages
        pages = pages if last in pages else range(first, last + 1)
        return read(self.segment, pages)[start - pages.start * PAGE : stop - pages.start * PAGE]


def _read_pages(segment: Part, pages: range) -> str:
    bounds = segment.rows("pages", pages.start, pages.stop + 1)
    return str(segment.rows("text", bounds[0], bounds[-1]).data, "utf-8")
