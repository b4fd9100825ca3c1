"""Restores letters that were swapped for look-alikes from another script (homoglyphs).

An example is `pаper` with a Cyrillic а. Letters that look the same are called twins here.

A word is disguised if it is written in several scripts, yet one script has all its letters or their
twins. A word of twins alone, such as `а`, is real in either script. It is read in the script of the
words on both sides of it, and only near a disguised word, so real Russian and Greek stay as they
are.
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
"""How many words from a disguised word still count as near it. Where one letter in twenty is
swapped, nearly every word is this near to one."""


class _Alphabet(NamedTuple):
    """Tables indexed by code point.

    A set of scripts is a byte with a bit for each of `_SCRIPTS`.
    """

    script: UInt8s
    """The script that a letter belongs to. It is the empty set for what is not a letter."""
    readable_as: UInt8s
    """The scripts that have the character or a twin of it. It is the empty set for what ends a
    word. Marks and invisible characters go with any script."""
    twins: UInt32s
    """`twins[script, code]` is the twin in that script, or the code itself if there is none."""


class _Words(NamedTuple):
    """The words of one text, with the scripts that each uses and those it could be written in."""

    starts: Int32s
    ends: Int32s
    written_in: UInt8s
    readable_as: UInt8s


def restore(codes: UInt32s, bounds: Int64s) -> Int32s:
    """Rewrites each disguised word in one script, in place. Returns where those words start.

    Text t has the codes from `bounds[t]` to `bounds[t + 1]`, and ends with code 0.
    """
    if not any_between(codes, _FIRST_GREEK, _LAST_CYRILLIC):
        return np.empty(0, np.int32)
    room = len(codes) // 2 + 1
    words = _Words(*np.empty((2, room), np.int32), *np.empty((2, room), np.uint8))
    disguised = np.empty(room, np.int32)
    return disguised[: _restore(codes, bounds, _alphabet(), words, disguised)]


def disguised_words(text: str) -> int:
    """Returns how many words of a text mix look-alike letters of several scripts."""
    if text.isascii():
        return 0
    codes = code_points(text + "\0")
    if not len(starts := restore(codes, np.array([0, len(codes)]))):
        return 0
    # A word counts only if it is restored to the script of the letter before it. The κB of NF-κB
    # could be Greek, but would then disguise nothing in an English sentence.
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
    """Rewrites disguised words in `codes`, lists their starts in `disguised`, and returns how many.

    It goes text by text, so that no text's words decide the script of another's. A text without
    Greek or Cyrillic is skipped after one quick scan. The cost is linear.
    """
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
    """Fills `words` with the words from `position` to the next code 0.

    Returns how many there are, whether any is disguised, and the position after that code. A word
    is written in the union of its letters' scripts, and readable as the intersection of theirs.
    """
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
    """Rewrites the disguised ones of `count` words, and the ambiguous words near them.

    Each takes a script that it has in common with `before` and `after`, the nearest words that are
    readable in only one. A disguised word that has none in common takes one of its own. Latin is
    preferred to Cyrillic, and that to Greek.

    The starts of disguised words are added to `disguised`, which holds `found`. Returns its new
    length.
    """
    before, after, last_disguised, next_disguised = -1, 0, -_NEAR - 1, 0
    for word in range(count):
        while after < count and (after < word or not _is_single_script(words.readable_as[after])):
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
    return bool(words.readable_as[word] != 0 and not _is_single_script(words.written_in[word]))


@inner_kernel
def _is_single_script(scripts: int) -> bool:
    """Whether exactly one bit is set."""
    return scripts != 0 and scripts & (scripts - 1) == 0
