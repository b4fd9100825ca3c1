"""Pairs sentences whose rough vectors are close. These are the seeds of matching by meaning.

The sentences that may be found are dealt into *cells*, and each query looks into some of them. In a
large corpus a cell is a cluster, and a query takes the closest few (an inverted file), so its cost
stays about the same however many sentences there are.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.meaning.sentences import is_sought
from retold.meaning.vectors import (
    NEIGHBOURS,
    SCALE,
    Nearest,
    Numbered,
    Rough,
    centres_of,
    closest_centres,
)
from retold.model.arrays import Flags, Floats, Int64s, Records, bounds_of, concatenated
from retold.passages.candidates.sentence_list import SentenceList
from retold.passages.layout import ranges_between
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

SENTENCE_SEED = np.dtype([("a", "i8"), ("b", "i8"), ("score", "f4")])
STAGE = "Comparing sentences"
MOST_COMPARISONS = 2 * 10**9
"""Up to this many, every query meets every sentence."""
_SENTENCES_A_CELL, _SAMPLED_A_CELL = 1500, 40
SURE_SCORE = 0.2
"""Fewer than one sentence in ten has so good a seed by chance."""
_SEEDS_A_SENTENCE = 3
_NEARLY_AS_GOOD = 0.85
_CHANCE, _SUPPORT_WEIGHT = 0.1, 0.7
# By how many sentences side b moves on while side a moves on by one, and what each counts less.
_STEPS = {0: 0.1, 1: 0.0, 2: 0.05}
_QUERIES_AT_ONCE = 200


@dataclass(frozen=True)
class _Cells:
    sentences: SentenceList
    count: int
    centres: str | None
    """The part that has them. Otherwise a cell is a group, or a block if there are no groups."""
    by_group: bool

    def queries_and_targets(
        self, work: Workspace, block: int
    ) -> tuple[Numbered, Records, Flags, Flags]:
        """Its sentences, their stretches, and which of them have either role."""
        layout, part = self.sentences.layout, work[self.sentences.parts[block]]
        stretch, numbers = self.sentences.of_block(work, block)
        stretches, sought = layout.table(work).stretches.take(stretch), is_sought(part["sentences"])
        asks, answers = (
            (stretches["is_query"], ~stretches["is_query"]) if layout.across else (True, True)
        )
        return (
            Numbered(part["vectors"], numbers, stretches["series"].copy()),
            stretches,
            sought & asks,
            sought & answers,
        )

    def of(self, work: Workspace, vectors: Rough, stretches: Records, count: int) -> Int64s:
        """By sentence, up to `count` cells, or -1."""
        if self.centres:
            return closest_centres(vectors, work[self.centres]["centres"], count)
        return stretches["group" if self.by_group else "block"].astype(np.int64)[:, None]


def find_neighbours(job: Job, sentences: SentenceList, is_exact: bool) -> list[str]:
    """Each part has SENTENCE_SEED records, by the batch of side a."""
    cells, blocks = _cells(job, sentences), range(len(sentences.parts))
    dealt = job.run(STAGE, "dealt-sentences", partial(_deal, cells), blocks)
    sizes = shuffle.row_counts(job.work, dealt, "numbers")
    width = job.work[sentences.parts[0]].rows("vectors", 0, 0).shape[1]
    shares = job.tasks(sizes, 4 * width, 20_000)
    gathered = job.run(STAGE, "cells", partial(_gather, cells, dealt), shares)
    return job.run(
        STAGE,
        "neighbours",
        partial(_seeds, cells, list(zip(shares, gathered, strict=True)), is_exact),
        blocks,
    )


def _cells(job: Job, sentences: SentenceList) -> _Cells:
    stretches, count = (
        sentences.layout.table(job.work).stretches,
        sentences.directory(job.work).size,
    )
    if groups := int(stretches["group"].max()):
        return _Cells(sentences, groups + 1, None, True)
    queries = targets = int(count.sum())
    if sentences.layout.across:
        queries, targets = (
            int(count[stretches["is_query"]].sum()),
            int(count[~stretches["is_query"]].sum()),
        )
    cells = _Cells(sentences, len(sentences.parts), None, False)
    if queries * targets <= MOST_COMPARISONS or targets <= NEIGHBOURS * _SENTENCES_A_CELL:
        return cells
    sample = []
    for block in range(cells.count):
        own, _, _, answers = cells.queries_and_targets(job.work, block)
        sample.append(
            own.vectors[answers & (own.numbers % (_SENTENCES_A_CELL // _SAMPLED_A_CELL) == 0)]
        )
    if not sum(map(len, sample)):
        return cells
    centres = centres_of(np.concatenate(sample), targets // _SENTENCES_A_CELL)
    return _Cells(sentences, len(centres), job.put("centres", {"centres": centres}), False)


def _deal(cells: _Cells, work: Workspace, block: int) -> Contents:
    own, stretches, _, answers = cells.queries_and_targets(work, block)
    cell = cells.of(work, own.vectors[answers], stretches[answers], 1)[:, 0].clip(0)
    rows = np.column_stack([own.numbers[answers], own.series[answers], cell])
    return shuffle.sent("numbers", rows, cell, cells.count)


def _gather(cells: _Cells, dealt: list[str], work: Workspace, share: range) -> Contents:
    rows = np.concatenate(shuffle.received_apart(work, dealt, "numbers", share))
    numbers, series, cell = rows[np.argsort(rows[:, 2], kind="stable")].T.copy()
    return {
        "vectors": cells.sentences.take(work, "vectors", numbers),
        "numbers": numbers,
        "series": series.astype(np.int32),
        "bounds": bounds_of(np.bincount(cell - share.start, minlength=len(share))),
    }


def _seeds(
    cells: _Cells, gathered: list[tuple[range, str]], is_exact: bool, work: Workspace, block: int
) -> Contents:
    own, stretches, asks, _ = cells.queries_and_targets(work, block)
    queries, table = own.take(np.flatnonzero(asks)), cells.sentences.layout.table(work)
    nearest, probes = Nearest(queries), cells.of(work, queries.vectors, stretches[asks], NEIGHBOURS)
    order = np.argsort(probes.ravel(), kind="stable")
    edges = probes.ravel()[order].searchsorted(np.arange(cells.count + 1))
    for share, name in gathered if len(probes) else ():
        part = work[name]
        for cell, held in zip(share, ranges_between(part["bounds"]), strict=True):
            rows = (
                order[edges[cell] : edges[cell + 1]] // probes.shape[1]
                if cells.centres or cells.by_group
                else None
            )
            if held and (rows is None or len(rows)):
                nearest.offer(
                    Numbered(*(part.rows(n, held.start, held.stop) for n in Numbered._fields)), rows
                )

    found, cosines = nearest.found()
    seeds = [np.empty(0, SENTENCE_SEED)]
    for first in range(0, len(found), _QUERIES_AT_ONCE):
        some = slice(first, first + _QUERIES_AT_ONCE)
        a, b, scores = queries.numbers[some], found[some], cosines[some]
        if not is_exact:
            scores = (
                scores - scores[:, -1:] + _SUPPORT_WEIGHT * _support(cells.sentences, work, a, b)
            )
        seeds.append(_best(a, b, scores))
    chosen = concatenated(seeds)
    batch = table.stretches["batch"][cells.sentences.directory(work).stretch_of(chosen["a"])]
    return shuffle.sent("seeds", chosen, batch, len(table.batches) - 1)


def _support(sentences: SentenceList, work: Workspace, a: Int64s, b: Int64s) -> Floats:
    """How alike the sentences before and after each pair are. A chance likeness stands alone."""
    directory = sentences.directory(work)

    def moved(numbers: Int64s, step: int) -> Floats:
        """Zeros past the end of a stretch."""
        stretch = directory.stretch_of(numbers.clip(0).ravel())
        place = numbers.ravel() + step - directory.first[stretch]
        inside = (place >= 0) & (place < directory.size[stretch])
        vectors = (
            sentences.take(work, "vectors", directory.first[stretch] + place * inside)
            * inside[:, None]
        )
        return vectors.reshape(*numbers.shape, -1).astype(np.float32)

    support = np.zeros(b.shape)
    for way in (-1, 1):
        beside = moved(a, way)[:, :, None]
        cosines = [
            (moved(b, way * step) @ beside)[..., 0] / SCALE**2 - less
            for step, less in _STEPS.items()
        ]
        support += np.maximum(np.max(cosines, axis=0) - _CHANCE, 0)
    return support


def _best(a: Int64s, b: Int64s, scores: Floats) -> Records:
    """A few for each sentence, and more where many are about as good, as with copies."""
    scores = np.where(b >= 0, scores, -np.inf)
    order = np.argsort(-scores, axis=1, kind="stable")
    b, scores = np.take_along_axis(b, order, 1), np.take_along_axis(scores, order, 1)
    kept = (b >= 0) & (
        (np.arange(b.shape[1]) < _SEEDS_A_SENTENCE)
        | (scores >= np.maximum(_NEARLY_AS_GOOD * scores[:, :1], SURE_SCORE))
    )
    a = np.broadcast_to(a[:, None], b.shape)
    seeds = np.empty(int(kept.sum()), SENTENCE_SEED)
    seeds["a"], seeds["b"], seeds["score"] = (
        np.maximum(a, b)[kept],
        np.minimum(a, b)[kept],
        scores[kept],
    )
    return seeds
