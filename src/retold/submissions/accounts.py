"""Classifies each word of each submission: original, reused, quoted, a reference, or ignored."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s
from retold.model.spans import Spans
from retold.passages.similarity import batches_of
from retold.passages.table import Passages
from retold.submissions.common import Common, common_passages
from retold.submissions.hand_ins import HandIn
from retold.submissions.lead_ins import narrowed_offsets, without_lead_ins
from retold.submissions.quotations import Ranges

Kind = Literal["own", "ignored", "references", "quoted", "source", "classmate"]
_KINDS: tuple[Kind, ...] = ("own", "ignored", "references", "quoted", "source", "classmate")
_LEAST_MATCHED, _WIDEST_GAP = 0.75, 5
"""To count against a classmate, a stretch must match in this share of its words.

A gap of more words than the second number ends a stretch.
"""
_SURE_WORDS = 25
"""So many densely matched words on one side are no chance, however loose the other side is."""


class Match(NamedTuple):
    """A passage, from the side of one submission."""

    submission: int
    partner: int
    """The document on the other side. Submissions are numbered first, and sources after them."""
    offsets: tuple[int, int]
    partner_offsets: tuple[int, int]
    words: Int64s
    """The positions of its matched words in the submission."""

    def within(self, allowed: Flags) -> "Match":
        """Returns the match with only those words that the submission's flags allow."""
        return self._replace(words=self.words[allowed[self.words]])


class Run(NamedTuple):
    """Consecutive words of one kind, with the same partners. `start` and `end` are code points."""

    start: int
    end: int
    words: int
    kind: Kind
    partners: tuple[int, ...]
    """The documents that have these words, first those that share most with the submission."""
    common: int
    """The number of the `Common` passage that the words lie in, or -1."""


@dataclass(frozen=True)
class Account:
    """One submission, divided into runs, with the matches that count."""

    hand_in: HandIn
    runs: list[Run]
    matches: list[Match]

    def count(self, *kinds: Kind) -> int:
        return sum(run.words for run in self.runs if run.kind in kinds)

    @cached_property
    def reused(self) -> int:
        return self.count("source", "classmate")

    @cached_property
    def words(self) -> int:
        """How many words the shares refer to: all but ignored text and reference lists."""
        return self.count("own", "quoted", "source", "classmate")

    def by_partner(self) -> list[tuple[int, int]]:
        """Returns each partner with how many words it shares, by reused words and then by all."""
        reused, words = Counter[int](), Counter[int]()
        for run in self.runs:
            words.update(dict.fromkeys(run.partners, run.words))
            reused.update(dict.fromkeys(run.partners, run.words * (run.kind != "quoted")))
        return sorted(words.items(), key=lambda item: (-reused[item[0]], -item[1], item[0]))


