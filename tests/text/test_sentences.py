"""The kernel that finds sentences, against regular expressions."""

import random
import re

import pytest

from retold.text.sentences import paragraph_ends, sentence_starts

pytestmark = pytest.mark.oracle

_CLOSERS = r"""["'”’»«“)\]）」』】]*"""
_BREAK = re.compile(
    rf"""
      [.!?…؟।۔።]+ {_CLOSERS} (?:\ ?»)? \s+
    | [。！？]+ [”’）」』】]* \s*
    | \n [ \t\r]* \n \s*
    """,
    re.VERBOSE,
)
# An initial, a title, a list's number, or the likes of "e.g." and "U.S.".
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’])[^\W\d]|\b(?:Mrs?|Ms|Dr|Prof|St|Sra?|Mme|Nr|No|Fig|Eq|vs|ca|al|Gen|Sen|Rev)"
    r"|(?:^|\n)\s*\d\d?)\Z"
)
_LONGEST_ABBREVIATION = 6


def plain_starts(text):
    return [found.end() for found in _BREAK.finditer(text) if _ends_sentence(text, found)]


def _ends_sentence(text, found):
    start, end = found.span()
    if found[0].count("\n") > 1:
        return True
    if found[0][0] in ".…" and text[end : end + 1].islower():
        return False
    return found[0][0] != "." or not _ABBREVIATION.search(
        text, max(start - _LONGEST_ABBREVIATION, 0), start
    )


def test_sentences_start_where_the_patterns_say():
    pieces = [
        *".....    \n\n\t\r!…।。？»”)'_a7Bé中\xa0😀",
        "Mr",
        "Prof",
        "al",
        "12",
        "The",
        " »",
        ". ",
    ]
    chance = random.Random(0)
    for _ in range(20_000):
        text = "".join(chance.choices(pieces, k=chance.randrange(16)))
        assert sentence_starts(text).tolist() == plain_starts(text), text


@pytest.mark.parametrize(
    ("first", "is_ended"),
    [
        ("He came.\n", True),
        ("“He came!” \r\n", True),
        ("He came\n \n", True),
        ("He came with the Dr.\n\n", True),
        ("He came with\n", False),
        ("He came with Dr.\n", False),
        ("He came with J.\r\n", False),
        ("He came. ", False),
    ],
)
def test_a_wrapped_line_ends_no_paragraph(first, is_ended):
    assert paragraph_ends(f"{first}Watson left") == [len(first)] * is_ended
