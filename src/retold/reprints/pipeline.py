"""Runs the stages that turn the aligner's passages into families of printings, with parents."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, concatenated
from retold.model.spans import Spans
from retold.passages.chronology import Doubts, doubts_about, rank_by_name, times_of
from retold.passages.corpus import Corpus
from retold.passages.table import Passages
from retold.reprints.evidence import CANDIDATE, Pairs, share_enough, weigh
from retold.reprints.families import STAGE, find_families
from retold.reprints.loss import count_unexplained, share_unexplained
from retold.reprints.parents import DESCENT, choose_parents
from retold.reprints.periods import Periods, periods_of
from retold.reprints.settings import TraceSettings
from retold.reprints.shortlist import MOST_CANDIDATES, shortlists
from retold.reprints.versions import Versions, count_words, read_versions
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

_BYTES_TO_SHORTLIST, _BYTES_TO_COMPARE = 60, 250 * MOST_CANDIDATES
"""The memory that each stage needs for a word of a task's printings."""
_LEAST_WORDS = 40_000


@dataclass(frozen=True)
class Printings:
    """All printings of a job: by family, the largest first, and then by date and id."""

    job: Job
    corpus: Corpus
    bounds: Int64s
    """Family f has the printings from `bounds[f]` to `bounds[f + 1]`."""
    spans: Spans
    """Each printing's document, and its range there in tokens."""
    periods: Periods
    date_doubts: Doubts
    word_counts: str
    """The name of the job's part that holds the table of `count_words`."""

    def __len__(self) -> int:
        return len(self.spans.group)

    def spans_of(self, rows: Int64s) -> Spans:
        return Spans(*(column[rows] for column in self.spans))

    def offsets(self, rows: Int64s) -> Spans:
        """Returns the spans of these printings in code points."""
        documents, starts, ends = self.spans_of(rows)
        first, last = (
            self.corpus.segments.offsets(Spans(documents, x, x + 1)) for x in (starts, ends - 1)
        )
        return Spans(documents, first[:, 0].astype(np.int64), last[:, 1].astype(np.int64))

    def versions(self, rows: Int64s) -> Versions:
        spans, counts = self.spans_of(rows), self.job.work[self.word_counts]["counts"]
        return read_versions(self.corpus.segments, spans, self.corpus.lengths[spans.group], counts)


class Trees(NamedTuple):
    printings: Printings
    candidates: Int64s
    """For each printing, a row of those that were weighed as its parent, padded with -1."""
    descent: Records
    """A `DESCENT` record for each printing."""


def trace_passages(passages: Passages, settings: TraceSettings) -> Trees:
    printings, job = _in_order(passages, settings), passages.job
    if not len(printings):
        return Trees(printings, np.empty((0, MOST_CANDIDATES), np.int64), np.empty(0, DESCENT))
    bounds, words = printings.bounds, printings.spans.end - printings.spans.start
    by_family = job.tasks(np.add.reduceat(words, bounds[:-1]), _BYTES_TO_SHORTLIST, _LEAST_WORDS)
    listed = job.run(STAGE, "shortlists", partial(_shortlist, printings), by_family, here=True)
    others = np.concatenate([job.work[name]["others"] for name in listed])

    # Comparing spreads a large family over several tasks. Its candidates are then shuffled back to
    # the one task that has the whole family.
    task_bounds = bounds[[*(families.start for families in by_family), -1]]
    compare = partial(_compare, printings, others, task_bounds)
    weighed = job.run(
        STAGE, "candidates", compare, job.tasks(words, _BYTES_TO_COMPARE, _LEAST_WORDS), here=True
    )
    unexplained = share_unexplained(np.sum([job.work[name]["unexplained"] for name in weighed], 0))

    def choose(work: Workspace, task: int) -> Contents:
        rows = np.arange(*task_bounds[task : task + 2])
        candidates = shuffle.received(work, weighed, "candidates", task).copy()
        candidates["child"] -= rows[0]
        candidates["parent"] -= rows[0]
        descent = choose_parents(candidates, printings.periods.of(rows), unexplained)
        for name in ("parent", "runner_up"):
            descent[name][descent[name] >= 0] += rows[0]
        return {"descent": descent}

    chosen = job.run(STAGE, "parents", choose, range(len(by_family)), here=True)
    return Trees(printings, others, concatenated([job.work[name]["descent"] for name in chosen]))


