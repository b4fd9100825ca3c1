"""What is known of a job's documents once they are read. Their texts are not kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retold.model.arrays import Int64s


@dataclass(frozen=True)
class Corpus:
    """Columns with a row for each document, in reading order: the inputs, then any references."""

    ids: Sequence[str]
    lengths: Int64s
    """Each document's length in characters."""
    sizes: Int64s
    """Each document's size in what the job compares: distinct shingles, or words."""
    inputs: range
    references: range | None

    def wordless(self) -> list[str]:
        """Returns the ids of the documents that have nothing to compare."""
        return [self.ids[number] for number in np.flatnonzero(self.sizes == 0).tolist()]
