"""Finds the ranges that a view marks inside a passage.

Text is "changed" where a few words differ from the other side. It is "inserted" where the passage
bridges a longer stretch that the writer added. The rest is "shared".
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Integers, Records
from retold.passages.matched_words import SideWords
from retold.passages.similarity import batches_of
from retold.passages.table import Passages

Kind = Literal["shared", "changed", "inserted"]


class Marks(NamedTuple):
    """The marks on one side of a passage.

    Each list alternates a length to skip and a length to mark: [4, 2, 1, 3] marks 4-6 and 7-10.
    """

    changed: list[int]
    inserted: list[int]
    """This and `changed` count code points."""
    unmatched: list[int]
    """This counts words."""

    def stretches(self, length: int) -> list[tuple[int, int, Kind]]:
        """Divide the first `length` code points into consecutive ranges, each with its kind."""
        steps: dict[Kind, list[int]] = {"changed": self.changed, "inserted": self.inserted}
        marked = [(start, end, kind) for kind in steps for start, end in _ranges(steps[kind])]
        stretches: list[tuple[int, int, Kind]] = []
        reached = 0
        for start, end, kind in sorted(each for each in marked if each[0] < length):
            stretches += [(reached, start, "shared"), (start, reached := min(end, length), kind)]
        stretches.append((reached, length, "shared"))
        return [(start, end, kind) for start, end, kind in stretches if start < end]


class Excerpt(NamedTuple):
    parts: list[tuple[str, Kind]]
    clipped: bool


def marks_of(passages: Passages, rows: Records) -> dict[str, list[Marks]]:
    """Return the marks of each passage in `rows`, for side "a" and for side "b"."""
    marks: dict[str, list[Marks]] = {"a": [], "b": []}
    for batch in batches_of(rows):
        sides = passages.words_of(rows[batch])
        for side, words in sides.items():
            unmatched = _steps(len(words.bounds) - 1, *words.runs(~words.matched))
            marks[side] += map(Marks, _changed(words), _inserted(words), unmatched)
    return marks


def excerpts(
    passages: Passages, rows: Records, most_characters: int
) -> list[tuple[Excerpt, Excerpt]]:
    """Return the start of both sides of each passage, divided into parts by kind."""
    sides = []
    for side, side_marks in marks_of(passages, rows).items():
        places = zip(rows[side].tolist(), rows[f"{side}_offsets"].tolist(), strict=True)
        texts = (passages.corpus.document(number).text[i:j] for number, (i, j) in places)
        sides.append(
            [_excerpt(*each, most_characters) for each in zip(texts, side_marks, strict=True)]
        )
    return list(zip(*sides, strict=True))


def _changed(words: SideWords) -> list[list[int]]:
    """Mark the runs of words that the other side lacks, apart from inserted stretches."""
    passage, firsts, stops = words.runs(~words.has_partner & ~words.is_original)
    first = words.bounds[passage]
    origin = words.starts[first]
    starts, ends = words.starts[first + firsts], words.ends[first + stops - 1]
    return _steps(len(words.bounds) - 1, passage, starts - origin, ends - origin)


def _inserted(words: SideWords) -> list[list[int]]:
    """Mark the inserted stretches, together with the spaces and punctuation around them."""
    passage, firsts, stops = words.runs(words.is_original)
    first, last = words.bounds[passage], words.bounds[passage + 1] - 1
    origin, after = words.starts[first], np.minimum(first + stops, last)
    # From the end of the word before to the start of the word after, or to the passage's edge.
    starts = np.where(firsts > 0, words.ends[first + firsts - 1], origin)
    ends = np.where(first + stops > last, words.ends[last], words.starts[after])
    return _steps(len(words.bounds) - 1, passage, starts - origin, ends - origin)


def _steps(count: int, passage: Int64s, starts: Integers, ends: Integers) -> list[list[int]]:
    """Turn sorted ranges into a list as in `Marks`, for each of `count` passages.

    `passage` says which passage each range is in.
    """
    # Where the range before ends, or 0 for a passage's first range.
    previous = np.where(np.diff(passage, prepend=-1) != 0, 0, np.roll(ends, 1))
    steps = np.column_stack([starts - previous, ends - starts]).ravel().tolist()
    bounds = 2 * np.searchsorted(passage, np.arange(count + 1))
    return [steps[first:stop] for first, stop in pairwise(bounds.tolist())]


def _ranges(steps: list[int]) -> list[list[int]]:
    """Turn a list as in `Marks` back into pairs of start and end."""
    return list(np.cumsum(steps, dtype=np.int64).reshape(-1, 2).tolist())


def _excerpt(text: str, marks: Marks, most_characters: int) -> Excerpt:
    stop = len(text)
    if stop > most_characters:
        last_space = text.rfind(" ", most_characters // 2, most_characters)
        stop = last_space if last_space > 0 else most_characters
    parts = [(text[start:end], kind) for start, end, kind in marks.stretches(stop)]
    return Excerpt(parts, stop < len(text))
