"""What `dedup` reads of `after`. Of an index, that is only what resembles the new records."""

from functools import partial
from typing import Any

from retold.api.index import Index
from retold.api.references import opened, other_ids
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import Shingling
from retold.model.document import Document
from retold.readers.collection import Documents
from retold.readers.document import ReadSettings
from retold.text.batches import batches

# An index rejoins words that a line end has split, so its similarities differ a little.
_SLACK = 0.9


def earlier_set(
    after: Any, inputs: Documents, reading: ReadSettings, rules: Shingling, settings: DedupSettings
) -> Documents:
    """Without the inputs themselves, which are new."""
    chosen = partial(_worth_reading, inputs=inputs, rules=rules, settings=settings)
    return Documents(opened(after, chosen), "after", reading).named_as(inputs)


def _worth_reading(
    index: Index, inputs: Documents, rules: Shingling, settings: DedupSettings
) -> list[str]:
    made = index._snapshot().purpose.settings
    shingles = rules.shingles.unit, rules.shingles.ngram
    can_search = made.text == rules.text and shingles == ("word", made.similar_shingle)
    if not can_search:
        return other_ids(index, inputs)
    texts = (each.text for each in inputs.readings(lean=True) if isinstance(each, Document))
    similar = partial(
        index.similar,
        threshold=_SLACK * settings.threshold,
        measure=settings.measure,
        no_symbols=settings.no_symbols,
    )
    found = {pair.b for batch in batches(texts) for pair in similar(batch)}
    return other_ids(index, inputs, sorted(found))
