"""Joins what two pages share of one text into a *chain*.

A cut or a rewritten paragraph breaks that into several passages, and one passage may run through
two articles.
"""

import numpy as np

from retold.model.arrays import (
    Flags,
    Int64s,
    Records,
    bounds_of,
    concatenated,
    concatenated_ranges,
    partition,
)
from retold.model.spans import Spans, union
from retold.passages.records import set_sides, shorter_side, sides_of, swap_sides
from retold.store.segment_list import SegmentList

_SIDES = [(f"{side}{end}", "i4") for side in "ab" for end in ("", "_start", "_end")]
CHAIN = np.dtype([*_SIDES, ("words", "i4"), ("longest", "i4")])
"""Its sides, the words of all its passages, and those of the longest."""

LONGEST_QUOTATION, QUOTATIONS_IN_A_TEXT = 50, 5
_LEAST_REACH, _MOST_REACH = 15, 300
"""In words. Between these, a chain reaches as far for the next as it has words in common."""
_ROUNDS = 3
_BY_CHANCE = 0.01
_WORDS_A_READ = 200_000
PLACE = 0xFFFFFFFF
OVERSHOOT = 15
"""A passage may run this far into the next article."""
SHORTEST_ARTICLE = 60
"""A shorter part needs more reprints of its own, since it may be a stock phrase."""


def chains_of(passages: Records, min_words: int) -> Records:
    """CHAIN records. One passage of each has `min_words`, or stock phrases would add up."""
    rows = _unjoined(passages)
    for _ in range(_ROUNDS):
        rows = joined(rows, _neighbourhoods(rows))
    return rows.compress(rows["longest"] >= min_words)


def chains_within(
    passages: Records, min_words: int, known: Spans, segments: SegmentList
) -> Records:
    """As `chains_of`, where each lies in one of the `known` printings on either side."""
    parts = swap_sides(_divided(swap_sides(_divided(_unjoined(passages), known)), known))
    # The aligner may have joined two articles that stand in the other order on the other page.
    is_sound = shorter_side(parts) >= parts["words"] - OVERSHOOT
    is_sound[~is_sound] = _share_phrases(parts[~is_sound], segments)
    rows = _unjoined(parts[is_sound])
    own = printings_of(rows, known)
    # A long text may have a quotation in several places.
    apart = is_quoted(own, known).any(axis=0)
    rows = concatenated([rows[apart], joined(rows[~apart], own[:, ~apart])])
    return rows.compress(rows["longest"] >= min_words)


def _unjoined(passages: Records) -> Records:
    rows = np.empty(len(passages), CHAIN)
    set_sides(rows, sides_of(passages))
    rows["words"] = rows["longest"] = shorter_side(rows)
    return rows


