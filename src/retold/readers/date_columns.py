"""Settles how a column of dates is written, from those of its dates that have only one meaning."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from retold.readers.dates import CONVENTION, Meanings, meanings_in

Evidence: TypeAlias = Counter[str]
"""By convention, how many dates can be read only by it."""
Record = tuple[str, Mapping[str, Any]]
"""A document's place and metadata."""

_ROW_NUMBER = re.compile(r"(:\d+|\[\d+\])$")


def evidence_in(
    records: Iterable[Record], wanted: Container[int] = ()
) -> tuple[Evidence, dict[int, Evidence]]:
    """That of them all; and for those `wanted`, by position, that of their own table."""
    whole, by_position = Counter[str](), {}
    tables = defaultdict[str, Evidence](Counter)
    for position, (place, metadata) in enumerate(records):
        conventions = list(meanings_in(metadata))
        if len(conventions) == 1 and conventions[0]:
            whole[conventions[0]] += 1
            tables[_ROW_NUMBER.sub("", place)][conventions[0]] += 1
        if position in wanted:
            by_position[position] = tables[_ROW_NUMBER.sub("", place)]
    return whole, by_position


def possible(meanings: Meanings, nearest_first: Sequence[Evidence]) -> list[str]:
    """The conventions that the nearest evidence leaves for a date, the likeliest first."""
    for evidence in nearest_first:
        if shown := [convention for convention in meanings if evidence[convention]]:
            return sorted(shown, key=evidence.__getitem__, reverse=True)
    return list(meanings)


def is_ambiguous(meanings: Meanings) -> bool:
    return len(set(meanings.values())) > 1


def note_conventions(rows: Collection[dict[str, Any]]) -> None:
    """Writes into each row with an ambiguous date what the others settle."""
    ambiguous = [(row, found) for row in rows if is_ambiguous(found := meanings_in(row))]
    evidence = evidence_in(("", row) for row in rows)[0] if ambiguous else Evidence()
    for row, meanings in ambiguous:
        if len(conventions := possible(meanings, [evidence])) == 1:
            row[CONVENTION] = conventions[0]
