"""Brings the copies of each shingle together. A key is a shingle's hash above its position.

Sorting would do, but it takes one core, and most keys have no copy. So each task deals its keys
into buckets by their top bits, and each bucket is grouped through a table that stays in the cache.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retold.duplicates.repeats import find_bucket_ends
from retold.model.arrays import Int32s, Int64s, UInt64s, joined
from retold.runtime.kernel import kernel, unsigned
from retold.runtime.workers import Workers
from retold.text.hashing import intern

_KEYS_A_TASK = 1 << 18
_KEYS_A_BUCKET = 1 << 15
_MOST_BUCKET_BITS = 10


class _Dealt(NamedTuple):
    bucket_bounds: Int64s
    keys: UInt64s


def grouped_keys(
    keys_of: Callable[[Int32s], UInt64s], positions: Int32s, position_bits: int, workers: Workers
) -> UInt64s:
    """Copies lie side by side, in the order of `positions`. A key without one may be left out."""
    if len(positions) <= _KEYS_A_TASK:
        return np.sort(keys_of(positions))
    bucket_bits = min((len(positions) // _KEYS_A_BUCKET).bit_length(), _MOST_BUCKET_BITS)

    def deal(first: int) -> _Dealt:
        keys = keys_of(positions[first : first + _KEYS_A_TASK])
        dealt = _Dealt(np.zeros((1 << bucket_bits) + 1, np.int64), np.empty_like(keys))
        _deal(keys, np.uint64(64 - bucket_bits), dealt)
        return dealt

    def group(bucket: int) -> UInt64s:
        keys = joined([own[bounds[bucket] : bounds[bucket + 1]] for bounds, own in tasks])
        numbers, firsts = intern(keys >> np.uint64(position_bits), len(keys))
        grouped = np.empty(len(keys) + 1, np.uint64)
        return grouped[: _gather(keys, numbers, np.zeros(len(firsts), np.int32), grouped)].copy()

    tasks = workers.map(deal, range(0, len(positions), _KEYS_A_TASK))
    return np.concatenate(workers.map(group, range(1 << bucket_bits)))


@kernel
def _deal(keys: UInt64s, shift: np.uint64, dealt: _Dealt) -> None:
    bounds = dealt.bucket_bounds
    find_bucket_ends(keys, shift, bounds)
    for place in range(len(keys) - 1, -1, -1):
        key = keys[unsigned(place)]
        bounds[key >> shift] -= 1
        dealt.keys[unsigned(bounds[key >> shift])] = key


@kernel
def _gather(keys: UInt64s, numbers: Int32s, places: Int32s, grouped: UInt64s) -> int:
    """Keys without a copy all go to the last place, which saves a branch. Counts the others."""
    for number in numbers:
        places[unsigned(number)] += 1
    count, spare = 0, len(keys)
    for number in range(len(places)):
        copies = places[number]
        places[number] = count if copies > 1 else spare
        count += copies if copies > 1 else 0
    for entry in range(len(keys)):
        number = unsigned(numbers[entry])
        grouped[unsigned(places[number])] = keys[entry]
        places[number] += 1
    return count
