"""Finds where the words of a batch start and end. All splitters fill the same arrays."""

import re
from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt8s, UInt64s, concatenated_ranges
from retold.runtime.bits import cleared_flags, list_flagged
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.characters import BLANK, DIGIT, HYPHEN, LETTER, LINE_BREAK, MARK, SOFT_HYPHEN, SOLO

SEPARATOR = "\0"
"""Stands after each text of a batch, so that no word runs from one into the next."""

# The bits of a position's flags: a word starts here, a word ends before here, or the character is
# tricky, which is a mark, an invisible or SOLO character, or a hyphen that may be rejoined.
_STARTS, _ENDS, _TRICKY = range(3)
_LONGEST_WORD = 30


def split_words(kinds: UInt8s, rejoin_hyphens: bool) -> tuple[Int32s, Int32s]:
    """Returns the starts and ends of the words under the default rules.

    A word is a run of letters, digits and marks, or one SOLO character with its marks. With
    `rejoin_hyphens`, it also goes on after a hyphen at a line end. `kinds` must end with the
    separator.
    """
    flags = cleared_flags(len(kinds))
    edges = np.empty((2, len(kinds)), np.int32)
    count = _find_words(kinds, rejoin_hyphens, flags, flags.view("<u8"), edges[0], edges[1])
    return edges[0, :count], edges[1, :count]


def split_characters(origins: Int64s) -> tuple[Int32s, Int32s]:
    """Makes every character but the separators a token. `origins` are where the texts start."""
    starts = np.delete(np.arange(origins[-1], dtype=np.int32), origins[1:] - len(SEPARATOR))
    return starts, starts + 1


def split_long_words(starts: Int32s, ends: Int32s) -> tuple[Int32s, Int32s]:
    """Splits each very long word, such as DNA, into characters, so that a match may lie inside."""
    is_long = ends - starts > _LONGEST_WORD
    if not is_long.any():
        return starts, ends
    # A long word becomes one token for each of its characters, and any other stays one token.
    counts = np.where(is_long, ends - starts, 1)
    starts = concatenated_ranges(starts, counts).astype(np.int32)
    return starts, np.where(is_long.repeat(counts), starts + 1, ends.repeat(counts))


def split_by_pattern(texts: Sequence[str], origins: Int64s, pattern: str) -> tuple[Int32s, Int32s]:
    """Returns the spans that a custom `word_pattern` matches.

    `origins` are where the texts start.
    """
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
    flag_words: UInt64s,
    starts: Int32s,
    ends: Int32s,
) -> int:
    """Fills `starts` and `ends` with the words' spans, and returns how many there are.

    One vectorised pass flags where plain runs of letters and digits start and end: "to be" has
    starts at 0 and 3, and ends at 2 and 5. The few words with tricky characters are then corrected,
    and the flags are listed. No branch depends on the length of a plain word.

    `flag_words` is `flags` viewed as 64-bit numbers. `starts` first serves to list the tricky
    positions.
    """
    first_tricky = HYPHEN if rejoin_hyphens else SOLO
    if not len(kinds):
        return 0
    flags[0] = _flags_of(BLANK, kinds[0], first_tricky)
    later_kinds, later_flags = kinds[1:], flags[1:]
    for position in range(len(later_kinds)):
        later_flags[position] = _flags_of(kinds[position], later_kinds[position], first_tricky)
    _correct_tricky_words(
        kinds, starts[: list_flagged(flag_words, wide(_TRICKY), starts)], rejoin_hyphens, flags
    )
    list_flagged(flag_words, wide(_STARTS), starts)
    return list_flagged(flag_words, wide(_ENDS), ends)


@inner_kernel
def _flags_of(before: int, kind: int, first_tricky: int) -> int:
    """Returns a character's flags from its kind and that of the one before, without a branch."""
    was_inside, inside = before >= DIGIT, kind >= DIGIT
    tricky = (kind >= first_tricky) > inside
    return (inside > was_inside) << _STARTS | (inside < was_inside) << _ENDS | tricky << _TRICKY


@inner_kernel
def _correct_tricky_words(
    kinds: UInt8s, tricky: Int32s, rejoin_hyphens: bool, flags: UInt8s
) -> None:
    """Corrects the flags of the words that hold, or end at, a `tricky` position.

    Each is scanned on from there by `_end_of_word`. `done` keeps any character from being scanned
    twice, so the cost is linear.
    """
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
    """Returns the end of the word that has a letter, digit or SOLO character at `start`.

    Invisible characters inside a word do not end it, and those after it are not part of it. The
    batch's final separator stops every loop.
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
    """Returns where a word goes on after a hyphen, or -1 unless a line end and a letter follow."""
    line_ended = False
    while kinds[position] == BLANK or kinds[position] == LINE_BREAK:
        line_ended |= kinds[position] == LINE_BREAK
        position += 1
    return position if line_ended and kinds[position] == LETTER else -1
