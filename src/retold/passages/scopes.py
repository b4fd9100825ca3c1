"""Turns `against`, `only_pairs`, `series` and `within` into scopes for the search."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from retold.model.arrays import Records, concatenated_ranges
from retold.model.document import Document
from retold.model.errors import InputError
from retold.passages.corpus import Corpus
from retold.passages.field import ACROSS_SIDES, EVERY_PAIR, INSIDE_DOCUMENTS, STRETCH, Scope
from retold.passages.symbols import Symbols
from retold.readers.fields import find_column

Group = tuple[list[int], list[int]]
"""Queries, and the references that they are compared with."""


class Planner:
    def __init__(self, corpus: Corpus, stretches: Records) -> None:
        """`stretches` must be in the order of their documents."""
        self._corpus = corpus
        self._stretches = stretches
        self._bounds = np.searchsorted(stretches["document"], np.arange(len(corpus.documents) + 1))

    def whole_corpus(self) -> Scope:
        corpus = self._corpus
        if corpus.references is not None:
            return self.across(corpus.inputs, corpus.references)
        return Scope(self._stretches_of(corpus.inputs), EVERY_PAIR)

    def across(self, queries: Iterable[int], references: Iterable[int]) -> Scope:
        earlier, later = self._stretches_of(references), self._stretches_of(queries)
        return Scope(np.concatenate([earlier, later]), ACROSS_SIDES, len(earlier))

    def inside(self, documents: Iterable[int]) -> Scope:
        stretches = self._stretches_of(documents)
        stretches["series"] = np.cumsum(np.diff(stretches["document"], prepend=-1) != 0)
        return Scope(stretches, INSIDE_DOCUMENTS)

    def _stretches_of(self, documents: Iterable[int]) -> Records:
        order = self._corpus.in_canonical_order(documents)
        firsts = self._bounds[order]
        return self._stretches[concatenated_ranges(firsts, self._bounds[order + 1] - firsts)]


def grouped(corpus: Corpus, pairs: Iterable[tuple[int, int]]) -> list[Group]:
    """Pairs are grouped by their longer document, which is then seeded only once."""
    lengths = corpus.lengths
    queries_of: dict[int, list[int]] = defaultdict(list)
    references_of: dict[int, list[int]] = defaultdict(list)
    for a, b in (pair for pair in pairs if pair[0] != pair[1]):
        if corpus.references is None:
            b, a = corpus.in_canonical_order([a, b]).tolist()
        if lengths[a] > lengths[b]:
            references_of[a].append(b)
        else:
            queries_of[b].append(a)
    return [
        *(([a], references) for a, references in references_of.items()),
        *((queries, [b]) for b, queries in queries_of.items()),
    ]


def whole_documents(corpus: Corpus, symbols: Symbols, series_field: str | None) -> Records:
    bounds = symbols.from_tokens(corpus.tokens.bounds)
    stretches = np.empty(len(corpus.documents), STRETCH)
    stretches["document"] = np.arange(len(stretches))
    stretches["start"], stretches["end"] = bounds[:-1], bounds[1:]
    stretches["series"] = series_of(corpus, series_field)
    return stretches


def series_of(corpus: Corpus, field: str | None, may_lack: bool = False) -> list[int]:
    """Equal numbers for documents that are never compared with each other."""
    documents, numbers = corpus.documents, dict[str, int]()
    if field and documents and not (may_lack or has_series(documents, field)):
        raise missing_series(field, documents[0])
    return [numbers.setdefault(series_key(each, field), len(numbers)) for each in documents]


def series_key(document: Document, field: str | None) -> str:
    column = find_column(document.metadata, field) if field else None
    value = None if column is None else document.metadata[column]
    if value is None or value == "":
        # A file that is among both the inputs and the references is not its own source.
        return f"{len(document.place)} {document.place}{document.id}"
    return f"= {value}"


def has_series(documents: Iterable[Document], field: str) -> bool:
    return any(find_column(each.metadata, field) is not None for each in documents)


def missing_series(field: str, first: Document) -> InputError:
    found = ", ".join(map(repr, first.metadata)) or "none"
    return InputError(f"--series: no document has a field {field!r} (the first has: {found}).")
