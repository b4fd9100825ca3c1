"""Finds what a writer has openly marked as a quotation: by quotation marks, or as a block."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

Ranges = list[tuple[int, int]]

_KINDS = {mark: kind for kind in ('"“”„‟＂〝〞״', "'‘’‚‛", "«»", "‹›", "「」『』") for mark in kind}
"""For each quotation mark, its family. Only marks of one family close each other."""
_OPENERS, _CLOSERS = "“„‟‘‚‛«‹「『〝", "”’»›」』〞"
_ALWAYS_OPEN, _ALWAYS_CLOSE = "„‚「『〝", "」』〞"
_MARK = re.compile(f"[{''.join(_KINDS)}]")
# A page break in a PDF also leaves a blank line, but not after the end of a sentence.
_PARAGRAPH_BREAK = re.compile(r"(?<![\w,;\s-])[ \t]*\r?\n\s*\n\s*")
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|\w+")
_BLOCK = re.compile(r"(?:^[ \t]*\S.*\n?)+", re.MULTILINE)
_INDENT = re.compile(r"\t| {4}")
_MOST_WORDS = 400
_MOST_OF_A_TEXT = 0.8


def word_count(text: str) -> int:
    """Counts words roughly, also in scripts that have no spaces between them."""
    return len(_WORD.findall(text))


def quotations_in(text: str, blocks: Sequence[tuple[int, int]], left_out: Ranges) -> Ranges:
    """Returns the ranges of the text's quotations, sorted. They may overlap.

    `blocks` are those that the file's format has marked, and `left_out` are its reference lists.
    Marks around pages of text, or around nearly all of it, do not count as quoting.
    """
    found = [*blocks, *_typed_blocks(text), *_in_marks(text)]
    body = word_count(text) - sum(word_count(text[start:end]) for start, end in left_out)
    most = min(_MOST_WORDS, _MOST_OF_A_TEXT * body)
    found = sorted(each for each in found if word_count(text[slice(*each)]) <= most)
    words = reached = 0
    for start, end in found:
        if not any(first <= start < stop for first, stop in left_out):
            words, reached = words + word_count(text[max(start, reached) : end]), max(reached, end)
    return found if words <= _MOST_OF_A_TEXT * body else []


def _typed_blocks(text: str) -> Ranges:
    """Returns plain text's block quotations: lines that start with ">", and indented paragraphs.

    An indented paragraph of one line counts only if most paragraphs are not indented.
    """
    blocks = list(_BLOCK.finditer(text))
    indented = [block for block in blocks if all(map(_INDENT.match, block[0].splitlines()))]
    has_first_line_indents = 2 * sum(bool(_INDENT.match(block[0])) for block in blocks) > len(
        blocks
    )
    return [
        *(line.span() for line in re.finditer(r"(?:^ {0,3}>.*\n?)+", text, re.MULTILINE)),
        *(
            block.span()
            for block in indented
            if "\n" in block[0].strip() or not has_first_line_indents
        ),
    ]


def _in_marks(text: str) -> Iterator[tuple[int, int]]:
    """Yields the ranges between matching quotation marks.

    A mark that is not closed in its paragraph counts only if the next paragraph opens with it
    again.
    """
    edges = [0, *(found.end() for found in _PARAGRAPH_BREAK.finditer(text)), len(text)]
    carried: dict[str, int] = {}
    for start, end in pairwise(edges):
        open_at = defaultdict[str, list[int]](list)
        for mark in _MARK.finditer(text, start, end):
            kind, place = _KINDS[mark[0]], mark.start()
            role = _role(text, place, bool(open_at[kind]))
            if role == "opens":
                open_at[kind].append(carried.get(kind, place) if place == start else place)
            elif role == "closes" and open_at[kind]:
                yield open_at[kind].pop(), place + 1
        carried = {kind: places[-1] for kind, places in open_at.items() if places}


def _role(text: str, place: int, is_open: bool) -> str:
    """Returns "opens" or "closes" for the mark at `place`, or nothing for an apostrophe.

    Languages use the same marks in opposite directions, so the spaces beside a mark say most.
    `is_open` is whether a quotation of its family is open.
    """
    mark, before, after = (
        text[place],
        text[max(place - 1, 0) : place] or " ",
        text[place + 1 : place + 2] or " ",
    )
    if mark in _ALWAYS_OPEN + _ALWAYS_CLOSE:
        return "opens" if mark in _ALWAYS_OPEN else "closes"
    is_free_before = before.isspace() or before in "([{—–" or (before in _KINDS and after.isalnum())
    is_free_after = after.isspace() or after in ".,;:!?)]}—–"
    if is_free_before != is_free_after:
        return "opens" if is_free_before else "closes"
    if "'" in _KINDS[mark] and before < "\u2e80":
        return "closes" if after in _KINDS else ""  # an apostrophe
    return "opens" if mark in _OPENERS or (mark not in _CLOSERS and not is_open) else "closes"
