"""Word rules that see through look-alike letters, and pass over random tokens.

Stores hold hashes of the result, so a change to these rules is a change of their format.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from retold.execution.arrays import UInt64s
from retold.text.rules import DROPPED, WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import ShingleSettings, shingle_sets

_LONGEST_WORD = 20
_GREEK_CAPITALS = str.maketrans("ΗΜΝΥ", "HMNY")
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіјѕԁһӏԛԝαβεζικνορτυχıɡɑl01345", "abekmhopctyxijsdhiqwabezikvoptuxigaioieas"
)


class Wording(WordRules):
    def __init__(self) -> None:
        super().__init__(TextSettings(fold_marks=True))

    @property
    def keeps_ascii_words(self) -> bool:
        return False

    def keys(self, words: Iterable[str]) -> list[str]:
        return list(map(_undisguised, super().keys(map(_with_latin_capitals, words))))


def shingles_of(texts: Sequence[str], ngram: int) -> list[UInt64s]:
    """Each is sorted."""
    sets = shingle_sets(texts, Wording(), ShingleSettings(ngram=ngram))
    return list(map(np.sort, np.split(sets.hashes, sets.bounds[1:-1])))[: len(texts)]


def _with_latin_capitals(word: str) -> str:
    """In lower case, these four look like other letters. Greek words must keep them."""
    is_mixed = not word.isascii() and any(letter.isascii() for letter in word)
    return word.translate(_GREEK_CAPITALS) if is_mixed else word


def _undisguised(key: str) -> str:
    """Serial numbers and random tokens go. In `v1agra`, the digit stands for a letter."""
    digits = 0 if key.isalpha() else sum(map(str.isdigit, key))
    if digits == len(key):
        return key if digits < 5 else DROPPED
    if len(key) > _LONGEST_WORD or digits > 2 or (digits == 2 and len(key) > 7):
        return DROPPED
    return key.translate(_LOOK_ALIKES)
