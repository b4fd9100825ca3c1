"""Runs the stages, and turns their answers about distinct sets into answers about documents."""

import math
from collections.abc import Set

import numpy as np

from retold.duplicates import groups
from retold.duplicates.blocks import pack
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import replace_hashes_by_codes
from retold.duplicates.groups import Groups, Keepers
from retold.duplicates.join import AnyJoin, Join, Pairs
from retold.duplicates.measures import Measure
from retold.duplicates.postings import bytes_to_join, postings_of, prefix_lengths
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import ShingledBatch
from retold.model.arrays import Flags, Int32s, Int64s, UInt64s
from retold.model.errors import InputError
from retold.readers.overlap import as_inputs
from retold.runtime.budget import TooLargeError
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers

# Sets a reference apart from an equal input: those two are a pair, not copies.
_REFERENCE_SALT = np.uint64(0x5851F42D4C957F2D)


def search_in_memory(
    corpus: Corpus,
    batches: list[ShingledBatch],
    settings: DedupSettings,
    workers: Workers,
    room: float = math.inf,
) -> "Search":
    measure, band_keys = Measure.of(settings), _band_keys(batches)
    fingerprints = np.concatenate([batch.fingerprints for batch in batches])
    copies = copies_among(np.flatnonzero(corpus.sizes), fingerprints, corpus, settings)

    replace_hashes_by_codes([chunk for batch in batches for chunk in batch.chunks], workers)
    firsts = copies.firsts
    least = corpus.sizes + 1
    least[firsts] = measure.least_with_any(corpus.sizes[firsts])
    sets = pack(batches, least, workers)

    report_progress("Indexing")
    joined = np.flatnonzero(sets.repeated[firsts])
    documents = firsts[joined]
    sets = sets.take(documents)
    if bytes_to_join(sets.stops - sets.starts, prefix_lengths(sets, measure)).sum() > room:
        raise TooLargeError
    probing = int(np.count_nonzero(documents < corpus.inputs.stop))
    first_listed = 0 if corpus.references is None else probing
    band_keys = None if band_keys is None else band_keys[documents]
    postings = postings_of(sets, band_keys, measure, first_listed)
    return Search(corpus, settings, copies, joined, Join(sets, postings, measure, probing, workers))


def copies_among(
    documents: Int64s, fingerprints: UInt64s, corpus: Corpus, settings: DedupSettings
) -> Copies:
    """Sets are numbered with inputs before references, and the preferred first."""
    fingerprints[corpus.inputs.stop :] ^= _REFERENCE_SALT
    keys = [(documents >= corpus.inputs.stop).astype(np.int64)]
    if settings.measure == "containment":
        keys.append(-corpus.sizes[documents])
    if settings.prefer == "longest":
        keys.append(-corpus.lengths[documents])
    return Copies.among(documents[np.lexsort(keys[::-1])], fingerprints)


class Search:
    def __init__(
        self, corpus: Corpus, settings: DedupSettings, copies: Copies, joined: Int64s, join: AnyJoin
    ) -> None:
        """`joined` are the distinct sets that the sieve let through to the `join`."""
        self._corpus, self._settings, self._copies = corpus, settings, copies
        self._joined, self._join = joined, join
        self._set_pairs = join.first_pairs()
        self._as_input: Int64s | None = None

    def share(self, ids: Set[str]) -> None:
        """These documents are in both sets. None is its own match, and a pair of them is one."""
        if ids:
            corpus = self._corpus
            self._as_input = as_inputs(corpus.ids, corpus.inputs, corpus.references or (), ids)

    def groups(self) -> Groups:
        keepers = self._keepers() if self._as_input is None else self._keepers_of_overlapping_sets()
        return Groups.of(keepers, len(self._corpus.inputs))

    def _keepers_of_overlapping_sets(self) -> Keepers:
        if (pairs := self.pairs(limit := self._settings.max_pairs)) is None:
            raise InputError(
                f"Some files are both inputs and references, and there are over {limit:,} pairs. "
                "Give each file on one side only, or raise --max-pairs."
            )
        mutual = self._is_mutual(pairs)
        keepers = groups.claimed_by_best_reference(pairs.take(~mutual), len(self._corpus.ids))
        pairs = pairs.take(mutual)
        groups.claim_in_order(pairs._replace(b=self._input_of(pairs.b)), keepers)
        return keepers

    def _input_of(self, documents: Int32s) -> Int32s:
        return documents if self._as_input is None else self._as_input[documents].astype(np.int32)

    def _is_mutual(self, pairs: Pairs) -> Flags:
        """Whether both documents are in both sets."""
        inputs, references = self._corpus.inputs, np.array(self._corpus.references, np.int32)
        mutual: Flags = np.isin(pairs.a, self._input_of(references))
        return mutual & (self._input_of(pairs.b) < inputs.stop)

    def _keepers(self) -> Keepers:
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
        if self._as_input is not None:
            pairs = pairs.take(~self._is_mutual(pairs) | (pairs.a < self._input_of(pairs.b)))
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
        keepers.similarity[order] = join.similarities(keepers.keeper[order], order)
        return keepers


def _band_keys(batches: list[ShingledBatch]) -> UInt64s | None:
    keys = [batch.band_keys for batch in batches if batch.band_keys is not None]
    return np.concatenate(keys) if keys else None
