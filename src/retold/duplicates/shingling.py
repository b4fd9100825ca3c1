"""The first stage: turns a segment's texts into shingle hashes, laid out for counting."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.duplicates.counting import Chunk, chunks_of, write_for_counting
from retold.duplicates.minhash import Banding, band_keys, signatures
from retold.duplicates.preference import values_of
from retold.model.arrays import UInt64s, partition
from retold.model.document import Document
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder
from retold.text.batches import COST_OF_A_TEXT
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings, TextSettings
from retold.text.shingles import ShingleSets, shingle_sets

# The working memory for each character of a segment, by the unit of its shingles.
_BYTES_TO_BUILD = {"word": 10, "char": 40}
# A batch may be this much over its usual size, if that saves another batch.
_OVERSHOOT = 1.1
_LEAST_BYTES_STORED = {"word": 1, "char": 3}


class Shingling(NamedTuple):
    """The settings of this stage. `banding` is for MinHash, and None for the exact join."""

    text: TextSettings
    shingles: ShingleSettings
    banding: Banding | None
    signs: bool
    column: str = ""
    """The metadata column by which documents are preferred, if any."""
    id_field: str = ""

    @property
    def min_bytes_per_character(self) -> int:
        """A low estimate of what the job's parts take for each character of input."""
        return _LEAST_BYTES_STORED[self.shingles.unit]

    def builder(self) -> SegmentBuilder:
        cost = _BYTES_TO_BUILD[self.shingles.unit]
        build = partial(self._build, WordRules(self.text, self.signs))
        return SegmentBuilder(build, cost, needs_metadata=bool(self.column))

    def _build(
        self, rules: WordRules, work: Workspace, name: str, documents: list[Document]
    ) -> Contents:
        texts = [document.text for document in documents]
        sets = (shingle_sets(batch, rules, self.shingles) for batch in self._batches(texts))
        ranked = values_of(documents, self.column, self.id_field) if self.column else {}
        return {**segment_of(work, name, sets, self.banding), **ranked}

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        """Cuts the texts into batches of even size, since a segment is often a little over one."""
        lengths = np.array([len(text) + COST_OF_A_TEXT for text in texts], np.int64)
        count = math.ceil(lengths.sum() / (_OVERSHOOT * self.shingles.batch_characters)) or 1
        parts = partition(lengths, int(lengths.sum()) // count + 1) or [range(0)]
        return (texts[part.start : part.stop] for part in parts)


def segment_of(
    work: Workspace, name: str, batches: Iterable[ShingleSets], banding: Banding | None
) -> Contents:
    """Returns the contents of a segment's part, and writes its hashes for counting.

    The part has each document's number of shingles, any MinHash band keys, and a fingerprint that
    is equal for documents with equal sets.
    """
    sizes, fingerprints, keys, chunks = [], [], [], list[Chunk]()
    for sets in batches:
        sizes.append(np.diff(sets.bounds))
        fingerprints.append(np.empty(len(sizes[-1]), np.uint64))
        _fingerprint_sets(sets, fingerprints[-1])
        if banding:
            keys.append(band_keys(signatures(sets, banding.permutations), banding))
        chunks += chunks_of(sets.hashes)
    return {
        "sizes": np.concatenate(sizes),
        "fingerprints": np.concatenate(fingerprints),
        **({"band keys": np.concatenate(keys)} if banding else {}),
        **write_for_counting(work, name, chunks),
    }


@kernel
def _fingerprint_sets(sets: ShingleSets, sums: UInt64s) -> None:
    """Fills `sums` with each document's shingle hashes added up, modulo 2**64.

    A sum does not depend on the order, so equal sets get equal fingerprints without a sort.
    """
    for document in range(len(sums)):
        hashes = sets.hashes[sets.bounds[document] : sets.bounds[document + 1]]
        total = np.uint64(0)
        for place in range(len(hashes)):
            total += hashes[place]
        sums[document] = total
