"""Works out how a column of dates is written, from those of its dates that are unambiguous.

For example, 20/3/1817 can only have the day first. That is evidence that 3/4/1817, in the same
column, is in April.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from retold.readers.dates import CONVENTION, Meanings, meanings_in

Evidence: TypeAlias = Counter[str]
"""For each convention, such as "day first", the number of dates that can be read only by it."""
Record = tuple[str, Mapping[str, Any]]
"""A document's place and metadata."""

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
        conventions = list(meanings_in(metadata))
        if len(conventions) == 1 and conventions[0]:
            overall[conventions[0]] += 1
            tables[_ROW_NUMBER.sub("", place)][conventions[0]] += 1
        if position in wanted:
            by_position[position] = tables[_ROW_NUMBER.sub("", place)]
    return overall, by_position


def possible(meanings: Meanings, nearest_first: Sequence[Evidence]) -> list[str]:
    """Return the conventions that a date may follow, the likeliest first.

    The first entry of `nearest_first` that supports any of the date's conventions decides, so a
    date's own table should come before the whole job. Without evidence, all remain possible.
    """
    for evidence in nearest_first:
        if supported := [convention for convention in meanings if evidence[convention]]:
            return sorted(supported, key=evidence.__getitem__, reverse=True)
    return list(meanings)


def is_ambiguous(meanings: Meanings) -> bool:
    return len(set(meanings.values())) > 1


def note_conventions(rows: Collection[dict[str, Any]]) -> None:
    """Add the `CONVENTION` field to each row with an ambiguous date, if the others settle it."""
    ambiguous = [(row, found) for row in rows if is_ambiguous(found := meanings_in(row))]
    evidence = evidence_in(("", row) for row in rows)[0] if ambiguous else Evidence()
    for row, meanings in ambiguous:
        if len(conventions := possible(meanings, [evidence])) == 1:
            row[CONVENTION] = conventions[0]
