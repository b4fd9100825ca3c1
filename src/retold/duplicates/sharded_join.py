"""Runs a `Join` on each pair of shards that may hold a match, and merges the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from retold.duplicates.groups import best_of, first_of_component
from retold.duplicates.join import Join, Pairs
from retold.duplicates.matching import Index, measure_pairs
from retold.duplicates.postings import postings_of
from retold.duplicates.prefix_filter import Measure
from retold.duplicates.shards import Shards, load, sets_with_common_keys
from retold.model.arrays import Flags, Floats, Int64s, sorted_distinct
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace

Operation = Callable[[Join], Pairs | None]
"""The method of `Join` that each task calls."""
# Listing all pairs uses every core, so it is tried first. Past this many pairs the groups are
# large, and claiming is quicker.
_PAIRS_TRIED, _PAIRS_TRIED_PER_SET = 1_000_000, 8


@dataclass(frozen=True)
class _Task:
    a: int
    b: int
    """With `a`, the numbers of the two shards, where a <= b."""
    free: tuple[Flags, Flags] | None = None
    """If given, flags for the sets of each shard. Only flagged sets take part."""


@dataclass(frozen=True)
class ShardedJoin:
    """Offers the methods of `Join` for sets that are spread over shards."""

    job: Job
    shards: Shards
    measure: Measure

    @property
    def _set_count(self) -> int:
        return int(self.shards.bounds[-1])

    @property
    def _shard_count(self) -> int:
        return max(len(self.shards.parts), 1)

    def first_pairs(self) -> Pairs | None:
        """Returns all pairs; or None if groups are so large that `claiming_pairs` is quicker."""
        per_set = _PAIRS_TRIED_PER_SET if self._shard_count == 1 else 1
        return self.all_pairs(_PAIRS_TRIED + per_set * self._set_count, is_trial=True)

    def all_pairs(self, limit: int, is_trial: bool = False) -> Pairs | None:
        found, count = [], 0
        operation = partial(Join.all_pairs, limit=limit, is_trial=is_trial)
        for pairs in self._run_joins("trial" if is_trial else f"pairs-{limit}", operation):
            if pairs is None or (count := count + len(pairs.a)) > limit:
                return None
            found.append(pairs)
        pairs = Pairs.joined(found)
        found.clear()
        return pairs.take(np.argsort(pairs.a, kind="stable"))

    def best_pairs(self) -> Pairs:
        return self._reduced(self._run_joins("best", Join.best_pairs), best_of)

    def claiming_pairs(self, transitive: bool, is_free: Flags | None = None) -> Pairs:
        """Returns the pairs that decide the groups, at most one for each set.

        Unless `transitive`, only the sets that `is_free` flags take part, if it is given.
        """
        operation = partial(Join.claiming_pairs, transitive=transitive)
        if transitive:
            return self._reduced(
                self._run_joins("chains", operation, all_listed=True), self._spanning
            )
        # A shard's keepers are known once all earlier keepers have made their claims.
        free, found = np.ones(self._set_count, np.bool_) if is_free is None else is_free.copy(), []
        of_shard = np.split(free, self.shards.bounds[1:-1])
        for a in range(len(of_shard)):
            later = [b for first, b in self.shards.pairs_to_join if first == a < b]
            for name, others in (("within", [a]), ("later", later)):
                tasks = [_Task(a, b, (of_shard[a].copy(), of_shard[b].copy())) for b in others]
                for pairs in filter(None, self._run_joins(f"claim-{name}-{a}", operation, tasks)):
                    free[pairs.b] = False
                    found.append(pairs)
        return Pairs.joined(found)

    def similarities(self, a: Int64s, b: Int64s) -> Floats:
        """Returns the similarity of sets `a[n]` and `b[n]` for each n, however low."""
        shard_of_a, shard_of_b = self.shards.bounds.searchsorted([a, b], "right") - 1
        # Pairs are grouped by their two shards, so that a task loads no more than two.
        keys = shard_of_a << 32 | shard_of_b
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        tasks = [np.array([a[rows], b[rows]]) for rows in groups if len(rows)]
        function = partial(_measure_task, self.shards, self.measure)
        parts = self.job.run("Grouping", f"measure-of{self._shard_count}", function, tasks)
        similarities = np.empty(len(a))
        for rows, name in zip(groups, parts, strict=False):
            similarities[rows] = self.job.work[name]["similarities"]
        return similarities

    def _run_joins(
        self,
        stage: str,
        operation: Operation,
        tasks: Sequence[_Task] | None = None,
        all_listed: bool = False,
    ) -> Iterator[Pairs | None]:
        """Yields each task's pairs, or None if it had too many. By default all shard pairs run."""
        if tasks is None:
            tasks = [_Task(a, b) for a, b in self.shards.pairs_to_join]
        workers = self.job.workers if self._shard_count == 1 else Workers(1)
        function = partial(
            _join_shards,
            self.shards,
            self.measure,
            operation,
            all_listed,
            workers,
            self.job.task_bytes,
        )
        for name in self.job.stream("Comparing", f"{stage}-of{self._shard_count}", function, tasks):
            part = self.job.work[name]
            yield Pairs(*(part[column] for column in Pairs._fields)) if "a" in part else None

    def _reduced(self, results: Iterable[Pairs | None], reduce: Callable[[Pairs], Pairs]) -> Pairs:
        """Merges the tasks' pairs, and applies `reduce` whenever they outnumber the sets.

        `reduce` must leave at most one pair for each set, which bounds the memory.
        """
        found, count = [], 0
        for pairs in filter(None, results):
            found.append(pairs)
            if (count := count + len(pairs.a)) > self._set_count:
                found, count = [reduce(Pairs.joined(found))], 0
        return reduce(Pairs.joined(found))

    def _spanning(self, pairs: Pairs) -> Pairs:
        """Returns the fewest pairs that connect the same sets. Their similarities mean nothing."""
        firsts = first_of_component(pairs, self._set_count)
        later = np.flatnonzero(firsts != np.arange(self._set_count))
        return Pairs(firsts[later].astype(np.int32), later.astype(np.int32), np.zeros(len(later)))


