"""The result of `retold.dedup`."""

import os
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from retold.duplicates.minhash import Banding
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.results.groups import Grouping, Member, Pairs
from retold.results.notes import changed_settings, reading_notes, try_one_of
from retold.results.sources import Sources
from retold.results.wording import counted
from retold.text.settings import ShingleSettings, TextSettings
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.outputs import Output, check_writable, write_files
from retold.writers.records import write_records

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Grouping[Member]):
    """The documents that are in a group: group by group, the one kept first."""

    row_type = Member
    noun = "document"
    search: Search
    sources: Sources
    settings: DedupSettings
    text_settings: TextSettings
    shingling: ShingleSettings
    banding: Banding | None
    job: "Job | None"

    @cached_property
    def pairs(self) -> Pairs:
        """Raises `OutputError` if there are more than `max_pairs`."""
        pairs = self._pairs(self.search.pairs, self.settings.max_pairs)
        return Pairs(self.ids, pairs, views=self.views.plain)

    def write_kept(self, path: str | os.PathLike[str]) -> None:
        """Write the surviving records with all their columns. It reads the inputs again."""
        write_files([self.kept_output(Path(path))])

    def kept_output(self, path: Path) -> Output:
        check_writable(path, TABLE_FORMATS)
        if path.exists() and self.sources.include(path):
            raise SettingsError(f"{path} is an input, and would be overwritten. Name another file.")
        records = partial(self.sources.kept_records, self.keep_mask)
        return Output(path, partial(write_records, records))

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
        wordless = [self.ids[n] for n in np.flatnonzero(self.sources.corpus.sizes == 0).tolist()]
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
        settings, references = self.settings, self.reference_count
        return {
            "threshold": settings.threshold,
            "measure": settings.measure,
            "method": settings.method,
            "prefer": settings.prefer,
            "unit": self.shingling.unit,
            "ngram": self.shingling.ngram,
            "normalize": self.text_settings.normalize,
            **changed_settings(settings, self.text_settings),
            **({} if references is None else {"against": counted(references, "document")}),
        }
