"""A checksum for each kilobyte of a file, so that a query verifies only what it reads.

A block's checksum adds up its 64-bit words, each scrambled together with its place in the file.
Scrambling is one-to-one, so a change to one word always shows. Any other change, such as a block
of zeros or one in the wrong place, has about one chance in 2**64 of passing.

Whatever reads a mapped array names the range to `verify`, before or after reading, and calls
`Guard.is_whole` before it uses the result. For a binary search, the two items around the answer
are enough: it has compared both, and if they are whole the answer is that of the whole array.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Integers, UInt64s
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.hashing import scramble

# Both are part of the format.
BLOCK_BYTES = 1024
_STEP = np.uint64(0x9E3779B97F4A7C15)
_BLOCK_WORDS = BLOCK_BYTES // 8


class Guard(NamedTuple):
    """The bytes of a file that have checksums. Threads may share it."""

    words: UInt64s
    checksums: UInt64s
    seen: Flags
    """By block, whether it has been verified."""
    failed: Flags
    """One flag, which stays set."""

    @staticmethod
    def of(data: memoryview, checksums: memoryview) -> "Guard":
        sums = np.frombuffer(checksums, np.uint64)
        seen, failed = np.zeros(len(sums), np.bool_), np.zeros(1, np.bool_)
        return Guard(np.frombuffer(data, np.uint64), sums, seen, failed)

    def is_whole(self) -> bool:
        """As far as it has been verified."""
        return not self.failed[0]


UNGUARDED = Guard.of(memoryview(bytearray()), memoryview(bytearray()))
"""For arrays that are in no file."""


def block_checksums(pieces: Sequence[Any]) -> UInt64s:
    """Of buffers end to end. Each is a whole number of 64-bit words."""
    parts = [np.frombuffer(piece, np.uint64) for piece in pieces]
    checksums, first = np.zeros(-(-sum(map(len, parts)) // _BLOCK_WORDS), np.uint64), 0
    for words in parts:
        _add_to_blocks(words, first, checksums)
        first += len(words)
    return checksums


@kernel
def verify_ranges(guard: Guard, array: NDArray[Any], starts: Integers, stops: Integers) -> None:
    for n in range(len(starts)):
        verify(guard, array, wide(starts[n]), wide(stops[n]))


@inner_kernel
def verify(guard: Guard, array: NDArray[Any], start: int, stop: int) -> None:
    """`array` is a view of the guard's bytes. The range may reach past either of its ends."""
    origin = wide(array.ctypes.data) - wide(guard.words.ctypes.data)
    low = origin + max(start, 0) * array.itemsize
    high = origin + min(stop, len(array)) * array.itemsize
    if low < 0 or low >= high:
        return
    for block in range(low // BLOCK_BYTES, min((high - 1) // BLOCK_BYTES + 1, len(guard.seen))):
        if not guard.seen[block]:
            first = block * _BLOCK_WORDS
            if _sum(guard.words[first : first + _BLOCK_WORDS], first) == guard.checksums[block]:
                guard.seen[block] = True
            else:
                guard.failed[0] = True


@kernel
def _add_to_blocks(words: UInt64s, first: int, checksums: UInt64s) -> None:
    for start in range(-(first % _BLOCK_WORDS), len(words), _BLOCK_WORDS):
        own = words[max(start, 0) : start + _BLOCK_WORDS]
        checksums[(first + start) // _BLOCK_WORDS] += _sum(own, first + max(start, 0))


@inner_kernel
def _sum(words: UInt64s, first: int) -> np.uint64:
    total, salt = np.uint64(0), np.uint64(first) * _STEP
    for n in range(len(words)):
        salt += _STEP
        total += scramble(words[n] ^ salt)
    return total
