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
from retold.execution.arrays import Int32s, Int64s, Records, concatenated_ranges
from retold.execution.kernel import kernel
from retold.execution.workers import Workers
from retold.text.hashing import hash_words

_AFFIX = 4
_POSTINGS_A_STRETCH = 1500
_NEIGHBOURS, _TOUCHING_WORDS, _NEARBY_WORDS = 3, 12, 300
_A_TASK = 4000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_OWNER_MASK = np.uint64((1 << 26) - 1)
"""An entry has a feature's hash in its high bits, and a stretch in these."""
_LEAST_SIZE = 20
"""Keeps a stretch of a word or two from being everyone's best."""


class Stretches(NamedTuple):
    start: Int64s
    end: Int64s


class Nearest(NamedTuple):
    """Pairs of stretches, with a's number in the high 32 bits and b's in the low."""

    pairs: Int64s
    mutual: Int64s
    """Those in which each is the other's best."""


class _Lists(NamedTuple):
    """List n has the items from `bounds[n]` to `bounds[n + 1]`."""

    bounds: Int64s
    items: Int32s


class _Tables(NamedTuple):
    features_of: _Lists
    postings: _Lists
    """Of the other side."""
    rarity: Scores
    sizes: Scores


class Features:
    def __init__(self, editions: Editions) -> None:
        self._keys, vocabulary = editions.words.key, editions.tokens.vocabulary
        self._whole = vocabulary.hashes
        self._first = hash_words([f"<{key[:_AFFIX]}" for key in vocabulary.keys])
        self._last = hash_words([f"{key[-_AFFIX:]}>" for key in vocabulary.keys])

    def of(self, a: Stretches, b: Stretches) -> tuple[Int32s, Int32s]:
        """Each distinct pair of feature and stretch, by feature. b's stretches follow a's."""
        starts, ends = np.concatenate([a.start, b.start]), np.concatenate([a.end, b.end])
        keys = self._keys[concatenated_ranges(starts, ends - starts)]
        entries = np.empty((4, len(keys)), np.uint64)
        for row, hashes in zip(entries, (self._whole, self._first, self._last), strict=False):
            hashes.take(keys, out=row)
        entries[3] = (entries[1] * _MIX + np.roll(entries[1], -1)) * _MIX
        entries &= ~_OWNER_MASK
        entries |= np.arange(len(starts), dtype=np.uint64).repeat(ends - starts)
        flat = entries.ravel()
        flat.sort()
        is_new = np.append(True, flat[1:] != flat[:-1])
        owners = (flat.astype(np.uint32)[is_new] & np.uint32(_OWNER_MASK)).view(np.int32)
        flat &= ~_OWNER_MASK
        return np.append(False, flat[1:] != flat[:-1])[is_new].cumsum(dtype=np.int32), owners


class Shortlists:
    """Stretches are numbered through both editions, a first. Neither may be without any."""

    def __init__(self, features: Features, a: Stretches, b: Stretches) -> None:
        self._middle, count = len(a.start), len(a.start) + len(b.start)
        feature, owner = features.of(a, b)
        in_b = owner >= self._middle
        holders = np.bincount(feature)
        in_both = np.bincount(feature[in_b], minlength=len(holders)) % holders > 0
        rarity = np.log1p(count / holders).astype(np.float32)
        sizes = np.sqrt(np.bincount(owner, rarity[feature]) + _LEAST_SIZE).astype(np.float32)
        # Numbered by frequency, a stretch's features sort with the rarest first.
        shared = np.flatnonzero(in_both)
        shared = shared[np.argsort(holders[shared], kind="stable")]
        rank_of = np.zeros(len(holders), np.int32)
        rank_of[shared] = np.arange(len(shared))
        kept = in_both[feature]
        rank, owner, in_b = rank_of[feature[kept]], owner[kept], in_b[kept]
        features_of = _lists(owner, rank, count)
        self._tables = [
            _Tables(features_of, _lists(rank[s], owner[s], len(shared)), rarity[shared], sizes)
            for s in (in_b, ~in_b)
        ]

    def best_for(self, stretches: range, count: int) -> Int32s:
        """A row for each of these stretches of one side: the best first, and -1 for none."""
        tables = self._tables[stretches.start >= self._middle]
        best = np.full((len(stretches), count), -1, np.int32)
        sums, touched = np.zeros_like(tables.sizes), np.empty(len(tables.sizes), np.int32)
        _rank(tables, stretches.start, best, sums, touched, np.empty(count, np.float32))
        return best

    def nearest(self, count: int, workers: Workers) -> Nearest:
        """For each stretch of a, and of b, the `count` best of the other side."""
        sides = range(self._middle), range(self._middle, len(self._tables[0].sizes))
        tasks = [side[n : n + _A_TASK] for side in sides for n in range(0, len(side), _A_TASK)]
        best = np.concatenate(workers.map(partial(self.best_for, count=count), tasks))
        own, place = np.nonzero(best >= 0)
        other = best[own, place]
        pairs = np.minimum(own, other) << 32 | np.maximum(own, other) - self._middle
        return Nearest(pairs, pairs[(place == 0) & (own < other) & (best[other, 0] == own)])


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


def _lists(owners: Int32s, items: Int32s, count: int) -> _Lists:
    keys = owners.astype(np.int64)
    keys <<= 32
    keys |= items
    keys.sort()
    return _Lists(keys.searchsorted(np.arange(count + 1) << 32), keys.astype(np.int32))


@kernel
def _rank(
    tables: _Tables, first: int, best: Int32s, sums: Scores, touched: Int32s, tops: Scores
) -> None:
    (bounds, features), postings, rarity, sizes = tables
    for row in range(len(best)):
        count = followed = 0
        for feature in features[bounds[first + row] : bounds[first + row + 1]]:
            holders = postings.items[postings.bounds[feature] : postings.bounds[feature + 1]]
            for other in holders[: max(_POSTINGS_A_STRETCH - followed, 0)]:
                if sums[other] == 0:
                    touched[count] = other
                    count += 1
                sums[other] += rarity[feature]
            followed += len(holders)
        tops[:] = 0
        for other in touched[:count]:
            score, place = sums[other] / sizes[other], len(tops)
            sums[other] = 0
            while place > 0 and score > tops[place - 1]:
                place -= 1
                if place + 1 < len(tops):
                    tops[place + 1], best[row, place + 1] = tops[place], best[row, place]
                tops[place], best[row, place] = score, other
