"""Chooses the earlier records that `dedup` reads for its option `after`.

Files are read whole. From an index, only the documents that resemble a new record are read.
"""

from functools import partial
from typing import Any

from retold.api.index import Index
from retold.api.references import expand_indexes, ids_besides_inputs
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import Shingling
from retold.model.document import Document
from retold.readers.collection import Documents
from retold.readers.document import ReadSettings
from retold.text.batches import batches

# An index rejoins words that a line end has split, so its similarities differ a little from those
# of `dedup`. It is therefore searched at a lower threshold.
_THRESHOLD_FACTOR = 0.9


def earlier_records(
    after: Any, inputs: Documents, reading: ReadSettings, rules: Shingling, settings: DedupSettings
) -> Documents:
    """Return the records in `after`, without an index's copies of the inputs themselves."""
    chosen = partial(_candidate_ids, inputs=inputs, rules=rules, settings=settings)
    return Documents(expand_indexes(after, chosen), "after", reading).named_as(inputs)


def _candidate_ids(
    index: Index, inputs: Documents, rules: Shingling, settings: DedupSettings
) -> list[str]:
    """Return the ids of the stored documents that may be near-duplicates of an input.

    That is all of them if the index forms its shingles in another way than this job.
    """
    stored = index._snapshot().config.settings
    shingles = rules.shingles.unit, rules.shingles.ngram
    can_search = stored.text == rules.text and shingles == ("word", stored.similar_shingle)
    if not can_search:
        return ids_besides_inputs(index, inputs)
    texts = (
        each.text for each in inputs.readings(skip_metadata=True) if isinstance(each, Document)
    )
    similar = partial(
        index.similar,
        threshold=_THRESHOLD_FACTOR * settings.threshold,
        measure=settings.measure,
        no_symbols=settings.no_symbols,
    )
    found = {pair.b for batch in batches(texts) for pair in similar(batch)}
    return ids_besides_inputs(index, inputs, sorted(found))
