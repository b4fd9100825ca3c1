"""Aligns sentences: grows pairs that may correspond into runs of sentences that do.

The model is slow, so it embeds sentences outwards from the seeds, and only while they stay alike.
Among the pairs so explored, a local alignment (Smith-Waterman) then picks chains of *beads*. As in
Gale and Church's sentence aligner, a bead matches a few sentences with a few on the other side:
here up to three with one or two.

Two texts on one subject are alike everywhere, but a copied sentence is much more like its source
than like the source's neighbours. A bead must therefore stand out from its surroundings.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records

BEAD = np.dtype(
    [
        *((f"{side}_{end}", "i8") for side in "ab" for end in ("start", "end")),  # in sentences
        ("similarity", "f4"),
        ("weight", "f4"),
        ("gain", "f4"),
    ]
)
"""A bead's `weight` grows with its length, and its `gain` is its score in a chain."""
_USUAL_WORDS, _MAX_WORDS = 20, 40
_SURROUNDINGS = (-2, -1, 1, 2)
"""The steps from a bead, on either side, to the sentences that it is compared against."""


class Rule(NamedTuple):
    """The constants of the alignment, in cosines. The defaults were fitted on the set `meaning`."""

    min_cosine: float = 0.55
    """From a pair with this cosine, exploration goes on to its neighbours."""
    strong_seed: float = 0.75
    """A seed needs this cosine for exploration to go on by two sentences, and not just one."""
    baseline: float = 0.46
    """A bead gains what its cosine has over this plus the next three penalties."""
    surroundings: float = 0.7
    """The penalty is this times the excess of the surrounding cosines over `usual_surroundings`."""
    merging: float = 0.04
    """The penalty for each sentence beyond one on each side."""
    unequal: float = 0.05
    """The penalty for each doubling of the ratio of the sides' lengths, after the first."""
    shapes: tuple[tuple[int, int], ...] = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1))
    """The allowed beads, as the number of sentences on each side."""
    usual_surroundings: float = 0.3
    skipping: float = 0.06
    """What a chain pays to skip a sentence of the usual length."""
    doubt: float = 0.1
    accept: float = 0.25
    """Some stretch of a chain must gain this much even if its cosines were lower by `doubt`. The
    rest then needs less, since weak sentences next to a sure copy are mostly copied too."""


class Sentences(NamedTuple):
    """The sentences of many texts, end to end."""

    text: Int64s
    """For each sentence, the number of its text. No chain crosses from one text to another."""
    words: Int64s
    """For each sentence, its length in words."""
    vectors: Callable[[Int64s], Floats]
    """Returns the unit vectors of the sentences with these numbers. This is the costly step."""


Permits = Callable[[Int64s, Int64s], Flags]
"""Says, for each pair of sentences, whether it may be explored."""


def chains_from(
    a: Int64s, b: Int64s, sentences: Sentences, permits: Permits, rule: Rule
) -> list[Records]:
    """The chains found from the seeds `(a[n], b[n])`. Each is an array of BEAD records, in
    order."""
    explored = _ExploredPairs(a, b, sentences, permits, rule)
    if not len(explored):
        return []
    beads = np.concatenate([explored.beads(shape) for shape in rule.shapes])
    beads = beads[np.lexsort((beads["b_start"], beads["a_start"]))]
    return list(_best_chains(beads, sentences, rule))


def weight_of(words: Int64s) -> Floats:
    """How much a sentence of so many words counts. Short ones are often alike by chance."""
    weights: Floats = np.sqrt(np.minimum(words, _MAX_WORDS) / _USUAL_WORDS)
    return weights


