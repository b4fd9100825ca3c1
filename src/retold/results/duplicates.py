"""The result of `retold.dedup`: groups of near-duplicates, and which documents to keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from retold.duplicates.growing import SearchAfter
from retold.duplicates.minhash import Banding
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.model.problems import Option
from retold.results.groups import Grouping, Member, Pair, Pairs
from retold.results.keeping import KeptWriter
from retold.results.notes import changed_settings, reading_notes, try_one_of
from retold.results.sources import Sources
from retold.results.wording import counted
from retold.text.settings import ShingleSettings, TextSettings
from retold.writers.tables import Columns

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Grouping[Member], KeptWriter):
    """The documents that have near-duplicates, group by group, with the one to keep first."""

    row_type: ClassVar[type[Member]] = Member
    noun = "document"
    search: Search | SearchAfter
    sources: Sources
    settings: DedupSettings
    text_settings: TextSettings
    shingling: ShingleSettings
    banding: Banding | None
    job: "Job | None"

    @cached_property
    def pairs(self) -> Pairs:
        """Every pair that reaches the threshold. More than `max_pairs` raise `OutputError`."""
        pairs = self._pairs(self.search.pairs, self.settings.max_pairs)
        return Pairs(self.ids, pairs, views=self.views.plain)

    @property
    def is_after(self) -> bool:
        """Whether the references are earlier records, so that the inputs were compared too."""
        return isinstance(self.search, SearchAfter)

    def headline(self) -> str:
        if not self.is_after:
            return super().headline()
        dropped = int(self.groups.dropped.sum())
        earlier = np.count_nonzero(self.groups.keepers >= self.input_count)
        return (
            f"{counted(dropped, 'near-duplicate')}, {earlier:,} of them of earlier records; "
            f"{self.input_count - dropped:,} of {counted(self.input_count, self.noun)} kept"
        )

    def hint(self) -> str:
        return '.write("report.html") helps choose a threshold.' if len(self) else self.advice()

    def advice(self) -> str:
        """Suggest which options to loosen, for when nothing was found."""
        looser = [(Option("threshold"), f" below {self.settings.threshold:g}")]
        if self.shingling.unit == "word":
            looser.append((Option("unit", "char"), " for short texts"))
        if self.settings.measure != "containment":
            looser.append((Option("measure", "containment"), " for excerpts"))
        return try_one_of(looser)

    @property
    def expected_recall(self) -> float:
        """The chance of finding a pair exactly at the threshold. It is 1 without MinHash."""
        return self.banding.recall(self.settings.jaccard_threshold) if self.banding else 1.0

    @property
    def notes(self) -> list[str]:
        notes = reading_notes(self.intake, self.sources.corpus.wordless(), self.text_settings)
        if self.banding:
            notes.append(
                f"MinHash with {counted(self.banding.bands, 'band')} of {self.banding.rows}: "
                f"expected recall {self.expected_recall:.1%} at the threshold, and more above it. "
                "Every pair is verified."
            )
        return notes

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        settings, references = self.settings, self.reference_count
        others = "after" if self.is_after else "against"
        return {
            "threshold": settings.threshold,
            "measure": settings.measure,
            "method": settings.method,
            "prefer": settings.prefer,
            "unit": self.shingling.unit,
            "ngram": self.shingling.ngram,
            "normalize": self.text_settings.normalize,
            **changed_settings(settings, self.text_settings),
            **(
                {}
                if references is None
                else {others: counted(references, "document") + " read" * self.is_after}
            ),
        }


@dataclass(frozen=True, slots=True)
class MemberAfter(Member):
    """A `Member` under `after`, where an input and an earlier record may have the same id."""

    keeper_is_earlier: bool
    """Whether the group's kept document is an earlier record. A dropped one is always an input."""


@dataclass(frozen=True, slots=True)
class PairAfter(Pair):
    """A `Pair` under `after`. `a` is always an input."""

    b_is_earlier: bool


@dataclass(frozen=True, eq=False, repr=False)
class PairsAfter(Pairs):
    row_type = PairAfter
    input_count: int

    def rows(self, numbers: Sequence[int]) -> Columns:
        is_earlier = self.numbers.b[np.array(numbers, int)] >= self.input_count
        return {**super().rows(numbers), "b_is_earlier": is_earlier.tolist()}


@dataclass(frozen=True, eq=False, repr=False)
class DuplicatesAfter(Duplicates):
    """The result under `after`, whose rows also say which documents are earlier records."""

    row_type = MemberAfter

    def rows(self, numbers: Sequence[int]) -> Columns:
        is_earlier = self.groups.keepers[np.array(numbers, int)] >= self.input_count
        return {**super().rows(numbers), "keeper_is_earlier": is_earlier.tolist()}

    @cached_property
    def pairs(self) -> Pairs:
        """Every pair that reaches the threshold. More than `max_pairs` raise `OutputError`."""
        pairs = self._pairs(self.search.pairs, self.settings.max_pairs)
        return PairsAfter(self.ids, pairs, self.input_count, views=self.views.plain)
