"""Formats numbers, lists and untrusted strings for people to read."""

import os
import re
from collections.abc import Sequence

# Control codes could drive a terminal, and direction overrides could reorder what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_NAMED = 3


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def similarity_figure(similarity: float) -> str:
    """Format a similarity to three places, never rounding up to 1."""
    return f"{similarity if similarity == 1 else min(similarity, 0.999):.3f}"


def percent(share: float) -> str:
    """Format a share as a percentage, never rounding down to 0."""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def some_of(names: Sequence[str]) -> str:
    """Join the first few names, and count the rest: "a, b, c and 5 more"."""
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def printable(text: str) -> str:
    """Return the text on one line, and without characters that could control a terminal."""
    return _UNPRINTABLE.sub("\ufffd", re.sub(r"\s+", " ", text))


def short_names(ids: Sequence[str]) -> list[str]:
    """Return the ids without the folder that they all share."""
    shared = os.path.commonprefix(ids)  # noqa: RUF071 - ids need not be paths
    folder = shared[: max(shared.rfind("/"), shared.rfind(os.sep)) + 1]
    return [identifier.removeprefix(folder) or identifier for identifier in ids]