class _ExploredPairs:
    """The cosines of the pairs of sentences that a breadth-first search from the seeds reaches.

    A pair is kept as one key, `a << 32 | b`.
    """

    def __init__(
        self, a: Int64s, b: Int64s, sentences: Sentences, permits: Permits, rule: Rule
    ) -> None:
        self._sentences, self._rule = sentences, rule
        known: dict[int, float] = {}
        seeds = frontier = np.unique((a << 32 | b)[permits(a, b)])
        while len(frontier):
            a, b = frontier >> 32, frontier & 0xFFFFFFFF
            cosines = self._cosines(a, b, (1, 1))
            known.update(zip(frontier.tolist(), cosines.tolist(), strict=True))
            # Most seeds are chance, so a seed must be closer to be followed far. A similar pair
            # next to another is not chance.
            far = cosines >= (rule.strong_seed if frontier is seeds else rule.min_cosine)
            near = cosines >= rule.min_cosine
            around = np.concatenate(
                [self._neighbour_keys(a[near], b[near], 1), self._neighbour_keys(a[far], b[far], 2)]
            )
            frontier = np.array(
                [key for key in np.unique(around).tolist() if key not in known], np.int64
            )
            frontier = frontier[permits(frontier >> 32, frontier & 0xFFFFFFFF)]
        self._keys = np.array(sorted(known), np.int64)
        self._values = np.array([known[key] for key in self._keys.tolist()])

    def __len__(self) -> int:
        return len(self._keys)

    def beads(self, shape: tuple[int, int]) -> Records:
        """All beads of this shape whose pairs of sentences were all explored, with their gains."""
        rule, (rows, columns) = self._rule, shape
        a, b = self._keys >> 32, self._keys & 0xFFFFFFFF
        inside = [
            self._explored_cosines(a, b, *step) for step in product(range(rows), range(columns))
        ]
        is_whole = ~np.isnan(inside).any(axis=0)
        a, b = a[is_whole], b[is_whole]
        # The cosines of the bead's sentences with those just outside it on the other side.
        around = [
            *(
                self._explored_cosines(a, b, row, step + (columns - 1) * (step > 0))
                for row in range(rows)
                for step in _SURROUNDINGS
            ),
            *(
                self._explored_cosines(a, b, step + (rows - 1) * (step > 0), column)
                for column in range(columns)
                for step in _SURROUNDINGS
            ),
        ]
        # With few neighbours, as in two short texts, the usual value counts for more.
        surroundings = np.nansum(np.subtract(around, rule.usual_surroundings), axis=0)
        surroundings /= (~np.isnan(around)).sum(axis=0) + 1
        words = self._sentences.words
        lengths = np.array(
            [
                sum(words[first + n] for n in range(size))
                for first, size in ((a, rows), (b, columns))
            ]
        )
        doublings = np.abs(np.log2(lengths[0] / lengths[1]))
        beads = np.empty(len(a), BEAD)
        beads["a_start"], beads["a_end"], beads["b_start"], beads["b_end"] = (
            a,
            a + rows,
            b,
            b + columns,
        )
        beads["similarity"] = self._cosines(a, b, shape)
        beads["weight"] = weight_of(lengths.min(axis=0))
        beads["gain"] = beads["weight"] * (
            beads["similarity"]
            - rule.baseline
            - rule.surroundings * surroundings
            - rule.merging * (rows + columns - 2)
            - rule.unequal * np.maximum(doublings - 1, 0)
        )
        return beads

    def _cosines(self, a: Int64s, b: Int64s, shape: tuple[int, int]) -> Floats:
        """The cosines of the beads of this shape that start at `(a[n], b[n])`.

        Several sentences count as the mean of their vectors, weighted by length.
        """
        sides = [
            first[:, None] + np.arange(size) for first, size in zip((a, b), shape, strict=True)
        ]
        if not len(a):
            return np.empty(0)
        needed = np.unique(np.concatenate([side.ravel() for side in sides]))
        vectors = self._sentences.vectors(needed) * self._sentences.words[needed, None].astype(
            np.float32
        )
        cosines = np.empty(len(a))
        for first in range(0, len(a), 2000):
            x, y = (
                vectors[needed.searchsorted(side[first : first + 2000])].sum(axis=1)
                for side in sides
            )
            norms = np.linalg.norm(x, axis=1) * np.linalg.norm(y, axis=1)
            cosines[first : first + 2000] = (x * y).sum(axis=1) / np.maximum(norms, 1e-9)
        return cosines

    def _neighbour_keys(self, a: Int64s, b: Int64s, reach: int) -> Int64s:
        """The keys of the pairs within `reach` sentences of these, in the same texts."""
        steps = product(range(-reach, reach + 1), repeat=2)
        return np.concatenate(
            [
                ((a + x) << 32 | (b + y))[self._is_in_same_text(a, x) & self._is_in_same_text(b, y)]
                for x, y in steps
            ]
        )

    def _is_in_same_text(self, sentences: Int64s, step: int) -> Flags:
        """For each sentence, whether the one `step` further on is in the same text."""
        text, moved = self._sentences.text, sentences + step
        stays: Flags = (
            (moved >= 0) & (moved < len(text)) & (text.take(moved, mode="clip") == text[sentences])
        )
        return stays

    def _explored_cosines(self, a: Int64s, b: Int64s, down: int, across: int) -> Floats:
        """The cosine of each pair `(a + down, b + across)`, or NaN if it was not explored."""
        keys = (a + down) << 32 | (b + across)
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        is_known = (
            (self._keys[places] == keys)
            & self._is_in_same_text(a, down)
            & self._is_in_same_text(b, across)
        )
        return np.where(is_known, self._values[places], np.nan)


