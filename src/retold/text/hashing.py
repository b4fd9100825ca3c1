"""The hash of a word, and interning by it. Stored files will hold it, so it must never change.

A word's hash starts as its length in UTF-8 bytes times `_FACTOR`. Each eight bytes, as a
little-endian number, are XORed in, and `scramble` follows. The last are padded with zeros.
"""

from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt32s, UInt64s, bounds_of
from retold.runtime.kernel import inner_kernel, kernel, unsigned

_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_USUAL_VOCABULARY = 1 << 16
_HYPHEN, _NOT_ASCII, _AFTER_A_SPAN = 0x2D, 0x80, 0x81
_TOP_BITS = np.uint64(0x8080808080808080)
_CHUNK = 8
_SPANS_A_ROUND = 1024


@inner_kernel
def scramble(value: np.uint64) -> np.uint64:
    """Spread every bit over the whole word: the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def hash_words(words: Sequence[str]) -> UInt64s:
    joined = "".join(words)
    data = np.frombuffer(joined.encode("utf-8", "surrogatepass") + bytes(_CHUNK), np.uint8)
    bounds = bounds_of(list(map(len, words)))
    if not joined.isascii():
        bounds = np.flatnonzero(data & 0xC0 != 0x80)[bounds]  # the bytes that start a character
    edges = bounds.astype(np.int32)
    return hash_spans(data, edges[:-1], edges[1:])[0]


def narrowed(codes: UInt32s, lower_case: bool) -> UInt8s:
    """A byte for each code point: its own, or one beyond ASCII if it needs the word rules.

    A hyphen does, since the key of a rejoined word lacks it.
    """
    narrow = np.empty(len(codes) + _CHUNK, np.uint8)
    _narrow(codes, ord("a") - ord("A") if lower_case else 0, narrow)
    return narrow


def ascii_spans(narrow: UInt8s, starts: Int32s, ends: Int32s) -> list[str]:
    """As strings, in a tenth of the time that slicing takes."""
    gathered = np.empty(int((ends - starts).sum()) + len(starts), np.uint8)
    _gather(narrow, starts, ends, gathered)
    return str(gathered.data, "latin-1").split(chr(_AFTER_A_SPAN))[:-1]


def fingerprint_spans(codes: UInt32s, starts: Int32s, ends: Int32s) -> UInt64s:
    """Equal for equal spans, but not their words' hashes. `codes` must go on after the last."""
    return hash_spans(codes.view(np.uint8), starts, ends, codes.itemsize)[0]


def intern(hashes: UInt64s, expected: int = _USUAL_VOCABULARY) -> tuple[Int32s, Int32s]:
    """Number distinct hashes as they appear. Returns each one's number, and where each first is."""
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
    """Also flags those that are not all ASCII. `data` must go on for a chunk after the last."""
    chunk_at: UInt64s = np.ndarray(max(len(data) - _CHUNK + 1, 0), "<u8", data, strides=1)
    chunk_at.flags.writeable = chunk_at.flags.aligned = False  # one type, so one compilation
    hashes, not_ascii = np.empty(len(starts), np.uint64), np.empty(len(starts), np.bool_)
    _hash_spans(
        chunk_at, starts, ends, width, np.empty(_SPANS_A_ROUND, np.int64), hashes, not_ascii
    )
    return hashes, not_ascii


@kernel
def _narrow(codes: UInt32s, case_shift: int, narrow: UInt8s) -> None:
    for position in range(len(codes)):
        code = np.uint8(min(codes[position], np.uint32(_NOT_ASCII)))
        folded = np.uint8(code + (case_shift if 0x41 <= code <= 0x5A else 0))
        narrow[position] = np.uint8(_NOT_ASCII) if code == _HYPHEN else folded


@kernel
def _gather(narrow: UInt8s, starts: Int32s, ends: Int32s, gathered: UInt8s) -> None:
    place = 0
    for span in range(len(starts)):
        for byte in narrow[starts[span] : ends[span]]:
            gathered[place] = byte
            place += 1
        gathered[place] = _AFTER_A_SPAN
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
    """First chunks come first, and longer spans later: a branch on a word's length mispredicts."""
    for first in range(0, len(starts), len(longer)):
        count = 0
        for place in range(first, min(first + len(longer), len(starts))):
            span = unsigned(place)
            size = (ends[span] - starts[span]) * width
            chunk = _first_bytes(chunk_at[unsigned(starts[span] * width)], size)
            hashes[span] = scramble(np.uint64(size) * _FACTOR ^ chunk)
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
    half = np.uint64(4 * max(_CHUNK - count, 0))  # a shift by all 64 bits is undefined
    return chunk & ~np.uint64(0) >> half >> half


@kernel
def _intern(hashes: UInt64s, slots: Int32s, known: UInt64s, numbers: Int32s, firsts: Int32s) -> int:
    """Linear probing in `slots`. Returns the number of distinct hashes, or -1 if `known` fills."""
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
