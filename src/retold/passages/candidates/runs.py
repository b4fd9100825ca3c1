"""Merges seeds that follow each other on both sides into *runs*, which are far fewer.

a:  the QUICK BROWN FOX jumps over        three seeds, and one run
b:    a QUICK BROWN FOX jumps over
"""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Records
from retold.passages.layout import Table, stretch_at
from retold.runtime.kernel import inner_kernel, kernel, unsigned, wide
from retold.runtime.lanes import prefetch

SEED = np.dtype(
    [
        ("a_position", "u4"),  # only the low 32 bits, which are enough within one task
        ("b", "i4"),  # a stretch
        ("b_place", "i4"),  # in the document
        ("closeness", "u2"),  # how strongly it suggests that these two copies are closest
        ("is_first_link", "?"),  # b's copy has no earlier partner, and a is its first later one
    ],
    align=True,
)
RUN = np.dtype(
    [
        ("a", "i4"),  # two stretches
        ("b", "i4"),
        ("a_place", "i4"),  # of its first seed
        ("b_place", "i4"),
        ("closeness", "i8"),  # the sum over its seeds
        ("length", "i4"),  # in seeds
        ("first_links", "i4"),  # how many of its seeds are first links
        ("is_frequent", "?"),  # it pairs a frequent shingle with a representative
    ],
    align=True,
)
_SPREAD = 0x9E3779B1
_PREFETCH_DISTANCE = 16


class _Scratch(NamedTuple):
    ends: Int32s
    order: Int32s
    """The seeds' indexes, sorted by position. Those of position p end at `ends[p]`."""
    slots: Int64s
    """Two hash tables, for even and odd positions, of the runs that reach the position. A slot
    holds `position << 32 | run`, so old entries are recognised and need no clearing."""


def runs_of(seeds: Records, frequent: Records, table: Table, stretches: range) -> Records:
    """Merges the seeds whose side a is in `stretches` into RUN records, and adds the `frequent`
    runs.

    The result is sorted by side b's stretch, and then along side a.
    """
    origin, size = (
        table.bounds[stretches.start],
        np.ptp(table.bounds[[stretches.start, stretches.stop]]),
    )
    ends, by_position = np.zeros(size + 1, np.int32), np.empty(len(seeds), np.int32)
    max_seeds = _sort_by_position(seeds, origin, ends, by_position)
    scratch = _Scratch(ends, by_position, np.full((2, 4 << max_seeds.bit_length()), -2 << 32))
    runs = np.empty(len(seeds) + len(frequent), RUN)
    count = _merge(seeds, table, stretches.start, stretches.stop, scratch, runs)
    runs, order = runs[: count + len(frequent)], np.arange(count)
    if len(frequent):
        by_place = np.argsort(_along_a(frequent, table, origin) << 32 | frequent["b_place"])
        runs[count:] = frequent.take(by_place)
        order = np.argsort(_along_a(runs, table, origin), kind="stable")
    # A stable argsort by side b's stretch, done as a plain sort with the index in the low bits.
    keys = runs["b"][order].astype(np.int64) << 32 | np.arange(len(order))
    keys.sort()
    ordered: Records = runs.take(order[keys & 0xFFFFFFFF])
    return ordered


def runs_of_copies(positions: Int64s, table: Table) -> Int64s:
    """Cuts rows of positions into runs, in which every column goes up by one. Returns their bounds.

    A negative position stands for none.
    """
    is_new = np.ones(len(positions) + 1, np.bool_)
    _find_breaks(positions, table, is_new)
    return np.flatnonzero(is_new)


def _along_a(runs: Records, table: Table, origin: int) -> Int64s:
    return table.positions(runs["a"], runs["a_place"]) - origin


