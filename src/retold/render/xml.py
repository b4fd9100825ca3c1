"""Helpers that build XML as strings, and the outline of a TEI document."""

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
    """Return a TEI document. All arguments are markup, and `descriptions` follow `fileDesc`."""
    parts = {"title": title, "people": people, "sources": sources, "descriptions": descriptions}
    return xml_safe(DECLARATION + _DOCUMENT.format(version=__version__, content=content, **parts))


def xml_safe(markup: str) -> str:
    """Replace each character that XML cannot hold with U+FFFD."""
    return _NOT_IN_XML.sub("\ufffd", markup)


def element(name: str, attributes: dict[str, str], content: str = "") -> str:
    """Return an element around `content`, which is markup. Empty attributes are left out."""
    tag = name + "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items() if value)
    return f"<{tag}>{content}</{name}>" if content else f"<{tag}/>"


def lines(elements: Iterable[str]) -> str:
    return "\n".join(["", *elements, ""])
