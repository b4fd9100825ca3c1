"""The stored documents that are near-duplicates of a query, by the measures of `dedup`.

A match must share some least number of the query's shingles, so it has one of any set of all but
fewer than those. Only that many are looked up, the rarest, and each candidate is then measured.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.duplicates.measures import Measure, similarity
from retold.execution.arrays import (
    Flags,
    Floats,
    Int32s,
    Int64s,
    UInt64s,
    bounds_of,
    concatenated_ranges,
    partition,
)
from retold.execution.kernel import kernel
from retold.execution.workers import Workers
from retold.index.catalogue import Row
from retold.index.folder import Snapshot
from retold.index.postings import Haystack, Shingles, candidates, copies
from retold.index.query import left_out_of
from retold.index.segment import Segment
from retold.text.shingles import distinct, shingles
from retold.text.tokeniser import TokenHashes, Tokens

_AT_ONCE = 2_000_000
"""Hits or tokens."""


class Likeness(NamedTuple):
    query: int
    stored: str
    similarity: float


def find_similar(
    snapshot: Snapshot, tokens: Tokens, measure: Measure, excluded: Sequence[Row], workers: Workers
) -> list[Likeness]:
    """By query, the most similar first."""
    length = snapshot.purpose.settings.similar_shingle
    bounds, hashes = shingles(
        TokenHashes(tokens.bounds, tokens.vocabulary.hashes[tokens.words]), length
    )
    probes = [
        _Probe(segment, left_out, segment.words.ids_of(tokens.vocabulary.hashes), measure, length)
        for segment, left_out in zip(
            snapshot.segments, left_out_of(snapshot, excluded), strict=True
        )
    ]

    def likenesses(queries: range) -> list[Likeness]:
        found = []
        for query in queries:
            own, starts = np.unique(hashes[bounds[query] : bounds[query + 1]], return_index=True)
            words = tokens.words[tokens.bounds[query] : tokens.bounds[query + 1]]
            for probe in probes if len(own) else ():
                found += [Likeness(query, *match) for match in probe.matches(words, starts, own)]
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

    def matches(self, words: Int32s, starts: Int64s, own: UInt64s) -> Iterator[tuple[str, float]]:
        """`own` are the query's distinct shingles in ascending order, with their `starts`."""
        segment = self.segment
        if len(words) < self.length:  # such a text is one shingle, which no longer text has
            documents = np.flatnonzero((segment.first_shingles == own[0]) & ~self.left_out)
        else:
            documents = self._candidates(self.ids_of_query.take(words), starts.astype(np.int32))
        sizes = segment.set_sizes[documents]
        documents = documents[self._scores(np.minimum(sizes, len(own)), len(own), documents) > 0]
        for part in partition(segment.words.lengths[documents], _AT_ONCE):
            some = documents[part.start : part.stop]
            scores = self._scores(self._shared(own, some), len(own), some)
            for document, score in zip(some.tolist(), scores.tolist(), strict=True):
                if score:
                    yield segment.lazy_document(document).id, score

    def _candidates(self, ids: Int32s, starts: Int32s) -> Int64s:
        strand, lengths = self.segment.words, np.full(len(starts), self.length, np.int32)
        ranges = candidates(strand.postings, Shingles(ids, starts, lengths))
        sizes = ranges[:, 1] - ranges[:, 0]
        least = self.measure.least_with_any(np.array([len(starts)]))[0]
        rarest = np.argsort(sizes)[: len(starts) - least + 1]
        rarest = rarest[sizes[rarest] > 0]
        haystack, documents = Haystack(strand.ids, strand.bounds, self.left_out), [rarest[:0]]
        for part in partition(sizes[rarest], _AT_ONCE) if len(rarest) else ():
            some = rarest[part.start : part.stop]
            wanted, room = Shingles(ids, starts[some], lengths[some]), int(sizes[some].sum())
            hits, _ = copies(strand.postings, haystack, wanted, ranges[some], room, room)
            documents.append(np.unique(hits.document).astype(np.int64))
        return np.unique(np.concatenate(documents))

    def _shared(self, own: UInt64s, documents: Int64s) -> Int64s:
        strand = self.segment.words
        lengths = strand.lengths[documents]
        hashes = strand.hashes_at(concatenated_ranges(strand.bounds[documents], lengths))
        sets = distinct(TokenHashes(bounds_of(lengths), hashes), self.length)
        is_shared = own.take(own.searchsorted(sets.hashes), mode="clip") == sets.hashes
        return np.diff(bounds_of(is_shared)[sets.bounds])

    def _scores(self, shared: Int64s, size: int, documents: Int64s) -> Floats:
        """0 below the threshold."""
        scores = np.zeros(len(documents))
        _score(self.measure, shared, size, self.segment.set_sizes[documents], scores)
        return scores


@kernel
def _score(measure: Measure, shared: Int64s, size: int, sizes: Int64s, scores: Floats) -> None:
    for n in range(len(scores)):
        score = similarity(measure, shared[n], size, sizes[n])
        scores[n] = score if score >= measure.threshold else 0.0
