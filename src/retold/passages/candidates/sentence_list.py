"""Lists the sentences of a scope with their rough vectors, in one part for each block.

Sentences are numbered in the order of their stretches' ranks, so the higher of two is on side a,
and nothing depends on the order of the inputs.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from retold.meaning.model import Model
from retold.meaning.sentences import SENTENCE, sentences_of, texts_of
from retold.meaning.vectors import Rough, quantised
from retold.model.arrays import Int64s, Records, bounds_of, concatenated, concatenated_ranges
from retold.model.spans import Spans
from retold.passages.layout import Layout, ranges_between
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.segment import IndexedSegment

WORDS_READ_WHOLE = 120_000
"""Up to this many words, the model embeds every sentence: it would reach nearly all anyway."""


class Directory(NamedTuple):
    """Maps between the numbers of sentences and the stretches that hold them."""

    first: Int64s
    """For each stretch, the number of its first sentence."""
    size: Int64s
    """For each stretch, how many sentences it has."""
    row: Int64s
    """For each stretch, the row of its first sentence in its block's part."""
    by_rank: Int64s
    bounds: Int64s
    """Stretch `by_rank[r]` has the sentences from `bounds[r]` to `bounds[r + 1]`."""

    def stretch_of(self, numbers: Int64s) -> Int64s:
        return self.by_rank[self.bounds.searchsorted(numbers, "right") - 1]

    def numbers_in(self, stretches: Int64s) -> Int64s:
        return concatenated_ranges(self.first[stretches], self.size[stretches])


@dataclass(frozen=True)
class SentenceList:
    layout: Layout
    parts: list[str]
    directory_part: str

    def directory(self, work: Workspace) -> Directory:
        return Directory(*map(work[self.directory_part].__getitem__, Directory._fields))

    def of_block(self, work: Workspace, block: int) -> tuple[Int64s, Int64s]:
        """For each row of a block's part, the sentence's stretch and the sentence's number."""
        stretches = np.arange(*self.layout.table(work).blocks[block : block + 2])
        directory = self.directory(work)
        return stretches.repeat(directory.size[stretches]), directory.numbers_in(stretches)

    def take(self, work: Workspace, column: str, numbers: Int64s) -> Records:
        """The rows of the column "sentences" or "vectors" for the sentences with these numbers."""
        directory = self.directory(work)
        stretch = directory.stretch_of(numbers)
        rows = numbers - directory.first[stretch] + directory.row[stretch]
        block = self.layout.table(work).stretches["block"][stretch]
        empty = work[self.parts[0]].rows(column, 0, 0)
        taken = np.empty((len(numbers), *empty.shape[1:]), empty.dtype)
        for each in np.unique(block).tolist():
            taken[block == each] = work[self.parts[each]].take(column, rows[block == each])
        return taken


def list_sentences(
    job: Job, layout: Layout, model: Model, is_exact: bool, is_indexed: bool
) -> SentenceList:
    """Cuts the stretches into sentences, and gives each a vector.

    If `is_exact`, the vectors are the model's own. If `is_indexed`, the references are in an index,
    which has their sentences and vectors already.
    """
    table = layout.table(job.work)
    has_few_queries = bool(
        np.diff(table.bounds)[table.stretches["is_query"]].sum() <= WORDS_READ_WHOLE
    )
    stage = partial(_sentences_in, layout, model, is_exact, is_indexed, has_few_queries)
    parts = job.run("Reading sentences", "sentences", stage, ranges_between(table.blocks))
    counts = [job.work[name]["counts"] for name in parts]
    count, row = (
        np.concatenate(counts),
        np.concatenate([bounds_of(of_block)[:-1] for of_block in counts]),
    )
    by_rank = np.argsort(table.stretches["rank"])
    bounds, first = bounds_of(count[by_rank]), np.empty_like(count)
    first[by_rank] = bounds[:-1]
    return SentenceList(
        layout, parts, job.put("directory", Directory(first, count, row, by_rank, bounds)._asdict())
    )


def _sentences_in(
    layout: Layout,
    model: Model,
    is_exact: bool,
    is_indexed: bool,
    has_few_queries: bool,
    work: Workspace,
    block: range,
) -> Contents:
    """The sentences of one block, their vectors, and how many each stretch has."""
    stretches, segments = layout.table(work).stretches[block.start : block.stop], layout.segments
    vectors: Rough
    if is_indexed and not stretches["is_query"][0]:
        member = int(segments.member_of(stretches["document"][:1])[0])
        numbers = segments.members[member].numbers_at(
            stretches["document"] - segments.bounds[member]
        )
        stored = cast("IndexedSegment", segments.members[member].segment).sentences
        counts = np.diff(stored.bounds)[numbers]
        rows = concatenated_ranges(stored.bounds[numbers], counts)
        return {
            "counts": counts,
            "sentences": stored.records.view(SENTENCE)[rows],
            "vectors": stored.vectors[rows],
        }
    spans = Spans(*(stretches[name].astype(np.int64) for name in ("document", "start", "end")))
    offsets = np.split(segments.offsets(spans), np.cumsum(spans.end - spans.start)[:-1])
    lists, texts = [], list[str]()
    for document, start, token_offsets in zip(
        spans.group.tolist(), spans.start.tolist(), offsets, strict=True
    ):
        text = segments.document(document).text[:]
        lists.append(sentences := sentences_of(text, token_offsets))
        texts += texts_of(text, sentences)
        sentences["first"] += start
        sentences["stop"] += start
    counts = np.array(list(map(len, lists)), np.int64)
    if is_exact:
        vectors = quantised(model.vectors(texts))
    else:
        sharpen = has_few_queries and bool(stretches["is_query"].all())
        vectors = model.rough_vectors(texts, bounds_of(counts), sharpen)
    return {"counts": counts, "sentences": concatenated(lists), "vectors": vectors}
