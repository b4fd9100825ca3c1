"""The documents of one job as shingles. Their texts are not kept."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.duplicates.blocks import MOST_SHINGLES
from retold.duplicates.shingling import ShingledBatch, Shingling, shingle_batch
from retold.model.arrays import Int64s
from retold.model.document import Document
from retold.runtime.budget import TooLargeError
from retold.runtime.workers import Workers
from retold.text.batches import batches

_BYTES_A_SHINGLE = 12
_BYTES_A_DOCUMENT = 400
_BYTES_A_BAND = 80


@dataclass(frozen=True)
class Corpus:
    """Documents are numbered as they were read: the inputs, then any references."""

    ids: Sequence[str]
    lengths: Int64s
    """In characters."""
    sizes: Int64s
    """In distinct shingles."""
    inputs: range
    references: range | None


def least_bytes_a_character(shingling: Shingling) -> float:
    """What `load_corpus` is all but sure to need."""
    return _BYTES_A_SHINGLE / (8 if shingling.shingles.unit == "word" else 3)


def load_corpus(
    inputs: Iterable[Document],
    references: Iterable[Document] | None,
    shingling: Shingling,
    workers: Workers,
    room: int,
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

    shingle = partial(shingle_batch, rules=shingling.rules(), shingling=shingling)
    bands = shingling.banding.bands if shingling.banding else 0
    a_document = _BYTES_A_DOCUMENT + _BYTES_A_BAND * bands
    shingled, total = [], 0
    parts = batches(texts(), shingling.shingles.batch_characters)
    for batch in workers.stream(shingle, parts, "Reading"):
        shingled.append(batch)
        total += int(batch.bounds[-1])
        if total > MOST_SHINGLES or total * _BYTES_A_SHINGLE + len(ids) * a_document > room:
            raise TooLargeError
    sizes = np.concatenate([np.diff(batch.bounds) for batch in shingled])
    against = None if references is None else sets[1]
    return Corpus(ids, np.array(lengths, np.int64), sizes, sets[0], against), shingled
