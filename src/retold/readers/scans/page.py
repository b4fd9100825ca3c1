"""Reads PAGE XML, which may repeat its text for each glyph, word, line and region.

Regions are read by `ReadingOrder`, and then those that it omits. A line's text is its main
`TextEquiv`, else that of its words. A region's own text counts only if its lines have none.
"""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from retold.readers.scans.lines import Block, Page, whole_number
from retold.readers.scans.tree import Scan, in_reading_order, ranked, walk

# Where Transkribus and eScriptorium keep an order.
_CUSTOM_INDEX = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")
_LAST = 10**9


class PageXml(Scan):
    def page_of(self, page: Element) -> Page:
        order = page.find("ReadingOrder")
        references = () if order is None else walk(order, _by_index)
        ranks = ranked(reference.get("regionRef") for reference in references)
        for element in page.iter():
            element[:] = _by_index(element)
        blocks = {element: _lines(element) for element in page.iter()}
        # A region's own text repeats that of the elements inside it, so it counts only if they have
        # none. In reverse document order, children come before their parents.
        has_text: set[Element] = set()
        for element in reversed(blocks):
            if has_text.isdisjoint(element) and not blocks[element] and _is_region(element):
                blocks[element] = _text(element).splitlines()
            if blocks[element] or not has_text.isdisjoint(element):
                has_text.add(element)
        return Page(list(filter(None, map(blocks.get, in_reading_order(page, ranks, "id")))))


def _is_region(element: Element) -> bool:
    return element.tag.endswith("Region") or element.tag == "TableCell"


def _by_index(siblings: Iterable[Element]) -> list[Element]:
    return sorted(siblings, key=_index)


def _index(element: Element) -> int:
    custom = _CUSTOM_INDEX.search(element.get("custom", ""))
    return whole_number(element.get("index") or (custom and custom[1]), _LAST)


def _lines(region: Element) -> Block:
    """Return a region's lines. A line's text wins over its words', since corrections go there."""
    lines = (
        _text(line) or " ".join(map(_word, line.findall("Word")))
        for line in region.findall("TextLine")
    )
    return [line for line in lines if line.strip()]


def _word(word: Element) -> str:
    return _text(word) or "".join(map(_text, word.findall("Glyph")))


def _text(element: Element) -> str:
    """Return an element's main reading: the first that has text, in the order of their indices."""
    readings = (
        (reading.findtext("Unicode") or reading.findtext("PlainText") or "").strip()
        for reading in element.findall("TextEquiv")
    )
    return next(filter(None, readings), "")
