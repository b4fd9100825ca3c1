"""Counts the matched words of each document and each pair. Every view takes its shares from
here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, concatenated, sorted_distinct
from retold.model.spans import NO_SPANS, Spans, overlap, union, united
from retold.passages.records import shorter_side, sides_of
from retold.passages.similarity import batches_of
from retold.passages.table import Passages, pair_bounds
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

MATCHED = np.dtype([("words", "i8"), ("boilerplate", "i8")])
"""Distinct matched words, and the part of them that lies in a boilerplate passage."""
PAIR = np.dtype(
    [
        ("a", "i4"),  # two documents
        ("b", "i4"),
        ("first", "i8"),  # the row of its first passage
        ("passages", "i8"),
        ("boilerplate", "i8"),  # how many of the passages are boilerplate
        ("longest", "i8"),  # the words on the shorter side of its longest passage
        ("a_matched", MATCHED),
        ("b_matched", MATCHED),
    ]
)
_STAGE = "Counting matched words"


@dataclass(frozen=True)
class Shares:
    """The counts of matched words. `parts` has the PAIR records of each partition."""

    passages: Passages
    documents: Records
    """A MATCHED record for each document."""
    borrowed: Records
    """Likewise, but only the words that the document may have taken from another. Repeats inside it
    are left out. If there are references, side b counts only where it is an input that is paired
    with a reference."""
    parts: list[str]

    def pairs_of(self, rows: Int64s) -> tuple[Records, Int64s]:
        """The PAIR records for some ascending rows of passages, and each row's index among them."""
        edges, found = rows.searchsorted(self.passages.bounds), [np.empty(0, PAIR)]
        for partition in np.flatnonzero(np.diff(edges)).tolist():
            pairs, inside = self._pairs(partition), rows[edges[partition] : edges[partition + 1]]
            found.append(pairs[sorted_distinct(pairs["first"].searchsorted(inside, "right") - 1)])
        pairs = concatenated(found)
        return pairs, pairs["first"].searchsorted(rows, "right") - 1

    def closest_pairs(self, count: int) -> Records:
        """The `count` pairs that share the most words besides boilerplate. Ties go by all words."""
        best = np.empty(0, PAIR)
        for pairs in map(self._pairs, range(len(self.parts))):
            best = concatenated([best, pairs])
            a, b = best["a_matched"], best["b_matched"]
            besides = np.minimum(a["words"] - a["boilerplate"], b["words"] - b["boilerplate"])
            best = best[np.lexsort((-np.minimum(a["words"], b["words"]), -besides))[:count]]
        return best

    def partner_counts(self) -> Int64s:
        """For each document, how many others it may have borrowed from.

        For a document that is only a reference, it is how many may have borrowed from it.
        """
        corpus = self.passages.corpus
        counts = np.zeros(len(corpus.ids), np.int64)
        for pairs in map(self._pairs, range(len(self.parts))):
            a, b = (pairs[side][pairs["a"] != pairs["b"]] for side in "ab")
            if corpus.references is not None:
                b = b[corpus.is_reference[a] | (b >= corpus.inputs.stop)]
            np.add.at(counts, np.concatenate([a, b]), 1)
        return counts

    def _pairs(self, partition: int) -> Records:
        return self.passages.job.work[self.parts[partition]]["pairs"]


def shares_of(passages: Passages, matched_tokens: int | None = None) -> Shares:
    """Counts the matched words, one partition at a time.

    `matched_tokens` replaces the count for two texts whose method has counted what they share
    itself.
    """
    job, corpus, partitions = passages.job, passages.corpus, passages.partitions

    def count(work: Workspace, partition: int) -> Contents:
        rows = work[passages.parts[partition]]["passages"]
        documents = np.flatnonzero(partitions.of_document == partition)
        pairs, by_pair, by_document = _count_words(passages, rows, documents, partition)
        if matched_tokens is not None and len(rows):
            words = np.minimum(matched_tokens, corpus.lengths[:2])
            by_pair["words"][:, 0], by_document["words"] = words, [words, words * [1, 0]]
        return {
            "pairs": pairs,
            "documents": documents,
            "by document": by_document,
            **partitions.send_across("matched", pairs, by_pair, partition),
        }

    def complete(work: Workspace, partition: int) -> Contents:
        pairs = work[counted[partition]]["pairs"].copy()
        both = partitions.both_sides(work, counted, "matched", pairs, partition)
        pairs["a_matched"], pairs["b_matched"] = both
        pairs = pairs[partitions.owned(pairs, partition)[0]]
        # Make the rows count through all partitions. `[:1].sum()` is the first value, or 0 if none.
        pairs["first"] += passages.bounds[partition] - pairs["first"][:1].sum()
        return {"pairs": pairs}

    counted = job.run(_STAGE, "matched", count, range(partitions.count), here=True)
    parts = job.run(_STAGE, "pairs", complete, range(partitions.count), here=True)
    by_document = np.zeros((2, len(corpus.ids)), MATCHED)
    for part in map(job.work.__getitem__, counted):
        by_document[:, part["documents"]] = part["by document"]
    return Shares(passages, by_document[0], by_document[1], parts)


