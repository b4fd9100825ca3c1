"""The addresses in mail: of computers, mailboxes and links."""

import ipaddress
import re
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

# Both patterns open with a plain character, which `re` can scan for quickly.
_AT_DOMAIN = re.compile(r"[@%](?:(?<=@)|40)(?:[\wÀ-ɏ-]{1,63}\.){1,8}[a-zA-Z][\w-]*", re.ASCII)
# ASCII only, because Japanese goes on after a link without a space.
LINK = re.compile(
    r"[hHfFwW](?<!\w.)(?i:(?:ttps?|tp)://(?:[^\s/@<>]{,200}@)?|(?<=w)ww\.)([\wÀ-ɏ.%-]+)[!#-;=?-~]*",
    re.ASCII,
)
_IN_MAILBOX = string.ascii_letters + string.digits + "_.+=%-'"
_LONGEST_MAILBOX = 100
_IP = re.compile(r"(?i)(?:ipv6:)?([0-9a-f.:]+)")
_NAME_AFTER = re.compile(r"\s*\(([^()]*)\)")


def canonical_ip(text: str) -> str:
    """Raises `ValueError`."""
    address = ipaddress.ip_address(text)
    return str(getattr(address, "ipv4_mapped", None) or address)


def first_ip(field: str) -> str | None:
    """None if it is redacted. A comment may follow it, and a port."""
    word = next(iter(re.sub(r"\([^()]*\)|[][,;]", " ", field).split()), "")
    with suppress(ValueError):
        if found := _IP.fullmatch(word):
            return canonical_ip(
                found[1].partition(":")[0] if found[1].count(":") == 1 else found[1]
            )
    return None


def addresses_in(text: str) -> Iterator[tuple[int, int]]:
    """Start and end of each, also as written in a link."""
    end = 0
    for found in _AT_DOMAIN.finditer(text):
        before = text[max(found.start() - _LONGEST_MAILBOX, end) : found.start()]
        if length := len(before[len(before.rstrip(_IN_MAILBOX)) :].lstrip("'")):
            yield found.start() - length, (end := found.end())


def with_addresses_replaced(text: str, replacement: Callable[[str], str]) -> str:
    parts, done = [], 0
    for start, end in addresses_in(text):
        parts += [text[done:start], replacement(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def mailboxes(fields: Iterable[str]) -> dict[str, str]:
    """Each address in lower case, with its owner's name. `getaddresses` gives up on much spam."""
    names: dict[str, str] = {}
    for field in fields:
        # In `"bank@example.com" <thief@example.net>`, the first is only a name.
        for start, end in sorted(addresses_in(field), key=lambda s: field[s[0] - 1 : s[0]] != "<"):
            address, name = field[start:end].lower(), _name_beside(field, start, end)
            names[address] = names.get(address) or ("" if "@" in name else name)
    return names


def _name_beside(field: str, start: int, end: int) -> str:
    before = field[max(start - _LONGEST_MAILBOX, 0) : start]
    if not before.endswith("<"):
        return comment[1] if (comment := _NAME_AFTER.match(field, end)) else ""
    before = before[:-1].rstrip()
    name = before[:-1].rpartition('"')[2] if before.endswith('"') else before.rpartition(",")[2]
    return name.strip(" '")


def link_domains(text: str, links: Iterable[str]) -> list[str]:
    hosts = [*LINK.findall(text), *(found[1] for s in links if (found := LINK.match(s.strip())))]
    names = (unquote(host).lower().strip(".").removeprefix("www.") for host in hosts)
    return list(dict.fromkeys(filter(None, names)))
