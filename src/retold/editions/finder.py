"""Searches for a reviewer: which units might this one be linked to, and where is this phrase?"""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from retold.editions.calibration import first_guess
from retold.editions.claims import claim, free_stretches
from retold.editions.linker import Linked
from retold.editions.links import UnitLink, links_of
from retold.editions.pairing import UNPAIRED, align_all, has_words
from retold.editions.retrieval import Features, Shortlists, ranges_of
from retold.editions.words import Editions, prepare
from retold.model.arrays import Int32s, Int64s, Records, sorted_distinct
from retold.runtime.workers import Workers
from retold.text.rules import WordRules

_SHORTLIST = 12
_MOST_ALIGNMENTS = 400
"""How many pairs of pieces are aligned for one unit, unless it has more pieces than that."""
_ONE_THREAD = Workers(1)


class Finder:
    """An index of both editions. Its methods number the units through both, those of a first."""

    def __init__(self, editions: Editions, rules: WordRules) -> None:
        self._editions, self._rules, self._scoring = editions, rules, first_guess(editions)
        self._numbers = {key: n for n, key in enumerate(editions.tokens.vocabulary.keys)}
        self._a, self._b = free_stretches(editions, np.zeros(len(editions.words.key), np.bool_))
        self._shortlists = None
        if len(self._a.start) and len(self._b.start):
            self._shortlists = Shortlists(Features(editions), self._a, self._b, _ONE_THREAD)

    def proposals(self, unit: int, count: int, likely: Iterable[int] = ()) -> list[UnitLink]:
        """Returns links from `unit` to up to `count` units of the other edition, the best first.

        The `likely` units are aligned with it even if they share no rare feature.
        """
        pieces = self._pieces_of(unit)
        if not self._shortlists or not pieces:
            return []
        best = self._shortlists.best_for(
            pieces, np.clip(_MOST_ALIGNMENTS // len(pieces), 1, _SHORTLIST)
        )
        extra = [piece for other in likely for piece in self._pieces_of(other)]
        extra = extra[: _MOST_ALIGNMENTS // len(pieces)]
        others = np.hstack([best, np.tile(np.array(extra, np.int64), (len(pieces), 1))])
        # Row n of `others` has the candidates for the unit's nth piece. Pieces of a have the lower
        # numbers, so sorting each pair puts a's piece in x and b's in y.
        row, column = np.nonzero(others >= 0)
        x, y = np.sort([row + pieces.start, others[row, column]], axis=0)
        ranges = ranges_of(self._a, self._b, sorted_distinct(x << 32 | y - len(self._a.start)))
        overlaps = align_all(self._editions.words, self._scoring, ranges, _ONE_THREAD)
        overlaps = overlaps[np.argsort(-overlaps["evidence"], kind="stable")]
        overlaps = overlaps[has_words(overlaps)]
        starts = overlaps["b_start" if unit < self._editions.a_units else "a_start"]
        other_units = self._editions.units_at(starts)
        ranked = list(dict.fromkeys(other_units.tolist()))[:count]
        return self._links([overlaps[other_units == other] for other in ranked])

    def occurrences(self, phrase: str) -> tuple[Int64s, Int32s, Int32s]:
        """Returns the unit, start and end of each occurrence of `phrase`, in any spelling."""
        query, tokens = (
            prepare([phrase], [], self._rules, _ONE_THREAD).tokens,
            self._editions.tokens,
        )
        keys = [self._numbers.get(query.vocabulary.keys[n], -1) for n in query.words.tolist()]
        # Starts from the positions of the first word, and keeps those where each further word
        # follows.
        first = np.flatnonzero(tokens.words == (keys[0] if keys else -1))
        first = first[first + len(keys) <= len(tokens.words)]
        for step, key in enumerate(keys):
            first = first[tokens.words[first + step] == key]
        units, last = self._editions.units_at(first), first + len(keys) - 1
        inside = last < tokens.bounds[units + 1]
        return units[inside], tokens.starts[first[inside]], tokens.ends[last[inside]]

    def _pieces_of(self, unit: int) -> range:
        edges = self._editions.tokens.bounds[unit : unit + 2]
        return range(*self._editions.pieces.searchsorted(edges).tolist())

    def _links(self, candidates: list[Records]) -> list[UnitLink]:
        """Makes a link of each candidate: the overlaps of two units, the strongest first."""
        words, links = self._editions.words, []
        partner = np.empty(len(words.key), np.int32)
        for overlaps in candidates:
            overlaps = overlaps[: max(np.count_nonzero(overlaps["evidence"] > 0), 1)]
            overlaps = overlaps[claim(overlaps, np.zeros(len(words.key), np.bool_))]
            for start, end in overlaps[["a_start", "a_end"]].tolist():
                partner[start:end] = UNPAIRED
            overlaps = align_all(words, self._scoring, overlaps, _ONE_THREAD, partner)
            links += links_of(self._editions, Linked(overlaps, np.zeros(len(overlaps)), partner))
        return [replace(link, certainty=None) for link in links]


def manual_link(a: int, b: int, texts: tuple[str, str], rules: WordRules) -> UnitLink:
    """Returns a link that a person has made, with the two units' similarity and phrases."""
    finder = Finder(prepare(texts[:1], texts[1:], rules, _ONE_THREAD), rules)
    [link] = finder.proposals(0, 1, likely=[1]) or [UnitLink(0, 0, 0.0, None, False, b"")]
    return replace(link, a=a, b=b)
