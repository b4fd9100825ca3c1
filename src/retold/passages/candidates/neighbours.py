"""Finds the seeds of matching by meaning: pairs of sentences whose rough vectors are close.

The sentences that may be found, the *targets*, are partitioned into *cells*, and each query
searches some of the cells. In a large corpus a cell is a cluster and a query searches the closest
few, as in an inverted-file (IVF) index. Its cost then stays about the same however many sentences
there are.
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
MAX_COMPARISONS = 2 * 10**9
"""Up to this many pairs of sentences, every query is compared with every target."""
_SENTENCES_PER_CELL, _SAMPLED_PER_CELL = 1500, 40
SURE_SCORE = 0.2
"""Fewer than one sentence in ten has a seed with this score by chance."""
_SEEDS_PER_SENTENCE = 3
_NEARLY_AS_GOOD = 0.85
_CHANCE, _SUPPORT_WEIGHT = 0.1, 0.7
# For `_support`: how many sentences side b may move while side a moves by one, each with the
# penalty on its cosine.
_STEPS = {0: 0.1, 1: 0.0, 2: 0.05}
_QUERIES_AT_ONCE = 200


@dataclass(frozen=True)
class _Cells:
    """How the targets are partitioned."""

    sentences: SentenceList
    count: int
    centres: str | None
    """The part with the clusters' centres. Without one, a cell is a group of stretches, or a block
    if there are no groups."""
    by_group: bool

    def queries_and_targets(
        self, work: Workspace, block: int
    ) -> tuple[Numbered, Records, Flags, Flags]:
        """A block's sentences, the stretch of each, which are queries, and which are targets."""
        layout, part = self.sentences.layout, work[self.sentences.parts[block]]
        stretch, numbers = self.sentences.of_block(work, block)
        stretches, sought = layout.table(work).stretches.take(stretch), is_sought(part["sentences"])
        is_query, is_target = (
            (stretches["is_query"], ~stretches["is_query"]) if layout.across else (True, True)
        )
        return (
            Numbered(part["vectors"], numbers, stretches["series"].copy()),
            stretches,
            sought & is_query,
            sought & is_target,
        )

    def of(self, work: Workspace, vectors: Rough, stretches: Records, count: int) -> Int64s:
        """For each sentence, a row of up to `count` cells, the closest first. -1 stands for
        none."""
        if self.centres:
            return closest_centres(vectors, work[self.centres]["centres"], count)
        return stretches["group" if self.by_group else "block"].astype(np.int64)[:, None]


def find_neighbours(job: Job, sentences: SentenceList, is_exact: bool) -> list[str]:
    """Finds the seeds, and returns the parts that send them to the batch of their side a.

    The seeds are SENTENCE_SEED records. `is_exact` says that the vectors are the model's own.
    """
    cells, blocks = _cells(job, sentences), range(len(sentences.parts))
    senders = job.run(STAGE, "partitioned-sentences", partial(_send_to_cells, cells), blocks)
    sizes = shuffle.row_counts(job.work, senders, "numbers")
    width = job.work[sentences.parts[0]].rows("vectors", 0, 0).shape[1]
    cell_ranges = job.tasks(sizes, 4 * width, 20_000)
    gathered = job.run(STAGE, "cells", partial(_gather, cells, senders), cell_ranges)
    return job.run(
        STAGE,
        "neighbours",
        partial(_seeds, cells, list(zip(cell_ranges, gathered, strict=True)), is_exact),
        blocks,
    )


