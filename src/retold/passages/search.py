"""Searches one scope: each kind of evidence yields fragments, which are joined into passages."""

from collections.abc import Callable
from functools import partial

import numpy as np

from retold.model.arrays import Records, concatenated
from retold.passages.joining import join
from retold.passages.layout import cut, ranges_between
from retold.passages.paired import united
from retold.passages.records import PASSAGE, shorter_side
from retold.passages.rules import Candidates, Further, FurtherCandidates, Search
from retold.passages.selection import min_words_of, select
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace

Finishing = Callable[[Search, Further, Records], Contents]
"""Makes the contents of a task's part from the chosen fragments and the table of stretches."""
_MIN_TASK_BYTES = 10_000_000


def run_search(job: Job, search: Search, finish: Finishing) -> tuple[list[str], int]:
    """Finds the candidates of each kind of evidence, and aligns them in tasks of bounded memory.

    Returns the tasks' parts, and how many shingles were too frequent to be followed to all copies.
    """
    table = search.layout.table(job.work)
    if not len(table.stretches):
        return [], 0
    kinds = [evidence(job, search) for evidence in search.preset.evidence]
    costs = sum(candidates.costs(job.work) for candidates in kinds)
    further = (
        search.preset.further_evidence(job, search) if search.preset.further_evidence else None
    )
    if further:
        costs = costs + further.costs(job.work)
    members = search.layout.segments.member_of(table.stretches["document"][table.batches[:-1]])
    size = job.task_size(int(np.sum(costs)), 1, _MIN_TASK_BYTES)
    tasks = ranges_between(cut(np.asarray(costs), size, np.diff(members, prepend=-1) != 0))
    tasks = [task for task in tasks if np.asarray(costs)[task.start : task.stop].any()]
    parts = job.run("Aligning", "passages", partial(_align, search, kinds, further, finish), tasks)
    return parts, sum(candidates.capped for candidates in kinds)


def _align(
    search: Search,
    kinds: list[Candidates],
    further: FurtherCandidates | None,
    finish: Finishing,
    work: Workspace,
    batches: range,
) -> Contents:
    """One task: gets the batches' fragments, joins and selects them, and adds further evidence."""
    found = [candidates.fragments(work, batches) for candidates in kinds]
    fragments, flagged = (concatenated(column) for column in zip(*found, strict=True))
    if search.preset.joins and len(fragments):
        joined = join(fragments, search.preset.joining)
        fragments = select(joined, search.preset, search.is_symmetric)
    paired = np.empty(0, PASSAGE)
    if further:
        is_long = shorter_side(fragments) >= min_words_of(fragments, search.preset)
        added, paired = further.fragments(work, batches, fragments[is_long])
        fragments = united(fragments[is_long], added)
    chosen = Further(fragments, paired)
    return {**finish(search, chosen, search.layout.table(work).stretches), "flagged": flagged}
