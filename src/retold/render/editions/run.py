"""The links of two editions: their rows, and what there is to say about them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from retold.editions.collation import Collation
from retold.editions.links import UnitLink
from retold.readers.intake import Intake
from retold.render.notes import changed_settings, reading_notes
from retold.render.tables import Columns, ColumnTable, Schema
from retold.render.wording import counted, some_of
from retold.text.settings import TextSettings

KINDS = ("same", "revised", "split", "merged", "dropped", "added")
_TROUBLES = {
    "gone": "a unit that is no longer there",
    "edited": "a unit whose text has changed since",
}


@dataclass(frozen=True)
class EditionsRun:
    schema: ClassVar[Schema] = {
        "a": str,
        "b": str,
        "similarity": float,
        "kind": str,
        "moved": bool,
        "certainty": float,
        **dict.fromkeys(["confirmed_by", "confirmed_at", "note", "a_note", "b_note"], str),
    }
    collation: Collation
    settings: TextSettings
    intake: Intake
    warnings: Sequence[str] = ()
    copies: dict[int, Path] = field(default_factory=dict)
    """By side, a file that stands in for the source."""

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self.table.rows(numbers)

    def batches(self) -> Iterator[Columns]:
        return self.table.batches()

    @cached_property
    def table(self) -> ColumnTable:
        """In a's order, with each added unit where b has it."""
        collation, rows = self.collation, []
        of_a, of_b = collation.partners
        for row in collation.rows:
            for a in row.a:
                links = [collation.links[a, b] for b in of_a.get(a, ())]
                rows += [*map(self._linked, links)] or [self._alone(0, a)]
            rows += [self._alone(1, b) for b in row.b if b not in of_b]
        columns = zip(self.schema, zip(*rows, strict=True), strict=True)
        return ColumnTable(self.schema, {name: list(values) for name, values in columns})

    @cached_property
    def counts(self) -> Counter[str]:
        """Of the rows of each kind, and of those that moved."""
        columns = self.table.columns
        return Counter(columns["kind"]) + Counter(moved=sum(columns["moved"]))

    def show(self) -> None:
        from retold.render.editions.terminal import show_editions

        show_editions(self)

    def html(self) -> str:
        from retold.render.editions.views import Views
        from retold.render.pages import render

        views = Views(self.collation)
        data = {"rows": list(map(views.row, self.collation.rows)), "overview": views.overview()}
        return render("editions/report.html", run=self, data=data, kinds=KINDS)

    def tei(self, folder: Path) -> str:
        from retold.render.editions.tei import stand_off

        return stand_off(self, folder)

    def headline(self) -> str:
        collation, counts = self.collation, self.counts
        return (
            f"{counted(len(collation.links), 'link')} between {len(collation.a.units):,} and "
            f"{counted(len(collation.b.units), 'unit')}; {counts['moved']:,} moved, "
            f"{counts['dropped']:,} dropped, {counts['added']:,} added"
        )

    def notes(self) -> list[str]:
        collation = self.collation
        notes = [*reading_notes(self.intake), *collation.a.notes, *collation.b.notes]
        return [*notes, *self.warnings, *troubles_of(collation)]

    def settings_used(self) -> dict[str, Any]:
        return {"normalize": self.settings.normalize, **changed_settings(self.settings)}

    def _linked(self, link: UnitLink) -> tuple[Any, ...]:
        collation, pair = self.collation, (link.a, link.b)
        a, b = collation.ids_of(link)
        verdict = collation.verdicts.get(pair)
        return (
            *(a, b, link.similarity, collation.kind(link)),
            *(pair not in collation.in_order, link.certainty),
            *((verdict.who, verdict.when) if verdict else (None, None)),
            *(self._note(a, b), self._note(a, ""), self._note("", b)),
        )

    def _alone(self, side: int, unit: int) -> tuple[Any, ...]:
        name = self.collation.editions[side].units[unit].id
        if side:
            return None, name, 0.0, "added", False, *[None] * 5, self._note("", name)
        return name, None, 0.0, "dropped", False, *[None] * 4, self._note(name, ""), None

    def _note(self, a: str, b: str) -> str | None:
        return self.collation.log.value(a, b, "note") or None


def troubles_of(collation: Collation) -> list[str]:
    notes = []
    for trouble, wording in _TROUBLES.items():
        entries = [entry for entry, own in collation.troubled.items() if own == trouble]
        if names := [" ↔ ".join(filter(None, [entry.a, entry.b])) for entry in entries]:
            notes.append(
                f"Kept {counted(len(names), 'decision')} about {wording}: {some_of(names)}. "
                "The review's history lists them."
            )
    return notes
