"""What is known of a job's documents once they are read. Their texts are not kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retold.model.arrays import Int64s


@dataclass(frozen=True)
class Corpus:
    """Documents are numbered as they were read: the inputs, then any references."""

    ids: Sequence[str]
    lengths: Int64s
    """In characters."""
    sizes: Int64s
    """In what the job compares: distinct shingles, or words."""
    inputs: range
    references: range | None

    def wordless(self) -> list[str]:
        return [self.ids[number] for number in np.flatnonzero(self.sizes == 0).tolist()]
