"""`passages.seeds` through files: finds the places whose shingles have copies to be paired with.

Each segment deals out its shingles to be counted, and then again, at full length, those that had
too many copies. What is left is a listing of places, each with a code that its copies share.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.duplicates import shuffle
from retold.duplicates.repeats import POSITION_BITS, SINGLE, dealt
from retold.model.arrays import Int32s, Int64s, UInt64s, bounds_of
from retold.passages.field import EVERY_PAIR, Field, Scope, lay_out
from retold.passages.seeds import hashes_at
from retold.passages.spilled.store import Loaded, Store
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

_LISTED, _CROWDED = 1, 2
_AT_FULL_LENGTH = np.uint64(4 << POSITION_BITS)
MUCH_COPIED = _AT_FULL_LENGTH | np.uint64(_CROWDED << POSITION_BITS)
"""The least code of a shingle that is paired through representatives."""


@dataclass(frozen=True)
class Seeded:
    """Both by segment."""

    fields: list[str]
    listings: list[str]


def seed(job: Job, store: Store, segments: range, searched: int) -> Seeded:
    """`segments` hold the inputs and references, and `searched` symbols in all."""
    grading = partial(_grades, store.settings.max_copies, store.against)
    inputs = int(store.shelf.bounds.searchsorted(store.shelf.sets[0].stop))
    fields = job.run("Seeding", "field", partial(_lay_out, store, searched), segments)
    short = shuffle.count(job, "short", fields, grading, inputs)
    again = job.run("Seeding", "crowd", partial(_deal_crowded, store, searched, short), segments)
    job.work.discard(short.counts)
    long = shuffle.count(job, "long", again, grading, inputs)
    listings = job.run("Seeding", "listing", partial(_list, fields, long), segments)
    job.work.discard(long.counts)
    return Seeded(fields, listings)


def _grades(most: int, against: bool, of_inputs: int, numbers: Int32s, distinct: int) -> Int64s:
    """As `seeds._list_copies` decides."""
    copies = np.bincount(numbers, minlength=distinct)
    if against:
        queries = np.bincount(numbers[:of_inputs], minlength=distinct)
        pairs = queries * (copies - queries)
        return np.where(2 * pairs > copies * (most - 1), _CROWDED, _LISTED * (pairs > 0))
    return np.where(copies > most, _CROWDED, _LISTED * (copies > 1))


def _deal(work: Workspace, name: str, store: Store, hashes: UInt64s) -> Contents:
    """Past so many copies, more cannot change a shingle's grade."""
    most = store.settings.max_copies
    enough = most**2 if store.against else most + 1
    return shuffle.deal_out(work, name, dealt(hashes, shuffle.BUCKET_BITS), enough)


def _field_of(store: Store, segment: int) -> tuple[Loaded, Field]:
    loaded = store.load(store.documents_of(segment))
    return loaded, lay_out(Scope(loaded.stretches, EVERY_PAIR), loaded.symbols)


def _lay_out(store: Store, searched: int, work: Workspace, segment: int) -> Contents:
    loaded, field = _field_of(store, segment)
    seeding, places = store.settings.constants().seeding, np.arange(len(field.ids), dtype=np.int32)
    hashes = hashes_at(places, field, loaded.symbols, seeding, searched, segment << 32)
    return {
        "ids": loaded.table.numbers_of(loaded.symbols.hashes)[field.ids],
        "weights": field.weights,
        "field bounds": field.bounds[field.document.searchsorted(range(len(loaded.documents) + 1))],
        **_deal(work, f"field-{segment}", store, hashes),
    }


def _deal_crowded(
    store: Store, searched: int, short: shuffle.Counted, work: Workspace, segment: int
) -> Contents:
    codes = short.codes(work, segment)
    places = np.flatnonzero(codes != SINGLE).astype(np.int32)
    codes, hashes = codes[places], np.empty(0, np.uint64)
    crowded = np.flatnonzero(codes >> np.uint64(POSITION_BITS) == _CROWDED)
    if len(crowded):
        (loaded, field), seeding = _field_of(store, segment), store.settings.constants().seeding
        seeding = seeding._replace(shortest=seeding.longest)
        hashes = hashes_at(places[crowded], field, loaded.symbols, seeding, searched, segment << 32)
    dealing = _deal(work, f"crowd-{segment}", store, hashes)
    return {"places": places, "codes": codes, "crowded": crowded, **dealing}


def _list(fields: list[str], long: shuffle.Counted, work: Workspace, segment: int) -> Contents:
    """A place is counted from the start of its document's part of the field."""
    own, again = work[long.sources[segment]], long.codes(work, segment)
    codes, origins = own["codes"], work[fields[segment]]["field bounds"]
    codes[own["crowded"]] = np.where(again == SINGLE, again, again | _AT_FULL_LENGTH)
    places, codes = own["places"][codes != SINGLE], codes[codes != SINGLE]
    counts = np.diff(places.searchsorted(origins.astype(np.int32)))
    places -= origins[:-1].astype(np.int32).repeat(counts)
    return {"listing bounds": bounds_of(counts), "places": places, "codes": codes}
