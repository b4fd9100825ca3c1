"""The result of `retold.trace`: the printings of each text, and the source of each printing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.model.document import Document
from retold.model.problems import Message, Option, advice
from retold.passages.chronology import dated_by
from retold.readers.dates import DAY, written_date
from retold.readers.fields import written_field
from retold.reprints.chains import LONGEST_QUOTATION
from retold.reprints.pipeline import Printings, Trees
from retold.reprints.settings import TraceSettings
from retold.results.base import Listing, Result
from retold.results.centuries import century_notes
from retold.results.notes import changed_settings, date_notes, reading_notes, try_one_of
from retold.results.wording import counted
from retold.text.settings import TextSettings
from retold.writers.tables import Columns

_LONGEST_FULL_DATE = 1.5 * DAY
_WITNESSES_PER_BATCH = 2000


@dataclass(frozen=True, slots=True)
class Printing:
    """One appearance of a text: the code points from `start` to `end` of document `id`."""

    family: int
    id: str
    start: int
    end: int
    date: str | None
    """The date as the document's metadata gives it."""
    parent: str | None
    """The document with its nearest surviving source, if one is known."""
    confidence: float | None
    """The chance that `parent` is right."""
    changes: int | None
    """The number of changes from the parent, not counting OCR errors."""


@dataclass(frozen=True, slots=True)
class Copying:
    """How often one series, such as a paper, is the source of another's printings."""

    source: str
    copier: str
    printings: int
    expected: float
    """The sum of their confidences: how many of them are likely to be right."""
    delay: float | None
    """The median delay in days, among the printings where both dates are full."""


class Witness(NamedTuple):
    """A printing's row, with the further facts that views show. The name is TEI's."""

    number: int
    row: Printing
    document: Document
    series: str
    parent: int
    """The `number` of its parent, or -1 if it has none."""
    order: str
    """What the two dates say about the link: dated, same date, partial date or undated."""
    delay: float | None

    @property
    def text(self) -> str:
        return self.document.text[self.row.start : self.row.end]


