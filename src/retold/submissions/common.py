"""Finds what most of a class has word for word, such as the question."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt64s

_LEAST_CLASS = 4
"""In a smaller one, most of the class is just a pair."""
_SHINGLE = 5

Shingle = tuple[int, ...]


class Common(NamedTuple):
    text: str
    submissions: int


def common_passages(
    texts: Sequence[str], words: Sequence[UInt64s], offsets: Sequence[Int32s], min_words: int
) -> tuple[list[Common], list[Int64s]]:
    """The passages; and for each word of each submission, the number of its passage or -1.

    A passage is a run of shingles that over half of the class has. The aligner's would not do:
    they run on into answers that begin alike.
    """
    shingles = [_shingles(own.tolist()) for own in words]
    counts, size = Counter(each for own in shingles for each in set(own)), sum(map(bool, shingles))
    passages, number_of = list[Common](), dict[Shingle, int]()
    numbers = [np.full(len(own), -1) for own in words]
    for n, own in enumerate(shingles if size >= _LEAST_CLASS else ()):
        is_common = np.array([2 * counts[each] > size for each in own], np.int8)
        for first, last in np.flatnonzero(np.diff(is_common, prepend=0, append=0)).reshape(-1, 2):
            run, stop = own[first:last], last + _SHINGLE - 1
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
