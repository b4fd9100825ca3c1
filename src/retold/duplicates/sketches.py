"""Small bitmaps that rule out most candidates before they are verified: the bitmap filter.

A sketch is two or more 64-bit words. The dense sets of `partition_keys.py` get one, and under
MinHash all sets do. Each shingle flips one bit of its set's sketch, so two sketches differ in no
more bits than their sets do in shingles. Two matches differ in no more than their two slacks added
(`Measure.slacks`).
"""

from typing import NamedTuple

import numpy as np

from retold.duplicates.blocks import BlockSets
from retold.duplicates.prefix_filter import Measure
from retold.model.arrays import Floats, Int32s, UInt64s
from retold.runtime.bits import count_bits
from retold.runtime.kernel import inner_kernel, kernel, unsigned
from retold.text.hashing import scramble

# Unrelated sketches differ in half their bits at most, which must be well over two usual slacks.
_BITS_PER_SLACK, _MOST_WORDS = 14, 64


class Sketches(NamedTuple):
    words: UInt64s
    """A row of 64-bit words for each set."""
    slacks: Floats

    @staticmethod
    def of(sets: BlockSets, numbers: Int32s, count: int, measure: Measure) -> "Sketches":
        """Sketches `sets` into the rows `numbers` of a table of `count`.

        Other rows mean nothing.
        """
        slacks = np.zeros(count)
        slacks[numbers] = measure.slacks(sets.sizes, sets.repeated)
        median_slack = np.sort(slacks[numbers])[len(numbers) // 2] if len(numbers) else 0
        width = min(max(int(_BITS_PER_SLACK * median_slack) // 64 + 1, 2), _MOST_WORDS)
        words = np.zeros((count, width), np.uint64)
        if len(numbers):
            _sketch(sets, numbers, words)
        return Sketches(words, slacks)


@inner_kernel
def may_match(sketches: Sketches, a: int, b: int) -> bool:
    """Returns False if the sketches of sets a and b differ in too many bits for a match.

    The first two words mostly decide. They are unrolled, since a loop would take twice as long.
    """
    words, most = sketches.words, sketches.slacks[a] + sketches.slacks[b]
    distance = count_bits(words[a, 0] ^ words[b, 0]) + count_bits(words[a, 1] ^ words[b, 1])
    word = 2
    while distance <= most and word < words.shape[1]:
        distance += count_bits(words[a, unsigned(word)] ^ words[b, unsigned(word)])
        word += 1
    return bool(distance <= most)


@kernel
def _sketch(sets: BlockSets, numbers: Int32s, words: UInt64s) -> None:
    """XORs the masks of each set into row `numbers[row]` of `words`, which must start at 0.

    A block's number chooses the word. Its mask is rotated by a hash of that number, so that the
    same bit of different blocks seldom cancels. The cost is one step for each mask.
    """
    for row in range(len(numbers)):
        for place in range(sets.starts[row], sets.stops[row]):
            block, mask = sets.blocks[unsigned(place)], sets.masks[unsigned(place)]
            rotation = scramble(np.uint64(block)) & np.uint64(63)
            rotated = mask << rotation | mask >> (-rotation & np.uint64(63))
            words[numbers[row], np.uint32(block) % np.uint32(words.shape[1])] ^= rotated
