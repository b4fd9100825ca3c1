"""Finds the names by which a message greets its reader, which its headers may not give."""

import re
from collections.abc import Iterable

from retold.complaints.masking import MASK

_GREETINGS = """dear dearest hello hi hey greetings attn attention welcome congratulations
good.morning good.afternoon good.evening good.day hallo liebe lieber sehr.geehrte sehr.geehrter
guten.tag bonjour cher chère salut hola estimado estimada querido querida olá prezado prezada caro
cara ciao gentile egregio beste geachte hej witaj szanowny szanowna merhaba sayın здравствуйте
привет уважаемый уважаемая дорогой дорогая"""
_TITLES = "mr mrs ms miss mx dr prof herr frau mme monsieur madame sr sra señor señora sig"
_OTHER_WORDS = """sir sirs madam friend friends colleague
colleagues valued beloved one all there everyone winner beneficiary account my our
the and or to you your we i it this please hurry sorry thanks today now finally urgent yes no well
however also again back dear re fw fwd kunde kundin cliente recipient redacted"""
_ROLES = ("customer", "client", "user", "member", "subscriber", "holder", "owner", "team")
_NOT_NAMES = frozenset(re.split(r"[\s.]+", f"{_GREETINGS} {_TITLES} {_OTHER_WORDS}")).union(_ROLES)
_WORD = r"[^\W\d_]++(?:['’-][^\W\d_]++)*+"
_WORDS = rf"{_WORD}(?:\.?[ \xa0]++{_WORD}){{0,4}}"
_GREETING = "|".join(_GREETINGS.split()).replace(".", " ")
_AFTER_GREETING = re.compile(
    rf"(?:^|(?<=[.!?:] ))\W{{0,5}}(?:{_GREETING})\b([,:]?)[ \xa0]*+"
    rf"({_WORDS})(?=( ?[,:!\r\n]|\.?$))?",
    re.IGNORECASE | re.MULTILINE,
)
_SET_OFF = re.compile(rf"\s*+({_WORDS}),"), re.compile(rf"[^\n]*, ({_WORDS})[!?.]*\s*\Z")
"""Match words that a comma sets off at the start of a text, or at the end of a single line."""
_MOST_WORDS = 3
_BEFORE_HONORIFIC = re.compile(
    r"^(\w{1,8}(?:[ \u3000]\w{1,8})?)[ \u3000]?(?:様|さま|さん|先生|女士|님)", re.M
)


def greeted_names(text: str) -> set[str]:
    """Returns the words of the names in greetings such as "Dear Ann Lee," or "Ann, look"."""
    text = text.replace(MASK, "Recipient")  # the headers may have given a part of the name
    words = [word for name in _BEFORE_HONORIFIC.findall(text) for word in name.split()]
    for comma, phrase, ending in _AFTER_GREETING.findall(text):
        found = re.findall(_WORD, phrase)
        if ending and not comma and len(found) <= _MOST_WORDS:
            words += _as_name(found)
        else:  # the greeting may run on into the sentence
            words += _as_name(
                found if ending and _ends_a_name(found) else _capitalised_start(found)
            )
    for pattern in _SET_OFF:
        found = re.findall(_WORD, set_off[1]) if (set_off := pattern.match(text)) else []
        if len(found) <= _MOST_WORDS and found == _capitalised_start(found):
            words += _as_name(found)
    return {word for word in words if len(word) > 1 and word.lower() not in _NOT_NAMES}


def _as_name(words: list[str]) -> list[str]:
    """Returns the words, or none if they are like "to Acme Bank" or "Acme Customer"."""
    if not words or words[0].lower() in ("to", "from", "on") or words[-1].lower() in _ROLES:
        return []
    return words


def _ends_a_name(words: list[str]) -> bool:
    """Whether they start and end with a capital, as "Anna van den Berg" does."""
    return not (words[0].islower() or words[-1].islower())


def _capitalised_start(words: list[str]) -> list[str]:
    return words[: next((n for n, word in enumerate(words) if word.islower()), len(words))]


def without_names(text: str, names: Iterable[str]) -> str:
    """Masks these names, as written or capitalised, and those in the text's own greetings."""
    forms = {
        form
        for name in {*names, *greeted_names(text)}
        for form in (name, name.title(), name.upper())
    }
    patterns = [
        re.escape(form) if form >= "\u2e80" else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
        for form in sorted(forms, key=len, reverse=True)
        if form in text
    ]
    return re.sub("|".join(patterns), MASK, text) if patterns else text
