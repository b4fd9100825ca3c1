"""Finds the names by which a message greets its reader, which its headers may not give.

"Dear Ann Lee," names somebody by its form alone. Words that a comma merely sets off are more often
a slogan, as in "Real Doctors, Real Science", so they count only with further evidence.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from retold.complaints.greeting_words import (
    CALLS,
    FEWEST_RECIPIENTS,
    GIVEN_NAMES,
    GREETINGS,
    NOT_NAMES,
    OPENERS,
    ROLES,
    TITLES,
)
from retold.complaints.masking import MASK, MASK_AS_WORD, UNSPACED, with_names_masked

_WORD = r"[^\W\d_]++(?:['’-][^\W\d_]++)*+"
_WORDS = rf"{_WORD}(?:\.?[ \xa0]++{_WORD}){{0,4}}"
_AFTER_GREETING = re.compile(
    rf"(?:^|(?<=[.!?:] ))\W{{0,5}}({'|'.join((*GREETINGS, *CALLS))})\b([,:]?)[ \xa0]*+"
    rf"({_WORDS})(?=( ?[,:!\r\n]|\.?$))?",
    re.IGNORECASE | re.MULTILINE,
)
_AT_START = re.compile(rf"\s*+(?P<name>{_WORDS}),[ \xa0]*+(?P<beside>[^\r\n]{{0,60}})")
_AT_END = re.compile(rf"(?P<beside>[^\n]*), (?P<name>{_WORDS})[!?.]*\s*\Z")
_BEFORE_HONORIFIC = re.compile(
    r"^(\w{1,8}(?:[ \u3000]\w{1,8})?)[ \u3000]?(?:様|さま|さん|先生|女士|님)", re.M
)
_ADJACENT_MASKS = re.compile(rf"{re.escape(MASK)}(?:[ \xa0\u3000]*{re.escape(MASK)})+")
_SECOND_PERSON = ("you", "you're", "you've")
_MOST_WORDS = 3


class _SetOff(NamedTuple):
    """Capitalised words that a comma sets off at the start of a text, or at the end of a line."""

    words: tuple[str, ...]
    beside: str
    """The text on the other side of the comma."""
    is_name: bool
    """Whether this text alone shows that they are a name."""


class GreetedNames:
    """The names in a campaign, as learnt from the subject and text of some of its messages.

    Words that are set off count as a name if other messages have other words in the same place.
    A word that is in the greetings of all messages to different people does not count.
    """

    def __init__(self, messages: Iterable[Sequence[str]] = ()) -> None:
        messages = list(messages)
        fillings = defaultdict(set)
        for each in (each for texts in messages for text in texts for each in _set_off(text)):
            fillings[each.beside].add(frozenset(word.lower() for word in each.words))
        self._varying_places = {
            beside
            for beside, found in fillings.items()
            if beside and not frozenset.intersection(*found)
        }
        greeted = {frozenset().union(*map(self._names_in, texts)) for texts in messages}
        greeted.discard(frozenset())
        are_many = len(greeted) >= FEWEST_RECIPIENTS
        shared = frozenset.intersection(*greeted) if are_many else frozenset()
        self._shared = {word for word in shared if word.lower() not in GIVEN_NAMES}
        self._names = frozenset().union(*greeted)

    def masked(self, text: str) -> str:
        """Masks the campaign's names and the text's own. Adjacent masks become one."""
        names = (self._names | self._names_in(text)) - self._shared
        forms = {form for name in names for form in (name, name.title(), name.upper())}
        patterns = [
            re.escape(form) if form >= UNSPACED else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
            for form in sorted(forms, key=len, reverse=True)
            if form in text
        ]
        # What the headers have masked is a part of the name too.
        text = with_names_masked(text, patterns, {name.lower() for name in (*names, MASK_AS_WORD)})
        return _ADJACENT_MASKS.sub(MASK, text)

    def _names_in(self, text: str) -> set[str]:
        """Returns the words of the names in greetings such as "Dear Ann Lee," or "Ann, look"."""
        text = text.replace(MASK, MASK_AS_WORD)
        words = [word for name in _BEFORE_HONORIFIC.findall(text) for word in name.split()]
        for match in _AFTER_GREETING.finditer(text):
            greeting, comma, phrase, ending = match.groups()
            is_direct = not comma and greeting.lower() not in CALLS
            words += _name_after_greeting(re.findall(_WORD, phrase), is_direct, ending is not None)
        for each in _set_off(text):
            if each.is_name or each.beside in self._varying_places:
                words += each.words
        return {word for word in words if len(word) > 1 and _folded(word) not in NOT_NAMES}


def _name_after_greeting(words: list[str], is_direct: bool, has_ending: bool) -> list[str]:
    """Returns the name among the words that follow a greeting, or none.

    A greeting is direct if it is like "Dear" or "Hi", and no comma or colon follows it. Without an
    ending, such as a comma, the words run on into the sentence.
    """
    folded, is_known = list(map(_folded, words)), _starts_a_name(words)
    is_before_mask = words[-1] == MASK_AS_WORD and len(words) > 1
    is_role = folded[-2 if is_before_mask else -1] in ROLES and not (is_known or "and" in folded)
    if is_role or folded[0] in ("to", "from", "on"):
        return []
    ordinary = [word for word in words if _is_ordinary(word) and word != "and"]
    if has_ending and not any(word.islower() for word in ordinary):
        is_short = sum(not word.islower() for word in words) <= _MOST_WORDS
        is_capitalised = not (words[0].islower() or words[-1].islower())
        if is_direct and (len(words) <= _MOST_WORDS or (is_capitalised and not ordinary)):
            return words
        if is_capitalised and (is_known or (is_short and not ordinary)):
            return words
    words = list(dropwhile(lambda word: is_direct and _is_form_of_address(word), words))
    name = list(takewhile(lambda word: not (word.islower() or _is_ordinary(word)), words))
    following = _folded(words[len(name)]) if len(name) < len(words) else ""
    is_name = is_known or following in _SECOND_PERSON or (is_direct and following not in ROLES)
    return name[:_MOST_WORDS] if is_name else []


def _set_off(text: str) -> Iterator[_SetOff]:
    """Yields the words that a comma sets off, if they could be a name."""
    text = text.replace(MASK, MASK_AS_WORD)
    for pattern in (_AT_START, _AT_END):
        if not (match := pattern.match(text)):
            continue
        words, beside = re.findall(_WORD, match["name"]), match["beside"]
        if len(words) > _MOST_WORDS or any(w.islower() or _is_ordinary(w) for w in words):
            continue
        # A capital marks a name only where the neighbouring word has none, and not in a list.
        neighbour = "".join(beside.split()[:1] if pattern is _AT_START else beside.split()[-1:])
        stands_out = neighbour[:1].islower() and not neighbour.endswith(",")
        is_addressed = pattern is _AT_START and (
            not beside or _folded(neighbour) in (*_SECOND_PERSON, "your")
        )
        is_name = stands_out or is_addressed or _starts_a_name(words)
        yield _SetOff(tuple(words), beside, is_name)


def _starts_a_name(words: list[str]) -> bool:
    return _folded(words[0]) in GIVEN_NAMES or _folded(words[0]) in TITLES


def _is_form_of_address(word: str) -> bool:
    return _folded(word) in ROLES or _folded(word) in ("valued", "beloved", "my", "our", "dear")


def _is_ordinary(word: str) -> bool:
    """Whether the word is a common one that is no part of a name, unlike a title or initial."""
    folded = _folded(word)
    is_listed = len(word) > 1 and (folded in NOT_NAMES or folded in OPENERS)
    return is_listed and not (folded in TITLES or word == MASK_AS_WORD)


def _folded(word: str) -> str:
    return word.lower().replace("’", "'")
