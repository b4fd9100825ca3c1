"""The corpus as the driver and the reports see it: a few numbers a document, and no tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retold.model.arrays import Floats, Int32s, Int64s, Integers, Records
from retold.model.spans import NO_SPANS, union
from retold.passages.corpus import Corpus
from retold.passages.pieces import sides_of
from retold.passages.spilled.documents import StoredDocuments
from retold.passages.spilled.excerpts import excerpts_of
from retold.readers.date_columns import Record
from retold.readers.stored import metadata_in
from retold.store.reading import Segments
from retold.text.tokeniser import Tokens


@dataclass(frozen=True, kw_only=True)
class StoredCorpus(Corpus):
    """Its passages are MEASURED records."""

    shelf: Segments

    @staticmethod
    def on(shelf: Segments, against: bool) -> "StoredCorpus":
        inputs, references, templates = shelf.sets
        documents = StoredDocuments(shelf, range(templates.stop))
        no_tokens = excerpts_of(shelf, NO_SPANS).corpus.tokens
        return StoredCorpus(
            documents, no_tokens, inputs, references if against else None, templates, shelf=shelf
        )

    @cached_property
    def ids(self) -> Sequence[str]:
        return self.shelf.ids()

    @cached_property
    def lengths(self) -> Int64s:
        return self.shelf.column("token counts")

    @cached_property
    def has_locators(self) -> bool:
        return self.shelf.any("has locators")

    @cached_property
    def _content_keys(self) -> Int64s:
        return self.shelf.column("content keys")

    def records(self, documents: range) -> Iterator[Record]:
        for name in self.shelf.names_of(documents):
            part = self.shelf.work[name]
            metadata = metadata_in(part["records"].data, part["document bounds"][:, 0].tolist())
            yield from zip(part.value("places", list[str]), metadata, strict=True)

    def origins(self, documents: Integers) -> Integers:
        return np.zeros_like(documents)

    def offsets(self, passages: Records, side: str) -> tuple[Int32s, Int32s]:
        starts, ends = passages[f"{side}_offsets"].T
        return starts, ends

    def similarity(self, passages: Records) -> Floats:
        return passages["similarity"]

    def tokens_of(self, passages: Records) -> tuple[Tokens, Records]:
        excerpts = excerpts_of(self.shelf, union(*sides_of(passages)))
        return excerpts.corpus.tokens, excerpts.inwards(passages)

    def in_canonical_order(self, numbers: Iterable[int]) -> Int64s:
        order = np.fromiter(numbers, np.int64)
        order = order[np.argsort(self._content_keys[order], kind="stable")]
        is_tie = np.diff(self._content_keys[order]) == 0
        tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
        order[tied] = sorted(
            order[tied].tolist(), key=lambda n: (self._content_keys[n], self.ids[n])
        )
        return order
