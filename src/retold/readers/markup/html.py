"""Web pages: their main text, or all of it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from html import unescape

from retold.model.document import Document
from retold.model.problems import Message, Option, advice
from retold.readers.document import Notice, Reading, ReadSettings, Source
from retold.readers.markup.page_text import all_text, main_text
from retold.readers.markup.parsing import too_deep
from retold.readers.markup.raised import shifted_in_html
from retold.readers.markup.xhtml import VOID, as_html
from retold.readers.plain import whole_text
from retold.readers.tags import uncounted_in_source

# The names of `meta` elements, best first.
_META = {
    "title": ("citation_title", "og:title", "dc.title"),
    "author": ("citation_author", "author", "dc.creator"),
    "date": (
        "citation_publication_date",
        "article:published_time",
        "datepublished",
        "dc.date",
        "date",
    ),
}
_META_TAG = re.compile(r"<(?:meta|META|Meta)\s[^<>]*")
_META_NAME = re.compile(r"""\s(?:name|property|itemprop)\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE)
_CONTENT = re.compile(r"""\scontent\s*=\s*(?:"([^"]*)|'([^']*)|(\S*))""", re.IGNORECASE)
_LINKED_DATA_DATE = re.compile(r'"datePublished"\s*:\s*("[^"\\]{4,40}")')
_TITLE = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|svg)\b.*?(?:</\1|\Z)|title\b[^<>]*+>(.*?)(?:</title|\Z))",
    re.IGNORECASE | re.DOTALL,
)
_LINKED_DATA_TYPE = re.compile(r'@type"\s*:\s*\[?\s*"(\w+)')
_ITEM_TYPE = re.compile(r"://schema\.org/(\w+)")
_TAG = re.compile(r"<(/?[A-Za-z][^\s<>/]*)")
# These need no end tag.
_UNCLOSED = "dd dt li option p rb rp rt td th tr a circle line path polygon rect stop use"
_NEVER_NESTED = VOID.union(_UNCLOSED.split())


def read_html(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    markup = yield from whole_text(source, settings)
    text, metadata = page_of(markup, settings)
    if not text and not settings.all_text:
        step = advice("; ", Option("all_text", True), " reads the rest")
        yield Notice(source.name, Message("the page has no main text", step))
    yield Document(source.name, text, metadata, source.name)


def page_of(markup: str, settings: ReadSettings) -> tuple[str, dict[str, str]]:
    """The text and the metadata."""
    _check_depth(markup := as_html(markup), settings)
    markup = shifted_in_html(markup)
    metadata = _metadata(markup)
    is_article = "date" in metadata and _may_be_article(markup)
    if ranges := list(uncounted_in_source(markup, settings.start_tags, settings.omit_tags, re.I)):
        starts, ends = zip(*ranges, strict=True)
        kept = zip([0, *ends], [*starts, len(markup)], strict=True)
        _check_depth(markup := " ".join(markup[start:end] for start, end in kept), settings)
    return all_text(markup) if settings.all_text else main_text(markup, is_article), metadata


def _may_be_article(markup: str) -> bool:
    """Forums and shops give dates too. A newspaper may describe its subscription as a product."""
    kinds = {*_LINKED_DATA_TYPE.findall(markup), *_ITEM_TYPE.findall(markup)}
    if kinds & {"DiscussionForumPosting", "QAPage", "CollectionPage"}:
        return False
    return "Product" not in kinds or any(kind.endswith(("Article", "Posting")) for kind in kinds)


def _check_depth(markup: str, settings: ReadSettings) -> None:
    """Before parsing, because parsing and extraction take time in the square of the depth."""
    spare = settings.max_depth - markup.count("<")
    if spare >= 0 or spare + markup.count("</") >= 0:
        return
    opened: list[str] = []
    counts: Counter[str] = Counter()
    for tag in _TAG.findall(markup):
        if (tag := tag.lower())[0] != "/":
            if tag not in _NEVER_NESTED:
                opened.append(tag)
                counts[tag] += 1
                if len(opened) > settings.max_depth:
                    raise too_deep(settings)
        elif counts.get(name := tag[1:]):
            while (closed := opened.pop()) != name:
                counts[closed] -= 1
            counts[name] -= 1


def _metadata(markup: str) -> dict[str, str]:
    given: dict[str, str] = {}
    for tag in _META_TAG.findall(markup):
        if (name := _META_NAME.search(tag)) and (content := _CONTENT.search(tag)):
            given.setdefault(name[1].lower(), unescape(content[content.lastindex or 0]))
    found = {field: next(filter(None, map(given.get, names)), "") for field, names in _META.items()}
    titles = (unescape(tag[2]) for tag in _TITLE.finditer(markup) if tag[2] is not None)
    found["title"] = found["title"] or next(titles, "")
    if not found["date"] and (linked := _LINKED_DATA_DATE.search(markup)):
        found["date"] = json.loads(linked[1], strict=False)
    return {field: " ".join(value.split()) for field, value in found.items() if value.strip()}
