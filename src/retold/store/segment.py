"""The protocols through which stages read segments. A segment is an immutable batch of documents
with their tokens.

Stages cannot tell a segment in memory from one in a work folder or an index. Positions count from
the segment's start. A method that takes `starts` and `stops` returns arrays of the full length, of
which only those ranges may be read: the arrays may be memory-mapped, or fetched in pieces.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Int32s, Int64s, Integers, UInt8s, UInt64s
from retold.model.document import Document
from retold.readers.date_columns import Evidence, Record
from retold.store.symbols import Symbols
from retold.text.settings import Unit


class Side(NamedTuple):
    """The id and weight at each position of one side of a match. Equal ids are equal symbols."""

    ids: Int32s
    weights: UInt8s


def common_ids(hashes: UInt64s) -> Int32s:
    """Ids that agree between segments without a shared vocabulary: the top half of each hash.

    Two different words that are compared have one chance in 2**32 of having the same id.
    """
    return (hashes >> np.uint64(32)).astype(np.int32)


class Segment(Protocol):
    """What the aligner reads of any segment."""

    @property
    def content_keys(self) -> Int64s:
        """For each document, a sort key that depends only on its words."""

    def bounds(self, unit: Unit) -> Int64s:
        """Document d has the positions from `bounds[d]` to `bounds[d + 1]`."""

    def symbols(self, unit: Unit, starts: Integers, stops: Integers) -> Symbols:
        """The segment's words or letters. Only these ranges may be read."""

    def side(self, unit: Unit, starts: Integers, stops: Integers) -> Side:
        """The ids and weights that extension compares. Only these ranges may be read."""

    def ids_of(self, unit: Unit, hashes: UInt64s) -> Int32s | None:
        """The ids that `side` has for these symbols, or None if it uses `common_ids`."""

    def tokens_at(self, letters: Integers) -> Int64s:
        """Converts positions in letters to positions in tokens, as `symbols.to_tokens` does."""

    def offsets(self, starts: Int64s, stops: Int64s) -> Int32s:
        """A row for each token of these ranges, end to end: its start and end in code points."""

    def lazy_documents(self, numbers: list[int]) -> Iterator[Document]:
        """Yields these documents. A text may be a lazy one, which has only `len` and slicing."""

    def records(self) -> Iterator[Record]:
        """Yields the place and the metadata of each document."""


class Shingles(NamedTuple):
    """Shingles to look up, as ranges of `ids`.

    The ids are those of the segment that is searched. A negative id is a symbol that it lacks.
    """

    ids: Int32s
    starts: Int32s
    lengths: Int32s


class Hits(NamedTuple):
    """Where shingles were found: for each hit, its position in the segment and its document."""

    position: Int32s
    document: Int32s


class ShingleFinder(Protocol):
    """Finds shingles in one segment."""

    @property
    def shortest(self) -> int:
        """The length of the shortest shingle that can be looked up."""

    @property
    def counts(self) -> Int32s:
        """For each id, how often its symbol occurs in the segment."""

    def ids_of(self, hashes: UInt64s) -> Int32s:
        """The segment's id for each symbol's hash, or a negative id if it lacks the symbol."""

    def candidates(self, shingles: Shingles) -> Int64s:
        """For each shingle, the ranges of entries that may be its copies."""

    def copies(
        self,
        shingles: Shingles,
        ranges: Int64s,
        left_out: Sequence[int],
        max_each: int,
        max_total: int,
    ) -> tuple[Hits, Int64s]:
        """Finds the true copies among the candidates, as `postings.copies` does.

        Documents that are `left_out` are ignored.
        """


class StoredSentences(NamedTuple):
    """The sentences of an index segment, with their vectors."""

    bounds: Int64s
    """Document d has those from `bounds[d]` to `bounds[d + 1]`."""
    records: Int32s
    """The fields of SENTENCE records, end to end."""
    vectors: NDArray[np.int8]
    signature: NDArray[np.int8]
    """Identifies the model that made the vectors (see `Model.signature`)."""


class IndexedSegment(Segment, Protocol):
    """A segment of an index. It is searched through its postings, and never read whole."""

    @property
    def date_evidence(self) -> Evidence:
        """What its documents' dates show about their format, such as whether days come first."""

    @property
    def sentences(self) -> StoredSentences:
        """Its sentences, which only an index with the preset `meaning` has."""

    def postings(self, unit: Unit) -> ShingleFinder: ...
