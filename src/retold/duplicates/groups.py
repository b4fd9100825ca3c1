"""From matching pairs to groups, each with one member that is kept."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.join import Pairs
from retold.model.arrays import Flags, Floats, Int64s
from retold.runtime.components import components
from retold.runtime.kernel import kernel


class Keepers(NamedTuple):
    """For each item, the one kept for it, which may be itself, and their similarity."""

    keeper: Int64s
    similarity: Floats


class Groups(NamedTuple):
    """A row for each input in a group: groups in the order of their keepers, the keeper first."""

    members: Int64s
    numbers: Int64s
    keepers: Int64s
    similarity: Floats
    sizes: Int64s
    """Not a column: the rows of each group."""

    @staticmethod
    def of(keepers: Keepers, inputs: int) -> "Groups":
        """Items from `inputs` on are references, and get no row."""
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
    """In order, an item that nobody has claimed is kept, and claims its free matches.

    Pairs have a < b, and are sorted by a. So each dropped item matches its own keeper, and no
    two keepers match.
    """
    keepers = Keepers(np.arange(count), np.ones(count))
    claim_in_order(pairs, keepers)
    return keepers


def claimed_by_best_reference(pairs: Pairs, count: int) -> Keepers:
    best = best_of(pairs)
    keepers = Keepers(np.arange(count), np.ones(count))
    keepers.keeper[best.a], keepers.similarity[best.a] = best.b, best.similarity
    return keepers


def best_of(pairs: Pairs) -> Pairs:
    """For each a, its most similar b; of equals, the first."""
    ranked = pairs.take(np.lexsort((pairs.b, -pairs.similarity, pairs.a)))
    return ranked.take(np.diff(ranked.a, prepend=-1) != 0)


def first_of_component(pairs: Pairs, count: int) -> Int64s:
    return components(pairs.a.astype(np.int64), pairs.b.astype(np.int64), count)


@kernel
def claim_in_order(pairs: Pairs, keepers: Keepers) -> None:
    for pair in range(len(pairs.a)):
        a, b = pairs.a[pair], pairs.b[pair]
        if keepers.keeper[a] == a and keepers.keeper[b] == b:
            keepers.keeper[b], keepers.similarity[b] = a, pairs.similarity[pair]
