"""The passages of a finished job. They stay in its parts, and are read as they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, concatenated, sorted_distinct
from retold.model.document import Document
from retold.model.spans import Spans
from retold.passages.boilerplate import boilerplate_labels
from retold.passages.chronology import Doubts
from retold.passages.corpus import Corpus
from retold.passages.families import gather_families
from retold.passages.matched_words import Matching, SideWords, words_of
from retold.passages.ordering import STAGE, Partitions, put_in_order
from retold.passages.paired import PairedSentences
from retold.passages.records import PASSAGE, shorter_side
from retold.readers.dates import any_dated
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace


@dataclass(frozen=True)
class Passages:
    """PASSAGE records, ordered by their documents' dates and ids, and by place."""

    job: Job
    corpus: Corpus
    matching: Matching
    partitions: Partitions
    parts: list[str]
    bounds: Int64s
    """Partition p lists the rows from `bounds[p]` to `bounds[p + 1]`."""
    pair_count: int
    boilerplate_count: int
    family_sizes: Int64s
    """For each family, the number of documents that hold it."""
    flagged: Records
    capped_shingles: int
    date_doubts: Doubts
    paired: PairedSentences
    model: str | None
    """The name of the model that matched by meaning, if one did."""
    searched: Records | None = None
    """If there are templates, the stretches that were left once those were cut out."""

    def __len__(self) -> int:
        return int(self.bounds[-1])

    @cached_property
    def documents(self) -> Int64s:
        """The documents that were compared, each once. Of an index, only those that were
        matched."""
        corpus, numbers = self.corpus, np.arange(self.corpus.templates.start)
        if corpus.index is None:
            return np.flatnonzero(corpus.as_input[numbers] == numbers)
        return np.flatnonzero(
            (numbers < corpus.inputs.stop) | (self.partitions.of_document[numbers] >= 0)
        )

    @cached_property
    def has_locators(self) -> bool:
        return self.corpus.has_locators or any(each.has_locators for each in self._stored())

    @cached_property
    def has_dates(self) -> bool:
        return self.corpus.has_dates or any_dated(self._stored())

    def _stored(self) -> Iterator[Document]:
        """The matched documents that come from an index."""
        corpus = self.corpus
        return map(
            corpus.document, self.documents[len(corpus.inputs) :].tolist() if corpus.index else []
        )

    def batches(self) -> Iterator[Records]:
        """Yields all passages in order, a partition at a time. No pair is split between batches."""
        return map(self._listed, range(len(self.parts)))

    def take(self, rows: Int64s) -> Records:
        """The PASSAGE records with these row numbers."""
        taken, partition = np.empty(len(rows), PASSAGE), self.bounds.searchsorted(rows, "right") - 1
        for each in sorted_distinct(partition).tolist():
            here = partition == each
            taken[here] = self._listed(each)[rows[here] - self.bounds[each]]
        return taken

    def words_of(self, rows: Records) -> dict[str, SideWords]:
        return words_of(self.corpus, rows, self.matching, self.paired)

    def searched_words(self) -> Spans:
        """The spans of tokens that were searched: each document, less any template text."""
        if self.searched is None:
            lengths = self.corpus.lengths
            return Spans(np.arange(len(lengths)), np.zeros_like(lengths), lengths)
        spans = Spans(
            *(self.searched[name].astype(np.int64) for name in ("document", "start", "end"))
        )
        return self.corpus.segments.in_tokens(spans) if self.matching == "char" else spans

    def best_rows(self, count: int) -> Int64s:
        """The numbers of the `count` rows that a view with limited space should show, best first.

        First comes each pair's longest, then the rest by length, and boilerplate last.
        """
        best = np.empty((4, 0), np.int64)
        for first, batch in zip(self.bounds, self.batches(), strict=False):
            words, firsts = shorter_side(batch), pair_bounds(batch)
            pair = np.arange(len(firsts) - 1).repeat(np.diff(firsts))
            is_further = np.ones(len(batch), np.bool_)
            is_further[np.lexsort((-words, batch["boilerplate"], pair))[firsts[:-1]]] = False
            # Sort keys, the last the most significant. Only the best so far are kept between
            # batches.
            keys = [first + np.arange(len(batch)), -words, is_further, batch["boilerplate"]]
            best = np.concatenate([best, keys], axis=1)
            best = best[:, np.lexsort(best)[:count]]
        rows: Int64s = best[0]
        return rows

    def _listed(self, partition: int) -> Records:
        """The passages whose side a is in the partition. As that is the earlier side, they come
        last."""
        rows = self.job.work[self.parts[partition]]["passages"]
        return rows[len(rows) - (self.bounds[partition + 1] - self.bounds[partition]) :]


def pair_bounds(passages: Records) -> Int64s:
    """For sorted passages, the bounds of pairs: pair p has rows `bounds[p]` to `bounds[p + 1]`."""
    pairs = passages["a"].astype(np.int64) << 32 | passages["b"]
    return np.flatnonzero(np.diff(pairs, prepend=-1, append=-2)[: len(pairs) + 1])


def gather(
    job: Job,
    corpus: Corpus,
    found: list[str],
    capped: int,
    matching: Matching,
    model: str | None = None,
) -> Passages:
    """Sorts the passages, finds their families, and labels boilerplate.

    `found` names the parts of searches, with their "passages" and "flagged" rows.
    """
    ordered = put_in_order(job, corpus, found)
    families = gather_families(job, ordered)
    sizes, partitions = families.sizes(), ordered.partitions
    is_boilerplate = boilerplate_labels(job, corpus, families, sizes, matching)

    def label(work: Workspace, partition: int) -> Contents:
        rows = work[ordered.parts[partition]]["passages"].copy()
        rows["family"] = families.of_passages(rows, partition)
        rows["boilerplate"] = is_boilerplate(rows, partition)
        listed = rows[len(rows) - partitions.owned(rows, partition)[0].sum() :]
        counts = len(listed), len(pair_bounds(listed)) - 1, listed["boilerplate"].sum()
        return {"passages": rows, "counts": np.array(counts)}

    parts = job.run(STAGE, "labelled", label, range(partitions.count), here=True)
    listed, pairs, boilerplate = np.array([job.work[name]["counts"] for name in parts]).T
    return Passages(
        job,
        corpus,
        matching,
        partitions,
        parts,
        bounds_of(listed),
        int(pairs.sum()),
        int(boilerplate.sum()),
        sizes,
        ordered.flagged,
        capped,
        ordered.doubts,
        _paired(job, corpus, found if model else []),
        model,
    )


def _paired(job: Job, corpus: Corpus, found: list[str]) -> PairedSentences:
    rows = concatenated([np.empty(0, PASSAGE), *(job.work[name]["paired"] for name in found)])
    if found:
        rows["b"] = corpus.as_input[rows["b"]]
    return PairedSentences(rows)
