"""Joins the pieces that were collected from XML into a text with normal spacing.

A reader collects character data as it comes, indentation and all. Between those pieces it puts
*signs*, which say what the tags meant: a new paragraph, a new line, a word that goes on. The signs
are control codes below the tab, which XML cannot hold, so they never clash with text.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

PARAGRAPH, LINE = "\x01", "\x02"
GLUE = "\x03"
"""Joins the text on both sides into one word, removing spaces, line breaks and a hyphen."""
PART_START, PART_END = "\x04", "\x05"
"""These enclose a part of a word. Indentation between two such parts is not a space."""
FIELD_START, FIELD_END = "\x06", "\x07"
"""These enclose an element of unknown meaning. Two in a row are kept apart, not joined
as a word.
"""
_MARK = "\x08"

_PART_AND_FIELD_SIGNS = (PART_START + PART_END + FIELD_START + FIELD_END).encode()
_TO_SPACES = bytes.maketrans(b"\t\n\v\f\r", b" " * 5)
_AFTER_GLUE = f" {LINE}{_MARK}"
_BEFORE_GLUE = _AFTER_GLUE + "-‐¬⸗\xad"
_PARTS_IN_A_ROW = re.compile(f"{PART_END}[ \t]*\n[ \t\n]*{PART_START}")
_FIELDS_IN_A_ROW = re.compile(f"{FIELD_END}([ \t\n{_MARK}]*){FIELD_START}")
_BREAKS = re.compile(f"\n[\n {PARAGRAPH}]+")
_SPACED_MARKS = re.compile(f"{_MARK}[\n {_MARK}{PARAGRAPH}]+")


class Mark(str):
    """A piece that adds no text, but whose offset in the final text is wanted.

    It notes, for example, that a page or an element with an id starts here.
    """

    __slots__ = ("kind", "label")
    kind: int
    label: str

    def __new__(cls, kind: int, label: str) -> "Mark":
        mark = super().__new__(cls, _MARK)
        mark.kind, mark.label = kind, label
        return mark


def laid_out(pieces: Sequence[str], between_fields: str = " ") -> tuple[str, list[int]]:
    """Return the text, and the offset of each `Mark` in it.

    `between_fields` is put between two adjacent elements of unknown meaning.
    """
    # Each step is a pass over the whole text, so that there is no Python loop over the pieces.
    text = _PARTS_IN_A_ROW.sub("", "".join(pieces))
    text = _FIELDS_IN_A_ROW.sub(lambda match: between_fields + match[1], text)
    text = f"{PARAGRAPH}{_singly_spaced(text)}{PARAGRAPH}"
    text = "".join(map(_trimmed, text.split(GLUE)))
    text = f"\n{text}\n".replace(LINE, "\n").replace(PARAGRAPH, "\n" + PARAGRAPH)
    text = _SPACED_MARKS.sub(_marks_last, text).replace("  ", " ")
    text = _BREAKS.sub(_one_break, text).replace(" \n", "\n").lstrip("\n")
    stretches = text.split(_MARK)
    text = "".join(stretches).rstrip("\n")
    return text, [min(end, len(text)) for end in accumulate(map(len, stretches[:-1]))]


def _singly_spaced(text: str) -> str:
    """Collapse white space to single spaces, and drop the signs around word parts and fields.

    This works on bytes, for speed, and because only ASCII's white space may go.
    """
    data = text.encode().translate(_TO_SPACES, _PART_AND_FIELD_SIGNS)
    for spaces in (b" " * 16, b" " * 4, b"  "):
        while spaces in data:
            data = data.replace(spaces, b" ")
    return data.strip().decode()


def _trimmed(stretch: str) -> str:
    """Strip what must not stand next to a `GLUE` from both ends of a stretch, keeping its marks."""
    if _MARK not in stretch:
        return stretch.lstrip(_AFTER_GLUE).rstrip(_BEFORE_GLUE)
    rest = stretch.lstrip(_AFTER_GLUE)
    kept = rest.rstrip(_BEFORE_GLUE)
    before, after = stretch.count(_MARK, 0, len(stretch) - len(rest)), rest.count(_MARK, len(kept))
    return _MARK * before + kept + _MARK * after


def _marks_last(match: re.Match[str]) -> str:
    """Move marks past the white space after them, since a mark belongs to the next word."""
    spaces = match[0].replace(_MARK, "")
    return (spaces.replace(" ", "") or spaces[:1]) + _MARK * (len(match[0]) - len(spaces))


def _one_break(match: re.Match[str]) -> str:
    return "\n\n" if PARAGRAPH in match[0] else "\n"
