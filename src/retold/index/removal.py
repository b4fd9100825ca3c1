"""Writes a segment again without some of its documents, so that nothing is left of them.

Nothing is tokenised again, and most packed blocks are copied as they are. The tables come out as
if those documents had never been added: even the hashes of words that only they had are gone.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retold.index.arrays import checked
from retold.index.catalogue import ListedSegment
from retold.index.folder import IndexConfig
from retold.index.packed import Removal
from retold.index.segment import Segment, store_segment, write_segment
from retold.index.sentences import sentence_sections_after_removal
from retold.index.settings import IndexSettings
from retold.index.symbols import FIRST_LETTERS, postings_sections
from retold.meaning.model import Model
from retold.model.arrays import Flags, bounds_of
from retold.model.errors import DamagedError
from retold.runtime.workers import Workers


def write_without(
    folder: Path,
    old: Segment,
    numbers: Sequence[int],
    config: IndexConfig,
    workers: Workers,
    model: Callable[[], Model | None],
) -> ListedSegment:
    """Writes a new segment with the documents of `old` but for `numbers`, and returns its entry.

    If `old` is damaged, the new segment is built from the remaining texts instead.
    """
    kept = np.ones(len(old), np.bool_)
    kept[list(numbers)] = False
    try:
        return store_segment(folder, *_sections(old, kept, config.settings, workers))
    except DamagedError:
        # This needs only the texts that stay, so a document with a damaged text can be removed.
        documents = list(map(old.document, np.flatnonzero(kept).tolist()))
        rules = config.tokeniser.rules
        return write_segment(folder, documents, config.settings, rules, workers, model())[0]


def _sections(
    old: Segment, kept: Flags, settings: IndexSettings, workers: Workers
) -> tuple[dict[str, Any], dict[str, int]]:
    """Returns the arrays and the facts of a segment with only the `kept` documents.

    All that is copied is checked first, or the new checksums would hide old damage.
    """
    text, records = Removal(old.text_bounds, kept), Removal(old.record_bounds, kept)
    tokens = Removal(old.words.bounds, kept)
    letters = None
    if settings.unit == "char":
        lengths = np.diff(checked(old.file, FIRST_LETTERS))
        letters = old.postings("char").after_removal(kept), bounds_of(lengths[tokens.flags()])
    arrays, facts = postings_sections(old.words.after_removal(kept), letters, settings, workers)
    if settings.model is not None:
        arrays |= sentence_sections_after_removal(old.sentences, kept)
    arrays |= {
        **old.sets.after_removal(kept),
        "content_keys": old.content_keys[kept],
        "text.bounds": text.new_bounds(),
        "records.bounds": records.new_bounds(),
        **old.text.after_removal(text),
        **old.packed_records.after_removal(records),
        **old.packed_offsets.after_removal(tokens, text),
    }
    return arrays, facts
