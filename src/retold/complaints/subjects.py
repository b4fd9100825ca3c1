"""Finds the words in a campaign's subjects that may be somebody's name.

Nothing marks the name in "Invoice for Tunde Okafor" but that it is no English word. A brand is none
either, so such a word is shown only if it belongs to the mailing and not to one of its copies,
or stands where a name does not, as in "Your Zorblex account".
"""

import re
from collections import Counter
from collections.abc import Iterator

from retold.complaints.campaigns import Summary
from retold.complaints.greeting_words import FEWEST_RECIPIENTS, GIVEN_NAMES, NOT_NAMES
from retold.complaints.masking import MASK, MASK_AS_WORD, UNSPACED, site_of
from retold.complaints.ordinary_words import is_also_name, is_ordinary, is_used_as_word
from retold.readers.mail.addresses import LINK, with_addresses_replaced

POSSIBLE_NAME = "[name]"
"""Differs from `MASK`, because the word may as well be a brand or a place."""
_LETTERS = rf"[^\W\d_{UNSPACED}-\U0010ffff]++"
# Letters that follow a digit are part of a code.
_WORD = re.compile(rf"(?<![^\W_{UNSPACED}-\U0010ffff])(?:[OD]['’])?{_LETTERS}")
_CONTRACTION = re.compile(rf"(?i){_LETTERS}(?<=n)['’]t\b|['’](?:s|ll|re|ve|d|m)\b")
_ADJACENT_MASKS = re.compile(rf"{re.escape(POSSIBLE_NAME)}(?:[ \xa0-]+{re.escape(POSSIBLE_NAME)})+")
_BEFORE_BRAND = re.compile(r"(?i)\b(?:your|our)[ \xa0]+\Z")
_ABBREVIATION = re.compile("[b-df-hj-np-tv-xz]+")
"""Small letters with no vowel, such as "lbs"."""
_LONGEST_ACRONYM = 3


class SubjectNames:
    """The possible names in the subjects of one campaign."""

    def __init__(self, summary: Summary) -> None:
        subjects, holders = summary.counts("subject"), Counter[str]()
        for subject, count in subjects.items():
            holders.update(dict.fromkeys(_WORD.findall(subject.lower()), count))
        needed = max(FEWEST_RECIPIENTS, subjects.total() // 2 + 1)
        shared = {word for word, count in holders.items() if count >= needed}
        self._of_mailing = shared.union(map(site_of, summary.counts("link_domains"))) - GIVEN_NAMES
        self._names = {name for subject in subjects for name in self._names_in(subject)}

    def masked(self, text: str) -> str:
        """Masks the names in a subject, and in a text that repeats them."""

        def shown(found: re.Match[str]) -> str:
            word = found[0]
            is_name = word.lower() in self._names and (
                not is_ordinary(word) or (word[0].isupper() and not is_used_as_word(found))
            )
            return POSSIBLE_NAME if is_name else word

        return _ADJACENT_MASKS.sub(POSSIBLE_NAME, _WORD.sub(shown, text)) if self._names else text

    def _names_in(self, subject: str) -> Iterator[str]:
        """Yields the possible names, in lower case."""
        subject = with_addresses_replaced(LINK.sub(";", subject), lambda _: ";")
        subject = _CONTRACTION.sub("", subject.replace(MASK, MASK_AS_WORD))
        words = list(_WORD.finditer(subject))
        # In another language every word is unknown, so there only a capital counts.
        is_english = 3 * sum(is_ordinary(found[0]) for found in words) >= len(words)
        unknown = [self._is_unknown(found, is_english) for found in words]
        beside = [
            [
                n
                for n in (place - 1, place + 1)
                if 0 <= n < len(words) and _are_adjacent(words[n], w)
            ]
            for place, w in enumerate(words)
        ]
        may_be_name = [
            unknown[place]
            or _is_word_as_name(found, [(words[n][0], unknown[n]) for n in beside[place]])
            for place, found in enumerate(words)
        ]
        for place, found in enumerate(words):
            # "Best" is no name in "Best Long Distance", since "Long" is none.
            capitalised = [may_be_name[n] for n in beside[place] if words[n][0][0].isupper()]
            is_name = unknown[place] or (may_be_name[place] and any(capitalised or [True]))
            if is_name and found[0] != MASK_AS_WORD and found[0].lower() not in self._of_mailing:
                yield found[0].lower()

    def _is_unknown(self, found: re.Match[str], is_english: bool) -> bool:
        """Whether nothing shows the word to be other than a name."""
        word, lower, subject = found[0], found[0].lower(), found.string
        if word == MASK_AS_WORD or lower in GIVEN_NAMES:
            return True
        if len(word) < 2 or is_ordinary(word) or lower in NOT_NAMES or lower in self._of_mailing:
            return False
        if _BEFORE_BRAND.search(subject, 0, found.start()) or _ABBREVIATION.fullmatch(word):
            return False
        if word.isupper():
            return len(word) > _LONGEST_ACRONYM or subject.isupper()
        return not word.islower() or (is_english and len(word) > 2)


def _are_adjacent(one: re.Match[str], other: re.Match[str]) -> bool:
    return one.string[min(one.end(), other.end()) : max(one.start(), other.start())] in (" ", "-")


def _is_word_as_name(found: re.Match[str], beside: list[tuple[str, bool]]) -> bool:
    """Whether an ordinary word is a name, as in "Tunde Baker" or "A parcel for Rose".

    `beside` has each adjacent word, and whether it is unknown.
    """
    if not (found[0][0].isupper() and is_also_name(found[0])) or is_used_as_word(found):
        return False
    if any(is_unknown and word[0].isupper() for word, is_unknown in beside):
        return True
    # A capital says nothing at the start, or among other words that have one.
    is_first = not any(map(str.isalpha, found.string[: found.start()]))
    capitalised = [word for word, _ in beside if word[0].isupper()]
    has_lower_case = any(word.islower() for word in _WORD.findall(found.string))
    return (
        has_lower_case and all(map(is_also_name, capitalised)) and bool(capitalised or not is_first)
    )
