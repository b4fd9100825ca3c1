"""Finds the documents of a job that are both inputs and references."""

from collections.abc import Iterable, Sequence, Set

import numpy as np

from retold.model.arrays import Int64s


def as_inputs(
    ids: Sequence[str], inputs: range, references: Iterable[int], shared: Set[str]
) -> Int64s:
    """By document, its own number; but for a reference with a `shared` id, that of the input."""
    numbers = np.arange(len(ids))
    of_inputs = {ids[number]: number for number in inputs if ids[number] in shared}
    for number in references:
        numbers[number] = of_inputs.get(ids[number], number)
    return numbers
