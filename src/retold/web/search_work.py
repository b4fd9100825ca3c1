"""The functions that the search server's worker processes run. Each returns a response's body."""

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
from retold.web.messages import encoded
from retold.web.uploads import Batch
from retold.writers.tables import records_of

MOST_ROWS = 10_000
_MOST_CHARACTERS_IN_ROWS = 50_000_000
_PAGE_TEXT_BYTES = 6_000_000
_WARM_UP_CHARACTERS = 2000

Keywords = dict[str, Any]
Formatter = Callable[[Any, list[str]], bytes]
"""Makes a response's body from a finished result and the notes on its uploads."""

_opened: dict[Path, Index] = {}


@dataclass(frozen=True)
class ServedIndex:
    """What a worker needs to open the index, which it then keeps open."""

    path: Path
    options: Keywords
    copy: tuple[tuple[int, int], Path] | None
    """The server's upgraded copy of an outdated index, so that no worker makes another."""
    model: object

    @staticmethod
    def of(index: Index) -> "ServedIndex":
        options, path = index._defaults(index._snapshot()), index.path.resolve()
        copy = upgrading.copies.get(path)
        model = options.get("model") or index._snapshot().config.settings.model or None
        return ServedIndex(
            path, options, (copy.checksums, copy.folder.path) if copy else None, model
        )

    @property
    def index(self) -> Index:
        if self.path not in _opened:
            if self.copy:
                upgrading.copies[self.path] = upgrading.Copy(self.copy[0], Folder(self.copy[1]))
            _opened[self.path] = Index(self.path, **{**self.options, "threads": 1})
        return _opened[self.path]


def warm_up(served: ServedIndex) -> None:
    """Load the kernels and the segments' tables, so that the first client does not wait."""
    for segment in served.index._snapshot().segments[:1]:
        served.index.query(segment.lazy_document(0).text[:_WARM_UP_CHARACTERS])


def query(
    to_json: Formatter,
    served: ServedIndex,
    documents: list[Document],
    options: Keywords,
    notes: list[str],
) -> bytes:
    return to_json(served.index.query(documents, **options), notes)


def similar(
    served: ServedIndex, documents: list[Document], options: Keywords, notes: list[str]
) -> bytes:
    pairs = served.index.similar(documents, **options)
    if len(pairs) > MOST_ROWS:
        notes = [*notes, f"Only {MOST_ROWS:,} of {len(pairs):,} pairs fit in one answer."]
    return encoded(messages.Similar(pairs[:MOST_ROWS], notes + pairs.notes))


def compare_two(
    a: list[Document], b: list[Document], options: Keywords, to_json: Formatter, notes: list[str]
) -> bytes:
    return to_json(compare(a, b, threads=1, **options), notes)


def add(served: ServedIndex, documents: list[Document], replace: bool, notes: list[str]) -> bytes:
    done = served.index.add(documents, replace=replace)
    done.notes.extend(notes)
    return encoded(done)


def add_what_fits(served: ServedIndex, batch: Batch, to_replace: set[str]) -> bytes:
    """Add the documents, replacing only those in `to_replace`. List the other clashes of ids."""
    index, taken, clashes = served.index, [], []
    for document in batch.documents:
        if document.id in to_replace or document.id not in index:
            taken.append(document)
        else:
            clashes.append((document.id, index.get(document.id).text != document.text))
    done = index.add(taken, replace=bool(to_replace))
    return messages.encoded_for_page(
        {
            "added": len(done.added),
            "replaced": len(done.replaced),
            "unchanged": len(done.unchanged) + sum(not differs for _, differs in clashes),
            "clashes": [name for name, differs in clashes if differs],
            "refusals": batch.refusals,
            "notes": batch.notes + done.notes,
        }
    )


def remove(served: ServedIndex, identifier: str) -> bytes:
    served.index.remove(identifier)
    return encoded(messages.Removed(identifier))


def entries(served: ServedIndex, search: str, offset: int, limit: int) -> bytes:
    with served.index._latest() as (_, catalogue):
        rows, total = catalogue.rows(search, offset, limit), catalogue.count(search)
    return encoded(messages.Entries([Entry(*row[:6]) for row in rows], total))


def stored(served: ServedIndex, identifier: str) -> bytes:
    document = served.index.get(identifier)
    return encoded(messages.Stored(document.id, document.text, document.metadata))


def as_sources(result: QueryAlignment, notes: list[str]) -> bytes:
    passages, notes = _rows(result, notes)
    duplicates = list(result.duplicates)
    return encoded(messages.Sources(passages, duplicates, result.words, result.reused, notes))


def as_comparison(result: Comparison, notes: list[str]) -> bytes:
    matches, notes = _rows(result, notes)
    return encoded({**result.scores(), "matches": matches, "notes": notes})


def for_page(result: PassageResult[Any], notes: list[str]) -> bytes:
    data, _ = page_data(result, _PAGE_TEXT_BYTES)
    if (shown := len(data["passages"]["pair"])) < len(result):
        notes = [*notes, f"Only {shown:,} of {len(result):,} passages fit on this page."]
    answer = {"data": data, "headline": result.headline(), "notes": notes + result.notes}
    return messages.encoded_for_page(answer)


def _rows(result: PassageResult[Any], notes: list[str]) -> tuple[list[Any], list[str]]:
    """Return as many rows as fit in a response, the most telling ones, and the notes."""
    ranked = result.passages.best_rows(MOST_ROWS)
    rows = result.passages.take(ranked)
    # The characters in each row: both sides, and the context before and after each.
    sizes = (
        np.diff([rows["a_offsets"], rows["b_offsets"]]).sum(axis=(0, 2))
        + 4 * result.settings.context
    )
    chosen = np.sort(ranked[sizes.cumsum() - sizes < _MOST_CHARACTERS_IN_ROWS])
    if len(chosen) < len(result):
        notes = [*notes, f"Only {len(chosen):,} of {len(result):,} passages fit in one answer."]
    return records_of(result.schema, result.rows(chosen.tolist())), notes + result.notes
