"""Finds where the words of a batch start and end. All splitters fill the same arrays."""

import re
from collections.abc import Sequence

import numpy as np

from retold.execution.arrays import Int32s, Int64s, UInt8s, UInt32s
from retold.execution.kernel import inner_kernel, kernel, unsigned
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
    edges = np.empty(2 * len(codes), np.int32)
    count = _scan_words(kinds_of(codes), rejoin_hyphens, edges)
    return edges[0:count:2].copy(), edges[1:count:2].copy()


def split_characters(origins: Int64s) -> tuple[Int32s, Int32s]:
    """Every character is a token. `origins` are the texts' places in the batch."""
    starts = np.delete(np.arange(origins[-1], dtype=np.int32), origins[1:] - len(SEPARATOR))
    return starts, starts + 1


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
def _scan_words(kinds: UInt8s, rejoin_hyphens: bool, edges: Int32s) -> int:
    """A word is a run of letters, digits and marks, or one SOLO character with its marks.

    Writes starts and ends in turn, and returns how many. Among plain letters, digits and
    separators it just notes each change, with no branch to mispredict. Linear.
    """
    first_tricky = HYPHEN if rejoin_hyphens else SOLO
    count = position = 0
    while position < len(kinds):
        inside = False
        while position < len(kinds) and not first_tricky <= kinds[unsigned(position)] < DIGIT:
            in_word = kinds[unsigned(position)] >= DIGIT
            edges[unsigned(count)] = position
            count += in_word != inside
            inside = in_word
            position += 1
        if inside or (position < len(kinds) and kinds[position] == SOLO):
            count -= inside
            edges[count] = edges[count] if inside else position
            edges[count + 1] = position = _end_of_word(kinds, edges[count], rejoin_hyphens)
            count += 2
        else:
            position += 1
    return count


@inner_kernel
def _end_of_word(kinds: UInt8s, start: int, rejoin_hyphens: bool) -> int:
    """Invisible characters inside a word do not end it, and those after it are not part of it.

    The batch's final separator stops every loop.
    """
    solo = kinds[start] == SOLO
    end = position = start + 1
    while position >= 0:
        while SOFT_HYPHEN <= kinds[position] <= (MARK if solo else LETTER):
            position += 1
            if kinds[position - 1] >= MARK:
                end = position
        hyphenated = kinds[end] == HYPHEN or kinds[end] == SOFT_HYPHEN
        if solo or not rejoin_hyphens or not hyphenated or kinds[end - 1] == DIGIT:
            break
        position = _rest_on_next_line(kinds, end + 1)
    return end


@inner_kernel
def _rest_on_next_line(kinds: UInt8s, position: int) -> int:
    """Where a word goes on after a hyphen, or -1 if anything but a line end comes between."""
    line_ended = False
    while kinds[position] == BLANK or kinds[position] == LINE_BREAK:
        line_ended |= kinds[position] == LINE_BREAK
        position += 1
    return position if line_ended and kinds[position] == LETTER else -1
