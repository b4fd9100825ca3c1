"""Removes from a message's text what identifies its recipient, and what varies between copies.

Stores hold hashes of the result, so a change to these rules is a change of their format.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from retold.readers.mail.addresses import LINK, mailboxes, with_addresses_replaced
from retold.readers.mail.wrappers import with_links_unwrapped
from retold.text.characters import FILLERS

MASK = "[recipient]"
LONGEST_WORD = 20
_MOST_NAMES = 20
_ROLE_NAMES = """info sales admin administrator support webmaster postmaster contact mail email
office abuse user users list lists news friend friends customer member members subscriber
recipient recipients undisclosed valued the and you your our all for with service help team home
com net org edu gov biz www"""
_ROLES = frozenset(_ROLE_NAMES.split())
"""Words in mailbox names that name nobody, and so are not masked."""
_WORD_NAMES = """will may mark bill rich grant best long young day price page king love hope joy
chase cash post small good more new west north south rose art pat ray guy bank white black green"""
_ALSO_WORDS = frozenset(_WORD_NAMES.split())
"""Names that are ordinary words too, and so are masked only when capitalised."""
_UNSPACED = "\u2e80"
"""Chinese, Japanese and Korean start here. Their names are short, and run on into the text."""
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_FILLER = re.compile(f"[{FILLERS}\u2800]")  # with the blank of Braille
_SPELLED_OUT = re.compile(r"\b[a-z]([ ._*-])[a-z]\1[a-z](?:\1[a-z])+\b", re.IGNORECASE)
_PUBLIC_SECOND_LEVEL = re.compile(r"(?:co|com|net|org|ne|or|ac|gov|edu)\.[a-z]{2}")


def masked(text: str, recipients: Sequence[str]) -> str:
    """Replaces the recipients' addresses, mailbox names and personal names by `MASK`."""
    boxes, text = _mailboxes(tuple(recipients)), _without_fillers(_INVISIBLE.sub("", text))
    text = with_addresses_replaced(text, lambda one: MASK if _bare_address(one) in boxes else one)
    lower, names = text.lower(), {"redacted"}
    for address, name in boxes.items():
        box = address.partition("@")[0]
        names |= {box, address.replace("@", "="), *re.findall(r"[^\W\d]+", f"{name} {box}".lower())}
    names = {name for name in names - _ROLES if name in lower and _is_long_enough(name)}
    patterns = map(_pattern_for, sorted(names, key=lambda name: (-len(name), name))[:_MOST_NAMES])
    return re.sub("|".join(patterns), MASK, text) if names else text


def _without_fillers(text: str) -> str:
    """Removes blank filler characters, or turns them into spaces.

    Senders put them inside words, or in place of spaces. They are taken as spaces if removing them
    would leave mostly overlong words.
    """
    if text.isascii() or not _FILLER.search(text):
        return text
    sizes = [len(_FILLER.sub("", run)) for run in LINK.sub("", text).split() if _FILLER.search(run)]
    are_spaces = 2 * sum(size for size in sizes if size > LONGEST_WORD) > sum(sizes)
    return _FILLER.sub(" " * are_spaces, text)


@lru_cache(1)
def _mailboxes(recipients: tuple[str, ...]) -> dict[str, str]:
    """Returns the display name for each address.

    It is cached, because a message's text, subject, sender and link domains are masked in turn.
    """
    return mailboxes(recipients)


def _is_long_enough(name: str) -> bool:
    return len(name) > (1 if name >= _UNSPACED else 2)


def _pattern_for(name: str) -> str:
    """Returns a pattern for the name as a whole word, except as the name of a site.

    A site's name is kept even if it is the recipient's too.
    """
    if name >= _UNSPACED:
        return re.escape(name)
    word = name.title() if name in _ALSO_WORDS else f"(?i:{re.escape(name)})"
    return rf"(?<![^\W_])(?<!@){word}(?![^\W_])(?![\w-]*\.\w{{2,}}+(?!\.\w))"


def as_stored(text: str) -> str:
    """Removes fillers and unwraps gateways' links, as is done to a text before it is stored."""
    return with_links_unwrapped(_without_fillers(text), [])[0]


def stable_part(text: str) -> str:
    """Returns the part of a masked text that copies share, which is what is shingled.

    Addresses are dropped, a link is cut to its site's name, and V.I.A.G.R.A is joined up.
    """
    text = LINK.sub(lambda link: f" {site_of(link[1])} ", text.replace(MASK, "_"))
    text = with_addresses_replaced(text, lambda _: " ")
    return _SPELLED_OUT.sub(lambda match: match[0].replace(match[1], ""), text)


def _bare_address(address: str) -> str:
    """Returns the bare address. In a link it may be escaped, and follow a parameter's name."""
    return address.lower().replace("%40", "@").rpartition("=")[2]


def site_of(host: str) -> str:
    """Returns the registered name without hyphens: "myshop" for www.my-shop.co.uk."""
    labels = host.lower().strip(".").split(".")
    ending = 2 if _PUBLIC_SECOND_LEVEL.fullmatch(".".join(labels[-2:])) else 1
    return labels[max(len(labels) - ending - 1, 0)].replace("-", "")