@dataclass(frozen=True, eq=False, repr=False)
class Reprints(Result[Printing]):
    """The printings that `trace` found: by family, the largest first, and then by date."""

    row_type = Printing
    trees: Trees
    settings: TraceSettings
    text_settings: TextSettings

    def __len__(self) -> int:
        return len(self.printings)

    @property
    def printings(self) -> Printings:
        return self.trees.printings

    @property
    def descent(self) -> Records:
        """For each printing, its parent, the runner-up, the confidence and the changes."""
        return self.trees.descent

    @property
    def parent_count(self) -> int:
        return int((self.descent["parent"] >= 0).sum())

    @property
    def family_count(self) -> int:
        return len(self.printings.bounds) - 1

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, np.int64)
        return self._columns(list(self._values(chosen, self._documents(chosen))))

    def family(self, number: int) -> list[Witness]:
        """Return the printings of one family. As in the rows, families are numbered from 1."""
        if not 1 <= number <= self.family_count:
            raise IndexError(
                f"There is no family {number} among {self.family_count}, numbered from 1."
            )
        return self._witnesses(np.arange(*self.printings.bounds[number - 1 : number + 1]))

    def witnesses(self) -> Iterator[Witness]:
        for first in range(0, len(self), _WITNESSES_PER_BATCH):
            yield from self._witnesses(
                np.arange(first, min(first + _WITNESSES_PER_BATCH, len(self)))
            )

    def _witnesses(self, chosen: Int64s) -> list[Witness]:
        documents = self._documents(chosen)
        parents = self.descent["parent"][chosen].tolist()
        rows = zip(
            chosen.tolist(), self._values(chosen, documents), documents, parents, strict=True
        )
        return [
            Witness(
                number,
                Printing(*values),
                document,
                self._series_of(document),
                parent,
                *self._date_order(parent, number),
            )
            for number, values, document, parent in rows
        ]

    @cached_property
    def copying(self) -> Listing[Copying]:
        """Who copies from whom, the most frequent first. It is empty without `series`.

        The rows in which a series reprints itself come after the others.
        """
        links = defaultdict[tuple[str, str], list[tuple[float, float | None]]](list)
        for each in self.witnesses() if self.settings.series else ():
            if each.parent >= 0 and each.series:
                parent = self.printings.corpus.document(
                    self.printings.spans.group.item(each.parent)
                )
                if source := self._series_of(parent):
                    links[source, each.series].append((each.row.confidence or 0, each.delay))
        rows = []
        for names in sorted(links, key=lambda pair: (pair[0] == pair[1], -len(links[pair]), pair)):
            found = links[names]
            delays = [delay for _, delay in found if delay is not None]
            expected = round(sum(confidence for confidence, _ in found), 3)
            rows.append((*names, len(found), expected, median(delays) if delays else None))
        return Listing(Copying, rows, "pair", views=self.views.plain)

    def headline(self) -> str:
        documents = counted(len(self.printings.corpus.inputs), "document")
        if not len(self):
            return f"No reprints in {documents}"
        families = counted(self.family_count, "family", "families")
        return (
            f"{counted(len(self), 'printing')} in {families}, "
            f"{self.parent_count:,} with a parent, from {documents}"
        )

    def hint(self) -> str:
        if len(self):
            return ""
        least = self.settings.min_words or LONGEST_QUOTATION
        looser = [(Option("min_words"), f" below {least} for shorter passages")]
        reworded = [(Option("preset", "paraphrase"), " for reworded text")]
        return try_one_of(looser + reworded * (self.settings.preset != "paraphrase"))

    @property
    def notes(self) -> list[str]:
        corpus, (starts, ends) = self.printings.corpus, self.printings.periods
        wordless = [corpus.ids[number] for number in np.flatnonzero(corpus.lengths == 0).tolist()]
        notes = reading_notes(self.intake, wordless, self.text_settings)
        notes += date_notes(*self.printings.date_doubts)
        dated = np.unique(self.printings.spans.group[np.isfinite(starts)])
        notes += century_notes(corpus, dated, self.settings.date_field)
        child = np.flatnonzero(self.descent["parent"] >= 0)
        parent = self.descent["parent"][child]
        if len(self) and np.isinf(starts).all():
            step = advice(
                " Give dates with ", Option("date_field"), " or ", Option("metadata"), "."
            )
            guess = "No printing has a date, so each family's first id is taken for its source."
            notes.append(Message(guess, step))
        # Count the links whose parent's date does not end before the child's starts, or whose child
        # is undated. A missing date is infinite.
        elif unsure := int(((ends[parent] > starts[child]) | np.isinf(starts[child])).sum()):
            notes.append(
                f"Equal, partial or missing dates leave the direction of {counted(unsure, 'link')} "
                "to the wording. The confidence allows for that."
            )
        return notes

    def settings_used(self) -> dict[str, Any]:
        return {"preset": self.settings.preset} | changed_settings(
            self.settings, self.text_settings
        )

    def _series_of(self, document: Document) -> str:
        field = self.settings.series
        return " ".join(written_field(document.metadata, field).split()) if field else ""

    def _documents(self, chosen: Int64s) -> list[Document]:
        """Return the document of each chosen printing, reading each document only once."""
        distinct, place = np.unique(self.printings.spans.group[chosen], return_inverse=True)
        documents = list(self.printings.corpus.segments.documents(distinct))
        return [documents[n] for n in place.tolist()]

    def _values(self, chosen: Int64s, documents: list[Document]) -> Iterator[tuple[Any, ...]]:
        printings = self.printings
        families = printings.bounds.searchsorted(chosen, "right")
        columns = families, *printings.offsets(chosen)[1:], self.descent[chosen]
        for document, family, start, end, (parent, _, *link) in zip(
            documents, *(column.tolist() for column in columns), strict=True
        ):
            date = written_date(dated_by(document.metadata, self.settings.date_field))
            source = printings.corpus.ids[printings.spans.group.item(parent)]
            descent = (source, *link) if parent >= 0 else (None, None, None)
            yield family, document.id, start, end, date or None, *descent

    def _date_order(self, parent: int, child: int) -> tuple[str, float | None]:
        """Return the `order` and the `delay` of a `Witness`, from its date and its parent's."""
        if parent < 0:
            return "", None
        starts, ends = (column[[parent, child]].tolist() for column in self.printings.periods)
        if np.inf in starts:
            return "undated", None
        are_full = max(ends[0] - starts[0], ends[1] - starts[1]) < _LONGEST_FULL_DATE
        delay = round(max(starts[1] - starts[0], 0) / DAY, 2) if are_full else None
        if ends[0] <= starts[1]:
            return "dated", delay
        return "same date" if are_full else "partial date", delay
