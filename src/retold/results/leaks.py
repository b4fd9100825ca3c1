"""The result of `retold.decontaminate`: which records contain which benchmark items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from retold.leaks.settings import LeakSettings
from retold.model.arrays import Flags, Int64s, Records
from retold.model.document import Document
from retold.model.option import without
from retold.model.problems import Option
from retold.results.base import Listing, Result
from retold.results.keeping import KeptWriter
from retold.results.notes import changed_settings, reading_notes, try_one_of
from retold.results.sources import Sources
from retold.results.wording import counted
from retold.text.settings import TextSettings
from retold.writers.tables import Columns, Schema

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True, slots=True)
class Leak:
    """A benchmark item that was found in the record `id`, from `start` to `end`."""

    id: str
    item: str
    benchmark: str
    share: float
    """How much of the item the record contains, not counting text that many items share."""
    start: int
    end: int
    evidence: Literal["words", "meaning"] = "words"


@dataclass(frozen=True, slots=True)
class BenchmarkItem:
    """A benchmark item, with the number of records that contain it, which may be 0."""

    item: str
    benchmark: str
    records: int
    share: float
    """The largest share of it that any one record contains."""


class Example(NamedTuple):
    """An item, together with the record that contains the most of it."""

    leak: Leak
    records: int
    texts: tuple[str, str]
    """The item's text, and the matching text in the record."""


@dataclass(frozen=True, eq=False, repr=False)
class Leaks(Result[Leak], KeptWriter):
    """The leaks found: a row for each record and each item in it, in the order of the inputs."""

    row_type = Leak
    found: Records
    sources: Sources
    item_documents: Sequence[Document]
    item_files: Sequence[str]
    wordless_items: Flags
    settings: LeakSettings
    text_settings: TextSettings
    job: "Job"

    def __len__(self) -> int:
        return len(self.found)

    @property
    def schema(self) -> Schema:
        return without({**super().schema, "evidence": str}, ["evidence"] * (not self._by_meaning))

    @property
    def _by_meaning(self) -> bool:
        return self.settings.preset == "meaning"

    def rows(self, numbers: Sequence[int]) -> Columns:
        found, ids = self.found[np.array(numbers, int)], self.sources.corpus.ids
        items = found["item"].tolist()
        columns = {
            "id": [ids[record] for record in found["record"].tolist()],
            "item": [self.item_documents[item].id for item in items],
            "benchmark": [self.item_files[item] for item in items],
            "evidence": np.where(found["by_meaning"], "meaning", "words").tolist(),
        }
        return {n: columns[n] if n in columns else found[n].tolist() for n in self.schema}

    @cached_property
    def items(self) -> Listing[BenchmarkItem]:
        """All benchmark items in order, including those that were not found."""
        shares = np.zeros(len(self.item_files))
        np.maximum.at(shares, self.found["item"], self.found["share"])
        ids = [item.id for item in self.item_documents]
        rows = zip(
            ids, self.item_files, self._records_per_item.tolist(), shares.tolist(), strict=True
        )
        return Listing(BenchmarkItem, list(rows), "item", views=self.views.plain)

    @cached_property
    def _records_per_item(self) -> Int64s:
        return np.bincount(self.found["item"], minlength=len(self.item_files))

    @property
    def keep_mask(self) -> Flags:
        """For each input in order, whether it holds no item: `table[result.keep_mask]`."""
        keep = np.ones(self.input_count, np.bool_)
        keep[self.found["record"]] = False
        return keep

    @property
    def input_count(self) -> int:
        return len(self.sources.corpus.inputs)

    @property
    def flagged(self) -> int:
        """How many records hold an item."""
        return len(np.unique(self.found["record"]))

    def by_benchmark(self) -> dict[str, tuple[int, int]]:
        """For each benchmark, return how many of its items have leaked and how many it has."""
        counts = dict[str, tuple[int, int]]()
        for file, records in zip(self.item_files, self._records_per_item.tolist(), strict=True):
            leaked, items = counts.get(file, (0, 0))
            counts[file] = leaked + bool(records), items + 1
        return counts

    def examples(self, count: int) -> list[Example]:
        """Return up to `count` items with their best matches. This reads the inputs again.

        Items that the most records contain come first, and among equals the weakest match.
        """
        # Sort by item and falling share. Each item's first row is then its best match.
        order = np.lexsort((-self.found["share"], self.found["item"]))
        rows = order[np.diff(self.found["item"][order], prepend=-1) != 0]
        best = self.found[rows]
        rows = rows[np.lexsort((best["share"], -self._records_per_item[best["item"]]))][:count]
        records, items = (self.found[name][rows].tolist() for name in ("record", "item"))
        wanted = self.sources.within_budget(zip(records))
        read, leaks = (
            self.sources.documents(n for (n,) in wanted),
            self._typed(self.rows(rows.tolist())),
        )
        return [
            Example(
                leak,
                int(self._records_per_item[item]),
                (self.item_documents[item].text, read[record].text[leak.start : leak.end]),
            )
            for leak, record, item in zip(leaks, records, items, strict=True)
            if record in read
        ]

    def headline(self) -> str:
        records, items = counted(self.input_count, "record"), counted(len(self.item_files), "item")
        if not len(self):
            return f"No leaks of {items} in {records}"
        leaked = np.count_nonzero(self._records_per_item)
        return f"{leaked:,} of {items} found, in {self.flagged:,} of {records}"

    def hint(self) -> str:
        return '.write_kept("clean.jsonl") writes the others.' if len(self) else self.advice()

    def advice(self) -> str:
        """Suggest which options to loosen, for when nothing was found."""
        looser = [(Option("min_share"), f" below {self.settings.min_share:g}")]
        if not self._by_meaning:
            looser.append((Option("preset", "meaning"), " for reworded items"))
        return try_one_of(looser)

    @property
    def notes(self) -> list[str]:
        items = [self.item_documents[n].id for n in np.flatnonzero(self.wordless_items).tolist()]
        wordless = [*items, *self.sources.corpus.wordless()]
        return reading_notes(self.intake, wordless, self.text_settings)

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        return {
            "min_share": self.settings.min_share,
            "preset": self.settings.preset,
            "normalize": self.text_settings.normalize,
            **changed_settings(self.text_settings),
            "against": counted(len(self.item_files), "item"),
        }
