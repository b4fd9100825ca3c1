"""What each view of the review app shows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from fastapi import Query

from retold.editions.collation import Collation, Row
from retold.editions.decisions import CONFIRMED, REJECTED, Entry
from retold.editions.finder import Finder
from retold.editions.project import Project
from retold.editions.sources import source_changes
from retold.model.arrays import Integers
from retold.model.errors import UnknownError
from retold.render.editions.views import Overview, RowView, Views
from retold.results.editions import troubles_of

Item = TypeVar("Item")
_Side = Annotated[int, Query(ge=0, le=1)]
_Count = Annotated[int, Query(ge=0)]

_A_PAGE = 30
_MOST_SOUGHT = 8
_NO_SPANS = np.empty(0, np.int64)


class Page(msgspec.Struct):
    items: Sequence[object]
    first: int
    total: int
    earlier: object = None
    later: object = None
    """What to ask for, for the page before this one and the one after."""


@dataclass
class Pages:
    """Each method is a route, and its parameters are those of the query string."""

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

    def parallel(self, side: _Side, unit: _Count) -> Page:
        """The page of rows that has this unit."""
        collation = self._project.current()
        rows, views = collation.rows, Views(collation)
        page = _page(rows, collation.row_of(side, unit) // _A_PAGE, views.row)
        stop = page.first + len(page.items)
        page.earlier = _unit_in(rows[page.first - 1]) if page.first else None
        page.later = _unit_in(rows[stop]) if stop < len(rows) else None
        return page

    def queue(self, page: _Count) -> Page:
        collation = self._project.current()
        return _page(collation.queue, page, Views(collation).pair)

    def unit(self, side: _Side, unit: _Count, text: str = "") -> dict[str, object]:
        """`text` is sought in the other edition, for units to link by hand."""
        finder, collation = self._project.finder()
        units, views = collation.editions[side].units, Views(collation)
        if unit >= len(units):
            raise UnknownError(f"{'AB'[side]} has only {len(units):,} units.")
        proposals, _ = self._project.proposals(side, units[unit].id)
        hits = (n for hit_side, n in _hits(finder, collation, text) if hit_side != side)
        sought = [(n, unit) if side else (unit, n) for n in islice(hits, _MOST_SOUGHT)]
        linked = [(n, unit) if side else (unit, n) for n in collation.partners[side].get(unit, ())]
        decided = [pair for pair in collation.verdicts if pair[side] == unit]
        lists = {
            "links": [collation.links[pair] for pair in linked],
            "proposals": [link for link in proposals if (link.a, link.b) not in decided],
            "found": [self._project.link_between(collation, pair) for pair in sought],
            "rejected": [collation.known[pair] for pair in decided if pair not in collation.links],
        }
        shown = {name: list(map(views.pair, links)) for name, links in lists.items()}
        return {"unit": views.alone(side, unit), **shown}

    def search(self, text: str, among: Literal["all", "unlinked", "noted"], page: _Count) -> Page:
        finder, collation = self._project.finder()
        hits = _hits(finder, collation, text)
        units = list(hits if text.strip() else _every_unit(collation))
        if among == "unlinked":
            units = [(side, n) for side, n in units if n not in collation.partners[side]]
        elif among == "noted":
            units = list(filter(set(_noted_units(collation)).__contains__, units))

        def with_hits(unit: tuple[int, int]) -> RowView:
            row = Views(collation).alone(*unit)
            row.units[unit[0]][0].hits = hits.get(unit, _NO_SPANS).ravel().tolist()
            return row

        return _page(units, page, with_hits)

    def history(self, page: _Count, troubled: bool = False) -> Page:
        collation = self._project.current()
        entries = list(collation.troubled if troubled else collation.log.entries)[::-1]
        return _page(entries, page, partial(_described, collation))


@lru_cache(1)
def _overview(collation: Collation) -> Overview:
    return Views(collation).overview()


def _page(items: Sequence[Item], number: int, view: Callable[[Item], object]) -> Page:
    last = max(len(items) - 1, 0) // _A_PAGE
    number = min(number, last)
    first = number * _A_PAGE
    earlier, later = number - 1 if number else None, number + 1 if number < last else None
    return Page(list(map(view, items[first : first + _A_PAGE])), first, len(items), earlier, later)


def _unit_in(row: Row) -> str:
    return f"0/{row.a[0]}" if row.a else f"1/{row.b[0]}"


def _hits(finder: Finder, collation: Collation, text: str) -> dict[tuple[int, int], Integers]:
    """By side and unit, the spans of the phrase. A unit's id, or A 12 or B 12, finds it too."""
    hits: dict[tuple[int, int], Integers] = {}
    name, middle = text.strip().removeprefix("#"), len(collation.a.units)
    for side, edition in enumerate(collation.editions):
        place = name.upper().removeprefix("AB"[side]).strip()
        if name in edition.numbers:
            hits[side, edition.numbers[name]] = _NO_SPANS
        elif place != name and place.isdecimal() and 0 < float(place) <= len(edition.units):
            hits[side, int(place) - 1] = _NO_SPANS
    units, starts, ends = finder.occurrences(text)
    spans, (units, firsts) = np.column_stack([starts, ends]), np.unique(units, return_index=True)
    bounds = [*firsts.tolist(), len(spans)]
    for n, unit in enumerate(units.tolist()):
        hits[(0, unit) if unit < middle else (1, unit - middle)] = spans[bounds[n] : bounds[n + 1]]
    return hits


def _every_unit(collation: Collation) -> Iterator[tuple[int, int]]:
    return ((side, n) for side in (0, 1) for n in range(len(collation.editions[side].units)))


def _noted_units(collation: Collation) -> Iterator[tuple[int, int]]:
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
        "numbers": _numbers_of(collation, entry),
        "stands": collation.log.stands(entry),
        "trouble": collation.troubled.get(entry, ""),
    }
