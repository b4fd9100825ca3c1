"""Which elements and attributes give a document's title, author and date."""

from collections.abc import Sequence

from retold.readers.markup.elements import CORPORA, WORKS
from retold.readers.markup.parsing import Attributes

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


def rank_of(name: str, around: Sequence[str], is_tei: bool) -> int | None:
    """How well an element describes the document, 0 being best. `around` starts at the root."""
    if name == "docDate":
        return len(_DATE_SOURCES)
    if name == "head":
        return 1 if len(around) == 1 and is_tei and around[0] not in WORKS else None
    if not is_tei:
        return len(around) if len(around) <= _SHALLOW else None
    if around[0] not in WORKS + CORPORA and "teiHeader" not in around:  # a part of a work
        own = set(around[1:])
        return len(own) if own <= (_DATED if name == "date" else {"byline", "bibl"}) else None
    # A header's own date is only the file's.
    sources = _DATE_SOURCES if name == "date" else ("titleStmt",)
    return next((rank for rank, source in enumerate(sources) if source in around), None)


def date_in(attributes: Attributes) -> str:
    return next(filter(None, map(attributes.get, ("when", "value", "from", "notBefore"))), "")


def facts_in(attributes: Attributes) -> dict[str, str]:
    """As in `<article title="…" date="…">`."""
    named = ((FIELDS.get("date" if n == "when" else n), v.strip()) for n, v in attributes.items())
    return {field: value for field, value in named if field and value}