def _join_shards(
    shards: Shards,
    measure: Measure,
    operation: Operation,
    all_listed: bool,
    workers: Workers,
    room: int,
    work: Workspace,
    task: _Task,
) -> Contents:
    """Loads and indexes the sets of one task, and returns the pairs that `operation` finds.

    Across two shards, the sets of a probe those of b; with `all_listed`, all sets probe all. The
    result is empty, without columns, if the pairs were too many.
    """
    sides = [task.a] if task.a == task.b else [task.a, task.b]
    parts = [work[shards.parts[shard]] for shard in sides]
    # For each side, `chosen` has rows of its shard, and `numbers` those sets' numbers in the job.
    chosen = (
        list(sets_with_common_keys(*parts))
        if len(parts) > 1
        else [np.arange(parts[0].length("sizes"))]
    )
    if task.free:
        chosen = [rows[free[rows]] for rows, free in zip(chosen, task.free, strict=False)]
    numbers = [rows + shards.bounds[shard] for rows, shard in zip(chosen, sides, strict=True)]
    if shards.inputs is not None and len(parts) > 1:
        wanted = numbers[0] < shards.inputs, numbers[1] >= shards.inputs
        chosen, numbers = ([side[0][wanted[0]], side[1][wanted[1]]] for side in (chosen, numbers))
    if not all(map(len, chosen)):
        return Pairs.empty(0)._asdict()
    set_numbers = np.concatenate(numbers).astype(np.int32)
    if shards.inputs is not None:
        first_listed = int(set_numbers.searchsorted(shards.inputs))
    else:
        first_listed = 0 if all_listed or len(parts) == 1 else len(chosen[0])
    sets, band_keys = load(list(zip(parts, chosen, strict=True)))
    postings = postings_of(sets, band_keys, measure, first_listed, room * workers.threads // 2)
    index = Index(sets, postings, measure)
    pairs = operation(Join(index, first_listed or len(set_numbers), workers))
    if pairs is None:
        return {}
    return Pairs(set_numbers[pairs.a], set_numbers[pairs.b], pairs.similarity)._asdict()


def _measure_task(shards: Shards, measure: Measure, work: Workspace, pairs: Int64s) -> Contents:
    """Loads the sets in `pairs`, which has the rows a and b, and returns their similarities."""
    numbers = sorted_distinct(pairs)
    of_shard = np.split(numbers, numbers.searchsorted(shards.bounds[1:-1]))
    by_shard = zip(shards.parts, of_shard, shards.bounds, strict=False)
    sets = load([(work[name], rows - first) for name, rows, first in by_shard if len(rows)]).sets
    return {"similarities": measure_pairs(sets, measure, *numbers.searchsorted(pairs))}
