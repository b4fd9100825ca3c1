"""Names the links and pictures that a message points to, without any per-recipient codes.

They tell apart messages that have too few words; see `wording.with_targets`. Stores hold hashes of
the result, so a change to these rules is a change of their format.

A link is known by its site and the words of its path, or by its whole path on a shortener or shared
site. A picture is known by its address without the codes in its query, or by its bytes. Tracking
pixels do not count.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from retold.complaints.masking import LONGEST_WORD, MASK, site_of
from retold.readers.mail.addresses import LINK

_SHARED_NAMES = """1drv amazonaws amzn appspot azurewebsites bit bitly blogspot box buff canva
cloudfront cutt discord discordapp docusign dropbox facebook fb firebaseapp forms github goo google
googleapis googleusercontent herokuapp imgur instagram ipfs is linkedin linktr live lnkd mailchi
mediafire mega netlify notion office ow pages r2 rb rebrand sharepoint shorturl t telegra tiktok
tiny tinyurl twitter typeform vercel wa we web weebly wetransfer whatsapp windows wixsite wordpress
workers x youtu youtube"""
_SHARED_SITES = frozenset(_SHARED_NAMES.split())
"""Anybody can publish on these, so the site's name says nothing, and a code names the page."""
_SHORT_LINK = re.compile(r"/[\w-]{4,10}")
_PAGE_IN_QUERY = re.compile(r"(?:^|&)(?:id|v|resid|phone)=([^&]+)")
_CODE = re.compile(r"\d[a-zA-Z]|[a-zA-Z]\d|[a-z][A-Z]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_MOST_LINKS, _MOST_PICTURES = 50, 8

_PICTURE_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|bmp)$", re.IGNORECASE)


class Targets(NamedTuple):
    links: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()
    is_text_shown: bool = True
    """False if the text is only the alternative to the pictures."""


def targets_of(
    text: str, links: Iterable[str] = (), pictures: Iterable[str] = (), is_text_shown: bool = True
) -> Targets:
    """Returns the targets of a masked message.

    `links` are those behind its words; those written out in `text` are found here. Each of
    `pictures` is an address, or the digest of an attachment.
    """
    written = set(map(_page, islice(LINK.finditer(text if is_text_shown else ""), _MOST_LINKS)))
    pages = written | {_page(link) for link in map(LINK.match, links) if link}
    shown = [*dict.fromkeys(map(_picture, pictures))][:_MOST_PICTURES]
    return Targets(tuple(sorted(pages)), tuple(shown), is_text_shown)


def _page(link: re.Match[str]) -> str:
    """Returns what identifies a link's page: usually the site, and the words of the path."""
    host, path, query = _parts(link)
    if (site := site_of(host)) in _SHARED_SITES:
        return " ".join([host, path, *_PAGE_IN_QUERY.findall(query)])
    place = [path] if _SHORT_LINK.fullmatch(path) else _words_in(path)
    return " ".join([host if site.isdigit() else site, *place])


def _picture(name: str) -> str:
    """Returns what identifies a picture.

    The file's name is kept: it is often a code, but seldom one for the recipient.
    """
    if not (link := LINK.match(name)):
        return name
    host, path, query = _parts(link)
    if (site := site_of(host)) in _SHARED_SITES:
        return _page(link)
    folder, _, file = path.rpartition("/")
    # A script that serves pictures is told which by its query.
    values = [] if _PICTURE_FILE.search(file) else [value for _, value in parse_qsl(query)]
    files = [value.rpartition("/")[2] for value in values if _PICTURE_FILE.search(value)]
    return " ".join([site, *_words_in(folder), file, *(files or _words_in("/".join(values)))])


def _parts(link: re.Match[str]) -> tuple[str, str, str]:
    """Returns a link's host, path and query."""
    rest = link.string[link.end(1) : link.end()].partition("#")[0].rstrip(".,:;!?)]'")
    path, _, query = rest.lstrip(":0123456789").partition("?")
    return unquote(link[1]).lower().removeprefix("www."), unquote(path).rstrip("/"), query


def _words_in(path: str) -> list[str]:
    """Returns the words of a path, leaving out the steps that look like codes or addresses."""
    plain = (step for step in path.split("/") if not _CODE.search(step) and "@" not in step)
    words = _WORD.findall(" ".join(plain).replace(MASK, " "))
    return [word.lower() for word in words if len(word) <= LONGEST_WORD]
