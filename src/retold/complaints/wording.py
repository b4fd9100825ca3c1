"""Turns messages into shingles, under word rules that see through spammers' disguises.

The rules fold look-alike letters and drop random tokens. Stores hold hashes of the result, so a
change to them is a change of their format.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from retold.complaints import keys
from retold.complaints.masking import LONGEST_WORD
from retold.complaints.records import Prepared
from retold.complaints.targets import Targets
from retold.model.arrays import UInt64s
from retold.text.hashing import GOLDEN_RATIO
from retold.text.rules import DROPPED, WordRules
from retold.text.settings import ShingleSettings, TextSettings
from retold.text.shingles import shingle_sets
from retold.text.spelling import fold_arabic_variants

LINKS_FADE_AT, _PICTURES_FADE_AT = 6, 18
"""From this many shingles of text on, links and pictures respectively no longer count."""
_VARIANTS_FOR_LINKS, _VARIANTS_PER_PICTURE = 2, 4
"""How many variants of a shingle all links together add, and how many each picture adds."""
_MOST_UNSHOWN = 200
_GREEK_CAPITALS = str.maketrans("ΗΜΝΥ", "HMNY")
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухіјѕԁһӏԛԝαβεζικνορτυχıɡɑl01345", "abekmhopctyxijsdhiqwabezikvoptuxigaioieas"
)


class Shingles(NamedTuple):
    whole: UInt64s
    """The shingles of the text, with its targets mixed in."""
    of_text: UInt64s | None
    """The shingles of the text alone. None if they are the same, or too few to go by."""


class SpamWordRules(WordRules):
    def __init__(self) -> None:
        # Look-alikes have their own rule in `_undisguised`. Stored campaigns count kana and Thai by
        # character, so the rules for scripts stay off.
        super().__init__(TextSettings(fold_marks=True), by_script=False)

    @property
    def keeps_ascii_words(self) -> bool:
        return False

    def folded(self, words: Iterable[str]) -> list[str]:
        return list(map(_undisguised, super().folded(map(_with_latin_capitals, words))))


def shingles_of_messages(messages: Sequence[Prepared], ngram: int) -> Iterator[Shingles]:
    wordings = shingles_of([message.compared for message in messages], ngram)
    for message, wording in zip(messages, wordings, strict=True):
        whole = with_targets(wording, message.targets)
        text_suffices = len(whole) > len(wording) >= LINKS_FADE_AT
        yield Shingles(whole, wording if text_suffices else None)


def shingles_of(texts: Sequence[str], ngram: int) -> list[UInt64s]:
    """Returns the sorted shingles of each text."""
    sets = shingle_sets(texts, SpamWordRules(), ShingleSettings(ngram=ngram))
    return list(map(np.sort, np.split(sets.hashes, sets.bounds[1:-1])))[: len(texts)]


def with_targets(shingles: UInt64s, targets: Targets) -> UInt64s:
    """Returns the shingles, plus variants of some that are mixed with each link and picture.

    Two short texts are then alike only if their targets are too: "Sent from my phone" does not join
    two different photos, nor does a logo join two different texts. The longer the text, the fewer
    shingles are mixed. Where there is next to no text, or none that is shown, counters are mixed
    instead of shingles, so that the targets decide. The result is sorted.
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
    names = [f"{n} {picture}" for picture in targets.pictures for n in range(_VARIANTS_PER_PICTURE)]
    # All links count as one target, since mailings of one sender share most of them. Beside
    # pictures, they weigh less.
    links = " ".join(targets.links)
    names += [f"links {n} {links}" for n in range(1 if names else _VARIANTS_FOR_LINKS) if links]
    # XORs each mixed value with the hash of each name. The odd factor spreads small counters over
    # the high bits, which are the ones that the index keeps.
    return np.union1d(shingles, mixed[:, None] * GOLDEN_RATIO ^ keys.hashed(names))


def _with_latin_capitals(word: str) -> str:
    """Replaces Greek Η, Μ, Ν and Υ by Latin capitals in a word that has ASCII letters.

    This must come before lower-casing, after which they look like other letters. Greek words keep
    them.
    """
    is_mixed = not word.isascii() and any(letter.isascii() for letter in word)
    return word.translate(_GREEK_CAPITALS) if is_mixed else word


def _undisguised(key: str) -> str:
    """Folds look-alikes, such as the digit in `v1agra`. Drops serial numbers and random tokens."""
    digits = 0 if key.isalpha() else sum(map(str.isdigit, key))
    if digits == len(key):
        return key if digits < 5 else DROPPED
    if len(key) > LONGEST_WORD or digits > 2 or (digits == 2 and len(key) > 7):
        return DROPPED
    return fold_arabic_variants(key).translate(_LOOK_ALIKES)
