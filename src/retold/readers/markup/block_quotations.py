"""Finds a page's `blockquote` elements again in the text that was taken from it."""

import re
from collections.abc import Iterator
from html import unescape

_QUOTATION = re.compile(r"<blockquote\b((?:(?!</?blockquote\b).)*+)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_EDGE_WORDS, _MOST_SOUGHT = 8, 200


def block_quotations(markup: str, text: str) -> Iterator[tuple[int, int]]:
    reached = 0
    for inside in _QUOTATION.findall(markup)[:_MOST_SOUGHT]:
        words = re.findall(r"\w+", unescape(_TAG.sub(" ", f"<{inside}")))
        first, last = (
            re.compile(r"\W*".join(some)) for some in (words[:_EDGE_WORDS], words[-_EDGE_WORDS:])
        )
        opening = first.search(text, reached) if words else None
        if opening and (closing := last.search(text, opening.start())):
            yield opening.start(), (reached := closing.end())
