"""Deduplicates a new batch against earlier records, and then within itself.

An input that matches an earlier record is dropped for it. The remaining inputs form groups.
"""

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.join import Pairs
from retold.duplicates.search import Search


class SearchAfter:
    """Combines a search against the `earlier` records and one `within` the batch.

    Its methods are those of `Search`.
    """

    def __init__(self, earlier: Search, within: Search, inputs: int) -> None:
        self._earlier, self._within, self._inputs = earlier, within, inputs

    def groups(self) -> Groups:
        """Returns the groups. An input that is dropped for an earlier record cannot be a keeper."""
        keepers = self._earlier.keepers()
        is_free = keepers.keeper == np.arange(len(keepers.keeper))
        for column, within_batch in zip(keepers, self._within.keepers(is_free), strict=True):
            column[is_free] = within_batch[is_free]
        return Groups.of(keepers, self._inputs)

    def groups_at(self, threshold: float) -> Groups | None:
        earlier, within = self._earlier.at(threshold), self._within.at(threshold)
        return SearchAfter(earlier, within, self._inputs).groups() if earlier and within else None

    def pairs(self, limit: int) -> Pairs | None:
        earlier = self._earlier.pairs(limit)
        within = earlier and self._within.pairs(limit - len(earlier.a))
        if not (earlier and within):
            return None
        pairs = Pairs.joined([earlier, within])
        return pairs.take(np.lexsort((pairs.b, pairs.a)))
