"""Works out how a column of dates is written, from those of its dates that are unambiguous.

For example, 20/3/1817 can only have the day first. That is evidence that 3/4/1817, in the same
column, is in April. It is also evidence that 3/4/19 is in 1819.

A document's own table decides, and failing that the rest of its set or index. If a column has both
day-first and month-first dates, the more frequent form wins.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from retold.readers.dates import (
    CONVENTION,
    DAY,
    Meanings,
    has_short_year,
    meanings_in,
    without_century,
)

Evidence: TypeAlias = Counter[str]
"""For each convention, such as "day first", the number of dates that can be read only by it.

It also counts the dates with a full year, by decade.
"""
Record = tuple[str, Mapping[str, Any]]
"""A document's place and metadata."""

_DECADE = "decade "
_DECADE_SECONDS = 3652.425 * DAY
_ROW_NUMBER = re.compile(r"(:\d+|\[\d+\])$")


def evidence_in(
    records: Iterable[Record], wanted: Container[int] = ()
) -> tuple[Evidence, dict[int, Evidence]]:
    """Count the evidence in `records`.

    Return the evidence of all records together; and, for each position in `wanted`, the evidence of
    the table that the record at that position comes from.
    """
    overall, by_position = Counter[str](), {}
    tables = defaultdict[str, Evidence](Counter)
    for position, (place, metadata) in enumerate(records):
        for fact in _shown_by(meanings_in(metadata)):
            overall[fact] += 1
            tables[_ROW_NUMBER.sub("", place)][fact] += 1
        if position in wanted:
            by_position[position] = tables[_ROW_NUMBER.sub("", place)]
    return overall, by_position


def _shown_by(meanings: Meanings) -> Iterator[str]:
    """Yield the convention and the decade that all of a date's meanings share, if they do."""
    conventions = set(map(without_century, meanings))
    if len(conventions) == 1:
        yield from filter(None, conventions)
    decades = {int(start // _DECADE_SECONDS) for start in meanings.values()}
    if len(decades) == 1:
        yield f"{_DECADE}{decades.pop()}"


def settles_century(meanings: Meanings) -> bool:
    """Return whether a date is evidence for the century of others."""
    return any(fact.startswith(_DECADE) for fact in _shown_by(meanings))


def decades_in(evidence: Evidence) -> dict[int, int]:
    """Return the number of dates with a full year in each decade, counting from 1970."""
    return {int(k.removeprefix(_DECADE)): n for k, n in evidence.items() if k.startswith(_DECADE)}


def possible(meanings: Meanings, nearest_first: Sequence[Evidence]) -> list[str]:
    """Return the conventions that a date may follow, the likeliest first.

    The first entry of `nearest_first` that supports any of the date's conventions decides, so a
    date's own table should come before the whole job. Without evidence, all remain possible.
    Each comes with only one century: the one nearest to the full years, or else the latest.
    """
    conventions = list(dict.fromkeys(map(without_century, meanings)))
    for evidence in nearest_first:
        if supported := [convention for convention in conventions if evidence[convention]]:
            conventions = sorted(supported, key=evidence.__getitem__, reverse=True)
            break
    if not has_short_year(meanings):
        return conventions
    decades = next(filter(None, map(decades_in, nearest_first)), {})

    def nearness(convention: str) -> float:
        guess = meanings[convention] // _DECADE_SECONDS
        return sum(count / (1 + abs(decade - guess)) ** 2 for decade, count in decades.items())

    return [
        max((key for key in meanings if without_century(key) == convention), key=nearness)
        for convention in conventions
    ]


def is_ambiguous(meanings: Meanings) -> bool:
    return len(set(meanings.values())) > 1


def note_conventions(rows: Collection[dict[str, Any]]) -> None:
    """Add the `CONVENTION` field to each row with an ambiguous date, if the others settle it."""
    ambiguous = [(row, found) for row in rows if is_ambiguous(found := meanings_in(row))]
    evidence = evidence_in(("", row) for row in rows)[0] if ambiguous else Evidence()
    for row, meanings in ambiguous:
        if len(conventions := possible(meanings, [evidence])) == 1 and conventions[0]:
            row[CONVENTION] = conventions[0]
