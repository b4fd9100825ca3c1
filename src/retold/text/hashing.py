"""Hashes words to 64 bits, and numbers distinct hashes.

Stored files hold the hash of a word, so it must never change. It starts as the word's length in
UTF-8 bytes times `GOLDEN_RATIO`. Each chunk of eight bytes is XORed in as a little-endian number,
and `scramble` follows. The last chunk is padded with zeros.
"""

from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt32s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, unsigned

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio: the usual odd multiplier of a hash. Stored formats rely on it."""
_USUAL_VOCABULARY = 1 << 16
_HYPHEN, _NOT_ASCII, _SPAN_SEPARATOR = 0x2D, 0x80, 0x81
_TOP_BITS = np.uint64(0x8080808080808080)
_CHUNK = 8
_SPANS_PER_ROUND = 1024


@inner_kernel
def scramble(value: np.uint64) -> np.uint64:
    """Mixes a value so that each bit affects all 64. This is the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def hash_words(words: Sequence[str]) -> UInt64s:
    """Returns the hash of each word."""
    joined = "".join(words)
    data = np.frombuffer(joined.encode("utf-8", "surrogatepass") + bytes(_CHUNK), np.uint8)
    bounds = bounds_of(list(map(len, words)))
    if not joined.isascii():
        # From characters to bytes: every byte but a continuation, 10xxxxxx, starts a character.
        bounds = np.flatnonzero(data & 0xC0 != 0x80)[bounds]
    edges = bounds.astype(np.int32)
    return hash_spans(data, edges[:-1], edges[1:])[0]


def narrowed(codes: UInt32s, lower_case: bool) -> UInt8s:
    """Returns a byte for each code point, so that ASCII words can be hashed where they stand.

    An ASCII character stays itself, perhaps in lower case. Any other becomes 0x80, which marks its
    word as needing the word rules. So does a hyphen, since the key of a rejoined word lacks it. The
    array has one spare chunk at its end, for `hash_spans`.
    """
    narrow = np.empty(len(codes) + _CHUNK, np.uint8)
    _narrow(codes, ord("a") - ord("A") if lower_case else 0, narrow)
    return narrow


def ascii_spans(narrow: UInt8s, starts: Int32s, ends: Int32s) -> list[str]:
    """Returns these spans of `narrowed` bytes as strings, in a tenth of the time of slicing."""
    gathered = np.empty(int((ends - starts).sum()) + len(starts), np.uint8)
    _join_spans(narrow, starts, ends, gathered)
    return str(gathered.data, "latin-1").split(chr(_SPAN_SEPARATOR))[:-1]


def fingerprint_spans(codes: UInt32s, starts: Int32s, ends: Int32s) -> UInt64s:
    """Returns a hash of each span of code points, which is equal for equal spans.

    It is not the hash of the word. `codes` must go on after the last span.
    """
    return hash_spans(codes.view(np.uint8), starts, ends, codes.itemsize)[0]


