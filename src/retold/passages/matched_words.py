"""Sorts a passage's words into matched, changed, and *original*: added by the writer.

A passage bridges gaps, so its range says where to look and not how much was reused:

    a:  WE HOLD THESE facts TO BE SELF-EVIDENT, a line that I have always liked, THAT ALL MEN ARE
                      changed                   original
"""

from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import (
    Flags,
    Floats,
    Int32s,
    Int64s,
    Records,
    bounds_of,
    concatenated_ranges,
)
from retold.passages.corpus import Corpus
from retold.passages.paired import PairedSentences
from retold.passages.records import sides_of
from retold.passages.similarity import Excerpt, align_tokens, excerpt_of, runs
from retold.runtime.kernel import kernel
from retold.text.characters import code_points

Matching = Literal["word", "char", "range"]
"""What makes a word matched: that it has a partner on the other side, that half its letters have
partners, or just that it lies in the passage."""

# The rounds of `align_tokens` for letters.
_LETTER_ROUNDS = np.array([(6, 300), (3, 12), (2, 4), (1, 1)])
_MATCHED_LETTERS, _SURE_LETTERS = 0.5, 0.7
# A stretch is original if its unmatched words outweigh its matched ones by this much.
_ORIGINAL_STRETCH_COST = 5.5
_LONG_WORD = 5


class SideWords(NamedTuple):
    """The words of one side of some passages. Passage p has `bounds[p]` to `bounds[p + 1]`."""

    bounds: Int64s
    starts: Int32s
    ends: Int32s
    """`starts` and `ends` are each word's offsets in its document, in code points."""
    has_partner: Flags
    """Whether the word is aligned with the same word on the other side."""
    matched: Flags
    """Whether the word counts as reused, in shares."""
    is_original: Flags
    """Whether the word lies in a stretch that the writer has added."""

    def runs(self, chosen: Flags) -> tuple[Int64s, Int64s, Int64s]:
        """The runs of `chosen` words: each one's passage, and its start and end in that passage."""
        return runs(self.bounds, chosen)

    def matched_runs(self, origins: Int32s) -> tuple[Int64s, Int64s, Int64s]:
        """The runs of matched words, with ranges in documents. The passages start at `origins`."""
        passage, firsts, stops = self.runs(self.matched)
        return passage, origins[passage] + firsts, origins[passage] + stops


def words_of(
    corpus: Corpus, passages: Records, matching: Matching, paired: PairedSentences | None = None
) -> dict[str, SideWords]:
    """Classifies the words of the passages. Returns a `SideWords` for "a" and one for "b"."""
    offsets, sides = corpus.segments.offsets(sides_of(passages)), {}
    for side, (bounds, has_partner) in zip(
        "ab", align_tokens(excerpt_of(corpus.segments, passages)), strict=True
    ):
        (starts, ends), offsets = offsets[: bounds[-1]].T.copy(), offsets[bounds[-1] :]
        matched, is_original = has_partner | (matching == "range"), np.zeros(len(starts), np.bool_)
        sides[side] = SideWords(bounds, starts, ends, has_partner, matched, is_original)
    letters = _aligned_letter_shares(corpus, passages, sides) if matching == "char" else {}
    for side, words in sides.items():
        lengths, opens = words.ends - words.starts, np.empty_like(words.is_original)
        sure = words.matched
        if letters:
            # Unrelated words often share half their letters, so that alone shows no reuse.
            sure = words.matched | (letters[side] >= _SURE_LETTERS)
            words.matched[letters[side] >= _MATCHED_LETTERS] = True
        if paired:
            # All of a paired sentence is reused. Where few words stay, marking the rest is noise.
            is_paired = paired.words_in(passages, side, words.bounds)
            words.has_partner[is_paired & passages["by_meaning"].repeat(np.diff(words.bounds))] = (
                True
            )
            words.matched[is_paired] = True
        _find_original_stretches(words.bounds, lengths, sure, opens, words.is_original)
        words.matched[words.is_original] = False
    return sides


def _aligned_letter_shares(
    corpus: Corpus, passages: Records, sides: dict[str, SideWords]
) -> dict[str, Floats]:
    """For each side, the share of each word's letters that have partners.

    A misread or split word has no partner itself, but most of its letters do.
    """
    letters = [_letters(corpus, passages[side], words) for side, words in sides.items()]
    word_bounds = [bounds_of(words.ends - words.starts) for words in sides.values()]
    lengths = [
        np.diff(x[words.bounds]) for x, words in zip(word_bounds, sides.values(), strict=True)
    ]
    paired = align_tokens(
        Excerpt(np.concatenate(letters), bounds_of(np.concatenate(lengths))), _LETTER_ROUNDS
    )
    # Differences of the running count of such letters give the count in each word.
    return {
        side: np.diff(bounds_of(has_partner)[bounds]) / np.diff(bounds)
        for side, bounds, (_, has_partner) in zip(sides, word_bounds, paired, strict=True)
    }


def _letters(corpus: Corpus, documents: Int32s, words: SideWords) -> Int32s:
    """The lower-case code points of all the words, end to end.

    They come from the texts, since a segment keeps only the hashes of words.
    """
    starts, ends = words.starts[words.bounds[:-1]], words.ends[words.bounds[1:] - 1]
    order, texts = np.argsort(documents), [""] * len(documents)
    for row, document in zip(order, corpus.segments.documents(documents[order]), strict=True):
        texts[row] = document.text[starts[row] : ends[row]]
    joined = "".join(texts)
    # U+0130 is the one capital whose lower case is longer.
    codes = code_points(joined.replace("İ", "i").lower())
    # For each word, what turns its offset in the document into one in `joined`.
    shift = (bounds_of(ends - starts)[:-1] - starts).repeat(np.diff(words.bounds))
    letters = concatenated_ranges(words.starts + shift, words.ends - words.starts)
    return codes[letters].astype(np.int32)


@kernel
def _find_original_stretches(
    bounds: Int64s, lengths: Int32s, matched: Flags, opens: Flags, is_original: Flags
) -> None:
    """Fills `is_original` with the stretches of each passage that the writer has added.

    It chooses the stretches with the highest total of scores, less a cost for each, by Viterbi with
    two states. An unmatched word scores 1, so six in a row are original and five are not. Any two
    sentences share a "the" by chance, so a matched word scores only -1; it scores 1 less if it is
    long, and 1 less if it follows a matched word. A passage with no matched word has no such
    stretch. `opens` is scratch. The time is linear.
    """
    for passage in range(len(bounds) - 1):
        first, stop = bounds[passage], bounds[passage + 1]
        outside, inside, any_matched = 0.0, -np.inf, False
        for word in range(first, stop):
            score = 1.0
            if matched[word]:
                score = -1.0 - (lengths[word] >= _LONG_WORD) - (word > first and matched[word - 1])
                any_matched = True
            opens[word] = outside - _ORIGINAL_STRETCH_COST > inside
            inside = max(inside, outside - _ORIGINAL_STRETCH_COST) + score
            is_original[word] = inside > outside  # until the traceback: a stretch ends here
            outside = max(outside, inside)
        # Trace back, from the end of each stretch to the word that opens it.
        in_stretch = False
        for word in range(stop - 1, first - 1, -1):
            in_stretch = any_matched and (in_stretch or is_original[word])
            is_original[word] = in_stretch
            in_stretch = in_stretch and not opens[word]
