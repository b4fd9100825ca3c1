"""Finds where the words of a batch start and end. All splitters fill the same arrays."""

import re
from collections.abc import Sequence

import numpy as np

from retold.execution.arrays import Flags, Int32s, Int64s, UInt8s, UInt32s
from retold.execution.bits import positions_of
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
    """The default splitter. `codes` must end with the separator.

    A word is a run of letters, digits and marks, or one SOLO character with its marks.
    """
    kinds = kinds_of(codes)
    # Nearly all words are plain runs of letters and digits, which whole arrays find at once.
    inside = np.concatenate([[False], kinds >= DIGIT])
    starts_word, ends_word = inside[1:] > inside[:-1], inside[1:] < inside[:-1]
    tricky = positions_of((kinds >= (HYPHEN if rejoin_hyphens else SOLO)) > inside[1:])
    _mend_words(kinds, tricky, rejoin_hyphens, starts_word, ends_word)
    return positions_of(starts_word), positions_of(ends_word)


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
def _mend_words(
    kinds: UInt8s, tricky: Int32s, rejoin_hyphens: bool, starts_word: Flags, ends_word: Flags
) -> None:
    """Corrects the flags of the words that hold, or end at, a tricky character. Linear."""
    done = 0
    for position in tricky:
        for start in range(max(position - 1, done), position + 1):
            if start >= done and (kinds[start] >= DIGIT or kinds[start] == SOLO):
                starts_word[start] |= kinds[start] == SOLO
                done = _end_of_word(kinds, start, rejoin_hyphens)
                for inner in range(start + 1, done):
                    starts_word[inner] = ends_word[inner] = False
                starts_word[done], ends_word[done] = kinds[done] >= DIGIT, True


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