def _cells(job: Job, sentences: SentenceList) -> _Cells:
    """Chooses the cells. The targets are clustered only if comparing all pairs would cost too
    much."""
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
    if queries * targets <= MAX_COMPARISONS or targets <= NEIGHBOURS * _SENTENCES_PER_CELL:
        return cells
    sample = []
    for block in range(cells.count):
        numbered, _, _, is_target = cells.queries_and_targets(job.work, block)
        sample.append(
            numbered.vectors[
                is_target & (numbered.numbers % (_SENTENCES_PER_CELL // _SAMPLED_PER_CELL) == 0)
            ]
        )
    if not sum(map(len, sample)):
        return cells
    centres = centres_of(np.concatenate(sample), targets // _SENTENCES_PER_CELL)
    return _Cells(sentences, len(centres), job.put("centres", {"centres": centres}), False)


def _send_to_cells(cells: _Cells, work: Workspace, block: int) -> Contents:
    """Sends each target of a block to its cell, as a row of its number, series and cell."""
    numbered, stretches, _, is_target = cells.queries_and_targets(work, block)
    cell = cells.of(work, numbered.vectors[is_target], stretches[is_target], 1)[:, 0].clip(0)
    rows = np.column_stack([numbered.numbers[is_target], numbered.series[is_target], cell])
    return shuffle.sent("numbers", rows, cell, cells.count)


def _gather(cells: _Cells, senders: list[str], work: Workspace, cell_range: range) -> Contents:
    """Collects the targets of a range of cells, with their vectors, sorted by cell."""
    rows = np.concatenate(shuffle.received_by_sender(work, senders, "numbers", cell_range))
    numbers, series, cell = rows[np.argsort(rows[:, 2], kind="stable")].T.copy()
    return {
        "vectors": cells.sentences.take(work, "vectors", numbers),
        "numbers": numbers,
        "series": series.astype(np.int32),
        "bounds": bounds_of(np.bincount(cell - cell_range.start, minlength=len(cell_range))),
    }


def _seeds(
    cells: _Cells, gathered: list[tuple[range, str]], is_exact: bool, work: Workspace, block: int
) -> Contents:
    """Finds the nearest targets of one block's queries, and sends the best pairs on as seeds."""
    numbered, stretches, is_query, _ = cells.queries_and_targets(work, block)
    queries, table = numbered.take(np.flatnonzero(is_query)), cells.sentences.layout.table(work)
    nearest, probes = (
        Nearest(queries),
        cells.of(work, queries.vectors, stretches[is_query], NEIGHBOURS),
    )
    # Invert `probes`: cell c has the entries `order[edges[c] : edges[c + 1]]` of the flattened
    # array, and dividing those by its width gives the queries.
    order = np.argsort(probes.ravel(), kind="stable")
    edges = probes.ravel()[order].searchsorted(np.arange(cells.count + 1))
    for cell_range, name in gathered if len(probes) else ():
        part = work[name]
        for cell, in_cell in zip(cell_range, ranges_between(part["bounds"]), strict=True):
            rows = (
                order[edges[cell] : edges[cell + 1]] // probes.shape[1]
                if cells.centres or cells.by_group
                else None
            )
            if in_cell and (rows is None or len(rows)):
                nearest.offer(
                    Numbered(
                        *(part.rows(n, in_cell.start, in_cell.stop) for n in Numbered._fields)
                    ),
                    rows,
                )

    found, cosines = nearest.found()
    seeds = [np.empty(0, SENTENCE_SEED)]
    for first in range(0, len(found), _QUERIES_AT_ONCE):
        batch_rows = slice(first, first + _QUERIES_AT_ONCE)
        a, b, scores = queries.numbers[batch_rows], found[batch_rows], cosines[batch_rows]
        # Rough cosines are unreliable. So a pair scores its margin over the query's last neighbour,
        # plus the support of the sentences around it.
        if not is_exact:
            scores = (
                scores - scores[:, -1:] + _SUPPORT_WEIGHT * _support(cells.sentences, work, a, b)
            )
        seeds.append(_best_seeds(a, b, scores))
    chosen = concatenated(seeds)
    batch = table.stretches["batch"][cells.sentences.directory(work).stretch_of(chosen["a"])]
    return shuffle.sent("seeds", chosen, batch, len(table.batches) - 1)


def _support(sentences: SentenceList, work: Workspace, a: Int64s, b: Int64s) -> Floats:
    """How alike the sentences before and after each pair are. A chance likeness has no support."""
    directory = sentences.directory(work)

    def moved(numbers: Int64s, step: int) -> Floats:
        """The vectors of the sentences `step` further on, or zeros past the end of a stretch."""
        stretch = directory.stretch_of(numbers.clip(0).ravel())
        place = numbers.ravel() + step - directory.first[stretch]
        inside = (place >= 0) & (place < directory.size[stretch])
        vectors = (
            sentences.take(work, "vectors", directory.first[stretch] + place * inside)
            * inside[:, None]
        )
        return vectors.reshape(*numbers.shape, -1).astype(np.float32)

    support = np.zeros(b.shape)
    for direction in (-1, 1):
        beside = moved(a, direction)[:, :, None]
        cosines = [
            (moved(b, direction * step) @ beside)[..., 0] / SCALE**2 - penalty
            for step, penalty in _STEPS.items()
        ]
        support += np.maximum(np.max(cosines, axis=0) - _CHANCE, 0)
    return support


def _best_seeds(a: Int64s, b: Int64s, scores: Floats) -> Records:
    """The SENTENCE_SEED records of each query's best few neighbours.

    More are kept where many are about as good, as with copies. Side a gets the higher number.
    """
    scores = np.where(b >= 0, scores, -np.inf)
    order = np.argsort(-scores, axis=1, kind="stable")
    b, scores = np.take_along_axis(b, order, 1), np.take_along_axis(scores, order, 1)
    kept = (b >= 0) & (
        (np.arange(b.shape[1]) < _SEEDS_PER_SENTENCE)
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
