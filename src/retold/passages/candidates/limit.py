"""The one limit on copies. It bounds the rows of a much-copied passage, and no document's answer.

Imperfect reprints share their slips too, and those rare shingles would link all to all. So where
both sides of a seed lie in much-copied text, the seed is *contested*. The contested seeds of one
pair in one such region are a *link*. A link is kept if it is

- among the closest at most of its places: first by rare shingles, then by long ones;
- the first link of side b's copy, which may have no other; or
- a match for words of side a that no kept link has.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, Integers, Records, bounds_of
from retold.model.spans import Spans, covered_often, union
from retold.passages.candidates.pairing import NONE, REPRESENTATIVES
from retold.passages.layout import Table
from retold.passages.rules import Preset, Search
from retold.runtime.kernel import inner_kernel, kernel

_CLOSEST = 2
"""So many links of a place are chosen by rare shingles. The rest go to representatives."""
_LOOSENESS = 4


class _Links(NamedTuple):
    """Link n has the runs from `bounds[n]` to `bounds[n + 1]`. Places are of side a."""

    bounds: Int64s
    places: Int64s
    lengths: Int64s
    start: Int64s
    end: Int64s
    """The range that its passage is likely to have."""
    kept: Flags


class _Reach(NamedTuple):
    gap: int
    """The widest inside a chain of runs."""
    shingle: int
    streak: int
    """So many seeds in a row are a passage by themselves, and more than one slip would give."""

    @staticmethod
    def of(preset: Preset) -> "_Reach":
        shortest, longest = preset.seeding.shortest, preset.seeding.longest
        return _Reach(2 * preset.joining.a_gap, longest, longest + shortest - 1)


def much_copied(runs: Int64s, lengths: Int64s, table: Table, preset: Preset) -> Int64s:
    """Rows of a start and an end: where crowded shingles go along one of their representatives.

    A row of `runs` has the positions of a run and of its representatives. Stock phrases are crowded
    too, but each has representatives of its own.
    """
    a, b = runs[:, 0].repeat(runs.shape[1] - 1), runs[:, 1:].ravel()
    rows = np.flatnonzero((b != NONE) & (a != b))
    a_stretch, b_stretch = table.locate(a[rows])[0], table.locate(b[rows])[0]
    order = np.sort(b_stretch << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    rows, pair, reach = rows[order], (b_stretch << 32 | a_stretch)[order], _Reach.of(preset)
    firsts, starts, ends = _chains(
        pair, a[rows], b[rows], lengths[rows // (runs.shape[1] - 1)], reach
    )
    return _widened(Spans(a_stretch[order[firsts]], starts, ends), table, reach)


def within_limit(
    runs: Records, table: Table, regions_of: Callable[[Int64s], Int64s], search: Search
) -> Flags:
    """Which runs to follow. They come by pair and along side a.

    `regions_of` gives what is `much_copied` in the blocks of some stretches.
    """
    reach, pair = _Reach.of(search.preset), runs["b"].astype(np.int64) << 32 | runs["a"]
    a, b = (table.positions(runs[side], runs[f"{side}_place"]) for side in "ab")
    a_room = _region_at(a, regions_of(runs["a"]))
    b_room = np.zeros_like(a_room)
    rows = np.flatnonzero(a_room[:, 1])
    b_room[rows] = _region_at(b[rows], regions_of(runs["b"][rows]))
    is_needed = (runs["first_links"] > 0) & runs["is_crowded"]
    if not search.layout.across:
        # Copies may be too many, and yet so faulty that no one shingle is crowded.
        deep = _region_at(a, _often_matched(runs, pair, a, b, table, search))
        rows = np.flatnonzero((deep[:, 1] > 0) & (b_room[:, 1] == 0))
        a_room[rows], b_room[rows] = deep[rows], table.bounds[runs["b"][rows, None] + [0, 1]]
        is_needed[rows] |= _are_mostly_first_links(runs.take(rows), pair[rows])
    kept, rows = np.ones(len(runs), np.bool_), np.flatnonzero(b_room[:, 1])
    if not len(rows):
        return kept
    is_new = (np.diff(pair[rows], prepend=-1) != 0) | (np.diff(a_room[rows, 0], prepend=-1) != 0)
    bounds = np.append(np.flatnonzero(is_new), len(rows))
    firsts, lasts = rows[bounds[:-1]], rows[bounds[1:] - 1]
    starts = np.maximum(a_room[firsts, 0], a[firsts] - b[firsts] + b_room[firsts, 0])
    ends = np.minimum(a_room[lasts, 1], a[lasts] - b[lasts] + b_room[lasts, 1])
    lengths = runs["length"][rows].astype(np.int64)
    # A run that starts in a region may go on far beyond it.
    furthest = np.maximum.reduceat(np.maximum(a[rows] + lengths, a_room[rows, 1]), bounds[:-1])
    region, shift = _apart(a_room[firsts, 0], furthest, reach)
    places = a[rows] + shift.repeat(np.diff(bounds))
    links = _Links(
        bounds, places, lengths, starts + shift, ends + shift, np.zeros(len(firsts), np.bool_)
    )
    ranks = table.stretches["rank"][runs["b"][firsts]]
    _choose_closest(links, runs.take(rows), region, ranks, search)
    links.kept[np.logical_or.reduceat(is_needed[rows], bounds[:-1])] = True
    order = np.lexsort((ranks, -np.add.reduceat(lengths, bounds[:-1]), ~links.kept))
    marks = np.zeros(
        (2, max(links.end.max(), (places + lengths).max()) + 2 * reach.shingle), np.bool_
    )
    _keep_new_words(links, order, reach, marks[0], marks[1])
    kept[rows] = links.kept.repeat(np.diff(links.bounds))
    return kept


def _apart(region_starts: Int64s, ends: Int64s, reach: _Reach) -> tuple[Int64s, Int64s]:
    """For each row, its region's number; and a shift that gives that region places of its own.

    Each starts a cell and has a margin, so nothing depends on what else a task holds.
    """
    starts, region = np.unique(region_starts, return_inverse=True)
    sizes = np.zeros(len(starts), np.int64)
    np.maximum.at(sizes, region, ends - region_starts + reach.gap)
    origins = bounds_of(sizes // reach.shingle + 5)[:-1] * reach.shingle
    return region, (origins - starts)[region]


def _choose_closest(
    links: _Links, runs: Records, region: Int64s, ranks: Int64s, search: Search
) -> None:
    closeness, cell = runs["closeness"], search.preset.seeding.longest
    depth = np.zeros(links.end.max() // cell + 1, np.int64)
    for is_crowded in (False, True):
        scores = np.add.reduceat(closeness * (runs["is_crowded"] == is_crowded), links.bounds[:-1])
        order = np.lexsort((ranks, -scores, region))
        order = order[scores[order] > 0]
        limits = np.full(len(order), REPRESENTATIVES if is_crowded else _CLOSEST)
        if not is_crowded:
            # Those as close as the closest are equal copies among the many, and all are linked.
            best = order[region[order].searchsorted(region[order])]
            limits[scores[order] == scores[best]] = search.max_copies - 1
        _keep_while_room(links, order, limits, cell, depth)


def _chains(
    pair: Int64s, a: Int64s, b: Int64s, lengths: Integers, reach: _Reach, looseness: int = 1
) -> tuple[Int64s, Int64s, Int64s]:
    """Of the chains of runs along a diagonal that are more than one phrase: the first run, and the
    start and end on side a. With more `looseness`, gaps are wider and the diagonal is narrower."""
    is_new, ends = np.ones(len(pair), np.bool_), a + lengths
    is_new[1:] = (pair[1:] != pair[:-1]) | (a[1:] - ends[:-1] > reach.gap * looseness)
    is_new[1:] |= np.abs(np.diff(a - b)) > reach.gap // looseness
    firsts = np.flatnonzero(is_new)
    ends = np.maximum.reduceat(ends, firsts)
    is_long = ends - a[firsts] > reach.shingle
    return firsts[is_long], a[firsts[is_long]], ends[is_long]


def _often_matched(
    runs: Records, pair: Int64s, a: Int64s, b: Int64s, table: Table, search: Search
) -> Int64s:
    """As `much_copied`, where side a has chains with `max_copies` others or more."""
    reach = _Reach.of(search.preset)
    firsts, starts, ends = _chains(pair, a, b, runs["length"], reach, _LOOSENESS)
    stretch = runs["a"][firsts].astype(np.int64)
    chains = Spans(stretch, starts - table.bounds[stretch], ends - table.bounds[stretch])
    stretch, starts, ends = covered_often(chains, search.max_copies)
    origins = table.bounds[stretch]
    return _widened(Spans(stretch, origins + starts, origins + ends), table, reach)


def _widened(positions: Spans, table: Table, reach: _Reach) -> Int64s:
    """Spans of positions by stretch, as regions that reach a little further."""
    stretch, starts, ends = positions
    origins, sizes = table.bounds[stretch], table.bounds[stretch + 1] - table.bounds[stretch]
    starts, ends = starts - origins - reach.gap // 2, ends - origins + reach.gap // 2
    spans = union(stretch, np.maximum(starts, 0), np.minimum(ends, sizes))
    return np.column_stack([spans.start, spans.end]) + table.bounds[spans.group, None]


def _region_at(positions: Int64s, regions: Int64s) -> Int64s:
    """For each position, the row of the ascending `regions` that holds it; or zeros."""
    regions = np.concatenate([np.zeros((1, 2), np.int64), regions])
    found = regions[:, 0].searchsorted(positions, "right") - 1
    rows: Int64s = regions.take(found * (positions < regions[found, 1]), axis=0)
    return rows


def _are_mostly_first_links(runs: Records, pair: Int64s) -> Flags:
    """For each run, whether most of its pair's seeds are."""
    bounds = np.append(np.flatnonzero(np.diff(pair, prepend=-1)), len(pair))
    most: Flags = np.diff(bounds_of(2 * runs["first_links"] - runs["length"])[bounds]) > 0
    return most.repeat(np.diff(bounds))


