"""Two editions with their current links: the linker's, as people have corrected them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from retold.editions.decisions import CONFIRMED, REJECTED, Entry, Log, Subject, checksum_of
from retold.editions.edition import Edition
from retold.editions.links import UnitLink
from retold.model.errors import UnknownError

Pair = tuple[int, int]
_MOST_IN_A_ROW = 8


class Row(NamedTuple):
    """Units that are shown side by side. Down the rows, each edition reads in its own order."""

    a: range
    b: range


@dataclass(frozen=True, eq=False)
class Collation:
    a: Edition
    b: Edition
    known: dict[Pair, UnitLink]
    """Every link that the linker found or that a person ever made, including rejected ones."""
    log: Log

    @property
    def editions(self) -> tuple[Edition, Edition]:
        return self.a, self.b

    @cached_property
    def verdicts(self) -> dict[Pair, Entry]:
        """The confirmation or rejection in force for each pair of units that has one."""
        return {
            (self.a.numbers[entry.a], self.b.numbers[entry.b]): entry
            for entry in self.log.standing.values()
            if entry.field == "verdict" and entry.value and self.has_units_of(entry)
        }

    @cached_property
    def links(self) -> dict[Pair, UnitLink]:
        """The links that were found or confirmed, less the rejected ones, in order."""
        links = {pair: link for pair, link in self.known.items() if link.certainty is not None}
        for pair, verdict in self.verdicts.items():
            if verdict.value == REJECTED:
                links.pop(pair, None)
            elif verdict.value == CONFIRMED:
                links[pair] = self.known[pair]
        return dict(sorted(links.items()))

    @cached_property
    def partners(self) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        """For each linked unit of a, its partners in b; and the same for the units of b."""
        of_a, of_b = defaultdict(list), defaultdict(list)
        for a, b in self.links:
            of_a[a].append(b)
            of_b[b].append(a)
        return dict(of_a), dict(of_b)

    @cached_property
    def in_order(self) -> dict[Pair, None]:
        """A largest set of links that do not cross, in order. The other links count as moved."""
        pairs = list(self.links)
        return dict.fromkeys(pairs[n] for n in _longest_non_decreasing([b for _, b in pairs]))

    @cached_property
    def queue(self) -> list[UnitLink]:
        """The links that nobody has confirmed, the least certain first."""
        unconfirmed = (link for pair, link in self.links.items() if pair not in self.verdicts)
        return sorted(unconfirmed, key=lambda link: link.certainty or 0)

    @cached_property
    def stray_notes(self) -> dict[tuple[int, int], list[str]]:
        """The notes on links that no longer exist, by the side and number of each of their units.

        Such a link has no row of its own, so its note is shown with its units.
        """
        notes = defaultdict(list)
        for entry in self.log.standing.values():
            if entry.field == "note" and entry.value and entry.a and entry.b:
                pair = self.a.numbers.get(entry.a, -1), self.b.numbers.get(entry.b, -1)
                what = "Rejected link" if pair in self.verdicts else "Former link"
                for side, other in enumerate((entry.b, entry.a)):
                    if pair not in self.links and pair[side] >= 0:
                        notes[side, pair[side]].append(f"{what} with {other}: {entry.value}")
        return dict(notes)

    def number_of(self, side: int, name: str) -> int:
        edition = self.editions[side]
        if name not in edition.numbers:
            raise UnknownError(f"{'AB'[side]}, {edition.name}, has no unit {name!r}.")
        return edition.numbers[name]

    def note_on(self, side: int, unit: int) -> Subject:
        """Returns the subject under which the log holds the note on this unit."""
        name = self.editions[side].units[unit].id
        return Subject("", name, "note") if side else Subject(name, "", "note")

    def ids_of(self, link: UnitLink) -> tuple[str, str]:
        return self.a.units[link.a].id, self.b.units[link.b].id

    def kind(self, link: UnitLink) -> str:
        of_a, of_b = (len(self.partners[n].get(u, ())) for n, u in enumerate((link.a, link.b)))
        if max(of_a, of_b) > 1:
            return "split" if of_a >= of_b else "merged"
        return "same" if link.is_same else "revised"

    def unlinked(self, side: int) -> list[int]:
        linked = self.partners[side]
        return [n for n in range(len(self.editions[side].units)) if n not in linked]

    @cached_property
    def rows(self) -> list[Row]:
        """All units of both editions, laid out in two columns along the links that are in order."""
        # `a` and `b` are the units of the open row. It grows while links share a unit with it. A
        # last link beyond both ends closes it.
        rows, a, b = list[Row](), range(0), range(0)
        for x, y in [*self.in_order, (len(self.a.units), len(self.b.units))]:
            if x < a.stop or y < b.stop:
                a, b = range(a.start, x + 1), range(b.start, y + 1)
                continue
            rows += _split_into_rows(a, b, _MOST_IN_A_ROW)
            if x > a.stop or y > b.stop:
                rows += _split_into_rows(range(a.stop, x), range(b.stop, y), 1)
            a, b = range(x, x + 1), range(y, y + 1)
        return rows

    def row_of(self, side: int, unit: int) -> int:
        return bisect_right(self.rows, unit, key=lambda row: row[side].stop)

    def has_units_of(self, entry: Entry) -> bool:
        sides = zip((entry.a, entry.b), self.editions, strict=True)
        return all(not name or name in edition.numbers for name, edition in sides)

    def texts_of(self, a: str, b: str) -> list[str]:
        sides = zip((a, b), self.editions, strict=True)
        return [edition.units[edition.numbers[name]].text for name, edition in sides if name]

    def trouble_with(self, entry: Entry) -> str:
        """Returns "gone" or "edited" if a unit is so since the entry, or else an empty string."""
        if not self.has_units_of(entry):
            return "gone"
        return "" if checksum_of(self.texts_of(entry.a, entry.b)) == entry.checksum else "edited"

    @cached_property
    def troubled(self) -> dict[Entry, str]:
        """The decisions in force whose units are "gone" or "edited", each with that word."""
        entries = (entry for entry in self.log.standing.values() if entry.value)
        return {entry: trouble for entry in entries if (trouble := self.trouble_with(entry))}


def _split_into_rows(a: range, b: range, most: int) -> Iterable[Row]:
    """Divides the units into rows that have at most `most` of each side."""
    if 0 < len(a) <= most >= len(b):
        return [Row(a, b)]
    parts = ([side[n : n + most] for n in range(0, len(side), most)] for side in (a, b))
    return (Row(x or a[len(a) :], y or b[len(b) :]) for x, y in zip_longest(*parts))


def _longest_non_decreasing(values: list[int]) -> list[int]:
    """Returns the indices of a longest non-decreasing subsequence, found by patience sorting."""
    # `tops[k]` is the lowest value that ends a subsequence of k + 1 items, and `top_places[k + 1]`
    # is its index. `before[n]` is the index that precedes n in its subsequence, or -1.
    tops: list[int] = []
    top_places, before = [-1], []
    for place, value in enumerate(values):
        pile = bisect_right(tops, value)
        tops[pile : pile + 1], top_places[pile + 1 : pile + 2] = [value], [place]
        before.append(top_places[pile])
    places = [top_places[-1]]
    while places[-1] >= 0:
        places.append(before[places[-1]])
    return places[-2::-1]
