"""ABBYY FineReader's XML, in which each letter may be an element."""

from xml.etree.ElementTree import Element

from retold.readers.markup.raised import shifted
from retold.readers.scans.lines import Page
from retold.readers.scans.tree import Scan, outermost

_TRUE = ("true", "1")


class Abbyy(Scan):
    page_element = "page"

    def page_of(self, page: Element) -> Page:
        paragraphs = outermost(page, "par") or [page]
        return Page([list(map(_line, outermost(paragraph, "line"))) for paragraph in paragraphs])


def _line(line: Element) -> str:
    return "".join(map(_run, line.findall("formatting") or [line]))


def _run(run: Element) -> str:
    """Only children count: the readings that were rejected lie deeper."""
    letters = run.findall("charParams")
    text = "".join(map(_letter, letters)) if letters else _own_text(run)
    is_raised = run.get("superscript") in _TRUE
    return shifted(text, is_raised) if is_raised or run.get("subscript") in _TRUE else text


def _letter(letter: Element) -> str:
    """An empty one is a space that some program has trimmed."""
    return _own_text(letter).strip() or " "


def _own_text(element: Element) -> str:
    return (element.text or "") + "".join(child.tail or "" for child in element)