def accounts_of(
    hand_ins: Sequence[HandIn], in_class: Passages, in_sources: Passages | None, min_words: int
) -> tuple[list[Account], list[Common]]:
    """Returns each submission's account, and the passages that most of the class shares.

    `in_class` has the passages between submissions, and `in_sources` those with sources.
    """
    segments, lengths = in_class.corpus.segments, in_class.corpus.lengths
    whole = [Spans(np.array([n]), np.array([0]), lengths[n : n + 1]) for n in range(len(hand_ins))]
    searched, offsets = in_class.searched_words(), list(map(segments.offsets, whole))
    in_marks = [_inside(offsets[n][:, 0], each.quotations) for n, each in enumerate(hand_ins)]
    of_sources, of_class, counting = (defaultdict[int, list[Match]](list) for _ in range(3))
    if in_sources is not None:
        for (match,) in _matches(in_sources, "a", in_marks, min_words):
            of_sources[match.submission].append(match)
    ignored, words, is_evidence = [], [], []
    for n, hand_in in enumerate(hand_ins):
        _, starts, ends = searched.only(searched.group == n)
        is_ignored = ~_inside(np.arange(lengths[n]), list(zip(starts, ends, strict=True)))
        ignored.append(is_ignored := is_ignored | _inside(offsets[n][:, 0], hand_in.repeats))
        is_left_out = is_ignored | _inside(offsets[n][:, 0], hand_in.reference_lists)
        # A word that is left out gets the submission's number as its hash, so that it matches no
        # other submission's.
        words.append(np.where(is_left_out, np.uint64(n), segments.words(whole[n])))
        # What two students have both quoted, or taken from a source, is no sign that one copied the
        # other.
        is_evidence.append(~(is_left_out | in_marks[n] | _covered(lengths[n], of_sources[n])))
    passages, common = common_passages([each.text for each in hand_ins], words, offsets, min_words)
    for pair in _matches(in_class, "ab", in_marks, min_words):
        close = _close_parts(pair, common, min_words)
        for match in close:
            of_class[match.submission].append(match)
        for match in _counting(close, is_evidence, min_words):
            counting[match.submission].append(match)
    return [
        _account(
            hand_in, offsets[n], ignored[n], of_sources[n], of_class[n], counting[n], common[n]
        )
        for n, hand_in in enumerate(hand_ins)
    ], passages


def _matches(
    passages: Passages, sides: str, in_marks: list[Flags], min_words: int
) -> Iterator[tuple[Match, ...]]:
    """Yields for each passage a match for each of the `sides` ("a" or "ab") that are submissions.

    `in_marks` flags the words of each submission that are marked as a quotation.
    """
    for rows in (batch[some] for batch in passages.batches() for some in batches_of(batch)):
        by_side = passages.words_of(rows)
        for number, row in enumerate(rows):
            found = []
            for side, other in zip(sides, "ba", strict=False):
                first, stop = by_side[side].bounds[number : number + 2]
                places = row[f"{side}_start"] + np.flatnonzero(by_side[side].matched[first:stop])
                offsets, partner_offsets = (
                    tuple(row[f"{each}_offsets"].tolist()) for each in (side, other)
                )
                kept = without_lead_ins(places, in_marks[row[side]], min_words)
                if len(kept) < len(places):
                    offsets, partner_offsets = narrowed_offsets(
                        passages.corpus.segments, row, side + other, places, kept
                    )
                found.append(Match(int(row[side]), int(row[other]), offsets, partner_offsets, kept))
            yield tuple(found)


def _account(
    hand_in: HandIn,
    offsets: Int32s,
    is_ignored: Flags,
    of_sources: list[Match],
    of_class: list[Match],
    with_classmates: list[Match],
    common: Int64s,
) -> Account:
    """`of_class` has the close matches with classmates, and `with_classmates` those that count."""
    in_list, in_marks = (
        _inside(offsets[:, 0], ranges) for ranges in (hand_in.reference_lists, hand_in.quotations)
    )
    in_source, in_class = (_covered(len(offsets), matches) for matches in (of_sources, of_class))
    counted = (match.within(~is_ignored & ~in_list) for match in of_sources)
    kept = [match for match in counted if len(match.words)] + with_classmates
    tests = [
        is_ignored,
        in_list,
        in_marks & (in_source | in_class),
        in_source,
        _covered(len(offsets), with_classmates),
    ]
    # The first test that holds gives a word's index in `_KINDS`. If none does, it is 0.
    kinds = np.select(tests, range(1, len(_KINDS)))
    return Account(hand_in, list(_runs(offsets, kinds, common, kept)), kept)


