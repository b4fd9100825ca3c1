"""The results of `retold.link_editions` and `retold.EditionProject`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from retold.editions.collation import Collation
from retold.editions.links import UnitLink
from retold.results.base import Result
from retold.results.notes import changed_settings, reading_notes
from retold.results.wording import counted, some_of
from retold.text.settings import TextSettings
from retold.writers.outputs import Output, output_of, protect, write_files
from retold.writers.tables import Columns

KINDS = ("same", "revised", "split", "merged", "dropped", "added")
_STALE_REASONS = {
    "gone": "a unit that is no longer there",
    "edited": "a unit whose text has changed since",
}


@dataclass(frozen=True, slots=True)
class Link:
    """Two units that share text; or, with one id None, a unit that was dropped or added."""

    a: str | None
    b: str | None
    similarity: float
    kind: str
    """One of same, revised, split, merged, dropped and added."""
    moved: bool
    certainty: float | None
    """From 0 to 1, for links that were found automatically. It is a rank, not a probability."""
    confirmed_by: str | None
    confirmed_at: str | None
    note: str | None
    a_note: str | None
    b_note: str | None
    """For each unit, its note followed by the notes on its rejected links."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """Two units that are not linked, but might belong together."""

    a: str
    b: str
    similarity: float


@dataclass(frozen=True, slots=True)
class Decision:
    """One entry in the history of a review."""

    number: int
    action: str
    """One of confirmed, rejected, noted and undid."""
    a: str | None
    b: str | None
    note: str | None
    who: str
    when: str
    """ISO 8601, in UTC."""
    stands: bool
    """Whether it is still in force: neither undone nor overruled."""


@dataclass(frozen=True, eq=False, repr=False)
class EditionLinks(Result[Link]):
    """The links between two editions, in the order of edition a.

    `write` also takes .xml, for TEI stand-off markup.
    """

    row_type = Link
    collation: Collation
    settings: TextSettings
    copies: dict[int, Path] = field(default_factory=dict)
    """For side 0 or 1, a copy with generated ids that the TEI points to instead of the source."""

    def __len__(self) -> int:
        return len(self._values)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._columns([self._values[number] for number in numbers])

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the links to a file, whose extension picks the format.

        The file appears whole or not at all.
        """
        self.write_outputs([output_of(self, Path(path))])

    def write_outputs(self, outputs: list[Output]) -> None:
        """Write these outputs, unless one would overwrite an edition or another output."""
        sources = (edition.path for edition in self.collation.editions if edition.path)
        protect(sources, [output.path for output in outputs])
        write_files(outputs)

    def texts(self, link: Link | Proposal) -> tuple[str | None, str | None]:
        """Return the texts of the link's two units, with None for a side that has no unit."""
        texts_of = self.collation.texts_of
        return link.a and texts_of(link.a, "")[0], link.b and texts_of("", link.b)[0]

    @cached_property
    def _values(self) -> list[tuple[Any, ...]]:
        """All rows in the order of a, with each added unit at the place where b has it."""
        collation, rows = self.collation, []
        of_a, of_b = collation.partners
        for row in collation.rows:
            for a in row.a:
                links = [collation.links[a, b] for b in of_a.get(a, ())]
                rows += [*map(self._link_row, links)] or [self._unlinked_row(0, a)]
            rows += [self._unlinked_row(1, b) for b in row.b if b not in of_b]
        return rows

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows of each kind, and under "moved" the number that moved."""
        columns = self.rows(range(len(self)))
        return Counter(columns["kind"]) + Counter(moved=sum(columns["moved"]))

    def hint(self) -> str:
        return '.write("report.html") shows the editions in parallel.'

    def headline(self) -> str:
        collation, counts = self.collation, self.counts
        return (
            f"{counted(len(collation.links), 'link')} between {len(collation.a.units):,} and "
            f"{counted(len(collation.b.units), 'unit')}; {counts['moved']:,} moved, "
            f"{counts['dropped']:,} dropped, {counts['added']:,} added"
        )

    @property
    def notes(self) -> list[str]:
        collation = self.collation
        notes = [*reading_notes(self.intake), *collation.a.notes, *collation.b.notes]
        return [*notes, *self.remarks, *stale_decision_notes(collation)]

    def settings_used(self) -> dict[str, Any]:
        return {"normalize": self.settings.normalize, **changed_settings(self.settings)}

    def _link_row(self, link: UnitLink) -> tuple[Any, ...]:
        collation, pair = self.collation, (link.a, link.b)
        a, b = collation.ids_of(link)
        verdict = collation.verdicts.get(pair)
        return (
            *(a, b, link.similarity, collation.kind(link)),
            *(pair not in collation.in_order, link.certainty),
            *((verdict.who, verdict.when) if verdict else (None, None)),
            collation.log.value(a, b, "note") or None,
            *(self._notes_on(0, link.a), self._notes_on(1, link.b)),
        )

    def _unlinked_row(self, side: int, unit: int) -> tuple[Any, ...]:
        name = self.collation.editions[side].units[unit].id
        if side:
            return None, name, 0.0, "added", False, *[None] * 5, self._notes_on(side, unit)
        return name, None, 0.0, "dropped", False, *[None] * 4, self._notes_on(side, unit), None

    def _notes_on(self, side: int, unit: int) -> str | None:
        collation = self.collation
        note = collation.log.value(*collation.note_on(side, unit))
        return "\n".join([note, *collation.stray_notes.get((side, unit), ())]).strip() or None


def stale_decision_notes(collation: Collation) -> list[str]:
    """Warn of decisions about units that have since been edited or removed."""
    notes = []
    for trouble, wording in _STALE_REASONS.items():
        entries = [entry for entry, reason in collation.troubled.items() if reason == trouble]
        if names := [" ↔ ".join(filter(None, [entry.a, entry.b])) for entry in entries]:
            notes.append(
                f"Kept {counted(len(names), 'decision')} about {wording}: {some_of(names)}. "
                "The review's history lists them."
            )
    return notes
