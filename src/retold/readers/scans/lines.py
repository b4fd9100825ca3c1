"""Joins the lines of scanned pages into a text, with a locator for each line.

Every OCR format goes through this module, so all of them give the same words. Lines with
text are counted in reading order, from 1 on each page.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import category

from retold.model.document import Document

HYPHENS = ("-", "\u2010", "\u2011", "¬", "⸗", "\xad")
MOVED_UP = "\0"
"""Holds the place of a word's second half that a reader has already joined to the first.

Its line then keeps its number, even if it has nothing else.
"""
_PAGE_NUMBER = re.compile(r"\d+[a-z]?|[ivxlc]+", re.IGNORECASE)

Block = list[str]
"""The lines of a paragraph, a column or a cell."""


class Page(NamedTuple):
    blocks: list[Block]
    """In reading order."""
    printed: str = ""
    """The page number that is printed on it, if the file says."""
    image: int = 0
    """Its position in the whole scan, from 1, if the file says."""


def numbered(pages: Iterable[Page]) -> list[tuple[str, Page]]:
    """Return each page with its label: the printed number, or else its position in the scan.

    That position is at least the page's place in this file, which corrects for programs that count
    images from 0.
    """
    return [
        (page.printed if _PAGE_NUMBER.fullmatch(page.printed) else str(max(page.image, n)), page)
        for n, page in enumerate(pages, 1)
    ]


def whole_number(written: str | None, otherwise: int = 0) -> int:
    found = re.match(r"\s*(-?\d{1,9})", written or "")
    return int(found[1]) if found else otherwise


def document_of(name: str, pages: Iterable[tuple[str, Page]]) -> Document:
    """Join labelled pages into a document.

    The second half of a hyphenated word is joined to the first, and counts as being on that line.
    """
    pieces: list[str] = []
    locators: list[tuple[int, str]] = []
    length, gap = 0, ""
    for label, page in pages:
        number = 0
        for block in page.blocks:
            gap = "\n\n" if pieces else ""
            for words in filter(None, map(str.split, block)):
                number += 1
                if MOVED_UP in words:
                    gap = "\n" if words[0] == MOVED_UP else gap
                    words[:] = [word for word in words if word != MOVED_UP]
                elif pieces and _continues_word(pieces[-1], words[0], in_one_block=gap == "\n"):
                    pieces[-1:] = pieces[-1][:-1], words.pop(0)
                    length += len(pieces[-1]) - 1
                    gap = "\n"
                if words:
                    locators.append((length + len(gap), f"page {label}, line {number}"))
                    pieces.append(gap + " ".join(words))
                    length += len(pieces[-1])
                gap = "\n"
    return Document(name, "".join(pieces), place=name, locators=tuple(locators))


def _continues_word(line: str, word: str, in_one_block: bool) -> bool:
    """Return whether `word` is the rest of a word that is hyphenated at the end of `line`.

    A capital in another block is more likely to start a heading.
    """
    is_broken = len(line) > 1 and line.endswith(HYPHENS) and category(line[-2])[0] in "LM"
    return is_broken and word[0].isalpha() and (in_one_block or not word[0].isupper())
