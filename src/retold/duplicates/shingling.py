"""The first stage: a batch of texts becomes its shingles, laid out for counting by hash."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.duplicates.counting import BUCKET_BITS
from retold.duplicates.minhash import Banding, band_keys, signatures
from retold.duplicates.repeats import Chunk, dealt
from retold.model.arrays import Int64s, UInt64s
from retold.runtime.kernel import kernel
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings, TextSettings
from retold.text.shingles import ShingleSets, shingle_sets


class Shingling(NamedTuple):
    text: TextSettings
    shingles: ShingleSettings
    banding: Banding | None
    signs: bool

    def rules(self) -> WordRules:
        return WordRules(self.text, self.signs)


class ShingledBatch(NamedTuple):
    bounds: Int64s
    """Among the chunks' shingles end to end, document d has `bounds[d]` to `bounds[d + 1]`."""
    fingerprints: UInt64s
    """Equal for documents with equal sets."""
    chunks: list[Chunk]
    band_keys: UInt64s | None


def shingle_batch(
    texts: Sequence[str], rules: WordRules, shingling: Shingling, bucket_bits: int = BUCKET_BITS
) -> ShingledBatch:
    return laid_out(shingle_sets(texts, rules, shingling.shingles), shingling.banding, bucket_bits)


def laid_out(
    sets: ShingleSets, banding: Banding | None, bucket_bits: int = BUCKET_BITS
) -> ShingledBatch:
    fingerprints = np.empty(len(sets.bounds) - 1, np.uint64)
    _add_up(sets, fingerprints)
    keys = band_keys(signatures(sets, banding.permutations), banding) if banding else None
    return ShingledBatch(sets.bounds, fingerprints, dealt(sets.hashes, bucket_bits), keys)


@kernel
def _add_up(sets: ShingleSets, sums: UInt64s) -> None:
    for document in range(len(sums)):
        own = sets.hashes[sets.bounds[document] : sets.bounds[document + 1]]
        total = np.uint64(0)
        for place in range(len(own)):
            total += own[place]
        sums[document] = total
