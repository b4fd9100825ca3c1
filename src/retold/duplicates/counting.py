"""The second stage: finds the shingles that occur twice or more, since only they can make a pair.

Each of them gets a code that is the same wherever it occurs. The high bits are its frequency band,
about log2 of its count, and the low bits are the position in the corpus where it first occurs.
Codes thus sort rare shingles first, and the shingles of a copied passage get consecutive codes.

Hashes are partitioned into buckets by their top bits, and each bucket is counted by itself, in a
CPU cache. Touching memory costs as much here as the work does, so an entry takes eight bytes:

    to be counted:  40 more bits of the hash | log2 of its copies (4) | place in its chunk (20)
    counted:        band (5) | first position (39)                    | place in its chunk (20)

Within a chunk, most later copies of a hash get no entry and only raise the count of the first. So
no hash, however frequent, overloads the task that counts its bucket.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, UInt32s, UInt64s, bounds_of
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.runtime.job import Job
from retold.runtime.kernel import inner_kernel, kernel, unsigned
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

POSITION_BITS = 39
SINGLE = 0
"""The code of every shingle that only one document has."""

_BUCKET_BITS, _PLACE_BITS, _COPIES_BITS = 12, 20, 4
_BUCKETS = 1 << _BUCKET_BITS
_PLACE_MASK, _COPIES_MASK = (1 << _PLACE_BITS) - 1, (1 << _COPIES_BITS) - 1
_HASH_SHIFT = _PLACE_BITS + _COPIES_BITS
_LAST_BAND = 31
_RECENT = 1 << 17
"""The most slots in the table of recent hashes: few enough to stay in a core's own cache."""
_BYTES_PER_ENTRY, _LEAST_ENTRIES = 24, 300_000


class Chunk(NamedTuple):
    """Up to 2**20 consecutive hashes, made ready for counting."""

    length: int
    entries: Int64s
    buckets: Records
    """For each entry, its bucket."""
    sizes: Int32s
    """For each bucket, its number of entries."""
    repeats: Int64s
    """The hashes that have no entry because they repeat earlier ones, as runs for `_unpack_run`."""


@dataclass(frozen=True)
class Codes:
    """The result of counting: the names of the parts from which each segment's codes are read."""

    segments: list[str]
    first_chunks: Int64s
    """Segment s has the chunks `first_chunks[s]` to `first_chunks[s + 1]`."""
    parts: list[str]
    """One for each counting task, with the counted entries of its buckets ordered by chunk."""

    def of(self, work: Workspace, segment: int) -> Int64s:
        """Returns the code of each of the segment's shingles, in their order."""
        part, (first, stop) = work[self.segments[segment]], self.first_chunks[segment : segment + 2]
        codes = np.zeros(part["chunk lengths"].sum(), np.int64)
        origins = bounds_of(part["chunk lengths"])
        for counted in map(work.__getitem__, self.parts):
            bounds = counted.rows("bounds", first, stop + 1)
            _put_in_place(counted.rows("entries", bounds[0], bounds[-1]), bounds, origins, codes)
        _copy_repeats(part["repeats"], part["repeat bounds"], origins, codes)
        return codes


def chunks_of(hashes: UInt64s) -> Iterator[Chunk]:
    """Cuts hashes into chunks. There is at least one, though it may be empty."""
    for first in range(0, len(hashes) or 1, 1 << _PLACE_BITS):
        some = hashes[first : first + (1 << _PLACE_BITS)].view(np.int64)
        copies, repeats = np.ones(len(some), np.int32), np.empty(len(some), np.int64)
        recent = np.zeros(min(4 << len(some).bit_length(), _RECENT), np.uint32)
        repeats = repeats[: _find_repeats(some, recent, copies, repeats)].copy()
        count = np.count_nonzero(copies)
        columns = np.empty(count, np.int64), np.empty(count, np.uint16)
        chunk = Chunk(len(some), *columns, np.zeros(_BUCKETS, np.int32), repeats)
        _make_entries(some, copies, chunk)
        yield chunk


