"""Finds the documents of a job that are both inputs and references."""

from collections.abc import Iterable, Sequence, Set

import numpy as np

from retold.model.arrays import Int64s


def as_inputs(
    ids: Sequence[str], inputs: range, references: Iterable[int], shared: Set[str]
) -> Int64s:
    """Return an array that maps each document's number to its number as an input.

    A reference whose id is in `shared` maps to the input with that id. Every other document maps to
    itself.
    """
    numbers = np.arange(len(ids))
    input_by_id = {ids[number]: number for number in inputs if ids[number] in shared}
    for number in references:
        numbers[number] = input_by_id.get(ids[number], number)
    return numbers
