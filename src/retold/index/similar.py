"""Finds the stored documents that are near-duplicates of a query, by the measures of `dedup`.

Only the query's prefix, its rarest shingles, is looked up, and each candidate is then measured
exactly. `duplicates/prefix_filter.py` has the rules for both.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.duplicates.prefix_filter import Measure, count_shared, prefix_size
from retold.index.catalogue import Row
from retold.index.folder import Snapshot
from retold.index.segment import Segment
from retold.model.arrays import (
    Int32s,
    Int64s,
    UInt64s,
    partition,
    sorted_distinct,
)
from retold.model.document import Document
from retold.runtime.workers import Workers
from retold.store.segment import Shingles
from retold.text.batches import batches, concatenate
from retold.text.shingles import distinct, shingles
from retold.text.tokeniser import TokenHashes, tokenise

_AT_ONCE = 2_000_000
"""How many hits or tokens are held at a time."""


class SimilarPair(NamedTuple):
    query: str
    stored: str
    similarity: float


def find_similar(
    snapshot: Snapshot,
    queries: Iterable[Document],
    signs: bool,
    measure: Measure,
    excluded: Sequence[Row],
    workers: Workers,
) -> tuple[list[SimilarPair], list[str]]:
    """Returns each query's matches, the most similar first, and the ids of wordless queries."""
    rules, ids = snapshot.config.tokeniser.rules, list[str]()

    def texts() -> Iterator[str]:
        for query in queries:
            ids.append(query.id)
            yield query.text

    split = partial(tokenise, rules=rules.with_signs() if signs else rules, rejoin_hyphens=True)
    tokens = concatenate(workers.map(split, batches(texts()), "Reading"))
    length = snapshot.config.settings.similar_shingle
    bounds, hashes = shingles(
        TokenHashes(tokens.bounds, tokens.vocabulary.hashes[tokens.words]), length
    )
    searches = [
        _SegmentSearch(
            segment,
            left_out,
            segment.words.ids_of(tokens.vocabulary.hashes),
            measure,
            length,
            signs,
        )
        for segment, left_out in snapshot.searched(excluded)
    ]

    def similar_pairs(some: range) -> list[SimilarPair]:
        found = []
        for query in some:
            shingled = np.unique(hashes[bounds[query] : bounds[query + 1]], return_index=True)
            words = tokens.words[tokens.bounds[query] : tokens.bounds[query + 1]]
            matches = (
                m for search in searches if len(words) for m in search.matches(words, *shingled)
            )
            found += [
                SimilarPair(ids[query], *m) for m in sorted(matches, key=lambda m: (-m[1], m[0]))
            ]
        return found

    tasks = partition((lengths := np.diff(tokens.bounds)) + 1, _AT_ONCE // 20)
    rows = [row for part in workers.map(similar_pairs, tasks, "Comparing") for row in part]
    return rows, [ids[query] for query in np.flatnonzero(lengths == 0)]


@dataclass(frozen=True)
class _SegmentSearch:
    """Searches one segment for the queries' matches."""

    segment: Segment
    left_out: Sequence[int]
    segment_ids: Int32s
    """For each word in the queries' vocabulary, its id in this segment."""
    measure: Measure
    length: int
    signs: bool

    def matches(
        self, words: Int32s, query_set: UInt64s, starts: Int64s
    ) -> Iterator[tuple[str, float]]:
        """Yields the id and the similarity of each document that matches one query.

        `words` are the query's tokens. `query_set` are its distinct shingles in ascending order,
        and `starts` the token at which each starts.
        """
        segment, summary = self.segment, self.segment.sets.summary(self.signs)
        if len(words) < self.length:  # such a text is one shingle, which no longer text has
            documents = np.flatnonzero(summary.firsts == query_set[0])
        else:
            ids = self.segment_ids.take(words)
            documents = self._candidates(ids, starts.astype(np.int32), query_set)
        if not len(documents := documents[~np.isin(documents, self.left_out)]):
            return
        # The length filter: drop those that would not match even if one set held all of the other.
        sizes = summary.sizes[documents]
        documents = documents[
            self.measure.scores(np.minimum(sizes, len(query_set)), len(query_set), sizes) > 0
        ]
        for part in partition(segment.words.lengths[documents], _AT_ONCE):
            some = documents[part.start : part.stop]
            sets = distinct(segment.sets.tokens_of(some, self.signs), self.length)
            scores = self.measure.scores(
                count_shared(query_set, *sets), len(query_set), summary.sizes[some]
            )
            for document, score in zip(some.tolist(), scores.tolist(), strict=True):
                if score:
                    yield segment.lazy_document(document).id, score

    def _candidates(self, ids: Int32s, starts: Int32s, query_set: UInt64s) -> Int64s:
        """Returns the documents that may have one of the query's rarest shingles.

        A shingle is sought both in the words' postings and among the shingles that hold a sign. Its
        number of entries in those stands for its frequency.
        """
        words, sets = self.segment.words, self.segment.sets
        lengths = np.full(len(starts), self.length, np.int32)
        ranges = words.candidates(Shingles(ids, starts, lengths))
        sizes, entries = np.diff(ranges).sum(axis=(1, 2)), None
        if self.signs:
            entries = sets.entries_of(query_set)
            sizes += entries[:, 1] - entries[:, 0]
        prefix = prefix_size(len(query_set), self.measure.min_overlap(len(query_set)))
        rarest: Int64s = np.argsort(sizes)[:prefix]
        if not len(rarest := rarest[sizes[rarest] > 0]):
            return np.empty(0, np.int64)
        documents: list[Int64s] = []
        for part in partition(sizes[rarest], _AT_ONCE):
            some = rarest[part.start : part.stop]
            wanted, room = Shingles(ids, starts[some], lengths[some]), int(sizes[some].sum())
            found = words.copies(wanted, ranges[some], (), room, room)[0].document
            more = rarest[:0] if entries is None else sets.documents_in(entries[some])
            documents.append(sorted_distinct(np.concatenate([found, more])))
        return documents[0] if len(documents) == 1 else sorted_distinct(np.concatenate(documents))
