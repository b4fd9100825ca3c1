"""Counts and finds set bits inside kernels."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from retold.model.arrays import Int32s, UInt8s, UInt64s
from retold.runtime.kernel import inner_kernel, unsigned

_LOW_BITS = np.uint64(0x0101010101010101)
# Multiplying by this moves the low bits of eight bytes into the top byte.
_GATHER = np.uint64(0x0102040810204080)


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int | np.uint64], int]:
    """Makes a function of 64 bits from one instruction. LLVM does not always spot it in a loop."""

    def typed(_: Any, bits: Any) -> Any:
        return types.int64(types.uint64), lambda _, builder, __, values: emit(builder, values[0])

    return cast("Callable[[int | np.uint64], int]", intrinsic(typed))


count_bits = _instruction(lambda builder, bits: builder.ctpop(bits))
"""In a kernel, the number of set bits."""
lowest_bit = _instruction(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
"""In a kernel, the index of the lowest set bit: 0b10100 gives 2."""


def cleared_flags(count: int) -> UInt8s:
    """Bytes for `count` flags, padded to the multiple of 64 that `list_flagged` reads."""
    return np.zeros(count + -count % 64, np.uint8)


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
