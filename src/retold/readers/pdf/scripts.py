"""Recovers the typed order of text in scripts whose glyphs are drawn in another order.

In Arabic and Hebrew, PDFium reverses some words and not others, so the order is taken from where
the glyphs stand. In Indic scripts, some vowel signs are drawn before their consonants, and PDFium
takes a glyph that has no character of its own for a space.
"""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from statistics import median_low

from retold.readers.pdf.letters import WORD, Letters, Span, Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
INDIC = re.compile("[\u0900-\u0eff\u1000-\u109f\u1780-\u17ff]")
# In units of the font size. A gap is a space if it reaches the first width and PDFium also saw a
# space there, or if it reaches the second.
_NARROWEST_SPACE, _SURE_SPACE = 0.12, 0.3
_ANOTHER_ROW = 0.4
# Vowel signs that are typed after their consonants, but drawn before them.
_PREPOSED_VOWELS = "िিেৈਿિେெேைെേൈ"
_CONSONANTS = "".join(
    f"{chr(block + 0x15)}-{chr(block + 0x39)}" for block in range(0x900, 0xD80, 0x80)
)
"""The blocks from Devanagari to Malayalam all have their consonants at the same offsets."""
_CONSONANT = f"[{_CONSONANTS}\u0958-\u095f][\u093c\u09bc\u0a3c\u0abc\u0b3c]?"
_BEFORE_ITS_SYLLABLE = re.compile(
    f"([{_PREPOSED_VOWELS}])((?:{_CONSONANT}[\u094d\u09cd\u0a4d\u0acd\u0b4d\u0d4d]){{0,4}}{_CONSONANT})"
)
"""Matches such a vowel sign, and then a cluster of consonants that are joined by viramas."""
_STARTS_A_WORD = re.compile(f"(?<!\\S)[{_PREPOSED_VOWELS}]{_CONSONANT}")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")
_BRACKET = re.compile(r"[()\[\]{}]")
# These match a string of glyph classes (see `_class_of`). Each finds the runs that keep their own
# direction inside text of the other direction.
_LEFT_RUN = re.compile(r"L(?:[ ,.]*+[LD])*|D(?:,?D)*")
_RIGHT_RUN = re.compile(r"R(?:[ ,.D]*R)*")
_NUMBER = re.compile(r"D(?:,?D)*")


@dataclass(slots=True)
class _Glyph:
    text: str
    left: float
    right: float
    word: int
    """The number of the word that PDFium put it in."""
    baseline: float


def indic_words(letters: Letters, line: Span) -> list[Word]:
    """Return a line's words, rejoining those that PDFium split where there is no real gap."""
    size = letters.size(line[0])
    words: list[Word] = []
    last = 0
    for found in WORD.finditer(letters.text, *line):
        start, stop = found.span()
        # A vowel sign may stand before, above or after its consonant.
        left, baseline = letters.origin(start)
        left = min(left, letters.sides(min(start + 1, stop - 1))[0])
        right = max(letters.sides(index)[1] for index in range(max(stop - 3, start), stop))
        word = Word(found[0], left, right, baseline, size)
        if words and INDIC.search(words[-1].text[-2:]):
            gap = left - words[-1].right
            if gap >= _NARROWEST_SPACE * size:
                gap -= letters.unlisted_width(last, start)
            is_sign = _is_mark(word.text[0]) and word.text[0] not in _PREPOSED_VOWELS
            if is_sign or -2 * size < gap < _NARROWEST_SPACE * size:
                before = words.pop()
                word = before._replace(text=before.text + word.text, right=max(right, before.right))
        words.append(word)
        last = stop - 1
    return words


def with_vowels_in_place(lines: list[str]) -> list[str]:
    """Move vowel signs after their consonants, if the page has them in drawing order.

    No word is typed with a vowel sign first. So the page is in drawing order if over a tenth of the
    signs that precede a consonant start a word.
    """
    text = "\n".join(lines)
    if len(_STARTS_A_WORD.findall(text)) * 10 <= len(_BEFORE_ITS_SYLLABLE.findall(text)):
        return lines
    return [_BEFORE_ITS_SYLLABLE.sub(r"\2\1", line) for line in lines]


def drawn_rows(letters: Letters, line: Span) -> list[list[Word]]:
    """Split a line into rows of words, each from left to right as drawn.

    A word's glyphs are separated by NUL, so that `as_typed` can reorder them.
    """
    size = letters.size(line[0])
    words = [
        _glyphs(letters, word.span(), number)
        for number, word in enumerate(WORD.finditer(letters.text, *line))
    ]
    heights = [_baseline(word) for word in words]
    # PDFium joins many rows into one line if their columns are a little out of step.
    step = _ANOTHER_ROW * size if max(heights) - min(heights) > size else size
    rows: list[list[_Glyph]] = []
    top = 0.0
    for height, word in sorted(zip(heights, words, strict=True), key=lambda pair: -pair[0]):
        if not rows or top - height > step:
            rows.append([])
            top = height
        rows[-1] += word
    return [_drawn_words(row, size) for row in rows]


