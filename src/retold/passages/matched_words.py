"""Which words of a passage are matched, which are changed, and which are the writer's own.

A passage bridges gaps, so its range says where to look and not how much was reused:

    a:  WE HOLD THESE facts TO BE SELF-EVIDENT, a line that I have always liked, THAT ALL MEN ARE
                      changed                   own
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
from retold.passages.similarity import Excerpt, excerpt_of, runs, twins
from retold.runtime.kernel import kernel
from retold.text.characters import code_points

Matching = Literal["word", "char", "range"]
"""What makes a word matched: a twin, twins for half its letters, or just lying in the passage."""

_LETTER_TWINS = np.array([(6, 300), (3, 12), (2, 4), (1, 1)])
_MATCHED_LETTERS, _SURE_LETTERS = 0.5, 0.7
# A stretch is the writer's own if its unmatched words outweigh its matched ones by this much.
_OWN_STRETCH_COST = 5.5
_LONG_WORD = 5


class SideWords(NamedTuple):
    """The words of one side of some passages. Passage p has `bounds[p]` to `bounds[p + 1]`."""

    bounds: Int64s
    starts: Int32s
    ends: Int32s
    """In code points."""
    has_twin: Flags
    matched: Flags
    own: Flags

    def runs(self, chosen: Flags) -> tuple[Int64s, Int64s, Int64s]:
        """The runs of chosen words: their passages, and their ranges inside them."""
        return runs(self.bounds, chosen)

    def matched_runs(self, origins: Int32s) -> tuple[Int64s, Int64s, Int64s]:
        """As `runs`, but within documents in which the passages start at `origins`."""
        passage, firsts, stops = self.runs(self.matched)
        return passage, origins[passage] + firsts, origins[passage] + stops


def words_of(
    corpus: Corpus, passages: Records, matching: Matching, paired: PairedSentences | None = None
) -> dict[str, SideWords]:
    """By side."""
    offsets, sides = corpus.segments.offsets(sides_of(passages)), {}
    for side, (bounds, has_twin) in zip(
        "ab", twins(excerpt_of(corpus.segments, passages)), strict=True
    ):
        (starts, ends), offsets = offsets[: bounds[-1]].T.copy(), offsets[bounds[-1] :]
        matched, own = has_twin | (matching == "range"), np.zeros(len(starts), np.bool_)
        sides[side] = SideWords(bounds, starts, ends, has_twin, matched, own)
    letters = _twinned_letters(corpus, passages, sides) if matching == "char" else {}
    for side, words in sides.items():
        lengths, opens = words.ends - words.starts, np.empty_like(words.own)
        sure = words.matched
        if letters:
            # Unrelated words often share half their letters, so that alone shows no reuse.
            sure = words.matched | (letters[side] >= _SURE_LETTERS)
            words.matched[letters[side] >= _MATCHED_LETTERS] = True
        if paired:
            # All of a paired sentence is reused. Where few words stay, marking the rest is noise.
            is_paired = paired.words_in(passages, side, words.bounds)
            words.has_twin[is_paired & passages["by_meaning"].repeat(np.diff(words.bounds))] = True
            words.matched[is_paired] = True
        _find_own_stretches(words.bounds, lengths, sure, opens, words.own)
        words.matched[words.own] = False
    return sides


def _twinned_letters(
    corpus: Corpus, passages: Records, sides: dict[str, SideWords]
) -> dict[str, Floats]:
    """The share of each word's letters that have twins, as a misread or split word's do."""
    letters = [_letters(corpus, passages[side], words) for side, words in sides.items()]
    word_bounds = [bounds_of(words.ends - words.starts) for words in sides.values()]
    lengths = [
        np.diff(x[words.bounds]) for x, words in zip(word_bounds, sides.values(), strict=True)
    ]
    paired = twins(
        Excerpt(np.concatenate(letters), bounds_of(np.concatenate(lengths))), _LETTER_TWINS
    )
    return {
        side: np.diff(bounds_of(has_twin)[bounds]) / np.diff(bounds)
        for side, bounds, (_, has_twin) in zip(sides, word_bounds, paired, strict=True)
    }


def _letters(corpus: Corpus, documents: Int32s, words: SideWords) -> Int32s:
    """From the texts, since a store keeps only the hashes of words."""
    starts, ends = words.starts[words.bounds[:-1]], words.ends[words.bounds[1:] - 1]
    order, texts = np.argsort(documents), [""] * len(documents)
    for row, document in zip(order, corpus.segments.documents(documents[order]), strict=True):
        texts[row] = document.text[starts[row] : ends[row]]
    joined = "".join(texts)
    # U+0130 is the one capital whose lower case is longer.
    codes = code_points(joined.replace("İ", "i").lower())
    shift = (bounds_of(ends - starts)[:-1] - starts).repeat(np.diff(words.bounds))
    letters = concatenated_ranges(words.starts + shift, words.ends - words.starts)
    return codes[letters].astype(np.int32)


@kernel
def _find_own_stretches(
    bounds: Int64s, lengths: Int32s, matched: Flags, opens: Flags, own: Flags
) -> None:
    """Choose the stretches with the highest total of scores, less a cost for each (Viterbi).

    An unmatched word scores 1. Any two sentences share a "the" by chance, so a matched word scores
    only -1; it scores 1 less if it is long, and 1 less if it follows a matched word.
    """
    for passage in range(len(bounds) - 1):
        first, stop = bounds[passage], bounds[passage + 1]
        outside, inside, any_matched = 0.0, -np.inf, False
        for word in range(first, stop):
            score = 1.0
            if matched[word]:
                score = -1.0 - (lengths[word] >= _LONG_WORD) - (word > first and matched[word - 1])
                any_matched = True
            opens[word] = outside - _OWN_STRETCH_COST > inside
            inside = max(inside, outside - _OWN_STRETCH_COST) + score
            own[word] = inside > outside  # for now: a stretch ends here
            outside = max(outside, inside)
        is_own = False
        for word in range(stop - 1, first - 1, -1):
            is_own = any_matched and (is_own or own[word])
            own[word] = is_own
            is_own = is_own and not opens[word]
