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

from retold.model.arrays import Flags, Int64s, Records, bounds_of
from retold.model.spans import Spans, covered_often, union
from retold.passages.candidates.pairing import NONE, REPRESENTATIVES
from retold.passages.layout import Table
from retold.passages.rules import Preset, Search
from retold.runtime.kernel import inner_kernel, kernel

_CLOSEST = 2
"""So many links of a place are chosen by rare shingles. The rest go to representatives."""


class _Links(NamedTuple):
    """Link n has the seeds from `bounds[n]` to `bounds[n + 1]`. Places are of side a."""

    bounds: Int64s
    places: Int64s
    start: Int64s
    end: Int64s
    """The range that its passage is likely to have."""
    kept: Flags


class _Reach(NamedTuple):
    gap: int
    """The widest inside a run of seeds."""
    shingle: int
    streak: int
    """So many seeds in a row are a passage by themselves, and more than one slip would give."""

    @staticmethod
    def of(preset: Preset) -> "_Reach":
        shortest, longest = preset.seeding.shortest, preset.seeding.longest
        return _Reach(2 * preset.joining.a_gap, longest, longest + shortest - 1)


def much_copied(positions: Int64s, chosen: Int64s, table: Table, preset: Preset) -> Int64s:
    """Rows of a start and an end: where crowded shingles run along one of their representatives.

    Stock phrases are crowded too, but each has representatives of its own.
    """
    a, b = positions.repeat(chosen.shape[1]), chosen.ravel()
    a, b = a[is_other := (b != NONE) & (a != b)], b[is_other]
    a_stretch, b_stretch = (table.bounds.searchsorted(side, "right") - 1 for side in (a, b))
    order = np.sort(b_stretch << 32 | np.arange(len(b))) & 0xFFFFFFFF
    pair = (b_stretch << 32 | a_stretch)[order]
    firsts, lasts = _long_runs(pair, a[order], b[order], reach := _Reach.of(preset))
    stretch = a_stretch[order[firsts]]
    starts = np.maximum(a[order[firsts]] - reach.gap // 2, table.bounds[stretch])
    ends = np.minimum(a[order[lasts]] + reach.gap // 2, table.bounds[stretch + 1])
    spans = union(stretch, starts - table.bounds[stretch], ends - table.bounds[stretch])
    return np.column_stack([spans.start, spans.end]) + table.bounds[spans.group, None]


def within_limit(
    seeds: Records, table: Table, regions_of: Callable[[Int64s], Int64s], search: Search
) -> Flags:
    """Which seeds to follow. They come by pair and along side a.

    `regions_of` gives what is `much_copied` in the blocks of some stretches.
    """
    reach, pair = _Reach.of(search.preset), seeds["b"].astype(np.int64) << 32 | seeds["a"]
    a, b = (table.positions(seeds[side], seeds[f"{side}_place"]) for side in "ab")
    a_room = _region_at(a, regions_of(seeds["a"][:1]))
    b_room = np.zeros_like(a_room)
    rows = np.flatnonzero(a_room[:, 1])
    b_room[rows] = _region_at(b[rows], regions_of(seeds["b"][rows]))
    is_needed = seeds["is_first_link"] & seeds["is_crowded"]
    if not search.layout.across:
        # Copies may be too many, and yet so faulty that no one shingle is crowded.
        deep = _region_at(a, _often_matched(seeds, pair, a, b, table, search))
        rows = np.flatnonzero((deep[:, 1] > 0) & (b_room[:, 1] == 0))
        a_room[rows], b_room[rows] = deep[rows], table.bounds[seeds["b"][rows, None] + [0, 1]]
        is_needed[rows] |= _mostly(seeds["is_first_link"][rows], pair[rows])
    kept, rows = np.ones(len(seeds), np.bool_), np.flatnonzero(b_room[:, 1])
    if not len(rows):
        return kept
    a, b, a_room, b_room = a[rows], b[rows], a_room[rows], b_room[rows]
    is_new = (np.diff(pair[rows], prepend=-1) != 0) | (np.diff(a_room[:, 0], prepend=-1) != 0)
    firsts = np.flatnonzero(is_new)
    lasts, origin = np.append(firsts[1:], len(rows)) - 1, a_room.min()
    links = _Links(
        np.append(firsts, len(rows)),
        a - origin,
        np.maximum(a_room[:, 0], a - b + b_room[:, 0])[firsts] - origin,
        np.minimum(a_room[:, 1], a - b + b_room[:, 1])[lasts] - origin,
        np.zeros(len(firsts), np.bool_),
    )
    ranks = table.stretches["rank"][seeds["b"][rows[firsts]]]
    _choose_closest(links, seeds[rows], a_room[firsts, 0], ranks, search)
    links.kept[np.logical_or.reduceat(is_needed[rows], firsts)] = True
    order = np.lexsort((ranks, -np.diff(links.bounds), ~links.kept))
    marks = np.zeros((2, links.end.max() + 2 * reach.shingle), np.bool_)
    _keep_new_words(links, order, reach, marks[0], marks[1])
    kept[rows] = links.kept.repeat(np.diff(links.bounds))
    return kept


def _choose_closest(
    links: _Links, seeds: Records, region: Int64s, ranks: Int64s, search: Search
) -> None:
    closeness, cell = seeds["closeness"].astype(np.int64), search.preset.seeding.longest
    depth = np.zeros(links.end.max() // cell + 1, np.int64)
    for is_crowded in (False, True):
        scores = np.add.reduceat(closeness * (seeds["is_crowded"] == is_crowded), links.bounds[:-1])
        order = np.lexsort((ranks, -scores, region))
        order = order[scores[order] > 0]
        limits = np.full(len(order), REPRESENTATIVES if is_crowded else _CLOSEST)
        if not is_crowded:
            # Those as close as the closest are equal copies among the many, and all are linked.
            best = order[region[order].searchsorted(region[order])]
            limits[scores[order] == scores[best]] = search.max_copies - 1
        _keep_while_room(links, order, limits, cell, depth)


def _long_runs(pair: Int64s, a: Int64s, b: Int64s, reach: _Reach) -> tuple[Int64s, Int64s]:
    """The first and last seeds of the runs along a diagonal that are more than one phrase."""
    is_new = np.ones(len(pair), np.bool_)
    is_new[1:] = (pair[1:] != pair[:-1]) | (np.diff(a) > reach.gap)
    is_new[1:] |= np.abs(np.diff(a - b)) > reach.gap
    firsts, lasts = np.flatnonzero(is_new), np.flatnonzero(np.roll(is_new, -1))
    is_long = a[lasts] - a[firsts] >= reach.shingle
    return firsts[is_long], lasts[is_long]


def _often_matched(
    seeds: Records, pair: Int64s, a: Int64s, b: Int64s, table: Table, search: Search
) -> Int64s:
    """As `much_copied`, where side a has long runs with `max_copies` others or more."""
    firsts, lasts = _long_runs(pair, a, b, reach := _Reach.of(search.preset))
    stretch, places = seeds["a"][firsts].astype(np.int64), seeds["a_place"]
    deep = covered_often(Spans(stretch, places[firsts], places[lasts] + 1), search.max_copies)
    stretches = table.stretches[deep.group]
    starts = np.maximum(deep.start - reach.gap // 2, stretches["start"])
    deep = union(deep.group, starts, np.minimum(deep.end + reach.gap // 2, stretches["end"]))
    return np.column_stack([table.positions(deep.group, ends) for ends in (deep.start, deep.end)])


def _region_at(positions: Int64s, regions: Int64s) -> Int64s:
    """For each position, the row of the ascending `regions` that holds it; or zeros."""
    regions = np.concatenate([np.zeros((1, 2), np.int64), regions])
    found = regions[:, 0].searchsorted(positions, "right") - 1
    rows: Int64s = regions.take(found * (positions < regions[found, 1]), axis=0)
    return rows


def _mostly(flags: Flags, pair: Int64s) -> Flags:
    """For each seed, whether most of its pair's have the flag."""
    bounds = np.append(np.flatnonzero(np.diff(pair, prepend=-1)), len(pair))
    most: Flags = 2 * np.diff(bounds_of(flags)[bounds]) > np.diff(bounds)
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
    """The flags are by place: a kept link has a seed there, or its run of seeds reaches there."""
    for link in order:
        places = links.places[links.bounds[link] : links.bounds[link + 1]]
        if links.kept[link] or _has_new_words(places, reach, is_seeded, is_near):
            links.kept[link], reached = True, -reach.gap - 1
            for place in places:
                start = reached if place - reached <= reach.gap else place - 2 * reach.shingle
                reached = place + 2 * reach.shingle
                is_seeded[place], is_near[max(start, 0) : reached] = True, True


@inner_kernel
def _has_new_words(places: Int64s, reach: _Reach, is_seeded: Flags, is_near: Flags) -> bool:
    streak, previous = 0, -1
    for place in places:
        if place != previous:
            streak = 0 if is_seeded[place] else 1 + streak * (place == previous + 1)
        if streak >= reach.streak or not is_near[place]:
            return True
        previous = place
    return False
