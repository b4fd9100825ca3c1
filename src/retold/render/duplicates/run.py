"""One finished `dedup` job: its rows, and what there is to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from retold.duplicates.groups import Groups
from retold.duplicates.minhash import Banding
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.model.arrays import Flags
from retold.model.errors import SettingsError
from retold.readers.intake import Intake
from retold.render.duplicates.sources import Sources
from retold.render.duplicates.tables import GroupTable, PairTable, headline, too_many_pairs
from retold.render.extensions import TABLE_FORMATS
from retold.render.notes import changed_settings, reading_notes
from retold.render.outputs import Output, check_writable
from retold.render.records import write_records
from retold.render.tables import Columns, InBatches, Schema
from retold.render.wording import counted
from retold.text.settings import ShingleSettings, TextSettings

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True)
class DedupRun(InBatches):
    schema: ClassVar[Schema] = GroupTable.schema
    search: Search
    groups: Groups
    sources: Sources
    settings: DedupSettings
    text_settings: TextSettings
    shingling: ShingleSettings
    banding: Banding | None
    intake: Intake
    job: "Job | None"

    def __len__(self) -> int:
        return len(self.groups.members)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return GroupTable(self.sources.corpus.ids, self.groups).rows(numbers)

    @cached_property
    def keep_mask(self) -> Flags:
        keep = np.ones(len(self.sources.corpus.inputs), np.bool_)
        keep[self.groups.members[self.groups.dropped]] = False
        return keep

    @cached_property
    def pair_table(self) -> PairTable:
        pairs = self.search.pairs(self.settings.max_pairs)
        if pairs is None:
            raise too_many_pairs(self.settings.max_pairs, self.groups, "document")
        return PairTable(self.sources.corpus.ids, pairs)

    def kept_output(self, path: Path) -> Output:
        check_writable(path, TABLE_FORMATS)
        if path.exists() and self.sources.include(path):
            raise SettingsError(f"{path} is an input, and would be overwritten. Name another file.")
        return Output(
            path, partial(write_records, partial(self.sources.kept_records, self.keep_mask))
        )

    def show(self) -> None:
        from retold.render.duplicates.terminal import show_duplicates

        show_duplicates(self)

    def html(self) -> str:
        from retold.render.duplicates.page import dedup_page

        return dedup_page(self)

    def headline(self) -> str:
        corpus = self.sources.corpus
        references = None if corpus.references is None else len(corpus.references)
        return headline(self.groups, len(corpus.inputs), references, "document")

    def advice(self) -> str:
        """What to loosen when nothing was found."""
        looser = [f"--threshold below {self.settings.threshold:g}"]
        if self.shingling.unit == "word":
            looser.append("--unit char for short texts")
        if self.settings.measure != "containment":
            looser.append("--measure containment for excerpts")
        return f"Try {', or '.join(looser)}."

    @property
    def expected_recall(self) -> float:
        return self.banding.recall(self.settings.jaccard_threshold) if self.banding else 1.0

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
