"""Finds the names by which a message addresses its reader, for when the headers do not give them."""

import re
from collections.abc import Iterable

from retold.complaints.masking import MASK

_GREETINGS = """dear dearest hello hi hey greetings attn attention welcome congratulations
good.morning good.afternoon good.evening good.day hallo liebe lieber sehr.geehrte sehr.geehrter
guten.tag bonjour cher chère salut hola estimado estimada querido querida olá prezado prezada caro
cara ciao gentile egregio beste geachte hej witaj szanowny szanowna merhaba sayın здравствуйте
привет уважаемый уважаемая дорогой дорогая"""
_TITLES = "mr mrs ms miss mx dr prof herr frau mme monsieur madame sr sra señor señora sig"
_OTHER_WORDS = """sir sirs madam customer client user member subscriber friend friends colleague
colleagues valued beloved one all there everyone team winner beneficiary account holder owner my our
the and or to you your we i it this please hurry sorry thanks today now finally urgent yes no well
however also again back dear re fw fwd kunde kundin cliente recipient redacted"""
_NOT_NAMES = frozenset(re.split(r"[\s.]+", f"{_GREETINGS} {_TITLES} {_OTHER_WORDS}"))
_WORD = r"[^\W\d_]++(?:['’-][^\W\d_]++)*+"
_WORDS = rf"{_WORD}(?:\.?[ \xa0]++{_WORD}){{0,4}}"
_GREETING = "|".join(_GREETINGS.split()).replace(".", " ")
_AFTER_GREETING = re.compile(
    rf"(?:^|(?<=[.!?:] ))\W{{0,5}}(?:{_GREETING})\b[,:]?[ \xa0]*+({_WORDS})(?=( ?[,:!\r\n]|\.?$))?",
    re.IGNORECASE | re.MULTILINE,
)
_SET_OFF = re.compile(rf"\A\s*+({_WORDS}),|\A[^\n]*, ({_WORDS})[!?.]*\s*\Z")
"""Matches words that a comma sets off at the start of a text, or at the end of a single line."""
_BEFORE_HONORIFIC = re.compile(
    r"^(\w{1,8}(?:[ \u3000]\w{1,8})?)[ \u3000]?(?:様|さま|さん|先生|女士|님)", re.M
)


def greeted_names(text: str) -> set[str]:
    """Returns the words of the names in a text's greetings, as in "Dear Ann Lee," or "Ann, look"."""
    text = text.replace(MASK, "Recipient")  # the headers may have given a part of the name
    words = [word for name in _BEFORE_HONORIFIC.findall(text) for word in name.split()]
    for phrase, ending in _AFTER_GREETING.findall(text):
        found = re.findall(_WORD, phrase)
        # A greeting that runs on into the sentence ends at its first word in lower case.
        is_whole = ending and len(found) <= 3
        last = max((n for n, word in enumerate(found) if not word.islower()), default=-1)
        words += found if is_whole else found[: last + 1] if ending else _capitalised_start(found)
    if set_off := _SET_OFF.match(text):
        found = re.findall(_WORD, set_off[1] or set_off[2])
        words += found if len(found) <= 3 and found == _capitalised_start(found) else []
    return {word for word in words if len(word) > 1 and word.lower() not in _NOT_NAMES}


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
