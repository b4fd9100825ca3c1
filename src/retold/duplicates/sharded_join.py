"""Puts a question to the `Join` of each two shards that meet, and merges the answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.duplicates.groups import best_of, first_of_component
from retold.duplicates.join import Join, Pairs
from retold.duplicates.matching import Index, measure_pairs
from retold.duplicates.postings import postings_of
from retold.duplicates.prefix_filter import Measure
from retold.duplicates.shards import Shards, load, meeting
from retold.model.arrays import Flags, Floats, Int64s
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace

Question = Callable[[Join], Pairs | None]
# Listing all pairs uses every core, so it is tried first. Past this many, groups are large.
_PAIRS_TRIED, _PAIRS_TRIED_A_SET = 1_000_000, 8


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

    @property
    def _sets(self) -> int:
        return int(self.shards.bounds[-1])

    @property
    def _shards(self) -> int:
        return max(len(self.shards.parts), 1)

    def first_pairs(self) -> Pairs | None:
        """All pairs, unless groups are so large that another way to them is quicker."""
        a_set = _PAIRS_TRIED_A_SET if self._shards == 1 else 1
        return self.all_pairs(_PAIRS_TRIED + a_set * self._sets, is_trial=True)

    def all_pairs(self, limit: int, is_trial: bool = False) -> Pairs | None:
        found, count = [], 0
        question = partial(Join.all_pairs, limit=limit, is_trial=is_trial)
        for pairs in self._ask("trial" if is_trial else f"pairs-{limit}", question):
            if pairs is None or (count := count + len(pairs.a)) > limit:
                return None
            found.append(pairs)
        pairs = Pairs.joined(found)
        found.clear()
        return pairs.take(np.argsort(pairs.a, kind="stable"))

    def best_pairs(self) -> Pairs:
        return self._folded(self._ask("best", Join.best_pairs), best_of)

    def claiming_pairs(self, transitive: bool, is_free: Flags | None = None) -> Pairs:
        question = partial(Join.claiming_pairs, transitive=transitive)
        if transitive:
            return self._folded(self._ask("chains", question, all_listed=True), self._spanning)
        # A shard's keepers are known once all earlier keepers have made their claims.
        free, found = np.ones(self._sets, np.bool_) if is_free is None else is_free.copy(), []
        of_shard = np.split(free, self.shards.bounds[1:-1])
        for a in range(len(of_shard)):
            later = [b for first, b in self.shards.meetings if first == a < b]
            for name, others in (("within", [a]), ("later", later)):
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
        tasks = [np.array([a[rows], b[rows]]) for rows in groups if len(rows)]
        function = partial(_measure, self.shards, self.measure)
        parts = self.job.run("Grouping", f"measure-of{self._shards}", function, tasks)
        similarities = np.empty(len(a))
        for rows, name in zip(groups, parts, strict=False):
            similarities[rows] = self.job.work[name]["similarities"]
        return similarities

    def _ask(
        self,
        stage: str,
        question: Question,
        tasks: Sequence[_Task] | None = None,
        all_listed: bool = False,
    ) -> Iterator[Pairs | None]:
        if tasks is None:
            tasks = [_Task(a, b) for a, b in self.shards.meetings]
        workers = self.job.workers if self._shards == 1 else Workers(1)
        function = partial(
            _answer, self.shards, self.measure, question, all_listed, workers, self.job.room
        )
        for name in self.job.stream("Comparing", f"{stage}-of{self._shards}", function, tasks):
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
    workers: Workers,
    room: int,
    work: Workspace,
    task: _Task,
) -> Contents:
    """Across two shards, a's sets look for b's; unless `all_listed`, when all look for all."""
    sides = [task.a] if task.a == task.b else [task.a, task.b]
    parts = [work[shards.parts[shard]] for shard in sides]
    chosen = list(meeting(*parts)) if len(parts) > 1 else [np.arange(parts[0].length("sizes"))]
    if task.free:
        chosen = [rows[free[rows]] for rows, free in zip(chosen, task.free, strict=False)]
    numbers = [rows + shards.bounds[shard] for rows, shard in zip(chosen, sides, strict=True)]
    if shards.inputs is not None and len(parts) > 1:
        wanted = numbers[0] < shards.inputs, numbers[1] >= shards.inputs
        chosen, numbers = ([side[0][wanted[0]], side[1][wanted[1]]] for side in (chosen, numbers))
    if not all(map(len, chosen)):
        return Pairs.empty(0)._asdict()
    number = np.concatenate(numbers).astype(np.int32)
    if shards.inputs is not None:
        first_listed = int(number.searchsorted(shards.inputs))
    else:
        first_listed = 0 if all_listed or len(parts) == 1 else len(chosen[0])
    sets, band_keys = load(list(zip(parts, chosen, strict=True)))
    postings = postings_of(sets, band_keys, measure, first_listed, room * workers.threads // 2)
    index = Index(sets, postings, measure)
    pairs = question(Join(index, first_listed or len(number), workers))
    if pairs is None:
        return {}
    return Pairs(number[pairs.a], number[pairs.b], pairs.similarity)._asdict()


def _measure(shards: Shards, measure: Measure, work: Workspace, pairs: Int64s) -> Contents:
    numbers = np.unique(pairs)
    of_shard = np.split(numbers, numbers.searchsorted(shards.bounds[1:-1]))
    shares = zip(shards.parts, of_shard, shards.bounds, strict=False)
    sets = load([(work[name], rows - first) for name, rows, first in shares if len(rows)]).sets
    return {"similarities": measure_pairs(sets, measure, *numbers.searchsorted(pairs))}
