"""What each view of the review app shows."""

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
from retold.render.editions.views import Overview, RowView, Views
from retold.results.editions import troubles_of

Item = TypeVar("Item")
_Side = Annotated[int, Query(ge=0, le=1)]
_Count = Annotated[int, Query(ge=0)]
_Place = tuple[int, int]
"""A side, and the number of a unit."""

_A_PAGE = 30
_NO_SPANS = np.empty((0, 2), np.int64)
_PLACE = re.compile(r"([AB])\s*(\d[\d,.\s]{0,20})", re.IGNORECASE)


class Page(msgspec.Struct):
    items: Sequence[object]
    first: int
    total: int
    earlier: object = None
    later: object = None
    """What to ask for, for the page before this one and the one after."""
    number: int = 0
    hits: list[int] | None = None
    """Of a search: how many there are on each of its pages."""


@dataclass
class Pages:
    """A route's parameters are those of its query string. Units are named by their ids."""

    _project: Project

    def state(self, who: str) -> dict[str, Any]:
        collation = self._project.current()
        verdicts = Counter(entry.value for entry in collation.verdicts.values())
        progress = {name: verdicts[name] for name in (CONFIRMED, REJECTED)}
        progress["open"] = len(collation.queue)
        last = collation.log.last_by(who)
        return {
            "generation": self._project.generation,
            "overview": _overview(collation),
            "progress": progress,
            "warnings": source_changes(*collation.editions) + troubles_of(collation),
            "undo": _described(collation, last) if last else None,
        }

    def generation(self) -> int:
        self._project.current()
        return self._project.generation

    def note(self, a: str, b: str) -> Entry | None:
        """The last change to it, with the text that now holds."""
        log, subject = self._project.current().log, Subject(a, b, "note")
        latest = log.latest.get(subject)
        return latest and msgspec.structs.replace(latest, value=log.value(*subject))

    def parallel(self, side: _Side, unit: str = "", number: _Count = 0) -> Page:
        """The page of rows that has this unit or, without an id, the unit of this number."""
        collation = self._project.current()
        rows, views = collation.rows, Views(collation)
        number = collation.number_of(side, unit) if unit else number
        page = _page(rows, collation.row_of(side, number) // _A_PAGE, views.row)
        stop = page.first + len(page.items)
        page.earlier = _unit_in(collation, rows[page.first - 1]) if page.first else None
        page.later = _unit_in(collation, rows[stop]) if stop < len(rows) else None
        return page

    def queue(self, page: _Count) -> Page:
        collation = self._project.current()
        return _page(collation.queue, page, Views(collation).pair)

    def unit(
        self, side: _Side, unit: str, text: str = "", page: _Count = 0, partner: str = ""
    ) -> dict[str, object]:
        """`text` is sought in the other edition, for units to link by hand. The unit `partner`
        of that edition is listed in any case."""
        finder, collation = self._project.finder()
        own, views = collation.number_of(side, unit), Views(collation)

        def link_with(other: int) -> UnitLink:
            return self._project.link_between(collation, (other, own) if side else (own, other))

        hits = {at: spans for at, spans in _hits(finder, collation, text).items() if at[0] != side}
        found = _found(list(hits), hits, page, lambda at: views.pair(link_with(at[1])))
        linked = collation.partners[side].get(own, [])
        decided = [pair[1 - side] for pair in collation.verdicts if pair[side] == own]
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
        return {"unit": views.alone(side, own), "found": found, **shown}

    def search(self, text: str, among: Literal["all", "unlinked", "noted"], page: _Count) -> Page:
        finder, collation = self._project.finder()
        hits = _hits(finder, collation, text)
        units = list(hits if text.strip() else _every_unit(collation))
        if among == "unlinked":
            units = [(side, n) for side, n in units if n not in collation.partners[side]]
        elif among == "noted":
            units = list(filter(set(_noted_units(collation)).__contains__, units))
        return _found(units, hits, page, lambda place: Views(collation).alone(*place))

    def history(self, page: _Count, troubled: bool = False) -> Page:
        collation = self._project.current()
        entries = list(collation.troubled if troubled else collation.log.entries)[::-1]
        return _page(entries, page, partial(_described, collation))

    def described(self, entry: Entry) -> dict[str, object]:
        return _described(self._project.current(), entry)


@lru_cache(1)
def _overview(collation: Collation) -> Overview:
    return Views(collation).overview()


def _page(items: Sequence[Item], number: int, view: Callable[[Item], object]) -> Page:
    last = max(len(items) - 1, 0) // _A_PAGE
    number = min(number, last)
    first = number * _A_PAGE
    earlier, later = number - 1 if number else None, number + 1 if number < last else None
    return Page(
        list(map(view, items[first : first + _A_PAGE])), first, len(items), earlier, later, number
    )


def _found(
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
    page.hits = [sum(counts[n : n + _A_PAGE]) for n in range(0, len(counts), _A_PAGE)]
    return page


def _unit_in(collation: Collation, row: Row) -> tuple[int, str]:
    side = 0 if row.a else 1
    return side, collation.editions[side].units[row[side][0]].id


def _hits(finder: Finder, collation: Collation, text: str) -> dict[_Place, Integers]:
    """The spans of the phrase in each unit. An id, or a place such as A 1,552, finds a unit too."""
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
