"""Decides which stretches of two editions are the same text, the surest first.

Each round proposes pairs among the text that no link has claimed, aligns them, and accepts the best
that share no words. Later rounds have the earlier links to go by, and accept less evidence. A
link's *margin* is its evidence plus how well it fits between its neighbours: the log odds that it
is right.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from retold.editions import order
from retold.editions.calibration import calibrated, first_guess
from retold.editions.claims import claim, free_stretches, split_at_long_gaps
from retold.editions.pairing import EDGES, OVERLAP, UNPAIRED, align_all, has_words, positions_in
from retold.editions.retrieval import Features, Shortlists, Stretches, pairs_beside, ranges_of
from retold.editions.words import LONGEST_PIECE, Editions
from retold.model.arrays import Floats, Int32s, Records, sorted_distinct
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers

# For each of the first rounds: the margin that a link needs, and whether all unclaimed text is
# searched, rather than only that beside the newest links.
_ROUNDS = [(15, True), (8, True), (4, False), (4, False), (2, True)]
_LEAST_MARGIN = 1
_MOST_ROUNDS = 30
_CALIBRATING_ROUNDS = 2
_CANDIDATES = 3
_SURE_EVIDENCE = 15
_HOPELESS_EVIDENCE = -15
_MOST_SAMPLED = 3000
_MOVE_COST = 3
"""The odds in nats against text having moved, before the cost of choosing where to."""
_LEAST_SHARED = 0.25
"""What `_fill_gaps` asks of two units: Dice's coefficient, with words weighted by surprise."""


class Linked(NamedTuple):
    """The linker's result: the accepted overlaps, and the margin of each."""

    overlaps: Records
    margins: Floats
    partner: Int32s
    """For each position, that of the word aligned with it in the other edition, or `UNPAIRED`."""


