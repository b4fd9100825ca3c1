"""What the search server's worker processes do. Each function returns the body of an answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retold.api.compare import compare
from retold.api.index import Index
from retold.index import upgrading
from retold.index.folder import Folder
from retold.model.document import Document
from retold.render.passages.page import page_data
from retold.results.alignment import PassageResult
from retold.results.comparison import Comparison
from retold.results.index import Entry
from retold.results.query import QueryAlignment
from retold.web import messages
from retold.web.terms import encoded
from retold.writers.tables import records_of

MOST_ROWS = 10_000
_MOST_CHARACTERS_IN_ROWS = 50_000_000
_PAGE_TEXT_BYTES = 6_000_000
_WARM_UP_CHARACTERS = 2000

Showing = Callable[[Any, list[str]], object]
"""From a finished result, and notes on the uploads, to an answer."""

_opened: dict[Path, Index] = {}


@dataclass(frozen=True)
class Served:
    path: Path
    options: dict[str, Any]
    copy: tuple[tuple[int, int], Path] | None
    """The server's temporary copy of an outdated index, lest each worker make its own."""

    @staticmethod
    def of(index: Index) -> "Served":
        options, path = index._defaults(index._snapshot()), index.path.resolve()
        copy = upgrading.copies.get(path)
        return Served(path, options, (copy.checksums, copy.folder.path) if copy else None)

    @property
    def index(self) -> Index:
        if self.path not in _opened:
            if self.copy:
                upgrading.copies[self.path] = upgrading.Copy(self.copy[0], Folder(self.copy[1]))
            _opened[self.path] = Index(self.path, **{**self.options, "threads": 1})
        return _opened[self.path]


def warm_up(served: Served) -> None:
    """Loads the kernels and the segments' tables, so that the first client does not wait."""
    for segment in served.index._snapshot().segments[:1]:
        served.index.query(segment.lazy_document(0).text[:_WARM_UP_CHARACTERS])


def query(
    served: Served, documents: list[Document], options: Any, show: Showing, notes: list[str]
) -> bytes:
    return encoded(show(served.index.query(documents, **options), notes))


def similar(served: Served, documents: list[Document], options: Any, notes: list[str]) -> bytes:
    pairs = served.index.similar(documents, **options)
    if len(pairs) > MOST_ROWS:
        notes = [*notes, f"Only {MOST_ROWS:,} of {len(pairs):,} pairs fit in one answer."]
    return encoded(messages.Similar(pairs[:MOST_ROWS], notes + pairs.notes))


def compare_two(
    a: list[Document], b: list[Document], options: Any, show: Showing, notes: list[str]
) -> bytes:
    return encoded(show(compare(a, b, threads=1, **options), notes))


def add(served: Served, documents: list[Document], replace: bool, notes: list[str]) -> bytes:
    done = served.index.add(documents, replace=replace)
    done.notes.extend(notes)
    return encoded(done)


def remove(served: Served, identifier: str) -> bytes:
    served.index.remove(identifier)
    return encoded(messages.Removed(identifier))


def entries(served: Served, search: str, offset: int, limit: int) -> bytes:
    with served.index._latest() as (_, catalogue):
        rows, total = catalogue.rows(search, offset, limit), catalogue.count(search)
    return encoded(messages.Entries([Entry(*row[:6]) for row in rows], total))


def stored(served: Served, identifier: str) -> bytes:
    document = served.index.get(identifier)
    return encoded(messages.Stored(document.id, document.text, document.metadata))


def as_sources(result: QueryAlignment, notes: list[str]) -> messages.Sources:
    passages, notes = _rows(result, notes)
    duplicates = list(result.duplicates)
    return messages.Sources(passages, duplicates, result.words, result.reused, notes)


def as_comparison(result: Comparison, notes: list[str]) -> object:
    matches, notes = _rows(result, notes)
    return {**result.scores(), "matches": matches, "notes": notes}


def for_page(result: PassageResult[Any], notes: list[str]) -> object:
    data, _ = page_data(result, _PAGE_TEXT_BYTES)
    if (shown := len(data["passages"]["pair"])) < len(result):
        notes = [*notes, f"Only {shown:,} of {len(result):,} passages fit on this page."]
    return {"data": data, "headline": result.headline(), "notes": notes + result.notes}


def _rows(result: PassageResult[Any], notes: list[str]) -> tuple[list[Any], list[str]]:
    """As many as an answer may hold, and the notes."""
    ranked = result.passages.most_telling(MOST_ROWS)
    rows = result.passages.take(ranked)
    sizes = (
        np.diff([rows["a_offsets"], rows["b_offsets"]]).sum(axis=(0, 2))
        + 4 * result.settings.context
    )
    chosen = np.sort(ranked[sizes.cumsum() - sizes < _MOST_CHARACTERS_IN_ROWS])
    if len(chosen) < len(result):
        notes = [*notes, f"Only {len(chosen):,} of {len(result):,} passages fit in one answer."]
    return records_of(result.schema, result.rows(chosen.tolist())), notes + result.notes
