"""The hash of a word, and interning by it. Stored files will hold it, so it must never change.

A word's hash is 64-bit FNV-1a over its code points, each taken whole, followed by `scramble`.
"""

from collections.abc import Sequence

import numpy as np

from retold.execution.arrays import Flags, Int32s, UInt8s, UInt32s, UInt64s, bounds_of
from retold.execution.kernel import inner_kernel, kernel, unsigned
from retold.text.characters import code_points

_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_USUAL_VOCABULARY = 1 << 16
_NOT_ASCII = 0x80
_USUAL_WORD = 8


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


def hash_ascii_spans(
    codes: UInt32s, starts: Int32s, ends: Int32s, lower_case: bool
) -> tuple[UInt64s, Flags]:
    """Hashes the spans that are all ASCII, perhaps in lower case, and flags the others."""
    narrow = np.zeros(len(codes) + _USUAL_WORD, np.uint8)
    _narrow(codes, ord("a") - ord("A") if lower_case else 0, narrow)
    hashes, not_ascii = np.empty(len(starts), np.uint64), np.empty(len(starts), np.bool_)
    _hash_ascii_spans(narrow, starts, ends, hashes, not_ascii)
    return hashes, not_ascii


def intern(hashes: UInt64s, expected: int = _USUAL_VOCABULARY) -> tuple[Int32s, Int32s]:
    """Number distinct hashes as they appear. Returns each one's number, and where each first is."""
    numbers, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    # A table sized for the vocabulary stays in the CPU's cache; one sized for the text would not.
    size = 2 << max(min(expected, len(hashes)) - 1, 1).bit_length()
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
def _narrow(codes: UInt32s, case_shift: int, narrow: UInt8s) -> None:
    for position in range(len(codes)):
        code = codes[position]
        narrow[position] = min(code + (case_shift if 0x41 <= code <= 0x5A else 0), _NOT_ASCII)


@kernel
def _hash_ascii_spans(
    narrow: UInt8s, starts: Int32s, ends: Int32s, hashes: UInt64s, not_ascii: Flags
) -> None:
    """Always takes eight steps and picks the right one: a loop to the word's end mispredicts."""
    values, bits = np.empty(_USUAL_WORD + 1, np.uint64), np.empty(_USUAL_WORD + 1, np.uint8)
    for span in range(len(starts)):
        value, seen = _FNV_OFFSET, np.uint8(0)
        for step in range(_USUAL_WORD):
            code = narrow[unsigned(starts[span] + step)]
            value, seen = (value ^ np.uint64(code)) * _FNV_PRIME, seen | code
            values[step + 1], bits[step + 1] = value, seen
        last = unsigned(min(ends[span] - starts[span], _USUAL_WORD))
        value, seen = values[last], bits[last]
        for position in range(starts[span] + _USUAL_WORD, ends[span]):
            code = narrow[unsigned(position)]
            value, seen = (value ^ np.uint64(code)) * _FNV_PRIME, seen | code
        hashes[span], not_ascii[span] = scramble(value), seen >= _NOT_ASCII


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
