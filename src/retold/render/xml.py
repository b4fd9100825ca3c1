"""Writes XML as text, and the frame of a TEI file."""

import re
from collections.abc import Iterable
from xml.sax.saxutils import quoteattr

from retold.version import __version__

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DOCUMENT = """<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader>
<fileDesc>
<titleStmt>
<title>{title}</title>{people}
</titleStmt>
<publicationStmt><p>Written by retold {version}.</p></publicationStmt>
<sourceDesc>{sources}</sourceDesc>
</fileDesc>{descriptions}
</teiHeader>
{content}
</TEI>
"""


def tei_document(
    title: str, sources: str, content: str, people: str = "", descriptions: str = ""
) -> str:
    """All are markup. `descriptions` follow that of the file in the header."""
    parts = {"title": title, "people": people, "sources": sources, "descriptions": descriptions}
    return legal(DECLARATION + _DOCUMENT.format(version=__version__, content=content, **parts))


def legal(markup: str) -> str:
    """With the replacement character for each that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", markup)


def element(name: str, attributes: dict[str, str], content: str = "") -> str:
    tag = name + "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items() if value)
    return f"<{tag}>{content}</{name}>" if content else f"<{tag}/>"


def lines(elements: Iterable[str]) -> str:
    return "\n".join(["", *elements, ""])