def _close_parts(pair: Sequence[Match], common: list[Int64s], min_words: int) -> list[Match]:
    """Narrows both sides of a match between classmates to its dense stretches and common text.

    Honest answers to one question are loosely alike, so classmates must be closer than sources.
    Text that most of the class has, such as the question, is no evidence for the words that follow
    it. Each of the two kinds is kept on both sides or on neither.
    """
    shared, rests, dense = [], [], []
    for match in pair:
        is_common = common[match.submission][match.words] >= 0
        shared.append(match.words[is_common])
        rests.append(match.words[~is_common])
        dense.append(_in_dense_stretches(rests[-1], min(min_words, len(match.words))))
    for side, other in ((0, 1), (1, 0)):
        # A copy with words put in is dense only in the original. The matched words of the two sides
        # are in about the same order, so their ranks say which belong together.
        if dense[side].sum() >= max(_SURE_WORDS, 2 * dense[other].sum()):
            ranks = np.linspace(0, len(rests[side]) - 1, len(rests[other])).round().astype(np.int64)
            dense[other] |= dense[side][ranks]
    close = [rest[flags] for rest, flags in zip(rests, dense, strict=True)]
    kinds = [kind for kind in (shared, close) if all(map(len, kind))]
    return [
        match._replace(words=np.sort(np.concatenate([kind[side] for kind in kinds])))
        for side, match in enumerate(pair if kinds else ())
    ]


def _in_dense_stretches(places: Int64s, least: int) -> Flags:
    """Returns for each matched word whether it lies in a dense stretch of `least` such words."""
    stretches = np.split(places, np.flatnonzero(np.diff(places) > _WIDEST_GAP + 1) + 1)
    are_dense = [
        len(x) >= max(least, 1) and len(x) >= _LEAST_MATCHED * (x[-1] + 1 - x[0]) for x in stretches
    ]
    return np.repeat(are_dense, list(map(len, stretches)))


def _counting(pair: Sequence[Match], is_evidence: list[Flags], min_words: int) -> list[Match]:
    """Returns the sides of a match between classmates that count, narrowed to their evidence.

    A side needs `min_words` of evidence, or nothing but evidence. It counts alone only if the other
    student has at least half as many words that are accounted for, as a quotation for example.
    """
    rests = [match.within(is_evidence[match.submission]) for match in pair]
    counting = [
        side
        for side, rest in enumerate(rests)
        if len(rest.words) >= min(min_words, len(pair[side].words))
    ]
    if len(counting) == 1:
        side, other = counting[0], 1 - counting[0]
        if 2 * (len(pair[other].words) - len(rests[other].words)) < len(rests[side].words):
            return []
    return [rests[side] for side in counting]


def _runs(offsets: Int32s, kinds: Int64s, common: Int64s, matches: list[Match]) -> Iterator[Run]:
    """Cuts the submission wherever the kind, the common passage or the set of partners changes."""
    by_partner = defaultdict(list)
    for match in matches:
        by_partner[match.partner].append(match)
    has = {partner: _covered(len(kinds), shared) for partner, shared in by_partner.items()}
    partners = sorted(has, key=lambda partner: (-int(has[partner].sum()), partner))
    changes = np.zeros(max(len(kinds) - 1, 0), np.bool_)
    for column in (kinds, common, *has.values()):
        changes |= column[1:] != column[:-1]
    for first, stop in pairwise(
        [0, *(np.flatnonzero(changes) + 1).tolist(), len(kinds)] if len(kinds) else []
    ):
        start, end = offsets.item(first, 0), offsets.item(stop - 1, 1)
        in_run = tuple(partner for partner in partners if has[partner][first])
        yield Run(start, end, stop - first, _KINDS[kinds[first]], in_run, common.item(first))


def _covered(words: int, matches: list[Match]) -> Flags:
    """Returns a flag for each of so many words: whether any of the matches has it."""
    flags = np.zeros(words, np.bool_)
    for match in matches:
        flags[match.words] = True
    return flags


def _inside(ascending: Int32s | Int64s, ranges: Ranges) -> Flags:
    """Returns for each of the sorted values whether it lies in one of the half-open ranges."""
    flags = np.zeros(len(ascending), np.bool_)
    for first, stop in ascending.searchsorted(np.reshape(ranges, (-1, 2))):
        flags[first:stop] = True
    return flags
