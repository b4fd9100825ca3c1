"""Turns text into an array of code points, and classifies each by the part it plays in a word."""

import functools
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from retold.model.arrays import UInt8s, UInt32s
from retold.runtime.kernel import kernel

# The kinds from MARK on continue a word, and those from DIGIT on also start one.
UNCLASSIFIED, OTHER, BLANK, LINE_BREAK, HYPHEN, SOLO = range(6)
SOFT_HYPHEN, INVISIBLE, MARK, DIGIT, LETTER = range(6, 11)

# In scripts written without spaces, each character is a token by itself. Its kind is SOLO.
_UNSPACED_SCRIPTS = (
    *("CJK ", "IDEOGRAPHIC ", "HIRAGANA ", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA "),
    *("BOPOMOFO ", "YI ", "THAI ", "LAO ", "KHMER ", "MYANMAR ", "JAVANESE ", "BALINESE "),
    *("TAI THAM ", "TAI LE ", "NEW TAI LUE ", "TAI VIET "),
)
# OCR and old print also break words with the not sign and the double oblique hyphen.
HYPHENS = "-\u2010\u2011\u00ac\u2e17"
_REPEATED_CLASS = re.compile(r"(\[(?:[^]\\]|\\.)+\]|\\[wdS])\+")
# Letters and marks by their category, but they show nothing: Unicode calls them ignorable.
FILLERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_LINE_BREAKS = "\n\r\f\v\x85\u2028"


def code_points(text: str) -> UInt32s:
    """Returns the text's code points. NumPy does this twice as fast as the UTF-32 codec."""
    return np.array([text]).view(np.uint32)[: len(text)]


class Classifier:
    """A table from code points to kinds, which is filled as characters turn up.

    Classifying all of Unicode would take a second at every start.
    """

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify, self._kinds = classify, np.zeros(0x110000, np.uint8)
        # The first character ends each text of a batch, and so must end a word.
        self._kinds[:128] = [OTHER, *(classify(chr(code)) for code in range(1, 128))]

    def kinds_of(self, codes: UInt32s) -> UInt8s:
        """Returns the kind of each code point."""
        kinds = np.empty(len(codes), np.uint8)
        if _look_up(self._kinds, codes, kinds) == UNCLASSIFIED:
            new = np.flatnonzero(kinds == UNCLASSIFIED)
            # These are the distinct new codes, found without a sort.
            for code in np.flatnonzero(np.bincount(codes[new])).tolist():
                self._kinds[code] = self._classify(chr(code))
            kinds[new] = self._kinds[codes[new]]
        return kinds


@functools.lru_cache(16)
def classifier_for(
    word_pattern: str | None, delete_punctuation: bool, skip_fillers: bool
) -> Classifier | None:
    """Returns the classifier that finds words under these settings.

    Returns None if `word_pattern` is anything but one class of characters, repeated, such as
    `[a-z]+`. Such a pattern has to run as a regular expression.
    """

    def classify_default(character: str) -> int:
        is_skipped = (delete_punctuation and is_punctuation(character)) or (
            skip_fillers and character in FILLERS
        )
        return INVISIBLE if is_skipped else classify(character)

    if word_pattern is None:
        return Classifier(classify_default)
    if not _REPEATED_CLASS.fullmatch(word_pattern):
        return None
    in_word = re.compile(word_pattern).match
    return Classifier(lambda character: LETTER if in_word(character) else OTHER)


def classify(character: str) -> int:
    """Returns a character's kind under the default rules."""
    if character == "\u00ad":
        return SOFT_HYPHEN
    if is_invisible(character):
        return INVISIBLE
    if character in HYPHENS:
        return HYPHEN
    if character in _LINE_BREAKS:
        return LINE_BREAK
    category = unicodedata.category(character)
    if character == "\t" or category == "Zs":
        return BLANK
    if category[0] not in "LMN":
        return OTHER
    # Half-width voicing signs are letters that normalise to marks.
    if category[0] == "M" or character in "\uff9e\uff9f":
        return MARK
    if category != "Nd" and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return SOLO
    return DIGIT if category[0] == "N" else LETTER


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def is_invisible(character: str) -> bool:
    """Whether it is a format character, such as a zero-width space, or a variation selector."""
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(
        character, ""
    )


@kernel
def any_between(codes: UInt32s, low: int, high: int) -> bool:
    """Returns whether any code lies from `low` to `high`, both included.

    A code under `low` wraps around when that is subtracted, so one unsigned comparison tests both
    ends. The loop never stops early, which lets it vectorise.
    """
    found: np.bool_ = np.bool_(False)
    for position in range(len(codes)):
        found |= np.uint32(codes[position] - np.uint32(low)) <= np.uint32(high - low)
    return bool(found)


@kernel
def _look_up(table: UInt8s, codes: UInt32s, kinds: UInt8s) -> int:
    """Fills `kinds` with `table[codes]`, and returns the lowest kind.

    That is UNCLASSIFIED if the table lacks any of the codes. Unlike NumPy's indexing, this does not
    first widen every code to 64 bits.
    """
    for position in range(len(codes)):
        kinds[position] = table[codes[position]]
    lowest = np.uint8(LETTER)
    for position in range(len(kinds)):
        lowest = min(lowest, kinds[position])
    return int(lowest)
