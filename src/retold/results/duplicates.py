"""The result of `retold.dedup`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.minhash import Banding
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Flags
from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.results.base import Result
from retold.results.groups import (
    Member,
    Pairs,
    headline,
    kept,
    member_columns,
    too_many_pairs,
)
from retold.results.notes import changed_settings, reading_notes, try_one_of
from retold.results.sources import Sources
from retold.results.wording import counted
from retold.text.settings import ShingleSettings, TextSettings
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.outputs import Output, check_writable, write_files
from retold.writers.records import write_records
from retold.writers.tables import Columns

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Result[Member]):
    """The documents that are in a group: group by group, the one kept first."""

    row_type = Member
    search: Search
    groups: Groups
    sources: Sources
    settings: DedupSettings
    text_settings: TextSettings
    shingling: ShingleSettings
    banding: Banding | None
    job: "Job | None"

    def __len__(self) -> int:
        return len(self.groups.members)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return member_columns(self.sources.corpus.ids, self.groups, numbers)

    @property
    def keep_mask(self) -> Flags:
        """For each input document in order, whether it is kept: `table[result.keep_mask]`."""
        return kept(self.groups, len(self.sources.corpus.inputs))

    @cached_property
    def pairs(self) -> Pairs:
        """Raises `OutputError` if there are more than `max_pairs`."""
        pairs = self.search.pairs(self.settings.max_pairs)
        if pairs is None:
            raise too_many_pairs(self.settings.max_pairs, self.groups, "document")
        return Pairs(self.sources.corpus.ids, pairs, views=self.views.plain)

    def write_kept(self, path: str | os.PathLike[str]) -> None:
        """Write the surviving records with all their columns. It reads the inputs again."""
        write_files([self.kept_output(Path(path))])

    def kept_output(self, path: Path) -> Output:
        check_writable(path, TABLE_FORMATS)
        if path.exists() and self.sources.include(path):
            raise SettingsError(f"{path} is an input, and would be overwritten. Name another file.")
        return Output(
            path, partial(write_records, partial(self.sources.kept_records, self.keep_mask))
        )

    def headline(self) -> str:
        corpus = self.sources.corpus
        references = None if corpus.references is None else len(corpus.references)
        return headline(self.groups, len(corpus.inputs), references, "document")

    def hint(self) -> str:
        return '.write("report.html") helps choose a threshold.' if len(self) else self.advice()

    def advice(self) -> str:
        """What to loosen when nothing was found."""
        looser = [(Option("threshold"), f" below {self.settings.threshold:g}")]
        if self.shingling.unit == "word":
            looser.append((Option("unit", "char"), " for short texts"))
        if self.settings.measure != "containment":
            looser.append((Option("measure", "containment"), " for excerpts"))
        return try_one_of(looser)

    @property
    def expected_recall(self) -> float:
        """The chance that a pair right at the threshold was found: 1 unless by MinHash."""
        return self.banding.recall(self.settings.jaccard_threshold) if self.banding else 1.0

    @property
    def notes(self) -> list[str]:
        corpus = self.sources.corpus
        wordless = [corpus.ids[number] for number in np.flatnonzero(corpus.sizes == 0).tolist()]
        notes = reading_notes(self.intake, wordless, self.text_settings)
        if self.banding:
            notes.append(
                f"MinHash with {counted(self.banding.bands, 'band')} of {self.banding.rows}: "
                f"expected recall {self.expected_recall:.1%} at the threshold, and more above it. "
                "Every pair is verified."
            )
        return notes

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        settings, references = self.settings, self.sources.corpus.references
        return {
            "threshold": settings.threshold,
            "measure": settings.measure,
            "method": settings.method,
            "prefer": settings.prefer,
            "unit": self.shingling.unit,
            "ngram": self.shingling.ngram,
            "normalize": self.text_settings.normalize,
            **changed_settings(settings, self.text_settings),
            **({} if references is None else {"against": counted(len(references), "document")}),
        }
