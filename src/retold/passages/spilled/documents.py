"""Stored documents, which are read as they are asked for, and their texts only in slices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import overload

from retold.model.arrays import Int64s
from retold.model.document import Document
from retold.passages.spilled.segments import PAGE
from retold.readers.stored import lazy_document
from retold.runtime.parts import Part
from retold.store.reading import Segments

_REMEMBERED_DOCUMENTS = 2_000
_REMEMBERED_SEGMENTS = 2_000
_REMEMBERED_WINDOWS = 800
_WINDOW = 4
"""In pages."""


class StoredDocuments(Sequence[Document]):
    def __init__(self, shelf: Segments, numbers: Int64s | range) -> None:
        """`numbers` are those on the shelf."""
        self._shelf, self._numbers = shelf, numbers
        self._segment = lru_cache(_REMEMBERED_SEGMENTS)(shelf.work.__getitem__)
        self._document = lru_cache(_REMEMBERED_DOCUMENTS)(self._read)
        self._window = lru_cache(_REMEMBERED_WINDOWS)(_decoded)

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
        part = self._segment(self._shelf.names[segment])
        own = number - self._shelf.bounds[segment]
        record, text = part.rows("document bounds", own, own + 2).T.tolist()
        facts = str(part.rows("records", *record).data, "utf-8")
        pages = range(text[0] // PAGE, (text[1] - 1) // PAGE + 1)
        bounds = part.rows("pages", pages.start, pages.stop + 1)
        return lazy_document(facts, _Text(part, pages, bounds, self._window), *text)


@dataclass(frozen=True)
class _Text:
    """One document's pages among its segment's texts."""

    segment: Part
    pages: range
    byte_bounds: Int64s
    window: Callable[[Part, int, int], str]

    def between(self, start: int, stop: int) -> str:
        if start >= stop:
            return ""
        first, last = (place // PAGE - self.pages.start for place in (start, stop - 1))
        read: Callable[[Part, int, int], str] = _decoded
        # The next slice is often near, so the pages around this one are read too.
        if last - (aligned := first - first % _WINDOW) <= _WINDOW:
            read, first, last = self.window, aligned, min(aligned + _WINDOW, len(self.pages) - 1)
        text = read(self.segment, self.byte_bounds.item(first), self.byte_bounds.item(last + 1))
        origin = self.pages[first] * PAGE
        return text[start - origin : stop - origin]


def _decoded(segment: Part, start: int, stop: int) -> str:
    return str(segment.rows("text", start, stop).data, "utf-8")
