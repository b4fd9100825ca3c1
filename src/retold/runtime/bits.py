"""Counting and finding set bits."""

import numpy as np

from retold.model.arrays import Int32s, UInt64s
from retold.runtime.kernel import inner_kernel, unsigned

_LOW_BITS = np.uint64(0x0101010101010101)
# Multiplying by this moves the low bits of eight bytes into the top byte.
_GATHER = np.uint64(0x0102040810204080)


@inner_kernel
def count_bits(bits: np.uint64) -> int:
    """LLVM knows this idiom, and makes it one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@inner_kernel
def lowest_bit(bits: int | np.uint64) -> int:
    return count_bits(~np.uint64(bits) & (np.uint64(bits) - np.uint64(1)))


@inner_kernel
def list_flagged(eights: UInt64s, bit: int, positions: Int32s) -> int:
    """Lists the bytes that have `bit` set, and returns how many. They come eight to a number.

    It takes 64 bytes at a time as one mask, so it mispredicts once for them and not for each.
    """
    count = 0
    for place in range(len(eights) // 8):
        bits = np.uint64(0)
        for part in range(8):
            flagged = eights[unsigned(8 * place + part)] >> np.uint64(bit) & _LOW_BITS
            bits |= flagged * _GATHER >> np.uint64(56) << np.uint64(8 * part)
        while bits:
            positions[unsigned(count)] = 64 * place + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            count += 1
    return count