@kernel
def _keep_while_room(
    links: _Links, order: Int64s, limits: Int64s, cell: int, depth: Int64s
) -> None:
    """`depth` counts the kept links over each `cell` of places."""
    for n in range(len(order)):
        link, free = order[n], 0
        cells = depth[links.start[link] // cell : (links.end[link] - 1) // cell + 1]
        for count in cells:
            free += count < limits[n]
        if 2 * free > len(cells) and not links.kept[link]:
            links.kept[link] = True
            for place in range(len(cells)):
                cells[place] += 1


@kernel
def _keep_new_words(
    links: _Links, order: Int64s, reach: _Reach, is_seeded: Flags, is_near: Flags
) -> None:
    """The flags are by place: a kept link has a seed there, or its chain reaches there."""
    for link in order:
        runs = range(links.bounds[link], links.bounds[link + 1])
        for run in runs:
            if not links.kept[link]:
                seeds = slice(links.places[run], links.places[run] + links.lengths[run])
                links.kept[link] = _has_new_words(is_seeded[seeds], is_near[seeds], reach.streak)
        if not links.kept[link]:
            continue
        reached = -reach.gap - 1
        for run in runs:
            start, end = links.places[run], links.places[run] + links.lengths[run]
            is_seeded[start:end] = True
            start = reached if start - reached <= reach.gap else start - 2 * reach.shingle
            reached = max(reached, end + 2 * reach.shingle)
            is_near[max(start, 0) : reached] = True


@inner_kernel
def _has_new_words(is_seeded: Flags, is_near: Flags, enough: int) -> bool:
    streak = 0
    for place in range(len(is_seeded)):
        streak = 0 if is_seeded[place] else streak + 1
        if streak >= enough or not is_near[place]:
            return True
    return False
