"""Joins the passages that two pages share of one text into a *chain*.

A cut or a rewritten paragraph breaks a reprint into several passages, so passages must be joined.
One passage may also run through two articles, so they must sometimes be divided.

Several functions return an array of two rows: one for the chains' sides a, one for their sides b.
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
"""A range of words in each of two documents, the words of all its passages, and of the longest."""

LONGEST_QUOTATION, LEAST_TEXT_TO_QUOTATION = 50, 5
"""A quotation has fewer than 50 words, and is under a fifth of the text that it quotes."""
_LEAST_REACH, _MOST_REACH = 15, 300
"""A chain reaches out for the next by the least plus its own words, up to the most."""
_ROUNDS = 3
_BY_CHANCE = 0.01
_WORDS_PER_READ = 200_000
LOW_HALF = 0xFFFFFFFF
"""The mask of the low half of an integer that packs two numbers, such as document and position."""
OVERSHOOT = 15
"""A passage may run this many words into the next article."""
SHORTEST_ARTICLE = 60
"""In words. A shorter part needs more reprints of its own, since it may be a stock phrase."""


def chains_of(passages: Records, min_words: int) -> Records:
    """Joins nearby passages into `CHAIN` records.

    One passage of each chain must have `min_words` by itself, or stock phrases would add up to one.
    """
    rows = _unjoined(passages)
    for _ in range(_ROUNDS):
        rows = joined(rows, _neighbourhoods(rows))
    return rows.compress(rows["longest"] >= min_words)


def chains_within(
    passages: Records, min_words: int, known: Spans, segments: SegmentList
) -> Records:
    """Like `chains_of`, but each side of a chain lies within one of the `known` printings."""
    parts = swap_sides(_divided(swap_sides(_divided(_unjoined(passages), known)), known))
    # The aligner may have joined two articles that stand in the other order on the other page.
    is_sound = shorter_side(parts) >= parts["words"] - OVERSHOOT
    is_sound[~is_sound] = _share_phrases(parts[~is_sound], segments)
    rows = _unjoined(parts[is_sound])
    printing = printings_of(rows, known)
    # Quotations are not joined, since a long text may have the same one in several places.
    apart = is_quoted(printing, known).any(axis=0)
    rows = concatenated([rows[apart], joined(rows[~apart], printing[:, ~apart])])
    return rows.compress(rows["longest"] >= min_words)


def _unjoined(passages: Records) -> Records:
    """Returns a `CHAIN` record for each passage by itself."""
    rows = np.empty(len(passages), CHAIN)
    set_sides(rows, sides_of(passages))
    rows["words"] = rows["longest"] = shorter_side(rows)
    return rows


def _share_phrases(rows: Records, segments: SegmentList) -> Flags:
    """Returns for each row whether its sides share more word trigrams than chance would give."""
    counts, lengths = np.zeros(len(rows), np.int64), shorter_side(rows)
    for batch in partition(lengths, _WORDS_PER_READ):
        sides = sides_of(rows[batch.start : batch.stop])
        words, sizes = segments.words(sides).view(np.int64), sides.end - sides.start
        phrases = (words[:-2] + 3 * words[1:-1] + 7 * words[2:]) & LOW_HALF
        side = np.arange(len(sizes)).repeat(sizes)[:-2]
        # A key packs the row, the trigram's hash and, in the lowest bit, the side. When sorted, a
        # shared trigram gives two neighbours that differ in that bit alone.
        keys = np.sort((side % len(batch)) << 33 | phrases << 1 | side // len(batch))
        shared = keys[:-1][keys[:-1] ^ keys[1:] == 1]
        counts[batch.start : batch.stop] = np.bincount(shared >> 33, minlength=len(batch))
    return counts > 1 + _BY_CHANCE * lengths


def is_quoted(printing: Int64s, printings: Spans) -> Records:
    """Returns for each side of each chain whether the other side's printing is a quotation of it.

    `printing` is what `printings_of` returns.
    """
    lengths = printings.end[printing] - printings.start[printing]
    other = lengths[::-1]
    return (other < LONGEST_QUOTATION) & (LEAST_TEXT_TO_QUOTATION * other < lengths)


def _neighbourhoods(rows: Records) -> Int64s:
    """Numbers each side, so that rows of one pair of pages share a number if within reach there."""
    pair = np.unique(rows["a"].astype(np.int64) << 32 | rows["b"], return_inverse=True)[1]
    reach, numbers = np.minimum(_LEAST_REACH + rows["words"], _MOST_REACH), []
    for side in "ab":
        starts, ends = np.maximum(rows[f"{side}_start"] - reach, 0), rows[f"{side}_end"] + reach
        numbers.append(printing_at(union(pair, starts, ends), pair, starts))
    return np.array(numbers)


def joined(rows: Records, keys: Int64s) -> Records:
    """Merges the rows that agree in both rows of `keys` into one chain each.

    A group is split where it holds two texts that the two pages have in opposite orders.
    """
    order = np.lexsort((rows["b_start"], rows["a_start"], key := keys[0] << 32 | keys[1]))
    rows, is_new = rows[order], np.diff(key[order], prepend=-1) != 0
    firsts = np.flatnonzero(is_new | _swap_points(rows, is_new))
    chains: Records = rows[firsts]
    for side in "ab":
        chains[f"{side}_start"] = np.minimum.reduceat(rows[f"{side}_start"], firsts)
        chains[f"{side}_end"] = np.maximum.reduceat(rows[f"{side}_end"], firsts)
    chains["words"] = np.add.reduceat(rows["words"], firsts)
    chains["longest"] = np.maximum.reduceat(rows["longest"], firsts)
    return chains


def _swap_points(rows: Records, is_new: Flags) -> Flags:
    """Flags the rows where two swapped texts meet, among rows that are in the order of side a.

    That is where, in side b, all the group's rows from this one on stand before all its earlier
    rows, and both parts are long enough for an article. Editors move paragraphs, but seldom put the
    whole end of an article before its start. `is_new` flags the first row of each group.
    """
    group, sums = np.cumsum(is_new) - 1, bounds_of(rows["words"])
    bounds = np.append(np.flatnonzero(is_new), len(rows))
    # The least start in b up to each row, and the greatest end from it on. Subtracting the group's
    # number in the high bits makes both running extremes start afresh in each group.
    earliest = np.minimum.accumulate(rows["b_start"] - (group << 32))
    latest = np.maximum.accumulate((rows["b_end"] - (group << 32))[::-1])[::-1]
    # The words of the group before each row, or from it on, whichever are fewer.
    words = np.minimum(sums[:-1] - sums[bounds[group]], sums[bounds[group + 1]] - sums[:-1])
    is_swap: Flags = (latest <= np.roll(earliest, 1) + OVERSHOOT) & (words >= SHORTEST_ARTICLE)
    return is_swap


def printings_of(chains: Records, printings: Spans) -> Int64s:
    """Returns for each side of each chain the index of the printing that holds its middle."""
    sides = sides_of(chains)
    return printing_at(printings, sides.group, (sides.start + sides.end) // 2).reshape(2, -1)


def printing_at(printings: Spans, documents: Records, places: Records) -> Int64s:
    """Returns for each position the index of the last printing that starts at or before it."""
    # With the document in the high bits, one binary search serves all documents.
    starts = printings.group << 32 | printings.start
    found: Int64s = starts.searchsorted(documents.astype(np.int64) << 32 | places, "right") - 1
    return found.clip(0)


def pieces_of(sides: Spans, printings: Spans) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """Cuts the sides at the edges of the printings, and drops the slivers of overshoot.

    Returns four columns with a row for each piece: its side, its printing, its start and its end.
    """
    first, last = (printing_at(printings, sides.group, x) for x in (sides.start, sides.end - 1))
    counts = last - first + 1 if len(printings.group) else 0 * first
    # Each side is repeated once for every printing from its first to its last.
    side, printing = np.arange(len(first)).repeat(counts), concatenated_ranges(first, counts)
    starts, ends = np.clip(
        [sides.start[side], sides.end[side]], printings.start[printing], printings.end[printing]
    )
    is_inside = ends - starts > np.minimum(OVERSHOOT, (sides.end - sides.start)[side] // 2)
    is_inside &= printings.group[printing] == sides.group[side]
    return side[is_inside], printing[is_inside], starts[is_inside], ends[is_inside]


def _divided(rows: Records, printings: Spans) -> Records:
    """Cuts the rows so that each side a lies in one printing. Side b is cut in proportion."""
    row, _, starts, ends = pieces_of(Spans(rows["a"], rows["a_start"], rows["a_end"]), printings)
    parts = rows[row]
    scale = (parts["b_end"] - parts["b_start"]) / (parts["a_end"] - parts["a_start"])
    moved = np.rint((np.array([starts, ends]) - parts["a_start"]) * scale)
    parts["b_start"], parts["b_end"] = parts["b_start"] + moved
    parts["a_start"], parts["a_end"] = starts, ends
    return parts.compress(parts["b_end"] > parts["b_start"])
