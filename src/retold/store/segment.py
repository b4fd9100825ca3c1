"""A segment is some documents with their tokens. It never changes once it is written.

Stages read segments only through these protocols, so they cannot tell one in memory from one in a
work folder or an index. Positions count from the segment's start. A method that takes `starts` and
`stops` returns whole arrays, of which only those ranges may be read: they may be mapped or fetched.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Int32s, Int64s, Integers, UInt8s, UInt64s
from retold.model.document import Document
from retold.readers.date_columns import Evidence, Record
from retold.store.symbols import Symbols, Unit


class Side(NamedTuple):
    """One side of a match, by position. Equal ids on two sides are equal symbols."""

    ids: Int32s
    weights: UInt8s


def common_ids(hashes: UInt64s) -> Int32s:
    """Ids that need no shared vocabulary. Two words that meet have one chance in 2**32 to agree."""
    return (hashes >> np.uint64(32)).astype(np.int32)


class Segment(Protocol):
    @property
    def content_keys(self) -> Int64s: ...

    def bounds(self, unit: Unit) -> Int64s:
        """Document d has the positions from `bounds[d]` to `bounds[d + 1]`."""

    def symbols(self, unit: Unit, starts: Integers, stops: Integers) -> Symbols: ...

    def side(self, unit: Unit, starts: Integers, stops: Integers) -> Side: ...

    def ids_of(self, unit: Unit, hashes: UInt64s) -> Int32s | None:
        """The ids that `side` has for these symbols, or None if it uses `common_ids`."""

    def tokens_at(self, letters: Integers) -> Int64s:
        """As `symbols.to_tokens`."""

    def offsets(self, starts: Int64s, stops: Int64s) -> Int32s:
        """For the tokens of these ranges, end to end: rows of a start and an end in code points."""

    def lazy_documents(self, numbers: list[int]) -> Iterator[Document]:
        """A text may be one that can only be measured and sliced."""

    def records(self) -> Iterator[Record]: ...


class Shingles(NamedTuple):
    """Ranges of `ids`, which are those of one segment. A negative id is a symbol that it lacks."""

    ids: Int32s
    starts: Int32s
    lengths: Int32s


class Hits(NamedTuple):
    position: Int32s
    document: Int32s


class ShingleFinder(Protocol):
    """Finds shingles in one segment."""

    @property
    def gram(self) -> int:
        """The shortest shingle that can be looked up."""

    @property
    def counts(self) -> Int32s:
        """By id."""

    def ids_of(self, hashes: UInt64s) -> Int32s: ...

    def candidates(self, shingles: Shingles) -> Int64s:
        """For each shingle, the range of entries that may be its copies."""

    def copies(
        self, shingles: Shingles, ranges: Int64s, left_out: Sequence[int], most: int, room: int
    ) -> tuple[Hits, Int64s]:
        """Up to `most` copies of each shingle, while there is `room`; and how many each has."""


class StoredSentences(NamedTuple):
    bounds: Int64s
    """Document d has those from `bounds[d]` to `bounds[d + 1]`."""
    records: Int32s
    """The fields of SENTENCE records, end to end."""
    vectors: NDArray[np.int8]
    signature: NDArray[np.int8]
    """Of the model that made the vectors."""


class IndexedSegment(Segment, Protocol):
    """It is searched through its postings, and never read whole."""

    @property
    def date_evidence(self) -> Evidence: ...

    @property
    def sentences(self) -> StoredSentences:
        """Only under the preset `meaning`."""

    def postings(self, unit: Unit) -> ShingleFinder: ...
