"""Words in scripts whose glyphs are not drawn in the order, or at the places, of their letters.

PDFium turns some words of Arabic round and leaves others, so the order is taken from where the
glyphs stand. In India's scripts it takes a glyph that has no character of its own for a space.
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
# In units of the type's size.
_NARROWEST_SPACE, _SURE_SPACE = 0.12, 0.3
_ANOTHER_ROW = 0.4
# Vowel signs that are drawn before the consonants that they follow.
_EARLY = "िিেৈਿિେெேைെേൈ"
_CONSONANTS = "".join(
    f"{chr(block + 0x15)}-{chr(block + 0x39)}" for block in range(0x900, 0xD80, 0x80)
)
_CONSONANT = f"[{_CONSONANTS}\u0958-\u095f][\u093c\u09bc\u0a3c\u0abc\u0b3c]?"
_BEFORE_ITS_SYLLABLE = re.compile(
    f"([{_EARLY}])((?:{_CONSONANT}[\u094d\u09cd\u0a4d\u0acd\u0b4d\u0d4d]){{0,4}}{_CONSONANT})"
)
_STARTS_A_WORD = re.compile(f"(?<!\\S)[{_EARLY}]{_CONSONANT}")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")
_BRACKET = re.compile(r"[()\[\]{}]")
# Over the classes of a line's glyphs: what keeps its direction inside text of the other.
_LEFT_RUN = re.compile(r"L(?:[ ,.]*+[LD])*|D(?:,?D)*")
_RIGHT_RUN = re.compile(r"R(?:[ ,.D]*R)*")
_NUMBER = re.compile(r"D(?:,?D)*")


@dataclass(slots=True)
class _Glyph:
    text: str
    left: float
    right: float
    word: int
    """Which of PDFium's words it is in."""
    baseline: float


def indic_words(letters: Letters, line: Span) -> list[Word]:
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
            is_sign = _is_mark(word.text[0]) and word.text[0] not in _EARLY
            if is_sign or -2 * size < gap < _NARROWEST_SPACE * size:
                before = words.pop()
                word = before._replace(text=before.text + word.text, right=max(right, before.right))
        words.append(word)
        last = stop - 1
    return words


def with_vowels_in_place(lines: list[str]) -> list[str]:
    """No word starts with a vowel sign, so if several do, the page has its glyphs' order."""
    text = "\n".join(lines)
    if len(_STARTS_A_WORD.findall(text)) * 10 <= len(_BEFORE_ITS_SYLLABLE.findall(text)):
        return lines
    return [_BEFORE_ITS_SYLLABLE.sub(r"\2\1", line) for line in lines]


def drawn_rows(letters: Letters, line: Span) -> list[list[Word]]:
    """Words from left to right, with NUL between their glyphs. `as_typed` puts them in order."""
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
    """The letters of a ligature share their origin."""
    glyphs, ligatures = [], []
    for (start, baseline), group in groupby(range(*word), letters.origin):
        indices = list(group)
        text, sides = letters.text[indices[0] : indices[-1] + 1], list(map(letters.sides, indices))
        left, right = min(start, min(sides)[0]), max(side[1] for side in sides)
        glyphs.append(_Glyph(text, left, right, number, baseline))
        if len(text) > 1 and RIGHT_TO_LEFT.search(text):
            ligatures.append(glyphs[-1])
    was_turned = len(glyphs) == 1 or glyphs[0].left > glyphs[-1].left
    for glyph in ligatures:
        glyph.text = _ligature(glyph.text, was_turned)
    return glyphs


def _ligature(text: str, was_turned: bool) -> str:
    known, turned = _ligatures(), text[::-1]
    if _is_mark(text[0]) != _is_mark(text[-1]):
        return turned if _is_mark(text[0]) else text
    if (text in known) != (turned in known):
        return text if text in known else turned
    return turned if was_turned else text


@cache
def _ligatures() -> frozenset[str]:
    codes = [*range(0xFC00, 0xFDFC), *range(0xFEF5, 0xFEFD)]
    return frozenset(["لله", *(unicodedata.normalize("NFKC", chr(code)) for code in codes)])


def as_typed(drawn: str, is_right_to_left: bool) -> str:
    """Undoes the bidirectional algorithm, as far as its result allows."""
    glyphs = [glyph for glyph in re.split("\0|( )", drawn) if glyph]
    classes = "".join(_class_of(glyph[0]) for glyph in glyphs)
    if "L" not in classes or ("R" in classes and is_right_to_left):
        text = "".join(_turned(glyphs, classes, _LEFT_RUN))
    else:
        for run in _RIGHT_RUN.finditer(classes):
            part = slice(*run.span())
            glyphs[part] = _turned(glyphs[part], run[0], _NUMBER)
        text = "".join(glyphs)
    # Whether a mirrored bracket is given as it looks or as it was typed depends on the writer.
    brackets = _BRACKET.findall(text)
    is_mirrored = brackets and brackets[0] in ")]}" and brackets[-1] in "([{"
    return text.translate(_MIRRORED) if is_mirrored else text


def _turned(glyphs: list[str], classes: str, kept: re.Pattern[str]) -> list[str]:
    for run in kept.finditer(classes):
        glyphs[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])
    return glyphs[::-1]


@cache
def _class_of(character: str) -> str:
    kinds = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "WS": " ", "CS": ",", "ES": ","}
    return kinds.get(unicodedata.bidirectional(character), ".")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
