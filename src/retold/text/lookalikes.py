"""Sees through letters that were swapped for their twins in another script: `pаper`, with a
Cyrillic а.

A word is disguised if it is written in several scripts, yet every letter has a twin in one of
them. A word of twins alone, such as `а`, is real in either script. It is read as the words on both
sides of it are, and only near a disguised word, so real Russian and Greek stay as they are.
"""

import functools
import re
import unicodedata
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt8s, UInt32s
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.characters import any_between, code_points, is_invisible

# Latin, Cyrillic and Greek, with a space where a script has no twin. Greek α, ν and ρ are left
# out: they look different, and science writes TNFα on purpose.
_TWINS = (
    *("aа ", "cсϲ", "dԁ ", "eе ", "hһ ", "iі ", "jјϳ", "lӏ ", "oоο", "pр ", "qԛ ", "sѕ ", "wԝ "),
    *("xх ", "yу ", "ëё ", "ïї ", "AАΑ", "BВΒ", "CСϹ", "EЕΕ", "HНΗ", "IІΙ", "JЈ ", "KКΚ", "MМΜ"),
    *("N Ν", "OОΟ", "PРΡ", "QԚ ", "SЅ ", "TТΤ", "WԜ ", "XХΧ", "YҮΥ", "Z Ζ"),
)
_SCRIPTS = ("LATIN ", "CYRILLIC ", "GREEK ")
_FIRST_GREEK, _LAST_CYRILLIC, _TABLE_SIZE = 0x370, 0x52F, 0x2070
_ANY_SCRIPT = 0b111
_DECLINED_ACRONYM = re.compile("[A-Z]{2,}[а-я]")
"""Russian gives Latin acronyms its own endings: SMSку."""
_NEAR = 40
"""In words. Where one letter in twenty is swapped, a disguised word is nearly always so near."""


class _Alphabet(NamedTuple):
    """By code point. A set of scripts has a bit for each."""

    script: UInt8s
    """Empty for what is not a letter."""
    readable_as: UInt8s
    """Empty for what ends a word. Marks and invisible characters go with any script."""
    twins: UInt32s
    """By script, then by code point."""


class _Words(NamedTuple):
    starts: Int32s
    ends: Int32s
    written_in: UInt8s
    readable_as: UInt8s


def restore(codes: UInt32s, bounds: Int64s) -> Int32s:
    """Writes disguised words in their own script, in place. Returns where they start.

    Text t has `bounds[t]` to `bounds[t + 1]`, and ends with code 0.
    """
    if not any_between(codes, _FIRST_GREEK, _LAST_CYRILLIC):
        return np.empty(0, np.int32)
    room = len(codes) // 2 + 1
    words = _Words(*np.empty((2, room), np.int32), *np.empty((2, room), np.uint8))
    disguised = np.empty(room, np.int32)
    return disguised[: _restore(codes, bounds, _alphabet(), words, disguised)]


def disguised_words(text: str) -> int:
    """How many words of a text mix look-alike letters of several scripts."""
    if text.isascii():
        return 0
    codes = code_points(text + "\0")
    if not len(starts := restore(codes, np.array([0, len(codes)]))):
        return 0
    # The κB of NF-κB could be Greek, but would then disguise nothing in an English sentence.
    scripts = _alphabet().script[np.where(codes < _TABLE_SIZE, codes, 0)]
    letters = np.flatnonzero(scripts)
    first = np.searchsorted(letters, starts)
    starts = starts[scripts[letters[first]] == scripts[letters[first - 1]]]
    return sum(not _DECLINED_ACRONYM.match(text, start) for start in starts.tolist())


@functools.cache
def _alphabet() -> _Alphabet:
    script, readable_as = np.zeros((2, _TABLE_SIZE), np.uint8)
    for code in range(1, _TABLE_SIZE):
        character = chr(code)
        if character.isalpha():
            name = unicodedata.name(character, "")
            bits = sum(name.startswith(prefix) << n for n, prefix in enumerate(_SCRIPTS))
            script[code] = readable_as[code] = bits
        elif unicodedata.combining(character) or is_invisible(character):
            readable_as[code] = _ANY_SCRIPT
    twins = np.tile(np.arange(_TABLE_SIZE, dtype=np.uint32), (len(_SCRIPTS), 1))
    for row in _TWINS:
        letters = {number: ord(letter) for number, letter in enumerate(row) if letter != " "}
        for number, twin in letters.items():
            readable_as[list(letters.values())] |= 1 << number
            twins[number, list(letters.values())] = twin
    return _Alphabet(script, readable_as, twins)


@kernel
def _restore(
    codes: UInt32s, bounds: Int64s, alphabet: _Alphabet, words: _Words, disguised: Int32s
) -> int:
    """Text by text, so that none is read in the light of another."""
    found = 0
    for text in range(len(bounds) - 1):
        position, stop = bounds[text], bounds[text + 1]
        if not any_between(codes[position:stop], _FIRST_GREEK, _LAST_CYRILLIC):
            continue
        while position < stop:
            count, mixed, position = _list_words(codes, position, alphabet, words)
            if mixed:
                found = _restore_words(codes, alphabet, words, count, disguised, found)
    return found


@inner_kernel
def _list_words(
    codes: UInt32s, position: int, alphabet: _Alphabet, words: _Words
) -> tuple[int, bool, int]:
    """Returns how many words the text has, whether one is disguised, and where the next text is."""
    count, mixed = 0, False
    while codes[position]:
        start, written_in, readable_as = position, 0, _ANY_SCRIPT
        while codes[position] < _TABLE_SIZE and alphabet.readable_as[codes[position]]:
            written_in |= wide(alphabet.script[codes[position]])
            readable_as &= wide(alphabet.readable_as[codes[position]])
            position += 1
        position += position == start
        if written_in:
            words.starts[count], words.ends[count] = start, position
            words.written_in[count], words.readable_as[count] = written_in, readable_as
            mixed |= _is_disguised(words, count)
            count += 1
    return count, mixed, position + 1


@inner_kernel
def _restore_words(
    codes: UInt32s, alphabet: _Alphabet, words: _Words, count: int, disguised: Int32s, found: int
) -> int:
    """`before` and `after` are the nearest words whose script is certain."""
    before, after, last_disguised, next_disguised = -1, 0, -_NEAR - 1, 0
    for word in range(count):
        while after < count and (after < word or not _is_one(words.readable_as[after])):
            after += 1
        while next_disguised < count and (
            next_disguised < word or not _is_disguised(words, next_disguised)
        ):
            next_disguised += 1
        scripts = wide(words.readable_as[word])
        if before >= 0 and after != word:
            scripts &= wide(words.readable_as[before])
        if after < count:
            scripts &= wide(words.readable_as[after])
        if next_disguised == word:
            disguised[found], found, last_disguised = words.starts[word], found + 1, word
            scripts = scripts or wide(words.readable_as[word])
        elif word - last_disguised > _NEAR and (
            next_disguised == count or next_disguised - word > _NEAR
        ):
            scripts = 0
        if scripts:
            script = 0 if scripts & 1 else 1 if scripts & 2 else 2
            for position in range(words.starts[word], words.ends[word]):
                codes[position] = alphabet.twins[script, codes[position]]
        if after == word:
            before = word
    return found


@inner_kernel
def _is_disguised(words: _Words, word: int) -> bool:
    return bool(words.readable_as[word] != 0 and not _is_one(words.written_in[word]))


@inner_kernel
def _is_one(scripts: int) -> bool:
    return scripts != 0 and scripts & (scripts - 1) == 0
