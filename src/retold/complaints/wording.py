"""Word rules that see through look-alike letters, and pass over random tokens.

Stores hold hashes of the result, so a change to these rules is a change of their format.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from retold.complaints import keys
from retold.complaints.masking import LONGEST_WORD
from retold.complaints.records import Prepared
from retold.complaints.targets import Targets
from retold.model.arrays import UInt64s
from retold.text.rules import DROPPED, WordRules
from retold.text.settings import ShingleSettings, TextSettings
from retold.text.shingles import shingle_sets
from retold.text.spelling import fold_arabic_variants

LINKS_FADE_AT, _PICTURES_FADE_AT = 6, 18
"""With so many shingles of text, these no longer count."""
_OF_LINKS, _OF_A_PICTURE = 2, 4
_MOST_UNSHOWN = 200
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_GREEK_CAPITALS = str.maketrans("ΗΜΝΥ", "HMNY")
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіјѕԁһӏԛԝαβεζικνορτυχıɡɑl01345", "abekmhopctyxijsdhiqwabezikvoptuxigaioieas"
)


class Shingles(NamedTuple):
    whole: UInt64s
    of_text: UInt64s | None
    """Without its targets. None if they are the same, or too few to go by."""


class Wording(WordRules):
    def __init__(self) -> None:
        # Look-alikes have their rule below, and stored campaigns count kana and Thai by character.
        super().__init__(TextSettings(fold_marks=True), by_script=False)

    @property
    def keeps_ascii_words(self) -> bool:
        return False

    def keys(self, words: Iterable[str]) -> list[str]:
        return list(map(_undisguised, super().keys(map(_with_latin_capitals, words))))


def shingles_of_messages(messages: Sequence[Prepared], ngram: int) -> Iterator[Shingles]:
    wordings = shingles_of([message.compared for message in messages], ngram)
    for message, wording in zip(messages, wordings, strict=True):
        whole = with_targets(wording, message.targets)
        is_telling = len(whole) > len(wording) >= LINKS_FADE_AT
        yield Shingles(whole, wording if is_telling else None)


def shingles_of(texts: Sequence[str], ngram: int) -> list[UInt64s]:
    """Each is sorted."""
    sets = shingle_sets(texts, Wording(), ShingleSettings(ngram=ngram))
    return list(map(np.sort, np.split(sets.hashes, sets.bounds[1:-1])))[: len(texts)]


def with_targets(shingles: UInt64s, targets: Targets) -> UInt64s:
    """Sorted: the shingles, and some of them again, mixed with each link and picture.

    Two short texts are then alike only if their targets are too: "Sent from my phone" joins no
    two photos, and a logo no two texts. The longer the text, the fewer shingles are mixed. Where
    there is next to none, or none that is shown, the targets decide alone.
    """
    size = len(shingles)
    if not (targets.pictures or targets.links):
        return shingles
    if size <= 1 or not targets.is_text_shown:
        mixed = np.arange(min(max(size, 1), _MOST_UNSHOWN), dtype=np.uint64)
    else:
        limit = _PICTURES_FADE_AT if targets.pictures else LINKS_FADE_AT
        mixed = shingles[: max(limit - size, 0)]
    if not len(mixed):
        return shingles
    names = [f"{n} {picture}" for picture in targets.pictures for n in range(_OF_A_PICTURE)]
    # As one, since mailings of one sender share most links. Beside pictures, they weigh little.
    links = " ".join(targets.links)
    names += [f"links {n} {links}" for n in range(1 if names else _OF_LINKS) if links]
    # An odd factor spreads small numbers over the high bits, by which shingles are filed.
    return np.union1d(shingles, mixed[:, None] * _SPREAD ^ keys.hashed(names))


def _with_latin_capitals(word: str) -> str:
    """In lower case, these four look like other letters. Greek words must keep them."""
    is_mixed = not word.isascii() and any(letter.isascii() for letter in word)
    return word.translate(_GREEK_CAPITALS) if is_mixed else word


def _undisguised(key: str) -> str:
    """Serial numbers and random tokens go. In `v1agra`, the digit stands for a letter."""
    digits = 0 if key.isalpha() else sum(map(str.isdigit, key))
    if digits == len(key):
        return key if digits < 5 else DROPPED
    if len(key) > LONGEST_WORD or digits > 2 or (digits == 2 and len(key) > 7):
        return DROPPED
    return fold_arabic_variants(key).translate(_LOOK_ALIKES)
