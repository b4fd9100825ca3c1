"""The first stage of every job: slices of the inputs are read, and stored as segments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, overload

import msgspec
import numpy as np

from retold.model.arrays import Int64s, Integers, Records, bounds_of, rows_in_ranges
from retold.model.document import Document
from retold.model.errors import InputError
from retold.readers.collection import Documents
from retold.readers.document import Decoded, Notice, Reading, Skipped
from retold.readers.intake import Intake, repeated_id
from retold.readers.sidecar import Unlisted
from retold.readers.slices import LineCount, Slicer, Span, count_lines
from retold.runtime.job import Job
from retold.runtime.parts import Contents, Part
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace
from retold.text.hashing import hash_words

_SLICES, _LEAST_SLICE = 64, 2_000_000
_LARGEST_SEGMENT = 400_000_000
_CHARACTERS_A_DOCUMENT = 100
# Without spaces every character is a token, and a string takes up to four bytes for each.
_WEIGHT_BEYOND_ASCII = 3
_REMARKS = {kind.__name__: kind for kind in (Skipped, Decoded, Notice, Unlisted)}


class Storing(NamedTuple):
    """How a job stores a segment of documents."""

    store: Callable[[Workspace, str, list[Document], Workers], Contents]
    bytes_a_character: int
    lean: bool


class Ids(Sequence[str]):
    """Strings in one buffer, at a fraction of what a list of them takes."""

    def __init__(self, data: Records, bounds: Int64s) -> None:
        self._data, self._bounds = data.data, bounds.data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        return str(self._data[self._bounds[index] : self._bounds[index + 1]], "utf-8")


@dataclass(frozen=True)
class Shelf:
    """Documents are numbered as they were read. Segment s has `bounds[s]` to `bounds[s + 1]`."""

    work: Workspace
    segments: list[str]
    bounds: Int64s
    sets: list[range]

    def segments_of(self, documents: range | None) -> list[str]:
        """Those that make up `documents`, or all."""
        named = zip(self.segments, self.bounds.tolist(), strict=False)
        return [segment for segment, first in named if documents is None or first in documents]

    def column(self, name: str, documents: range | None = None) -> Records:
        own = self.segments_of(documents) or self.segments[:1]
        return np.concatenate([self.work[segment][name] for segment in own])

    def ids(self) -> Ids:
        return Ids(self.column("ids"), bounds_of(self.column("id lengths")))

    def by_segment(self, documents: Integers) -> Iterator[tuple[int, slice]]:
        """The segments of some ascending document numbers, each with its share of them."""
        edges = documents.searchsorted(self.bounds).tolist()
        return ((n, slice(*own)) for n, own in enumerate(pairwise(edges)) if own[0] < own[1])

    def any(self, flag: str) -> bool:
        return any(self.work[segment].value(flag, bool) for segment in self.segments)

    # In these, `parts` has one for each segment, and `bounds` names a column of theirs that tells
    # which rows each of the segment's documents has.

    def located(
        self, parts: Sequence[str], bounds: str, ascending: Int64s
    ) -> Iterator[tuple[Part, Int64s, Int64s]]:
        """The parts that hold some documents, with the starts and stops of those."""
        for segment, share in self.by_segment(ascending):
            part, own = self.work[parts[segment]], ascending[share] - self.bounds[segment]
            starts, stops = part.take(bounds, np.concatenate([own, own + 1])).reshape(2, -1)
            yield part, starts, stops

    def ragged(
        self, parts: Sequence[str], bounds: str, columns: Sequence[str], documents: Int64s
    ) -> tuple[Int64s, list[Records]]:
        """How many rows each of some distinct documents has, and those rows, end to end."""
        ascending = np.sort(documents)
        located = list(self.located(parts, bounds, ascending))
        order = ascending.searchsorted(documents)
        counts = np.concatenate([stops - starts for _, starts, stops in located])
        wanted = bounds_of(counts)[order], counts[order]
        return counts[order], [
            rows_in_ranges(np.concatenate([p.ranges(name, *own) for p, *own in located]), *wanted)
            for name in columns
        ]

    def rows(self, parts: Sequence[str], name: str, documents: Int64s) -> Records:
        """Of a column that has one for each document."""
        ascending = np.sort(documents)
        rows = [
            self.work[parts[segment]].take(name, ascending[share] - self.bounds[segment])
            for segment, share in self.by_segment(ascending)
        ]
        return np.concatenate(rows)[ascending.searchsorted(documents)]


def shelve(job: Job, sets: Sequence[Documents | None], storing: Storing, intake: Intake) -> Shelf:
    """There is at least one segment, though it may be empty."""
    segments: list[tuple[str, int]] = []
    ranges, remarks = [], []
    for number, documents in enumerate(sets):
        first = sum(count for _, count in segments)
        parts = [job.work[name] for name in _read(job, number, documents, storing)]
        segments += chain.from_iterable(p.value("segments", list[tuple[str, int]]) for p in parts)
        ranges.append(range(first, sum(count for _, count in segments)))
        remarks.append([r for part in parts for r in part.value("remarks", list[tuple[str, Any]])])
    segments = [segment for segment in segments if segment[1]] or segments[:1]
    bounds = bounds_of([count for _, count in segments])
    shelf = Shelf(job.work, [name for name, _ in segments], bounds, ranges)
    for own, noted in zip(ranges, remarks, strict=True):
        intake.note_all(_merged([_REMARKS[kind](*values) for kind, values in noted]), len(own))
        _check_ids(shelf, own)
    return shelf


def _read(job: Job, number: int, documents: Documents | None, storing: Storing) -> Iterable[str]:
    if documents is None:
        return []
    size = min(job.room // storing.bytes_a_character, _LARGEST_SEGMENT)
    slices, identity = [documents], documents.identity()
    if files := documents.portable_files():
        slicer = Slicer(files, min(size, max(documents.estimated_size() // _SLICES, _LEAST_SLICE)))
        counts = job.run("Counting lines", f"lines-{number}", _count_lines, slicer.spans)
        lines = [job.work[name].value("count", LineCount) for name in counts]
        slices = [documents.with_files(own) for own in slicer.slices(lines)]
    is_remote = job.is_on_cluster and bool(files)
    workers = Workers(1 if is_remote else max(job.workers.threads // len(slices), 1))
    tasks = [(f"segment-{number}-{n}", own) for n, own in enumerate(slices)]
    read = partial(_read_slice, storing, size, workers)
    names = list(job.stream("Reading", f"slice-{number}", read, tasks, here=not files))
    if identity != documents.identity():
        raise InputError("An input changed while it was being read. Run the job again.")
    return names


def _count_lines(_: Workspace, span: Span) -> Contents:
    return {"count": count_lines(span)}


def _read_slice(
    storing: Storing, size: int, workers: Workers, work: Workspace, task: tuple[str, Documents]
) -> Contents:
    segments: list[tuple[str, int]] = []
    remarks: list[tuple[str, Any]] = []
    batch: list[Document] = []

    def store() -> None:
        name = f"{task[0]}-{len(segments)}"
        segments.append((name, len(batch)))
        if name not in work:
            work.write(name, {**storing.store(work, name, batch, workers), **_names(batch)})
        batch.clear()

    weight = 0
    for reading in task[1].readings(storing.lean):
        if not isinstance(reading, Document):
            kind = Skipped if isinstance(reading, Skipped) else type(reading)
            remarks.append((kind.__name__, msgspec.structs.astuple(reading)))
            continue
        if weight > size:
            store()
            weight = 0
        batch.append(reading)
        factor = 1 if reading.text.isascii() else _WEIGHT_BEYOND_ASCII
        weight += factor * len(reading.text) + _CHARACTERS_A_DOCUMENT
    store()
    return {"segments": segments, "remarks": remarks}


def _names(documents: list[Document]) -> Contents:
    ids = [document.id for document in documents]
    encoded = list(map(str.encode, ids))
    return {
        "ids": np.frombuffer(b"".join(encoded), np.uint8),
        "id lengths": np.array(list(map(len, encoded)), np.int32),
        "id hashes": hash_words(ids),
        "places": [document.place for document in documents],
        "characters": np.array([len(document.text) for document in documents], np.int32),
    }


def _merged(remarks: list[Reading]) -> list[Reading]:
    """What one reader of all the slices would have noted."""
    merged: dict[object, Reading] = {}
    for number, remark in enumerate(remarks):
        key: object = number
        if isinstance(remark, Decoded | Unlisted):
            key = remark.place, isinstance(remark, Decoded) and remark.encoding
        if isinstance(remark, Unlisted) and isinstance(first := merged.pop(key, None), Unlisted):
            remark = Unlisted.of(first.place, first.example, first.count + remark.count)
        merged.setdefault(key, remark)
    return list(merged.values())


def _check_ids(shelf: Shelf, documents: range) -> None:
    hashes = shelf.column("id hashes", documents)[: len(documents)]
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return
    ids, seen = shelf.ids(), dict[str, int]()
    for number in (np.flatnonzero(np.isin(hashes, repeated)) + documents.start).tolist():
        if (first := seen.setdefault(ids[number], number)) != number:
            raise repeated_id(ids[number], _place(shelf, first), _place(shelf, number))


def _place(shelf: Shelf, document: int) -> str:
    segment = shelf.bounds.searchsorted(document, "right") - 1
    places = shelf.work[shelf.segments[segment]].value("places", list[str])
    return places[int(document - shelf.bounds[segment])]
