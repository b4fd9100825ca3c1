"""Documents with equal shingle sets. One of them stands for all in the join."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.corpus import Corpus
from retold.duplicates.join import Pairs
from retold.duplicates.preference import ranks_of
from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Int64s, Records, bounds_of, concatenated_ranges
from retold.store.reading import Segments
from retold.text.hashing import intern

# Sets a reference apart from an equal input: those two are a pair, not copies.
_REFERENCE_SALT = np.uint64(0x5851F42D4C957F2D)


class Copies(NamedTuple):
    """Distinct set s is in the documents `members[bounds[s] : bounds[s + 1]]`, preferred first."""

    bounds: Int64s
    members: Int64s

    @staticmethod
    def among(corpus: Corpus, segments: Segments, settings: DedupSettings) -> "Copies":
        """Sets are numbered with inputs before references, and the preferred first."""
        fingerprints = segments.column("fingerprints")
        fingerprints[corpus.inputs.stop :] ^= _REFERENCE_SALT
        documents = np.flatnonzero(corpus.sizes)
        keys: list[Records] = [(documents >= corpus.inputs.stop).astype(np.int64)]
        if settings.measure == "containment":
            keys.append(-corpus.sizes[documents])
        if settings.prefer == "longest":
            keys.append(-corpus.lengths[documents])
        elif settings.preferred_column:
            keys.append(ranks_of(segments, settings.prefer)[documents])
        documents = documents[np.lexsort(keys[::-1])]
        numbers, firsts = intern(fingerprints[documents], len(documents))
        bounds = bounds_of(np.bincount(numbers, minlength=len(firsts)))
        return Copies(bounds, documents[np.argsort(numbers, kind="stable")])

    @property
    def counts(self) -> Int64s:
        return np.diff(self.bounds)

    @property
    def firsts(self) -> Int64s:
        return self.members[self.bounds[:-1]]

    def inner_pair_count(self) -> int:
        return int((self.counts * (self.counts - 1) // 2).sum())

    def inner_pairs(self) -> Pairs:
        places = np.arange(len(self.members))
        later = np.repeat(self.bounds[1:], self.counts) - places - 1
        a, b = np.repeat(self.members, later), self.members[concatenated_ranges(places + 1, later)]
        return Pairs(a.astype(np.int32), b.astype(np.int32), np.ones(len(a)))

    def expanded_count(self, pairs: Pairs) -> int:
        return int(self.counts[pairs.a] @ self.counts[pairs.b])

    def expanded(self, pairs: Pairs) -> Pairs:
        """From pairs of sets to all pairs of their documents."""
        for _side in "ab":
            counts = self.counts[pairs.b]
            documents = self.members[concatenated_ranges(self.bounds[pairs.b], counts)]
            others, similarity = np.repeat(pairs.a, counts), np.repeat(pairs.similarity, counts)
            pairs = Pairs(documents.astype(np.int32), others, similarity)
        return pairs
