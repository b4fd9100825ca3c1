"""Finds a scope's seeds, and sends each to the batch that holds its side a.

1. Every position's shingle is grouped with its copies, and those are paired, unless the shingle is
   too frequent (see `pairing.py`).
2. A frequent shingle is tried again at full length, and so are samples of much longer ones. These
   tell the closest copies of a passage from the rest.
3. What is still frequent is paired through representatives.

Steps 1 and 2 are *rounds* of the same two stages: hash each block, then pair by bucket.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, concatenated_ranges, is_among, partition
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
from retold.passages.candidates.pairing import FREQUENT, NONE, Copies, Pairing
from retold.passages.candidates.runs import runs_of_copies
from retold.passages.candidates.shingles import (
    LEVEL_MASK,
    LEVELS,
    MAX_LENGTH,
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

_BYTES_PER_ENTRY, _MIN_ENTRIES = 130, 300_000
_BYTES_PER_SEED = 64
_OVERSIZED = 4
"""A bucket this many times the usual size may hold a shingle with too many copies for one task."""


@dataclass(frozen=True)
class Seeded:
    """Where the seeds of a scope are."""

    seeds: list[str]
    """The parts that have sent "seeds" to the batches."""
    frequent_parts: list[str]
    """If any shingle is frequent, a part for each block. It has sent "runs" to the batches, and
    lists the block's "much copied" regions."""
    capped: int
    """How many shingles were too frequent to be paired in full."""


@dataclass(frozen=True)
class _Round:
    """The settings of one round: the bits that choose a bucket, and the bytes for one task."""

    search: Search
    bits: int
    task_bytes: int
    is_last: bool = False
    blocks: list[str] | None = None
    groupings: list[str] | None = None
    """Once they have run, `blocks` has the parts of the hashing stage, and this those of
    pairing."""

    def pairing(self, table: Table) -> Pairing:
        return Pairing.of(table, self.search.layout.across, self.search.max_copies)


def find_seeds(job: Job, search: Search) -> Seeded:
    table = search.layout.table(job.work)
    sizes = np.diff(table.bounds) * (table.stretches["is_query"] | (search.hits is None))
    blocks, seeds = range(len(table.blocks) - 1), list[str]()
    current, stage = _Round(search, bucket_bits(int(sizes.sum())), job.task_bytes), _hash_all
    for is_last in (False, True):
        previous, current = current, _Round(search, current.bits, job.task_bytes, is_last)
        name = job.unique("long" if is_last else "short")
        tasks = [(f"{name}-entries-{block}", block) for block in blocks]
        hashing = job.run("Seeding", f"{name}-blocks", partial(stage, previous, current), tasks)
        entries = [entries for entries, _ in tasks]
        counts = reduce(np.add, (job.work[each]["bucket sizes"] for each in hashing))
        ranges = job.tasks(counts, _BYTES_PER_ENTRY, _MIN_ENTRIES)
        named = [(f"{name}-seeds-{n}", buckets) for n, buckets in enumerate(ranges)]
        groupings = job.run("Seeding", f"{name}-copies", partial(_pair, current, entries), named)
        job.work.discard(entries)
        current, stage = replace(current, blocks=hashing, groupings=groupings), _hash_frequent
        parts = [job.work[each] for each in groupings]
        seeds += [each for part in parts for each in part.value("seeds", list[str])]
        if not any(part.length("frequent") for part in parts):
            return Seeded(seeds, [], 0)
    frequent_parts = job.run("Seeding", "frequent", partial(_pair_frequent, current), blocks)
    return Seeded(seeds, frequent_parts, sum(part.value("capped", int) for part in parts))


