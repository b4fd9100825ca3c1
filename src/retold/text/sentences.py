"""Finds where sentences start, in any script, from punctuation and layout alone.

A sentence ends at a blank line, or at a stop such as `.` or `?` with any closing quotes and the
space after them. A full stop does not end a sentence before a small letter, nor after an initial, a
title or the number of a list item.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt32s
from retold.runtime.kernel import inner_kernel, kernel
from retold.text.characters import code_points

# The traits that a character may have, one bit each. Wide stops need no space after them.
_SPACE, _WORD, _DIGIT, _SMALL, _STOP, _WIDE_STOP, _CLOSER, _WIDE_CLOSER, _APOSTROPHE, _NEW_LINE = (
    1 << bit for bit in range(10)
)
_LISTED = {
    _STOP: ".!?…؟।۔።",
    _WIDE_STOP: "。！？",
    _CLOSER: "\"'”’»«“)]）」』】",
    _WIDE_CLOSER: "”’）」』】",
    _APOSTROPHE: "'’",
    _NEW_LINE: "\n",
    _WORD: "_",
}
_STOPS, _CLOSERS = re.escape(_LISTED[_STOP] + _LISTED[_WIDE_STOP]), re.escape(_LISTED[_CLOSER])
_PARAGRAPH_END = re.compile(rf"(?:\n|[{_STOPS}][{_CLOSERS}]*)(?:[^\S\n]*\n)+")
_TITLES = "Mr Mrs Ms Dr Prof St Sr Sra Mme Nr No Fig Eq vs ca al Gen Sen Rev"
LOOK_BACK = 6
"""How many characters before a full stop are read, to see whether it closes an abbreviation."""
_PAST_ALL_LETTERS = 0x34000
_DOT, _ELLIPSIS, _BLANK, _TAB, _RETURN, _GUILLEMET = map(ord, ".… \t\r»")


class _Tables(NamedTuple):
    traits: Int32s
    """For each code point, its trait bits."""
    titles: Int64s
    """Each of `_TITLES` as one number, with a byte for each letter."""


def sentence_starts(text: str) -> Int64s:
    """Returns the offset, in code points, at which each sentence but the first starts.

    A single line end starts none.
    """
    return sentence_starts_in(code_points(text), np.array([0]), np.array([len(text)]))


def sentence_starts_in(codes: UInt32s, starts: Int64s, stops: Int64s) -> Int64s:
    """Does as `sentence_starts` for the texts in these ranges, and returns offsets in `codes`."""
    found = np.empty(len(codes), np.int32)
    return found[: _find_starts(codes, starts, stops, _tables(), found)].astype(np.int64)


def paragraph_ends(text: str) -> list[int]:
    """Returns the offset after blank lines, and after each line that ends with a stop.

    Other lines may just have been wrapped, as may one that ends with an abbreviation.
    """
    codes, tables = code_points(text), _tables()
    return [
        found.end()
        for found in _PARAGRAPH_END.finditer(text)
        if found[0].rstrip() != "."
        or found[0].count("\n") > 1
        or not _follows_abbreviation(codes, found.start(), tables)
    ]


@cache
def _tables() -> _Tables:
    characters = np.arange(_PAST_ALL_LETTERS + 1, dtype=np.uint32).view("U1")
    traits = np.zeros(len(characters), np.int32)
    tests = np.strings.isspace, np.strings.isalnum, np.strings.isdecimal, np.strings.islower
    for trait, test in zip((_SPACE, _WORD, _DIGIT, _SMALL), tests, strict=True):
        traits[test(characters)] |= trait
    for trait, listed in _LISTED.items():
        traits[code_points(listed)] |= trait
    return _Tables(traits, np.array([int.from_bytes(each.encode()) for each in _TITLES.split()]))


@inner_kernel
def _has_trait(text: UInt32s, place: int, traits: Int32s, wanted: int) -> bool:
    """Whether `place` is inside the text, and its character has any of the `wanted` traits."""
    return 0 <= place < len(text) and traits[min(text[place], _PAST_ALL_LETTERS)] & wanted != 0


@inner_kernel
def _skip_over(text: UInt32s, place: int, traits: Int32s, wanted: int) -> int:
    """Returns the first place from `place` on whose character has none of the `wanted` traits."""
    while _has_trait(text, place, traits, wanted):
        place += 1
    return place


@kernel
def _follows_abbreviation(text: UInt32s, dot: int, tables: _Tables) -> bool:
    """Whether the full stop at `dot` closes an abbreviation or the number of a list item.

    That is so after a single letter ("J.", "e.g.", "U.S.", but not "don't."), after one or two
    digits that open a line, and after one of `_TITLES`. It looks only a few characters back.
    """
    traits, first, packed, digits = tables.traits, dot, 0, 0
    least = dot - LOOK_BACK
    while first > least and _has_trait(text, first - 1, traits, _WORD):
        first -= 1
        packed |= min(text[first], 255) << 8 * (dot - first - 1)
        digits += _has_trait(text, first, traits, _DIGIT)
    if dot - first == 1 and not digits:
        return not _has_trait(text, first - 1, traits, _APOSTROPHE)
    if 0 < dot - first == digits <= 2:
        while first > least and _has_trait(text, first - 1, traits, _SPACE):
            first -= 1
            if _has_trait(text, first, traits, _NEW_LINE):
                return True
        return first == 0
    for title in tables.titles:  # noqa: SIM110 - a kernel has no generators
        if title == packed:
            return True
    return False


@kernel
def _after_stops(text: UInt32s, start: int, tables: _Tables) -> int:
    """Reads the stops at `start`, and the closing quotes and the space that follow them.

    Returns the place after all that, which is where the next sentence starts. It is negated if the
    sentence goes on, and the search is to resume there. The stop in "Go. Now" gives 4 and that in
    "Dr. No" gives -4.
    """
    traits = tables.traits
    closed = _skip_over(text, _skip_over(text, start, traits, _STOP), traits, _CLOSER)
    is_french = closed + 1 < len(text) and text[closed] == _BLANK and text[closed + 1] == _GUILLEMET
    if is_french and _has_trait(text, closed + 2, traits, _SPACE):
        closed += 2
    end, lines = _skip_over(text, closed, traits, _SPACE), 0
    for place in range(closed, end):
        lines += _has_trait(text, place, traits, _NEW_LINE)
    if lines > 1:
        return end
    runs_on = text[start] in (_DOT, _ELLIPSIS) and _has_trait(text, end, traits, _SMALL)
    if end == closed or runs_on:
        return -end
    return -end if text[start] == _DOT and _follows_abbreviation(text, start, tables) else end


@kernel
def _find_starts(
    codes: UInt32s, starts: Int64s, stops: Int64s, tables: _Tables, found: Int32s
) -> int:
    """Fills `found` with the sentence starts of each text, and returns how many there are.

    Text n is `codes[starts[n] : stops[n]]`. Only stops and line ends are looked at closely, and the
    cost is linear. As in `_after_stops`, a negative `end` means that no sentence starts there.
    """
    traits, count = tables.traits, 0
    for number in range(len(starts)):
        text, place = codes[starts[number] : stops[number]], 0
        while place < len(text):
            character_traits = traits[min(text[place], _PAST_ALL_LETTERS)]
            if not character_traits & (_STOP | _WIDE_STOP | _NEW_LINE):
                place += 1
                continue
            if character_traits & _STOP:
                end = _after_stops(text, place, tables)
            elif character_traits & _WIDE_STOP:
                end = _skip_over(
                    text, _skip_over(text, place, traits, _WIDE_STOP), traits, _WIDE_CLOSER
                )
                end = _skip_over(text, end, traits, _SPACE)
            else:
                end = place + 1
                while end < len(text) and text[end] in (_BLANK, _TAB, _RETURN):
                    end += 1
                is_blank = _has_trait(text, end, traits, _NEW_LINE)
                end = _skip_over(text, end, traits, _SPACE) if is_blank else -end
            if end > 0:
                found[count] = starts[number] + end
                count += 1
            place = abs(end)
    return count
