"""Reads ABBYY FineReader's XML, in which each letter may be an element."""

from xml.etree.ElementTree import Element

from retold.readers.markup.superscripts import as_super_or_subscript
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
    """Return a run's text. Only direct children count, since rejected readings lie deeper."""
    letters = run.findall("charParams")
    text = "".join(map(_letter, letters)) if letters else _direct_text(run)
    is_raised = run.get("superscript") in _TRUE
    return (
        as_super_or_subscript(text, is_raised)
        if is_raised or run.get("subscript") in _TRUE
        else text
    )


def _letter(letter: Element) -> str:
    """Return a letter's text. An empty element is a space that some program has trimmed."""
    return _direct_text(letter).strip() or " "


def _direct_text(element: Element) -> str:
    """Return the text directly inside an element, without that of its children."""
    return (element.text or "") + "".join(child.tail or "" for child in element)
