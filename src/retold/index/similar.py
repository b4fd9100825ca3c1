"""The stored documents that are near-duplicates of a query, by the measures of `dedup`.

A match must share some least number of the query's shingles, so it has one of any set of all but
fewer than those. Only that many are looked up, the rarest, and each candidate is then measured.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.duplicates.measures import Measure, similarity
from retold.index.catalogue import Row
from retold.index.folder import Snapshot
from retold.index.postings import Haystack, Shingles
from retold.index.query import left_out_of
from retold.index.segment import Segment
from retold.model.arrays import (
    Flags,
    Floats,
    Int32s,
    Int64s,
    UInt64s,
    bounds_of,
    partition,
)
from retold.runtime.kernel import kernel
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
    signs: bool

    def matches(self, words: Int32s, starts: Int64s, own: UInt64s) -> Iterator[tuple[str, float]]:
        """`own` are the query's distinct shingles in ascending order, with their `starts`."""
        segment, outline = self.segment, self.segment.sets.outline(self.signs)
        if len(words) < self.length:  # such a text is one shingle, which no longer text has
            documents = np.flatnonzero((outline.firsts == own[0]) & ~self.left_out)
        else:
            ids = self.ids_of_query.take(words)
            documents = self._candidates(ids, starts.astype(np.int32), own)
        if not len(documents):
            return
        sizes = outline.sizes[documents]
        documents = documents[self._scores(np.minimum(sizes, len(own)), len(own), documents) > 0]
        for part in partition(segment.words.lengths[documents], _AT_ONCE):
            some = documents[part.start : part.stop]
            scores = self._scores(self._shared(own, some), len(own), some)
            for document, score in zip(some.tolist(), scores.tolist(), strict=True):
                if score:
                    yield segment.lazy_document(document).id, score

    def _candidates(self, ids: Int32s, starts: Int32s, own: UInt64s) -> Int64s:
        """Each shingle is sought both among the words and among the shingles that hold a sign."""
        strand, sets = self.segment.words, self.segment.sets
        lengths = np.full(len(starts), self.length, np.int32)
        ranges = strand.candidates(Shingles(ids, starts, lengths))
        sizes, entries = ranges[:, 1] - ranges[:, 0], None
        if self.signs:
            entries = sets.entries_of(own)
            sizes += entries[:, 1] - entries[:, 0]
        least = self.measure.least_with_any(np.array([len(starts)]))[0]
        rarest = np.argsort(sizes)[: len(starts) - least + 1]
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

    def _shared(self, own: UInt64s, documents: Int64s) -> Int64s:
        sets = distinct(self.segment.sets.tokens_of(documents, self.signs), self.length)
        is_shared = own.take(own.searchsorted(sets.hashes), mode="clip") == sets.hashes
        return np.diff(bounds_of(is_shared)[sets.bounds])

    def _scores(self, shared: Int64s, size: int, documents: Int64s) -> Floats:
        """0 below the threshold."""
        scores = np.zeros(len(documents))
        sizes = self.segment.sets.outline(self.signs).sizes[documents]
        _score(self.measure, shared, size, sizes, scores)
        return scores


@kernel
def _score(measure: Measure, shared: Int64s, size: int, sizes: Int64s, scores: Floats) -> None:
    for n in range(len(scores)):
        score = similarity(measure, shared[n], size, sizes[n])
        scores[n] = score if score >= measure.threshold else 0.0
