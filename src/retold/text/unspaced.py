"""Joins the letters of Thai, kana and their like into tokens about as long as an English word.

Nothing shows where their words end, and a dictionary would cut a copy differently after each
typing error. So tokens are cut at letters that often open or close a word. A cut depends on its two
neighbours alone, and not on spaces or line ends, so a copy is cut as its source is.
"""

import functools
import unicodedata

import numpy as np

from retold.model.arrays import Int32s, UInt8s, UInt32s
from retold.runtime.kernel import kernel, wide
from retold.text.characters import BLANK, INVISIBLE, LINE_BREAK, SOFT_HYPHEN, SOLO

# By script: the characters that open a token, and those that close one. They were chosen so that
# translated messages have about as many tokens as their English originals have words.
_CUTS = {
    "THAI ": ("เแโใไ", "ะๆฯ์ีงก"),
    "LAO ": ("ເແໂໃໄ", "ະໆຯ໌ີງກ"),
    "KHMER ": ("ប", "់ំះងនយ"),
    "MYANMAR ": ("", "း့်"),
    # Particles, without their voicing marks, so that composed and decomposed text is cut alike.
    "HIRAGANA ": ("", "はをかのにへとても"),
    "KATAKANA": ("", "ハヲノンスルト"),
}
# The bits of a role. A character opens a token, closes one, always follows the one before (small
# kana and the length mark), or takes the next one with it.
_SCRIPT_BITS, _OPENS, _CLOSES, _FOLLOWS, _STACKS = 0b111, 8, 16, 32, 64
_STACKING_MARKS = "\u17d2\u1039"  # they put the next letter under this one
_RANGES = (range(0xE00, 0x1800), range(0x3040, 0x3100), range(0xFF66, 0xFFA0))
_TABLE_SIZE = 0x10000


def join_unspaced(
    codes: UInt32s, kinds: UInt8s, starts: Int32s, ends: Int32s
) -> tuple[Int32s, Int32s]:
    """Joins tokens of one letter with its marks into longer ones, and returns the new spans.

    The arrays are overwritten. Tokens of other scripts stay as they are.
    """
    if not (kinds == SOLO).any():
        return starts, ends
    count = _join(codes, kinds, roles(), starts, ends)
    return starts[:count], ends[:count]


def is_unspaced(character: str) -> bool:
    return ord(character) < _TABLE_SIZE and bool(roles()[ord(character)])


@functools.cache
def roles() -> UInt8s:
    """Returns a table with each code point's role: its script's number, from 1, and its flags.

    It has 0 for the characters of other scripts.
    """
    table = np.zeros(_TABLE_SIZE, np.uint8)
    for code in (code for codes in _RANGES for code in codes):
        base = unicodedata.normalize("NFKD", chr(code))[0]
        name = unicodedata.name(base, "")
        for number, (prefix, (opening, closing)) in enumerate(_CUTS.items(), 1):
            if name.startswith(prefix):
                follows = "LETTER SMALL" in name or "PROLONGED" in name
                table[code] = number | _OPENS * (base in opening) | _CLOSES * (base in closing)
                table[code] |= _FOLLOWS * follows | _STACKS * (base in _STACKING_MARKS)
    return table


@kernel
def _join(codes: UInt32s, kinds: UInt8s, table: UInt8s, starts: Int32s, ends: Int32s) -> int:
    """Merges neighbouring tokens in `starts` and `ends`, in place, and returns how many are left.

    A letter joins the token before it if that is of the same script and not closed, and the letter
    opens none. A run of closing letters stays with what it closes. Only blanks, line ends and
    invisible characters may lie between. The cost is linear.

    For example, は closes a token, so the six letters of わたしはねこ become わたしは and ねこ.
    """
    count = script = 0
    closed = stacks = False
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        is_listed = kinds[start] == SOLO and codes[start] < len(table)
        role = wide(table[codes[start]]) if is_listed else 0
        all_roles = 0
        for code in codes[start : end if role else start]:
            all_roles |= wide(table[code]) if code < len(table) else 0
        closes = all_roles & _CLOSES != 0
        goes_on = role & _SCRIPT_BITS == script and not role & _OPENS and (closes or not closed)
        joins = script != 0 and role != 0 and (goes_on or stacks or role & _FOLLOWS != 0)
        for kind in kinds[ends[count - 1] if joins else start : start]:
            joins &= kind in (BLANK, LINE_BREAK, SOFT_HYPHEN, INVISIBLE)
        if not joins:
            starts[count], script = start, role & _SCRIPT_BITS
            count += 1
        ends[count - 1], closed, stacks = end, closes, all_roles & _STACKS != 0
    return count
