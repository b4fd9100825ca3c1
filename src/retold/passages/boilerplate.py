"""Labels boilerplate: passages that wrap many documents, as a licence header does.

A family is a *wrapper* if many documents have it, mostly near their start or end. A passage of such
a family is boilerplate unless it also matches text that few documents have.
"""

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
_MIN_BODY_WORDS = 10
_MIN_BODY_SHARE = 0.25
# A condition holds for a family if it holds for this share of the family's copies.
_MAJORITY = 0.75
# A passage is more than boilerplate if it matches this many words that few documents have, and this
# share of its length. Only runs of words count, since single ones match by chance.
_RARE_WORDS = 7
_RARE_SHARE = 0.03
_SHORTEST_RUN = 3


def boilerplate_labels(
    job: Job, corpus: Corpus, families: Families, sizes: Int64s, matching: Matching
) -> Callable[[Records, int], Flags]:
    """Returns a function that says which passages of a partition are boilerplate.

    That takes the partition's rows, with their families filled in, and its number. `sizes` has the
    number of documents in each family.
    """
    wraps, ordered = _wrapping_families(corpus, families, sizes), families.ordered
    if not wraps.any():
        return lambda rows, _: np.zeros(len(rows), np.bool_)

    def count(work: Workspace, partition: int) -> Contents:
        rows = work[ordered.parts[partition]]["passages"]
        sides, owned = sides_of(rows), ordered.partitions.owned(rows, partition)
        in_wrapper = owned & wraps[families.of_passages(rows, partition)]
        # Rare words are counted only for passages that overlap a wrapper's side in this partition.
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
    """For each side and passage, how many of its matched words few documents have."""
    parts: list[tuple[Int64s, ...]] = [NO_SPANS]
    for batch in batches_of(passages):
        for side, words in words_of(corpus, passages[batch], matching).items():
            passage, starts, ends = words.matched_runs(passages[f"{side}_start"][batch])
            parts.append((passage + batch.start + len(passages) * (side == "b"), starts, ends))
    # The group of a run is its row in `sides_of`.
    runs = Spans(*map(np.concatenate, zip(*parts, strict=True)))
    runs = runs.only(runs.end - runs.start >= _SHORTEST_RUN)
    documents = sides_of(passages).group
    # A word is common if its document shares it with enough others. The runs are first united for
    # each pair of documents, so that each other document counts once.
    partners = np.roll(documents, len(passages))
    pairs, pair = np.unique(documents << 32 | partners, return_inverse=True)
    by_pair = union(pair[runs.group], runs.start, runs.end)
    common = covered_often(by_pair._replace(group=pairs[by_pair.group] >> 32), MANY_DOCUMENTS - 1)
    rare = runs.end - runs.start - overlap(runs._replace(group=documents[runs.group]), common)
    return np.bincount(runs.group, rare, len(documents)).astype(np.int64).reshape(2, -1)


def _wrapping_families(corpus: Corpus, families: Families, sizes: Int64s) -> Flags:
    """For each family, whether it is a wrapper or lies mostly inside wrappers."""

    def holds_for_most(condition: Callable[[Copies], Flags]) -> Flags:
        """For each family, whether `condition` holds for most of its copies."""
        surplus = np.zeros(families.count)
        for copies in families.copies():
            np.add.at(surplus, copies.family, condition(copies) - _MAJORITY)
        return surplus >= 0

    def is_at_edge(copies: Copies) -> Flags:
        documents, before, ends = copies.spans
        body = corpus.lengths[documents] - (length := ends - before)
        wraps: Flags = body >= np.maximum(_MIN_BODY_WORDS, _MIN_BODY_SHARE * length)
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
