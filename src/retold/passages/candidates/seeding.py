"""Finds a scope's seeds, and sends each to the batch that holds its side a.

1. Every position's shingle is grouped with its copies, and those are paired.
2. A crowded shingle is tried again at full length, and so are samples of much longer ones. These
   tell the closest copies of a passage from the rest.
3. What is still crowded is paired through representatives.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, concatenated_ranges, partition
from retold.passages.candidates import pairing
from retold.passages.candidates.grouping import (
    LEVEL_BITS,
    Buckets,
    bucket_bits,
    grouped,
    groups_in,
    into_buckets,
)
from retold.passages.candidates.limit import much_copied
from retold.passages.candidates.pairing import CROWDED, NONE, Copies, Pairing
from retold.passages.candidates.runs import runs_of_copies
from retold.passages.candidates.shingles import (
    LEVEL_MASK,
    LEVELS,
    MOST_LENGTH,
    Source,
    Starts,
    hashed,
    shingle_starts,
)
from retold.passages.layout import Table
from retold.passages.rules import Search
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace

_BYTES_AN_ENTRY, _LEAST_ENTRIES = 130, 300_000
_BYTES_A_SEED = 64
_SWOLLEN = 4
"""A bucket this many times the usual size may hold a shingle that would swamp its task."""


@dataclass(frozen=True)
class Seeded:
    seeds: list[str]
    """Parts that have sent `seeds` to the batches."""
    crowds: list[str]
    """By block, if any shingle is crowded: parts that have sent `runs`, and say what is
    `much copied`."""
    capped: int
    """How many shingles were too frequent to be paired in full."""


@dataclass(frozen=True)
class _Round:
    search: Search
    bits: int
    room: int
    is_last: bool = False
    blocks: list[str] | None = None
    groupings: list[str] | None = None
    """The parts of this round's two stages, once they have run."""

    def pairing(self, table: Table) -> Pairing:
        return Pairing.of(table, self.search.layout.across, self.search.max_copies)


def find_seeds(job: Job, search: Search) -> Seeded:
    table = search.layout.table(job.work)
    sizes = np.diff(table.bounds) * (table.stretches["is_query"] | (search.hits is None))
    blocks, seeds = range(len(table.blocks) - 1), list[str]()
    current, stage = _Round(search, bucket_bits(int(sizes.sum())), job.room), _hash_all
    for is_last in (False, True):
        previous, current = current, _Round(search, current.bits, job.room, is_last)
        name = job.unique("long" if is_last else "short")
        tasks = [(f"{name}-entries-{block}", block) for block in blocks]
        hashing = job.run("Seeding", f"{name}-blocks", partial(stage, previous, current), tasks)
        entries = [entries for entries, _ in tasks]
        counts = reduce(np.add, (job.work[each]["bucket sizes"] for each in hashing))
        ranges = job.tasks(counts, _BYTES_AN_ENTRY, _LEAST_ENTRIES)
        named = [(f"{name}-seeds-{n}", buckets) for n, buckets in enumerate(ranges)]
        groupings = job.run("Seeding", f"{name}-copies", partial(_pair, current, entries), named)
        job.work.discard(entries)
        current, stage = replace(current, blocks=hashing, groupings=groupings), _hash_crowded
        parts = [job.work[each] for each in groupings]
        seeds += [each for part in parts for each in part.value("seeds", list[str])]
        if not any(part.length("crowded") for part in parts):
            return Seeded(seeds, [], 0)
    crowds = job.run("Seeding", "crowded", partial(_pair_crowded, current), blocks)
    return Seeded(seeds, crowds, sum(part.value("capped", int) for part in parts))


