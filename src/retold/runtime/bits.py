"""Counts and finds set bits inside kernels."""

import numpy as np

from retold.model.arrays import Int32s, UInt64s
from retold.runtime.kernel import inner_kernel, unsigned

_LOW_BITS = np.uint64(0x0101010101010101)
# Multiplying by this moves the low bits of eight bytes into the top byte.
_GATHER = np.uint64(0x0102040810204080)


@inner_kernel
def count_bits(bits: np.uint64) -> int:
    """The number of set bits. LLVM recognises this loop, and compiles it to one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@inner_kernel
def lowest_bit(bits: int | np.uint64) -> int:
    """The index of the lowest set bit: 0b10100 gives 2."""
    # `~x & (x - 1)` has a one for each trailing zero of x.
    return count_bits(~np.uint64(bits) & (np.uint64(bits) - np.uint64(1)))


@inner_kernel
def list_flagged(words: UInt64s, bit: int, positions: Int32s) -> int:
    """Fills `positions` with the indexes of the bytes that have `bit` set, and returns how many.

    `words` is the byte array viewed as 64-bit numbers. The flags of 64 bytes are gathered into one
    mask, so that a branch is mispredicted once for all 64 and not for each. Bytes after the last
    whole 64 are not read.
    """
    count = 0
    for block in range(len(words) // 8):
        bits = np.uint64(0)
        for word in range(8):
            flagged = words[unsigned(8 * block + word)] >> np.uint64(bit) & _LOW_BITS
            bits |= flagged * _GATHER >> np.uint64(56) << np.uint64(8 * word)
        while bits:
            positions[unsigned(count)] = 64 * block + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            count += 1
    return count
