"""Finds the part that two stretches share, word for word, and how strong the evidence is.

This is local alignment with affine gaps (Gotoh 1982). Scores are log odds of "the same text" over
"unrelated text". Equal words earn their surprise, words that are spelled alike or known to stand
for each other earn less, and others cost. Starting and stopping cost least at the edge of a unit
or a sentence, so an alignment runs on through reworded text to the natural break:

    a:  Then God said, Let there be light: | And there was light.
    b:  And  God said, Let light appear.   |

The work is the product of the two lengths, which are at most `LONGEST_PIECE`.
"""

from typing import NamedTuple

import numpy as np

from retold.editions.words import LONGEST_PIECE, Scores, Words
from retold.model.arrays import Flags, Int32s, Int64s, Records, UInt8s, concatenated_ranges
from retold.runtime.bits import count_bits
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.workers import Workers

EDGES = ("a_start", "a_end", "b_start", "b_end")
OVERLAP = np.dtype([*((edge, "i4") for edge in EDGES), ("evidence", "f4")])
UNPAIRED = -1
RENDERINGS = 3
MOST_PAIRS = 16
"""Of letters, that a word's size counts."""

_A_TASK = 2000
_PAIRED, _SKIPS_A, _SKIPS_B, _STARTS = range(4)
_GOES_ON_A, _GOES_ON_B = 4, 8
_NEVER = np.float32(-1e9)


class Model(NamedTuple):
    equal: np.float32
    """Added to the surprise of equal words."""
    spelled: Scores
    """For other words, by the letter pairs that each has and that both have."""
    gap_open: np.float32
    gap_extend: np.float32
    renderings: Int32s
    rendering_scores: Scores
    """By key of edition a, the keys that stand for it in edition b."""
    trust: float
    """What a nat of evidence is worth. Among close editions, it often comes from a stock phrase."""


class _Scratch(NamedTuple):
    scores: Scores
    best: Scores
    skipping_a: Scores
    steps: UInt8s


def positions_in(overlaps: Records, sides: str) -> Int64s:
    starts, ends = (np.concatenate([overlaps[f"{s}_{e}"] for s in sides]) for e in ("start", "end"))
    return concatenated_ranges(starts, ends - starts)


def has_words(overlaps: Records) -> Flags:
    both: Flags = overlaps["a_start"] < overlaps["a_end"]
    both &= overlaps["b_start"] < overlaps["b_end"]
    return both


def align_all(
    words: Words, model: Model, ranges: Records, workers: Workers, partner: Int32s | None = None
) -> Records:
    """Narrows OVERLAP records to what their sides share. `partner` gets each word's twin."""
    overlaps = ranges.copy()
    twins = np.empty(0, np.int32) if partner is None else partner

    def align(first: int) -> None:
        rows = np.empty((3, LONGEST_PIECE + 1), np.float32)
        scratch = _Scratch(rows[0], rows[1], rows[2], np.empty((LONGEST_PIECE + 1,) * 2, np.uint8))
        _align_each(words, model, overlaps[first : first + _A_TASK], scratch, twins)

    workers.map(align, range(0, len(overlaps), _A_TASK))
    return overlaps


@kernel
def _align_each(
    words: Words, model: Model, overlaps: Records, scratch: _Scratch, partner: Int32s
) -> None:
    for n in range(len(overlaps)):
        overlap = overlaps[n]
        row, column = _fill(words, model, overlap, scratch)
        _trace(overlap, row, column, scratch, partner)


@inner_kernel
def _score(words: Words, model: Model, i: int, j: int) -> np.float32:
    i, j = unsigned(i), unsigned(j)
    key, other = words.key[i], words.key[j]
    most = model.equal + min(words.surprise[i], words.surprise[j])
    x, y = words.letters[i], words.letters[j]
    size = unsigned(min(count_bits(x) + count_bits(y), 2 * MOST_PAIRS))
    score = model.spelled[size, unsigned(min(count_bits(x & y), MOST_PAIRS))]
    for rendering in range(RENDERINGS):
        known = model.renderings[unsigned(key), rendering] == other
        score = max(score, model.rendering_scores[unsigned(key), rendering]) if known else score
    return max(most, np.float32(0.25)) if key == other else min(score, most)


@inner_kernel
def _fill(words: Words, model: Model, overlap: Records, scratch: _Scratch) -> tuple[int, int]:
    """Cell (row, column) is after that many words of each side. Returns the best one."""
    a, b = wide(overlap["a_start"]), wide(overlap["b_start"])
    rows, columns = overlap["a_end"] - a, overlap["b_end"] - b
    scores, best, skipping_a, steps = scratch
    cuts = words.cut[b : b + columns + 1]
    for column in range(columns + 1):
        best[column], skipping_a[column] = -words.cut[a] - cuts[column], _NEVER
        steps[0, column] = _STARTS
    top, top_row, top_column = _NEVER, 0, 0
    for row in range(1, rows + 1):
        for column in range(columns):
            scores[column] = _score(words, model, a + row - 1, b + column)
        cut, skipping_b = words.cut[a + row], _NEVER
        diagonal, left = best[0], -cut - cuts[0]
        best[0], steps[row, 0] = left, _STARTS
        for before in range(columns):
            column = unsigned(before + 1)
            down, on_down = best[column] - model.gap_open, skipping_a[column] - model.gap_extend
            across, on_across = left - model.gap_open, skipping_b - model.gap_extend
            goes_on = _GOES_ON_A * (on_down > down) | _GOES_ON_B * (on_across > across)
            skipping_a[column] = down = max(down, on_down)
            skipping_b = max(across, on_across)
            paired, fresh = diagonal + scores[before], -cut - cuts[column]
            diagonal = best[column]
            best[column] = left = max(max(max(paired, down), fresh), skipping_b)
            step = _SKIPS_B if left == skipping_b else _STARTS
            step = _SKIPS_A if left == down else step
            steps[row, column] = (_PAIRED if left == paired else step) | goes_on
            if left + fresh > top and left > fresh:
                top, top_row, top_column = left + fresh, row, before + 1
    overlap["evidence"] = top
    return top_row, top_column


@inner_kernel
def _trace(overlap: Records, row: int, column: int, scratch: _Scratch, partner: Int32s) -> None:
    a, b, steps = wide(overlap["a_start"]), wide(overlap["b_start"]), scratch.steps
    overlap["a_end"], overlap["b_end"] = a + row, b + column
    step = steps[row, column] & 3
    while step != _STARTS:
        goes_on = steps[row, column] & (_GOES_ON_A * step)
        row, column = row - (step != _SKIPS_B), column - (step != _SKIPS_A)
        if step == _PAIRED and len(partner):
            partner[a + row], partner[b + column] = b + column, a + row
        if not goes_on:
            step = steps[row, column] & 3
    overlap["a_start"], overlap["b_start"] = a + row, b + column
