"""Aligns one block with itself and all before it, exactly as `Search` would in one field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Integers, Records, UInt64s, partition
from retold.passages.extension import Allowance
from retold.passages.search import Found, Search
from retold.passages.sides import Seeds, Sides
from retold.passages.spilled.blocks import CANDIDATE, Block, Listing, first_of_each_series
from retold.passages.spilled.seeding import MUCH_COPIED
from retold.runtime.kernel import kernel
from retold.runtime.searching import first_from
from retold.runtime.workspace import Workspace

_SEEDS_A_STEP = 400_000
# Set in a code, it seeks the shingle's representatives rather than all its copies.
_REPRESENTATIVE = np.uint64(1 << 63)


@dataclass(frozen=True)
class Blocks:
    parts: list[str]
    references: int | None
    """If there is a reference set, it is in the blocks before this one."""

    def paired_with(self, block: int) -> range:
        if self.references is None:
            return range(block + 1)
        return range(self.references if block >= self.references else 0)


class _Matches(NamedTuple):
    """Row n of one listing has the code of `counts[n]` rows of another, from `firsts[n]` on."""

    rows: Integers
    firsts: Int64s
    counts: Int64s


def align_block(search: Search, blocks: Blocks, work: Workspace, number: int) -> Found:
    """In the result, `a` and `b` are documents, and ranges are of each one's own symbols."""
    own = work[blocks.parts[number]]
    a, chosen = Block.of(own), _representatives(blocks, work, number)
    listing = Listing(own["codes"], own["places"])
    crowded = listing.places[listing.codes >= MUCH_COPIED]
    allowance = Allowance.of(len(a.side.ids)) if blocks.references is None else None
    if allowance:
        allowance.much_copied[crowded] = True
    sought = _sought(listing, chosen["place"][chosen["block"] == number], len(a.side.ids))

    found = [Found.total([])._replace(capped=_second_representatives(chosen, number))]
    for earlier in blocks.paired_with(number):
        part, among = work[blocks.parts[earlier]], chosen[chosen["block"] == earlier]
        offered = Listing(
            np.concatenate([part["codes"], among["code"] | _REPRESENTATIVE]),
            np.concatenate([part["places"], among["place"]]),
        )
        if len((matches := _matches(sought.codes, offered.codes)).rows):
            b = a if earlier == number else Block.of(part)
            for seeds in _seeds(a, b, sought, offered, matches):
                grown = search.grow(Sides(a.side, b.side, same=False), seeds, allowance)
                found.append(_chosen(search, grown, a, b))
    return Found.total(found)


def _representatives(blocks: Blocks, work: Workspace, number: int) -> Records:
    """Of the block's much-copied shingles, up to its end. By code, and then in their order."""
    codes = work[blocks.parts[number]]["candidates"]["code"]
    references = min(blocks.references or 0, number + 1)
    sides = []
    for side in (range(references), range(references, number + 1)) if len(codes) else ():
        chosen = np.empty(0, CANDIDATE)
        for block in side:
            more = work[blocks.parts[block]]["candidates"]
            more["block"] = block
            is_wanted = codes.take(codes.searchsorted(more["code"]), mode="clip") == more["code"]
            chosen = first_of_each_series(_by_code([chosen, more[is_wanted]]))
        sides.append(chosen)
    return _by_code([np.empty(0, CANDIDATE), *sides])


def _by_code(parts: list[Records]) -> Records:
    candidates = np.concatenate(parts)
    return candidates[np.argsort(candidates["code"], kind="stable")]


def _second_representatives(chosen: Records, block: int) -> int:
    """So each much-copied shingle that has copies to pair is counted in just one block."""
    seconds = np.unique(chosen["code"], return_index=True, return_counts=True)
    return int(np.count_nonzero(chosen["block"][(seconds[1] + 1)[seconds[2] > 1]] == block))


def _sought(listing: Listing, representatives: Records, size: int) -> Listing:
    """A representative seeks all copies of its shingle, and the other copies seek those."""
    is_representative = np.zeros(size, np.bool_)
    is_representative[representatives] = True
    others: Flags = (listing.codes >= MUCH_COPIED) & ~is_representative[listing.places]
    return Listing(
        np.concatenate([listing.codes[~others], listing.codes[others] | _REPRESENTATIVE]),
        np.concatenate([listing.places[~others], listing.places[others]]),
    )


def _matches(sought: UInt64s, offered: UInt64s) -> _Matches:
    table = np.empty((3, len(sought)), np.int64)
    count = _match(sought, offered, _Matches(*table))
    return _Matches(*table[:, :count])


def _seeds(
    a: Block, b: Block, sought: Listing, offered: Listing, matches: _Matches
) -> Iterator[Seeds]:
    """A few whole documents of side a at a time."""
    keys = sought.places[matches.rows].astype(np.int64) << 32 | np.arange(len(matches.rows))
    keys.sort()
    places, order = (keys >> 32).astype(np.int32), keys & 0xFFFFFFFF
    firsts, counts = matches.firsts[order], matches.counts[order]
    del keys, order
    documents = a.side.bounds[:-1][np.diff(a.side.document, prepend=-1) != 0]
    edges = np.unique([*places.searchsorted(documents.astype(np.int32)), len(places)])
    for step in partition(np.add.reduceat(counts, edges[:-1]), _SEEDS_A_STEP):
        own = slice(edges[step.start], edges[step.stop])
        step_matches, room = _Matches(places[own], firsts[own], counts[own]), counts[own].sum()
        seeds, order = Seeds(*np.empty((2, room), np.int32)), np.empty(room, np.int64)
        count = _pair_up(a, b, a is b, step_matches, offered.places, seeds, order)
        yield seeds.sorted_by(order[:count])


def _chosen(search: Search, grown: Found, a: Block, b: Block) -> Found:
    # Joining takes equal numbers for one and the same stretch.
    grown.pieces["b"] += len(a.starts)
    found = search.choose(grown)
    found.pieces["b"] -= len(a.starts)
    for name, block in (("a", a), ("b", b)):
        stretch = found.pieces[name].copy()
        found.pieces[name] = block.side.document[stretch]
        for end in ("start", "end"):
            found.pieces[f"{name}_{end}"] += block.starts[stretch] - block.side.bounds[stretch]
    return found


@kernel
def _match(sought: UInt64s, offered: UInt64s, matches: _Matches) -> int:
    """Both are sorted. Returns how many rows of `sought` have a match."""
    count = first = stop = 0
    for row in range(len(sought)):
        if row == 0 or sought[row] != sought[row - 1]:
            first = stop
            while first < len(offered) and offered[first] < sought[row]:
                first += 1
            stop = first
            while stop < len(offered) and offered[stop] == sought[row]:
                stop += 1
        matches.rows[count], matches.firsts[count], matches.counts[count] = row, first, stop - first
        count += stop > first
    return count


@kernel
def _pair_up(
    a: Block, b: Block, same: bool, matches: _Matches, offered: Int32s, seeds: Seeds, order: Int64s
) -> int:
    """The rows of `matches` are ascending places. Gives each seed a sort key, and counts them."""
    count, own = 0, first_from(a.side.bounds, matches.rows[0] + 1) - 1
    for row in range(len(matches.rows)):
        i, first = matches.rows[row], matches.firsts[row]
        while a.side.bounds[own + 1] <= i:
            own += 1
        for j in offered[first : first + matches.counts[row]]:
            stretch = first_from(b.side.bounds, j + 1) - 1
            seeds.a[count], seeds.b[count], order[count] = i, j, stretch << 32 | count
            count += (a.series[own] != b.series[stretch]) & ((j < i) | (not same))
    return count
