"""The hash of a word, and interning by it. Stored files will hold it, so it must never change.

A word's hash is 64-bit FNV-1a over its code points, each taken whole, followed by `scramble`.
"""

from collections.abc import Sequence

import numpy as np

from retold.execution.arrays import Int32s, UInt32s, UInt64s, bounds_of
from retold.execution.kernel import inner_kernel, kernel
from retold.text.characters import code_points

_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_FIRST_TABLE_SIZE = 1 << 17


@inner_kernel
def scramble(value: np.uint64) -> np.uint64:
    """Spread every bit over the whole word: the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def hash_words(words: Sequence[str]) -> UInt64s:
    bounds = bounds_of(list(map(len, words))).astype(np.int32)
    return hash_spans(code_points("".join(words)), bounds[:-1], bounds[1:])


def hash_spans(codes: UInt32s, starts: Int32s, ends: Int32s) -> UInt64s:
    hashes = np.empty(len(starts), np.uint64)
    _hash_spans(codes, starts, ends, hashes)
    return hashes


def intern(hashes: UInt64s) -> tuple[Int32s, Int32s]:
    """Number distinct hashes as they appear. Returns each one's number, and where each first is."""
    numbers, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    # A table sized for the vocabulary stays in the CPU's cache; one sized for the text would not.
    size = min(_FIRST_TABLE_SIZE, 4 << len(hashes).bit_length())
    while True:
        slots = np.full(size, -1, np.int32)
        distinct = _intern(hashes, slots, np.empty(size // 2, np.uint64), numbers, firsts)
        if distinct >= 0:
            return numbers, firsts[:distinct]
        size *= 4


@kernel
def _hash_spans(codes: UInt32s, starts: Int32s, ends: Int32s, hashes: UInt64s) -> None:
    for span in range(len(starts)):
        value = _FNV_OFFSET
        for position in range(starts[span], ends[span]):
            value = (value ^ np.uint64(codes[position])) * _FNV_PRIME
        hashes[span] = scramble(value)


@kernel
def _intern(hashes: UInt64s, slots: Int32s, known: UInt64s, numbers: Int32s, firsts: Int32s) -> int:
    """Linear probing in `slots`. Returns the number of distinct hashes, or -1 if `known` fills."""
    mask = len(slots) - 1
    distinct = 0
    for position in range(len(hashes)):
        value = hashes[position]
        slot = np.int64(value >> np.uint64(1)) & mask
        while slots[slot] >= 0 and known[slots[slot]] != value:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            if distinct == len(known):
                return -1
            slots[slot], known[distinct], firsts[distinct] = distinct, value, position
            distinct += 1
        numbers[position] = slots[slot]
    return distinct
