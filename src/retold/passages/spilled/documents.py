"""Stored documents, which are read as they are asked for, and their texts only in slices."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import overload

from retold.execution.arrays import Int64s
from retold.passages.spilled.segments import PAGE
from retold.readers.document import Document
from retold.readers.stored import lazy_document
from retold.spilling.parts import Part
from retold.spilling.shelf import Shelf

_REMEMBERED_DOCUMENTS = 2_000
_REMEMBERED_SEGMENTS = 2_000


class StoredDocuments(Sequence[Document]):
    def __init__(self, shelf: Shelf, numbers: Int64s | range) -> None:
        """`numbers` are those on the shelf."""
        self._shelf, self._numbers = shelf, numbers
        self._segment = lru_cache(_REMEMBERED_SEGMENTS)(shelf.work.__getitem__)
        self._document = lru_cache(_REMEMBERED_DOCUMENTS)(self._read)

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
        return lazy_document(facts, _Text(part, *text), *text)


class _Text:
    """One document's share of its segment's texts."""

    def __init__(self, segment: Part, start: int, stop: int) -> None:
        self._segment, self._pages = segment, range(start // PAGE, (stop - 1) // PAGE + 1)

    @cached_property
    def _bounds(self) -> Int64s:
        return self._segment.rows("pages", self._pages.start, self._pages.stop + 1)

    def between(self, start: int, stop: int) -> str:
        if start >= stop:
            return ""
        first, last = start // PAGE, (stop - 1) // PAGE
        bounds = self._bounds[first - self._pages.start : last + 2 - self._pages.start]
        pages = str(self._segment.rows("text", int(bounds[0]), int(bounds[-1])).data, "utf-8")
        return pages[start - first * PAGE : stop - first * PAGE]
