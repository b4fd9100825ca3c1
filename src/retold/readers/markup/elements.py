"""Lists XML's element and attribute names by what they mean for the text and its metadata."""

from collections.abc import Mapping, Sequence

from retold.readers.markup.layout import LINE, PARAGRAPH
from retold.readers.markup.parsing import Attributes, Root

WORKS = ("TEI", "TEI.2")
CORPORA = ("teiCorpus", "teiCorpus.2")

_PARAGRAPHS = """p ab head div div0 div1 div2 div3 div4 div5 div6 div7 lg sp list table text front
body back group floatingText figure opener closer argument epigraph trailer byline titlePage
titlePart docImprint castList postscript entry u para simpara section sec chapter blockquote
abstract h1 h2 h3 h4 h5 h6"""
_LINES = "l speaker item row dateline salute signed castItem addrLine line li tr br listitem"
_SPACED = "cell stage label space td th"
_IN_WORDS = """hi seg c m unclear supplied add corr reg sic orig abbr damage restore emph lem rdg
mod retrace anchor span b i em strong italic bold sc emphasis"""
SEPARATORS = {
    name: sign
    for names, sign in [(_PARAGRAPHS, PARAGRAPH), (_LINES, LINE), (_SPACED, " "), (_IN_WORDS, "")]
    for name in names.split()
}
"""The separator that is put before and after each known element; see `layout.py`."""
RUNNING_TEXT = ("p", "ab", "l", "head", "para", "simpara")

LEFT_OUT = ("teiHeader", "fw", "del", "figDesc", "standOff", "metamark", "binaryObject", "listApp")
# These are left out only in TEI. In other XML they are ordinary names of ordinary text.
LEFT_OUT_OF_TEI = ("desc", "facsimile", "surplus", "index", "certainty", "wit", "witDetail")
CODE = ("script", "style")
NOTES = ("note", "footnote", "fn")

PREFERRED_READINGS = ("corr", "reg", "expan", "lem")
VARIANTS = ("lem", "rdg", "rdgGrp")
EDITED = (*PREFERRED_READINGS, "sic", "orig", "abbr")

FIELDS = {
    spelling: field
    for field, names in [
        ("title", "title headline"),
        ("author", "author creator"),
        ("date", "date docDate pubDate published"),
    ]
    for name in names.split()
    for spelling in (name, name.upper(), name.capitalize())
}
"""The metadata field that each element or attribute gives."""
MAX_METADATA_DEPTH = 8
"""Only this many of the outermost ancestors are used to decide what a metadata element
describes.
"""
_SHALLOW = 4
_DATE_SOURCES = ("creation", "sourceDesc")
_DATED = {"head", "opener", "closer", "dateline", "byline", "bibl"}


def is_tei(root: Root, markup: str) -> bool:
    """Return whether a file is TEI, going by its root, its namespace or its header.

    A chapter in a file of its own has only the namespace, and a work may be wrapped in another
    root.
    """
    has_namespace = any("tei-c.org" in namespace for namespace in root.namespaces)
    return root.name in WORKS + CORPORA or has_namespace or "<teiHeader" in markup


def rank_as_source(attributes: Mapping[str, str], ancestors: Sequence[str]) -> int | None:
    """Like `rank_of`, for a title that names where the text was printed. A journal's is best."""
    if "sourceDesc" not in ancestors or "teiHeader" not in ancestors or "seriesStmt" in ancestors:
        return None
    return 0 if attributes.get("level") == "j" else 2 if "analytic" in ancestors else 1


def rank_of(name: str, ancestors: Sequence[str], is_tei: bool) -> int | None:
    """Return how well an element describes the document, 0 being best, or None if it does not.

    `ancestors` are the names of the elements around it, starting at the root.
    """
    if name == "docDate":
        return len(_DATE_SOURCES)
    if name == "head":
        return 1 if len(ancestors) == 1 and is_tei and ancestors[0] not in WORKS else None
    if not is_tei:
        return len(ancestors) if len(ancestors) <= _SHALLOW else None
    if ancestors[0] not in WORKS + CORPORA and "teiHeader" not in ancestors:  # a part of a work
        allowed = _DATED if name == "date" else {"byline", "bibl"}
        return len(set(ancestors[1:])) if allowed.issuperset(ancestors[1:]) else None
    # A date elsewhere in the header is that of the file, not of the text.
    sources = _DATE_SOURCES if name == "date" else ("titleStmt",)
    return next((rank for rank, source in enumerate(sources) if source in ancestors), None)


def date_in(attributes: Attributes) -> str:
    return next(filter(None, map(attributes.get, ("when", "value", "from", "notBefore"))), "")


def metadata_in_attributes(attributes: Attributes) -> dict[str, str]:
    """Return the metadata that attributes give, as in `<article title="…" date="…">`."""
    named = ((FIELDS.get("date" if n == "when" else n), v.strip()) for n, v in attributes.items())
    return {field: value for field, value in named if field and value}