@kernel
def _find_breaks(positions: Int64s, table: Table, is_new: Flags) -> None:
    """Sets `is_new[row]` where a row does not continue the one before.

    It continues if each position is one higher and in the same stretch, or is still absent: [5, 20,
    -1] is continued by [6, 21, -1]. The time is linear.
    """
    for row in range(1, len(positions)):
        is_new[row] = False
        for column in range(positions.shape[1]):
            position, before = positions[row, column], positions[row - 1, column]
            is_new[row] |= position != before + (before >= 0)
            if position >= 0 and not is_new[row]:
                is_new[row] = table.bounds[stretch_at(table, position)] == position


@kernel
def _sort_by_position(seeds: Records, origin: int, ends: Int32s, order: Int32s) -> int:
    """Sorts the seeds by their position on side a, with a counting sort.

    Fills `order` and `ends` as `_Scratch` describes, with positions counted from `origin`. Returns
    the largest number of seeds at one position.
    """
    for n in range(len(seeds)):
        ends[(seeds[n]["a_position"] - origin & 0xFFFFFFFF) + 1] += 1
    max_seeds = 0
    for position in range(1, len(ends)):
        max_seeds = max(max_seeds, ends[position])
        ends[position] += ends[position - 1]
    for n in range(len(seeds)):
        position = unsigned(seeds[n]["a_position"] - origin & 0xFFFFFFFF)
        order[unsigned(ends[position])] = n
        ends[position] += 1
    return max_seeds


@kernel
def _merge(
    seeds: Records, table: Table, first: int, stop: int, scratch: _Scratch, runs: Records
) -> int:
    """Fills `runs` from the seeds of the stretches from `first` to `stop`. Returns how many.

    It sweeps along side a. A seed lengthens the run that reached the previous position with the
    same stretches and diagonal, or else starts a run: seeds (5, 20), (6, 21) and (6, 40) give one
    run of 2 and one of 1. The time is linear in the positions and the seeds.
    """
    count = done = 0
    for a in range(first, stop):
        shift = table.bounds[a] - table.bounds[first] - table.stretches[a]["start"]
        for place in range(table.stretches[a]["start"], table.stretches[a]["end"]):
            position = place + shift
            here, before = scratch.slots[position & 1], scratch.slots[~position & 1]
            for n in range(done, scratch.ends[unsigned(position)]):
                # The seeds are read at random, so the wait for a later one starts now.
                prefetch(
                    seeds,
                    wide(scratch.order[unsigned(min(n + _PREFETCH_DISTANCE, len(seeds) - 1))]),
                )
                seed = seeds[unsigned(scratch.order[unsigned(n)])]
                key = wide(a), wide(seed["b"]), seed["b_place"] - place
                # A longer shingle may start at the very same places, and adds only its closeness.
                slot, number = _find(here, position, runs, key)
                if number < 0:
                    number = _find(before, position - 1, runs, key)[1]
                    if number < 0:
                        number, run = count, runs[count]
                        run["a"], run["a_place"] = a, place
                        run["b"], run["b_place"] = seed["b"], seed["b_place"]
                        run["length"] = run["closeness"] = run["first_links"] = 0
                        run["is_frequent"] = False
                        count += 1
                    here[slot] = position << 32 | number
                    runs[unsigned(number)]["length"] += 1
                runs[unsigned(number)]["closeness"] += seed["closeness"]
                runs[unsigned(number)]["first_links"] += seed["is_first_link"]
            done = scratch.ends[unsigned(position)]
    return count


@inner_kernel
def _find(
    slots: Int64s, position: int, runs: Records, key: tuple[int, int, int]
) -> tuple[int, int]:
    """Looks for the run with `key`, its two stretches and its diagonal, that reaches `position`.

    Returns its slot and its number, or a free slot and -1.
    """
    slot = ((key[1] * _SPREAD + key[2]) * _SPREAD >> 16) & len(slots) - 1
    while slots[unsigned(slot)] >> 32 == position:
        number = slots[unsigned(slot)] & 0xFFFFFFFF
        run = runs[unsigned(number)]
        if run["a"] == key[0] and run["b"] == key[1] and run["b_place"] - run["a_place"] == key[2]:
            return slot, number
        slot = slot + 1 & len(slots) - 1
    return slot, -1
