"""Aligns two stretches of words, to find the part that they share and the evidence for it.

This is local alignment with affine gaps (Gotoh 1982). Scores are log odds of "the same text" over
"unrelated text". Equal words earn their surprise, words that are spelled alike or known to stand
for each other earn less, and others cost. Starting and stopping cost least at the edge of a unit or
a sentence, so an alignment runs on through reworded text to the natural break:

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
"""A half-open range of word positions in each edition, and the score of their alignment."""
UNPAIRED = -1
MOST_SUBSTITUTES = 3
"""How many habitual substitutes are kept for a word."""
MOST_BIGRAMS = 16
"""The table of spelling scores counts up to this many letter bigrams for a word."""

_OVERLAPS_PER_TASK = 2000
# A cell of the traceback has its best step in the two low bits. The next two bits say whether the
# best gap on each side extends an earlier one; each is 4 times the code of its step.
_PAIRED, _SKIPS_A, _SKIPS_B, _STARTS = range(4)
_EXTENDS_A, _EXTENDS_B = 4, 8
_IMPOSSIBLE = np.float32(-1e9)


class Scoring(NamedTuple):
    """The scores of the alignment, in nats. `calibration.py` estimates them."""

    equal: np.float32
    """Added to the surprise of equal words."""
    spelled: Scores
    """The score of unequal words, by the sum of their letter bigrams and the number they share."""
    gap_open: np.float32
    gap_extend: np.float32
    substitutes: Int32s
    """For each key of edition a, the keys that stand for it in edition b, or -1."""
    substitute_scores: Scores
    """The score of each of those substitutions."""
    trust: float
    """A factor on evidence. It is low for close editions, where a stock phrase often gives it."""


class _Scratch(NamedTuple):
    """Buffers for one alignment. The scores need only one row of the table at a time."""

    scores: Scores
    """The current word of a against each word of b."""
    best: Scores
    """For each column, the best score of a path that ends there."""
    skipping_a: Scores
    """The same, among paths that end by skipping a word of a."""
    steps: UInt8s
    """The whole traceback table."""


def positions_in(overlaps: Records, sides: str) -> Int64s:
    """Returns the position of every word in the overlaps, on the `sides` "a", "b" or "ab"."""
    starts, ends = (np.concatenate([overlaps[f"{s}_{e}"] for s in sides]) for e in ("start", "end"))
    return concatenated_ranges(starts, ends - starts)


def has_words(overlaps: Records) -> Flags:
    both: Flags = overlaps["a_start"] < overlaps["a_end"]
    both &= overlaps["b_start"] < overlaps["b_end"]
    return both


def align_all(
    words: Words, scoring: Scoring, ranges: Records, workers: Workers, partner: Int32s | None = None
) -> Records:
    """Returns each of the `OVERLAP` records `ranges`, narrowed to its best alignment and scored.

    If `partner` is given, each aligned word gets there the position of its counterpart.
    """
    overlaps = ranges.copy()
    partners = np.empty(0, np.int32) if partner is None else partner

    def align(first: int) -> None:
        rows = np.empty((3, LONGEST_PIECE + 1), np.float32)
        scratch = _Scratch(rows[0], rows[1], rows[2], np.empty((LONGEST_PIECE + 1,) * 2, np.uint8))
        _align_each(words, scoring, overlaps[first : first + _OVERLAPS_PER_TASK], scratch, partners)

    workers.map(align, range(0, len(overlaps), _OVERLAPS_PER_TASK))
    return overlaps


@kernel
def _align_each(
    words: Words, scoring: Scoring, overlaps: Records, scratch: _Scratch, partner: Int32s
) -> None:
    """Narrows each overlap in place to the best local alignment of its sides, and scores it.

    The module's docstring has an example. `partner` records the aligned words, unless it is empty.
    An overlap costs the product of its sides' lengths.
    """
    for n in range(len(overlaps)):
        overlap = overlaps[n]
        row, column = _fill_table(words, scoring, overlap, scratch)
        _trace_back(overlap, row, column, scratch, partner)


@inner_kernel
def _score(words: Words, scoring: Scoring, i: int, j: int) -> np.float32:
    """Returns the score for aligning word i of edition a with word j of edition b.

    Equal words earn the lesser of their surprises, and always a little. Unequal ones earn what
    their spelling or a known substitution gives, but no more than equal ones would.
    """
    i, j = unsigned(i), unsigned(j)
    key, other = words.key[i], words.key[j]
    most = scoring.equal + min(words.surprise[i], words.surprise[j])
    x, y = words.letters[i], words.letters[j]
    size = unsigned(min(count_bits(x) + count_bits(y), 2 * MOST_BIGRAMS))
    score = scoring.spelled[size, unsigned(min(count_bits(x & y), MOST_BIGRAMS))]
    for rank in range(MOST_SUBSTITUTES):
        known = scoring.substitutes[unsigned(key), rank] == other
        score = max(score, scoring.substitute_scores[unsigned(key), rank]) if known else score
    return max(most, np.float32(0.25)) if key == other else min(score, most)


@inner_kernel
def _fill_table(
    words: Words, scoring: Scoring, overlap: Records, scratch: _Scratch
) -> tuple[int, int]:
    """Fills the traceback, sets the overlap's evidence, and returns the best path's last cell.

    Cell (row, column) lies after that many words of a and of b. A path may start and end at any
    cell, and pays for cutting both texts there.
    """
    a, b = wide(overlap["a_start"]), wide(overlap["b_start"])
    rows, columns = overlap["a_end"] - a, overlap["b_end"] - b
    scores, best, skipping_a, steps = scratch
    cuts = words.cut[b : b + columns + 1]
    for column in range(columns + 1):
        best[column], skipping_a[column] = -words.cut[a] - cuts[column], _IMPOSSIBLE
        steps[0, column] = _STARTS
    top, top_row, top_column = _IMPOSSIBLE, 0, 0
    for row in range(1, rows + 1):
        for column in range(columns):
            scores[column] = _score(words, scoring, a + row - 1, b + column)
        cut, skipping_b = words.cut[a + row], _IMPOSSIBLE
        diagonal, left = best[0], -cut - cuts[0]
        best[0], steps[row, 0] = left, _STARTS
        for before in range(columns):
            column = unsigned(before + 1)
            down, extend_down = (
                best[column] - scoring.gap_open,
                skipping_a[column] - scoring.gap_extend,
            )
            across, extend_across = left - scoring.gap_open, skipping_b - scoring.gap_extend
            extends = _EXTENDS_A * (extend_down > down) | _EXTENDS_B * (extend_across > across)
            skipping_a[column] = down = max(down, extend_down)
            skipping_b = max(across, extend_across)
            paired, cut_score = diagonal + scores[before], -cut - cuts[column]
            diagonal = best[column]
            best[column] = left = max(max(max(paired, down), cut_score), skipping_b)
            step = _SKIPS_B if left == skipping_b else _STARTS
            step = _SKIPS_A if left == down else step
            steps[row, column] = (_PAIRED if left == paired else step) | extends
            # Ending here costs the same as starting here. An empty path does not count.
            if left + cut_score > top and left > cut_score:
                top, top_row, top_column = left + cut_score, row, before + 1
    overlap["evidence"] = top
    return top_row, top_column


@inner_kernel
def _trace_back(
    overlap: Records, row: int, column: int, scratch: _Scratch, partner: Int32s
) -> None:
    """Follows the traceback from the given cell, and narrows the overlap to that path.

    It records the aligned words in `partner`, unless that is empty.
    """
    a, b, steps = wide(overlap["a_start"]), wide(overlap["b_start"]), scratch.steps
    overlap["a_end"], overlap["b_end"] = a + row, b + column
    step = steps[row, column] & 3
    while step != _STARTS:
        # Non-zero only inside a gap that extends an earlier one, where the same step repeats.
        extends = steps[row, column] & (_EXTENDS_A * step)
        row, column = row - (step != _SKIPS_B), column - (step != _SKIPS_A)
        if step == _PAIRED and len(partner):
            partner[a + row], partner[b + column] = b + column, a + row
        if not extends:
            step = steps[row, column] & 3
    overlap["a_start"], overlap["b_start"] = a + row, b + column
