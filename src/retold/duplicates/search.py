"""Turns the join's pairs of distinct sets into pairs and groups of documents."""

from collections.abc import Set
from copy import copy
from functools import cached_property

import numpy as np

from retold.duplicates import groups
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.groups import Groups, Keepers
from retold.duplicates.join import Pairs
from retold.duplicates.settings import DedupSettings
from retold.duplicates.sharded_join import ShardedJoin
from retold.model.arrays import Flags, Int32s, Int64s
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.readers.overlap import as_inputs
from retold.runtime.progress import report_progress


class Search:
    """The outcome of a join, from which pairs and groups are computed when they are asked for.

    All pairs of sets are listed at the start, unless they are too many. Then each request runs the
    join again in a form that needs less.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: DedupSettings,
        copies: Copies,
        joined: Int64s,
        join: ShardedJoin,
    ) -> None:
        """`joined` has, for each set in the `join`, its number among the sets of `copies`."""
        self._corpus, self._settings, self._copies = corpus, settings, copies
        self._joined, self._join = joined, join
        self._set_pairs = join.first_pairs()
        self._as_input: Int64s | None = None

    def share(self, ids: Set[str]) -> None:
        """Marks the documents with these ids as both inputs and references.

        None of them is then its own match, and a pair of two of them is listed once.
        """
        if ids:
            corpus = self._corpus
            self._as_input = as_inputs(corpus.ids, corpus.inputs, corpus.references or (), ids)

    def groups(self) -> Groups:
        keepers = self.keepers() if self._as_input is None else self._keepers_of_overlapping_sets()
        return Groups.of(keepers, len(self._corpus.inputs))

    def groups_at(self, threshold: float) -> Groups | None:
        """Returns the groups at a higher threshold; or None if the pairs were too many to list."""
        return stricter.groups() if (stricter := self.at(threshold)) else None

    def at(self, threshold: float) -> "Search | None":
        """Returns this search at a higher threshold; or None if the pairs were too many to list."""
        if (pairs := self._deciding_pairs) is None:
            return None
        stricter = copy(self)
        stricter._set_pairs = pairs.take(pairs.similarity >= threshold)
        return stricter

    @cached_property
    def _deciding_pairs(self) -> Pairs | None:
        """Enough pairs of sets to decide the groups at any threshold; None if too many."""
        if self._set_pairs or self._corpus.references is None:
            return self._set_pairs
        if self._as_input is None:
            return self._best_pairs
        return self._join.all_pairs(self._settings.max_pairs)

    @cached_property
    def _best_pairs(self) -> Pairs:
        return self._join.best_pairs()

    def _keepers_of_overlapping_sets(self) -> Keepers:
        """Returns the keepers where some documents are both inputs and references.

        Two such documents would each be dropped for the other, so their pairs are decided in order,
        as pairs of inputs are.
        """
        if (pairs := self.pairs(limit := self._settings.max_pairs)) is None:
            raise InputError(
                f"Some files are both inputs and references, and there are over {limit:,} pairs. "
                "Give each file on one side only, or raise ",
                Option("max_pairs"),
                ".",
            )
        mutual = self._is_mutual(pairs)
        keepers = groups.claimed_by_best_reference(pairs.take(~mutual), len(self._corpus.ids))
        pairs = pairs.take(mutual)
        groups.claim_in_order(pairs._replace(b=self._input_of(pairs.b)), keepers)
        return keepers

    def _input_of(self, documents: Int32s) -> Int32s:
        """Replaces each reference that is also an input by the number of that input."""
        return documents if self._as_input is None else self._as_input[documents].astype(np.int32)

    def _is_mutual(self, pairs: Pairs) -> Flags:
        """Returns, for each pair, whether both its documents are inputs and also references."""
        inputs, references = self._corpus.inputs, np.array(self._corpus.references, np.int32)
        mutual: Flags = np.isin(pairs.a, self._input_of(references))
        return mutual & (self._input_of(pairs.b) < inputs.stop)

    def keepers(self, is_free: Flags | None = None) -> Keepers:
        """Returns the keeper of each document. Copies get the keeper of their set.

        If `is_free` is given, only the documents that it flags may claim others.
        """
        copies, corpus = self._copies, self._corpus
        of_set = Keepers(np.arange(len(copies.counts)), np.ones(len(copies.counts)))
        joined = self._keepers_of_joined_sets(
            None if is_free is None else is_free[copies.firsts[self._joined]]
        )
        of_set.keeper[self._joined] = self._joined[joined.keeper]
        of_set.similarity[self._joined] = joined.similarity

        members, their_set = copies.members, np.repeat(np.arange(len(copies.counts)), copies.counts)
        if corpus.references is not None:
            # Inputs are not compared with one another, so copies without a reference all stay.
            matched = of_set.keeper[their_set] != their_set
            members, their_set = members[matched], their_set[matched]
        keepers = Keepers(np.arange(len(corpus.ids)), np.ones(len(corpus.ids)))
        keepers.keeper[members] = copies.firsts[of_set.keeper[their_set]]
        keepers.similarity[members] = of_set.similarity[their_set]
        return keepers

    def pairs(self, limit: int) -> Pairs | None:
        """Returns all pairs of documents with a < b, sorted; or None if there are over `limit`."""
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
        # One packed key sorts by a, and then by b.
        return pairs.take(np.argsort(pairs.a.astype(np.int64) << 32 | pairs.b))

    def _keepers_of_joined_sets(self, is_free: Flags | None) -> Keepers:
        join, count = self._join, len(self._joined)
        report_progress("Grouping")
        if self._corpus.references is not None:
            return groups.claimed_by_best_reference(self._set_pairs or self._best_pairs, count)
        pairs = self._set_pairs or join.claiming_pairs(self._settings.transitive, is_free)
        if is_free is not None:
            pairs = pairs.take(is_free[pairs.a])
        if not self._settings.transitive:
            return groups.claimed_by_first(pairs, count)
        keepers = Keepers(groups.first_of_component(pairs, count), np.ones(count))
        order = np.argsort(keepers.keeper, kind="stable")
        # The join knows only repeated shingles, so it would find a set unlike itself.
        order = order[keepers.keeper[order] != order]
        keepers.similarity[order] = join.similarities(keepers.keeper[order], order)
        return keepers
