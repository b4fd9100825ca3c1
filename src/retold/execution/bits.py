"""Counting and finding set bits."""

import numpy as np

from retold.execution.arrays import Flags, Int32s, UInt64s
from retold.execution.kernel import inner_kernel, kernel, unsigned


def positions_of(flags: Flags) -> Int32s:
    """Like `np.flatnonzero`, but several times faster where flags are neither dense nor rare."""
    packed = np.zeros(len(flags) // 64 + 1, "<u8")
    packed.view(np.uint8)[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    positions = np.empty(np.count_nonzero(flags), np.int32)
    _list_bits(packed, positions)
    return positions


@inner_kernel
def count_bits(bits: np.uint64) -> int:
    """LLVM knows this idiom, and makes it one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def _list_bits(packed: UInt64s, positions: Int32s) -> None:
    count = 0
    for place in range(len(packed)):
        bits = packed[place]
        while bits:
            below_lowest = ~bits & (bits - np.uint64(1))
            positions[unsigned(count)] = 64 * place + count_bits(below_lowest)
            bits &= bits - np.uint64(1)
            count += 1
