"""Finds items in records by their words, by seeding and extending.

From each shingle that both have, a walk goes left and right, and steps over small changes. What one
walk matches is a fragment. An item's fragments that stand near each other add up, in any order, so
that shuffled sentences or answers still count. The cost is linear in the seeds.
"""

from typing import NamedTuple

import numpy as np

from retold.leaks.items import Items, Seeds
from retold.leaks.templates import CONTEXT, SPECIFIC
from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    Records,
    UInt64s,
    concatenated,
    concatenated_ranges,
    partition,
)
from retold.runtime.kernel import inner_kernel, kernel
from retold.text.shingles import hash_runs
from retold.text.tokeniser import TokenHashes

FOUND = np.dtype(
    [
        ("record", "i8"),
        ("item", "i8"),
        ("share", "f8"),
        ("start", "i8"),
        ("end", "i8"),
        ("by_meaning", "?"),
    ]
)
"""An item in a record: the share of its counted words that is there, and their span."""
LONGEST_SKIP, LOOSE_SKIP = 4, 2
"""The words that a walk may skip on each side. After more than a loose skip, two words in a row
must match."""
SHORTEST_FRAGMENT, LEAST_GAP = 6, 50
_HITS_AT_ONCE = 1_000_000


class Hits(NamedTuple):
    """Occurrences of seeds in records, sorted by item and then by position.

    `places` index `Items.words`, and `positions` the words of all the records.
    """

    items: Int32s
    places: Int32s
    records: Int64s
    positions: Int64s


class _Scratch(NamedTuple):
    marks: Int64s
    """For each word of an item, the latest group of fragments that matched it."""
    path: Int64s
    """The words of the item that one walk matched."""


def find_items(items: Items, seeds: Seeds, records: TokenHashes) -> Records:
    """Returns a FOUND row for each place where a record holds enough of an item.

    Spans count the tokens of the record. One record and item may have several rows: see `best_of`.
    """
    positions, first, counts = _look_up_seeds(seeds, records)
    record_numbers = records.bounds.searchsorted(positions, "right") - 1
    bounds = record_numbers.searchsorted(np.arange(len(records.bounds)))
    longest = int(np.diff(items.bounds).max(initial=0))
    scratch = _Scratch(np.empty(longest, np.int64), np.empty(longest, np.int64))
    parts = [np.empty(0, FOUND)]
    # Whole records at a time, with a bounded number of hits. Each position expands to a hit for
    # every seed that has its hash.
    for some in partition(
        np.bincount(record_numbers, counts, len(bounds) - 1).astype(int), _HITS_AT_ONCE
    ):
        rows = slice(bounds[some.start], bounds[some.stop])
        entries = concatenated_ranges(first[rows], counts[rows])
        order = np.argsort(seeds.items[entries], kind="stable")
        entries, columns = entries[order], (record_numbers[rows], positions[rows])
        hits = Hits(
            seeds.items[entries],
            seeds.places[entries],
            *(column.repeat(counts[rows])[order] for column in columns),
        )
        found = np.zeros(len(entries), FOUND)
        scratch.marks[:] = -1
        parts.append(found[: _extend_hits(items, records, hits, scratch, found)].copy())
    return concatenated(parts)


def best_of(found: Records) -> Records:
    """Returns the best row for each record and item, sorted by those.

    A match by words beats one by meaning. Then the larger share wins, and then the earlier start.
    """
    keys = found["start"], -found["share"], found["by_meaning"], found["item"], found["record"]
    found = found[np.lexsort(keys)]
    best: Records = found[np.diff([found["record"], found["item"]], prepend=-1).any(axis=0)]
    return best


def _look_up_seeds(seeds: Seeds, records: TokenHashes) -> tuple[Int64s, Int64s, Int64s]:
    """Returns the positions in `records` at which a seed occurs, ascending.

    With each come the first row of `seeds` that has its hash, and the number of such rows.
    """
    found = [np.empty((3, 0), np.int64)]
    for length in seeds.lengths.tolist():
        hashes = hash_runs(records.hashes, length)
        likely = np.empty(len(hashes), np.int64)
        likely = likely[: _pass_filter(hashes, seeds.filter, likely)]
        first, stop = (seeds.hashes.searchsorted(hashes[likely], s) for s in ("left", "right"))
        found.append(np.array([likely, first, stop - first])[:, first < stop])
    positions, first, counts = np.concatenate(found, axis=1)
    order = np.argsort(positions, kind="stable")
    return positions[order], first[order], counts[order]


