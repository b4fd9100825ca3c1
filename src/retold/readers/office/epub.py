"""Reads EPUB 2 and 3: the chapters in reading order, each with its file's name as the locator.

What CSS hides is left out, but is not counted as hidden text in the summary.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from urllib.parse import unquote

from retold.model.document import Document
from retold.readers.dates import FILE_CREATED
from retold.readers.document import Notice, Reading, ReadSettings, Source, UnreadableError
from retold.readers.markup.visible import shown_text
from retold.readers.office.package import Package, opened, resolve_link
from retold.readers.plain import decode

# An e-book's date is that of the edition or of the conversion, and seldom that of the text.
_PROPERTIES = {"title": "title", "creator": "author", "date": FILE_CREATED}
_LINK = re.compile(r"<link\s[^<>]*", re.IGNORECASE)
_SHEET = re.compile(r"""\srel\s*=\s*["']stylesheet["']""", re.IGNORECASE)
_ADDRESS = re.compile(r"""\shref\s*=\s*["']([^"']*)""", re.IGNORECASE)
_BETWEEN_CHAPTERS = "\n\n"


def read_epub(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    with opened(source, settings, "EPUB") as package:
        roots = package.elements("META-INF/container.xml", "rootfile")
        if not roots:
            raise UnreadableError("a ZIP archive, but not an EPUB")
        root = roots[0].get("full-path", "")
        parts = _chapters(package, root)
        encrypted = package.elements("META-INF/encryption.xml", "CipherReference")
        if {resolve_link("", unquote(part.get("URI", ""))) for part in encrypted}.intersection(
            parts
        ):
            raise UnreadableError("an EPUB that is encrypted (DRM); use a copy without it")
        read_css = cache(lambda part: package.read(part).decode("utf-8-sig", "replace"))
        texts = {part: _text(package, part, read_css) for part in parts if part in package}
        metadata = package.fields(root, _PROPERTIES)
    missing = [part for part in parts if part not in texts]
    if not (texts := {part: text for part, text in texts.items() if text}):
        cause = "its chapters are missing" if missing or not parts else "pictures need OCR"
        raise UnreadableError(f"an EPUB without text; {cause}")
    if missing:
        yield Notice(source.name, f"{len(missing):,} of its parts are missing, as {missing[0]!r}")
    starts = accumulate((len(text) + len(_BETWEEN_CHAPTERS) for text in texts.values()), initial=0)
    locators = tuple(zip(starts, (part.rpartition("/")[2] for part in texts), strict=False))
    yield Document(
        source.name, _BETWEEN_CHAPTERS.join(texts.values()), metadata, source.name, locators
    )


def _chapters(package: Package, root: str) -> list[str]:
    """Return the chapters' parts in order, without the table of contents, which repeats
    headings.
    """
    parts = {
        item.get("id"): resolve_link(root, unquote(item.get("href", "")))
        for item in package.elements(root, "item")
        if "nav" not in item.get("properties", "").split()
        and item.get("media-type", "xml").endswith(("xml", "html", "document"))
    }
    spine = (parts.get(item.get("idref")) for item in package.elements(root, "itemref"))
    return list(dict.fromkeys(filter(None, spine)))


def _text(package: Package, part: str, read_css: Callable[[str], str]) -> str:
    """Return a chapter's visible text. `read_css` gives the text of a style sheet by its name."""
    markup, _ = decode(package.read(part), None, declared=True)
    links = (_ADDRESS.search(tag) for tag in _LINK.findall(markup) if _SHEET.search(tag))
    sheets = dict.fromkeys(resolve_link(part, link[1]) for link in links if link)
    return shown_text(markup, "\n".join(read_css(name) for name in sheets if name in package))
