"""Removes from a message's text what identifies its recipient, and what varies between copies.

Stores hold the masked text and hashes of its stable part, so a change to the rules of `stable_part`
is a change of their format. Which words are masked may change, as it differs between copies anyway.
"""

import re
from collections.abc import Sequence, Set
from functools import lru_cache

from retold.complaints.greeting_words import TITLES
from retold.complaints.ordinary_words import names_somebody
from retold.readers.mail.addresses import LINK, mailboxes, with_addresses_replaced
from retold.readers.mail.wrappers import with_links_unwrapped
from retold.text.characters import FILLERS

MASK = "[recipient]"
MASK_AS_WORD = "Recipient"
"""Stands for the part of a name that the headers have given, while the rest is sought."""
LONGEST_WORD = 20
_MOST_NAMES = 20
_REDACTED = "redacted"
_ROLE_NAMES = """info sales admin administrator support webmaster postmaster contact mail email
office abuse user users list lists news friend friends customer member members subscriber
recipient recipients undisclosed valued the and you your our all for with service help team home
com net org edu gov biz www"""
_ROLES = frozenset(_ROLE_NAMES.split())
"""Words in mailbox names that name nobody, and so are not masked."""
UNSPACED = "\u2e80"
"""Chinese, Japanese and Korean start here. Their names are short, and run on into the text."""
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_FILLER = re.compile(f"[{FILLERS}\u2800]")  # with the blank of Braille
_SPELLED_OUT = re.compile(r"\b[a-z]([ ._*-])[a-z]\1[a-z](?:\1[a-z])+\b", re.IGNORECASE)
_PUBLIC_SECOND_LEVEL = re.compile(r"(?:co|com|net|org|ne|or|ac|gov|edu)\.[a-z]{2}")


def masked(text: str, recipients: Sequence[str]) -> str:
    """Replaces the recipients' addresses, mailbox names and personal names by `MASK`.

    A name that is an ordinary word too is masked only where it stands for the person.
    """
    boxes, text = _mailboxes(tuple(recipients)), _without_fillers(_INVISIBLE.sub("", text))
    text = with_addresses_replaced(text, lambda one: MASK if _bare_address(one) in boxes else one)
    lower, names, surnames = text.lower(), {_REDACTED}, set()
    for address, name in boxes.items():
        box = address.partition("@")[0]
        names |= {box, address.replace("@", "="), *re.findall(r"[^\W\d]+", f"{name} {box}".lower())}
        surnames |= _surnames(name or box)
    names -= _ROLES
    present = [name for name in names if name in lower and _is_long_enough(name)]
    patterns = map(_pattern_for, sorted(present, key=lambda name: (-len(name), name))[:_MOST_NAMES])
    return with_names_masked(text, list(patterns), names, surnames)


def _surnames(name: str) -> set[str]:
    """Returns all words but the given name of "Will Price", "Price, Will" or "will.price"."""
    last, _, first = name.lower().rpartition(",")
    words = re.findall(r"[^\W\d_]+", f"{first} {last}")
    return set([word for word in words if word not in TITLES][1:])


def with_names_masked(
    text: str, patterns: Sequence[str], names: Set[str], surnames: Set[str] = frozenset()
) -> str:
    """Masks the matches of the patterns for `names`, except where they are ordinary words."""

    def shown(found: re.Match[str]) -> str:
        is_name = found[0].lower() == _REDACTED or names_somebody(found, names, surnames)
        return MASK if is_name else found[0]

    return re.sub("|".join(patterns), shown, text) if patterns else text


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
    return len(name) > (1 if name >= UNSPACED else 2)


def _pattern_for(name: str) -> str:
    """Returns a pattern for the name as a whole word, except as the name of a site.

    A site's name is kept even if it is the recipient's too.
    """
    if name >= UNSPACED:
        return re.escape(name)
    return rf"(?<![^\W_])(?<!@)(?i:{re.escape(name)})(?![^\W_])(?![\w-]*\.\w{{2,}}+(?!\.\w))"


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
