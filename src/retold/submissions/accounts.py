"""Divides the matched words of each submission into reused text, quotations and references."""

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
from retold.submissions.quotations import Ranges

Kind = Literal["own", "ignored", "references", "quoted", "source", "classmate"]
_KINDS: tuple[Kind, ...] = ("own", "ignored", "references", "quoted", "source", "classmate")
_LEAST_MATCHED, _WIDEST_GAP = 0.75, 5
"""Of a stretch that counts against a classmate: the share of its words, and of a gap the words."""


class Match(NamedTuple):
    """A passage, as a submission sees it."""

    partner: int
    """Submissions are numbered first, and sources after them."""
    offsets: tuple[int, int]
    partner_offsets: tuple[int, int]
    words: Int64s
    """The places of its matched words in the submission."""


class Run(NamedTuple):
    """Words in a row that count alike."""

    start: int
    end: int
    words: int
    kind: Kind
    partners: tuple[int, ...]
    """Those that have them, the closest first."""
    common: int
    """The number of the passage that most of the class shares, or -1."""


@dataclass(frozen=True)
class Account:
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
        return self.count("own", "quoted", "source", "classmate")

    def by_partner(self) -> list[tuple[int, int]]:
        """Each with its words. Those of reused text come first, and then those only quoted."""
        reused, words = Counter[int](), Counter[int]()
        for run in self.runs:
            words.update(dict.fromkeys(run.partners, run.words))
            reused.update(dict.fromkeys(run.partners, run.words * (run.kind != "quoted")))
        return sorted(words.items(), key=lambda item: (-reused[item[0]], -item[1], item[0]))


def accounts_of(
    hand_ins: Sequence[HandIn], in_class: Passages, in_sources: Passages | None, min_words: int
) -> tuple[list[Account], list[Common]]:
    of_class = _matches(in_class, "ab")
    of_sources = defaultdict(list) if in_sources is None else _matches(in_sources, "a")
    segments, lengths = in_class.corpus.segments, in_class.corpus.lengths
    whole = [Spans(np.array([n]), np.array([0]), lengths[n : n + 1]) for n in range(len(hand_ins))]
    searched, offsets = in_class.searched_words(), list(map(segments.offsets, whole))
    ignored, words = [], []
    for n, hand_in in enumerate(hand_ins):
        _, starts, ends = searched.only(searched.group == n)
        is_ignored = ~_inside(np.arange(lengths[n]), list(zip(starts, ends, strict=True)))
        ignored.append(is_ignored := is_ignored | _inside(offsets[n][:, 0], hand_in.repeats))
        is_left_out = is_ignored | _inside(offsets[n][:, 0], hand_in.reference_lists)
        # Each submission's own number, so that these words are common to no two.
        words.append(np.where(is_left_out, np.uint64(n), segments.words(whole[n])))
    passages, common = common_passages([each.text for each in hand_ins], words, offsets, min_words)
    return [
        _account(hand_in, offsets[n], ignored[n], of_sources[n], of_class[n], common[n], min_words)
        for n, hand_in in enumerate(hand_ins)
    ], passages


def _matches(passages: Passages, sides: str) -> defaultdict[int, list[Match]]:
    found = defaultdict(list)
    for rows in (batch[some] for batch in passages.batches() for some in batches_of(batch)):
        by_side = passages.words_of(rows)
        for side, other in zip(sides, "ba", strict=False):
            words = by_side[side]
            for row, (first, stop) in zip(rows, pairwise(words.bounds.tolist()), strict=True):
                places = row[f"{side}_start"] + np.flatnonzero(words.matched[first:stop])
                own, theirs = (tuple(row[f"{each}_offsets"].tolist()) for each in (side, other))
                found[int(row[side])].append(Match(int(row[other]), own, theirs, places))
    return found


def _account(
    hand_in: HandIn,
    offsets: Int32s,
    is_ignored: Flags,
    of_sources: list[Match],
    of_class: list[Match],
    common: Int64s,
    min_words: int,
) -> Account:
    in_list, in_marks = (
        _inside(offsets[:, 0], ranges) for ranges in (hand_in.reference_lists, hand_in.quotations)
    )
    counts = ~is_ignored & ~in_list
    of_class = [_close_part(match, common, min_words) for match in of_class]
    in_source, in_class = (_covered(len(offsets), matches) for matches in (of_sources, of_class))
    # What two students have both quoted or taken from a source says nothing of the two.
    is_telling = counts & ~in_source & ~in_marks
    kept = _narrowed(of_sources, counts, 1) + (
        between := _narrowed(of_class, is_telling, min_words)
    )
    tests = [
        is_ignored,
        in_list,
        in_marks & (in_source | in_class),
        in_source,
        _covered(len(offsets), between),
    ]
    kinds = np.select(tests, range(1, len(_KINDS)))
    return Account(hand_in, list(_runs(offsets, kinds, common, kept)), kept)


def _close_part(match: Match, common: Int64s, min_words: int) -> Match:
    """Honest answers to one question are loosely alike, so classmates must be closer than sources.

    The question itself is no evidence for what follows it.
    """
    is_common = common[match.words] >= 0
    rest, least = match.words[~is_common], min(min_words, len(match.words))
    stretches = np.split(rest, np.flatnonzero(np.diff(rest) > _WIDEST_GAP + 1) + 1)
    close = [
        x
        for x in stretches
        if len(x) >= max(least, 1) and len(x) >= _LEAST_MATCHED * (x[-1] + 1 - x[0])
    ]
    return match._replace(words=np.sort(np.concatenate([match.words[is_common], *close])))


def _narrowed(matches: list[Match], allowed: Flags, least: int) -> list[Match]:
    """Those with at least so many allowed words, or with no others."""
    rests = [(match, match.words[allowed[match.words]]) for match in matches]
    return [
        match._replace(words=rest)
        for match, rest in rests
        if len(rest) >= max(min(least, len(match.words)), 1)
    ]


def _runs(offsets: Int32s, kinds: Int64s, common: Int64s, matches: list[Match]) -> Iterator[Run]:
    by_partner = defaultdict(list)
    for match in matches:
        by_partner[match.partner].append(match)
    has = {partner: _covered(len(kinds), own) for partner, own in by_partner.items()}
    partners = sorted(has, key=lambda partner: (-int(has[partner].sum()), partner))
    changes = np.zeros(max(len(kinds) - 1, 0), np.bool_)
    for column in (kinds, common, *has.values()):
        changes |= column[1:] != column[:-1]
    for first, stop in pairwise(
        [0, *(np.flatnonzero(changes) + 1).tolist(), len(kinds)] if len(kinds) else []
    ):
        start, end = offsets.item(first, 0), offsets.item(stop - 1, 1)
        own = tuple(partner for partner in partners if has[partner][first])
        yield Run(start, end, stop - first, _KINDS[kinds[first]], own, common.item(first))


def _covered(words: int, matches: list[Match]) -> Flags:
    flags = np.zeros(words, np.bool_)
    for match in matches:
        flags[match.words] = True
    return flags


def _inside(ascending: Int32s | Int64s, ranges: Ranges) -> Flags:
    flags = np.zeros(len(ascending), np.bool_)
    for first, stop in ascending.searchsorted(np.reshape(ranges, (-1, 2))):
        flags[first:stop] = True
    return flags