def _hash_all(
    previous: _Round, current: _Round, work: Workspace, task: tuple[str, int]
) -> Contents:
    search, table = current.search, current.search.layout.table(work)
    first, stop = table.blocks[task[1] : task[1] + 2]
    stretches = table.stretches[first:stop]
    located = search.layout.located(stretches)
    if search.hits and not stretches[0]["is_query"]:
        hits = work[search.hits]["hits"]
        documents, order = stretches["document"], np.argsort(stretches["document"])
        hits = hits[slice(*hits["document"].searchsorted([documents.min(), documents.max() + 1]))]
        stretch = first + order[documents.searchsorted(hits["document"], sorter=order)]
        keys = np.sort(table.positions(stretch, hits["place"]) << 8 | hits["length"])
        starts = Starts(((keys >> 8) - table.bounds[first]).astype(np.int32), keys.astype(np.uint8))
    else:
        symbols = located.end_to_end(search.layout.unit)
        surprise = search.rarity(work, located.member, symbols).surprise
        starts = shingle_starts(symbols, surprise, stretches, search.preset.seeding)
    lengthened = np.flatnonzero(starts.lengths > search.preset.seeding.longest)
    return {
        "lengthened places": starts.places[lengthened],
        "lengthened lengths": starts.lengths[lengthened],
        **_hash(current, work, table, task, starts, 1),
    }


def _hash_crowded(
    previous: _Round, current: _Round, work: Workspace, task: tuple[str, int]
) -> Contents:
    search, table, block = current.search, current.search.layout.table(work), task[1]
    hashing, crowded = _crowded_in(previous, work, block)
    copies = np.concatenate([crowded[:, 0], hashing["held back"][:, 0]])
    places = np.sort(copies >> LEVEL_BITS) - table.bounds[table.blocks[block]]
    lengths = np.full(len(places), search.preset.seeding.longest, np.uint8)
    longer = np.isin(hashing["lengthened places"], places)
    rows = places.searchsorted(hashing["lengthened places"][longer])
    lengths[rows] = hashing["lengthened lengths"][longer]
    levels = LEVELS if search.links_closest else 1
    return _hash(current, work, table, task, Starts(places.astype(np.int32), lengths), levels)


def _hash(
    current: _Round,
    work: Workspace,
    table: Table,
    task: tuple[str, int],
    starts: Starts,
    levels: int,
) -> Contents:
    """Writes the entries as a part of their own, which can be discarded early."""
    layout, rule = current.search.layout, current.search.preset.seeding
    first, stop = table.blocks[task[1] : task[1] + 2]
    stretches, bounds = table.stretches[first:stop], table.bounds[first : stop + 1]
    located, bounds = layout.located(stretches), bounds - bounds[0]
    read = located.starts, located.stops
    if len(starts.places) * MOST_LENGTH < bounds[-1] and levels == 1:
        stretch = bounds.searchsorted(starts.places, "right") - 1
        begins = located.starts[stretch] + starts.places - bounds[stretch]
        read = begins, np.minimum(begins + starts.lengths, located.stops[stretch])
    symbols = located.segment.symbols(layout.unit, *read)
    groups = stretches["group"].copy()
    source = Source(symbols.numbers, symbols.hashes, bounds, located.starts, groups)
    buckets = into_buckets(hashed(source, starts, rule, levels), current.bits)
    buckets, held = _held_back(buckets, table, table.bounds[first], current.pairing(table))
    work.write(task[0], shuffle.in_order("entries", *buckets))
    return {"bucket sizes": np.diff(buckets.bounds), "held back": held}


def _held_back(
    buckets: Buckets, table: Table, origin: int, rule: Pairing
) -> tuple[Buckets, Int64s]:
    """Keeps only as many copies of a shingle as prove it crowded, and its representatives.

    Also returns rows of a copy that was held back and the first copy, whose fate it shares.
    """
    sizes, enough = np.diff(buckets.bounds), rule.surely_crowded
    swollen = np.flatnonzero(sizes > _SWOLLEN * sizes.mean() + enough).tolist()
    pieces, held, reached = [], [np.empty((0, 2), np.int64)], 0
    for bucket in swollen:
        bounds = buckets.bounds[None, bucket : bucket + 2]
        groups, entries = grouped(buckets.entries, bounds, np.array([origin])), buckets.entries
        counts = np.diff(groups.bounds)
        large = np.flatnonzero(counts > enough)
        chosen = pairing.representatives(Copies.of(groups, table), rule, large)
        later = concatenated_ranges(groups.bounds[large] + enough, counts[large] - enough)
        firsts = groups.bounds[large].repeat(counts[large] - enough)
        rows = groups.copies[np.column_stack([later, firsts])]
        held.append(rows := rows[~np.isin(rows[:, 0] >> LEVEL_BITS, chosen)])
        inside = entries[bounds[0, 0] : bounds[0, 1]].view(np.int64)
        as_copies = (origin + (inside & 0xFFFFFFFF)) << LEVEL_BITS | inside >> 32 & LEVEL_MASK
        kept = inside[~np.isin(as_copies, rows[:, 0])].view(np.uint64)
        pieces += [entries[reached : bounds[0, 0]], kept]
        sizes[bucket], reached = len(kept), bounds[0, 1]
    if swollen:
        buckets = Buckets(np.concatenate([*pieces, buckets.entries[reached:]]), bounds_of(sizes))
    return buckets, np.concatenate(held)