class _Counts(NamedTuple):
    pairs: Records
    by_pair: Records
    """MATCHED records, by side and pair."""
    by_document: Records
    """Two rows, as `Shares.documents` and `Shares.borrowed`, for the partition's documents."""


def _count_words(passages: Passages, rows: Records, documents: Int64s, partition: int) -> _Counts:
    """Counts the matched words on those sides of `rows` that lie in the partition's `documents`."""
    corpus, bounds = passages.corpus, pair_bounds(rows)
    pairs, firsts = np.zeros(len(bounds) - 1, PAIR), bounds[:-1]
    pair_of_row = np.arange(len(pairs)).repeat(np.diff(bounds))
    pairs["a"], pairs["b"], pairs["first"] = rows["a"][firsts], rows["b"][firsts], firsts
    pairs["passages"] = np.diff(bounds)
    pairs["boilerplate"] = np.add.reduceat(rows["boilerplate"], firsts, dtype=np.int64)
    pairs["longest"] = np.maximum.reduceat(shorter_side(rows), firsts)
    boilerplate = union(*sides_of(rows[rows["boilerplate"]]))
    of_pairs = {side: _CoverageCounter(pairs[side].astype(np.int64), boilerplate) for side in "ab"}
    matched, borrowed = (
        _CoverageCounter(documents, boilerplate),
        _CoverageCounter(documents, boilerplate),
    )
    for batch in batches_of(rows):
        batch_rows, pair = rows[batch], pair_of_row[batch]
        sides = passages.words_of(batch_rows).items()
        for (side, words), owned in zip(
            sides, passages.partitions.owned(batch_rows, partition), strict=True
        ):
            row, starts, ends = words.matched_runs(batch_rows[f"{side}_start"])
            row, starts, ends = Spans(row, starts, ends).only(owned[row])
            of_pairs[side].add(Spans(pair[row], starts, ends))
            of_pairs[side].close_before(pair[-1])
            matched.add(spans := Spans(documents.searchsorted(batch_rows[side])[row], starts, ends))
            borrows = batch_rows["a"] != batch_rows["b"]
            if side == "b" and corpus.references is not None:
                borrows &= corpus.is_reference[batch_rows["a"]] & (
                    batch_rows["b"] < corpus.inputs.stop
                )
            borrowed.add(spans.only(borrows[row]))
    by_pair = np.array([of_pairs["a"].total(), of_pairs["b"].total()])
    return _Counts(pairs, by_pair, np.array([matched.total(), borrowed.total()]))


class _CoverageCounter:
    """Counts the distinct words that each group's spans cover, holding few spans at a time."""

    def __init__(self, document_of_group: Int64s, boilerplate: Spans) -> None:
        self._documents, self._boilerplate = document_of_group, boilerplate
        self._counts = np.zeros(len(document_of_group), MATCHED)
        self._open = [NO_SPANS]
        self._waiting = 0

    def add(self, spans: Spans) -> None:
        self._open.append(spans)
        self._waiting += len(spans.group)
        # Merging only when the size has doubled keeps the time near linear.
        if self._waiting > len(self._open[0].group):
            self._open, self._waiting = [united(self._open)], 0

    def close_before(self, group: int) -> None:
        """Counts and frees the spans of all groups before `group`, which must get no more."""
        spans = united(self._open) if len(self._open) > 1 else self._open[0]
        done = spans.only(spans.group < group)
        in_boilerplate = overlap(
            done._replace(group=self._documents[done.group]), self._boilerplate
        )
        np.add.at(self._counts["words"], done.group, done.end - done.start)
        np.add.at(self._counts["boilerplate"], done.group, in_boilerplate)
        self._open, self._waiting = [spans.only(spans.group >= group)], 0

    def total(self) -> Records:
        """A MATCHED record for each group."""
        self.close_before(len(self._documents))
        return self._counts
