"""Builds the rows of units and links that the report on two editions and the review app draw."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from retold.editions.collation import Collation, Row
from retold.editions.decisions import Subject
from retold.editions.links import PHRASE, UnitLink
from retold.readers.markup.units import Inline
from retold.render.editions.tei import stand_off
from retold.render.pages import PLAIN, render
from retold.results.editions import KINDS, EditionLinks
from retold.text.spelling import fold_case, skeletons, standardise


class UnitView(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    number: int
    text: str
    inlines: tuple[Inline, ...] = ()
    page: str = ""
    unlinked: bool = False
    note: str = ""
    note_revision: int = 0
    stray_notes: list[str] | None = None
    hits: list[list[int]] | None = None
    """Start and end of each place that a search found. Empty if it found the unit by its name."""


def editions_page(result: EditionLinks, path: Path) -> str:
    views = ViewBuilder(result.collation)
    data = {
        "rows": list(map(views.row, result.collation.rows)),
        "overview": views.overview(),
        "spellings": _spellings(result.collation),
    }
    return render("editions/report.html", run=result, data=data, kinds=KINDS)


def _spellings(collation: Collation) -> list[str]:
    """List each word that has several spellings, joined by spaces, for the report's search."""
    chunks = {chunk for e in collation.editions for unit in e.units for chunk in unit.text.split()}
    text = fold_case(standardise(" ".join(chunks).replace("∣", "")))
    words, groups = sorted(set(re.findall(r"[^\W\d_]+", text))), defaultdict(list)
    for word, skeleton in zip(words, skeletons(words), strict=True):
        groups[skeleton].append(word)
    return [" ".join(group) for group in groups.values() if len(group) > 1]


VIEWS = PLAIN._replace(files={".html": editions_page, ".xml": stand_off})


class LinkView(msgspec.Struct, omit_defaults=True, gc=False):
    ids: tuple[str, str]
    numbers: tuple[int, int]
    similarity: float
    phrases: list[int]
    certainty: float | None = None
    kind: str = ""
    """Empty if the units are not linked."""
    moved: bool = False
    verdict: str = ""
    who: str = ""
    when: str = ""
    note: str = ""
    verdict_revision: int = 0
    note_revision: int = 0


class RowView(msgspec.Struct, gc=False):
    units: tuple[list[UnitView], list[UnitView]]
    links: list[LinkView]


class Overview(msgspec.Struct):
    """The data for the map of the whole alignment."""

    names: list[str]
    sizes: list[int]
    runs: list[list[int]]
    """Each run of consecutive links: first and last unit in a, the same in b, and 1 if moved."""
    unlinked: list[list[int]]


class ViewBuilder:
    """Turns a collation's units and links into the structs that the scripts receive."""

    def __init__(self, collation: Collation) -> None:
        self._collation, self._log = collation, collation.log

    def row(self, row: Row) -> RowView:
        """Return a row with every link of its units, including links to units in other rows."""
        of_a, of_b = self._collation.partners
        pairs = [(a, b) for a in row.a for b in of_a.get(a, ())]
        pairs += [(a, b) for b in row.b for a in of_b.get(b, ()) if a not in row.a]
        return self._row(row.a, row.b, [self._collation.links[pair] for pair in pairs])

    def pair(self, link: UnitLink) -> RowView:
        return self._row([link.a], [link.b], [link])

    def alone(self, side: int, unit: int) -> RowView:
        return self._row([] if side else [unit], [unit] if side else [], [])

    def overview(self) -> Overview:
        collation, runs = self._collation, list[list[int]]()
        for a, b in collation.links:
            moved = (a, b) not in collation.in_order
            if runs and runs[-1][4] == moved and a - runs[-1][1] <= 1 and 0 <= b - runs[-1][3] <= 1:
                runs[-1][1], runs[-1][3] = a, b
            else:
                runs.append([a, a, b, b, int(moved)])
        names = [edition.name for edition in collation.editions]
        sizes = [len(edition.units) for edition in collation.editions]
        return Overview(names, sizes, runs, [collation.unlinked(0), collation.unlinked(1)])

    def _row(self, a: Iterable[int], b: Iterable[int], links: list[UnitLink]) -> RowView:
        units = [self._unit(0, n) for n in a], [self._unit(1, n) for n in b]
        return RowView(units, list(map(self._link, links)))

    def _unit(self, side: int, number: int) -> UnitView:
        unit = self._collation.editions[side].units[number]
        note = self._collation.note_on(side, number)
        view = UnitView(unit.id, number, unit.text, unit.inlines, unit.page)
        view.unlinked = number not in self._collation.partners[side]
        view.note, view.note_revision = self._log.value(*note), self._log.revision(note)
        view.stray_notes = self._collation.stray_notes.get((side, number))
        return view

    def _link(self, link: UnitLink) -> LinkView:
        collation, log, pair = self._collation, self._log, (link.a, link.b)
        ids = collation.ids_of(link)
        phrases = np.frombuffer(link.phrases, PHRASE.base).tolist()
        view = LinkView(ids, pair, link.similarity, phrases, link.certainty)
        if pair in collation.links:
            view.kind, view.moved = collation.kind(link), pair not in collation.in_order
        if verdict := collation.verdicts.get(pair):
            view.verdict, view.who, view.when = verdict.value, verdict.who, verdict.when
        view.note = log.value(*ids, "note")
        view.note_revision = log.revision(Subject(*ids, "note"))
        view.verdict_revision = log.revision(Subject(*ids, "verdict"))
        return view
