"""Turns matching pairs into groups, each with one member that is kept: its keeper."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.join import Pairs
from retold.model.arrays import Flags, Floats, Int64s
from retold.runtime.components import components
from retold.runtime.kernel import kernel


class Keepers(NamedTuple):
    """For each item, the one kept in its place, which may be itself, and their similarity."""

    keeper: Int64s
    similarity: Floats


class Groups(NamedTuple):
    """Columns with a row for each input that is in a group.

    Groups come in the order of their keepers, and within a group the keeper comes first.
    """

    members: Int64s
    numbers: Int64s
    """The number of the row's group."""
    keepers: Int64s
    similarity: Floats
    sizes: Int64s
    """For each group, its number of rows. Unlike the others, this is not a column."""

    @staticmethod
    def of(keepers: Keepers, inputs: int) -> "Groups":
        """Lists the items that have or are another's keeper.

        Items from `inputs` on are references, and get no row.
        """
        grouped = keepers.keeper != np.arange(len(keepers.keeper))
        grouped[keepers.keeper[grouped]] = True
        members = np.flatnonzero(grouped[:inputs])
        members = members[np.lexsort((keepers.keeper[members] != members, keepers.keeper[members]))]
        kept = keepers.keeper[members]
        _, numbers, sizes = np.unique(kept, return_inverse=True, return_counts=True)
        return Groups(members, numbers, kept, keepers.similarity[members], sizes)

    @property
    def dropped(self) -> Flags:
        return np.not_equal(self.members, self.keepers)


def claimed_by_first(pairs: Pairs, count: int) -> Keepers:
    """Groups greedily: in order, each item that is not yet claimed is kept, and claims its matches.

    Pairs must have a < b, and be sorted by a. Each dropped item then matches its keeper, and no two
    keepers match.
    """
    keepers = Keepers(np.arange(count), np.ones(count))
    claim_in_order(pairs, keepers)
    return keepers


def claimed_by_best_reference(pairs: Pairs, count: int) -> Keepers:
    """Makes the most similar reference (b) the keeper of each input (a) that has a pair."""
    best = best_of(pairs)
    keepers = Keepers(np.arange(count), np.ones(count))
    keepers.keeper[best.a], keepers.similarity[best.a] = best.b, best.similarity
    return keepers


def best_of(pairs: Pairs) -> Pairs:
    """Returns one pair for each a: that with the most similar b, or the first b among equals."""
    ranked = pairs.take(np.lexsort((pairs.b, -pairs.similarity, pairs.a)))
    return ranked.take(np.diff(ranked.a, prepend=-1) != 0)


def first_of_component(pairs: Pairs, count: int) -> Int64s:
    """Returns, for each item, the lowest item that a chain of pairs connects it to."""
    return components(pairs.a.astype(np.int64), pairs.b.astype(np.int64), count)


@kernel
def claim_in_order(pairs: Pairs, keepers: Keepers) -> None:
    """Goes through `pairs`, and makes a the keeper of b wherever neither has been claimed yet.

    Pairs (0, 1), (1, 2) and (2, 3) give the keepers 0 0 2 2: item 1 is claimed by 0, and so cannot
    claim 2. `keepers` is changed in place, in one pass.
    """
    for pair in range(len(pairs.a)):
        a, b = pairs.a[pair], pairs.b[pair]
        if keepers.keeper[a] == a and keepers.keeper[b] == b:
            keepers.keeper[b], keepers.similarity[b] = a, pairs.similarity[pair]
