"""Finds the line number of an offset in plain text, without scanning from the start.

The text is cut into blocks of equal size, and the number of lines before each block is kept.
"""

import re
from itertools import accumulate

_BLOCK = 4096
_LONE_RETURN = re.compile(r"\r(?!\n)")


def line_counts(text: str) -> tuple[int, ...]:
    """How many lines end before each block. Indexes store these."""
    starts = range(0, len(text) - _BLOCK + 1, _BLOCK)
    return 0, *accumulate(_line_ends(text, start, start + _BLOCK) for start in starts)


def line_at(text: str, counts: tuple[int, ...], offset: int) -> int:
    """The line, counted from 1, that holds `offset`. `counts` come from `line_counts`."""
    block = min(max(offset, 0) // _BLOCK, len(counts) - 1)
    # Counting back from the next block is shorter if the offset is in the second half of this one.
    if offset % _BLOCK > _BLOCK // 2 and offset > 0 and block + 1 < len(counts):
        return 1 + counts[block + 1] - _line_ends(text, offset, (block + 1) * _BLOCK)
    return 1 + counts[block] + _line_ends(text, block * _BLOCK, max(offset, 0))


def _line_ends(text: str, start: int, stop: int) -> int:
    """How many lines end in `text[start:stop]`, with LF, CRLF or a lone CR.

    `text` is only sliced, since it may be a stored text that is read on demand.
    """
    # One more character shows whether a CR at the very end is followed by LF.
    part, size = text[start : stop + 1], stop - start
    lone_returns = len(_LONE_RETURN.findall(part)) - (part[size:] == "\r") if "\r" in part else 0
    return part.count("\n", 0, size) + lone_returns
