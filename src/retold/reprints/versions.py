"""Reads the words and letters of some printings into the arrays that comparing them needs.

A *version* is a printing in that form, with a margin of a few words at each end.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from retold.model.arrays import (
    Flags,
    Int32s,
    Int64s,
    UInt32s,
    UInt64s,
    bounds_of,
    partition,
)
from retold.model.spans import Spans
from retold.runtime.kernel import kernel
from retold.store.segment_list import SegmentList
from retold.text.characters import code_points

_MARGIN = 6
"""Words read beyond each end of a printing, since the aligner may have stopped short."""
_SLOTS = 1 << 22
_WORDS_PER_READ = 500_000


class Versions(NamedTuple):
    """Versions, concatenated. Version v has the words from `bounds[v]` to `bounds[v + 1]`."""

    bounds: Int64s
    firsts: Int64s
    stops: Int64s
    """Without its margins, version v has the words from `firsts[v]` to `stops[v]`."""
    hashes: UInt64s
    counts: Int32s
    """How often the corpus has each word."""
    offsets: Int32s
    """Each word's start and end in its document."""
    letter_bounds: Int64s
    letters: UInt32s
    """The folded letters of all words. Word w has those from `letter_bounds[w]` to the next."""
    starts_word: Flags
    """Whether each letter is the first of a word. A last True marks the end."""


def count_words(segments: SegmentList, lengths: Int64s) -> Int32s:
    """Counts the corpus's words in a table of fixed size, in which words share slots by hash."""
    counts = np.zeros(_SLOTS, np.int32)
    for batch in partition(lengths, _WORDS_PER_READ):
        documents = np.arange(batch.start, batch.stop)
        hashes = segments.words(Spans(documents, np.zeros_like(documents), lengths[documents]))
        np.add.at(counts, _slots(hashes), np.int32(1))
    # In a huge corpus every slot holds some misread words, so the usual count is subtracted.
    if crowding := int(np.median(counts[::1024])):
        counts -= crowding
    return counts


def _slots(hashes: UInt64s) -> Int64s:
    return hashes.view(np.int64) & (_SLOTS - 1)


def read_versions(
    segments: SegmentList, printings: Spans, lengths: Int64s, counts: Int32s
) -> Versions:
    """Reads the printings. `lengths` are their documents', and `counts` is from `count_words`."""
    documents, starts, ends = printings
    read = Spans(documents, np.maximum(starts - _MARGIN, 0), np.minimum(ends + _MARGIN, lengths))
    bounds, hashes, offsets = (
        bounds_of(read.end - read.start),
        segments.words(read),
        segments.offsets(read),
    )
    origins, limits = offsets[bounds[:-1], 0], offsets[bounds[1:] - 1, 1]
    codes = code_points("".join(texts_of(segments, Spans(documents, origins, limits))))
    # For each word, what turns an offset in its document into one in `codes`.
    shifts = (bounds_of(limits - origins)[:-1] - origins).repeat(np.diff(bounds))
    letter_bounds, letters = spelled(codes, offsets[:, 0] + shifts, offsets[:, 1] + shifts)
    starts_word = np.zeros(len(letters) + 1, np.bool_)
    starts_word[letter_bounds] = True
    firsts = bounds[:-1] + starts - read.start
    return Versions(
        bounds,
        firsts,
        firsts + ends - starts,
        hashes,
        np.maximum(counts[_slots(hashes)], 1),
        offsets,
        letter_bounds,
        letters,
        starts_word,
    )


def texts_of(segments: SegmentList, spans: Spans) -> list[str]:
    """Returns the text of each span, which is in code points."""
    order, texts = np.argsort(spans.group), [""] * len(spans.group)
    for row, document in zip(order.tolist(), segments.documents(spans.group[order]), strict=True):
        texts[row] = document.text[spans.start.item(row) : spans.end.item(row)]
    return texts


def spelled(codes: UInt32s, starts: Int64s, ends: Int64s) -> tuple[Int64s, UInt32s]:
    """Returns the bounds of each word's letters, and the letters without case.

    Other characters, such as a hyphen at a line's end, are left out. A word without letters gets
    one 0.
    """
    folded = np.zeros(int(codes.max(initial=0)) + 1, np.uint32)
    _mark_present(codes, folded)
    for code in np.flatnonzero(folded).tolist():
        letter = unicodedata.normalize("NFKC", chr(code)).casefold()[0]
        folded[code] = ord(letter) if unicodedata.category(letter)[0] in "LMN" else 0
    bounds = np.zeros(len(starts) + 1, np.int64)
    letters = np.empty((ends - starts).sum() + len(starts), np.uint32)
    _spell(codes, starts, ends, folded, bounds, letters)
    return bounds, letters[: bounds[-1]]


@kernel
def _mark_present(codes: UInt32s, is_present: UInt32s) -> None:
    """Sets `is_present` for each code point that occurs, so that Python folds each only once."""
    for code in codes:
        is_present[code] = 1


@kernel
def _spell(
    codes: UInt32s, starts: Int64s, ends: Int64s, folded: UInt32s, bounds: Int64s, letters: UInt32s
) -> None:
    """Fills `letters` with each word's folded letters, and `bounds` with where each word's end.

    `folded` maps a code point to its letter, or to 0 to drop it. So "Gar-den" gives "garden", and
    "--" a single 0, since no word may be empty. The cost is linear.
    """
    count = 0
    for word in range(len(starts)):
        letters[count] = 0
        for code in codes[starts[word] : ends[word]]:
            letters[count] = folded[code]
            count += folded[code] > 0
        count = bounds[word + 1] = max(count, bounds[word] + 1)
