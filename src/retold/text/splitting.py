"""Finds where the words of a batch start and end. All splitters fill the same arrays."""

import re
from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt8s, UInt64s, concatenated_ranges
from retold.runtime.bits import list_flagged
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.characters import BLANK, DIGIT, HYPHEN, LETTER, LINE_BREAK, MARK, SOFT_HYPHEN, SOLO

SEPARATOR = "\0"
"""Stands after each text of a batch, so that no word runs from one into the next."""

_STARTS, _ENDS, _TRICKY = range(3)
_LONGEST_WORD = 30


def split_words(kinds: UInt8s, rejoin_hyphens: bool) -> tuple[Int32s, Int32s]:
    """The default splitter. `kinds` must end with the separator.

    A word is a run of letters, digits and marks, or one SOLO character with its marks.
    """
    # In whole 64s, so that they can be read as bits.
    flags = np.zeros(len(kinds) + -len(kinds) % 64, np.uint8)
    edges = np.empty((2, len(kinds)), np.int32)
    count = _find_words(kinds, rejoin_hyphens, flags, flags.view("<u8"), edges[0], edges[1])
    return edges[0, :count], edges[1, :count]


def split_characters(origins: Int64s) -> tuple[Int32s, Int32s]:
    """Every character is a token. `origins` are the texts' places in the batch."""
    starts = np.delete(np.arange(origins[-1], dtype=np.int32), origins[1:] - len(SEPARATOR))
    return starts, starts + 1


def split_long_words(starts: Int32s, ends: Int32s) -> tuple[Int32s, Int32s]:
    """Into characters, so that a passage may start and end inside what is no real word."""
    is_long = ends - starts > _LONGEST_WORD
    if not is_long.any():
        return starts, ends
    counts = np.where(is_long, ends - starts, 1)
    starts = concatenated_ranges(starts, counts).astype(np.int32)
    return starts, np.where(is_long.repeat(counts), starts + 1, ends.repeat(counts))


def split_by_pattern(texts: Sequence[str], origins: Int64s, pattern: str) -> tuple[Int32s, Int32s]:
    """The splitter for a custom `word_pattern`. `origins` are the texts' places in the batch."""
    find = re.compile(pattern).finditer
    pieces = [
        np.fromiter((match.span() for match in find(text)), np.dtype((np.int32, 2))) + origin
        for text, origin in zip(texts, origins.tolist(), strict=False)
    ]
    spans = np.concatenate([np.empty((0, 2), np.int32), *pieces])
    spans = spans[spans[:, 0] < spans[:, 1]]
    return spans[:, 0].copy(), spans[:, 1].copy()


@kernel
def _find_words(
    kinds: UInt8s,
    rejoin_hyphens: bool,
    flags: UInt8s,
    eights: UInt64s,
    starts: Int32s,
    ends: Int32s,
) -> int:
    """Flags the plain runs of letters and digits in one vectorised pass, then mends the few words
    with tricky characters. No branch depends on a word's length. `eights` is a view of `flags`.
    """
    first_tricky = HYPHEN if rejoin_hyphens else SOLO
    if not len(kinds):
        return 0
    flags[0] = _flags_of(BLANK, kinds[0], first_tricky)
    later_kinds, later_flags = kinds[1:], flags[1:]
    for position in range(len(later_kinds)):
        later_flags[position] = _flags_of(kinds[position], later_kinds[position], first_tricky)
    _mend_words(kinds, starts[: list_flagged(eights, wide(_TRICKY), starts)], rejoin_hyphens, flags)
    list_flagged(eights, wide(_STARTS), starts)
    return list_flagged(eights, wide(_ENDS), ends)


@inner_kernel
def _flags_of(before: int, kind: int, first_tricky: int) -> int:
    was_inside, inside = before >= DIGIT, kind >= DIGIT
    tricky = (kind >= first_tricky) > inside
    return (inside > was_inside) << _STARTS | (inside < was_inside) << _ENDS | tricky << _TRICKY


@inner_kernel
def _mend_words(kinds: UInt8s, tricky: Int32s, rejoin_hyphens: bool, flags: UInt8s) -> None:
    """Corrects the flags of the words that hold, or end at, a tricky character. Linear."""
    done = 0
    for position in tricky:
        for start in range(max(position - 1, done), position + 1):
            if start >= done and (kinds[start] >= DIGIT or kinds[start] == SOLO):
                flags[start] |= (kinds[start] == SOLO) << _STARTS
                done = _end_of_word(kinds, start, rejoin_hyphens)
                for inner in range(start + 1, done):
                    flags[inner] = 0
                flags[done] = 1 << _ENDS | (kinds[done] >= DIGIT) << _STARTS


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
