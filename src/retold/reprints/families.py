"""Gathers printings into families, each of which is one text.

Printings that share most of both are one group. A group of extracts then joins the one longer
group that holds most of it, so that nothing short can tie two articles together. A brief quotation
is a text of its own: its place inside a long printing is a further printing.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.model.spans import NO_SPANS, Spans, union, united
from retold.passages.records import sides_of
from retold.passages.table import Passages
from retold.reprints.chains import (
    LONGEST_QUOTATION,
    PLACE,
    QUOTATIONS_IN_A_TEXT,
    chains_of,
    chains_within,
    is_quoted,
    printing_at,
    printings_of,
)
from retold.reprints.printings import printings_among
from retold.runtime.components import components, flatten, link
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

STAGE = "Tracing"
_MOST_OF_BOTH, _MOST_OF_AN_EXTRACT = 0.6, 0.5
_COVER_A_WORD = 1.5
"""A chain covers its gaps too, but scattered formulas must not cover an article."""
_LONGEST_GAP = 50
"""In words, between two pieces of one printing."""
_LONGEST_COPY = 1.5
"""Times the longest piece in the family."""

_Links = Callable[[], Iterator[tuple[Int64s, Floats]]]
"""Batches: two rows of printings, and two of the share of each that its chain covers."""


def find_families(passages: Passages, min_words: int) -> tuple[Spans, Int64s]:
    """The printings, in tokens, and for each a number that its family shares."""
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
        whole = Spans(*found[:, np.lexsort(found[1::-1])])
    parts = job.run(STAGE, "chains", chain, partitions, here=True)

    quoted = united([NO_SPANS, *(_quoted(job.work[name]["chains"], whole) for name in parts)])
    printings = Spans(*map(np.concatenate, zip(whole, quoted, strict=True)))
    lengths = printings.end - printings.start

    def links() -> Iterator[tuple[Int64s, Floats]]:
        for chains in (job.work[name]["chains"] for name in parts):
            own, sides = printings_of(chains, whole), sides_of(chains)
            own = np.where(
                is_quoted(own, whole), len(whole.group) + printings_of(chains, quoted), own
            )
            extents = (sides.end - sides.start).reshape(2, -1)
            yield own, np.minimum(extents, _COVER_A_WORD * chains["words"]) / lengths[own]

    family = _without_parts(_families(links, lengths), printings, whole)
    printings, family = _without_pieces(printings, family)
    is_shared = np.bincount(family)[family] > 1
    return printings.only(is_shared), family[is_shared]


def _without_parts(family: Int64s, printings: Spans, whole: Spans) -> Int64s:
    """A quotation that is never found apart from the text that it quotes is a piece of that text.

    The printings start with the `whole` ones, and the others lie inside those.
    """
    count, rows = len(family), np.arange(len(family))
    around = printing_at(whole, printings.group, (printings.start + printings.end) // 2)
    near = np.clip(around + np.array([[-1], [0], [1]]), 0, len(whole.group) - 1)
    gaps = np.maximum(whole.start[near] - printings.end, printings.start - whole.end[near])
    touches = (whole.group[near] == printings.group) & (gaps <= _LONGEST_GAP)
    touching = np.unique((rows << 32 | family[near])[touches])
    pairs, counts = np.unique(family[touching >> 32] << 32 | touching & PLACE, return_counts=True)
    quoting = (family << 32 | family[around])[len(whole.group) :]
    pairs = pairs[(counts == np.bincount(family)[pairs >> 32]) & np.isin(pairs, quoting)]
    parts, first = np.unique(pairs >> 32, return_index=True)
    return components(parts, pairs[first] & PLACE, count)[family]


def _without_pieces(printings: Spans, family: Int64s) -> tuple[Spans, Int64s]:
    """A page's printings of one text are its pieces, unless they are too long for one copy.

    Nor are formulas that lie far apart, or the other text between them would become a printing.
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
    is_sparse = QUOTATIONS_IN_A_TEXT * words < np.maximum.reduceat(ends, firsts) - starts[firsts]
    is_new |= (is_brief & is_sparse)[page] | (words[page] > _LONGEST_COPY * longest[family])
    firsts = np.flatnonzero(is_new)
    return Spans(documents[firsts], starts[firsts], np.maximum.reduceat(ends, firsts)), family[
        firsts
    ]


def _quoted(chains: Records, printings: Spans) -> Spans:
    return union(
        *sides_of(chains).only(is_quoted(printings_of(chains, printings), printings).ravel())
    )


def _families(links: _Links, lengths: Int64s) -> Int64s:
    count = len(lengths)
    group = np.arange(count)
    for own, shares in links():
        a, b = own.compress(shares.min(axis=0) >= _MOST_OF_BOTH, axis=1)
        link(a, b, group)
    flatten(group)
    sizes = np.bincount(group, minlength=count)
    usual_length = np.bincount(group, lengths, count) / np.maximum(sizes, 1)

    best, target = np.zeros(count), np.arange(count)
    for own, shares in links():
        a, b, share = group[own].ravel(), group[own[::-1]].ravel(), shares.ravel()
        is_extract = (share >= _MOST_OF_AN_EXTRACT) & (usual_length[a] < usual_length[b])
        # One that is alone joins whatever it is closest to, unless that is an extract from it.
        may_join = (a != b) & (is_extract | (sizes[a] == 1))
        words = share * lengths[own.ravel()] + is_extract * lengths.max(initial=0)
        # The fraction settles ties alike, whichever batch comes first.
        a, b, words = a[may_join], b[may_join], (np.rint(words) + b / (count + 1))[may_join]
        np.maximum.at(best, a, words)
        target[a[words == best[a]]] = b[words == best[a]]
    return components(np.arange(count), target, count)[group]
