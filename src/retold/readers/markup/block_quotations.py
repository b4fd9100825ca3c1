"""Locates a page's `blockquote` elements in the text that was extracted from it.

The extractor gives no offsets, so each quotation is searched for by its first and last words.
"""

import re
from collections.abc import Iterator
from html import unescape

_QUOTATION = re.compile(r"<blockquote\b((?:(?!</?blockquote\b).)*+)", re.IGNORECASE | re.DOTALL)
"""Captures from just after `<blockquote` up to the next `blockquote` tag, opening or closing."""
_TAG = re.compile(r"<[^<>]*>")
_EDGE_WORDS, _MAX_QUOTATIONS = 8, 200


def block_quotations(markup: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end in `text` of each quotation that can be found there."""
    reached = 0
    for inside in _QUOTATION.findall(markup)[:_MAX_QUOTATIONS]:
        words = re.findall(r"\w+", unescape(_TAG.sub(" ", f"<{inside}")))
        first, last = (
            re.compile(r"\W*".join(some)) for some in (words[:_EDGE_WORDS], words[-_EDGE_WORDS:])
        )
        opening = first.search(text, reached) if words else None
        if opening and (closing := last.search(text, opening.start())):
            yield opening.start(), (reached := closing.end())
