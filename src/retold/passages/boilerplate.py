"""Labels the passages that are a wrapper around documents, such as a licence header."""

from collections.abc import Callable

import numpy as np

from retold.model.arrays import Flags, Int64s, Records
from retold.model.spans import NO_SPANS, Spans, covered_often, overlap, union
from retold.passages.corpus import Corpus
from retold.passages.families import Copies, Families
from retold.passages.matched_words import Matching, words_of
from retold.passages.ordering import STAGE
from retold.passages.records import shorter_side, sides_of
from retold.passages.similarity import batches_of
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

MANY_DOCUMENTS = 4
# A copy is at an edge if this share of the document's other text, at most, lies beyond it.
# In a long book that is many chapters, hence the limit in words: about one full licence.
_EDGE_SHARE = 0.1
_EDGE_WORDS = 4000
# A copy with next to nothing around it is a reprint of the whole document, and wraps nothing.
_LEAST_BODY_WORDS = 10
_LEAST_BODY_SHARE = 0.25
_MOST_COPIES = 0.75
# So many matched words that few documents have make a passage more than its template. Only runs of
# words count, as single ones match by chance.
_RARE_WORDS = 7
_RARE_SHARE = 0.03
_SHORTEST_RUN = 3


def boilerplate_labels(
    job: Job, corpus: Corpus, families: Families, sizes: Int64s, matching: Matching
) -> Callable[[Records, int], Flags]:
    """For a partition's passages: whether each frames its documents as a licence header does, and
    no more. `sizes` counts each family's documents."""
    wraps, ordered = _wrapping_families(corpus, families, sizes), families.ordered
    if not wraps.any():
        return lambda rows, _: np.zeros(len(rows), np.bool_)

    def count(work: Workspace, partition: int) -> Contents:
        rows = work[ordered.parts[partition]]["passages"]
        sides, owned = sides_of(rows), ordered.partitions.owned(rows, partition)
        in_wrapper = owned & wraps[families.of_passages(rows, partition)]
        near = overlap(sides, union(*sides.only(in_wrapper.ravel()))).reshape(2, -1).any(axis=0)
        rare = np.zeros(owned.shape, np.int64)
        rare[:, near] = _rare_words(corpus, rows[near], matching)
        return ordered.partitions.send_across("rare", rows, rare, partition)

    def labels(rows: Records, partition: int) -> Flags:
        rare = ordered.partitions.both_sides(job.work, parts, "rare", rows, partition).min(axis=0)
        least = np.maximum(_RARE_WORDS, _RARE_SHARE * shorter_side(rows))
        labelled: Flags = wraps[rows["family"]] & (rare < least)
        return labelled

    parts = job.run(STAGE, "rare", count, range(len(ordered.parts)), here=True)
    return labels


def _rare_words(corpus: Corpus, passages: Records, matching: Matching) -> Int64s:
    """By side and passage, how many of its matched words few documents have."""
    parts: list[tuple[Int64s, ...]] = [NO_SPANS]
    for batch in batches_of(passages):
        for side, words in words_of(corpus, passages[batch], matching).items():
            passage, starts, ends = words.matched_runs(passages[f"{side}_start"][batch])
            parts.append((passage + batch.start + len(passages) * (side == "b"), starts, ends))
    # The group of a run is its row in `sides_of`.
    runs = Spans(*map(np.concatenate, zip(*parts, strict=True)))
    runs = runs.only(runs.end - runs.start >= _SHORTEST_RUN)
    documents = sides_of(passages).group
    partners = np.roll(documents, len(passages))
    pairs, pair = np.unique(documents << 32 | partners, return_inverse=True)
    by_pair = union(pair[runs.group], runs.start, runs.end)
    common = covered_often(by_pair._replace(group=pairs[by_pair.group] >> 32), MANY_DOCUMENTS - 1)
    rare = runs.end - runs.start - overlap(runs._replace(group=documents[runs.group]), common)
    return np.bincount(runs.group, rare, len(documents)).astype(np.int64).reshape(2, -1)


def _wrapping_families(corpus: Corpus, families: Families, sizes: Int64s) -> Flags:
    def holds_for_most(condition: Callable[[Copies], Flags]) -> Flags:
        """By family, of its copies."""
        surplus = np.zeros(families.count)
        for copies in families.copies():
            np.add.at(surplus, copies.family, condition(copies) - _MOST_COPIES)
        return surplus >= 0

    def is_at_edge(copies: Copies) -> Flags:
        documents, before, ends = copies.spans
        body = corpus.lengths[documents] - (length := ends - before)
        wraps: Flags = body >= np.maximum(_LEAST_BODY_WORDS, _LEAST_BODY_SHARE * length)
        beyond = np.minimum(before, body - before)
        return wraps & (beyond <= np.minimum(_EDGE_SHARE * body, _EDGE_WORDS))

    def is_inside_wrapper(copies: Copies) -> Flags:
        spans = copies.spans
        return (
            2 * overlap(spans, union(*spans.only(wrapper[copies.family]))) > spans.end - spans.start
        )

    if not (wrapper := sizes >= MANY_DOCUMENTS).any():
        return wrapper
    wrapper &= holds_for_most(is_at_edge)
    # Rarer versions of a header, and stray parts of one, form small families of their own.
    return wrapper | holds_for_most(is_inside_wrapper)
