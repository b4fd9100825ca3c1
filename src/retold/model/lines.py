"""Line numbers of plain text, from a count at the start of each block of characters."""

import re
from itertools import accumulate

_BLOCK = 4096
_LONE_RETURN = re.compile(r"\r(?!\n)")


def line_counts(text: str) -> tuple[int, ...]:
    """How many lines end before each block. Indexes store these."""
    starts = range(0, len(text) - _BLOCK + 1, _BLOCK)
    return 0, *accumulate(_line_ends(text, start, start + _BLOCK) for start in starts)


def line_at(text: str, counts: tuple[int, ...], offset: int) -> int:
    block = min(max(offset, 0) // _BLOCK, len(counts) - 1)
    if offset % _BLOCK > _BLOCK // 2 and offset > 0 and block + 1 < len(counts):
        return 1 + counts[block + 1] - _line_ends(text, offset, (block + 1) * _BLOCK)
    return 1 + counts[block] + _line_ends(text, block * _BLOCK, max(offset, 0))


def _line_ends(text: str, start: int, stop: int) -> int:
    """It only slices `text`, which may be a stored one."""
    part, size = text[start : stop + 1], stop - start
    lone_returns = len(_LONE_RETURN.findall(part)) - (part[size:] == "\r") if "\r" in part else 0
    return part.count("\n", 0, size) + lone_returns
