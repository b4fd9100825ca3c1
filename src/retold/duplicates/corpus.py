"""The documents of one job as shingles. Their texts are not kept."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.duplicates.counting import MOST_SHINGLES
from retold.duplicates.minhash import Banding
from retold.duplicates.shingling import ShingledBatch, shingle_batch
from retold.errors import InputError
from retold.execution.arrays import Int64s
from retold.execution.workers import Workers
from retold.readers.document import Document
from retold.text.batches import batches
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import ShingleSettings


@dataclass(frozen=True)
class Corpus:
    """Documents are numbered as they were read: the inputs, then any references."""

    ids: list[str]
    lengths: Int64s
    """In characters."""
    sizes: Int64s
    """In distinct shingles."""
    inputs: range
    references: range | None


def load_corpus(
    inputs: Iterable[Document],
    references: Iterable[Document] | None,
    settings: tuple[TextSettings, ShingleSettings, Banding | None],
    workers: Workers,
) -> tuple[Corpus, list[ShingledBatch]]:
    """Shingles each batch while the next is being read."""
    ids: list[str] = []
    lengths: list[int] = []
    sets: list[range] = []

    def texts() -> Iterator[str]:
        for source in (inputs, references or ()):
            first = len(ids)
            for document in source:
                ids.append(document.id)
                lengths.append(len(document.text))
                yield document.text
            sets.append(range(first, len(ids)))

    text, shingling, banding = settings
    shingle = partial(shingle_batch, rules=WordRules(text), settings=shingling, banding=banding)
    shingled, total = [], 0
    parts = batches(texts(), shingling.batch_characters)
    for batch in workers.stream(shingle, parts, "Reading"):
        shingled.append(batch)
        total += int(batch.bounds[-1])
        if total > MOST_SHINGLES:
            raise InputError(
                f"The inputs pass the limit of {MOST_SHINGLES:,} shingles for one run. "
                "Split them, and compare the parts with --against."
            )
    sizes = np.concatenate([np.diff(batch.bounds) for batch in shingled])
    against = None if references is None else sets[1]
    return Corpus(ids, np.array(lengths, np.int64), sizes, sets[0], against), shingled
