"""Limits how many pairs a much-copied passage gives, without losing any document's matched words.

A passage in n documents would give n²/2 pairs. Treating frequent shingles apart is not enough:
imperfect reprints share their errors too, and those rare shingles would still link all to all.

So the much-copied *regions* of the stretches are found first. A seed is *contested* if both its
sides lie in such regions. The contested seeds of one pair of stretches in one region form a *link*,
which is kept or dropped as a whole. A link is kept if it is

- among the closest at most of its places, judged first by rare shingles and then by long ones;
- the first link of side b's copy, which may have no other; or
- a match for words of side a that no kept link has.

`max_copies` counts only the pairs that `against` and `series` allow. Under the preset `pair`, and
for repeats inside a document, only the representatives are linked.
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
"""How many links at each place are chosen by rare shingles. The rest go to representatives."""
_LOOSENESS = 4
"""The `looseness` of `_chains` for copies with many errors."""


class _Links(NamedTuple):
    """Link n has the runs from `bounds[n]` to `bounds[n + 1]`.

    All places are on side a, shifted as by `_separate_regions`.
    """

    bounds: Int64s
    places: Int64s
    lengths: Int64s
    """For each run, this is the number of its seeds, and `places` has where it starts."""
    start: Int64s
    end: Int64s
    """For each link, `start` to `end` is the range that its passage is likely to have."""
    kept: Flags


class _Distances(NamedTuple):
    """The distances that this module works with, in symbols. They follow from the preset."""

    gap: int
    """The widest gap inside a chain of runs."""
    shingle: int
    """The length of the longest ordinary shingle."""
    streak: int
    """This many seeds in a row are a passage by themselves, and more than one error would give."""

    @staticmethod
    def of(preset: Preset) -> "_Distances":
        shortest, longest = preset.seeding.shortest, preset.seeding.longest
        return _Distances(2 * preset.joining.a_gap, longest, longest + shortest - 1)


def much_copied(runs: Int64s, lengths: Int64s, table: Table, preset: Preset) -> Int64s:
    """The much-copied regions, as rows of a start and an end position.

    A region is where a chain of frequent shingles follows one of their representatives. Stock
    phrases are frequent too, but form no chain, since each has different representatives. A row of
    `runs` has the position of a run, and then those of its representatives.
    """
    # One row for each run and each of its representatives.
    a, b = runs[:, 0].repeat(runs.shape[1] - 1), runs[:, 1:].ravel()
    rows = np.flatnonzero((b != NONE) & (a != b))
    a_stretch, b_stretch = table.locate(a[rows])[0], table.locate(b[rows])[0]
    # A stable argsort by side b's stretch, done as a plain sort with the index in the low bits.
    order = np.sort(b_stretch << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    rows, pair, distances = rows[order], (b_stretch << 32 | a_stretch)[order], _Distances.of(preset)
    firsts, starts, ends = _chains(
        pair, a[rows], b[rows], lengths[rows // (runs.shape[1] - 1)], distances
    )
    return _widened(Spans(a_stretch[order[firsts]], starts, ends), table, distances)


def within_limit(
    runs: Records, table: Table, regions_of: Callable[[Int64s], Int64s], search: Search
) -> Flags:
    """For each run, whether to extend it. `runs` are sorted by pair, and then along side a.

    `regions_of` returns the `much_copied` regions in the blocks of some stretches.
    """
    distances, pair = _Distances.of(search.preset), runs["b"].astype(np.int64) << 32 | runs["a"]
    a, b = (table.positions(runs[side], runs[f"{side}_place"]) for side in "ab")
    # The region around each side of each run. A run is contested if `b_region` is set, since that
    # is looked up only where side a has one.
    a_region = _region_at(a, regions_of(runs["a"]))
    b_region = np.zeros_like(a_region)
    rows = np.flatnonzero(a_region[:, 1])
    b_region[rows] = _region_at(b[rows], regions_of(runs["b"][rows]))
    is_needed = (runs["first_links"] > 0) & runs["is_frequent"]
    if not search.layout.across:
        # There may be too many copies, and yet with so many errors that no one shingle is frequent.
        # Such runs are contested too, with the whole stretch as side b's region.
        often_matched = _region_at(a, _often_matched(runs, pair, a, b, table, search))
        rows = np.flatnonzero((often_matched[:, 1] > 0) & (b_region[:, 1] == 0))
        a_region[rows], b_region[rows] = (
            often_matched[rows],
            table.bounds[runs["b"][rows, None] + [0, 1]],
        )
        is_needed[rows] |= _are_mostly_first_links(runs.take(rows), pair[rows])
    kept, rows = np.ones(len(runs), np.bool_), np.flatnonzero(b_region[:, 1])
    if not len(rows):
        return kept
    # A new link starts where the pair or side a's region changes.
    is_new = (np.diff(pair[rows], prepend=-1) != 0) | (np.diff(a_region[rows, 0], prepend=-1) != 0)
    bounds = np.append(np.flatnonzero(is_new), len(rows))
    firsts, lasts = rows[bounds[:-1]], rows[bounds[1:] - 1]
    # Its passage is likely to span what the two regions share, once side b's is moved along the
    # diagonal onto side a.
    starts = np.maximum(a_region[firsts, 0], a[firsts] - b[firsts] + b_region[firsts, 0])
    ends = np.minimum(a_region[lasts, 1], a[lasts] - b[lasts] + b_region[lasts, 1])
    lengths = runs["length"][rows].astype(np.int64)
    # A run that starts in a region may go on far beyond it.
    furthest = np.maximum.reduceat(np.maximum(a[rows] + lengths, a_region[rows, 1]), bounds[:-1])
    region, shift = _separate_regions(a_region[firsts, 0], furthest, distances)
    places = a[rows] + shift.repeat(np.diff(bounds))
    links = _Links(
        bounds, places, lengths, starts + shift, ends + shift, np.zeros(len(firsts), np.bool_)
    )
    ranks = table.stretches["rank"][runs["b"][firsts]]
    _choose_closest(links, runs.take(rows), region, ranks, search)
    links.kept[np.logical_or.reduceat(is_needed[rows], bounds[:-1])] = True
    # Links that are kept already come first, and then those with the most seeds.
    order = np.lexsort((ranks, -np.add.reduceat(lengths, bounds[:-1]), ~links.kept))
    coverage = np.zeros(
        (2, max(links.end.max(), (places + lengths).max()) + 2 * distances.shingle), np.bool_
    )
    _keep_new_words(links, order, distances, coverage[0], coverage[1])
    kept[rows] = links.kept.repeat(np.diff(links.bounds))
    return kept


def _separate_regions(
    region_starts: Int64s, ends: Int64s, distances: _Distances
) -> tuple[Int64s, Int64s]:
    """Packs the regions into one short range of places, so that small arrays can cover them.

    Returns, for each row, its region's number and the shift to add to its positions. Each region
    starts a cell and has a margin after it, so nothing depends on what else a task holds.
    """
    starts, region = np.unique(region_starts, return_inverse=True)
    sizes = np.zeros(len(starts), np.int64)
    np.maximum.at(sizes, region, ends - region_starts + distances.gap)
    origins = bounds_of(sizes // distances.shingle + 5)[:-1] * distances.shingle
    return region, (origins - starts)[region]


def _choose_closest(
    links: _Links, runs: Records, region: Int64s, ranks: Int64s, search: Search
) -> None:
    """Sets `links.kept` for the closest links at each place.

    The first pass ranks links by the closeness of their rare shingles, and the second by that of
    their frequent ones. Ties go to the lower rank on side b.
    """
    closeness, cell = runs["closeness"], search.preset.seeding.longest
    depth = np.zeros(links.end.max() // cell + 1, np.int64)
    for is_frequent in (False, True):
        scores = np.add.reduceat(
            closeness * (runs["is_frequent"] == is_frequent), links.bounds[:-1]
        )
        order = np.lexsort((ranks, -scores, region))
        order = order[scores[order] > 0]
        limits = np.full(len(order), REPRESENTATIVES if is_frequent else _CLOSEST)
        if not is_frequent:
            # Links that tie with their region's best are identical copies among the many variants,
            # and up to `max_copies` of those are all linked.
            best = order[region[order].searchsorted(region[order])]
            limits[scores[order] == scores[best]] = search.max_copies - 1
        _keep_up_to_depth(links, order, limits, cell, depth)


def _chains(
    pair: Int64s, a: Int64s, b: Int64s, lengths: Integers, distances: _Distances, looseness: int = 1
) -> tuple[Int64s, Int64s, Int64s]:
    """Groups runs into chains along a diagonal, and keeps the chains longer than one shingle.

    Returns each chain's first run, and its start and end on side a. More `looseness` allows wider
    gaps, but less drift from the diagonal.
    """
    is_new, ends = np.ones(len(pair), np.bool_), a + lengths
    is_new[1:] = (pair[1:] != pair[:-1]) | (a[1:] - ends[:-1] > distances.gap * looseness)
    is_new[1:] |= np.abs(np.diff(a - b)) > distances.gap // looseness
    firsts = np.flatnonzero(is_new)
    ends = np.maximum.reduceat(ends, firsts)
    is_long = ends - a[firsts] > distances.shingle
    return firsts[is_long], a[firsts[is_long]], ends[is_long]


def _often_matched(
    runs: Records, pair: Int64s, a: Int64s, b: Int64s, table: Table, search: Search
) -> Int64s:
    """Regions like those of `much_copied`, where side a lies in `max_copies` chains or more."""
    distances = _Distances.of(search.preset)
    firsts, starts, ends = _chains(pair, a, b, runs["length"], distances, _LOOSENESS)
    stretch = runs["a"][firsts].astype(np.int64)
    chains = Spans(stretch, starts - table.bounds[stretch], ends - table.bounds[stretch])
    stretch, starts, ends = covered_often(chains, search.max_copies)
    origins = table.bounds[stretch]
    return _widened(Spans(stretch, origins + starts, origins + ends), table, distances)


def _widened(positions: Spans, table: Table, distances: _Distances) -> Int64s:
    """Turns spans of positions into regions: widened by half a gap inside the stretch, and
    merged."""
    stretch, starts, ends = positions
    origins, sizes = table.bounds[stretch], table.bounds[stretch + 1] - table.bounds[stretch]
    starts, ends = starts - origins - distances.gap // 2, ends - origins + distances.gap // 2
    spans = union(stretch, np.maximum(starts, 0), np.minimum(ends, sizes))
    return np.column_stack([spans.start, spans.end]) + table.bounds[spans.group, None]


def _region_at(positions: Int64s, regions: Int64s) -> Int64s:
    """For each position, the row of the ascending `regions` that holds it, or a row of zeros."""
    regions = np.concatenate([np.zeros((1, 2), np.int64), regions])
    found = regions[:, 0].searchsorted(positions, "right") - 1
    rows: Int64s = regions.take(found * (positions < regions[found, 1]), axis=0)
    return rows


def _are_mostly_first_links(runs: Records, pair: Int64s) -> Flags:
    """For each run, whether more than half of its pair's seeds are first links."""
    bounds = np.append(np.flatnonzero(np.diff(pair, prepend=-1)), len(pair))
    # Differences of the running total give the sum of `2 * first_links - length` for each pair.
    most: Flags = np.diff(bounds_of(2 * runs["first_links"] - runs["length"])[bounds]) > 0
    return most.repeat(np.diff(bounds))


