"""Runs the stages, and turns their answers about distinct sets into answers about documents."""

import numpy as np

from retold.duplicates import groups
from retold.duplicates.blocks import pack
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import replace_hashes_by_codes
from retold.duplicates.groups import Keepers
from retold.duplicates.join import Join, Pairs
from retold.duplicates.matching import measure_pairs
from retold.duplicates.measures import Measure
from retold.duplicates.postings import band_postings, prefix_postings
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import ShingledBatch
from retold.execution.arrays import Int64s, UInt64s
from retold.execution.progress import report_progress
from retold.execution.workers import Workers

# Listing all pairs uses every core, so it is tried first. Past this many, groups are large.
_PAIRS_TRIED, _PAIRS_TRIED_A_SET = 1_000_000, 8
# Sets a reference apart from an equal input: those two are a pair, not copies.
_REFERENCE_SALT = np.uint64(0x5851F42D4C957F2D)


class Search:
    def __init__(
        self,
        corpus: Corpus,
        batches: list[ShingledBatch],
        settings: DedupSettings,
        workers: Workers,
    ) -> None:
        self._corpus, self._settings = corpus, settings
        measure = Measure.of(settings)
        fingerprints = np.concatenate([batch.fingerprints for batch in batches])
        fingerprints[corpus.inputs.stop :] ^= _REFERENCE_SALT
        self._copies = Copies.among(_in_order_of_preference(corpus, settings), fingerprints)
        band_keys = _band_keys(batches)

        replace_hashes_by_codes([chunk for batch in batches for chunk in batch.chunks], workers)
        firsts = self._copies.firsts
        least = corpus.sizes + 1
        least[firsts] = measure.least_with_any(corpus.sizes[firsts])
        sets = pack(batches, least, workers)

        report_progress("Indexing")
        self._joined = np.flatnonzero(sets.repeated[firsts])
        """The distinct sets that the sieve let through."""
        documents = firsts[self._joined]
        sets = sets.take(documents)
        probing = int(np.count_nonzero(documents < corpus.inputs.stop))
        first_listed = 0 if corpus.references is None else probing
        if band_keys is None:
            postings = prefix_postings(sets, measure, first_listed)
        else:
            postings = band_postings(sets, band_keys[documents], first_listed)
        self._join = Join(sets, postings, measure, probing, workers)
        self._set_pairs = self._join.all_pairs(_PAIRS_TRIED + _PAIRS_TRIED_A_SET * probing)

    def keepers(self) -> Keepers:
        """For each document. Copies share the fate of their set."""
        copies, corpus = self._copies, self._corpus
        of_set = Keepers(np.arange(len(copies.counts)), np.ones(len(copies.counts)))
        joined = self._keepers_of_joined_sets()
        of_set.keeper[self._joined] = self._joined[joined.keeper]
        of_set.similarity[self._joined] = joined.similarity

        members, own_set = copies.members, np.repeat(np.arange(len(copies.counts)), copies.counts)
        if corpus.references is not None:
            matched = of_set.keeper[own_set] != own_set
            members, own_set = members[matched], own_set[matched]
        keepers = Keepers(np.arange(len(corpus.ids)), np.ones(len(corpus.ids)))
        keepers.keeper[members] = copies.firsts[of_set.keeper[own_set]]
        keepers.similarity[members] = of_set.similarity[own_set]
        return keepers

    def pairs(self, limit: int) -> Pairs | None:
        """All pairs of documents with a < b, sorted; or None if there are over `limit`."""
        copies, among_inputs = self._copies, self._corpus.references is None
        limit -= copies.inner_pair_count() if among_inputs else 0
        pairs = self._set_pairs or (self._join.all_pairs(limit) if limit >= 0 else None)
        if pairs is None:
            return None
        numbers = self._joined.astype(np.int32)
        pairs = Pairs(numbers[pairs.a], numbers[pairs.b], pairs.similarity)
        if copies.expanded_count(pairs) > limit:
            return None
        pairs = Pairs.joined([copies.expanded(pairs), *[copies.inner_pairs()] * among_inputs])
        pairs = Pairs(np.minimum(pairs.a, pairs.b), np.maximum(pairs.a, pairs.b), pairs.similarity)
        return pairs.take(np.argsort(pairs.a.astype(np.int64) << 32 | pairs.b))

    def _keepers_of_joined_sets(self) -> Keepers:
        join, count = self._join, len(self._joined)
        report_progress("Grouping")
        if self._corpus.references is not None:
            return groups.claimed_by_best_reference(self._set_pairs or join.best_pairs(), count)
        pairs = self._set_pairs or join.claiming_pairs(self._settings.transitive)
        if not self._settings.transitive:
            return groups.claimed_by_first(pairs, count)
        keepers = Keepers(groups.first_of_component(pairs, count), np.empty(count))
        order = np.argsort(keepers.keeper, kind="stable")
        keepers.similarity[order] = measure_pairs(
            join.sets, join.measure, keepers.keeper[order], order
        )
        return keepers


def _in_order_of_preference(corpus: Corpus, settings: DedupSettings) -> Int64s:
    """The documents that have shingles: inputs before references, and the preferred first."""
    documents = np.flatnonzero(corpus.sizes)
    keys = [(documents >= corpus.inputs.stop).astype(np.int64)]
    if settings.measure == "containment":
        keys.append(-corpus.sizes[documents])
    if settings.prefer == "longest":
        keys.append(-corpus.lengths[documents])
    return documents[np.lexsort(keys[::-1])]


def _band_keys(batches: list[ShingledBatch]) -> UInt64s | None:
    keys = [batch.band_keys for batch in batches if batch.band_keys is not None]
    return np.concatenate(keys) if keys else None
