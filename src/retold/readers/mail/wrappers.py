"""Restores links that a mail security gateway has rewritten to what their sender wrote.

A gateway wraps each link in one to its own site. The wrapper would spoil matching: it differs from
one recipient to the next, names the recipient, and gives all links the same host.

Links are restored from Safe Links, Proofpoint, Barracuda, Cisco, Check Point, FireEye, Symantec,
Trend Micro and Google. Mimecast and Sophos keep only the host.
"""

import base64
import re
import string
from contextlib import suppress
from urllib.parse import unquote

from retold.readers.mail.addresses import LINK

_MAX_WRAPPERS = 8
_GATEWAYS = (
    "safelinks.protect", "urldefense", "cudasvc", "google.com/url", "trendmicro", "clicktime",
    "fireeye", "secure-web", "checkpoint", "mimecast", "protection.sophos",
)  # fmt: skip
"""One of these occurs in every wrapped link, which allows a quick test of a whole message."""
_SCHEME = r"(?i)https?://(?:[\w-]+\.)*"
_PERCENT_ENCODED = re.compile(
    _SCHEME
    + r"(?:safelinks\.protection\.(?:outlook\.(?:com|cn)|office365\.us)(?:/[^?]*)?\?(?:.*?&)??url="
    r"|urldefense(?:\.proofpoint)?\.(?:com|us)/v1/url\?(?:.*?&)??u="
    r"|linkprotect\.cudasvc\.com/url\?(?:.*?&)??a="
    r"|google\.com/url\?(?:.*?&)??(?:q|url)=(?=http)"
    r"|trendmicro\.com(?::443)?/wis/clicktime/v1/query\?(?:.*?&)??url="
    r"|(?:clicktime\.symantec|protect2?\.fireeye)\.com/[^?]*\?(?:.*?&)??u="
    r"|secure-web\.cisco\.com/[^/]+/"
    # These two keep only the link's host.
    r"|mimecast(?:protect)?\.com/s/[^?]*\?(?:.*?&)??domain="
    r"|protection\.sophos\.com/?\?(?:.*?&)??d="
    r")([^&]+)"
)
_PROOFPOINT = _SCHEME + r"urldefense(?:\.proofpoint)?\.(?:com|us)/"
_PROOFPOINT_2 = re.compile(_PROOFPOINT + r"v2/url\?(?:.*?&)??u=([^&]+)")
_PROOFPOINT_3 = re.compile(_PROOFPOINT + r"v3/__(.+?)(?:__;([\w-]*).*|$)")
_CHECK_POINT = re.compile(_SCHEME + r"protect\.checkpoint\.com/v2/(?:\w+/)?___(.+?)___\.")
_STARS = re.compile(r"\*(?:\*([\w-]))?", re.ASCII)
_RUN_LENGTHS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
_TRAILING_PUNCTUATION = ".,:;!?)]'"


def unwrapped(link: str) -> str:
    """Return a link without its wrappers. It has one from each gateway that it has passed."""
    for _ in range(_MAX_WRAPPERS):
        if not (inner := _inner(link)):
            break
        inner = re.sub(r"(?i)^(https?):/(?!/)", r"\1://", inner).replace(" ", "%20")
        link = inner if re.match(r"(?i)[a-z]+:", inner) else f"http://{inner}"
    return link


def with_links_unwrapped(text: str, links: list[str]) -> tuple[str, list[str]]:
    """Unwrap the links in a text, and `links`, which are the targets of its HTML links."""
    lower = " ".join([text, *links]).lower()
    if not any(gateway in lower for gateway in _GATEWAYS):
        return text, links
    hosts = set[str]()

    def plain(link: str) -> str:
        if (inner := unwrapped(link)) != link and (found := LINK.match(inner)):
            hosts.add(found[1].lower().removeprefix("www."))
        return inner

    def in_text(found: re.Match[str]) -> str:
        link = found[0].rstrip(_TRAILING_PUNCTUATION)
        return plain(link) + found[0][len(link) :]

    text, links = LINK.sub(in_text, text), list(map(plain, links))
    # Proofpoint can also write each link's host after it, in brackets.
    text = re.sub(
        r" ?\[(?:www\.)?([\w.\[\]-]{1,200})\]",
        lambda found: "" if found[1].replace("[.]", ".").lower() in hosts else found[0],
        text,
    )
    return text, links


def _inner(link: str) -> str | None:
    """Return the link inside one wrapper, or None if `link` is not a wrapper."""
    link = link.replace("&amp;", "&")
    if found := _PERCENT_ENCODED.match(link):
        return unquote(found[1])
    if found := _PROOFPOINT_2.match(link):
        return unquote(found[1].replace("-", "%").replace("_", "/"))
    if found := _PROOFPOINT_3.match(link):
        return _with_stars_replaced(found[1], found[2] or "")
    return found[1] if (found := _CHECK_POINT.match(link)) else None


def _with_stars_replaced(link: str, encoded: str) -> str:
    """Decode a link of Proofpoint's version 3, in which stars stand for some characters.

    Those characters follow the link in base64, as `encoded`. `*` stands for the next character,
    `**A` for the next two bytes, `**B` for three, and so on.
    """
    rest = b""
    with suppress(ValueError):
        rest = base64.urlsafe_b64decode(encoded + "==")

    def taken(stars: re.Match[str]) -> str:
        nonlocal rest
        first = rest[:4].decode(errors="ignore")[:1]
        length = _RUN_LENGTHS.index(stars[1]) + 2 if stars[1] else len(first.encode())
        first_bytes, rest = rest[:length], rest[length:]
        return first_bytes.decode(errors="ignore")

    return _STARS.sub(taken, link)
