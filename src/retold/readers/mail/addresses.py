"""Finds IP addresses, email addresses and links in the text and header fields of mail."""

import ipaddress
import re
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

# Matches "@" or "%40", and a domain. Like `LINK`, it starts with a set of plain characters, which
# `re` can scan for quickly.
_AT_DOMAIN = re.compile(r"[@%](?:(?<=@)|40)(?:[\wÀ-ɏ-]{1,63}\.){1,8}[a-zA-Z][\w-]*", re.ASCII)
# Matches a link that starts with http, https, ftp or "www.", and captures its host. The path is
# ASCII only, because Japanese goes on after a link without a space.
LINK = re.compile(
    r"[hHfFwW](?<!\w.)(?i:(?:ttps?|tp)://(?:[^\s/@<>]{,200}@)?|(?<=w)ww\.)([\wÀ-ɏ.%-]+)[!#-;=?-~]*",
    re.ASCII,
)
_LOCAL_PART_CHARACTERS = string.ascii_letters + string.digits + "_.+=%-'"
_MAX_LOCAL_PART = 100
_IP = re.compile(r"(?i)(?:ipv6:)?([0-9a-f.:]+)")
_NAME_AFTER = re.compile(r"\s*\(([^()]*)\)")


def canonical_ip(text: str) -> str:
    """Return an IP address in its standard form, as IPv4 if it is mapped. Raises `ValueError`."""
    address = ipaddress.ip_address(text)
    return str(getattr(address, "ipv4_mapped", None) or address)


def first_ip(field: str) -> str | None:
    """Return the IP address at the start of a field, or None if it is missing or redacted.

    A port or a comment may follow the address.
    """
    word = next(iter(re.sub(r"\([^()]*\)|[][,;]", " ", field).split()), "")
    with suppress(ValueError):
        if found := _IP.fullmatch(word):
            return canonical_ip(
                found[1].partition(":")[0] if found[1].count(":") == 1 else found[1]
            )
    return None


def addresses_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each email address, including those with "%40" in a link."""
    end = 0
    for found in _AT_DOMAIN.finditer(text):
        before = text[max(found.start() - _MAX_LOCAL_PART, end) : found.start()]
        if length := len(before[len(before.rstrip(_LOCAL_PART_CHARACTERS)) :].lstrip("'")):
            yield found.start() - length, (end := found.end())


def with_addresses_replaced(text: str, replacement: Callable[[str], str]) -> str:
    parts, done = [], 0
    for start, end in addresses_in(text):
        parts += [text[done:start], replacement(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def mailboxes(fields: Iterable[str]) -> dict[str, str]:
    """Map each address in the fields, in lower case, to its display name.

    The standard library's `getaddresses` is not used, because it gives up on much spam.
    """
    names: dict[str, str] = {}
    for field in fields:
        # Addresses in angle brackets come first: in `"bank@example.com" <thief@example.net>`, the
        # other is only a name.
        for start, end in sorted(addresses_in(field), key=lambda s: field[s[0] - 1 : s[0]] != "<"):
            address, name = field[start:end].lower(), _name_beside(field, start, end)
            names[address] = names.get(address) or ("" if "@" in name else name)
    return names


def _name_beside(field: str, start: int, end: int) -> str:
    """Return an address's display name, from `Name <address>` or `address (Name)`."""
    before = field[max(start - _MAX_LOCAL_PART, 0) : start]
    if not before.endswith("<"):
        return comment[1] if (comment := _NAME_AFTER.match(field, end)) else ""
    before = before[:-1].rstrip()
    name = before[:-1].rpartition('"')[2] if before.endswith('"') else before.rpartition(",")[2]
    return name.strip(" '")


def link_domains(text: str, links: Iterable[str]) -> list[str]:
    """Return the distinct hosts of the links in `text` and of `links`, without "www."."""
    hosts = [*LINK.findall(text), *(found[1] for s in links if (found := LINK.match(s.strip())))]
    names = (unquote(host).lower().strip(".").removeprefix("www.") for host in hosts)
    return list(dict.fromkeys(filter(None, names)))
