"""Finds items in records by their words.

From each shingle that both have, a walk goes left and right, and steps over small changes. What
one walk matches is a fragment. An item's fragments that stand near each other add up, in any
order, so that shuffled sentences or answers still count. The cost is linear in the seeds.
"""

from typing import NamedTuple

import numpy as np

from retold.leaks.items import Items, Seeds
from retold.leaks.templates import CONTEXT, OWN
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
LONGEST_SKIP, LOOSE_SKIP = 4, 2
"""On each side. After more than a loose skip, two words in a row must match."""
SHORTEST_FRAGMENT, LEAST_GAP = 6, 50
_HITS_AT_ONCE = 1_000_000


class Hits(NamedTuple):
    """By item, and then by position in the records' words."""

    items: Int32s
    places: Int32s
    records: Int64s
    positions: Int64s


class _Scratch(NamedTuple):
    marks: Int64s
    """By word of an item, the latest group of fragments that matched it."""
    path: Int64s
    """The words of the item that one walk matched."""


def find_items(items: Items, seeds: Seeds, records: TokenHashes) -> Records:
    """For each record and item, the place that holds the most of it, in tokens."""
    positions, first, counts = _looked_up(seeds, records)
    owners = records.bounds.searchsorted(positions, "right") - 1
    bounds = owners.searchsorted(np.arange(len(records.bounds)))
    longest = int(np.diff(items.bounds).max(initial=0))
    scratch = _Scratch(np.empty(longest, np.int64), np.empty(longest, np.int64))
    parts = [np.empty(0, FOUND)]
    for some in partition(np.bincount(owners, counts, len(bounds) - 1).astype(int), _HITS_AT_ONCE):
        own = slice(bounds[some.start], bounds[some.stop])
        entries = concatenated_ranges(first[own], counts[own])
        order = np.argsort(seeds.items[entries], kind="stable")
        entries, columns = entries[order], (owners[own], positions[own])
        hits = Hits(
            seeds.items[entries],
            seeds.places[entries],
            *(column.repeat(counts[own])[order] for column in columns),
        )
        found = np.zeros(len(entries), FOUND)
        scratch.marks[:] = -1
        parts.append(found[: _gather(items, records, hits, scratch, found)].copy())
    return concatenated(parts)


def best_of(found: Records) -> Records:
    """One for each record and item, in their order. Words come before meaning."""
    keys = found["start"], -found["share"], found["by_meaning"], found["item"], found["record"]
    found = found[np.lexsort(keys)]
    best: Records = found[np.diff([found["record"], found["item"]], prepend=-1).any(axis=0)]
    return best


def _looked_up(seeds: Seeds, records: TokenHashes) -> tuple[Int64s, Int64s, Int64s]:
    """The ascending positions of shingles that are seeds, each with its range of those."""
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
    """From a match on. Returns the new length of `path`, and the last place in `text`."""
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
def _gather(
    items: Items, records: TokenHashes, hits: Hits, scratch: _Scratch, found: Records
) -> int:
    marks, path = scratch
    count = hit = 0
    while hit < len(hits.items):
        number, record, group = hits.items[hit], hits.records[hit], hit
        first, origin = items.bounds[number], records.bounds[record]
        item = items.words[first : items.bounds[number + 1]]
        text = records.hashes[origin : records.bounds[record + 1]]
        shortest = min(SHORTEST_FRAGMENT, items.needed[number])
        own = context = start = end = walked = 0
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
            walked, before = right + 1 - items.shingles[number], own + context
            for place in path[:length]:
                own += marks[place] != group and items.roles[first + place] == OWN
                context += marks[place] != group and items.roles[first + place] == CONTEXT
                marks[place] = group
            if own + context > before:
                # One fragment that holds all so far makes the earlier ones needless.
                is_alone = not end or length >= len(item)
                start, end = left if is_alone else min(start, left), max(end, right + 1)
        is_whole = own == items.own[number] or not items.context[number]
        if is_whole and own + context >= items.needed[number]:
            row = found[count]
            row["record"], row["item"], row["start"], row["end"] = record, number, start, end
            row["share"] = (own + context) / (items.own[number] + items.context[number])
            count += 1
    return count
