"""Links that a mail gateway has rewritten, back as their sender wrote them.

A wrapper differs from one recipient to the next, names the recipient, and makes all sites one.
"""

import base64
import re
import string
from contextlib import suppress
from urllib.parse import unquote

from retold.readers.mail.addresses import LINK

_MOST_WRAPPERS = 8
_GATEWAYS = (
    "safelinks.protect", "urldefense", "cudasvc", "google.com/url", "trendmicro", "clicktime",
    "fireeye", "secure-web", "checkpoint", "mimecast", "protection.sophos",
)  # fmt: skip
_SCHEME = r"(?i)https?://(?:[\w-]+\.)*"
_QUOTED = re.compile(
    _SCHEME
    + r"(?:safelinks\.protection\.(?:outlook\.(?:com|cn)|office365\.us)(?:/[^?]*)?\?(?:.*?&)??url="
    r"|urldefense(?:\.proofpoint)?\.(?:com|us)/v1/url\?(?:.*?&)??u="
    r"|linkprotect\.cudasvc\.com/url\?(?:.*?&)??a="
    r"|google\.com/url\?(?:.*?&)??(?:q|url)=(?=http)"
    r"|trendmicro\.com(?::443)?/wis/clicktime/v1/query\?(?:.*?&)??url="
    r"|(?:clicktime\.symantec|protect2?\.fireeye)\.com/[^?]*\?(?:.*?&)??u="
    r"|secure-web\.cisco\.com/[^/]+/"
    # These two keep the link's host alone.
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
_CLOSING = ".,:;!?)]'"


def unwrapped(link: str) -> str:
    """One that has passed several gateways has a wrapper from each."""
    for _ in range(_MOST_WRAPPERS):
        if not (inner := _inner(link)):
            break
        inner = re.sub(r"(?i)^(https?):/(?!/)", r"\1://", inner).replace(" ", "%20")
        link = inner if re.match(r"(?i)[a-z]+:", inner) else f"http://{inner}"
    return link


def with_links_unwrapped(text: str, links: list[str]) -> tuple[str, list[str]]:
    """`links` are those behind the text's HTML."""
    lower = " ".join([text, *links]).lower()
    if not any(gateway in lower for gateway in _GATEWAYS):
        return text, links
    hosts = set[str]()

    def plain(link: str) -> str:
        if (inner := unwrapped(link)) != link and (found := LINK.match(inner)):
            hosts.add(found[1].lower().removeprefix("www."))
        return inner

    def in_text(found: re.Match[str]) -> str:
        link = found[0].rstrip(_CLOSING)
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
    link = link.replace("&amp;", "&")
    if found := _QUOTED.match(link):
        return unquote(found[1])
    if found := _PROOFPOINT_2.match(link):
        return unquote(found[1].replace("-", "%").replace("_", "/"))
    if found := _PROOFPOINT_3.match(link):
        return _with_stars_replaced(found[1], found[2] or "")
    return found[1] if (found := _CHECK_POINT.match(link)) else None


def _with_stars_replaced(link: str, encoded: str) -> str:
    """`*` stands for the next character of the base64 after the link, and `**A` for the next two
    bytes, `**B` for three, and so on."""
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
