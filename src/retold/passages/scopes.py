"""Decides what is compared with what, from `against`, `only_pairs`, `series` and `within`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, Integers, Records, concatenated_ranges
from retold.passages.corpus import Corpus
from retold.text.hashing import intern
from retold.text.settings import Unit

STRETCH = np.dtype(
    [
        ("document", "i4"),
        ("start", "i4"),  # in the document's symbols
        ("end", "i4"),
        ("size", "i4"),  # the total length of the document's stretches
        ("series", "i4"),  # equal ones are not compared, unless they are ANY_SERIES
        ("group", "i4"),  # only equal ones are compared
        ("searched", "f4"),  # the number of symbols among which a shingle must be rare
        ("rank", "i4"),  # of two that are compared, the higher is side a
        ("block", "i4"),  # see layout.py
        ("batch", "i4"),
        ("is_query", "?"),
    ],
    align=True,
)
"""A range that a passage may span: a document, or a part of one between ignored templates."""
ANY_SERIES = -1


class Scope(NamedTuple):
    """The stretches of one search, and how they are compared."""

    stretches: Records
    across: bool
    """If True, queries are compared only with the other stretches, which rank lower."""
    links_closest: bool
    """If True, each copy of a much-copied passage is linked to its closest ones, and to few in
    all."""


def whole_documents(corpus: Corpus, unit: Unit) -> Records:
    """A STRETCH record for each document that has any symbols."""
    stretches = np.zeros(len(corpus.series), STRETCH)
    stretches["document"], stretches["series"] = np.arange(len(stretches)), intern(corpus.series)[0]
    stretches["end"] = stretches["size"] = corpus.segments.lengths(unit)
    return stretches[stretches["size"] > 0]


def scopes_of(
    corpus: Corpus, stretches: Records, only_pairs: Sequence[tuple[int, int]] | None, within: bool
) -> list[Scope]:
    """The scope that compares documents with each other, and if `within` a second for repeats.

    In the second, each input is a group by itself. `stretches` are in the order of their documents.
    """
    inputs = np.arange(len(corpus.inputs))
    if only_pairs is not None:
        inputs = np.intersect1d(inputs, np.array(only_pairs, np.int64))
        scope = Scope(select(corpus, stretches, *_grouped(corpus, only_pairs)), True, True)
    elif corpus.references is not None:
        documents = np.arange(corpus.references.stop)
        scope = Scope(select(corpus, stretches, documents, documents < len(inputs)), True, True)
    else:
        scope = Scope(select(corpus, stretches, inputs), False, True)
    if not within:
        return [scope]
    apart = select(corpus, stretches, inputs, groups=inputs)
    apart["series"], apart["searched"] = ANY_SERIES, (apart["end"] - apart["start"]).max(initial=0)
    return [scope, Scope(apart, False, False)]


def select(
    corpus: Corpus,
    stretches: Records,
    documents: Integers,
    is_query: Flags | None = None,
    groups: Integers | None = None,
) -> Records:
    """The stretches of these documents, sorted and ranked by group, then role, then content.

    `is_query` and `groups` have an entry for each of `documents`.
    """
    is_query = np.zeros(len(documents), np.bool_) if is_query is None else is_query
    groups = np.zeros(len(documents), np.int32) if groups is None else groups
    order = np.lexsort((corpus.canonical_rank[documents], is_query, groups))
    # A document's stretches lie between the first of its number and the first of the next.
    firsts, stops = stretches["document"].searchsorted(documents[order] + np.array([[0], [1]]))
    chosen: Records = stretches.take(concatenated_ranges(firsts, stops - firsts))
    owner = order.repeat(stops - firsts)
    chosen["is_query"], chosen["group"] = is_query[owner], groups[owner]
    chosen["rank"] = np.arange(len(chosen))
    sizes = np.bincount(chosen["group"], chosen["end"] - chosen["start"])
    chosen["searched"] = sizes[chosen["group"]]
    return chosen


def _grouped(corpus: Corpus, pairs: Iterable[tuple[int, int]]) -> tuple[Int64s, Flags, Int64s]:
    """Turns listed pairs into the `documents`, `is_query` and `groups` that `select` takes.

    Pairs are grouped by their longer document, which is then seeded only once.
    """
    lengths, rank = corpus.lengths, corpus.canonical_rank
    partners: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for a, b in (pair for pair in pairs if pair[0] != pair[1]):
        if corpus.references is None and rank[a] < rank[b]:
            a, b = b, a
        query_is_longer = bool(lengths[a] > lengths[b])
        partners[a if query_is_longer else b, query_is_longer].append(b if query_is_longer else a)
    rows = []
    for group, ((longer, is_query), others) in enumerate(partners.items()):
        rows += [(longer, is_query, group), *((other, not is_query, group) for other in others)]
    documents, are_queries, groups = np.array(rows, np.int64).reshape(-1, 3).T
    return documents, are_queries.astype(np.bool_), groups