def _share_phrases(rows: Records, segments: SegmentList) -> Flags:
    """Whether the two sides have more runs of three words in common than chance would give."""
    counts, lengths = np.zeros(len(rows), np.int64), shorter_side(rows)
    for some in partition(lengths, _WORDS_A_READ):
        sides = sides_of(rows[some.start : some.stop])
        words, sizes = segments.words(sides).view(np.int64), sides.end - sides.start
        phrases = (words[:-2] + 3 * words[1:-1] + 7 * words[2:]) & PLACE
        side = np.arange(len(sizes)).repeat(sizes)[:-2]
        # Sorted, a phrase of side a is followed by the same one of side b.
        keys = np.sort((side % len(some)) << 33 | phrases << 1 | side // len(some))
        shared = keys[:-1][keys[:-1] ^ keys[1:] == 1]
        counts[some.start : some.stop] = np.bincount(shared >> 33, minlength=len(some))
    return counts > 1 + _BY_CHANCE * lengths


def is_quoted(own: Int64s, printings: Spans) -> Records:
    """For both sides of chains, whether the other side's printing is only a quotation from it."""
    lengths = printings.end[own] - printings.start[own]
    other = lengths[::-1]
    return (other < LONGEST_QUOTATION) & (QUOTATIONS_IN_A_TEXT * other < lengths)


def _neighbourhoods(rows: Records) -> Int64s:
    """For sides a and for sides b, a number that those of one pair share if they are in reach."""
    pair = np.unique(rows["a"].astype(np.int64) << 32 | rows["b"], return_inverse=True)[1]
    reach, numbers = np.minimum(_LEAST_REACH + rows["words"], _MOST_REACH), []
    for side in "ab":
        starts, ends = np.maximum(rows[f"{side}_start"] - reach, 0), rows[f"{side}_end"] + reach
        numbers.append(printing_at(union(pair, starts, ends), pair, starts))
    return np.array(numbers)


def joined(rows: Records, keys: Int64s) -> Records:
    """A row for all that have the same two keys, unless they hold two texts in either order."""
    order = np.lexsort((rows["b_start"], rows["a_start"], key := keys[0] << 32 | keys[1]))
    rows, is_new = rows[order], np.diff(key[order], prepend=-1) != 0
    firsts = np.flatnonzero(is_new | _turns(rows, is_new))
    chains: Records = rows[firsts]
    for side in "ab":
        chains[f"{side}_start"] = np.minimum.reduceat(rows[f"{side}_start"], firsts)
        chains[f"{side}_end"] = np.maximum.reduceat(rows[f"{side}_end"], firsts)
    chains["words"] = np.add.reduceat(rows["words"], firsts)
    chains["longest"] = np.maximum.reduceat(rows["longest"], firsts)
    return chains


def _turns(rows: Records, is_new: Flags) -> Flags:
    """The rows from which on side b has all that follows before all that precedes.

    Editors move paragraphs, but seldom put the whole end of an article before its start.
    """
    group, sums = np.cumsum(is_new) - 1, bounds_of(rows["words"])
    bounds = np.append(np.flatnonzero(is_new), len(rows))
    earliest = np.minimum.accumulate(rows["b_start"] - (group << 32))
    latest = np.maximum.accumulate((rows["b_end"] - (group << 32))[::-1])[::-1]
    words = np.minimum(sums[:-1] - sums[bounds[group]], sums[bounds[group + 1]] - sums[:-1])
    turns: Flags = (latest <= np.roll(earliest, 1) + OVERSHOOT) & (words >= SHORTEST_ARTICLE)
    return turns


def printings_of(chains: Records, printings: Spans) -> Int64s:
    """For sides a and for sides b, the printing that holds the middle of each."""
    sides = sides_of(chains)
    return printing_at(printings, sides.group, (sides.start + sides.end) // 2).reshape(2, -1)


def printing_at(printings: Spans, documents: Records, places: Records) -> Int64s:
    """The last printing to start at each place or before it."""
    starts = printings.group << 32 | printings.start
    found: Int64s = starts.searchsorted(documents.astype(np.int64) << 32 | places, "right") - 1
    return found.clip(0)


def pieces_of(sides: Spans, printings: Spans) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """What of the sides lies in printings: for each piece its side, printing, start and end."""
    first, last = (printing_at(printings, sides.group, x) for x in (sides.start, sides.end - 1))
    counts = last - first + 1 if len(printings.group) else 0 * first
    side, own = np.arange(len(first)).repeat(counts), concatenated_ranges(first, counts)
    starts, ends = np.clip(
        [sides.start[side], sides.end[side]], printings.start[own], printings.end[own]
    )
    is_inside = ends - starts > np.minimum(OVERSHOOT, (sides.end - sides.start)[side] // 2)
    is_inside &= printings.group[own] == sides.group[side]
    return side[is_inside], own[is_inside], starts[is_inside], ends[is_inside]


def _divided(rows: Records, printings: Spans) -> Records:
    """The parts of the rows whose side a lies in a printing. Side b is divided in proportion."""
    row, _, starts, ends = pieces_of(Spans(rows["a"], rows["a_start"], rows["a_end"]), printings)
    parts = rows[row]
    scale = (parts["b_end"] - parts["b_start"]) / (parts["a_end"] - parts["a_start"])
    moved = np.rint((np.array([starts, ends]) - parts["a_start"]) * scale)
    parts["b_start"], parts["b_end"] = parts["b_start"] + moved
    parts["a_start"], parts["a_end"] = starts, ends
    return parts.compress(parts["b_end"] > parts["b_start"])
