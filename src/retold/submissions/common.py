"""Finds the text that most of a class has word for word, such as the question."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt64s

_LEAST_CLASS = 4
"""In a smaller class, "most" may be just two students, one of whom copied the other."""
_SHINGLE = 5

Shingle = tuple[int, ...]


class Common(NamedTuple):
    """A passage that most of the class has, and how many submissions have it."""

    text: str
    submissions: int


def common_passages(
    texts: Sequence[str], words: Sequence[UInt64s], offsets: Sequence[Int32s], min_words: int
) -> tuple[list[Common], list[Int64s]]:
    """Returns the common passages, and for each submission's words their passage, or -1.

    A common passage is a run of shingles that over half of the class has. The aligner's passages
    would not do, since they run on into answers that begin alike.
    """
    shingles = [_shingles(hashes.tolist()) for hashes in words]
    counts, size = (
        Counter(each for in_text in shingles for each in set(in_text)),
        sum(map(bool, shingles)),
    )
    passages, number_of = list[Common](), dict[Shingle, int]()
    numbers = [np.full(len(hashes), -1) for hashes in words]
    for n, in_text in enumerate(shingles if size >= _LEAST_CLASS else ()):
        is_common = np.array([2 * counts[each] > size for each in in_text], np.int8)
        # The flags change at the start and the end of each run of common shingles, so the changes
        # pair up.
        for first, last in np.flatnonzero(np.diff(is_common, prepend=0, append=0)).reshape(-1, 2):
            run, stop = in_text[first:last], last + _SHINGLE - 1
            number = next((number_of[each] for each in run if each in number_of), len(passages))
            if number == len(passages):
                if stop - first < min_words:
                    continue
                text = texts[n][offsets[n][first, 0] : offsets[n][stop - 1, 1]]
                passages.append(Common(text, max(map(counts.__getitem__, run))))
            number_of = dict.fromkeys(run, number) | number_of
            numbers[n][first:stop] = number
    return passages, numbers


def _shingles(words: list[int]) -> list[Shingle]:
    return list(zip(*(words[n:] for n in range(_SHINGLE)), strict=False))
