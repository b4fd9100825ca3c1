"""MinHash signatures, and the bands into which they are cut to find candidates.

Entry p of a signature is the least, over the low 32 bits h of the set's shingles, of
`(a[p] * h + b[p]) mod 2**32`. Users store signatures, so `a` and `b` must never change.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, UInt32s, UInt64s
from retold.runtime.kernel import kernel
from retold.text.hashing import scramble
from retold.text.shingles import ShingleSets

PERMUTATIONS = 128
_WANTED_RECALL = 0.99


class Banding(NamedTuple):
    """A cut of the signature into `bands` of `rows` entries, for locality-sensitive hashing."""

    bands: int
    rows: int

    @staticmethod
    def for_threshold(jaccard: float) -> "Banding":
        """Returns the longest bands that find 99% of the pairs at this Jaccard index.

        Longer bands give fewer false candidates.
        """
        choices = (Banding(PERMUTATIONS // rows, rows) for rows in range(PERMUTATIONS, 0, -1))
        good = (banding for banding in choices if banding.recall(jaccard) >= _WANTED_RECALL)
        return next(good, Banding(PERMUTATIONS, 1))

    @property
    def permutations(self) -> int:
        return self.bands * self.rows

    def recall(self, jaccard: float) -> float:
        """Returns the chance that two sets with this Jaccard index agree in some band."""
        return 1 - (1 - jaccard**self.rows) ** self.bands


def signatures(sets: ShingleSets, permutations: int) -> UInt32s:
    """Returns a signature for each document, as a row. That of an empty one is all 2**32 - 1."""
    stream = hashlib.shake_128(b"retold minhash").digest(8 * permutations)
    factors, terms = np.frombuffer(stream, "<u4").reshape(-1, 2).T.astype(np.uint32, order="C")
    result = np.full((len(sets.bounds) - 1, permutations), 2**32 - 1, np.uint32)
    # An odd factor makes each function a permutation of the 32-bit numbers.
    _min_hashes(sets.bounds, sets.hashes.astype(np.uint32), factors | np.uint32(1), terms, result)
    return result


def band_keys(signature_rows: UInt32s, banding: Banding) -> UInt64s:
    """Returns a row for each signature, with a hash of each of its bands."""
    keys = np.empty((len(signature_rows), banding.bands), np.uint64)
    _hash_bands(signature_rows, banding.rows, keys)
    return keys


@kernel
def _min_hashes(
    bounds: Int64s, hashes: UInt32s, factors: UInt32s, terms: UInt32s, result: UInt32s
) -> None:
    """Lowers `result[document, p]` to the least value of permutation p over the document's hashes.

    `result` must start at its maximum. The cost is the number of hashes times that of permutations.
    """
    for document in range(len(result)):
        signature = result[document]
        for value in hashes[bounds[document] : bounds[document + 1]]:
            for p in range(len(signature)):  # vectorised
                signature[p] = min(signature[p], np.uint32(factors[p] * value + terms[p]))


@kernel
def _hash_bands(signature_rows: UInt32s, rows: int, keys: UInt64s) -> None:
    """Fills `keys[document, band]` with a hash of the band's `rows` signature entries.

    The band's number is the seed, so that equal entries in different bands do not collide.
    """
    for document in range(len(keys)):
        for band in range(keys.shape[1]):
            key = scramble(np.uint64(band + 1))
            for value in signature_rows[document, band * rows : (band + 1) * rows]:
                key = scramble(key + np.uint64(value))
            keys[document, band] = key
