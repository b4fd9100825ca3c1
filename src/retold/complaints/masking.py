"""Takes out of a message's text what belongs to one recipient.

Stores hold hashes of the result, so a change to these rules is a change of their format.
"""

import re
from collections.abc import Sequence

from retold.readers.mail.addresses import LINK, mailboxes, with_addresses_replaced

MASK = "[recipient]"
_MOST_NAMES = 20
_ROLE_NAMES = """info sales admin administrator support webmaster postmaster contact mail email
office abuse user users list lists news friend friends customer member members subscriber
recipient recipients undisclosed valued the and you your our all for with service help team home"""
_ROLES = frozenset(_ROLE_NAMES.split())
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_SPELLED_OUT = re.compile(r"\b[a-z]([ ._*-])[a-z]\1[a-z](?:\1[a-z])+\b", re.IGNORECASE)
_PUBLIC_SECOND_LEVEL = re.compile(r"(?:co|com|net|org|ne|or|ac|gov|edu)\.[a-z]{2}")


def masked(text: str, recipients: Sequence[str]) -> str:
    """Without the recipients' addresses, mailbox names and own names."""
    boxes, text = mailboxes(recipients), _INVISIBLE.sub("", text)
    text = with_addresses_replaced(text, lambda own: MASK if _plain(own) in boxes else own)
    lower, names = text.lower(), {"redacted"}
    for address, name in boxes.items():
        box = address.partition("@")[0]
        names |= {box, address.replace("@", "="), *re.findall(r"[^\W\d]+", f"{name} {box}".lower())}
    names = {name for name in names - _ROLES if len(name) > 2 and name in lower}
    if not names:
        return text
    choices = "|".join(map(re.escape, sorted(names, key=lambda n: (-len(n), n))[:_MOST_NAMES]))
    return re.sub(rf"(?i)(?<![^\W_])(?<!@)(?:{choices})(?![^\W_])(?![\w-]*\.\w{{2,}})", MASK, text)


def stable_part(text: str) -> str:
    """Of a masked text: no addresses, and of each link only its site's name."""
    text = LINK.sub(_site, text.replace(MASK, "_"))
    text = with_addresses_replaced(text, lambda _: " ")
    return _SPELLED_OUT.sub(lambda match: match[0].replace(match[1], ""), text)


def _plain(address: str) -> str:
    """In a link, an address follows its parameter's name."""
    return address.lower().replace("%40", "@").rpartition("=")[2]


def _site(link: re.Match[str]) -> str:
    labels = link[1].lower().strip(".").split(".")
    ending = 2 if _PUBLIC_SECOND_LEVEL.fullmatch(".".join(labels[-2:])) else 1
    return f" {labels[max(len(labels) - ending - 1, 0)].replace('-', '')} "
