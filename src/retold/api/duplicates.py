"""The result of `retold.dedup`."""

import os
from dataclasses import dataclass
from pathlib import Path

from retold.api.results import JobResult, Result
from retold.model.arrays import Flags
from retold.render.duplicates.run import DedupRun
from retold.render.duplicates.tables import PairTable
from retold.render.outputs import write_files
from retold.render.wording import counted


@dataclass(frozen=True, slots=True)
class Member:
    """A document in a group of near-duplicates."""

    id: str
    group: int
    duplicate_of: str | None
    """The document kept for this one, or None if this is it."""
    similarity: float
    """To the one kept."""


@dataclass(frozen=True, slots=True)
class Pair:
    """Two documents that reach the threshold. `a` was read first."""

    a: str
    b: str
    similarity: float


class Pairs(Result[Pair]):
    """Every pair that reaches the threshold, in the order of the inputs."""

    def __init__(self, table: PairTable) -> None:
        super().__init__(table, Pair)

    def __repr__(self) -> str:
        return f"<Pairs: {counted(len(self), 'pair')}>"

    def _repr_html_(self) -> str:
        from retold.render.notebook import table_view

        return table_view(self._table, counted(len(self), "pair"))


class Duplicates(JobResult[Member]):
    """The documents that are in a group: group by group, the one kept first."""

    def __init__(self, run: DedupRun) -> None:
        super().__init__(run, Member, run.intake, run.notes)
        self._run = run

    @property
    def keep_mask(self) -> Flags:
        """For each input document in order, whether it is kept: `table[result.keep_mask]`."""
        return self._run.keep_mask.copy()

    @property
    def pairs(self) -> Pairs:
        """Raises `OutputError` if there are more than `max_pairs`."""
        return Pairs(self._run.pair_table)

    @property
    def expected_recall(self) -> float:
        """The chance that a pair right at the threshold was found: 1 unless by MinHash."""
        return self._run.expected_recall

    def write_kept(self, path: str | os.PathLike[str]) -> None:
        """Write the surviving records with all their columns. It reads the inputs again."""
        write_files([self._run.kept_output(Path(path))])

    def __repr__(self) -> str:
        return f"<Duplicates: {self._run.headline()}>"

    def _repr_html_(self) -> str:
        from retold.render.notebook import table_view

        run = self._run
        advice = '.write("report.html") helps choose a threshold.' if len(run) else run.advice()
        return table_view(run, run.headline(), advice, run.notes())
