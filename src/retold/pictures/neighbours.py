"""Proposes candidate pairs, by finding 256-bit codes with a small Hamming distance.

Codes are sorted by a random choice of their bits, and each is compared with the next few. Close
codes agree on a long prefix for some of the choices (Charikar 2002). The work after each sort is
linear, however many codes are alike.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt64s
from retold.model.errors import LimitError
from retold.runtime.bits import count_bits
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.runtime.workers import Workers

_KEY_BITS, _INDEX_BITS = 34, 30
"""A sort key has the chosen bits of a code at the top, and the code's index below them."""
_WINDOW = 4
MOST_CODES = 1 << _INDEX_BITS


class Codes(NamedTuple):
    bits: UInt64s
    owner: Int32s
    """The picture that each code belongs to."""
    is_upright: Flags
    """False for the code of a turned or mirrored picture.

    Two such codes are never paired, since the upright ones give the same information.
    """


def check_count(files: int, codes_each: int) -> None:
    """Raises `LimitError` if the files may have more codes than a sort key has room to number."""
    if files > (most := MOST_CODES // codes_each):
        raise LimitError(
            f"There are {files:,} files, and one job can compare at most {most:,} pictures. "
            "Divide them among several jobs."
        )


def votes(codes: Codes, orders: int, most_distance: int, workers: Workers) -> tuple[Int64s, Int64s]:
    """Returns the pairs of pictures that have close codes, and how many pairs of codes each has.

    A pair has the lower picture in the high 32 bits. `orders` is how many sorts are tried.
    There may be at most `MOST_CODES` codes, which `check_count` ensures before any file is read.
    """
    code_pairs, close_pairs = np.empty(0, np.int64), partial(_close_pairs, codes, most_distance)
    for found in workers.stream(close_pairs, range(orders), "Indexing"):
        code_pairs = np.append(code_pairs, found)
        code_pairs.sort()
        # Drops the pairs of codes that several orders have found.
        code_pairs = code_pairs[np.diff(code_pairs, prepend=-1) != 0]
    x, y = codes.owner[code_pairs >> 32].astype(np.int64), codes.owner[code_pairs & 0xFFFFFFFF]
    return np.unique(np.minimum(x, y) << 32 | np.maximum(x, y), return_counts=True)


def _close_pairs(codes: Codes, most_distance: int, seed: int) -> Int64s:
    """Returns the close pairs that one random order finds, as packed indices of codes."""
    chosen = np.random.default_rng(seed).permutation(256)[:_KEY_BITS]
    # For each byte of a code and each of its values, the bits that it gives to the key.
    table = np.zeros((32, 256), np.uint64)
    for rank, bit in enumerate(chosen.tolist()):
        table[bit // 8] |= (np.arange(256, dtype=np.uint64) >> bit % 8 & 1) << 63 - rank
    keys, found = np.empty(len(codes.owner), np.uint64), np.empty(len(codes.owner), np.int64)
    _make_keys(codes.bits.view(np.uint8), table, keys)
    keys.sort()
    return found[: _scan(codes, keys, most_distance, found)].copy()


@inner_kernel
def distance(x: UInt64s, y: UInt64s) -> int:
    """Returns the Hamming distance of two codes."""
    return (
        count_bits(x[0] ^ y[0])
        + count_bits(x[1] ^ y[1])
        + count_bits(x[2] ^ y[2])
        + count_bits(x[3] ^ y[3])
    )


@kernel
def _make_keys(codes: UInt8s, table: UInt64s, keys: UInt64s) -> None:
    """Fills `keys` with each code's sort key: its chosen bits, above its index.

    `table` gives the key's bits for each value of each byte, so a code takes 32 lookups.
    """
    for place in range(len(keys)):
        key = np.uint64(place)
        for byte in range(32):
            key |= table[byte, codes[place, byte]]
        keys[place] = key


@kernel
def _scan(codes: Codes, keys: UInt64s, most_distance: int, found: Int64s) -> int:
    """Pairs each code with the nearest of the `_WINDOW` codes that follow it in the sorted `keys`.

    The partner must be of another picture, and within `most_distance`. Fills `found` with the
    pairs, the lower index in the high 32 bits, and returns how many there are. The cost is linear.
    """
    count, mask = 0, np.uint64(MOST_CODES - 1)
    for rank in range(len(keys)):
        place, best, least = wide(keys[rank] & mask), -1, most_distance + 1
        for key in keys[rank + 1 : rank + 1 + _WINDOW]:
            other = wide(key & mask)
            bits_apart = distance(codes.bits[place], codes.bits[other])
            has_upright = codes.is_upright[place] or codes.is_upright[other]
            if bits_apart < least and has_upright and codes.owner[place] != codes.owner[other]:
                best, least = other, bits_apart
        if best >= 0:
            found[count] = min(place, best) << 32 | max(place, best)
            count += 1
    return count
