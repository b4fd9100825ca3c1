"""The first stage of every job: the inputs are read, and stored as segments of documents."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, overload

import msgspec
import numpy as np

from retold.model.arrays import Int64s, Integers, Records, bounds_of
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import packed, unpacked
from retold.readers.collection import Documents
from retold.readers.document import Decoded, Notice, Reading, Skipped
from retold.readers.intake import Intake, repeated_id
from retold.readers.sidecar import Unlisted
from retold.readers.slices import LineCount, Slicer, Span, count_lines
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace
from retold.text.hashing import hash_words

_SLICES = 64
# Word rules run once for each distinct word of a segment, so smaller ones repeat too much work.
_SMALLEST_SEGMENT, _LARGEST_SEGMENT = 3_000_000, 400_000_000
# A document's overhead counts as this many characters towards a segment's size.
_CHARACTERS_PER_DOCUMENT = 100
# Text beyond ASCII counts this many times towards a segment's size. In a script without spaces
# every character is a token, and a string takes up to four bytes for each.
_WEIGHT_BEYOND_ASCII = 3
_REMARKS: dict[str, Callable[..., Reading]] = {
    kind.__name__: kind for kind in (Skipped, Decoded, Notice, Unlisted)
}
"""The kinds of note that readers give besides documents, by the name that a part stores."""


class SegmentBuilder(NamedTuple):
    """Says what one kind of job stores in a segment of its documents."""

    build: Callable[[Workspace, str, list[Document]], Contents]
    """Makes a segment's contents. It gets the segment's name, to name any further parts by."""
    bytes_per_character: int
    """The memory that building takes, for each character of text."""
    needs_metadata: bool
    max_characters: int = _LARGEST_SEGMENT


class Ids(Sequence[str]):
    """The ids of documents, which are looked up as they are asked for."""

    def __init__(self, count: int, id_of: Callable[[int], str]) -> None:
        self._numbers, self._id_of = range(count), id_of

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = self._numbers[index]
        return self._id_of(chosen) if isinstance(chosen, int) else list(map(self._id_of, chosen))


def _ids_in(encoded: Records, lengths: Integers) -> Ids:
    """The ids that lie end to end in `encoded`, as UTF-8 of these `lengths`."""
    data, bounds = encoded.data, bounds_of(lengths).data
    return Ids(len(lengths), lambda n: str(data[bounds[n] : bounds[n + 1]], "utf-8"))


@dataclass(frozen=True)
class Segments:
    """The segments that a job has read. Documents are numbered in the order of reading."""

    work: Workspace
    names: list[str]
    bounds: Int64s
    """Segment s has the documents from `bounds[s]` to `bounds[s + 1]`."""
    sets: list[range]
    """The documents of each set that was read, such as the inputs and the references."""

    def column(self, name: str) -> Records:
        """The array `name` of all segments, concatenated."""
        return np.concatenate([self.work[segment][name] for segment in self.names])

    def ids(self) -> Ids:
        """All documents' ids, loaded into one buffer, which is far smaller than a list of them."""
        return _ids_in(self.column("ids"), self.column("id lengths"))

    def stored_ids(self) -> Ids:
        """All documents' ids, loaded one segment at a time. They are quickest to read in order."""
        bounds: list[int] = self.bounds.tolist()

        @lru_cache(1)
        def of_segment(number: int) -> Ids:
            part = self.work[self.names[number]]
            return _ids_in(part["ids"], part["id lengths"])

        def id_of(document: int) -> str:
            number = bisect_right(bounds, document) - 1
            return of_segment(number)[document - bounds[number]]

        return Ids(bounds[-1], id_of)

    def by_segment(self, documents: Integers) -> Iterator[tuple[int, slice]]:
        """For ascending document numbers, yields each segment that has some, and their slice."""
        edges = documents.searchsorted(self.bounds).tolist()
        return ((n, slice(*edge)) for n, edge in enumerate(pairwise(edges)) if edge[0] < edge[1])


def read_segments(
    job: Job, sets: Sequence[Documents | None], builder: SegmentBuilder, intake: Intake
) -> Segments:
    """Reads each set of documents into segments, and refuses ids that repeat within a set.

    What the readers skipped or noted goes to `intake`. There is at least one segment, though it may
    be empty.
    """
    counted: list[tuple[str, int]] = []
    ranges, remarks = [], []
    for number, documents in enumerate(sets):
        first = sum(count for _, count in counted)
        parts = [job.work[name] for name in _read_set(job, number, documents, builder)]
        counted += chain.from_iterable(p.value("segments", list[tuple[str, int]]) for p in parts)
        ranges.append(range(first, sum(count for _, count in counted)))
        remarks.append([r for part in parts for r in part.value("remarks", list[tuple[str, Any]])])
    names, counts = zip(*[each for each in counted if each[1]] or counted[:1], strict=True)
    segments = Segments(job.work, list(names), bounds_of(counts), ranges)
    for documents_of_set, noted in zip(ranges, remarks, strict=True):
        readings = [_REMARKS[kind](*map(unpacked, values)) for kind, values in noted]
        intake.note_all(_merged_remarks(readings), len(documents_of_set))
        _check_ids(segments, documents_of_set)
    return segments