def write_for_counting(work: Workspace, segment: str, chunks: list[Chunk]) -> Contents:
    """Writes a segment's entries to a part for the counting tasks.

    Entries are ordered by bucket and then by chunk, so a task needs one read of each segment.
    Returns the arrays that the segment's own part must hold for `count_shingles` and `Codes.of`.
    """
    sizes = np.column_stack([chunk.sizes for chunk in chunks])
    bounds = bounds_of(sizes.ravel())
    entries = np.empty(bounds[-1], np.int64)
    for number, chunk in enumerate(chunks):
        # `bounds` runs over (bucket, chunk), so this stride gives the chunk's start in each bucket.
        _scatter(chunk, bounds[number : -1 : len(chunks)].copy(), entries)
    sent = {"entries": entries, "sizes": sizes, "bounds": bounds[:: len(chunks)].copy()}
    work.write(f"hashes-{segment}", sent)
    return {
        "entry count": np.array([len(entries)]),
        "chunk lengths": np.array([chunk.length for chunk in chunks]),
        "repeats": np.concatenate([chunk.repeats for chunk in chunks]),
        "repeat bounds": bounds_of([len(chunk.repeats) for chunk in chunks]),
    }


def count_shingles(job: Job, segments: list[str]) -> Codes:
    """Counts the entries that `write_for_counting` wrote. Each task takes a range of buckets."""
    parts, senders = [job.work[name] for name in segments], [f"hashes-{name}" for name in segments]
    lengths = [part["chunk lengths"] for part in parts]
    origins = bounds_of(np.concatenate(lengths))
    if origins[-1] >> POSITION_BITS:
        raise InputError(
            f"The inputs pass the limit of {2**POSITION_BITS:,} shingles for one run. "
            "Split them, and compare the parts with ",
            Option("against"),
            ".",
        )
    entries = sum(int(part["entry count"][0]) for part in parts)
    tasks = min(entries // job.task_size(entries, _BYTES_PER_ENTRY, _LEAST_ENTRIES) + 1, _BUCKETS)
    ranges = list(pairwise(_BUCKETS * task // tasks for task in range(tasks + 1)))
    counts = job.run("Counting shingles", "count", partial(_count, senders, origins), ranges)
    job.work.discard(senders)
    return Codes(segments, bounds_of(list(map(len, lengths))), counts)


class _Table(NamedTuple):
    """A hash table of one bucket's distinct hashes, which are numbered as they appear."""

    slots: Int32s
    """A hash's number, or -1 if the slot is free. The other arrays are indexed by that number."""
    hashes: Int64s
    copies: Int64s
    codes: Int64s


def _count(
    senders: list[str], origins: Int64s, work: Workspace, buckets: tuple[int, int]
) -> Contents:
    """Counts a range of buckets. Returns the counted entries of repeated hashes, ordered by chunk.

    `senders` are the parts that hold the entries, and `origins` are the chunks' positions in the
    corpus.
    """
    received, sizes, starts, total = [], [], [], 0
    for part in map(work.__getitem__, senders):
        bounds = part.rows("bounds", buckets[0], buckets[1] + 1)
        received.append(part.rows("entries", bounds[0], bounds[-1]))
        sizes.append(part.rows("sizes", *buckets))
        starts.append(total + bounds_of(sizes[-1].ravel())[:-1].reshape(sizes[-1].shape))
        total += len(received[-1])
    # `pieces` are two matrices with a row for each bucket and a column for each chunk: where those
    # entries start, and how many they are.
    entries, pieces = np.concatenate(received), (np.hstack(starts), np.hstack(sizes))
    del received
    largest = int(pieces[1].sum(axis=1).max())
    table = _Table(np.empty(4 * largest + 4, np.int32), *np.empty((3, largest), np.int64))
    counts = np.zeros(len(origins) - 1, np.int64)
    _count_buckets(entries, *pieces, origins, table, counts)
    bounds = bounds_of(counts)
    repeated = np.empty(bounds[-1] + 1, np.int64)
    _gather_repeated(entries, *pieces, repeated)
    return {"entries": repeated[:-1], "bounds": bounds}


@inner_kernel
def _band(copies: int) -> int:
    """Returns the frequency band, ceil(log2(copies)).

    Band 0 is a single copy. The next bands are 2, 3–4, 5–8, 9–16 and so on.
    """
    band = 0
    while (copies - 1) >> band:
        band += 1
    return band


@inner_kernel
def _slot_of(value: int, slots: Int32s, known: Int64s) -> int:
    """Returns the slot that holds the index of `value` in `known`, or else a free one.

    It probes linearly, and the number of slots must be a power of two.
    """
    slot = value & len(slots) - 1
    while slots[unsigned(slot)] >= 0 and known[unsigned(slots[unsigned(slot)])] != value:
        slot = (slot + 1) & len(slots) - 1
    return unsigned(slot)


@inner_kernel
def _unpack_run(repeat: int) -> tuple[int, int, int]:
    """Unpacks a run of repeats into its length, the place that it copies, and its own place."""
    return repeat >> 2 * _PLACE_BITS, repeat >> _PLACE_BITS & _PLACE_MASK, repeat & _PLACE_MASK


@kernel
def _find_repeats(hashes: Int64s, recent: UInt32s, copies: Int32s, repeats: Int64s) -> int:
    """Lists in `repeats` the runs of hashes that repeat earlier ones, and returns how many runs.

    The count of each repeat moves to the place that it repeats. Hashes A B C A B D give one run
    (length 2, from place 0, at place 3), and `copies` goes from all ones to 2 2 1 0 0 1.

    `recent` is a lossy table, as in an LZ77 compressor: a slot has 12 bits of a hash above its
    place, until another hash takes it. A copied passage is followed from the first shingle that is
    found there. A repeat that is missed only gets an entry of its own. The cost is linear.
    """
    count = place = 0
    while place < len(hashes):
        value = hashes[unsigned(place)]
        slot, tag = unsigned(value & len(recent) - 1), np.uint32(value >> 32) & ~_PLACE_MASK
        # An equal tag cancels and leaves the place. Another gives a number past all places.
        source, length = recent[slot] ^ tag, 0
        recent[slot] = tag | place
        while (
            source < place
            and place + length < len(hashes)
            and hashes[unsigned(place + length)] == hashes[unsigned(source + length)]
        ):
            length += 1
        if length:
            repeats[unsigned(count)] = (length << _PLACE_BITS | source) << _PLACE_BITS | place
            count += 1
        place += max(length, 1)
    # Backwards, so that the count of a copy of a copy reaches the first occurrence.
    for number in range(count - 1, -1, -1):
        steps, earlier, later = _unpack_run(repeats[unsigned(number)])
        for step in range(steps - 1, -1, -1):
            copies[unsigned(earlier + step)] += copies[unsigned(later + step)]
            copies[unsigned(later + step)] = 0
    return count


@kernel
def _make_entries(hashes: Int64s, copies: Int32s, chunk: Chunk) -> None:
    """Fills the chunk's entries, buckets and sizes from the hashes whose `copies` are not 0.

    The module's docstring shows an entry's layout. Its copies are rounded up to a power of two,
    which is harmless: bands only put shingles in a good order.
    """
    count = 0
    for place in range(len(hashes)):
        if copies[place]:
            bucket = unsigned(hashes[place] >> 64 - _BUCKET_BITS & _BUCKETS - 1)
            rest = hashes[place] << _BUCKET_BITS >> _HASH_SHIFT << _COPIES_BITS
            rounded = min(_band(copies[place]), _COPIES_MASK)
            chunk.entries[unsigned(count)] = (rest | rounded) << _PLACE_BITS | place
            chunk.buckets[unsigned(count)] = bucket
            chunk.sizes[bucket] += 1
            count += 1


@kernel
def _scatter(chunk: Chunk, starts: Int64s, entries: Int64s) -> None:
    """Copies each of the chunk's entries to the next free place of its bucket in `entries`.

    `starts` holds those places, and is advanced. This is the second half of a counting sort.
    """
    for number in range(len(chunk.entries)):
        bucket = chunk.buckets[number]
        entries[unsigned(starts[bucket])] = chunk.entries[number]
        starts[bucket] += 1


@kernel
def _count_buckets(
    entries: Int64s, starts: Int64s, sizes: Int32s, origins: Int64s, table: _Table, counts: Int64s
) -> None:
    """Replaces the hash in each entry by its code, and adds up each chunk's repeats in `counts`.

    Each bucket takes three steps: add up the copies of each distinct hash in `table`, turn each
    total and first position into a code, and write the codes back. A hash that occurs once gets
    SINGLE. `starts[bucket, chunk]` and `sizes[bucket, chunk]` locate the entries. The expected cost
    is linear in them.
    """
    for bucket in range(len(starts)):
        total, size = 0, 4
        for chunk in range(len(counts)):
            total += sizes[bucket, chunk]
        while size < 2 * total:
            size *= 2
        slots = table.slots[:size]
        slots[:] = -1
        distinct = 0
        for chunk in range(len(counts)):
            piece = entries[starts[bucket, chunk] :]
            for row in range(sizes[bucket, chunk]):
                value, place = piece[row] >> _HASH_SHIFT, piece[row] & _PLACE_MASK
                slot = _slot_of(value, slots, table.hashes)
                number = slots[slot]
                if number < 0:
                    number = slots[slot] = distinct
                    table.hashes[unsigned(number)], table.copies[unsigned(number)] = value, 0
                    table.codes[unsigned(number)] = origins[chunk] + place
                    distinct += 1
                table.copies[unsigned(number)] += 1 << (piece[row] >> _PLACE_BITS & _COPIES_MASK)
                # The entry keeps the hash's number, which spares the last step a look-up.
                piece[row] = np.int64(number) << _PLACE_BITS | place
        for n in range(distinct):
            band = min(_band(table.copies[n]), _LAST_BAND)
            table.codes[n] = band << POSITION_BITS | table.codes[n] if band else SINGLE
        for chunk in range(len(counts)):
            piece = entries[starts[bucket, chunk] :]
            for row in range(sizes[bucket, chunk]):
                code = table.codes[unsigned(piece[row] >> _PLACE_BITS)]
                piece[row] = code << _PLACE_BITS | piece[row] & _PLACE_MASK
                counts[chunk] += code != SINGLE


@kernel
def _gather_repeated(entries: Int64s, starts: Int64s, sizes: Int32s, repeated: Int64s) -> None:
    """Copies the entries whose code is not SINGLE to `repeated`, ordered by chunk.

    To avoid a branch, every entry is written and only some are kept, so `repeated` needs one spare
    place.
    """
    count = 0
    for chunk in range(starts.shape[1]):
        for bucket in range(len(starts)):
            piece = entries[starts[bucket, chunk] :]
            for row in range(sizes[bucket, chunk]):
                repeated[unsigned(count)] = piece[row]
                count += piece[row] >> _PLACE_BITS != SINGLE


@kernel
def _put_in_place(entries: Int64s, bounds: Int64s, origins: Int64s, codes: Int64s) -> None:
    """Writes the code of each counted entry to its shingle's position in `codes`.

    Chunk c has the entries `bounds[c]` to `bounds[c + 1]`, counted from `bounds[0]`, and starts at
    `codes[origins[c]]`.
    """
    for chunk in range(len(bounds) - 1):
        for entry in entries[bounds[chunk] - bounds[0] : bounds[chunk + 1] - bounds[0]]:
            code = np.uint64(entry) >> np.uint64(_PLACE_BITS)
            codes[unsigned(origins[chunk] + (entry & _PLACE_MASK))] = code


@kernel
def _copy_repeats(repeats: Int64s, bounds: Int64s, origins: Int64s, codes: Int64s) -> None:
    """Fills in the codes of the shingles that had no entry, from the places that they repeat.

    Chunk c has the runs `bounds[c]` to `bounds[c + 1]`. They are copied in order, since a run may
    repeat an earlier run, or overlap its own source.
    """
    for chunk in range(len(bounds) - 1):
        of_chunk = codes[origins[chunk] :]
        for repeat in repeats[bounds[chunk] : bounds[chunk + 1]]:
            length, source, place = _unpack_run(repeat)
            for step in range(length):
                of_chunk[unsigned(place + step)] = of_chunk[unsigned(source + step)]
