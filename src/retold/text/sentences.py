"""Finds where sentences start, in any script, from punctuation and layout alone."""

import re

import numpy as np

from retold.model.arrays import Int64s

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


def sentence_starts(text: str) -> Int64s:
    """In code points, but for the first sentence. A single line end starts none."""
    starts = [found.end() for found in _BREAK.finditer(text) if _ends_sentence(text, found)]
    return np.array(starts, np.int64)


def _ends_sentence(text: str, found: re.Match[str]) -> bool:
    start, end = found.span()
    if found[0].count("\n") > 1:
        return True
    if found[0][0] in ".…" and text[end : end + 1].islower():
        return False
    return found[0][0] != "." or not _ABBREVIATION.search(
        text, max(start - _LONGEST_ABBREVIATION, 0), start
    )
