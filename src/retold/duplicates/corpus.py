"""What is known of a job's documents once they are read. Their texts are not kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from retold.model.arrays import Int64s


@dataclass(frozen=True)
class Corpus:
    """Documents are numbered as they were read: the inputs, then any references."""

    ids: Sequence[str]
    lengths: Int64s
    """In characters."""
    sizes: Int64s
    """In distinct shingles."""
    inputs: range
    references: range | None