def _hash_all(
    previous: _Round, current: _Round, work: Workspace, task: tuple[str, int]
) -> Contents:
    """The first round's hashing of one block: the shingle at every position.

    In a block of an index, only the hits of the queries' shingles are hashed. The result also lists
    the shingles that were lengthened beyond `longest`, so that the next round keeps their length.
    """
    search, table = current.search, current.search.layout.table(work)
    first, stop = table.blocks[task[1] : task[1] + 2]
    stretches = table.stretches[first:stop]
    located = search.layout.located(stretches)
    if search.hits and not stretches[0]["is_query"]:
        hits = work[search.hits]["hits"]
        documents, order = stretches["document"], np.argsort(stretches["document"])
        hits = hits[slice(*hits["document"].searchsorted([documents.min(), documents.max() + 1]))]
        stretch = first + order[documents.searchsorted(hits["document"], sorter=order)]
        # Sort the hits by position, with each one's length in the low byte.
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


def _hash_frequent(
    previous: _Round, current: _Round, work: Workspace, task: tuple[str, int]
) -> Contents:
    """The second round's hashing of one block: full-length shingles where the first were
    frequent."""
    search, table, block = current.search, current.search.layout.table(work), task[1]
    hashing, frequent = _frequent_in(previous, work, block)
    copies = np.concatenate([frequent[:, 0], hashing["held back"][:, 0]])
    places = np.sort(copies >> LEVEL_BITS) - table.bounds[table.blocks[block]]
    lengths = np.full(len(places), search.preset.seeding.longest, np.uint8)
    longer = is_among(hashing["lengthened places"], places)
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
    """Hashes the shingles at `starts` in one block, and sorts them into buckets.

    The entries are written as a separate part, which can be discarded early.
    """
    layout, rule = current.search.layout, current.search.preset.seeding
    first, stop = table.blocks[task[1] : task[1] + 2]
    stretches, bounds = table.stretches[first:stop], table.bounds[first : stop + 1]
    located, bounds = layout.located(stretches), bounds - bounds[0]
    read = located.starts, located.stops
    # If there are few shingles, read only their symbols and not the whole stretches.
    if len(starts.places) * MAX_LENGTH < bounds[-1] and levels == 1:
        stretch = bounds.searchsorted(starts.places, "right") - 1
        begins = located.starts[stretch] + starts.places - bounds[stretch]
        read = begins, np.minimum(begins + starts.lengths, located.stops[stretch])
    symbols = located.segment.symbols(layout.unit, *read)
    groups = stretches["group"].copy()
    source = Source(symbols.numbers, symbols.hashes, bounds, located.starts, groups)
    buckets = into_buckets(hashed(source, starts, rule, levels), current.bits)
    buckets, held = _hold_back_surplus(buckets, table, table.bounds[first], current.pairing(table))
    work.write(task[0], shuffle.in_order("entries", *buckets))
    return {"bucket sizes": np.diff(buckets.bounds), "held back": held}


def _hold_back_surplus(
    buckets: Buckets, table: Table, origin: int, rule: Pairing
) -> tuple[Buckets, Int64s]:
    """Removes surplus copies from oversized buckets, so that no pairing task runs out of memory.

    Of a very frequent shingle, only as many copies stay as prove it frequent, and its
    representatives. Returns the smaller buckets, and a row for each copy that was held back: that
    copy, and the shingle's first copy, whose representatives it will get.
    """
    sizes, enough = np.diff(buckets.bounds), rule.surely_frequent
    oversized = np.flatnonzero(sizes > _OVERSIZED * sizes.mean() + enough).tolist()
    pieces, held, reached = [], [np.empty((0, 2), np.int64)], 0
    for bucket in oversized:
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
        # The bucket's entries in the form of `Groups.copies`, to find those that were held back.
        as_copies = (origin + (inside & 0xFFFFFFFF)) << LEVEL_BITS | inside >> 32 & LEVEL_MASK
        kept = inside[~is_among(as_copies, rows[:, 0])].view(np.uint64)
        pieces += [entries[reached : bounds[0, 0]], kept]
        sizes[bucket], reached = len(kept), bounds[0, 1]
    if oversized:
        buckets = Buckets(np.concatenate([*pieces, buckets.entries[reached:]]), bounds_of(sizes))
    return buckets, np.concatenate(held)


