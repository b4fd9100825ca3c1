"""A block is a run of documents in canonical order, laid out as one side for the search."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Records, UInt64s, bounds_of
from retold.passages.seeds import REPRESENTATIVES
from retold.passages.sides import Side
from retold.passages.spilled.seeding import MUCH_COPIED, Seeded
from retold.passages.spilled.store import Store
from retold.runtime.kernel import kernel
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace

CANDIDATE = np.dtype([("code", "u8"), ("series", "u8"), ("block", "i4"), ("place", "i4")])
"""A copy of a much-copied shingle that may be one of its representatives."""


class Listing(NamedTuple):
    """By code, and then by place."""

    codes: UInt64s
    places: Int32s


class Block(NamedTuple):
    side: Side
    series: UInt64s
    starts: Int64s
    """Both by stretch. A start is counted from that of its document."""

    @staticmethod
    def of(part: Part) -> "Block":
        return Block(Side(*(part[name] for name in Side._fields)), part["series"], part["starts"])

    def stretch_of(self, places: Int32s) -> Int64s:
        return self.side.bounds.searchsorted(places, "right") - 1


def gather_block(store: Store, seeded: Seeded, work: Workspace, documents: Int64s) -> Contents:
    shelf, stretches = store.shelf, store.stretches(documents)
    sizes, symbols = shelf.ragged(seeded.fields, "field bounds", ["ids", "weights"], documents)
    owner, bounds = stretches["document"], bounds_of(stretches["end"] - stretches["start"])
    side = Side(symbols[0], symbols[1], bounds, documents[owner].astype(np.int32), sizes[owner])
    series = shelf.rows(shelf.names, "series", documents)[owner]
    block = Block(side, series, stretches["start"].copy())

    counts, listed = shelf.ragged(seeded.listings, "listing bounds", Listing._fields, documents)
    listed[1] += bounds_of(sizes)[:-1].astype(np.int32).repeat(counts)
    order = np.argsort(listed[0], kind="stable")
    listing = Listing(listed.pop(0)[order], listed.pop()[order])
    del order

    crowded = slice(listing.codes.searchsorted(MUCH_COPIED), None)
    candidates = np.zeros(len(listing.codes[crowded]), CANDIDATE)
    candidates["code"], candidates["place"] = listing.codes[crowded], listing.places[crowded]
    candidates["series"] = series[block.stretch_of(candidates["place"])]
    return {
        **side._asdict(),
        **listing._asdict(),
        "series": series,
        "starts": block.starts,
        "candidates": first_of_each_series(candidates),
    }


def first_of_each_series(candidates: Records) -> Records:
    """For each code, as many as it may have representatives. They must come by code."""
    chosen = np.zeros(len(candidates), np.bool_)
    _choose(candidates, np.empty(REPRESENTATIVES, np.uint64), chosen)
    return candidates[chosen]


@kernel
def _choose(candidates: Records, taken: UInt64s, chosen: Flags) -> None:
    count = 0
    for number in range(len(candidates)):
        if number and candidates[number]["code"] != candidates[number - 1]["code"]:
            count = 0
        chosen[number] = count < len(taken)
        for series in taken[:count]:
            chosen[number] &= series != candidates[number]["series"]
        if chosen[number]:
            taken[count] = candidates[number]["series"]
            count += 1
