"""For each stretch of one edition, the stretches of the other that share most of its rare features.

A word gives four features: itself, its first letters, its last letters, and its first letters
with those of the next word. Some of them outlast an inflection or a misread letter. A stretch
follows its rarest features up to a fixed number of postings, so the work is linear.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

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
from retold.text.hashing import hash_words

_AFFIX = 4
_POSTINGS_A_STRETCH = 1500
_NEIGHBOURS, _TOUCHING_WORDS, _NEARBY_WORDS = 3, 12, 300
_A_TASK, _WORDS_A_TASK = 4000, 50_000
_RIVALS = 0.5
"""The share of the best score that another stretch needs to be worth aligning."""
_MIX = np.uint64(0x9E3779B97F4A7C15)
_OWNER_MASK = np.uint64((1 << 26) - 1)
"""An entry has a feature's hash in its high bits, and a stretch in these."""
_LEAST_SIZE = 20
"""Keeps a stretch of a word or two from being everyone's best."""


class Stretches(NamedTuple):
    start: Int64s
    end: Int64s


class _Tables(NamedTuple):
    bounds: Int64s
    features: Int32s
    """Stretch n has those from `bounds[n]` to `bounds[n + 1]`."""
    postings: Int64s
    """For each feature, where its holders on the other side start and end."""
    holders: Int32s
    rarity: Scores
    sizes: Scores


class Features:
    def __init__(self, editions: Editions) -> None:
        self._keys, vocabulary = editions.words.key, editions.tokens.vocabulary
        self._first = hash_words([f"<{key[:_AFFIX]}" for key in vocabulary.keys])
        last = hash_words([f"{key[-_AFFIX:]}>" for key in vocabulary.keys])
        self._of_word = np.column_stack([vocabulary.hashes, self._first, last]) & ~_OWNER_MASK
        # The postings of commoner words would be too long to follow.
        self._is_rare = np.bincount(self._keys, minlength=len(last)) < 2 * _POSTINGS_A_STRETCH

    def of(self, a: Stretches, b: Stretches, workers: Workers) -> tuple[Int32s, Int32s]:
        """Each distinct pair of feature and stretch, by feature. b's stretches follow a's."""
        starts, ends = np.concatenate([a.start, b.start]), np.concatenate([a.end, b.end])
        tasks = partition(ends - starts, _WORDS_A_TASK)
        entries = np.concatenate(workers.map(partial(self._entries, starts, ends), tasks))
        entries.sort()
        owners = (entries.astype(np.uint32) & np.uint32(_OWNER_MASK)).view(np.int32)
        entries &= ~_OWNER_MASK
        return np.append(False, entries[1:] != entries[:-1]).cumsum(dtype=np.int32), owners

    def _entries(self, starts: Int64s, ends: Int64s, task: range) -> UInt64s:
        starts, lengths = starts[task], ends[task] - starts[task]
        keys = self._keys[concatenated_ranges(starts, lengths)]
        owners = np.arange(task.start, task.stop, dtype=np.uint64).repeat(lengths)
        first, rare = self._first[keys], self._is_rare[keys]
        second = np.roll(first, -1)
        second[lengths.cumsum() - 1] = 0
        of_pairs = (first * _MIX + second) * _MIX & ~_OWNER_MASK | owners
        entries = np.append(of_pairs, self._of_word[keys[rare]] | owners[rare, None])
        entries.sort()
        return entries.compress(np.append(True, entries[1:] != entries[:-1]))


