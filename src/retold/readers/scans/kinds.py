"""Tells a scan's XML from other XML."""

from retold.readers.markup.parsing import Root
from retold.readers.scans.abbyy import Abbyy
from retold.readers.scans.alto import Alto
from retold.readers.scans.page import PageXml
from retold.readers.scans.tree import Scan

SCANS: dict[str, type[Scan]] = {"alto": Alto, "page": PageXml, "abbyy": Abbyy}


def scan_format(root: Root, markup: str) -> str | None:
    """A key of `SCANS`. ABBYY's root has a name that anyone might use."""
    if root.name == "document":
        says = " ".join([*root.namespaces, root.attributes.get("producer", "")]).lower()
        is_abbyy = "abbyy" in says or "finereader" in says or "<charParams" in markup
        return "abbyy" if is_abbyy else None
    return {"alto": "alto", "pcgts": "page"}.get(root.name.lower())
