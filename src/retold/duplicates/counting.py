"""The second stage: gives every repeated shingle a code that is the same wherever it occurs.

A code is the shingle's band of frequency, above the position in the corpus where it first occurs.
Codes thus sort rare shingles first, and the shingles of a copied passage get consecutive codes.

Hashes are partitioned into buckets by their top bits, and each bucket is counted by itself, in a
CPU cache. Touching memory costs as much here as the work does, so an entry takes eight bytes:

    to be counted:  40 more bits of the hash | log2 of its copies (4) | place in its chunk (20)
    counted:        band (5) | first position (39)                    | place in its chunk (20)

A chunk holds back most later copies of a hash, so no hash, however frequent, swamps a task.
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
"""Few enough to stay in a core's own cache."""
_BYTES_AN_ENTRY, _LEAST_ENTRIES = 24, 300_000


class Chunk(NamedTuple):
    """Up to 2**20 consecutive hashes."""

    length: int
    entries: Int64s
    buckets: Records
    """By entry."""
    sizes: Int32s
    """By bucket."""
    repeats: Int64s
    """The hashes that have no entry, in runs: length | where it is copied from | place."""


@dataclass(frozen=True)
class Codes:
    segments: list[str]
    first_chunks: Int64s
    """By segment."""
    parts: list[str]

    def of(self, work: Workspace, segment: int) -> Int64s:
        """For each of the segment's shingles."""
        part, (first, stop) = work[self.segments[segment]], self.first_chunks[segment : segment + 2]
        codes = np.zeros(part["chunk lengths"].sum(), np.int64)
        origins = bounds_of(part["chunk lengths"])
        for counted in map(work.__getitem__, self.parts):
            bounds = counted.rows("bounds", first, stop + 1)
            _put_in_place(counted.rows("entries", bounds[0], bounds[-1]), bounds, origins, codes)
        _copy_repeats(part["repeats"], part["repeat bounds"], origins, codes)
        return codes


def chunks_of(hashes: UInt64s) -> Iterator[Chunk]:
    """At least one."""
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


