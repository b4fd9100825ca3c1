"""Similar complaints, as rows and as ComplaintGroup's lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.render.tables import Columns, InBatches, Schema


@dataclass(frozen=True)
class SimilarTable(InBatches):
    schema: ClassVar[Schema] = {
        "a": str,
        "b": str,
        "similarity": float,
        "a_number": int,
        "b_number": int,
    }
    ids: dict[int, str]
    selves: list[int]
    """The messages that were asked about and have text. Their pairs follow in this order."""
    a: Int64s
    b: Int64s
    similarity: Floats

    def __len__(self) -> int:
        return len(self.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        a, b, similarity = (own[chosen].tolist() for own in (self.a, self.b, self.similarity))
        ids = {"a": list(map(self.ids.get, a)), "b": list(map(self.ids.get, b))}
        return {**ids, "similarity": similarity, "a_number": a, "b_number": b}

    def classic_lines(self) -> Iterator[str]:
        place = 0
        for number in self.selves:
            yield f"{number} / {number} == 100.0000\n"
            while place < len(self) and self.a[place] == number:
                yield f"{number} / {self.b[place]} == {100 * self.similarity[place]:.4f}\n"
                place += 1
