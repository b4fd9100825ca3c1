"""What `dedup` reads of `after`. Of an index, that is only what resembles the new records."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from retold.api.index import Index
from retold.api.references import opened, stored_documents
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import Shingling
from retold.model.document import Document
from retold.readers.collection import Documents, Stored
from retold.readers.document import ReadSettings

_CHARACTERS_AT_ONCE = 5_000_000
# An index rejoins words that a line end has split, so its similarities differ a little.
_SLACK = 0.9


def earlier_set(
    after: Any, inputs: Documents, reading: ReadSettings, rules: Shingling, settings: DedupSettings
) -> Documents:
    """Without the inputs themselves, which are new."""

    def stored(index: Index) -> Stored:
        ids = cache(partial(_worth_reading, index, inputs, rules, settings))
        return Stored(lambda: stored_documents(index, ids()))

    return Documents(opened(after, stored), "after", reading).named_as(inputs)


def _worth_reading(
    index: Index, inputs: Documents, rules: Shingling, settings: DedupSettings
) -> list[str]:
    made = index._snapshot().purpose.settings
    shingles = rules.shingles.unit, rules.shingles.ngram
    can_search = made.text == rules.text and shingles == ("word", made.similar_shingle)
    found, own = set[str]() if can_search else set(index), set[str]()
    for batch in _batches(inputs):
        if can_search:
            pairs = index.similar(
                [document.text for document in batch],
                threshold=_SLACK * settings.threshold,
                measure=settings.measure,
                no_symbols=settings.no_symbols,
            )
            found.update(pair.b for pair in pairs)
        # An id that comes from a path shows that the very record was added.
        named = (each for each in batch if each.id in found and _is_from_path(each))
        own.update(each.id for each in named if index.get(each.id).text == each.text)
    return sorted(found - own)


def _is_from_path(document: Document) -> bool:
    file = document.place.rpartition(":")[0]
    return document.place.endswith(document.id) or (
        ":" in document.id and file.endswith(document.id.rpartition(":")[0])
    )


def _batches(inputs: Documents) -> Iterator[list[Document]]:
    batch, size = [], 0
    for reading in inputs.with_short_ids():
        if isinstance(reading, Document):
            batch.append(reading)
            if (size := size + len(reading.text) + 1) > _CHARACTERS_AT_ONCE:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
