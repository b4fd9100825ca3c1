"""Locates a page's `blockquote` elements in the text that was extracted from it.

The extractor gives no offsets, so each quotation is searched for by its first and last letters.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from itertools import accumulate

_QUOTATION = re.compile(r"<blockquote\b((?:(?!</?blockquote\b).)*+)", re.IGNORECASE | re.DOTALL)
"""Captures from just after `<blockquote` up to the next `blockquote` tag, opening or closing."""
_TAG = re.compile(r"<[^<>]*>")
_WORD = re.compile(r"\w+")
_EDGE_LETTERS, _NEARBY_LETTERS = 40, 5000


def block_quotations(markup: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end in `text` of each quotation that can be found there."""
    if not (insides := _QUOTATION.findall(markup)):
        return
    page, reached = _Letters(text), 0
    for inside in insides:
        quoted = "".join(_WORD.findall(unescape(_TAG.sub(" ", f"<{inside}"))))
        if not quoted or (start := page.find(quoted[:_EDGE_LETTERS], reached)) < 0:
            continue
        ending, limit = quoted[-_EDGE_LETTERS:], start + len(quoted) + _NEARBY_LETTERS
        if (last := page.letters.find(ending, start, limit)) >= 0:
            reached = last + len(ending)
            yield page.offset(start), page.offset(reached - 1) + 1


class _Letters:
    """A text's words, end to end."""

    def __init__(self, text: str) -> None:
        words = _WORD.findall(text)
        self.letters = "".join(words)
        self._starts = list(accumulate(map(len, words), initial=0))
        self._offsets = [word.start() for word in _WORD.finditer(text)]

    def offset(self, place: int) -> int:
        """Return the offset in the text of the letter at `place`."""
        word = bisect_right(self._starts, place) - 1
        return self._offsets[word] + place - self._starts[word]

    def find(self, opening: str, start: int) -> int:
        """Return the first place of `opening` from `start` on, or -1.

        Beyond the nearby text it is looked up first, so that the quotations which the extractor has
        left out do not each cost a pass over the page.
        """
        if (found := self.letters.find(opening, start, start + _NEARBY_LETTERS)) >= 0:
            return found
        place = bisect_left(self._openings, opening)
        is_there = any(each.startswith(opening) for each in self._openings[place : place + 1])
        return self.letters.find(opening, start) if is_there else -1

    @cached_property
    def _openings(self) -> list[str]:
        """The letters that follow the start of each word, sorted."""
        return sorted(self.letters[start : start + _EDGE_LETTERS] for start in self._starts)
