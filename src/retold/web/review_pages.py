"""Builds the data for each view of the review app."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from fastapi import Query

from retold.editions.collation import Collation, Row
from retold.editions.decisions import CONFIRMED, REJECTED, Entry, Subject
from retold.editions.finder import Finder
from retold.editions.links import UnitLink
from retold.editions.project import Project
from retold.editions.sources import source_changes
from retold.model.arrays import Integers
from retold.render.editions.views import Overview, RowView, ViewBuilder
from retold.results.editions import stale_decision_notes

Item = TypeVar("Item")
_Side = Annotated[int, Query(ge=0, le=1)]
_Count = Annotated[int, Query(ge=0)]
_Place = tuple[int, int]
"""A side, and the number of a unit."""

_PAGE_SIZE = 30
_NO_SPANS = np.empty((0, 2), np.int64)
_PLACE = re.compile(r"([AB])\s*(\d[\d,.\s]{0,20})", re.IGNORECASE)


class Page(msgspec.Struct):
    """One page of a list. `first` is the index of its first item in the whole list."""

    items: Sequence[object]
    first: int
    total: int
    earlier: object = None
    later: object = None
    """This and `earlier` are what to request for the next and the previous page, if any."""
    number: int = 0
    hits: list[int] | None = None
    """For a search, the number of hits on each of its pages."""


@dataclass
class Pages:
    """The views of a project. Each is a GET route, whose parameters come from the query string.

    Units are named by their ids.
    """

    _project: Project

    def state(self, who: str, receipts: str = "") -> dict[str, Any]:
        """Return what every view shows. `receipts` are the browser's decisions, joined by dots."""
        collation = self._project.current()
        verdicts = Counter(entry.value for entry in collation.verdicts.values())
        progress = {name: verdicts[name] for name in (CONFIRMED, REJECTED)}
        progress["open"] = len(collation.queue)
        last = collation.log.last_by(who, set(receipts.split(".")))
        return {
            "generation": self._project.generation,
            "overview": _overview(collation),
            "progress": progress,
            "warnings": source_changes(*collation.editions) + stale_decision_notes(collation),
            "undo": _described(collation, last) if last else None,
        }

    def generation(self) -> int:
        self._project.current()
        return self._project.generation

    def note(self, a: str, b: str) -> Entry | None:
        """Return the last change to a note, with the note's current text as its value."""
        log, subject = self._project.current().log, Subject(a, b, "note")
        latest = log.latest.get(subject)
        return latest and msgspec.structs.replace(latest, value=log.value(*subject))

    def parallel(self, side: _Side, unit: str = "", number: _Count = 0) -> Page:
        """Return the page of rows that has the unit with this id or, without one, this number."""
        collation = self._project.current()
        rows, views = collation.rows, ViewBuilder(collation)
        number = collation.number_of(side, unit) if unit else number
        page = _page(rows, collation.row_of(side, number) // _PAGE_SIZE, views.row)
        stop = page.first + len(page.items)
        page.earlier = _unit_in(collation, rows[page.first - 1]) if page.first else None
        page.later = _unit_in(collation, rows[stop]) if stop < len(rows) else None
        return page

    def queue(self, page: _Count) -> Page:
        collation = self._project.current()
        return _page(collation.queue, page, ViewBuilder(collation).pair)

    def unit(
        self, side: _Side, unit: str, text: str = "", page: _Count = 0, partner: str = ""
    ) -> dict[str, object]:
        """Return one unit with its links, proposals and rejected links.

        `text` is searched for in the other edition, to find units to link by hand. The unit
        `partner` of that edition is always listed.
        """
        finder, collation = self._project.finder()
        number, views = collation.number_of(side, unit), ViewBuilder(collation)

        def link_with(other: int) -> UnitLink:
            return self._project.link_between(
                collation, (other, number) if side else (number, other)
            )

        hits = {at: spans for at, spans in _hits(finder, collation, text).items() if at[0] != side}
        found = _page_with_hits(list(hits), hits, page, lambda at: views.pair(link_with(at[1])))
        linked = collation.partners[side].get(number, [])
        decided = [pair[1 - side] for pair in collation.verdicts if pair[side] == number]
        proposals = {(p.a, p.b)[1 - side]: p for p in self._project.proposals(side, unit)[0]}
        wanted = collation.editions[1 - side].numbers.get(partner)
        if wanted is not None and wanted not in linked and (1 - side, wanted) not in hits:
            proposals.setdefault(wanted, link_with(wanted))
        lists = {
            "links": map(link_with, linked),
            "proposals": [link for other, link in proposals.items() if other not in decided],
            "rejected": [link_with(other) for other in decided if other not in linked],
        }
        shown = {name: list(map(views.pair, links)) for name, links in lists.items()}
        return {"unit": views.alone(side, number), "found": found, **shown}

    def search(self, text: str, among: Literal["all", "unlinked", "noted"], page: _Count) -> Page:
        finder, collation = self._project.finder()
        hits = _hits(finder, collation, text)
        units = list(hits if text.strip() else _every_unit(collation))
        if among == "unlinked":
            units = [(side, n) for side, n in units if n not in collation.partners[side]]
        elif among == "noted":
            units = list(filter(set(_noted_units(collation)).__contains__, units))
        return _page_with_hits(
            units, hits, page, lambda place: ViewBuilder(collation).alone(*place)
        )

    def history(self, page: _Count, troubled: bool = False) -> Page:
        collation = self._project.current()
        entries = list(collation.troubled if troubled else collation.log.entries)[::-1]
        return _page(entries, page, partial(_described, collation))

    def described(self, entry: Entry) -> dict[str, object]:
        return _described(self._project.current(), entry)


@lru_cache(1)
def _overview(collation: Collation) -> Overview:
    return ViewBuilder(collation).overview()


def _page(items: Sequence[Item], number: int, view: Callable[[Item], object]) -> Page:
    last = max(len(items) - 1, 0) // _PAGE_SIZE
    number = min(number, last)
    first = number * _PAGE_SIZE
    earlier, later = number - 1 if number else None, number + 1 if number < last else None
    return Page(
        list(map(view, items[first : first + _PAGE_SIZE])),
        first,
        len(items),
        earlier,
        later,
        number,
    )


def _page_with_hits(
    places: list[_Place],
    hits: dict[_Place, Integers],
    number: int,
    view: Callable[[_Place], RowView],
) -> Page:
    def with_hits(place: _Place) -> RowView:
        row = view(place)
        row.units[place[0]][0].hits = hits[place].tolist() if hits else None
        return row

    page = _page(places, number, with_hits)
    counts = [len(hits[place]) or 1 for place in places] if hits else []
    page.hits = [sum(counts[n : n + _PAGE_SIZE]) for n in range(0, len(counts), _PAGE_SIZE)]
    return page


def _unit_in(collation: Collation, row: Row) -> tuple[int, str]:
    """Return the side and id of a row's first unit."""
    side = 0 if row.a else 1
    return side, collation.editions[side].units[row[side][0]].id


def _hits(finder: Finder, collation: Collation, text: str) -> dict[_Place, Integers]:
    """Return the spans of the phrase in each unit that has it.

    A unit's id, or its position such as "A 1,552", finds that unit too, without any span.
    """
    hits: dict[_Place, Integers] = {}
    name, middle = text.strip().removeprefix("#"), len(collation.a.units)
    for side, edition in enumerate(collation.editions):
        if name in edition.numbers:
            hits[side, edition.numbers[name]] = _NO_SPANS
    if place := _PLACE.fullmatch(name):
        side, number = "AB".index(place[1].upper()), int(re.sub(r"\D", "", place[2]))
        if 0 < number <= len(collation.editions[side].units):
            hits[side, number - 1] = _NO_SPANS
    units, starts, ends = finder.occurrences(text)
    # Group the occurrences, which are sorted by unit. Units of b are numbered on from those of a.
    spans, (units, firsts) = np.column_stack([starts, ends]), np.unique(units, return_index=True)
    bounds = [*firsts.tolist(), len(spans)]
    for n, unit in enumerate(units.tolist()):
        hits[(0, unit) if unit < middle else (1, unit - middle)] = spans[bounds[n] : bounds[n + 1]]
    return hits


def _every_unit(collation: Collation) -> Iterator[_Place]:
    return ((side, n) for side in (0, 1) for n in range(len(collation.editions[side].units)))


def _noted_units(collation: Collation) -> Iterator[_Place]:
    for entry in collation.log.standing.values():
        if entry.field == "note" and entry.value:
            numbers = _numbers_of(collation, entry)
            yield from ((side, n) for side, n in enumerate(numbers) if n is not None)


def _numbers_of(collation: Collation, entry: Entry) -> tuple[int | None, int | None]:
    return collation.a.numbers.get(entry.a), collation.b.numbers.get(entry.b)


def _described(collation: Collation, entry: Entry) -> dict[str, object]:
    return {
        **msgspec.structs.asdict(entry),
        "action": entry.action,
        "numbers": (numbers := _numbers_of(collation, entry)),
        "is_linked": numbers in collation.links,
        "stands": collation.log.stands(entry),
        "trouble": collation.troubled.get(entry, ""),
    }
