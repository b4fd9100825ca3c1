"""Proposes which stretches of the two editions to align, since aligning all pairs is too slow.

A stretch's candidates are those that share most of its rare features, and those that lie beside the
same link. A word gives four features: itself, its first letters, its last letters, and its first
letters with those of the next word. Some of them survive an inflection or a misread letter. A
stretch follows its rarest features up to a fixed number of postings, so the work is linear.

A pair of stretches is one integer: a's number in the high 32 bits, and b's in the low.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retold.editions.order import NEARBY_WORDS
from retold.editions.pairing import OVERLAP
from retold.editions.words import Editions, Scores
from retold.model.arrays import (
    Int32s,
    Int64s,
    Records,
    UInt64s,
    bounds_of,
    concatenated_ranges,
    partition,
)
from retold.runtime.kernel import kernel
from retold.runtime.workers import Workers
from retold.text.hashing import GOLDEN_RATIO, hash_words

_AFFIX_LETTERS = 4
_POSTINGS_PER_STRETCH = 1500
_NEIGHBOURS, _TOUCHING_WORDS = 3, 12
_STRETCHES_PER_TASK, _WORDS_PER_TASK = 4000, 50_000
_RIVAL_SHARE = 0.5
"""The share of the best score that another stretch needs to be worth aligning."""
_STRETCH_MASK = np.uint64((1 << 26) - 1)
"""An entry has a feature's hash in its high bits, and the number of a stretch in these."""
_SIZE_SMOOTHING = 20
"""Added to each stretch's size, so that a very short one is not the best match of all others."""


class Stretches(NamedTuple):
    """Half-open ranges of word positions in one edition, in order."""

    start: Int64s
    end: Int64s


class _Tables(NamedTuple):
    """The inverted index, as the stretches of one edition search it."""

    bounds: Int64s
    features: Int32s
    """Stretch n has those from `bounds[n]` to `bounds[n + 1]`, the rarest first."""
    postings: Int64s
    """For each feature, the start and end in `holders` of the other edition's stretches with it."""
    holders: Int32s
    rarity: Scores
    """The weight of each feature: its inverse document frequency."""
    sizes: Scores
    """The norm of each stretch, by which its score is divided."""


class Features:
    """The hashes of the features that each word of the vocabulary gives."""

    def __init__(self, editions: Editions) -> None:
        self._keys, vocabulary = editions.words.key, editions.tokens.vocabulary
        self._first = hash_words([f"<{key[:_AFFIX_LETTERS]}" for key in vocabulary.keys])
        last = hash_words([f"{key[-_AFFIX_LETTERS:]}>" for key in vocabulary.keys])
        self._of_word = np.column_stack([vocabulary.hashes, self._first, last]) & ~_STRETCH_MASK
        # The postings of commoner words would be too long to follow.
        self._is_rare = np.bincount(self._keys, minlength=len(last)) < 2 * _POSTINGS_PER_STRETCH

    def of(self, a: Stretches, b: Stretches, workers: Workers) -> tuple[Int32s, Int32s]:
        """Returns two columns: each distinct pair of a feature and a stretch that has it.

        They are sorted by feature. Features are numbered from 0, and b's stretches follow a's.
        """
        starts, ends = np.concatenate([a.start, b.start]), np.concatenate([a.end, b.end])
        tasks = partition(ends - starts, _WORDS_PER_TASK)
        entries = np.concatenate(workers.map(partial(self._entries, starts, ends), tasks))
        entries.sort()
        stretches = (entries.astype(np.uint32) & np.uint32(_STRETCH_MASK)).view(np.int32)
        entries &= ~_STRETCH_MASK
        # Counting where the sorted hashes change numbers the features.
        return np.append(False, entries[1:] != entries[:-1]).cumsum(dtype=np.int32), stretches

    def _entries(self, starts: Int64s, ends: Int64s, task: range) -> UInt64s:
        """Returns the distinct entries of the stretches in `task`, sorted."""
        starts, lengths = starts[task], ends[task] - starts[task]
        keys = self._keys[concatenated_ranges(starts, lengths)]
        stretches = np.arange(task.start, task.stop, dtype=np.uint64).repeat(lengths)
        first, rare = self._first[keys], self._is_rare[keys]
        second = np.roll(first, -1)
        # The last word of a stretch has no next word.
        second[lengths.cumsum() - 1] = 0
        of_pairs = (first * GOLDEN_RATIO + second) * GOLDEN_RATIO & ~_STRETCH_MASK | stretches
        entries = np.append(of_pairs, self._of_word[keys[rare]] | stretches[rare, None])
        entries.sort()
        return entries.compress(np.append(True, entries[1:] != entries[:-1]))


