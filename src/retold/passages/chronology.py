"""Puts documents in order of time, and says where their dates leave that order in doubt."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Integers
from retold.passages.corpus import Corpus
from retold.readers.date_columns import Evidence, evidence_in, is_ambiguous, possible
from retold.readers.dates import DAY_FIRST, MONTH_FIRST, end_of_doubt, meanings_in, written_date


class Doubts(NamedTuple):
    unsettled: Sequence[tuple[str, str]] = ()
    """The ids and dates of two documents that would swap if days and months did."""
    unreadable: Sequence[tuple[str, str]] = ()
    """The ids and dates of those that count as undated, though their date has digits."""
    vague: Sequence[tuple[str, str]] = ()
    """Those of which only the year was read, where the rest could change a pair's order."""


def chronological_ranks(corpus: Corpus, a: Integers, b: Integers) -> tuple[Int64s, Doubts]:
    """By document, for those in these pairs.

    Inputs come first; then by date, the undated last; then by id, with "2" before "10".
    """
    involved = np.flatnonzero(np.bincount(np.concatenate([a, b]))).tolist()
    ids, written, meanings = {}, {}, {}
    for number in involved:
        document = corpus.documents[number]
        ids[number], written[number] = document.id, written_date(document.metadata)
        meanings[number] = meanings_in(document.metadata)
    times = {number: next(iter(own.values())) for number, own in meanings.items() if own}
    swapped = {}
    ambiguous = [number for number, own in meanings.items() if is_ambiguous(own)]
    for number, evidence in _evidence_for(corpus, ambiguous):
        conventions = possible(meanings[number], evidence)
        times[number] = meanings[number][conventions[0]]
        if set(conventions) == {DAY_FIRST, MONTH_FIRST}:
            swapped[number] = meanings[number][conventions[1]]
    by_id = sorted(involved, key=lambda n: (_natural(ids[n]), ids[n]))

    def role(number: int) -> tuple[bool, bool]:
        return number not in corpus.inputs, bool(corpus.is_reference[number])

    def ranks_by(times: dict[int, float]) -> Int64s:
        order = sorted(by_id, key=lambda n: (*role(n), times.get(n, np.inf)))
        rank = np.zeros(len(corpus.documents), np.int64)
        rank[order] = np.arange(len(order))
        return rank

    rank, unsettled = ranks_by(times), []
    if swapped:
        other = ranks_by(times | swapped)
        # The best example is a pair whose sides would swap. Otherwise only rows would.
        flipped = np.flatnonzero((rank[a] < rank[b]) != (other[a] < other[b]))
        sides = np.sort(np.column_stack([rank[a[flipped]], rank[b[flipped]]]))
        order = sorted(involved, key=rank.__getitem__)
        first = [(order[x], order[y]) for x, y in np.unique(sides, axis=0)[:1].tolist()]
        neighbours = ((x, y) for x, y in pairwise(order) if other[x] > other[y])
        unsettled = [(ids[n], written[n]) for n in next(chain(first, neighbours), ())]
    unreadable = [n for n in by_id if n not in times and re.search(r"[^\D0]", written[n])]
    starts, ends = np.full((2, len(rank)), np.nan)
    for number, start in times.items():
        starts[number], ends[number] = start, end_of_doubt(written[number], start)
    in_doubt = np.zeros(len(rank), np.bool_)
    for x, y in ((a, b), (b, a)):
        in_doubt[x[(starts[x] <= starts[y]) & (starts[y] < ends[x])]] = True
    vague = [n for n in by_id if in_doubt[n]]
    return rank, Doubts(
        unsettled, *([(ids[n], written[n]) for n in x] for x in (unreadable, vague))
    )


def _evidence_for(corpus: Corpus, numbers: list[int]) -> Iterator[tuple[int, list[Evidence]]]:
    """From all dates of a document's table, and then of its set, matched or not."""
    for among in (corpus.inputs, corpus.references or range(0)):
        wanted = {number - among.start for number in numbers if number in among}
        if wanted and corpus.indexed_dates and among is corpus.references:
            whole = corpus.indexed_dates()
            yield from ((among[position], [whole]) for position in wanted)
        elif wanted:
            whole, tables = evidence_in(corpus.records(among), wanted)
            yield from ((among[position], [own, whole]) for position, own in tables.items())


def _natural(identifier: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), identifier)
