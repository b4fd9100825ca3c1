"""Groups and pairs as rows, whether of texts or of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.join import Pairs
from retold.model.errors import OutputError
from retold.render.tables import Columns, InBatches, Schema
from retold.render.wording import counted


@dataclass(frozen=True)
class PairTable(InBatches):
    schema: ClassVar[Schema] = {"a": str, "b": str, "similarity": float}
    ids: Sequence[str]
    pairs: Pairs

    def __len__(self) -> int:
        return len(self.pairs.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        a, b, similarity = (column.tolist() for column in self.pairs.take(np.array(numbers, int)))
        name = self.ids.__getitem__
        return {"a": list(map(name, a)), "b": list(map(name, b)), "similarity": similarity}


@dataclass(frozen=True)
class GroupTable:
    schema: ClassVar[Schema] = {"id": str, "group": int, "duplicate_of": str, "similarity": float}
    ids: Sequence[str]
    groups: Groups

    def rows(self, numbers: Sequence[int]) -> Columns:
        ids, groups, chosen = self.ids, self.groups, np.array(numbers, int)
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
        "The groups (-o) need no pairs; or raise --max-pairs."
    )