def send_to_be_counted(work: Workspace, segment: str, chunks: list[Chunk]) -> Contents:
    """Returns what the segment's own part must hold.

    Entries go by bucket and then by chunk, so a task needs one read of each segment.
    """
    sizes = np.column_stack([chunk.sizes for chunk in chunks])
    bounds = bounds_of(sizes.ravel())
    entries = np.empty(bounds[-1], np.int64)
    for number, chunk in enumerate(chunks):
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
    tasks = min(entries // job.task_size(entries, _BYTES_AN_ENTRY, _LEAST_ENTRIES) + 1, _BUCKETS)
    ranges = list(pairwise(_BUCKETS * task // tasks for task in range(tasks + 1)))
    counts = job.run("Counting shingles", "count", partial(_count, senders, origins), ranges)
    job.work.discard(senders)
    return Codes(segments, bounds_of(list(map(len, lengths))), counts)


class _Table(NamedTuple):
    """One bucket's distinct hashes, numbered as they appear."""

    slots: Int32s
    hashes: Int64s
    copies: Int64s
    codes: Int64s


def _count(
    senders: list[str], origins: Int64s, work: Workspace, buckets: tuple[int, int]
) -> Contents:
    """Returns the entries of repeated hashes, by chunk."""
    shares, sizes, starts, total = [], [], [], 0
    for part in map(work.__getitem__, senders):
        bounds = part.rows("bounds", buckets[0], buckets[1] + 1)
        shares.append(part.rows("entries", bounds[0], bounds[-1]))
        sizes.append(part.rows("sizes", *buckets))
        starts.append(total + bounds_of(sizes[-1].ravel())[:-1].reshape(sizes[-1].shape))
        total += len(shares[-1])
    entries, pieces = np.concatenate(shares), (np.hstack(starts), np.hstack(sizes))
    del shares
    largest = int(pieces[1].sum(axis=1).max())
    table = _Table(np.empty(4 * largest + 4, np.int32), *np.empty((3, largest), np.int64))
    counts = np.zeros(len(origins) - 1, np.int64)
    _encode(entries, *pieces, origins, table, counts)
    bounds = bounds_of(counts)
    repeated = np.empty(bounds[-1] + 1, np.int64)
    _gather_repeated(entries, *pieces, repeated)
    return {"entries": repeated[:-1], "bounds": bounds}


@inner_kernel
def _band(copies: int) -> int:
    """Band 0 is one document; the next are 2, 3–4, 5–8, 9–16 and so on."""
    band = 0
    while (copies - 1) >> band:
        band += 1
    return band


@inner_kernel
def _slot_of(value: int, slots: Int32s, known: Int64s) -> int:
    """By linear probing: the slot that has the place of `value` in `known`, or else a free one."""
    slot = value & len(slots) - 1
    while slots[unsigned(slot)] >= 0 and known[unsigned(slots[unsigned(slot)])] != value:
        slot = (slot + 1) & len(slots) - 1
    return unsigned(slot)


@inner_kernel
def _run(repeat: int) -> tuple[int, int, int]:
    return repeat >> 2 * _PLACE_BITS, repeat >> _PLACE_BITS & _PLACE_MASK, repeat & _PLACE_MASK


@kernel
def _find_repeats(hashes: Int64s, recent: UInt32s, copies: Int32s, repeats: Int64s) -> int:
    """Moves the `copies` of each repeat to the place that it repeats. Returns the number of runs.

    `recent` has some bits of a hash above its place, until another hash takes the slot. A copied
    passage is followed from the first shingle that is found there.
    """
    count = place = 0
    while place < len(hashes):
        value = hashes[unsigned(place)]
        slot, tag = unsigned(value & len(recent) - 1), np.uint32(value >> 32) & ~_PLACE_MASK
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
    for number in range(count - 1, -1, -1):
        steps, earlier, later = _run(repeats[unsigned(number)])
        for step in range(steps - 1, -1, -1):
            copies[unsigned(earlier + step)] += copies[unsigned(later + step)]
            copies[unsigned(later + step)] = 0
    return count


@kernel
def _make_entries(hashes: Int64s, copies: Int32s, chunk: Chunk) -> None:
    """Bands only put shingles in a good order, so copies may be rounded."""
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
    for number in range(len(chunk.entries)):
        bucket = chunk.buckets[number]
        entries[unsigned(starts[bucket])] = chunk.entries[number]
        starts[bucket] += 1


@kernel
def _encode(
    entries: Int64s, starts: Int64s, sizes: Int32s, origins: Int64s, table: _Table, counts: Int64s
) -> None:
    """Replaces each hash by its code, and `counts` each chunk's repeated ones.

    `starts` and `sizes` are by bucket and chunk.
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
    count = 0
    for chunk in range(starts.shape[1]):
        for bucket in range(len(starts)):
            piece = entries[starts[bucket, chunk] :]
            for row in range(sizes[bucket, chunk]):
                repeated[unsigned(count)] = piece[row]
                count += piece[row] >> _PLACE_BITS != SINGLE


@kernel
def _put_in_place(entries: Int64s, bounds: Int64s, origins: Int64s, codes: Int64s) -> None:
    for chunk in range(len(bounds) - 1):
        for entry in entries[bounds[chunk] - bounds[0] : bounds[chunk + 1] - bounds[0]]:
            code = np.uint64(entry) >> np.uint64(_PLACE_BITS)
            codes[unsigned(origins[chunk] + (entry & _PLACE_MASK))] = code


@kernel
def _copy_repeats(repeats: Int64s, bounds: Int64s, origins: Int64s, codes: Int64s) -> None:
    for chunk in range(len(bounds) - 1):
        of_chunk = codes[origins[chunk] :]
        for repeat in repeats[bounds[chunk] : bounds[chunk + 1]]:
            length, source, place = _run(repeat)
            for step in range(length):
                of_chunk[unsigned(place + step)] = of_chunk[unsigned(source + step)]