def _read_set(
    job: Job, number: int, documents: Documents | None, builder: SegmentBuilder
) -> list[str]:
    """Reads one set, and returns the names of the parts that list its segments.

    A large job cuts the inputs into slices, which can be read in parallel and resumed.
    """
    if documents is None:
        return []
    max_size = min(job.task_bytes // builder.bytes_per_character, _LARGEST_SEGMENT)
    usual_size = max(documents.estimated_size() // _SLICES, _SMALLEST_SEGMENT)
    slices, identity = [documents], job.is_large and documents.identity()
    if files := job.is_large and documents.portable_files():
        slicer = Slicer(files, min(max_size, usual_size))
        counts = job.run("Counting lines", f"lines-{number}", _count_lines, slicer.spans)
        lines = [job.work[name].value("count", LineCount) for name in counts]
        slices, usual_size = (
            [documents.with_files(each) for each in slicer.slices(lines)],
            2 * usual_size,
        )
    is_remote = job.is_on_cluster and bool(files)
    workers = Workers(1 if is_remote else max(job.workers.threads // len(slices), 1))
    tasks = [(f"segment-{number}-{n}", each) for n, each in enumerate(slices)]
    read = partial(_read_slice, builder, usual_size, min(max_size, builder.max_characters), workers)
    names = list(job.stream("Reading", f"slice-{number}", read, tasks, here=not files))
    if job.is_large and identity != documents.identity():
        raise InputError("An input changed while it was being read. Run the job again.")
    return names


def _count_lines(_: Workspace, span: Span) -> Contents:
    return {"count": count_lines(span)}


def _read_slice(
    builder: SegmentBuilder,
    usual_size: int,
    max_size: int,
    workers: Workers,
    work: Workspace,
    task: tuple[str, Documents],
) -> Contents:
    """Reads one slice into segments, building each while the next is being read.

    The result lists the segments' names and document counts, and the readers' remarks.
    """
    remarks: list[tuple[str, Any]] = []

    def documents() -> Iterator[Document]:
        for reading in task[1].readings(skip_metadata=not builder.needs_metadata):
            if isinstance(reading, Document):
                yield reading
            else:
                kind = Skipped if isinstance(reading, Skipped) else type(reading)
                remarks.append((kind.__name__, [*map(packed, msgspec.structs.astuple(reading))]))

    def store(numbered: tuple[int, list[Document]]) -> tuple[str, int]:
        name, batch = f"{task[0]}-{numbered[0]}", numbered[1]
        if name not in work:
            work.write(name, {**builder.build(work, name, batch), **_document_columns(batch)})
        return name, len(batch)

    batches = _batches(documents(), usual_size, max_size)
    # Look ahead, and use threads only for two batches or more: starting a thread would take a good
    # part of a short query's time.
    head = list(islice(batches, 2 if workers.threads > 1 else 0))
    # Popping lets each of those batches be freed once it is stored.
    numbered = enumerate(chain((head.pop(0) for _ in range(len(head))), batches))
    threads = workers if len(head) > 1 else Workers(1)
    return {"segments": list(threads.stream(store, numbered, "Reading", 1)), "remarks": remarks}


def _batches(
    documents: Iterable[Document], usual_size: int, max_size: int
) -> Iterator[list[Document]]:
    """Groups documents into batches, one for each segment. Yields at least one.

    Batches grow with what has been read so far, since a pipe does not tell its size.
    """
    batch: list[Document] = []
    weight = first = total = 0
    for document in documents:
        if weight > max_size or total - first > max(usual_size, first // _SLICES):
            yield batch
            batch, weight, first = [], 0, total
        batch.append(document)
        size = len(document.text) + _CHARACTERS_PER_DOCUMENT
        total += size
        weight += size if document.text.isascii() else _WEIGHT_BEYOND_ASCII * size
    yield batch


def _document_columns(documents: list[Document]) -> Contents:
    """The columns that every segment has: its documents' ids, places and lengths."""
    ids = [document.id for document in documents]
    encoded = list(map(str.encode, ids))
    return {
        "ids": np.frombuffer(b"".join(encoded), np.uint8),
        "id lengths": np.array(list(map(len, encoded)), np.int32),
        "id hashes": hash_words(ids),
        "places": [document.place for document in documents],
        "characters": np.array([len(document.text) for document in documents], np.int32),
    }


def _merged_remarks(remarks: Sequence[Reading]) -> list[Reading]:
    """Merges the remarks of all slices into what a single reader would have noted."""
    merged: dict[object, Reading] = {}
    for number, remark in enumerate(remarks):
        key: object = number
        if isinstance(remark, Decoded | Unlisted):
            key = remark.place, isinstance(remark, Decoded) and remark.encoding
        if isinstance(remark, Unlisted) and isinstance(first := merged.pop(key, None), Unlisted):
            remark = Unlisted.of(first.place, first.example, first.count + remark.count)
        merged.setdefault(key, remark)
    return list(merged.values())


def _check_ids(segments: Segments, documents: range) -> None:
    """Raises if two documents have the same id. Ids are compared only where their hashes repeat."""
    (ordered := segments.column("id hashes")[documents.start : documents.stop]).sort()
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return
    hashes = segments.column("id hashes")[documents.start : documents.stop]
    ids, seen = segments.ids(), dict[str, int]()
    for number in (np.flatnonzero(np.isin(hashes, repeated)) + documents.start).tolist():
        if (first := seen.setdefault(ids[number], number)) != number:
            raise repeated_id(ids[number], _place(segments, first), _place(segments, number))


def _place(segments: Segments, document: int) -> str:
    """Where a document was read, such as `letters.jsonl:12`."""
    segment = segments.bounds.searchsorted(document, "right") - 1
    places = segments.work[segments.names[segment]].value("places", list[str])
    return places[int(document - segments.bounds[segment])]