@kernel
def _pass_filter(hashes: UInt64s, filter: Flags, positions: Int64s) -> int:
    """Lists in `positions` the hashes that pass the filter, and returns how many.

    To avoid a branch, every position is written, and the count moves on only for those that pass.
    """
    mask, count = np.uint64(len(filter) - 1), 0
    for position in range(len(hashes)):
        positions[count] = position
        count += filter[hashes[position] & mask]
    return count


@inner_kernel
def _agree(item: UInt64s, i: int, text: UInt64s, j: int) -> bool:
    return 0 <= i < len(item) and 0 <= j < len(text) and item[i] == text[j]


@kernel
def _walk(
    item: UInt64s, i: int, text: UInt64s, j: int, step: int, path: Int64s, count: int
) -> tuple[int, int]:
    """Extends the match of `item[i]` and `text[j]` in the direction `step`, which is 1 or -1.

    Each move takes the nearest pair of equal words, trying 0 skipped words, then 1, and so on. From
    `a`, item `a b c d` and text `a x c d` match c after one skip on each side, and then d. It ends
    when no pair is in reach, and tries at most 25 pairs for each move.

    The item's matched places are added to `path`, which holds `count`. Returns its new length, and
    the last matched place in `text`.
    """
    skipped = 0
    while skipped <= 2 * LONGEST_SKIP:
        for in_item in range(max(skipped - LONGEST_SKIP, 0), min(skipped, LONGEST_SKIP) + 1):
            a, b = i + step * (1 + in_item), j + step * (1 + skipped - in_item)
            is_near = max(in_item, skipped - in_item) <= LOOSE_SKIP
            is_sure = skipped == 0 or _agree(item, a + step, text, b + step)
            if _agree(item, a, text, b) and (is_sure or is_near):
                i, j, path[count], skipped = a, b, a, -1
                count += 1
                break
        skipped += 1
    return count, j


@kernel
def _extend_hits(
    items: Items, records: TokenHashes, hits: Hits, scratch: _Scratch, found: Records
) -> int:
    """Extends hits into fragments, and writes to `found` each group that holds enough of an item.

    Returns the number of rows written. A group is the fragments of one item in one record, until a
    gap longer than both the item and LEAST_GAP. Each word of the item counts once in a group. An
    item with context needs all its specific words.

    A hit inside the latest fragment is skipped, so a verbatim copy costs one walk and not one for
    each of its shingles.
    """
    marks, path = scratch
    count = hit = 0
    while hit < len(hits.items):
        number, record, group = hits.items[hit], hits.records[hit], hit
        first, origin = items.bounds[number], records.bounds[record]
        item = items.words[first : items.bounds[number + 1]]
        text = records.hashes[origin : records.bounds[record + 1]]
        shortest = min(SHORTEST_FRAGMENT, items.needed[number])
        specific = context = start = end = walked = 0
        while hit < len(hits.items) and hits.items[hit] == number and hits.records[hit] == record:
            i, j = hits.places[hit] - first, hits.positions[hit] - origin
            if end and j - end > max(len(item), LEAST_GAP):
                break
            hit += 1
            if j < walked:
                continue
            path[0] = i
            length, left = _walk(item, i, text, j, -1, path, 1)
            length, right = _walk(item, i, text, j, 1, path, length)
            if length < shortest:
                continue
            walked, before = right + 1 - items.shingles[number], specific + context
            for place in path[:length]:
                specific += marks[place] != group and items.roles[first + place] == SPECIFIC
                context += marks[place] != group and items.roles[first + place] == CONTEXT
                marks[place] = group
            if specific + context > before:
                # One fragment that holds all so far makes the earlier ones needless.
                is_alone = not end or length >= len(item)
                start, end = left if is_alone else min(start, left), max(end, right + 1)
        is_whole = specific == items.specific[number] or not items.context[number]
        if is_whole and specific + context >= items.needed[number]:
            row = found[count]
            row["record"], row["item"], row["start"], row["end"] = record, number, start, end
            row["share"] = (specific + context) / (items.specific[number] + items.context[number])
            count += 1
    return count
