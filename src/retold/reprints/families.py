"""Gathers printings into families, each of which is one text.

Printings that share most of both are one group. A group of extracts then joins the one longer group
that holds most of it, so that nothing short can tie two articles together. A brief quotation is a
text of its own: its place inside a long printing is a further printing.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Records, sorted_distinct
from retold.model.spans import NO_SPANS, Spans, union, united
from retold.passages.records import sides_of
from retold.passages.table import Passages
from retold.reprints.chains import (
    LEAST_TEXT_TO_QUOTATION,
    LONGEST_QUOTATION,
    LOW_HALF,
    chains_of,
    chains_within,
    is_quoted,
    printing_at,
    printings_of,
)
from retold.reprints.edges import widened
from retold.reprints.formulas import are_reprints
from retold.reprints.printings import printings_among
from retold.reprints.settings import SHORTEST_PASSAGE
from retold.runtime.components import components, flatten, link
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

STAGE = "Tracing"
_MOST_OF_BOTH, _MOST_OF_AN_EXTRACT = 0.6, 0.5
_MOST_COVER_PER_WORD = 1.5
"""A chain covers its gaps too, but at most this many words for each that matches.

Otherwise scattered formulas could cover an article.
"""
_LONGEST_GAP = 50
"""The most words between two pieces of one printing."""
_LONGEST_COPY = 1.5
"""One copy is at most this many times as long as the longest piece in its family."""


class _Links(NamedTuple):
    """A batch of chains. `printing` and `shares` have a row for sides a and one for sides b."""

    printing: Int64s
    shares: Floats
    """How much of the printing the chain covers."""
    words: Int32s
    """How many words of each chain match."""


def find_families(passages: Passages, asked_words: int | None) -> tuple[Spans, Int64s]:
    """Returns the printings as spans of tokens, and for each a label that its family shares.

    If the user has asked for passages of some length, all count. Otherwise formulas do not.
    """
    min_words, searched = asked_words or SHORTEST_PASSAGE, passages.searched_words()
    job, partitions = passages.job, range(passages.partitions.count)
    segments = passages.corpus.segments

    def find(known: Spans | None, work: Workspace, partition: int) -> Contents:
        rows = work[passages.parts[partition]]["passages"]
        chains = (
            chains_within(rows, min_words, known, segments) if known else chains_of(rows, min_words)
        )
        owned = passages.partitions.owned(chains, partition)
        printings = printings_among(chains, owned, by_page=known is None)
        return {"printings": np.array(printings)}

    def chain(work: Workspace, partition: int) -> Contents:
        rows = work[passages.parts[partition]]["passages"]
        listed = rows[passages.partitions.owned(rows, partition)[0]]
        return {"chains": chains_within(listed, min_words, whole, segments)}

    # The second round divides a page where the first has divided the pages that it matches.
    whole = NO_SPANS
    for is_second in (False, True):
        stage = partial(find, whole if is_second else None)
        parts = job.run(STAGE, "printings", stage, partitions, here=True)
        found = np.concatenate([job.work[name]["printings"] for name in parts], axis=1)
        # Sorted by document, and then by start.
        whole = Spans(*found[:, np.lexsort(found[1::-1])])
    parts = job.run(STAGE, "chains", chain, partitions, here=True)

    quoted = united([NO_SPANS, *(_quoted(job.work[name]["chains"], whole) for name in parts)])
    printings = Spans(*map(np.concatenate, zip(whole, quoted, strict=True)))
    lengths = printings.end - printings.start

    def links() -> Iterator[_Links]:
        for chains in (job.work[name]["chains"] for name in parts):
            printing = printings_of(chains, whole)
            # A side that the other only quotes belongs to a further printing, numbered after the
            # whole ones.
            printing = np.where(
                is_quoted(printing, whole),
                len(whole.group) + printings_of(chains, quoted),
                printing,
            )
            sides, words = sides_of(chains), chains["words"]
            covered = np.minimum(
                (sides.end - sides.start).reshape(2, -1), _MOST_COVER_PER_WORD * words
            )
            yield _Links(printing, covered / lengths[printing], words)

    group, matched = _groups(links(), len(lengths))
    family = _merge_inseparable_quotations(_families(links(), group, lengths), printings, whole)
    printings, family, matched = _merge_pieces(printings, family, matched)
    if asked_words is None:
        is_reprint = are_reprints(printings, family, matched, searched, segments)
        printings, family = printings.only(is_reprint), family[is_reprint]
    is_shared = np.bincount(family)[family] > 1
    printings, family = printings.only(is_shared), family[is_shared]
    return widened(printings, family, searched, segments), family


def _merge_inseparable_quotations(family: Int64s, printings: Spans, whole: Spans) -> Int64s:
    """Merges a family of quotations into the family that it quotes, if it never occurs alone.

    Returns the new labels. `printings` starts with the `whole` ones, and the others lie inside
    those.
    """
    count, rows = len(family), np.arange(len(family))
    around = printing_at(whole, printings.group, (printings.start + printings.end) // 2)
    # The whole printing around each one, and its two neighbours.
    near = np.clip(around + np.array([[-1], [0], [1]]), 0, len(whole.group) - 1)
    gaps = np.maximum(whole.start[near] - printings.end, printings.start - whole.end[near])
    touches = (whole.group[near] == printings.group) & (gaps <= _LONGEST_GAP)
    # The distinct pairs of a printing and a family that it touches, packed into one integer. Then,
    # for each pair of families, how many printings of the first touch the second.
    touching = sorted_distinct((rows << 32 | family[near])[touches])
    pairs, counts = np.unique(
        family[touching >> 32] << 32 | touching & LOW_HALF, return_counts=True
    )
    quoting = (family << 32 | family[around])[len(whole.group) :]
    # Keeps the pairs where all of them do, and one lies inside the second as a quotation.
    pairs = pairs[(counts == np.bincount(family)[pairs >> 32]) & np.isin(pairs, quoting)]
    parts, first = np.unique(pairs >> 32, return_index=True)
    return components(parts, pairs[first] & LOW_HALF, count)[family]


def _merge_pieces(
    printings: Spans, family: Int64s, matched: Int64s
) -> tuple[Spans, Int64s, Int64s]:
    """Merges the printings of one family on one page, which are usually pieces of one copy.

    They stay apart if together they are too long for one copy. So do brief formulas that lie far
    apart, or the other text between them would become a printing. A printing's `matched` words
    are those of its best piece, so that formulas do not add up.
    """
    order = np.lexsort((printings.start, printings.group, family))
    documents, starts, ends, family = (column[order] for column in (*printings, family))
    longest = np.zeros(family.max(initial=0) + 1, np.int64)
    np.maximum.at(longest, family, ends - starts)
    is_new = np.diff(family << 32 | documents, prepend=-1) != 0
    page = np.cumsum(is_new) - 1
    covered = union(page, starts, ends)
    words, firsts = np.bincount(covered.group, covered.end - covered.start), np.flatnonzero(is_new)
    is_brief = np.maximum.reduceat(ends - starts, firsts) < LONGEST_QUOTATION
    is_sparse = LEAST_TEXT_TO_QUOTATION * words < np.maximum.reduceat(ends, firsts) - starts[firsts]
    is_new |= (is_brief & is_sparse)[page] | (words[page] > _LONGEST_COPY * longest[family])
    firsts = np.flatnonzero(is_new)
    merged = Spans(documents[firsts], starts[firsts], np.maximum.reduceat(ends, firsts))
    return merged, family[firsts], np.maximum.reduceat(matched[order], firsts)


def _quoted(chains: Records, printings: Spans) -> Spans:
    """Returns the spans within long printings of which another printing is a quotation."""
    return union(
        *sides_of(chains).only(is_quoted(printings_of(chains, printings), printings).ravel())
    )


def _groups(links: Iterable[_Links], count: int) -> tuple[Int64s, Int64s]:
    """Returns each printing's group, and the words that match in its best chain."""
    group, matched = np.arange(count), np.zeros(count, np.int64)
    for printing, shares, words in links:
        a, b = printing.compress(shares.min(axis=0) >= _MOST_OF_BOTH, axis=1)
        link(a, b, group)
        np.maximum.at(matched, printing.ravel(), np.tile(words.astype(np.int64), 2))
    flatten(group)
    return group, matched


def _families(links: Iterable[_Links], group: Int64s, lengths: Int64s) -> Int64s:
    """Joins each group of extracts to a longer one, and returns each printing's family label."""
    count = len(lengths)
    sizes = np.bincount(group, minlength=count)
    usual_length = np.bincount(group, lengths, count) / np.maximum(sizes, 1)

    best, target = np.zeros(count), np.arange(count)
    for printing, shares, _ in links:
        a, b, share = group[printing].ravel(), group[printing[::-1]].ravel(), shares.ravel()
        is_extract = (share >= _MOST_OF_AN_EXTRACT) & (usual_length[a] < usual_length[b])
        # A lone printing joins whatever it is closest to, even if it is no extract of that.
        may_join = (a != b) & (is_extract | (sizes[a] == 1))
        # The bonus ranks any group of which it is an extract above all others.
        words = share * lengths[printing.ravel()] + is_extract * lengths.max(initial=0)
        # The fraction breaks ties by group, so that the order of the batches does not matter.
        a, b, words = a[may_join], b[may_join], (np.rint(words) + b / (count + 1))[may_join]
        np.maximum.at(best, a, words)
        target[a[words == best[a]]] = b[words == best[a]]
    return components(np.arange(count), target, count)[group]