def intern(hashes: UInt64s, expected: int = _USUAL_VOCABULARY) -> tuple[Int32s, Int32s]:
    """Numbers the distinct hashes in the order in which they appear.

    Returns the number of each hash, and the first position of each number: [7, 5, 7] gives [0, 1,
    0] and [0, 1]. `expected` is a guess at how many are distinct. If it is too low, the work starts
    again with a larger table.
    """
    numbers, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    # A table sized for the vocabulary stays in the CPU's cache; one sized for the text would not.
    size = 2 << max(min(expected, len(hashes)) - 1, 1).bit_length()
    while True:
        slots = np.full(size, -1, np.int32)
        distinct = _intern(hashes, slots, np.empty(size // 2, np.uint64), numbers, firsts)
        if distinct >= 0:
            return numbers, firsts[:distinct]
        size *= 4


def hash_spans(data: UInt8s, starts: Int32s, ends: Int32s, width: int = 1) -> tuple[UInt64s, Flags]:
    """Returns the hash of each span of `data`, and whether it has a byte beyond ASCII.

    `starts` and `ends` count items of `width` bytes. `data` must go on for a chunk after the last
    span.
    """
    # An overlapping view, in which item i is the eight bytes from byte i on.
    chunk_at: UInt64s = np.ndarray(max(len(data) - _CHUNK + 1, 0), "<u8", data, strides=1)
    chunk_at.flags.writeable = chunk_at.flags.aligned = False  # one type, so one compilation
    hashes, not_ascii = np.empty(len(starts), np.uint64), np.empty(len(starts), np.bool_)
    if len(chunk_at) > 1 or len(starts):  # so short a view is another type, to be compiled too
        _hash_spans(
            chunk_at, starts, ends, width, np.empty(_SPANS_PER_ROUND, np.int64), hashes, not_ascii
        )
    return hashes, not_ascii


@kernel
def _narrow(codes: UInt32s, case_shift: int, narrow: UInt8s) -> None:
    """Fills `narrow` as `narrowed` describes, adding `case_shift` to the letters A to Z."""
    for position in range(len(codes)):
        code = np.uint8(min(codes[position], np.uint32(_NOT_ASCII)))
        folded = np.uint8(code + (case_shift if 0x41 <= code <= 0x5A else 0))
        narrow[position] = np.uint8(_NOT_ASCII) if code == _HYPHEN else folded


@kernel
def _join_spans(narrow: UInt8s, starts: Int32s, ends: Int32s, gathered: UInt8s) -> None:
    """Copies the spans of `narrow` to `gathered`, each followed by the separator byte.

    One decode and one `split` then make all their strings.
    """
    place = 0
    for span in range(len(starts)):
        for byte in narrow[starts[span] : ends[span]]:
            gathered[place] = byte
            place += 1
        gathered[place] = _SPAN_SEPARATOR
        place += 1


@kernel
def _hash_spans(
    chunk_at: UInt64s,
    starts: Int32s,
    ends: Int32s,
    width: int,
    longer: Int64s,
    hashes: UInt64s,
    not_ascii: Flags,
) -> None:
    """Fills `hashes` with each span's hash, and `not_ascii` with whether a byte has its top bit.

    A branch on a word's length would often be mispredicted. So each round first hashes the first
    chunk of a thousand spans, and lists in `longer` those of over eight bytes. A second loop adds
    their other chunks. The cost is linear in the bytes.
    """
    for first in range(0, len(starts), len(longer)):
        count = 0
        for place in range(first, min(first + len(longer), len(starts))):
            span = unsigned(place)
            size = (ends[span] - starts[span]) * width
            chunk = _first_bytes(chunk_at[unsigned(starts[span] * width)], size)
            hashes[span] = scramble(np.uint64(size) * GOLDEN_RATIO ^ chunk)
            not_ascii[span] = chunk & _TOP_BITS != 0
            longer[unsigned(count)] = place
            count += size > _CHUNK
        for place in longer[:count]:
            span = unsigned(place)
            for position in range(starts[span] * width + _CHUNK, ends[span] * width, _CHUNK):
                chunk = _first_bytes(chunk_at[unsigned(position)], ends[span] * width - position)
                hashes[span] = scramble(hashes[span] ^ chunk)
                not_ascii[span] |= chunk & _TOP_BITS != 0


@inner_kernel
def _first_bytes(chunk: np.uint64, count: int) -> np.uint64:
    """Returns the chunk with all but its first `count` bytes cleared."""
    half = np.uint64(4 * max(_CHUNK - count, 0))  # a shift by all 64 bits is undefined
    return chunk & ~np.uint64(0) >> half >> half


@kernel
def _intern(hashes: UInt64s, slots: Int32s, known: UInt64s, numbers: Int32s, firsts: Int32s) -> int:
    """Fills `numbers` and `firsts` as `intern` describes, and returns how many hashes are distinct.

    `slots` is a hash table with linear probing. It holds numbers, or -1, and `known` has the hash
    of each number. Returns -1 if `known` fills up, which keeps the table at most half full.
    """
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
