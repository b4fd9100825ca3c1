"""From features to pairs and keepers.

The index proposes a few candidates for each picture, and those that are copies form a graph. In a
large group that is far from every pair. So a picture's copies are sought along the graph, each
being compared with that picture itself.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from retold.duplicates import groups
from retold.duplicates.groups import Keepers
from retold.duplicates.join import Pairs
from retold.execution.arrays import Flags, Floats, Int64s, UInt64s
from retold.execution.components import components
from retold.execution.workers import Workers
from retold.pictures.comparing import CLOSE_COLOURS, CLOSE_SHAPES, compare
from retold.pictures.features import POINTS, Features
from retold.pictures.neighbours import Codes, votes

_GLOBAL_ORDERS, _LOCAL_ORDERS = 12, 12
_CLOSE_FEATURES = 40
_LEAST_VOTES = 2
_CANDIDATES = 8
_FEW_POINTS = 40
_PLAIN_COPY = 0.95
_A_TASK = 256
_LOW = 0xFFFFFFFF


class Search:
    """Pictures are numbered in order of preference, and any references come last."""

    def __init__(
        self,
        features: Features,
        readable: Int64s,
        inputs: int | None,
        threshold: float,
        workers: Workers,
    ) -> None:
        """`readable` gives each picture's row. `inputs` is their count, if there are references."""
        self._features, self._rows, self._inputs = features, readable, inputs
        self._threshold, self._workers = threshold, workers
        self._known: dict[int, float] = {}
        self._affines: dict[int, bytes] = {}
        self._graph: list[set[int]] = [set() for _ in readable]
        everything = np.arange(len(readable))
        featureless = everything[features.found[readable] < _FEW_POINTS]
        self._try(features.shape_hashes, everything, _GLOBAL_ORDERS, CLOSE_SHAPES, 1)
        self._try(features.colour_hashes, featureless, _GLOBAL_ORDERS, CLOSE_COLOURS, 1)
        # Plain copies would crowd all others out of the index, so one stands in for them.
        plain = np.array([p for p, score in self._known.items() if score >= _PLAIN_COPY], np.int64)
        firsts = np.flatnonzero(components(plain >> 32, plain & _LOW, len(readable)) == everything)
        self._try(features.descriptors, firsts, _LOCAL_ORDERS, _CLOSE_FEATURES, _LEAST_VOTES)

    def keepers(self) -> Keepers:
        count = len(self._rows)
        if self._inputs is not None:
            return groups.claimed_by_best_reference(self._with_references(), count)
        claimed, found = np.zeros(count, np.bool_), []
        for keeper in range(count):
            if not claimed[keeper] and self._graph[keeper]:
                found.append(self._pairs_of(keeper, claimed))
                claimed[keeper] = claimed[found[-1].b] = True
        return groups.claimed_by_first(Pairs.joined(found), count)

    def pairs(self, limit: int) -> Pairs | None:
        """All with a < b, sorted; or None if there are over `limit`."""
        if self._inputs is not None:
            pairs = self._with_references()
            return pairs if len(pairs.a) <= limit else None
        found, count = [], 0
        sources = [n for n, neighbours in enumerate(self._graph) if neighbours]
        for own in self._workers.stream(self._pairs_of, sources, "Comparing"):
            found.append(own)
            # A picture's copies are mostly each other's, so one large group is refused at once.
            if max(count := count + len(own.a), len(own.a) * (len(own.a) + 1) // 2) > limit:
                return None
        return Pairs.joined(found)

    def affines(self, a: Int64s, b: Int64s) -> Floats:
        """From a to b, which is a later copy of it or the same picture."""
        pairs = (a << 32 | b).tolist()
        packed = b"".join(self._affines.get(pair, bytes(48)) for pair in pairs)
        return np.frombuffer(packed).reshape(-1, 6).copy()

    def _try(
        self, bits: UInt64s, pictures: Int64s, orders: int, most_distance: int, least: int
    ) -> None:
        pairs, counts = votes(self._codes(bits, pictures), orders, most_distance, self._workers)
        pairs = _best_of_each(pairs[counts >= least], counts[counts >= least])
        for pair, score in zip(pairs.tolist(), self._scores(pairs.tolist()), strict=True):
            if score >= self._threshold:
                self._graph[pair >> 32].add(pair & _LOW)
                self._graph[pair & _LOW].add(pair >> 32)

    def _codes(self, bits: UInt64s, pictures: Int64s) -> Codes:
        """`bits` has for each row its orientations, and perhaps for each of those its points."""
        rows, is_used = self._rows[pictures], np.ones((len(pictures), *bits.shape[1:-1]), np.bool_)
        if bits.ndim > 3:
            is_used &= np.arange(POINTS) < self._features.found[rows, None, None]
        place, orientation, *rest = np.nonzero(is_used)
        return Codes(
            bits[rows[place], orientation, *rest],
            pictures[place].astype(np.int32),
            orientation == 0,
        )

    def _scores(self, pairs: list[int]) -> list[float]:
        """Each pair is compared once."""
        new = np.array([pair for pair in pairs if pair not in self._known], np.int64)
        rows = self._rows[new >> 32] << 32 | self._rows[new & _LOW]
        tasks = np.array_split(rows, len(rows) // _A_TASK + 1)
        results = chain(*self._workers.map(partial(compare, self._features), tasks))
        for pair, (score, affine) in zip(new.tolist(), results, strict=True):
            if score >= self._threshold:
                self._affines[pair] = affine.tobytes()
            self._known[pair] = score
        return list(map(self._known.__getitem__, pairs))

    def _with_references(self) -> Pairs:
        sources = [n for n in range(self._inputs or 0) if self._graph[n]]
        pairs = Pairs.joined(self._workers.map(self._pairs_of, sources, "Comparing"))
        return pairs.take(pairs.b >= (self._inputs or 0))

    def _pairs_of(self, own: int, passed_over: Flags | None = None) -> Pairs:
        """With its later copies."""
        copies = sorted(
            (other, score) for other, score in self._copies_of(own, passed_over) if other > own
        )
        others, scores = [n for n, _ in copies], [score for _, score in copies]
        return Pairs(
            np.full(len(copies), own, np.int32), np.array(others, np.int32), np.array(scores)
        )

    def _copies_of(self, own: int, passed_over: Flags | None) -> Iterator[tuple[int, float]]:
        seen, reached = {own}, [own]
        while others := [
            n
            for n in set().union(*(self._graph[m] for m in reached)) - seen
            if passed_over is None or not passed_over[n]
        ]:
            seen.update(others)
            pairs = [min(own, n) << 32 | max(own, n) for n in others]
            scores = dict(zip(others, self._scores(pairs), strict=True))
            reached = [n for n in others if scores[n] >= self._threshold]
            yield from ((n, scores[n]) for n in reached)


def _best_of_each(pairs: Int64s, counts: Int64s) -> Int64s:
    """The pairs that are among the most voted for of either picture."""
    owners = np.append(pairs >> 32, pairs & _LOW)
    order = np.lexsort((-np.tile(counts, 2), owners))
    ranks = np.arange(len(order)) - owners[order].searchsorted(owners[order])
    return np.unique(np.tile(pairs, 2)[order[ranks < _CANDIDATES]])