def _in_order(passages: Passages, settings: TraceSettings) -> Printings:
    """Finds the printings and their families, dates them, and sorts them as `Printings` says."""
    job, corpus, field = passages.job, passages.corpus, settings.date_field
    spans, label = find_families(passages, settings.min_words)
    documents, place = np.unique(spans.group, return_inverse=True)
    times, by_name = times_of(corpus, documents, field), rank_by_name(corpus, documents)
    periods = periods_of(corpus, documents, times, field).of(place)
    by_date = np.lexsort((spans.end, spans.start, by_name[place], periods.end, periods.start))
    _, first, family, sizes = np.unique(
        label[by_date], return_index=True, return_inverse=True, return_counts=True
    )
    # Renumbers the families by size, and those of one size by their earliest printing.
    ranked = np.lexsort((first, -sizes))
    family = np.argsort(ranked)[family]
    order = by_date[np.argsort(family, kind="stable")]
    # The documents of each two printings that follow each other in a family.
    neighbours = np.array([place[order][:-1], place[order][1:]])[:, np.diff(np.sort(family)) == 0]
    return Printings(
        job,
        corpus,
        bounds_of(sizes[ranked]),
        Spans(*(column[order] for column in spans)),
        periods.of(order),
        doubts_about(corpus, documents, times, neighbours, field),
        job.put("word-counts", {"counts": count_words(corpus.segments, corpus.lengths)}),
    )


def _shortlist(printings: Printings, _: Workspace, families: range) -> Contents:
    """The task that lists the candidate parents in some families."""
    found = []
    for first, stop in pairwise(printings.bounds[families.start : families.stop + 1].tolist()):
        rows = np.arange(first, stop)
        candidates = shortlists(
            printings.corpus.segments, printings.spans_of(rows), printings.periods.of(rows)
        )
        found.append(np.where(candidates < 0, -1, candidates + first).astype(np.int32))
    return {"others": np.concatenate(found)}


def _compare(
    printings: Printings, others: Int64s, task_bounds: Int64s, _: Workspace, children: range
) -> Contents:
    """The task that weighs some children's candidates, and drops those that share too little."""
    rows, pairs = pairs_of(printings, others, children)
    candidates = weigh(printings.versions(rows), pairs) if len(rows) else np.empty(0, CANDIDATE)
    candidates["child"], candidates["parent"] = rows[pairs.child], rows[pairs.parent]
    spans = printings.spans_of(rows)
    words = spans.end - spans.start
    kept = candidates[share_enough(candidates["shared"], words[pairs.child], words[pairs.parent])]
    return {
        **shuffle.in_order("candidates", kept, kept["child"].searchsorted(task_bounds)),
        "unexplained": count_unexplained(kept, printings.periods),
    }


def pairs_of(printings: Printings, others: Int64s, children: range) -> tuple[Int64s, Pairs]:
    """Returns the printings to read for weighing some children's candidates, and the pairs.

    The pairs are indices into those printings.
    """
    candidates, ends = others[children.start : children.stop], printings.periods.end
    child, parent = (
        np.nonzero(candidates >= 0)[0] + children.start,
        candidates[candidates >= 0].astype(np.int64),
    )
    order = np.lexsort((parent, ends[parent], child))
    child, parent, rows = child[order], parent[order], np.union1d(child, parent)
    return rows, Pairs(rows.searchsorted(child), rows.searchsorted(parent), ends[parent])
