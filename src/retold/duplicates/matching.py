"""Finds the sets that reach the threshold with one given set, and measures them exactly."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.duplicates.postings import Postings, lists_scanned_by
from retold.duplicates.prefix_filter import Measure, required_overlap, similarity
from retold.duplicates.sketches import may_match
from retold.model.arrays import Flags, Floats, Int32s, Int64s, UInt64s
from retold.runtime.bits import count_bits
from retold.runtime.kernel import inner_kernel, kernel, unsigned

_required_overlap, _similarity = inner_kernel(required_overlap), inner_kernel(similarity)


class Index(NamedTuple):
    """All that a search reads: the sets, their posting lists and the similarity measure."""

    sets: BlockSets
    postings: Postings
    measure: Measure


class Scratch(NamedTuple):
    """One thread's working memory, for one pass over the sets."""

    bits: UInt64s
    """A mask for every block, with the shingles of the query set. All are 0 between calls."""
    claimed: Flags
    """For each set, whether it is already in a group, and so is not to be found again."""
    last_probed_by: Int32s
    """For each set, the last query that came across it, so that no pair is checked twice."""
    found: Int32s
    """The query's candidates at first, and then its matches."""
    similarities: Floats

    @staticmethod
    def for_sets(sets: BlockSets) -> "Scratch":
        count = len(sets.sizes)
        bits = np.zeros(sets.block_count(), np.uint64)
        claimed, probed = np.zeros(count, np.bool_), np.full(count, -1, np.int32)
        return Scratch(bits, claimed, probed, np.empty(count, np.int32), np.empty(count))


def measure_pairs(sets: BlockSets, measure: Measure, a: Int64s, b: Int64s) -> Floats:
    """Returns the similarity of each pair, however low.

    It is quickest if equal `a` are together.
    """
    similarities = np.empty(len(a))
    _measure_pairs(sets, measure, a, b, np.zeros(sets.block_count(), np.uint64), similarities)
    return similarities


@inner_kernel
def find_matches(index: Index, query: int, after: int, scratch: Scratch) -> int:
    """Finds the indexed sets with numbers above `after` that reach the threshold with `query`.

    Returns how many there are, and puts them in `scratch.found` and `scratch.similarities`. The
    query is spread out in `scratch.bits` once, so that verifying a candidate costs at most one step
    for each of the candidate's masks.
    """
    sets, measure = index.sets, index.measure
    candidates = _candidates(index, query, after, scratch)
    if not candidates:
        return 0
    count, size = 0, sets.sizes[query]
    _toggle(sets, query, scratch.bits)
    for other in scratch.found[:candidates]:
        least = _required_overlap(measure, size, sets.sizes[other])
        shared = _overlap(sets, other, scratch.bits, least)
        score = _similarity(measure, shared, size, sets.sizes[other])
        if shared >= least and score >= measure.threshold:
            scratch.found[count], scratch.similarities[count] = other, score
            count += 1
    _toggle(sets, query, scratch.bits)
    return count


@inner_kernel
def _candidates(index: Index, query: int, after: int, scratch: Scratch) -> int:
    """Puts in `scratch.found` the sets whose prefix overlaps the query's, and returns how many.

    A posting must share a shingle with the probe, pass the sketch test if its key has one, and pass
    the positional filter: from the block where two sets first collide, they cannot share more
    shingles than either has remaining. Lists are in the order of their sets, so each is scanned
    backwards as far as `after`. The cost is the number of postings scanned.
    """
    postings, sizes, count = index.postings, index.sets.sizes, 0
    for number in range(postings.probe_bounds[query], postings.probe_bounds[query + 1]):
        probe, probe_list = postings.probes[number], postings.probe_lists[number]
        is_unsketched = not postings.is_sketched[probe_list >> 1]
        for which in lists_scanned_by(probe_list):
            for place in range(postings.stops[which] - 1, postings.starts[which] - 1, -1):
                entry = postings.entries[unsigned(place)]
                if entry["set"] <= after:
                    break
                other = unsigned(entry["set"])
                if (
                    entry["mask"] & probe["mask"]
                    and (is_unsketched or may_match(postings.sketches, unsigned(query), other))
                    and scratch.last_probed_by[other] != query
                    and not scratch.claimed[other]
                ):
                    scratch.last_probed_by[other] = query
                    most = min(entry["remaining"], probe["remaining"])
                    scratch.found[unsigned(count)] = other
                    count += most >= _required_overlap(index.measure, sizes[query], sizes[other])
    return count


@inner_kernel
def _toggle(sets: BlockSets, query: int, bits: UInt64s) -> None:
    """Flips a set's shingles in `bits`: one call sets them, and the next clears them."""
    for place in range(sets.starts[query], sets.stops[query]):
        bits[unsigned(sets.blocks[unsigned(place)])] ^= sets.masks[unsigned(place)]


@inner_kernel
def _overlap(sets: BlockSets, other: int, bits: UInt64s, least: float) -> int:
    """Returns how many shingles of set `other` are in `bits`.

    It stops as soon as `least` is out of reach, and then returns some number under that. Rare
    shingles come first, and they are the ones most likely to be missing.
    """
    possible = sets.repeated[other]
    for place in range(sets.starts[other], sets.stops[other]):
        present = bits[unsigned(sets.blocks[unsigned(place)])]
        possible -= count_bits(sets.masks[unsigned(place)] & ~present)
        if possible < least:
            break
    return int(possible)


@kernel
def _measure_pairs(
    sets: BlockSets, measure: Measure, a: Int64s, b: Int64s, bits: UInt64s, similarities: Floats
) -> None:
    """Fills `similarities` with the exact similarity of sets `a[n]` and `b[n]`.

    Set a is spread out in `bits` once for each series of pairs that have it, and cleared after the
    last. Each pair then costs one step for each mask of b.
    """
    for pair in range(len(a)):
        if pair == 0 or a[pair] != a[pair - 1]:
            _toggle(sets, a[pair], bits)
        shared = _overlap(sets, b[pair], bits, 0.0)
        similarities[pair] = _similarity(measure, shared, sets.sizes[a[pair]], sets.sizes[b[pair]])
        if pair + 1 == len(a) or a[pair] != a[pair + 1]:
            _toggle(sets, a[pair], bits)