def _baseline(glyphs: list[_Glyph]) -> float:
    return median_low(glyph.baseline for glyph in glyphs)


def _drawn_words(glyphs: list[_Glyph], size: float) -> list[Word]:
    """Sort a row's glyphs from left to right, and split them into words at the gaps.

    Each combining mark is first attached to the nearest base glyph. `left + right`, which is twice
    a glyph's middle, serves as its position.
    """
    bases = sorted(
        [glyph for glyph in glyphs if not _is_mark(glyph.text[0])] or glyphs[:1],
        key=lambda glyph: glyph.left + glyph.right,
    )
    middles = [glyph.left + glyph.right for glyph in bases]
    for mark in glyphs:
        if _is_mark(mark.text[0]) and mark is not bases[0]:
            after = bisect_right(middles, middle := mark.left + mark.right)
            near = bases[max(after - 1, 0) : after + 1]
            base = min(near, key=lambda each: max(2 * each.left - middle, middle - 2 * each.right))
            base.text += mark.text
    baseline = _baseline(bases)
    words = [[bases[0]]]
    for before, glyph in pairwise(bases):
        least = _SURE_SPACE if before.word == glyph.word else _NARROWEST_SPACE
        if glyph.left - before.right >= least * size:
            words.append([])
        words[-1].append(glyph)
    return [
        Word("\0".join(glyph.text for glyph in word), word[0].left, word[-1].right, baseline, size)
        for word in words
    ]


def _glyphs(letters: Letters, word: Span, number: int) -> list[_Glyph]:
    """Return a word's glyphs. Characters that share an origin are one glyph, a ligature."""
    glyphs, ligatures = [], []
    for (start, baseline), group in groupby(range(*word), letters.origin):
        indices = list(group)
        text, sides = letters.text[indices[0] : indices[-1] + 1], list(map(letters.sides, indices))
        left, right = min(start, min(sides)[0]), max(side[1] for side in sides)
        glyphs.append(_Glyph(text, left, right, number, baseline))
        if len(text) > 1 and RIGHT_TO_LEFT.search(text):
            ligatures.append(glyphs[-1])
    was_reversed = len(glyphs) == 1 or glyphs[0].left > glyphs[-1].left
    for glyph in ligatures:
        glyph.text = _ligature(glyph.text, was_reversed)
    return glyphs


def _ligature(text: str, was_reversed: bool) -> str:
    """Return a ligature's characters in typed order.

    A combining mark must come last. Otherwise prefer the order that Unicode has a ligature for, and
    failing that, undo any reversal of the word by PDFium.
    """
    known, backwards = _ligatures(), text[::-1]
    if _is_mark(text[0]) != _is_mark(text[-1]):
        return backwards if _is_mark(text[0]) else text
    if (text in known) != (backwards in known):
        return text if text in known else backwards
    return backwards if was_reversed else text


@cache
def _ligatures() -> frozenset[str]:
    """Return the letter sequences of the Arabic ligatures in Unicode."""
    codes = [*range(0xFC00, 0xFDFC), *range(0xFEF5, 0xFEFD)]
    return frozenset(["لله", *(unicodedata.normalize("NFKC", chr(code)) for code in codes)])


def as_typed(drawn: str, is_right_to_left: bool) -> str:
    """Convert a line from drawn order to typed order.

    This undoes the bidirectional algorithm, as far as its result allows.
    """
    glyphs = [glyph for glyph in re.split("\0|( )", drawn) if glyph]
    classes = "".join(_class_of(glyph[0]) for glyph in glyphs)
    if "L" not in classes or ("R" in classes and is_right_to_left):
        text = "".join(_reversed_except(glyphs, classes, _LEFT_RUN))
    else:
        for run in _RIGHT_RUN.finditer(classes):
            part = slice(*run.span())
            glyphs[part] = _reversed_except(glyphs[part], run[0], _NUMBER)
        text = "".join(glyphs)
    # Programs differ in whether they store a mirrored bracket as it looks or as it was typed.
    brackets = _BRACKET.findall(text)
    is_mirrored = brackets and brackets[0] in ")]}" and brackets[-1] in "([{"
    return text.translate(_MIRRORED) if is_mirrored else text


def _reversed_except(glyphs: list[str], classes: str, kept: re.Pattern[str]) -> list[str]:
    """Reverse the glyphs, except within the runs that `kept` matches in `classes`."""
    for run in kept.finditer(classes):
        glyphs[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])
    return glyphs[::-1]


@cache
def _class_of(character: str) -> str:
    """Return a character's bidirectional class as one letter.

    L is left to right, R right to left, D a digit, "," a separator in numbers, " " a space, and "."
    anything else.
    """
    kinds = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "WS": " ", "CS": ",", "ES": ","}
    return kinds.get(unicodedata.bidirectional(character), ".")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