@kernel
def _keep_up_to_depth(
    links: _Links, order: Int64s, limits: Int64s, cell: int, depth: Int64s
) -> None:
    """Goes through the links in `order`, and keeps each that is mostly over places with few links.

    Places are grouped into cells of `cell` places, and `depth` counts the kept links over each.
    Link `order[n]` is kept if more than half of its cells have a depth under `limits[n]`. With a
    limit of 2, the first two of five links over the same range are kept. The time is linear in the
    cells that the links span.
    """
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
    links: _Links, order: Int64s, distances: _Distances, is_seeded: Flags, is_near: Flags
) -> None:
    """Goes through the links in `order`, and keeps each that matches words which no kept link does.

    Each kept link marks the places of its seeds in `is_seeded`. In `is_near` it marks those that
    extension is likely to reach: the narrow gaps between its runs, and two shingles to each side.
    `_has_new_words` tests later links against these marks. The time is linear in the places marked.
    """
    for link in order:
        runs = range(links.bounds[link], links.bounds[link + 1])
        for run in runs:
            if not links.kept[link]:
                seeds = slice(links.places[run], links.places[run] + links.lengths[run])
                links.kept[link] = _has_new_words(
                    is_seeded[seeds], is_near[seeds], distances.streak
                )
        if not links.kept[link]:
            continue
        reached = -distances.gap - 1
        for run in runs:
            start, end = links.places[run], links.places[run] + links.lengths[run]
            is_seeded[start:end] = True
            start = reached if start - reached <= distances.gap else start - 2 * distances.shingle
            reached = max(reached, end + 2 * distances.shingle)
            is_near[max(start, 0) : reached] = True


@inner_kernel
def _has_new_words(is_seeded: Flags, is_near: Flags, enough: int) -> bool:
    """Whether a run has a seed far from all kept links, or `enough` in a row that they lack."""
    streak = 0
    for place in range(len(is_seeded)):
        streak = 0 if is_seeded[place] else streak + 1
        if streak >= enough or not is_near[place]:
            return True
    return False
