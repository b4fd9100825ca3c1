"""Finds where the words of a batch start and end. Both splitters fill the same arrays."""

import re
from collections.abc import Sequence

import numpy as np

from retold.execution.arrays import Int32s, Int64s, UInt8s, UInt32s
from retold.execution.kernel import inner_kernel, kernel
from retold.text.characters import (
    BLANK,
    DIGIT,
    HYPHEN,
    LETTER,
    LINE_BREAK,
    MARK,
    SOFT_HYPHEN,
    SOLO,
    kinds_of,
)

SEPARATOR = "\0"
"""Stands after each text of a batch, so that no word runs from one into the next."""

LINE_END_HYPHEN = re.compile("[-\u2010\u2011\u00ac\u2e17\u00ad]\\s+")
"""What to delete from a word that `split_words` rejoined."""


def split_words(codes: UInt32s, rejoin_hyphens: bool) -> tuple[Int32s, Int32s]:
    """The default splitter. `codes` must end with the separator."""
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    count = _scan_words(kinds_of(codes), rejoin_hyphens, starts, ends)
    return starts[:count], ends[:count]


def split_by_pattern(texts: Sequence[str], origins: Int64s, pattern: str) -> tuple[Int32s, Int32s]:
    """The splitter for a custom `word_pattern`. `origins` are the texts' places in the batch."""
    find = re.compile(pattern).finditer
    pieces = [
        np.fromiter((match.span() for match in find(text)), np.dtype((np.int32, 2))) + origin
        for text, origin in zip(texts, origins.tolist(), strict=False)
    ]
    spans = np.concatenate(pieces)
    spans = spans[spans[:, 0] < spans[:, 1]]
    return spans[:, 0].copy(), spans[:, 1].copy()


@kernel
def _scan_words(kinds: UInt8s, rejoin_hyphens: bool, starts: Int32s, ends: Int32s) -> int:
    """A word is a run of letters, digits and marks, or one SOLO character with its marks.

    Invisible characters inside it do not end it, and those after it are not part of it.
    Linear. The final separator stops every inner loop.
    """
    count = position = 0
    while position < len(kinds):
        first = kinds[position]
        position += 1
        if first < DIGIT and first != SOLO:
            continue
        starts[count] = position - 1
        end = position
        last_kind = MARK if first == SOLO else LETTER
        while True:
            while SOFT_HYPHEN <= kinds[position] <= last_kind:
                position += 1
                if kinds[position - 1] >= MARK:
                    end = position
            if not rejoin_hyphens or first == SOLO or kinds[end - 1] == DIGIT:
                break
            if kinds[end] != HYPHEN and kinds[end] != SOFT_HYPHEN:
                break
            rest = _rest_on_next_line(kinds, end + 1)
            if rest < 0:
                break
            position = rest
        ends[count] = end
        count += 1
    return count


@inner_kernel
def _rest_on_next_line(kinds: UInt8s, position: int) -> int:
    """Where a word goes on after a hyphen, or -1 if anything but a line end comes between."""
    line_ended = False
    while kinds[position] == BLANK or kinds[position] == LINE_BREAK:
        line_ended |= kinds[position] == LINE_BREAK
        position += 1
    return position if line_ended and kinds[position] == LETTER else -1
