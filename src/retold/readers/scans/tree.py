"""The base of the readers for OCR's XML formats, which builds a tree of one page at a time.

Markup is most of such a file's size, so each page's tree is dropped once its text is taken.
"""

from collections.abc import Callable, Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from retold.readers.document import ReadSettings
from retold.readers.markup.parsing import Attributes, Builder, local, too_deep
from retold.readers.scans.lines import Page


class Scan(Builder):
    """Collects the pages of a file. A subclass for each format implements `page_of`."""

    page_element = "Page"

    def __init__(self, settings: ReadSettings) -> None:
        super().__init__(settings)
        self.pages: list[Page] = []
        self._tree = TreeBuilder()
        self._depth = 0

    def page_of(self, page: Element) -> Page:
        raise NotImplementedError

    def note(self, element: Element) -> None:
        """Called with every element other than a page, when it ends."""

    def write(self, text: str) -> None:
        if not self.is_omitting:
            self._tree.data(text)

    def start(self, name: str, attributes: Attributes) -> None:
        self._depth += 1
        if self._depth > self._settings.max_depth:
            raise too_deep(self._settings)
        self._tree.start(local(name), {} if self.is_omitting else attributes)

    def end(self, name: str) -> None:
        self._depth -= 1
        element = self._tree.end(local(name))
        if element.tag == self.page_element:
            self.pages.append(self.page_of(element))
            element.clear()
        else:
            self.note(element)


def walk(top: Element, children: Callable[[Element], Iterable[Element]]) -> Iterator[Element]:
    """Yield elements depth first. It uses no recursion, since `max_depth` may pass
    Python's limit.
    """
    waiting = [top]
    while waiting:
        yield (element := waiting.pop())
        waiting += reversed(list(children(element)))


def outermost(top: Element, name: str) -> list[Element]:
    """Return the elements of this name that are not inside another, so that no text is
    read twice.
    """
    below = walk(top, lambda element: () if element.tag == name else element)
    return [element for element in below if element.tag == name]


def in_reading_order(top: Element, ranks: dict[str, int], id_attribute: str) -> list[Element]:
    """Return all elements, sorted by the ranks of their ids.

    An element without a rank takes that of its parent, and comes last if no ancestor has one.
    """
    rank_of = {top: len(ranks)}
    for parent in top.iter():
        for child in parent:
            rank_of[child] = ranks.get(child.get(id_attribute, ""), rank_of[parent])
    return sorted(top.iter(), key=rank_of.__getitem__)


def ranked(ids: Iterable[str | None]) -> dict[str, int]:
    """Map each id to the position at which it first occurs among the distinct ids."""
    return {name: rank for rank, name in enumerate(dict.fromkeys(filter(None, ids)))}
