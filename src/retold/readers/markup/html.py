"""Extracts the text and metadata of a web page.

There are three ways to get the text. `--all-text` takes everything. An article goes through
Resiliparse's rules for main content. Those rules take a forum's posts and a shop's goods for
clutter, so any other page loses only what is known to be *boilerplate*: the navigation, sidebars
and footer that its site puts around every page.

A page is an article if it gives a date of publication, has 400 characters of article, and is not
marked as a forum, product or listing. Nor is a page an article if its captions and lists of links
are a large part of it, as in a gallery. A menu is three or more links in a row outside the content.
A page with under 200 characters besides keeps its menus and its `noscript` text.

Ruby gives its base text. Buttons, form fields, drawings and pictures' `alt` are left out.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from retold.model.document import Document
from retold.model.problems import Message, Option, advice
from retold.readers.document import Notice, Reading, ReadSettings, Source
from retold.readers.markup.block_quotations import block_quotations
from retold.readers.markup.parsing import too_deep
from retold.readers.markup.superscripts import with_unicode_superscripts
from retold.readers.markup.xhtml import VOID, as_html
from retold.readers.plain import whole_text
from retold.readers.tags import split_at_uncounted

# For each metadata field, the names of the `meta` elements that give it, best first.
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
_META_CONTENT = re.compile(r"""\scontent\s*=\s*(?:"([^"]*)|'([^']*)|(\S*))""", re.IGNORECASE)
_LINKED_DATA_DATE = re.compile(r'"datePublished"\s*:\s*("[^"\\]{4,40}")')
_TITLE = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|svg)\b.*?(?:</\1|\Z)|title\b[^<>]*+>(.*?)(?:</title|\Z))",
    re.IGNORECASE | re.DOTALL,
)
"""Captures the title in group 2. It matches comments, scripts and SVG too, so as to pass over any
`<title>` in them.
"""
_LINKED_DATA_TYPE = re.compile(r'@type"\s*:\s*\[?\s*"(\w+)')
_ITEM_TYPE = re.compile(r"://schema\.org/(\w+)")
_TAG = re.compile(r"<(/?[A-Za-z][^\s<>/]*)")
# These need no end tag.
_UNCLOSED = "dd dt li option p rb rp rt td th tr a circle line path polygon rect stop use"
_NEVER_NESTED = VOID.union(_UNCLOSED.split())

# Markers that are put into the markup, survive extraction, and are then taken out of the text. They
# are noncharacters, which Unicode keeps for a program's own use.
_PAD, _LINK, _LINK_END, _CONTENT, _CONTENT_END = _MARKS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"

# Lengths in characters.
_MIN_ARTICLE_LENGTH = 400
_LONG_ARTICLE = 2000
_MIN_TEXT_LENGTH = 200
_MIN_INTRODUCTION_LENGTH = 100

_MAX_DROPPED_SHARE = 1 / 8
"""The most that captions and lists of links may add to an article, and still be left out of it.

Two texts that each add an eighth to a common part have a Jaccard similarity of 0.8, which is the
default threshold for near-duplicates.
"""

_RUBY = ["rt", "rp", "rtc"]
"""Ruby annotations, which give the pronunciation above Chinese characters."""
_REPLY_FORMS = ["#respond", ".comment-respond", ".comment-form", "#commentform"]
_ARTICLE_BODIES = """.article-body, .articleBody, .contentBody, .article-text, .main-content,
.postcontent, .post-content, .single-post, [role=main]"""
_INNER_LISTS = "ul:is(article *, main *, [role=main] *):not(nav *, aside *, header *, footer *)"
_BESIDE_ARTICLE = "table, .comments, #comments, .comment"
_OVERLOOKED = f"""{_BESIDE_ARTICLE}, figure:has(table, pre, blockquote, ul),
ul:is(body > *, body > * > *, body > * > * > *)"""
"""Content that Resiliparse's rules for articles may drop."""
_CAPTIONS = "figcaption, [class*=caption], [class*=gallery] :is(p, dd)"
_PICTURE_LINK = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)\b|^#", re.IGNORECASE)
_LISTS = ("ul", "ol", "dl", "table")
_BLOCKS = (*_LISTS, "div", "p", "section")
_HEADINGS = ("h2", "h3", "h4")
_CONTENT_AREAS = """main, article, [role=main], #main, #content, [class*=product], [class*=result],
[class*=topic], [class*=thread], [class*=listing]"""
_BOILERPLATE_NAMES = """nav navbar navigation breadcrumb breadcrumbs pagination sidebar footer
site-footer site-header cookie-banner cookie-notice cookie-consent share social skip-link ad ads
advertisement related related-posts related-articles recommended popular trending newsletter"""
_BOILERPLATE_ROLES = "navigation banner contentinfo complementary search dialog menu menubar"
_BOILERPLATE = ", ".join(
    ["nav", "header", "footer", "aside"]
    + [f"{sign}{name}" for name in _BOILERPLATE_NAMES.split() for sign in ".#"]
    + [f"[role={role}]" for role in _BOILERPLATE_ROLES.split()]
)
_HIDDEN = '[hidden], [aria-hidden=true], [style*="display:none"], [style*="display: none"], .hidden'
_NEVER_MOVED_FROM = f"{_ARTICLE_BODIES}, nav, header, footer, aside, .sidebar, #sidebar, {_HIDDEN}"