def _best_chains(beads: Records, sentences: Sentences, rule: Rule) -> Iterator[Records]:
    """Yields the chains of beads with the highest total gains, best first.

    `beads` are sorted by their starts. Between two beads, a chain may skip one sentence on each
    side. No two chains into the same text on side b share a sentence of side a.
    """
    skipping, text = (rule.skipping * weight_of(sentences.words)).tolist(), sentences.text.tolist()
    # Dynamic programming: for each end (a, b), the best chain's total and its last bead.
    best_to: dict[tuple[int, int], tuple[float, int]] = {}
    totals, previous = np.zeros(len(beads)), np.full(len(beads), -1)
    for n, (a, a_end, b, b_end, _, _, gain) in enumerate(beads.tolist()):
        before = 0.0
        for x, y in ((0, 0), (1, 0), (0, 1), (1, 1)):
            total, last = best_to.get((a - x, b - y), (0.0, -1))
            total -= x * skipping[a - 1] + y * skipping[b - 1]
            if total > before and text[a - x - 1] == text[a] and text[b - y - 1] == text[b]:
                before, previous[n] = total, last
        totals[n] = before + gain
        if totals[n] > best_to.get((a_end, b_end), (0.0, -1))[0]:
            best_to[a_end, b_end] = totals[n], n

    # Trace back from the best ends. A chain stops at a sentence that a better chain has taken.
    taken: set[tuple[int, int]] = set()
    strong = np.flatnonzero((totals >= rule.accept) & (beads["gain"] > 0))
    for last in strong[np.argsort(-totals[strong], kind="stable")].tolist():
        members, claims, n = [], list[tuple[int, int]](), last
        while n >= 0:
            a, a_end, b, *_ = beads[n].item()
            if not taken.isdisjoint(covered := [(each, text[b]) for each in range(a, a_end)]):
                break
            members.append(n)
            claims += covered
            n = previous[n]
        taken.update(claims)
        if has_sure_stretch(chain := beads[members[::-1]], rule):
            yield chain


def has_sure_stretch(chain: Records, rule: Rule) -> bool:
    """Whether some consecutive beads gain `rule.accept`, with cosines lowered by `rule.doubt`."""
    totals = np.append(0, np.cumsum(chain["gain"] - rule.doubt * chain["weight"]))
    # The largest sum of a stretch is the largest rise of the running total over its minimum.
    return bool((totals - np.minimum.accumulate(totals)).max() >= rule.accept)
