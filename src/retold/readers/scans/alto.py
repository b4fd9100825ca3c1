"""Reads ALTO, in which each word is the attribute `CONTENT` of a `String` element.

Blocks are read by `ReadingOrder`, else by `IDNEXT`, else in the file's order, with side and bottom
margins last. A hyphenated word is its `SUBS_CONTENT`, once.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from retold.readers.document import ReadSettings
from retold.readers.markup.superscripts import as_super_or_subscript
from retold.readers.scans.lines import HYPHENS, MOVED_UP, Page, whole_number
from retold.readers.scans.tree import Scan, in_reading_order, ranked

# The reading order of a page's areas, where the print space is 0. In the file, all four margins
# come before the print space.
_AREAS = {"TopMargin": -1, "LeftMargin": 1, "RightMargin": 2, "BottomMargin": 3}


class Alto(Scan):
    def __init__(self, settings: ReadSettings) -> None:
        super().__init__(settings)
        self._ranks: dict[str, int] = {}
        self._styles: dict[str, str] = {}

    def note(self, element: Element) -> None:
        if element.tag == "ReadingOrder":
            references = (inner.get("REF", "").split() for inner in element.iter())
            self._ranks = ranked(name for names in references for name in names)
            element.clear()
        elif element.tag == "TextStyle":
            self._styles[element.get("ID", "")] = element.get("FONTSTYLE", "")

    def page_of(self, page: Element) -> Page:
        page[:] = sorted(page, key=lambda area: _AREAS.get(area.tag, 0))
        elements = in_reading_order(page, self._ranks or ranked(_chained(page)), "ID")
        parents = {child: parent for parent in elements for child in parent}
        blocks: list[list[list[str]]] = []
        line = block = None
        joiner = _HyphenJoiner()
        for element in elements:
            if element.tag == "String":
                if parents[element] is not line:
                    line = parents[element]
                    if not blocks or parents.get(line) is not block:
                        block = parents.get(line)
                        blocks.append([])
                    blocks[-1].append([])
                joiner.add(blocks[-1][-1], self._word(element), element)
            elif element.tag == "HYP" and parents[element] is line:
                words = blocks[-1][-1]
                words[-1] = _hyphenated(words[-1])
        return Page(
            [[" ".join(words) for words in lines] for lines in blocks],
            page.get("PRINTED_IMG_NR", ""),
            whole_number(page.get("PHYSICAL_IMG_NR")),
        )

    def _word(self, string: Element) -> str:
        word = string.get("CONTENT", "").strip()
        named = (self._styles.get(name, "") for name in string.get("STYLEREFS", "").split())
        style = " ".join([string.get("STYLE", ""), *named])
        return as_super_or_subscript(word, "superscript" in style) if "script" in style else word


class _HyphenJoiner:
    """Joins a hyphenated word at its first half. A half without the other stays as printed."""

    def __init__(self) -> None:
        self._waiting: tuple[list[str], int, str] | None = None
        """For a first half: its line, its index there, and the whole word if the file gives it."""

    def add(self, line: list[str], word: str, string: Element) -> None:
        part, whole = string.get("SUBS_TYPE"), string.get("SUBS_CONTENT", "")
        if part == "HypPart1":
            self._waiting = line, len(line), whole
            word = _hyphenated(word)
        elif part == "HypPart2" and self._waiting:
            first_line, place, first_whole = self._waiting
            self._waiting = None
            if whole in (first_whole, "") or not first_whole:
                joined, whole = first_line[place][:-1] + word, first_whole or whole
                # Some programs leave the punctuation out of the whole word.
                first_line[place], word = joined if whole in joined else whole, MOVED_UP
        line.append(word)


def _hyphenated(word: str) -> str:
    return word if word in ("", MOVED_UP) or word.endswith(HYPHENS) else f"{word}-"


def _chained(page: Element) -> Iterator[str]:
    """Yield the ids of the blocks in the order that their `IDNEXT` attributes give, if any do."""
    blocks = (each for each in page.iter() if each.tag == "TextBlock" or "IDNEXT" in each.attrib)
    following = {block.get("ID", ""): block.get("IDNEXT", "") for block in blocks}
    named = set(following.values()) - {""}
    # Start with the blocks that no other names as its next. Any that remain form circles.
    for name in sorted(following, key=named.__contains__) if named else ():
        while name in following:
            yield name
            name = following.pop(name)
        yield name
