"""Recognises the XML formats of OCR output among other XML."""

from retold.readers.markup.parsing import Root
from retold.readers.scans.abbyy import Abbyy
from retold.readers.scans.alto import Alto
from retold.readers.scans.page import PageXml
from retold.readers.scans.tree import Scan

SCANS: dict[str, type[Scan]] = {"alto": Alto, "page": PageXml, "abbyy": Abbyy}


def scan_format(root: Root, markup: str) -> str | None:
    """Return a key of `SCANS`, or None. ABBYY's root, `document`, needs further evidence."""
    if root.name == "document":
        origin = " ".join([*root.namespaces, root.attributes.get("producer", "")]).lower()
        is_abbyy = "abbyy" in origin or "finereader" in origin or "<charParams" in markup
        return "abbyy" if is_abbyy else None
    return {"alto": "alto", "pcgts": "page"}.get(root.name.lower())
