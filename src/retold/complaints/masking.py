"""Takes out of a message's text what belongs to one recipient.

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
_WORD_NAMES = """will may mark bill rich grant best long young day price page king love hope joy
chase cash post small good more new west north south rose art pat ray guy bank white black green"""
_ALSO_WORDS = frozenset(_WORD_NAMES.split())
_UNSPACED = "\u2e80"
"""Chinese, Japanese and Korean start here. Their names are short, and run on into the text."""
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_FILLER = re.compile(f"[{FILLERS}\u2800]")  # with the blank of Braille
_SPELLED_OUT = re.compile(r"\b[a-z]([ ._*-])[a-z]\1[a-z](?:\1[a-z])+\b", re.IGNORECASE)
_PUBLIC_SECOND_LEVEL = re.compile(r"(?:co|com|net|org|ne|or|ac|gov|edu)\.[a-z]{2}")


def masked(text: str, recipients: Sequence[str]) -> str:
    """Without the recipients' addresses, mailbox names and own names."""
    boxes, text = _mailboxes(tuple(recipients)), _without_fillers(_INVISIBLE.sub("", text))
    text = with_addresses_replaced(text, lambda one: MASK if _plain(one) in boxes else one)
    lower, names = text.lower(), {"redacted"}
    for address, name in boxes.items():
        box = address.partition("@")[0]
        names |= {box, address.replace("@", "="), *re.findall(r"[^\W\d]+", f"{name} {box}".lower())}
    names = {name for name in names - _ROLES if name in lower and _is_telling(name)}
    patterns = map(_pattern_for, sorted(names, key=lambda name: (-len(name), name))[:_MOST_NAMES])
    return re.sub("|".join(patterns), MASK, text) if names else text


def _without_fillers(text: str) -> str:
    """They go inside words, or stand for spaces. Then the words would be too long without them."""
    if text.isascii() or not _FILLER.search(text):
        return text
    sizes = [len(_FILLER.sub("", run)) for run in LINK.sub("", text).split() if _FILLER.search(run)]
    are_spaces = 2 * sum(size for size in sizes if size > LONGEST_WORD) > sum(sizes)
    return _FILLER.sub(" " * are_spaces, text)


@lru_cache(1)
def _mailboxes(recipients: tuple[str, ...]) -> dict[str, str]:
    """A message's text, subject, sender and each link domain are masked in turn."""
    return mailboxes(recipients)


def _is_telling(name: str) -> bool:
    return len(name) > (1 if name >= _UNSPACED else 2)


def _pattern_for(name: str) -> str:
    """A site's own name stays, even if it is the recipient's too."""
    if name >= _UNSPACED:
        return re.escape(name)
    word = name.title() if name in _ALSO_WORDS else f"(?i:{re.escape(name)})"
    return rf"(?<![^\W_])(?<!@){word}(?![^\W_])(?![\w-]*\.\w{{2,}}+(?!\.\w))"


def as_read_now(text: str) -> str:
    """Without fillers and gateways' links, as a text is stored."""
    return with_links_unwrapped(_without_fillers(text), [])[0]


def stable_part(text: str) -> str:
    """Of a masked text: no addresses, and of each link only its site's name."""
    text = LINK.sub(lambda link: f" {site_of(link[1])} ", text.replace(MASK, "_"))
    text = with_addresses_replaced(text, lambda _: " ")
    return _SPELLED_OUT.sub(lambda match: match[0].replace(match[1], ""), text)


def _plain(address: str) -> str:
    """In a link, an address follows its parameter's name."""
    return address.lower().replace("%40", "@").rpartition("=")[2]


def site_of(host: str) -> str:
    labels = host.lower().strip(".").split(".")
    ending = 2 if _PUBLIC_SECOND_LEVEL.fullmatch(".".join(labels[-2:])) else 1
    return labels[max(len(labels) - ending - 1, 0)].replace("-", "")
