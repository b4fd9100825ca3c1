"""Numbers the runs of a fixed length in a sequence of symbols."""

import numpy as np

from retold.model.arrays import Int32s, UInt64s
from retold.runtime.kernel import kernel
from retold.text.hashing import intern, scramble
from retold.text.shingles import hash_runs


def numbered_runs(symbols: Int32s, length: int) -> tuple[Int32s, int]:
    """For each start, a number that equal runs share; and how many numbers there are."""
    hashes = np.empty(len(symbols), np.uint64)
    _scramble_all(symbols, hashes)
    numbers, firsts = intern(hash_runs(hashes, length), expected=len(symbols))
    return numbers, len(firsts)


@kernel
def _scramble_all(symbols: Int32s, hashes: UInt64s) -> None:
    for place in range(len(symbols)):
        hashes[place] = scramble(np.uint64(symbols[place] + 1))
