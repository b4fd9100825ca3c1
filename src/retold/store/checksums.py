"""Detects damage in a mapped file block by block, so that a query verifies only what it reads.

Each kilobyte has a checksum: the sum of its 64-bit words, each hashed together with its position in
the file. The hash is one-to-one, so a change to one word always shows. Any other change, such as a
block of zeros or one in the wrong place, has about one chance in 2**64 of passing.

Code that reads a mapped array passes the range to `verify`, before or after reading, and calls
`Guard.is_intact` before it uses the result. For a binary search, verifying the two items around the
answer is enough: the search has compared both, and if they are intact then the undamaged array
gives the same answer.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retold.model.arrays import Flags, Integers, UInt64s
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.hashing import GOLDEN_RATIO, scramble

# It is part of the format.
BLOCK_BYTES = 1024
_BLOCK_WORDS = BLOCK_BYTES // 8


class Guard(NamedTuple):
    """A file's bytes, their checksums, and what has been verified so far. Threads may share it."""

    words: UInt64s
    checksums: UInt64s
    seen: Flags
    """For each block, whether it has passed verification."""
    failed: Flags
    """A single flag, which is set for good once any block fails."""

    @staticmethod
    def of(data: memoryview, checksums: memoryview) -> "Guard":
        sums = np.frombuffer(checksums, np.uint64)
        seen, failed = np.zeros(len(sums), np.bool_), np.zeros(1, np.bool_)
        return Guard(np.frombuffer(data, np.uint64), sums, seen, failed)

    def is_intact(self) -> bool:
        """Whether all blocks that have been verified so far matched their checksums."""
        return not self.failed[0]


UNGUARDED = Guard.of(memoryview(bytearray()), memoryview(bytearray()))
"""A guard that verifies nothing, for arrays that are not in a file."""


def block_checksums(pieces: Sequence[Any]) -> UInt64s:
    """The checksum of each block of some buffers end to end. Each holds whole 64-bit words."""
    parts = [np.frombuffer(piece, np.uint64) for piece in pieces]
    checksums, first = np.zeros(-(-sum(map(len, parts)) // _BLOCK_WORDS), np.uint64), 0
    for words in parts:
        _add_to_blocks(words, first, checksums)
        first += len(words)
    return checksums


@kernel
def verify_ranges(guard: Guard, array: NDArray[Any], starts: Integers, stops: Integers) -> None:
    """Calls `verify` on each range `array[starts[n] : stops[n]]`. The outcome is left in
    `guard`."""
    for n in range(len(starts)):
        verify(guard, array, wide(starts[n]), wide(stops[n]))


@inner_kernel
def verify(guard: Guard, array: NDArray[Any], start: int, stop: int) -> None:
    """Checks the blocks that hold `array[start:stop]`, and sets `guard.failed` if one is damaged.

    `array` is a view of the guard's bytes. The range may reach past either of its ends. A block
    that has passed is not summed again.
    """
    # The difference of the two addresses is the array's offset in the file.
    origin = wide(array.ctypes.data) - wide(guard.words.ctypes.data)
    low = origin + max(start, 0) * array.itemsize
    high = origin + min(stop, len(array)) * array.itemsize
    if low < 0 or low >= high:
        return
    for block in range(low // BLOCK_BYTES, min((high - 1) // BLOCK_BYTES + 1, len(guard.seen))):
        if not guard.seen[block]:
            first = block * _BLOCK_WORDS
            if (
                _checksum(guard.words[first : first + _BLOCK_WORDS], first)
                == guard.checksums[block]
            ):
                guard.seen[block] = True
            else:
                guard.failed[0] = True


@kernel
def _add_to_blocks(words: UInt64s, first: int, checksums: UInt64s) -> None:
    """Adds `words`, which start at word `first` of the file, to the checksums of their blocks.

    A checksum is a sum, so a block that spans two buffers can be added up in two calls.
    """
    # `start` is where each block begins in `words`. The first may begin in an earlier buffer.
    for start in range(-(first % _BLOCK_WORDS), len(words), _BLOCK_WORDS):
        in_block = words[max(start, 0) : start + _BLOCK_WORDS]
        checksums[(first + start) // _BLOCK_WORDS] += _checksum(in_block, first + max(start, 0))


@inner_kernel
def _checksum(words: UInt64s, first: int) -> np.uint64:
    """The checksum of `words`, which start at word `first` of the file."""
    total, salt = np.uint64(0), np.uint64(first) * GOLDEN_RATIO
    for n in range(len(words)):
        salt += GOLDEN_RATIO
        total += scramble(words[n] ^ salt)
    return total
