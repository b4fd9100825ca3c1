"""Puts documents in order of time, and says where their dates leave that order in doubt."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.passages.corpus import Corpus
from retold.readers.date_columns import Evidence, evidence_in, is_ambiguous, possible
from retold.readers.dates import DAY_FIRST, MONTH_FIRST, latest_start, meanings_in, written_date
from retold.readers.fields import written_field


class Doubts(NamedTuple):
    """Dates that the user should be warned about. Each entry is a document's id and its date."""

    unsettled: Sequence[tuple[str, str]] = ()
    """Two documents that would change places if days and months were read the other way round."""
    unreadable: Sequence[tuple[str, str]] = ()
    """Documents that count as undated, though their date has digits."""
    vague: Sequence[tuple[str, str]] = ()
    """Documents of which only the year was read, where the rest could change a pair's order."""


class Times(NamedTuple):
    """The dates of some documents, in Unix time. An undated document has infinity."""

    starts: Floats
    ends: Floats
    """Later than the start if only the year of a longer date could be read."""
    swapped: Floats
    """The start if days and months are the other way round, where nothing settles that."""
    unreadable: list[int]
    """The indexes of the documents that count as undated, though their date has digits."""


def dated_by(metadata: Mapping[str, Any], field: str) -> Mapping[str, Any]:
    """Metadata in which the key "date" has the value of `field`."""
    return metadata if field == "date" else {"date": written_field(metadata, field)}


def times_of(corpus: Corpus, documents: Int64s, field: str = "date") -> Times:
    """Parses the dates of some ascending documents.

    A date that can be read in several ways, such as 3/4/1850, is settled by the corpus's other
    dates if they allow it.
    """
    starts, ends = np.full((2, len(documents)), np.inf)
    ambiguous, unreadable = {}, []
    for place, document in enumerate(corpus.segments.documents(documents)):
        metadata = dated_by(document.metadata, field)
        if is_ambiguous(meanings := meanings_in(metadata)):
            ambiguous[documents.item(place)] = meanings
        elif meanings:
            starts[place] = start = next(iter(meanings.values()))
            ends[place] = latest_start(written_date(metadata), start)
        elif re.search(r"[^\D0]", written_date(metadata)):
            unreadable.append(place)
    swapped = starts.copy()
    for number, evidence in _evidence_for(corpus, list(ambiguous), field):
        place, meanings = int(documents.searchsorted(number)), ambiguous[number]
        conventions = possible(meanings, evidence)
        starts[place] = swapped[place] = start = meanings[conventions[0]]
        metadata = dated_by(corpus.document(number).metadata, field)
        ends[place] = latest_start(written_date(metadata), start)
        if len(conventions) == 2 and conventions[0].startswith((DAY_FIRST, MONTH_FIRST)):
            swapped[place] = meanings[conventions[1]]
    return Times(starts, ends, swapped, unreadable)


def chronological_order(
    corpus: Corpus, documents: Int64s, pairs: Callable[[], Iterable[Records]]
) -> tuple[Int64s, Doubts]:
    """Sorts the documents, and reports the dates that leave the order in doubt.

    Inputs come first; then the order is by date, with the undated last; then by id, with "2" before
    "10". `pairs` gives rows whose `a` and `b` are among the ascending `documents`.
    """
    starts, ends, swapped, unreadable = times_of(corpus, documents)
    by_name, named = rank_by_name(corpus, documents), partial(_named, corpus, documents, "date")

    def sides() -> Iterator[Int64s]:
        return (documents.searchsorted([rows["a"], rows["b"]]) for rows in pairs())

    roles = corpus.is_reference[documents], documents >= corpus.inputs.stop
    order, other = (np.lexsort((by_name, times, *roles)) for times in (starts, swapped))
    vague = np.zeros(len(documents), np.bool_)
    for a, b in sides() if (ends > starts).any() else ():
        for x, y in ((a, b), (b, a)):
            vague[x[(starts[x] <= starts[y]) & (starts[y] < ends[x])]] = True
    return documents[order], Doubts(
        named(_swapping_pair(order, np.argsort(other), sides()) if (order != other).any() else ()),
        *(named(sorted(x, key=by_name.item)) for x in (unreadable, np.flatnonzero(vague).tolist())),
    )


def rank_by_name(corpus: Corpus, documents: Int64s) -> Int64s:
    """Each document's rank in the natural order of ids, in which "2" comes before "10"."""
    names = [
        f"{_natural(name)}\0{name}" for name in map(corpus.ids.__getitem__, documents.tolist())
    ]
    return np.argsort(sorted(range(len(names)), key=names.__getitem__))


def doubts_about(
    corpus: Corpus, documents: Int64s, times: Times, pairs: Int64s, field: str
) -> Doubts:
    """The doubts that affect `pairs`: two rows of indexes into `documents`, the earlier first."""
    (a, b), named = pairs, partial(_named, corpus, documents, field)
    swapping = pairs[:, times.swapped[a] > times.swapped[b]]
    return Doubts(named(swapping[:, :1].ravel().tolist()), named(times.unreadable))


def _named(
    corpus: Corpus, documents: Int64s, field: str, places: Iterable[int]
) -> list[tuple[str, str]]:
    """The id and the written date of each document at these indexes."""
    chosen = (corpus.document(documents.item(place)) for place in places)
    return [(each.id, written_date(dated_by(each.metadata, field))) for each in chosen]


def _swapping_pair(order: Int64s, other_rank: Int64s, pairs: Iterable[Int64s]) -> list[int]:
    """Two documents whose order differs under `other_rank`, as an example for the user.

    The best example is a matched pair, whose sides would swap. Otherwise it is two neighbours in
    the order, for which only the order of rows would change.
    """
    rank, firsts = np.argsort(order), []
    for a, b in pairs:
        flipped = (rank[a] < rank[b]) != (other_rank[a] < other_rank[b])
        firsts += np.unique(np.sort(np.column_stack([rank[a], rank[b]])[flipped]), axis=0)[
            :1
        ].tolist()
    neighbour = int(np.argmax(np.diff(other_rank[order]) < 0))
    return list(order[min(firsts, default=[neighbour, neighbour + 1])])


def _evidence_for(
    corpus: Corpus, numbers: list[int], field: str
) -> Iterator[tuple[int, list[Evidence]]]:
    """Yields each of these documents with the evidence for how its date is to be read.

    That comes from all dates in the document's table, and then from all in its set, whether those
    documents were matched or not.
    """
    for among in (corpus.inputs, corpus.references or range(0)):
        wanted = {number - among.start for number in numbers if number in among}
        if wanted and corpus.index and among is corpus.references:
            whole = sum((each.segment.date_evidence for each in corpus.index), Evidence())
            yield from ((among[position], [whole]) for position in wanted)
        elif wanted:
            records = (
                (at, dated_by(metadata, field)) for at, metadata in corpus.segments.records(among)
            )
            whole, tables = evidence_in(records, wanted)
            yield from ((among[position], [table, whole]) for position, table in tables.items())


def _natural(identifier: str) -> str:
    """A sort key in which numbers compare by value, since they are padded with zeros."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), identifier)