def _pair(current: _Round, blocks: list[str], work: Workspace, task: tuple[str, range]) -> Contents:
    table = current.search.layout.table(work)
    rule, origins = current.pairing(table), table.bounds[table.blocks]
    copies = Copies.of(groups_in(work, blocks, origins, task[1]), table)
    counts = pairing.count_seeds(copies, rule)
    paired, crowded = np.flatnonzero(counts > 0), np.flatnonzero(counts == CROWDED)
    # A part for each step, since a task's seeds can be many times its entries.
    steps, names = partition(counts[paired], current.room // _BYTES_A_SEED + 1), list[str]()
    for step in steps:
        seeds = pairing.all_pairs(
            copies, rule, paired[step.start : step.stop], len(table.batches) - 1
        )
        names.append(f"{task[0]}-{len(names)}")
        work.write(names[-1], shuffle.in_order("seeds", *seeds))
    chosen = np.empty((len(crowded), 0), np.int64)
    if current.is_last:
        chosen = pairing.representatives(copies, rule, crowded)
    sizes, firsts = np.diff(copies.bounds)[crowded], copies.bounds[crowded]
    rows = concatenated_ranges(firsts, sizes)
    block = table.stretches["block"][copies.stretch[rows]]
    marks = np.column_stack([copies.copy[rows], chosen.repeat(sizes, axis=0)])
    capped = (chosen[:, 1:2] != NONE).any(axis=1) & (copies.copy[firsts] & LEVEL_MASK == 0)
    return {
        "seeds": names,
        "capped": int(capped.sum()),
        **shuffle.sent("crowded", marks, block, len(blocks)),
    }


def _pair_crowded(current: _Round, work: Workspace, block: int) -> Contents:
    search, table = current.search, current.search.layout.table(work)
    hashing, marks = _crowded_in(current, work, block)
    marks = marks.take(np.argsort(marks[:, 0]), axis=0)
    if len(held := hashing["held back"]):
        chosen = marks[marks[:, 0].searchsorted(held[:, 1]), 1:]
        marks = np.concatenate([marks, np.column_stack([held[:, 0], chosen])])
        marks = marks.take(np.argsort(marks[:, 0]), axis=0)
    is_longer = marks[:, 0] & LEVEL_MASK > 0
    # A longer shingle tells nothing if it has the representatives of the one before.
    longer = np.flatnonzero(is_longer)
    longer = marks[longer[(marks[longer, 1:] != marks[longer - 1, 1:]).any(axis=1)]]
    marks = marks.compress(~is_longer, axis=0)
    marks[:, 0] >>= LEVEL_BITS
    bounds = runs_of_copies(marks, table)
    marks, lengths = marks[bounds[:-1]], np.diff(bounds)
    regions = much_copied(marks, lengths, table, search.preset)
    marks[:, 0] <<= LEVEL_BITS
    marks, lengths = np.concatenate([marks, longer]), np.append(lengths, np.ones(len(longer), int))
    rule = current.pairing(table)
    runs = pairing.pairs_with_representatives(marks[:, 0], marks[:, 1:], lengths, table, rule)
    batch = table.stretches["batch"][runs["a"]]
    return {"much copied": regions, **shuffle.sent("runs", runs, batch, len(table.batches) - 1)}


def _crowded_in(finished: _Round, work: Workspace, block: int) -> tuple[Part, Records]:
    assert finished.blocks
    assert finished.groupings
    crowded = shuffle.received(work, finished.groupings, "crowded", block)
    return work[finished.blocks[block]], crowded