_SPACES_OR_ENTITIES = r"(?:\s|&#?\w{2,32};?)*+"
_SHORT_TEXT = re.compile(
    rf">(?!<)(\s*+)(?![a-zA-Z]{{3}}|<)({_SPACES_OR_ENTITIES}(?:[^<]{_SPACES_OR_ENTITIES}){{0,2}}+)(?![^<])"
)
"""Matches a text node of at most two characters, not counting spaces and entities."""
_CAPTION_TAG = re.compile(r"<(/?)(?:(label)|figure|figcaption)(?=[\s>])", re.IGNORECASE)
_LINK_TAG = re.compile(r"<(?:(/)a\s*|a\s[^<>]*+)>", re.IGNORECASE)
# A menu is a run of three or more links with only punctuation between them. Each link is at most
# one line long, and has no price.
_MENU = re.compile(
    rf"^[^\w\n{_LINK}{_LINK_END}]{{0,20}}+"
    rf"(?:{_LINK}\s*+[^\n{_LINK}{_LINK_END}$£€¥₹]{{0,120}}+\s*+{_LINK_END}[^\w{_LINK}]*){{3,}}$",
    re.MULTILINE,
)
_AREA_EDGE = re.compile(f"([{_CONTENT}{_CONTENT_END}])")
_MARK_LINES = re.compile(rf"^[ \t]*+[{_MARKS}][{_MARKS} \t]*+$\n?", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n{3,}")


def read_html(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    markup = yield from whole_text(source, settings)
    text, metadata = page_of(markup, settings)
    if not text and not settings.all_text:
        hint = advice("; ", Option("all_text", True), " reads the rest")
        yield Notice(source.name, Message("the page has no main text", hint))
    quotations = () if source.skip_metadata else tuple(block_quotations(markup, text))
    yield Document(source.name, text, metadata, source.name, block_quotations=quotations)


def page_of(markup: str, settings: ReadSettings) -> tuple[str, dict[str, str]]:
    """Return a page's text and its metadata."""
    _check_depth(markup := as_html(markup), settings)
    markup = with_unicode_superscripts(markup)
    metadata = _metadata(markup)
    is_article = "date" in metadata and _may_be_article(markup)
    pieces = split_at_uncounted(markup, settings.start_tags, settings.omit_tags, re.IGNORECASE)
    if len(pieces) > 1:
        _check_depth(markup := " ".join(pieces[::2]), settings)
    return _text_of(markup, is_article, settings.all_text), metadata


def _may_be_article(markup: str) -> bool:
    """Return False if the page's schema.org types show it to be a forum, a list or a shop.

    Those give dates too, as articles do. A product is allowed beside an article type, since a
    newspaper may describe its subscription as one.
    """
    kinds = {*_LINKED_DATA_TYPE.findall(markup), *_ITEM_TYPE.findall(markup)}
    if kinds & {"DiscussionForumPosting", "QAPage", "CollectionPage"}:
        return False
    return "Product" not in kinds or any(kind.endswith(("Article", "Posting")) for kind in kinds)


def _check_depth(markup: str, settings: ReadSettings) -> None:
    """Raise if elements nest too deep.

    This is checked before parsing, because parsing and extraction take time in the square of the
    depth.
    """
    # The number of start tags is a quick upper bound on the depth.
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
    """Return the title, author and date that `meta` elements, `<title>` and JSON-LD give."""
    by_name: dict[str, str] = {}
    for tag in _META_TAG.findall(markup):
        if (name := _META_NAME.search(tag)) and (content := _META_CONTENT.search(tag)):
            by_name.setdefault(name[1].lower(), unescape(content[content.lastindex or 0]))
    found = {
        field: next(filter(None, map(by_name.get, names)), "") for field, names in _META.items()
    }
    titles = (unescape(tag[2]) for tag in _TITLE.finditer(markup) if tag[2] is not None)
    found["title"] = found["title"] or next(titles, "")
    if not found["date"] and (linked := _LINKED_DATA_DATE.search(markup)):
        found["date"] = json.loads(linked[1], strict=False)
    return {field: " ".join(value.split()) for field, value in found.items() if value.strip()}


def _text_of(markup: str, is_article: bool, all_text: bool) -> str:
    if all_text:
        return _unmarked(_extracted(_parsed(_with_captions(markup))))
    if is_article:
        tree = _parsed(markup)
        extras = _captions_and_links(tree)
        text = _article(tree)
        if len(text) >= _MIN_ARTICLE_LENGTH and not _lacks_much_of(extras, text):
            return text
    return _without_boilerplate(markup)


def _captions_and_links(tree: HTMLTree) -> set[str]:
    """Return the texts of the captions and listed links in the content, without white space."""
    parts = [part for part in _selected(tree, _CAPTIONS) if _is_own_caption(part)]
    for block in _introduced_blocks(tree):
        parts += block.query_selector_all("a")[:]
    return {
        "".join(part.text.split())
        for part in parts
        if part.query_selector("script, style, noscript") is None and not _is_in_boilerplate(part)
    }


def _is_own_caption(caption: Any) -> bool:
    """Return whether this is an innermost caption, and not part of a teaser for another page."""
    link = caption.closest("a[href]")
    is_teaser = link is not None and not _PICTURE_LINK.search(link.get_attribute("href") or "")
    return not is_teaser and caption.query_selector(_CAPTIONS) is None


def _lacks_much_of(extras: set[str], article: str) -> bool:
    """Return whether the article's text lacks so much of `extras` that it is not the whole page."""
    joined = "".join(article.split())
    missing = sum(len(extra) for extra in extras if extra not in joined)
    return missing > _MAX_DROPPED_SHARE * len(joined)


def _introduced_blocks(tree: HTMLTree) -> list[Any]:
    """Return the blocks of three or more links that prose introduces, and that so are no menus.

    These are the lists right after a paragraph, or after a paragraph and a heading. Once the page's
    title and a paragraph have passed, they are all further blocks of the same element.
    """
    blocks = []
    for parent in _selected(tree, ":has(> p)") + ((tree.body,) if tree.body else ()):
        after_title = after_prose = in_content = False
        child = parent.first_element_child
        while child is not None:
            is_introduced = child.tag in (_BLOCKS if in_content else _LISTS if after_prose else ())
            if is_introduced and len(child.query_selector_all("a")) >= 3:
                blocks.append(child)
            if child.tag not in _HEADINGS:
                after_prose = child.tag == "p" and len(child.text) >= _MIN_INTRODUCTION_LENGTH
            after_title = after_title or child.tag == "h1"
            in_content = in_content or (after_title and after_prose)
            child = child.next_element_sibling
    return blocks


def _is_in_boilerplate(element: Any) -> bool:
    frame = element.closest(f"{_BOILERPLATE}, {_HIDDEN}")
    return frame is not None and frame.query_selector("main, [role=main], h1") is None


def _article(tree: HTMLTree) -> str:
    """Extract an article's main content, after rearranging the parts that would be lost."""
    overlooked = _selected(tree, _OVERLOOKED)
    _move_into_body(tree, [part for part in overlooked if part.matches(_BESIDE_ARTICLE)])
    _keep_lists(tree, [part for part in overlooked if part.tag == "ul"], max_linked_share=0.2)
    for part in overlooked:
        if part.tag == "figure":  # Resiliparse drops every figure, whatever it holds
            _rename(tree, part, "div")
    text = _extracted(tree, *_REPLY_FORMS, main_content=True, post_meta=False)
    # Beside a long article, lists with many links advertise other articles. But a short article may
    # only introduce such a list, so it is extracted again with them.
    if len(text) < _LONG_ARTICLE and _keep_lists(tree, _selected(tree, _INNER_LISTS), 0.8):
        text = _extracted(tree, *_REPLY_FORMS, main_content=True, post_meta=False)
    return _unmarked(text)


def _keep_lists(tree: HTMLTree, lists: Iterable[Any], max_linked_share: float) -> bool:
    """Protect the lists in which little of the text is links. Return whether there were any.

    Resiliparse drops a `ul` that is near the root or has links, but never an `ol`, so they are
    renamed.
    """
    kept = [items for items in lists if _linked_share(items) < max_linked_share]
    for items in kept:
        _rename(tree, items, "ol")
    return bool(kept)


def _linked_share(items: Any) -> float:
    linked = "".join(link.text for link in items.query_selector_all("a")[:])
    return _non_space_length(linked) / max(_non_space_length(items.text), 1)


def _move_into_body(tree: HTMLTree, parts: list[Any]) -> None:
    """Move `parts` into the article's body, if exactly one element is marked as that.

    Resiliparse reads nothing outside such an element.
    """
    if parts and len(bodies := _selected(tree, _ARTICLE_BODIES)) == 1:
        for part in parts:
            if (
                part.closest(_NEVER_MOVED_FROM) is None
                and part.query_selector(_ARTICLE_BODIES) is None
            ):
                bodies[0].append_child(part)


def _non_space_length(text: str) -> int:
    return len("".join(text.split()))


def _without_boilerplate(markup: str) -> str:
    """Extract all of a page's text but its boilerplate and its menus."""
    markup = _LINK_TAG.sub(lambda tag: _LINK_END + tag[0] if tag[1] else tag[0] + _LINK, markup)
    tree = _parsed(_with_captions(markup))
    # An element that holds the main content or heading stays: sites also name a wrapper after the
    # sidebar in it, and leave a `nav` unclosed.
    for part in _selected(tree, f"{_BOILERPLATE}, {_HIDDEN}"):
        belongs_to_article = (
            part.tag in ("header", "footer", "aside") and part.closest("article, main") is not None
        )
        if not belongs_to_article and part.query_selector("main, [role=main], h1") is None:
            part.set_attribute("data-retold-frame", "")
    for area in (*_selected(tree, _CONTENT_AREAS), *_introduced_blocks(tree)):
        area.prepend(tree.create_text_node(_CONTENT))
        area.append(tree.create_text_node(_CONTENT_END))
    skipped = ["[data-retold-frame]", *_REPLY_FORMS]
    marked = _extracted(tree, *skipped)
    if len(text := _unmarked(_without_menus(marked))) >= _MIN_TEXT_LENGTH:
        return text
    # With so little other text, the content must be the links, or what `noscript` offers.
    return _unmarked(_extracted(tree, *skipped, noscript=True))


def _without_menus(text: str) -> str:
    """Remove the menus that are outside every content area."""
    kept, depth = [], 0
    for piece in _AREA_EDGE.split(text):
        depth += (piece == _CONTENT) - (piece == _CONTENT_END)
        kept.append(piece if depth else _MENU.sub("", piece))
    return "".join(kept)


def _with_captions(markup: str) -> str:
    """Rename figures, captions and labels, which Resiliparse has no option to keep."""
    return _CAPTION_TAG.sub(lambda tag: f"<{tag[1]}{'span' if tag[2] else 'div'}", markup)


def _parsed(markup: str) -> HTMLTree:
    return HTMLTree.parse(_SHORT_TEXT.sub(_padded, markup))


def _padded(short: re.Match[str]) -> str:
    """Lengthen a very short text that is not ASCII with a marker.

    Resiliparse takes a text of three bytes, such as 東 or où, for an icon, and drops it.
    """
    if (text := unescape(short[0][1:])).isascii() or text.isspace():
        return short[0]
    return f">{short[1]}{_PAD}{short[2]}"


def _selected(tree: HTMLTree, selector: str) -> tuple[Any, ...]:
    """Return the elements that match a selector.

    They are taken as one slice, because Resiliparse searches the page again for each step of an
    iteration.
    """
    return tuple(tree.body.query_selector_all(selector)[:]) if tree.body else ()


def _rename(tree: HTMLTree, element: Any, name: str) -> None:
    renamed: Any = tree.create_element(name)
    for attribute in element.attribute_names:
        if attribute in ("class", "id", "style", "role", "hidden", "aria-hidden"):
            renamed.set_attribute(attribute, element.get_attribute(attribute) or "")
    while (child := element.first_child) is not None:
        renamed.append_child(child)
    element.replace_with(renamed)


def _extracted(tree: HTMLTree, *skipped: str, **options: bool) -> str:
    return extract_plain_text(
        tree, alt_texts=False, list_bullets=False, skip_elements=[*_RUBY, *skipped], **options
    )


def _unmarked(text: str) -> str:
    """Remove the markers, and the lines that held nothing else."""
    if _LINK in text or _CONTENT in text:
        text = _BLANK_LINES.sub("\n\n", _MARK_LINES.sub("", text)).strip()
    for mark in _MARKS:
        text = text.replace(mark, "")
    return text
