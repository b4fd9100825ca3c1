"""Reads from many segments as if they were one, by document and by position in the document."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, repeat
from typing import NamedTuple

import numpy as np

from retold.model.arrays import (
    Int32s,
    Int64s,
    Integers,
    Records,
    UInt64s,
    bounds_of,
    rows_in_ranges,
)
from retold.model.document import Document
from retold.model.spans import Spans
from retold.readers.date_columns import Record
from retold.store.segment import Segment
from retold.text.settings import Unit


class Member(NamedTuple):
    """A segment, and those of its documents that are in the list."""

    segment: Segment
    numbers: range | Int64s
    """The documents' numbers in the segment. A `range` always stands for all of them."""

    def numbers_at(self, places: Integers) -> Integers:
        """Converts indexes among this member's documents to their numbers in the segment."""
        return places if isinstance(self.numbers, range) else self.numbers[places]

    def select(self, by_document: Records) -> Records:
        """From an array with a row for each document of the segment, the rows of those listed."""
        return by_document if isinstance(self.numbers, range) else by_document[self.numbers]

    def lengths(self, unit: Unit) -> Int64s:
        bounds = self.segment.bounds(unit)
        lengths: Int64s = self.select(bounds[1:]) - self.select(bounds[:-1])
        return lengths


@dataclass(frozen=True)
class SegmentList:
    """Segments in a row. Their documents are numbered consecutively, from 0."""

    members: Sequence[Member]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles without the cached bounds."""
        return SegmentList, (self.members,)

    @cached_property
    def bounds(self) -> Int64s:
        """Member m has the documents from `bounds[m]` to `bounds[m + 1]`."""
        return bounds_of([len(member.numbers) for member in self.members])

    def document(self, number: int) -> Document:
        """One document. Its text may be a lazy one, which has only `len` and slicing."""
        member = bisect_right(self.bounds.data, number) - 1
        segment, numbers = self.members[member]
        return next(segment.lazy_documents([int(numbers[number - self.bounds.item(member)])]))

    def documents(self, ascending: Integers) -> Iterator[Document]:
        """Yields `document(n)` for each of some ascending numbers, which may repeat."""
        distinct, counts = np.unique(ascending, return_counts=True)
        read = (
            self.members[member].segment.lazy_documents(
                self.members[member].numbers_at(distinct[rows] - self.bounds[member]).tolist()
            )
            for member, rows in self._by_member(distinct)
        )
        return chain.from_iterable(map(repeat, chain.from_iterable(read), counts.tolist()))

    def lengths(self, unit: Unit) -> Int64s:
        return np.concatenate([member.lengths(unit) for member in self.members])

    def records(self, documents: range) -> Iterator[Record]:
        """Yields the place and the metadata of each document in a range."""
        first, stop = self.member_of(np.array([documents.start, documents.stop - 1])).tolist()
        records = chain.from_iterable(m.segment.records() for m in self.members[first : stop + 1])
        skipped = documents.start - self.bounds.item(first)
        return islice(records, skipped, skipped + len(documents))

    def member_of(self, documents: Integers) -> Int64s:
        """For each document, the index of the member that holds it."""
        return self.bounds.searchsorted(documents, "right") - 1

    def origins(self, member: int, unit: Unit, documents: Integers) -> Int64s:
        """For some documents of one member, the positions at which they start in its segment."""
        numbers = self.members[member].numbers_at(documents - self.bounds[member])
        return self.members[member].segment.bounds(unit)[numbers]

    def words(self, spans: Spans, unit: Unit = "word") -> UInt64s:
        """The hash of each symbol in these spans, end to end. A span's group is its document."""

        def read(segment: Segment, starts: Int64s, stops: Int64s) -> UInt64s:
            symbols = segment.symbols(unit, starts, stops)
            return symbols.hashes.take(rows_in_ranges(symbols.numbers, starts, stops - starts))

        return self._gather(spans, read, np.empty(0, np.uint64), unit)

    def offsets(self, spans: Spans) -> Int32s:
        """A row for each token in these spans, end to end: its start and end in code points."""
        return self._gather(
            spans, lambda s, *ranges: s.offsets(*ranges), np.empty((0, 2), np.int32)
        )

    def in_tokens(self, spans: Spans) -> Spans:
        """Converts spans of letters to spans of tokens. A word is in a span if its middle is."""
        ends = np.array([spans.start, spans.end], np.int64)
        for member, rows in self._by_member(spans.group):
            letters = ends[:, rows] + self.origins(member, "char", spans.group[rows])
            tokens = self.members[member].segment.tokens_at(letters.ravel()).reshape(2, -1)
            ends[:, rows] = tokens - self.origins(member, "word", spans.group[rows])
        return Spans(spans.group, *ends)

    def _by_member(self, documents: Integers) -> Iterator[tuple[int, Int64s]]:
        """Yields each member that holds some of `documents`, with their indexes in that array."""
        order = np.argsort(documents, kind="stable")
        edges = pairwise(documents[order].searchsorted(self.bounds).tolist())
        return ((member, order[i:j]) for member, (i, j) in enumerate(edges) if i < j)

    def _gather(
        self,
        spans: Spans,
        read: Callable[[Segment, Int64s, Int64s], Records],
        empty: Records,
        unit: Unit = "word",
    ) -> Records:
        """Calls `read` for the spans, and returns its rows in the order of the spans.

        It reads one segment at a time, so that only one is mapped.
        """
        lengths, pieces, size = spans.end - spans.start, [empty], 0
        starts = np.empty(len(lengths), np.int64)
        for member, rows in self._by_member(spans.group):
            first = self.origins(member, unit, spans.group[rows]) + spans.start[rows]
            pieces.append(read(self.members[member].segment, first, first + lengths[rows]))
            # Note where each span's rows lie among the pieces, to put them back in order.
            starts[rows], size = size + bounds_of(lengths[rows])[:-1], size + len(pieces[-1])
        return rows_in_ranges(np.concatenate(pieces), starts, lengths)