class Linker:
    def __init__(self, editions: Editions, workers: Workers) -> None:
        self._editions, self._workers, self._features = editions, workers, Features(editions)
        self._scoring = first_guess(editions)
        self._partner = np.full(len(editions.words.key), UNPAIRED, np.int32)
        self._claimed = np.zeros(len(editions.words.key), np.bool_)
        self._links = self._pool = np.empty(0, OVERLAP)
        self._jump_cost = _MOVE_COST + math.log(len(editions.pieces))

    def run(self) -> Linked:
        newest = self._links
        for number in range(_MOST_ROUNDS):
            report_progress("Linking", min(number, len(_ROUNDS)), len(_ROUNDS) + 1)
            needed, searching = _ROUNDS[number] if number < len(_ROUNDS) else (_LEAST_MARGIN, False)
            a, b = free_stretches(self._editions, self._claimed)
            if not len(a.start) or not len(b.start):
                break
            self._propose(a, b, newest, searching)
            newest = self._accept(needed)
            self._drop_misfits()
            if number < _CALIBRATING_ROUNDS and len(self._links):
                self._scoring = calibrated(self._editions, self._links, self._partner)
            if number >= len(_ROUNDS) and not len(newest):
                break
        margins = self._margins(self._links)
        late = self._fill_gaps()
        margins = np.append(margins, np.full(len(late), _LEAST_MARGIN / 2))
        return Linked(np.append(self._links, late), margins, self._partner)

    def _propose(self, a: Stretches, b: Stretches, newest: Records, searching: bool) -> None:
        """Aligns candidate pairs of the free stretches, and adds the hopeful ones to the pool."""
        pairs = pairs_beside(self._links if searching else newest, a, b)
        if searching:
            shortlists = Shortlists(self._features, a, b, self._workers)
            nearest, mutual = shortlists.nearest(_CANDIDATES)
            if not len(self._links):
                self._calibrate_on(ranges_of(a, b, mutual))
            pairs, self._pool = np.concatenate([pairs, nearest]), self._pool[:0]
        overlaps = self._aligned(ranges_of(a, b, sorted_distinct(pairs)))
        hopeful = (overlaps["evidence"] > _HOPELESS_EVIDENCE) & has_words(overlaps)
        self._pool = np.concatenate([self._pool, overlaps[hopeful]])

    def _calibrate_on(self, likely: Records) -> None:
        """Learns the first scores from a sample of the `likely` pairs, before any link exists."""
        likely = likely[:: len(likely) // _MOST_SAMPLED + 1]
        for _ in range(2):
            partner = self._partner.copy()
            overlaps = self._aligned(likely, partner)
            sure = overlaps[overlaps["evidence"] > _SURE_EVIDENCE]
            self._scoring = calibrated(self._editions, sure, partner)

    def _accept(self, needed: float) -> Records:
        """Links the best overlaps of the pool whose margin is over `needed`, and returns them.

        The pool loses all that share a word with a link.
        """
        pool, margins = self._pool, self._margins(self._pool)
        # Of two copies of a passage, the right one has the better neighbours.
        support = self._scoring.trust * order.chain_support(pool)
        priority = margins + support
        ranked = np.flatnonzero(margins > needed)
        ranked = ranked[np.argsort(-priority[ranked], kind="stable")]
        accepted = ranked[claim(pool[ranked], self._claimed.copy())]
        new = split_at_long_gaps(self._aligned(pool[accepted], self._partner), self._partner)
        claim(new, self._claimed)
        self._links = np.concatenate([self._links, new])
        self._pool = pool[claim(pool, self._claimed, only_testing=True)]
        return new

    def _drop_misfits(self) -> None:
        """Removes links that later ones have shown to be out of place, and frees their words."""
        fitting = self._margins(self._links) >= 0
        freed = positions_in(self._links[~fitting], "ab")
        self._partner[freed], self._claimed[freed] = UNPAIRED, False
        self._links = self._links[fitting]

    def _fill_gaps(self) -> Records:
        """Links free units beside the same link that share words in another order.

        "Dein Name werde geheiliget" and "geheiligt werde dein Name" are too short to outweigh the
        gaps of an alignment. Their words alone say enough, given their place. This is the last
        resort, and returns whole units as overlaps without evidence.
        """
        editions, found = self._editions, []
        bounds, a_units = editions.tokens.bounds, editions.a_units
        # A unit is free if the running count of claimed words is the same at both its bounds.
        is_free = np.diff(np.append(0, self._claimed.cumsum())[bounds]) == 0
        is_free &= (np.diff(bounds) > 0) & (np.diff(bounds) <= LONGEST_PIECE)
        units = (editions.units_at(self._links[f"{side}_start"]).tolist() for side in "ab")
        linked = sorted(set(zip(*units, strict=True)))
        # Walks forwards and backwards from each link, and inwards from both ends of the editions.
        for first, step in product([(-1, a_units - 1), *linked, (a_units, len(is_free))], (1, -1)):
            a, b = first[0] + step, first[1] + step
            while 0 <= a < a_units <= b < len(is_free) and is_free[a] and is_free[b]:
                x, y = range(*bounds[a : a + 2]), range(*bounds[b : b + 2])
                if not (pairs := _shared_words(editions, x, y)):
                    break
                for i, j in pairs:
                    self._partner[i], self._partner[j] = j, i
                is_free[a] = is_free[b] = False
                found.append((x.start, x.stop, y.start, y.stop, 0))
                a, b = a + step, b + step
        return np.array(found, OVERLAP)

    def _margins(self, overlaps: Records) -> Floats:
        """Returns the log odds that each overlap is right, given the present links."""
        edges = self._editions.b_start, len(self._partner)
        fit = order.fit(overlaps, self._links, edges, self._jump_cost)
        cuts = sum(self._editions.words.cut[overlaps[edge]] for edge in EDGES)
        # `trust` scales only the words' evidence. The cost of starting and stopping is not in
        # doubt.
        margins: Floats = self._scoring.trust * (overlaps["evidence"] + cuts) - cuts + fit
        return margins

    def _aligned(self, ranges: Records, partner: Int32s | None = None) -> Records:
        return align_all(self._editions.words, self._scoring, ranges, self._workers, partner)


def _shared_words(editions: Editions, a: range, b: range) -> list[tuple[int, int]]:
    """Pairs the positions of equal words in any order. Returns nothing if they are too few."""
    key, surprise = editions.words.key, editions.words.surprise
    unpaired_in_b: dict[int, list[int]] = {}
    for j in reversed(b):
        unpaired_in_b.setdefault(key[j], []).append(j)
    pairs = [(i, unpaired_in_b[key[i]].pop()) for i in a if unpaired_in_b.get(key[i])]
    shared = sum(surprise[i] + surprise[j] for i, j in pairs)
    return pairs if shared >= _LEAST_SHARED * (surprise[a].sum() + surprise[b].sum()) else []
