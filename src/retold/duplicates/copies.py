"""Finds documents with equal shingle sets, so that only one of them has to enter the join."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.corpus import Corpus
from retold.duplicates.join import Pairs
from retold.duplicates.preference import ranks_of
from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Int64s, Records, bounds_of, concatenated_ranges
from retold.store.reading import Segments
from retold.text.hashing import intern

# Gives a reference another fingerprint than an equal input, since the join must pair those two.
_REFERENCE_SALT = np.uint64(0x5851F42D4C957F2D)


class Copies(NamedTuple):
    """The documents of each distinct set.

    Set s has the documents `members[bounds[s] : bounds[s + 1]]`, the preferred one first.
    """

    bounds: Int64s
    members: Int64s

    @staticmethod
    def among(corpus: Corpus, segments: Segments, settings: DedupSettings) -> "Copies":
        """Groups the documents by fingerprint, and leaves out those without shingles.

        Sets are numbered with inputs before references, and then in order of preference. Under
        containment, larger sets come first whatever is preferred.
        """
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
        """For each set, its preferred document, which represents it in the join."""
        return self.members[self.bounds[:-1]]

    def inner_pair_count(self) -> int:
        return int((self.counts * (self.counts - 1) // 2).sum())

    def inner_pairs(self) -> Pairs:
        """Returns all pairs of documents that have the same set. Their similarity is 1."""
        places = np.arange(len(self.members))
        # Each member is paired with the members that follow it in its set, of which there are
        # `later`.
        later = np.repeat(self.bounds[1:], self.counts) - places - 1
        a, b = np.repeat(self.members, later), self.members[concatenated_ranges(places + 1, later)]
        return Pairs(a.astype(np.int32), b.astype(np.int32), np.ones(len(a)))

    def expanded_count(self, pairs: Pairs) -> int:
        """Returns how many pairs `expanded` would give, without making them."""
        return int(self.counts[pairs.a] @ self.counts[pairs.b])

    def expanded(self, pairs: Pairs) -> Pairs:
        """Turns pairs of sets into all pairs of their documents."""
        # Each round expands side b and swaps the sides, so two rounds expand both.
        for _side in "ab":
            counts = self.counts[pairs.b]
            documents = self.members[concatenated_ranges(self.bounds[pairs.b], counts)]
            others, similarity = np.repeat(pairs.a, counts), np.repeat(pairs.similarity, counts)
            pairs = Pairs(documents.astype(np.int32), others, similarity)
        return pairs
