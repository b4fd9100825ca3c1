"""Tells ordinary English words from names, and where a word that can be either is a name.

For a recipient called Will May, "Dear Will" and "we told Will" name him; "Will you come in May?"
does not. Where the neighbouring words prove nothing, a capitalised given name counts as the name,
because a masked word does less harm than a leaked one.

The word list is from Kevin Atkinson's SCOWL: see `english_words.NOTICE`.
"""

import gzip
import re
from collections.abc import Set
from functools import cache
from importlib.resources import files

from retold.complaints.greeting_words import CALLS, GIVEN_NAMES, GREETINGS, TITLES

_WORD = r"[^\W\d_]++"

_MONTHS = """january february march april may june july august september october november
december"""
_UNLISTED = """monday tuesday wednesday thursday friday saturday sunday christmas easter halloween
america american europe european english british chinese japanese russian asian african canadian
spanish italian internet online offline website websites webcam webmaster
inbox login logon username voicemail spam unsubscribe fwd app apps bitcoin viagra cialis inkjet
toner refinance refinancing homeowner homeowners adv info porn teen teens com net org www dont"""
"""Words of mail that the list lacks, being newer than it or capitalised."""
_BEFORE_WORDS = "a an the your our my their its any every each no i we they he she it"
"""No name follows these: "Your Bill", "We Will"."""
_AFTER_WORDS = "a an the me us them our my it"
"""These follow a verb that opens a sentence: "Mark the date"."""
_MODALS, _SUBJECTS = ("will", "may", "can"), ("i", "you", "we", "they", "he", "she", "this")
_BEFORE_MONTHS = ("in", "of", "since", "until", "during", "last", "next", "this", "early", "late")
_REACH = 40
"""How many characters on each side of a word are looked at."""

_PREVIOUS = re.compile(rf"(?<![^\W_])({_WORD})[ \xa0]+\Z")
_NEXT = re.compile(rf"[ \xa0]+({_WORD})")
_NAME_BEFORE = re.compile(rf"(?<![^\W_])({_WORD})]?,?[ \xa0]+(?:[A-Z]\.?[ \xa0]+)?\Z")
_NAME_AFTER = re.compile(rf",?[ \xa0]+(?:[A-Z]\.?[ \xa0]+(?=[A-Z]))?\[?({_WORD})")
_GREETED = re.compile(
    rf"(?:\b(?:{'|'.join((*GREETINGS, *CALLS, *sorted(TITLES)))})[,:.]?"
    r"|(?:\b(?:user|name|username|login)|^to):)[ \xa0]+\Z",
    re.IGNORECASE | re.MULTILINE,
)
_OPENS = re.compile(r"(?:^|[.!?:]\s)\W*\Z", re.MULTILINE)
_ENDS = re.compile(r"[ \xa0]*(?:[:!?.\r\n]|\Z)")
_IDENTIFIER = re.compile(rf"[@=_]|%40|[a-z\d/][./+][a-z\d]|\S{{{_REACH}}}")
"""Marks a run of characters as a link, a host, an address or a user name."""
_DAY_BEFORE = re.compile(r"\d(?:st|nd|rd|th)?[ -]\Z")
_DAY_AFTER = re.compile(r"[ -]\d")


@cache
def _listed() -> frozenset[str]:
    """Returns the words in lower case, and those that are names too also capitalised."""
    data = files("retold.complaints").joinpath("english_words.txt.gz").read_bytes()
    words = f"{gzip.decompress(data).decode()} {_MONTHS} {_UNLISTED} April May June".split()
    return frozenset(words) - GIVEN_NAMES


def is_ordinary(word: str) -> bool:
    """Whether it is an English word in any case, whether or not it is also a name."""
    return word.lower() in _listed()


def is_also_name(word: str) -> bool:
    """Whether an ordinary word is a known name too, as "bill" is and "billing" is not."""
    return word.title() in _listed()


def names_somebody(found: re.Match[str], names: Set[str], surnames: Set[str]) -> bool:
    """Whether a match for one of `names` stands for the person. Both sets are in lower case.

    A surname alone seldom does, so it needs more than the capital of "Best Price" or "Price: $5".
    """
    word, (before, after) = found[0], _sides(found)
    if not is_ordinary(word):
        return True
    run = re.split(r"\s", before)[-1] + word + re.split(r"\s", after)[0]
    if _IDENTIFIER.search(run) or _is_addressed(before, after):
        return True
    if _is_in_full_name(word, before, after, names, surnames):
        return True
    if word.islower() or is_used_as_word(found):
        return False
    stands_out = (previous := _PREVIOUS.search(before)) and previous[1].islower()
    return bool(stands_out) or (is_also_name(word) and word.lower() not in surnames)


def is_used_as_word(found: re.Match[str]) -> bool:
    """Whether its neighbours show that a capitalised word is no name."""
    word, (before, after) = found[0].lower(), _sides(found)
    previous = match[1].lower() if (match := _PREVIOUS.search(before)) else ""
    following = match[1].lower() if (match := _NEXT.match(after)) else ""
    is_date = previous in _BEFORE_MONTHS or _DAY_BEFORE.search(before) or _DAY_AFTER.match(after)
    if previous in _BEFORE_WORDS.split() or (is_date and word in _MONTHS.split()):
        return True
    opens = bool(_OPENS.search(before))
    if word in _MODALS and (previous in _SUBJECTS or (opens and following in _SUBJECTS)):
        return True
    return opens and following in _AFTER_WORDS.split()


def _sides(found: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = found.string, found.span()
    return text[max(start - _REACH, 0) : start], text[end : end + _REACH]


def _is_addressed(before: str, after: str) -> bool:
    """Whether a word follows a greeting or title, or a comma sets it off as it does a name."""
    is_first = _OPENS.search(before) and after.startswith(",")
    is_last = before.endswith(", ") and _ENDS.match(after)
    return bool(_GREETED.search(before) or is_first or is_last)


def _is_in_full_name(
    word: str, before: str, after: str, names: Set[str], surnames: Set[str]
) -> bool:
    """Whether another word of the name is beside it, as in "Will Price" or "Price, Will"."""

    def is_name(first: str, second: str, has_comma: bool) -> bool:
        pair = (first, second)
        if len(names & {first.lower(), second.lower()}) < 2:
            return False
        if not all(map(is_ordinary, pair)):
            return True
        # Neither "the price will rise" nor "accounts payable" is a name.
        is_reversed = first.lower() in surnames and second.lower() not in surnames
        could_be_name = any(each[0].isupper() or is_also_name(each) for each in pair)
        return could_be_name and (has_comma or not is_reversed)

    left, right = _NAME_BEFORE.search(before), _NAME_AFTER.match(after)
    return bool(
        (left and is_name(left[1], word, "," in left[0]))
        or (right and is_name(word, right[1], "," in right[0]))
    )
