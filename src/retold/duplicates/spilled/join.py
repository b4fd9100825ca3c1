"""Answers what `Join` does, with a task for each pair of shards."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np

from retold.duplicates.groups import best_of, first_of_component
from retold.duplicates.join import PAIRS_TRIED, Join, Pairs
from retold.duplicates.matching import measure_pairs
from retold.duplicates.measures import Measure
from retold.duplicates.postings import postings_of
from retold.duplicates.spilled.shards import Shards, load, meeting
from retold.model.arrays import Flags, Floats, Int64s
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace

Question = Callable[[Join], Pairs | None]


@dataclass(frozen=True)
class _Task:
    a: int
    b: int
    """Two shards, of which a is not the later."""
    free: tuple[Flags, Flags] | None = None
    """If given, only these sets of each take part."""


@dataclass(frozen=True)
class ShardedJoin:
    job: Job
    shards: Shards
    measure: Measure
    against: bool

    @property
    def _sets(self) -> int:
        return int(self.shards.bounds[-1])

    def first_pairs(self) -> Pairs | None:
        return self.all_pairs(PAIRS_TRIED + self._sets)

    def all_pairs(self, limit: int) -> Pairs | None:
        found, count = [], 0
        for pairs in self._ask(f"pairs-{limit}", partial(Join.all_pairs, limit=limit)):
            if pairs is None or (count := count + len(pairs.a)) > limit:
                return None
            found.append(pairs)
        pairs = Pairs.joined(found)
        found.clear()
        return pairs.take(np.argsort(pairs.a, kind="stable"))

    def best_pairs(self) -> Pairs:
        return self._folded(self._ask("best", Join.best_pairs), best_of)

    def claiming_pairs(self, transitive: bool) -> Pairs:
        question = partial(Join.claiming_pairs, transitive=transitive)
        if transitive:
            return self._folded(self._ask("chains", question, all_listed=True), self._spanning)
        # A shard's keepers are known once all earlier keepers have made their claims.
        free, found = np.ones(self._sets, np.bool_), []
        of_shard = np.split(free, self.shards.bounds[1:-1])
        for a in range(len(of_shard)):
            for name, others in (("own", [a]), ("later", range(a + 1, len(of_shard)))):
                tasks = [_Task(a, b, (of_shard[a].copy(), of_shard[b].copy())) for b in others]
                for pairs in filter(None, self._ask(f"claim-{name}-{a}", question, tasks)):
                    free[pairs.b] = False
                    found.append(pairs)
        return Pairs.joined(found)

    def similarities(self, a: Int64s, b: Int64s) -> Floats:
        shard_of_a, shard_of_b = self.shards.bounds.searchsorted([a, b], "right") - 1
        keys = shard_of_a << 32 | shard_of_b
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        tasks = [np.array([a[own], b[own]]) for own in groups]
        function = partial(_measure, self.shards, self.measure)
        parts = self.job.run("Grouping", "measure", function, tasks)
        similarities = np.empty(len(a))
        for own, name in zip(groups, parts, strict=True):
            similarities[own] = self.job.work[name]["similarities"]
        return similarities

    def _ask(
        self,
        stage: str,
        question: Question,
        tasks: Sequence[_Task] | None = None,
        all_listed: bool = False,
    ) -> Iterator[Pairs | None]:
        if tasks is None:
            inputs, references = range(self.shards.inputs), range(len(self.shards.parts))
            references = references[len(inputs) :]
            across, among = product(inputs, references), combinations_with_replacement(inputs, 2)
            tasks = [_Task(a, b) for a, b in (across if self.against else among)]
        function = partial(_answer, self.shards, self.measure, question, all_listed)
        for name in self.job.stream("Comparing", stage, function, tasks):
            part = self.job.work[name]
            yield Pairs(*(part[column] for column in Pairs._fields)) if "a" in part else None

    def _folded(self, answers: Iterable[Pairs | None], fewer: Callable[[Pairs], Pairs]) -> Pairs:
        """`fewer` leaves at most a pair for each set."""
        found, count = [], 0
        for pairs in filter(None, answers):
            found.append(pairs)
            if (count := count + len(pairs.a)) > self._sets:
                found, count = [fewer(Pairs.joined(found))], 0
        return fewer(Pairs.joined(found))

    def _spanning(self, pairs: Pairs) -> Pairs:
        """Pairs that connect the same sets. Their similarities mean nothing."""
        firsts = first_of_component(pairs, self._sets)
        later = np.flatnonzero(firsts != np.arange(self._sets))
        return Pairs(firsts[later].astype(np.int32), later.astype(np.int32), np.zeros(len(later)))


def _answer(
    shards: Shards,
    measure: Measure,
    question: Question,
    all_listed: bool,
    work: Workspace,
    task: _Task,
) -> Contents:
    """Across two shards, a's sets look for b's; unless `all_listed`, when all look for all."""
    sides = [task.a] if task.a == task.b else [task.a, task.b]
    parts = [work[shards.parts[shard]] for shard in sides]
    chosen = list(meeting(*parts)) if len(parts) > 1 else [np.arange(parts[0].length("sizes"))]
    if task.free:
        chosen = [own[free[own]] for own, free in zip(chosen, task.free, strict=False)]
    if not all(map(len, chosen)):
        return Pairs.empty(0)._asdict()
    sets, band_keys = load(list(zip(parts, chosen, strict=True)))
    first_listed = 0 if all_listed or len(parts) == 1 else len(chosen[0])
    postings = postings_of(sets, band_keys, measure, first_listed)
    pairs = question(Join(sets, postings, measure, first_listed or len(sets.sizes), Workers(1)))
    if pairs is None:
        return {}
    numbers = [own + shards.bounds[shard] for own, shard in zip(chosen, sides, strict=True)]
    number = np.concatenate(numbers).astype(np.int32)
    return Pairs(number[pairs.a], number[pairs.b], pairs.similarity)._asdict()


def _measure(shards: Shards, measure: Measure, work: Workspace, pairs: Int64s) -> Contents:
    numbers = np.unique(pairs)
    of_shard = np.split(numbers, numbers.searchsorted(shards.bounds[1:-1]))
    shares = zip(shards.parts, of_shard, shards.bounds, strict=False)
    sets = load([(work[name], own - first) for name, own, first in shares if len(own)]).sets
    return {"similarities": measure_pairs(sets, measure, *numbers.searchsorted(pairs))}