def _pair(current: _Round, blocks: list[str], work: Workspace, task: tuple[str, range]) -> Contents:
    """Groups the copies in some buckets, and writes the seeds of the shingles that are not
    frequent.

    The copies of frequent shingles are sent back to their blocks. In the last round, each goes with
    the positions of its representatives.
    """
    table = current.search.layout.table(work)
    rule, origins = current.pairing(table), table.bounds[table.blocks]
    copies = Copies.of(groups_in(work, blocks, origins, task[1]), table)
    counts = pairing.count_seeds(copies, rule)
    paired, frequent = np.flatnonzero(counts > 0), np.flatnonzero(counts == FREQUENT)
    # The seeds are written in several parts, since they can be many times the task's entries.
    steps, names = partition(counts[paired], current.task_bytes // _BYTES_PER_SEED + 1), list[str]()
    for step in steps:
        seeds = pairing.all_pairs(
            copies, rule, paired[step.start : step.stop], len(table.batches) - 1
        )
        names.append(f"{task[0]}-{len(names)}")
        work.write(names[-1], shuffle.in_order("seeds", *seeds))
    chosen = np.empty((len(frequent), 0), np.int64)
    if current.is_last:
        chosen = pairing.representatives(copies, rule, frequent)
    sizes, firsts = np.diff(copies.bounds)[frequent], copies.bounds[frequent]
    rows = concatenated_ranges(firsts, sizes)
    block = table.stretches["block"][copies.stretch[rows]]
    frequent_rows = np.column_stack([copies.copy[rows], chosen.repeat(sizes, axis=0)])
    capped = (chosen[:, 1:2] != NONE).any(axis=1) & (copies.copy[firsts] & LEVEL_MASK == 0)
    return {
        "seeds": names,
        "capped": int(capped.sum()),
        **shuffle.sent("frequent", frequent_rows, block, len(blocks)),
    }


def _pair_frequent(current: _Round, work: Workspace, block: int) -> Contents:
    """Pairs one block's frequent shingles with their representatives, and finds much-copied
    regions."""
    search, table = current.search, current.search.layout.table(work)
    # Each row is a copy, followed by the positions of its representatives.
    hashing, rows = _frequent_in(current, work, block)
    rows = rows.take(np.argsort(rows[:, 0]), axis=0)
    # A copy that was held back gets the representatives of its shingle's first copy.
    if len(held := hashing["held back"]):
        chosen = rows[rows[:, 0].searchsorted(held[:, 1]), 1:]
        rows = np.concatenate([rows, np.column_stack([held[:, 0], chosen])])
        rows = rows.take(np.argsort(rows[:, 0]), axis=0)
    is_longer = rows[:, 0] & LEVEL_MASK > 0
    # A longer shingle adds nothing if it has the same representatives as the row before.
    longer = np.flatnonzero(is_longer)
    longer = rows[longer[(rows[longer, 1:] != rows[longer - 1, 1:]).any(axis=1)]]
    # Merge the shingles of level 0 into runs, which needs plain positions in column 0.
    rows = rows.compress(~is_longer, axis=0)
    rows[:, 0] >>= LEVEL_BITS
    bounds = runs_of_copies(rows, table)
    rows, lengths = rows[bounds[:-1]], np.diff(bounds)
    regions = much_copied(rows, lengths, table, search.preset)
    rows[:, 0] <<= LEVEL_BITS
    rows, lengths = np.concatenate([rows, longer]), np.append(lengths, np.ones(len(longer), int))
    rule = current.pairing(table)
    runs = pairing.pairs_with_representatives(rows[:, 0], rows[:, 1:], lengths, table, rule)
    batch = table.stretches["batch"][runs["a"]]
    return {"much copied": regions, **shuffle.sent("runs", runs, batch, len(table.batches) - 1)}


def _frequent_in(finished: _Round, work: Workspace, block: int) -> tuple[Part, Records]:
    """The part that a finished round's hashing wrote for a block, and the block's frequent
    copies."""
    assert finished.blocks
    assert finished.groupings
    frequent = shuffle.received(work, finished.groupings, "frequent", block)
    return work[finished.blocks[block]], frequent