class Shortlists:
    """Stretches are numbered through both editions, a first. Neither may be without any."""

    def __init__(self, features: Features, a: Stretches, b: Stretches, workers: Workers) -> None:
        self._workers, self._middle, count = workers, len(a.start), len(a.start) + len(b.start)
        feature, owner = features.of(a, b, workers)
        holders, in_a = np.bincount(feature), np.bincount(feature, owner < self._middle)
        in_both = (in_a > 0) & (in_a < holders)
        rarity = np.log1p(count / holders)
        sizes = np.sqrt(np.bincount(owner, rarity.repeat(holders)) + _LEAST_SIZE).astype(np.float32)
        # Numbered by frequency, a stretch's features sort with the rarest first.
        shared = np.flatnonzero(in_both)
        frequency = holders[shared].clip(max=0xFFFF).astype(np.uint16)
        shared = shared[np.argsort(frequency, kind="stable")]
        rank = np.zeros(len(holders), np.int64)
        rank[shared] = np.arange(len(shared))
        keys = owner[in_both.repeat(holders)].astype(np.int64) << 32
        keys |= rank[in_both].repeat(holders[in_both])
        keys.sort()
        features_of = keys.searchsorted(np.arange(count + 1) << 32), keys.astype(np.int32)
        # A feature's holders stand together already, with those of a first.
        start, end = (bounds_of(holders)[shared + step] for step in (0, 1))
        middle, weights = start + in_a[shared].astype(np.int64), rarity[shared].astype(np.float32)
        self._tables = [
            _Tables(*features_of, np.column_stack(edges), owner, weights, sizes)
            for edges in ((middle, end), (start, middle))
        ]

    def best_for(self, stretches: range, count: int, share: float = 0.0) -> Int32s:
        """A row for each of these stretches of one side: the best first, and -1 for none."""
        tables = self._tables[stretches.start >= self._middle]
        best = np.full((len(stretches), count), -1, np.int32)
        sums, touched = np.zeros_like(tables.sizes), np.empty(len(tables.sizes), np.int32)
        scores = np.zeros(best.shape, np.float32)
        _rank(tables, stretches.start, best, scores, sums, touched)
        best[scores < share * scores[:, :1]] = -1
        return best

    def nearest(self, count: int) -> tuple[Int64s, Int64s]:
        """Each stretch paired with its `count` best; and the pairs of each other's best.

        A pair has a's number in the high 32 bits, and b's in the low.
        """
        sides = range(self._middle), range(self._middle, len(self._tables[0].sizes))
        tasks = [side[n : n + _A_TASK] for side in sides for n in range(0, len(side), _A_TASK)]
        best_for = partial(self.best_for, count=count, share=_RIVALS)
        best = np.concatenate(self._workers.map(best_for, tasks))
        one, place = np.nonzero(best >= 0)
        other = best[one, place]
        pairs = np.minimum(one, other) << 32 | np.maximum(one, other) - self._middle
        return pairs, pairs[(place == 0) & (one < other) & (best[other, 0] == one)]


def ranges_of(a: Stretches, b: Stretches, pairs: Int64s) -> Records:
    ranges = np.zeros(len(pairs), OVERLAP)
    for side, stretches, numbers in (("a", a, pairs >> 32), ("b", b, pairs & 0xFFFFFFFF)):
        ranges[f"{side}_start"] = stretches.start[numbers]
        ranges[f"{side}_end"] = stretches.end[numbers]
    return ranges


def beside(links: Records, a: Stretches, b: Stretches) -> Int64s:
    """Pairs of the first free stretches after each link, and of the last before it."""
    pairs = []
    for edge, direction in (("end", 1), ("start", -1)):
        x, x_distance = _next_free(a, links[f"a_{edge}"], direction)
        y, y_distance = _next_free(b, links[f"b_{edge}"], direction)
        touching = np.minimum(x_distance[:, 0], y_distance[:, 0]) <= _TOUCHING_WORDS
        distance = np.maximum(x_distance[touching, :, None], y_distance[touching, None, :])
        pairs.append((x[touching, :, None] << 32 | y[touching, None, :])[distance < _NEARBY_WORDS])
    return np.concatenate(pairs)


def _next_free(free: Stretches, places: Int32s, direction: int) -> tuple[Int64s, Int64s]:
    """For each place, the numbers of a few stretches that way, and how far off each is."""
    edges = free.start if direction > 0 else free.end
    first = edges.searchsorted(places) if direction > 0 else edges.searchsorted(places, "right") - 1
    numbers = (first[:, None] + direction * np.arange(_NEIGHBOURS)).clip(0, len(edges) - 1)
    return numbers, np.abs(edges[numbers] - places[:, None])


@kernel
def _rank(
    tables: _Tables, first: int, best: Int32s, scores: Scores, sums: Scores, touched: Int32s
) -> None:
    bounds, features, postings, all_holders, rarity, sizes = tables
    for row in range(len(best)):
        count = followed = 0
        for feature in features[bounds[first + row] : bounds[first + row + 1]]:
            holders = all_holders[postings[feature, 0] : postings[feature, 1]]
            for other in holders[: _POSTINGS_A_STRETCH - followed]:
                if sums[other] == 0:
                    touched[count] = other
                    count += 1
                sums[other] += rarity[feature]
            followed += len(holders)
            if followed >= _POSTINGS_A_STRETCH:
                break
        tops = scores[row]
        for other in touched[:count]:
            score, place = sums[other] / sizes[other], len(tops)
            sums[other] = 0
            while place > 0 and score > tops[place - 1]:
                place -= 1
                if place + 1 < len(tops):
                    tops[place + 1], best[row, place + 1] = tops[place], best[row, place]
                tops[place], best[row, place] = score, other