class Shortlists:
    """Ranks the other edition's stretches by the rare features that they share with a stretch.

    Stretches are numbered through both editions, a first. Each edition must have at least one.
    """

    def __init__(self, features: Features, a: Stretches, b: Stretches, workers: Workers) -> None:
        self._workers, self._a_count, count = workers, len(a.start), len(a.start) + len(b.start)
        feature, stretch = features.of(a, b, workers)
        stretch_counts, in_a = np.bincount(feature), np.bincount(feature, stretch < self._a_count)
        in_both = (in_a > 0) & (in_a < stretch_counts)
        rarity = np.log1p(count / stretch_counts)
        sizes = np.sqrt(
            np.bincount(stretch, rarity.repeat(stretch_counts)) + _SIZE_SMOOTHING
        ).astype(np.float32)
        # Only features of both editions are kept. They are renumbered by frequency, so that a
        # stretch's features sort with the rarest first.
        shared = np.flatnonzero(in_both)
        frequency = stretch_counts[shared].clip(max=0xFFFF).astype(np.uint16)
        shared = shared[np.argsort(frequency, kind="stable")]
        rank = np.zeros(len(stretch_counts), np.int64)
        rank[shared] = np.arange(len(shared))
        # Sorting (stretch, feature), packed into one integer, gives each stretch's list of
        # features.
        keys = stretch[in_both.repeat(stretch_counts)].astype(np.int64) << 32
        keys |= rank[in_both].repeat(stretch_counts[in_both])
        keys.sort()
        features_of = keys.searchsorted(np.arange(count + 1) << 32), keys.astype(np.int32)
        # The stretches that have a feature are consecutive already, with those of a first.
        start, end = (bounds_of(stretch_counts)[shared + step] for step in (0, 1))
        middle, weights = start + in_a[shared].astype(np.int64), rarity[shared].astype(np.float32)
        self._tables = [
            _Tables(*features_of, np.column_stack(edges), stretch, weights, sizes)
            for edges in ((middle, end), (start, middle))
        ]

    def best_for(self, stretches: range, count: int, share: float = 0.0) -> Int32s:
        """Returns a row of `count` candidates for each of `stretches`, which are of one edition.

        The best comes first, and -1 means none. A candidate needs `share` of the best one's score.
        """
        tables = self._tables[stretches.start >= self._a_count]
        best = np.full((len(stretches), count), -1, np.int32)
        sums, touched = np.zeros_like(tables.sizes), np.empty(len(tables.sizes), np.int32)
        scores = np.zeros(best.shape, np.float32)
        _rank_candidates(tables, stretches.start, best, scores, sums, touched)
        best[scores < share * scores[:, :1]] = -1
        return best

    def nearest(self, count: int) -> tuple[Int64s, Int64s]:
        """Returns each stretch paired with its `count` best; and the mutual best matches."""
        sides = range(self._a_count), range(self._a_count, len(self._tables[0].sizes))
        tasks = [
            side[n : n + _STRETCHES_PER_TASK]
            for side in sides
            for n in range(0, len(side), _STRETCHES_PER_TASK)
        ]
        best_for = partial(self.best_for, count=count, share=_RIVAL_SHARE)
        best = np.concatenate(self._workers.map(best_for, tasks))
        one, place = np.nonzero(best >= 0)
        other = best[one, place]
        pairs = np.minimum(one, other) << 32 | np.maximum(one, other) - self._a_count
        return pairs, pairs[(place == 0) & (one < other) & (best[other, 0] == one)]


