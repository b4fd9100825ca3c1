"""The names of elements and attributes, by what they mean for the text and its metadata."""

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
AROUND = {
    name: sign
    for names, sign in [(_PARAGRAPHS, PARAGRAPH), (_LINES, LINE), (_SPACED, " "), (_IN_WORDS, "")]
    for name in names.split()
}
RUNNING_TEXT = ("p", "ab", "l", "head", "para", "simpara")

LEFT_OUT = ("teiHeader", "fw", "del", "figDesc", "standOff", "metamark", "binaryObject", "listApp")
# Elsewhere these are ordinary words, and name ordinary text.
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
DEEPEST = 8
"""No element deeper than this decides what a fact describes."""
_SHALLOW = 4
_DATE_SOURCES = ("creation", "sourceDesc")
_DATED = {"head", "opener", "closer", "dateline", "byline", "bibl"}


def is_tei(root: Root, markup: str) -> bool:
    """A chapter in a file of its own has only the namespace; a work may come in a wrapper."""
    has_namespace = any("tei-c.org" in namespace for namespace in root.namespaces)
    return root.name in WORKS + CORPORA or has_namespace or "<teiHeader" in markup


def rank_as_source(attributes: Mapping[str, str], around: Sequence[str]) -> int | None:
    """As `rank_of`, for a title that names where the text was printed. A journal's is best."""
    if "sourceDesc" not in around or "teiHeader" not in around or "seriesStmt" in around:
        return None
    return 0 if attributes.get("level") == "j" else 2 if "analytic" in around else 1


def rank_of(name: str, around: Sequence[str], is_tei: bool) -> int | None:
    """How well an element describes the document, 0 being best. `around` starts at the root."""
    if name == "docDate":
        return len(_DATE_SOURCES)
    if name == "head":
        return 1 if len(around) == 1 and is_tei and around[0] not in WORKS else None
    if not is_tei:
        return len(around) if len(around) <= _SHALLOW else None
    if around[0] not in WORKS + CORPORA and "teiHeader" not in around:  # a part of a work
        allowed = _DATED if name == "date" else {"byline", "bibl"}
        return len(set(around[1:])) if allowed.issuperset(around[1:]) else None
    # A header's own date is only the file's.
    sources = _DATE_SOURCES if name == "date" else ("titleStmt",)
    return next((rank for rank, source in enumerate(sources) if source in around), None)


def date_in(attributes: Attributes) -> str:
    return next(filter(None, map(attributes.get, ("when", "value", "from", "notBefore"))), "")


def facts_in(attributes: Attributes) -> dict[str, str]:
    """As in `<article title="…" date="…">`."""
    named = ((FIELDS.get("date" if n == "when" else n), v.strip()) for n, v in attributes.items())
    return {field: value for field, value in named if field and value}
