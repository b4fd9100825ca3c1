"""Normalises words so that different spellings become equal.

Each such step is called a fold. The results are keys for comparing, not words to read.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import filterfalse

from retold.text.characters import FILLERS, HYPHENS, is_invisible, is_punctuation
from retold.text.unspaced import is_unspaced

_LINE_END_HYPHEN = re.compile(f"[{HYPHENS}\u00ad]\\s+")
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟", "'''''\"\"\"\"")

# What Persian, Urdu and Arabic keyboards type for one letter or digit. A tatweel only stretches.
_ARABIC_VARIANTS = str.maketrans("یىک۰۱۲۳۴۵۶۷۸۹", "ييك٠١٢٣٤٥٦٧٨٩", "\u0640")
_NO_FILLERS = str.maketrans("", "", FILLERS)

# Accents of Latin, Greek and Cyrillic, and the optional points of Hebrew, Arabic and Syriac.
# The vowel signs of Indic and South-East Asian scripts are marks too, but they spell the word.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a"
    "\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]"
)

_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    ("[\u0303\u0304](?<=[aeiou].)", "n"),  # a stroke over a vowel stands for a nasal: frō
    ("[\u0300-\u036f]", ""),
    ("^w(t|ᵗ|th)$", "with"),
    ("^[yþ]t$", "that"),
    ("þ|ð", "th"),
    ("ae|æ|œ", "e"),
    ("vv", "w"),
    ("v", "u"),
    ("j|(?<=.)y|^y(?![aeiou])", "i"),
    ("z", "s"),
    ("(?<=[aeo])w", "u"),  # towne, toune
    ("aun", "an"),  # commaund
    ("(?<=..)our", "or"),
    ("(?<=...)[cs]ion", "tion"),
    ("ck|(?<=...i)k|que$", "c"),
    ("dg", "g"),
    ("(?<=n)ce", "se"),
    ("(?<=...)ai", "ei"),  # battaile, certaine
    ("(?<=...)eil", "el"),
    ("(?<=[^aeiou])ie(?=[^sn]|s.|n[^g])|ea", "e"),  # field, feeld
    ("oa", "o"),
    ("(?<=..)m", "n"),  # the stroke does not say which nasal
    # Printers put an e anywhere after the first vowel: wherof, offring, onely, dayes.
    ("(?<=[aeiou]).+", lambda rest: rest[0].replace("e", "")),
    (r"([^\W\d])\1+", r"\1"),
]
_EARLY_MODERN = [(re.compile(pattern), replacement) for pattern, replacement in _RESPELLINGS]

_LIKE_LETTERS = str.maketrans(
    {"v": "u", "w": "u", "j": "i", "y": "i", "z": "s", "k": "c", "æ": "e", "œ": "e", "ˍ": ""}
    | {"þ": "th", "ð": "th", "ø": "o", "ł": "l", "ѣ": "е", "і": "и", "ѳ": "ф"}
)
_NASAL_STROKE = re.compile("(?<=[aeiou])[\u0303\u0304]")
_SILENT_OR_DOUBLED = re.compile(r"([^\W\d])(?=\1)|(?<=\w\w\w)[eъ]\b|(?<=\w\w\w)e(?=s\b)")
_SPELLED_LIGATURE = re.compile(r"[ao]e(?=\w\w)")


def as_one_word(word: str) -> str:
    """Removes invisible characters, and the line-end hyphens at which the word was rejoined."""
    if word.isalnum():
        return word
    word = _LINE_END_HYPHEN.sub("", word)
    return word if word.isascii() else "".join(filterfalse(is_invisible, word))


def close_up(word: str) -> str:
    """Removes fillers, and the spaces and line ends inside a Thai or kana token."""
    if word.isascii():
        return word
    return ("".join(word.split()) if is_unspaced(word[0]) else word).translate(_NO_FILLERS)


def remove_punctuation(word: str) -> str:
    return word if word.isalnum() else "".join(filterfalse(is_punctuation, word))


def standardise(word: str) -> str:
    """Gives one form to composed and decomposed accents, ligatures, long s, widths and quotes."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFKC", word).translate(_STRAIGHT_QUOTES)


def fold_case(word: str) -> str:
    """Folds case in such a way that a standardised word stays standardised."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word.casefold())


def fold_arabic_variants(word: str) -> str:
    return word if word.isascii() else word.translate(_ARABIC_VARIANTS)


def fold_turkish_i(word: str) -> str:
    """Merges dotted and dotless i, in a word whose case is already folded.

    `I` is the capital of `i` or of `ı`, and a word cannot say which.
    """
    return word if word.isascii() else word.replace("ı", "i").replace("i\u0307", "i")


def fold_marks(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)))


def skeletons(keys: list[str]) -> list[str]:
    """Returns each key without what varies in the old spelling of most European languages.

    This is cruder and quicker than `fold_early_modern`, and suits a job that also weighs near
    misses. The keys are joined, so that each pattern runs once for all of them.
    """
    joined = unicodedata.normalize("NFD", "\0".join(keys))
    joined = _OPTIONAL_MARKS.sub("", _NASAL_STROKE.sub("n", joined)).translate(_LIKE_LETTERS)
    return _SILENT_OR_DOUBLED.sub("", _SPELLED_LIGATURE.sub("e", joined)).split("\0")[: len(keys)]


def fold_early_modern(word: str) -> str:
    """Folds early modern English spelling.

    `vnto` and `unto`, `hee` and `he`, `citie` and `city` each come out the same.
    """
    word = unicodedata.normalize("NFD", word)
    for pattern, replacement in _EARLY_MODERN:
        word = pattern.sub(replacement, word)
    return word