def ranges_of(a: Stretches, b: Stretches, pairs: Int64s) -> Records:
    """Returns an `OVERLAP` record with the word ranges of each pair of stretches."""
    ranges = np.zeros(len(pairs), OVERLAP)
    for side, stretches, numbers in (("a", a, pairs >> 32), ("b", b, pairs & 0xFFFFFFFF)):
        ranges[f"{side}_start"] = stretches.start[numbers]
        ranges[f"{side}_end"] = stretches.end[numbers]
    return ranges


def pairs_beside(links: Records, a: Stretches, b: Stretches) -> Int64s:
    """Returns pairs of the first few free stretches after each link, and of the last few before it.

    Free text must nearly touch the link in one edition, and both stretches must be near it.
    """
    pairs = []
    for edge, direction in (("end", 1), ("start", -1)):
        x, x_distance = _next_free(a, links[f"a_{edge}"], direction)
        y, y_distance = _next_free(b, links[f"b_{edge}"], direction)
        touching = np.minimum(x_distance[:, 0], y_distance[:, 0]) <= _TOUCHING_WORDS
        # Broadcasting makes, for each link, a square of all its neighbours in a by all those in b.
        distance = np.maximum(x_distance[touching, :, None], y_distance[touching, None, :])
        pairs.append((x[touching, :, None] << 32 | y[touching, None, :])[distance < NEARBY_WORDS])
    return np.concatenate(pairs)


def _next_free(free: Stretches, places: Int32s, direction: int) -> tuple[Int64s, Int64s]:
    """Returns for each position the next few stretches in `direction`, and their distances."""
    edges = free.start if direction > 0 else free.end
    first = edges.searchsorted(places) if direction > 0 else edges.searchsorted(places, "right") - 1
    numbers = (first[:, None] + direction * np.arange(_NEIGHBOURS)).clip(0, len(edges) - 1)
    return numbers, np.abs(edges[numbers] - places[:, None])


@kernel
def _rank_candidates(
    tables: _Tables, first: int, best: Int32s, scores: Scores, sums: Scores, touched: Int32s
) -> None:
    """Fills a row of `best` and `scores` with the top candidates of each stretch from `first` on.

    A candidate's score is the summed rarity of the features that it shares with the stretch,
    divided by its size. Features of rarity 3 and 5 give a candidate of size 4 the score 2. Each
    stretch follows at most `_POSTINGS_PER_STRETCH` postings, from its rarest feature on.

    `sums` and `touched` are scratch space with a place for each stretch. `sums` must hold zeros,
    and is left so.
    """
    bounds, features, postings, all_holders, rarity, sizes = tables
    for row in range(len(best)):
        count = followed = 0
        for feature in features[bounds[first + row] : bounds[first + row + 1]]:
            holders = all_holders[postings[feature, 0] : postings[feature, 1]]
            for other in holders[: _POSTINGS_PER_STRETCH - followed]:
                if sums[other] == 0:
                    touched[count] = other
                    count += 1
                sums[other] += rarity[feature]
            followed += len(holders)
            if followed >= _POSTINGS_PER_STRETCH:
                break
        # An insertion sort keeps the row's best candidates in order.
        tops = scores[row]
        for other in touched[:count]:
            score, place = sums[other] / sizes[other], len(tops)
            sums[other] = 0
            while place > 0 and score > tops[place - 1]:
                place -= 1
                if place + 1 < len(tops):
                    tops[place + 1], best[row, place + 1] = tops[place], best[row, place]
                tops[place], best[row, place] = score, other
