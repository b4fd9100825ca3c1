"""The rows for groups and pairs of near-duplicates, shared by texts and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.join import Pairs as PairNumbers
from retold.model.arrays import Flags
from retold.model.errors import OutputError
from retold.model.problems import Option
from retold.results.base import Result, Row
from retold.results.wording import counted
from retold.writers.tables import Columns


@dataclass(frozen=True, slots=True)
class Member:
    """A document in a group of near-duplicates."""

    id: str
    group: int
    duplicate_of: str | None
    """The document that is kept in place of this one. None if this one is kept."""
    similarity: float
    """Its similarity to the document that is kept."""


@dataclass(frozen=True, slots=True)
class Pair:
    """Two documents that reach the threshold. `a` was read first."""

    a: str
    b: str
    similarity: float


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Result[Pair]):
    """Every pair that reaches the threshold, in the order of the inputs."""

    row_type: ClassVar[type[Pair]] = Pair
    noun = "pair"
    ids: Sequence[str]
    numbers: PairNumbers

    def __len__(self) -> int:
        return len(self.numbers.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return pair_columns(self.ids, self.numbers.take(np.array(numbers, int)))


def pair_columns(ids: Sequence[str], pairs: PairNumbers) -> Columns:
    a, b, similarity = pairs
    # A document is in many pairs, and its id is slow to read, so each is read once.
    documents, places = np.unique(np.concatenate([a, b]), return_inverse=True)
    names = np.array([ids[number] for number in documents.tolist()], object)
    a_ids, b_ids = names[places].reshape(2, -1).tolist()
    return {"a": a_ids, "b": b_ids, "similarity": similarity.tolist()}


class GroupSummary(NamedTuple):
    """A group as views show it: the item that is kept, and how many are dropped for it."""

    number: int
    keeper: int
    dropped: int
    weakest: list[tuple[int, float]]
    """Some of the dropped items with their similarities, the least similar first."""


def largest_groups(groups: Groups, count: int, members: int) -> list[GroupSummary]:
    """Summarise the `count` largest groups, each with up to `members` of its dropped items."""
    numbers = np.argsort(-groups.sizes, kind="stable")[:count]
    # Sort the dropped items of those groups by group and then by similarity, and find each group's
    # range among them.
    rows = np.flatnonzero(groups.dropped & np.isin(groups.numbers, numbers))
    rows = rows[np.lexsort((groups.similarity[rows], groups.numbers[rows]))]
    firsts, stops = groups.numbers[rows].searchsorted([numbers, numbers + 1]).tolist()
    summaries = []
    for number, first, stop in zip(numbers.tolist(), firsts, stops, strict=True):
        shown = rows[first:stop][:members]
        weakest = zip(
            groups.members[shown].tolist(), groups.similarity[shown].tolist(), strict=True
        )
        keeper = int(groups.keepers[rows[first]])
        summaries.append(GroupSummary(number + 1, keeper, stop - first, list(weakest)))
    return summaries


@dataclass(frozen=True, eq=False, repr=False)
class Grouping(Result[Row]):
    """A result that lists the items in groups, group by group, with the one to keep first."""

    groups: Groups
    ids: Sequence[str]
    input_count: int
    reference_count: int | None

    def __len__(self) -> int:
        return len(self.groups.members)

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen, groups, ids = np.array(numbers, int), self.groups, self.ids
        members, keepers = groups.members[chosen].tolist(), groups.keepers[chosen].tolist()
        return {
            "id": [ids[member] for member in members],
            "group": (groups.numbers[chosen] + 1).tolist(),
            "duplicate_of": [
                None if keeper == member else ids[keeper]
                for member, keeper in zip(members, keepers, strict=True)
            ],
            "similarity": groups.similarity[chosen].tolist(),
        }

    @property
    def keep_mask(self) -> Flags:
        """For each input in order, whether it is kept: `table[result.keep_mask]`."""
        keep = np.ones(self.input_count, np.bool_)
        keep[self.groups.members[self.groups.dropped]] = False
        return keep

    def largest(self, count: int, members: int) -> list[GroupSummary]:
        return largest_groups(self.groups, count, members)

    def headline(self) -> str:
        dropped, items = int(self.groups.dropped.sum()), counted(self.input_count, self.noun)
        if (references := self.reference_count) is not None:
            return f"{dropped:,} of {items} match one of {counted(references, 'reference')}"
        if not dropped:
            return f"No near-duplicates among {items}"
        return (
            f"{counted(dropped, 'near-duplicate')} in {counted(len(self.groups.sizes), 'group')}; "
            f"{self.input_count - dropped:,} of {items} kept"
        )

    def _pairs(self, search: Callable[[int], PairNumbers | None], limit: int) -> PairNumbers:
        """Return the pairs that `search` finds, or raise `OutputError` if they exceed `limit`."""
        if (pairs := search(limit)) is None:
            largest = counted(int(self.groups.sizes.max()), self.noun)
            fault = f"There are over {limit:,} pairs: the largest group has {largest}. "
            steps = "The groups (", Option("output"), ") need no pairs; or raise "
            raise OutputError(fault, *steps, Option("max_pairs"), ".")
        return pairs
