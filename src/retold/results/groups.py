"""Groups and pairs as rows, whether of texts or of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.join import Pairs as PairNumbers
from retold.model.arrays import Flags
from retold.model.errors import OutputError
from retold.model.problems import Option
from retold.results.base import Result
from retold.results.wording import counted
from retold.writers.tables import Columns


@dataclass(frozen=True, slots=True)
class Member:
    """A document in a group of near-duplicates."""

    id: str
    group: int
    duplicate_of: str | None
    """The document kept for this one, or None if this is it."""
    similarity: float
    """To the one kept."""


@dataclass(frozen=True, slots=True)
class Pair:
    """Two documents that reach the threshold. `a` was read first."""

    a: str
    b: str
    similarity: float


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Result[Pair]):
    """Every pair that reaches the threshold, in the order of the inputs."""

    row_type = Pair
    ids: Sequence[str]
    numbers: PairNumbers

    def __len__(self) -> int:
        return len(self.numbers.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return pair_columns(self.ids, self.numbers.take(np.array(numbers, int)))

    def headline(self) -> str:
        return counted(len(self), "pair")


def pair_columns(ids: Sequence[str], pairs: PairNumbers) -> Columns:
    (a, b, similarity), name = (column.tolist() for column in pairs), ids.__getitem__
    return {"a": list(map(name, a)), "b": list(map(name, b)), "similarity": similarity}


def member_columns(ids: Sequence[str], groups: Groups, numbers: Sequence[int]) -> Columns:
    chosen = np.array(numbers, int)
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


def kept(groups: Groups, inputs: int) -> Flags:
    keep = np.ones(inputs, np.bool_)
    keep[groups.members[groups.dropped]] = False
    return keep


def headline(groups: Groups, inputs: int, references: int | None, noun: str) -> str:
    dropped, items = int(groups.dropped.sum()), counted(inputs, noun)
    if references is not None:
        return f"{dropped:,} of {items} match one of {counted(references, 'reference')}"
    if not dropped:
        return f"No near-duplicates among {items}"
    return (
        f"{counted(dropped, 'near-duplicate')} in {counted(len(groups.sizes), 'group')}; "
        f"{inputs - dropped:,} of {items} kept"
    )


def too_many_pairs(limit: int, groups: Groups, noun: str) -> OutputError:
    return OutputError(
        f"There are over {limit:,} pairs: the largest group has "
        f"{counted(int(groups.sizes.max()), noun)}. "
        "The groups (",
        Option("output"),
        ") need no pairs; or raise ",
        Option("max_pairs"),
        ".",
    )
