"""The stored documents that are near-duplicates of a query, by the measures of `dedup`.

Only the query's prefix is looked up, and each candidate is then measured: `prefix_filter.py` of
`duplicates` has the rules for both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.duplicates.prefix_filter import Measure, count_shared, prefix_size
from retold.index.catalogue import Row
from retold.index.folder import Snapshot
from retold.index.postings import Haystack, Shingles
from retold.index.query import left_out_of
from retold.index.segment import Segment
from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    UInt64s,
    partition,
)
from retold.runtime.workers import Workers
from retold.text.shingles import distinct, shingles
from retold.text.tokeniser import TokenHashes, Tokens

_AT_ONCE = 2_000_000
"""Hits or tokens."""


class Likeness(NamedTuple):
    query: int
    stored: str
    similarity: float


def find_similar(
    snapshot: Snapshot,
    tokens: Tokens,
    signs: bool,
    measure: Measure,
    excluded: Sequence[Row],
    workers: Workers,
) -> list[Likeness]:
    """By query, the most similar first. `signs` says whether they are among the tokens."""
    length = snapshot.purpose.settings.similar_shingle
    bounds, hashes = shingles(
        TokenHashes(tokens.bounds, tokens.vocabulary.hashes[tokens.words]), length
    )
    probes = [
        _Probe(
            segment,
            left_out,
            segment.words.ids_of(tokens.vocabulary.hashes),
            measure,
            length,
            signs,
        )
        for segment, left_out in zip(
            snapshot.segments, left_out_of(snapshot, excluded), strict=True
        )
    ]

    def likenesses(queries: range) -> list[Likeness]:
        found = []
        for query in queries:
            query_set, starts = np.unique(
                hashes[bounds[query] : bounds[query + 1]], return_index=True
            )
            words = tokens.words[tokens.bounds[query] : tokens.bounds[query + 1]]
            for probe in probes if len(query_set) else ():
                found += [
                    Likeness(query, *match) for match in probe.matches(words, starts, query_set)
                ]
        return sorted(found, key=lambda row: (row.query, -row.similarity, row.stored))

    tasks = partition(np.diff(tokens.bounds) + 1, _AT_ONCE // 20)
    return [row for part in workers.map(likenesses, tasks, "Comparing") for row in part]


@dataclass(frozen=True)
class _Probe:
    segment: Segment
    left_out: Flags
    ids_of_query: Int32s
    measure: Measure
    length: int
    signs: bool

    def matches(
        self, words: Int32s, starts: Int64s, query_set: UInt64s
    ) -> Iterator[tuple[str, float]]:
        """`query_set` are the query's distinct shingles in ascending order, with their `starts`."""
        segment, outline = self.segment, self.segment.sets.outline(self.signs)
        if len(words) < self.length:  # such a text is one shingle, which no longer text has
            documents = np.flatnonzero((outline.firsts == query_set[0]) & ~self.left_out)
        else:
            ids = self.ids_of_query.take(words)
            documents = self._candidates(ids, starts.astype(np.int32), query_set)
        if not len(documents):
            return
        sizes = outline.sizes[documents]
        documents = documents[
            self.measure.scores(np.minimum(sizes, len(query_set)), len(query_set), sizes) > 0
        ]
        for part in partition(segment.words.lengths[documents], _AT_ONCE):
            some = documents[part.start : part.stop]
            sets = distinct(segment.sets.tokens_of(some, self.signs), self.length)
            scores = self.measure.scores(
                count_shared(query_set, *sets), len(query_set), outline.sizes[some]
            )
            for document, score in zip(some.tolist(), scores.tolist(), strict=True):
                if score:
                    yield segment.lazy_document(document).id, score

    def _candidates(self, ids: Int32s, starts: Int32s, query_set: UInt64s) -> Int64s:
        """Each shingle is sought both among the words and among the shingles that hold a sign."""
        strand, sets = self.segment.words, self.segment.sets
        lengths = np.full(len(starts), self.length, np.int32)
        ranges = strand.candidates(Shingles(ids, starts, lengths))
        sizes, entries = ranges[:, 1] - ranges[:, 0], None
        if self.signs:
            entries = sets.entries_of(query_set)
            sizes += entries[:, 1] - entries[:, 0]
        prefix = prefix_size(len(query_set), self.measure.least_with_any(len(query_set)))
        rarest = np.argsort(sizes)[:prefix]
        if not len(rarest := rarest[sizes[rarest] > 0]):
            return rarest
        haystack, documents = Haystack(strand.ids, strand.bounds, self.left_out), []
        for part in partition(sizes[rarest], _AT_ONCE):
            some = rarest[part.start : part.stop]
            wanted, room = Shingles(ids, starts[some], lengths[some]), int(sizes[some].sum())
            found = strand.copies(haystack, wanted, ranges[some], room, room)[0].document
            more = rarest[:0] if entries is None else sets.documents_in(entries[some])
            documents.append(np.unique(np.concatenate([found, more[~self.left_out[more]]])))
        return documents[0] if len(documents) == 1 else np.unique(np.concatenate(documents))
