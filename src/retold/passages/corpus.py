"""The documents of one job: the inputs, any references, and the templates, in that order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt64s
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.passages import rarity
from retold.readers.collection import Documents
from retold.readers.dates import any_dated
from retold.readers.fields import find_column
from retold.readers.intake import Intake
from retold.readers.overlap import as_inputs
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.reading import Ids, SegmentBuilder, read_segments
from retold.store.segment import IndexedSegment
from retold.store.segment_list import Member, SegmentList
from retold.store.work_segment import WorkSegment, segment_columns
from retold.text.batches import batches, concatenate
from retold.text.hashing import hash_words
from retold.text.rules import WordRules
from retold.text.settings import Unit
from retold.text.tokeniser import Tokens, tokenise

BYTES_PER_CHARACTER = {"word": 6, "char": 20}
"""A low estimate of the size of a job's parts, for each character of input."""
_BYTES_TO_BUILD = {"word": 20, "char": 40}
_BATCH_CHARACTERS = 5_000_000


class Indexed(NamedTuple):
    """A segment of an index that serves as the reference set."""

    segment: IndexedSegment
    left_out: Sequence[int]
    """The numbers of its documents that must not be matched."""


@dataclass(frozen=True)
class Corpus:
    """All documents of a job, numbered from 0. The three ranges say which have each role."""

    segments: SegmentList
    ids: Sequence[str]
    inputs: range
    references: range | None
    templates: range
    parts: list[str]
    """The parts of the segments that the job has read itself, and not taken from an index."""
    series: UInt64s
    """A key for each document. Documents with equal keys are never compared with each other."""
    has_locators: bool
    has_dates: bool
    shared_ids: frozenset[str] = frozenset()
    """The ids of the inputs that are also references."""
    index: Sequence[Indexed] | None = None
    """The index, if the references are in one. `references` then has only the documents with
    hits."""

    def document(self, number: int) -> Document:
        return self.segments.document(number)

    @cached_property
    def lengths(self) -> Int64s:
        """Each document's length in tokens."""
        return self.segments.lengths("word")

    @cached_property
    def as_input(self) -> Int64s:
        """Each document's number, except that a reference which is also an input has the
        input's."""
        if not self.shared_ids:
            return np.arange(len(self.ids))
        return as_inputs(self.ids, self.inputs, self.references or (), self.shared_ids)

    @cached_property
    def is_reference(self) -> Flags:
        """For each document, whether it is a reference. One in both sets is flagged as the
        input."""
        flags, references = np.zeros(len(self.ids), np.bool_), self.references or range(0)
        flags[self.as_input[references.start : references.stop]] = True
        return flags

    @cached_property
    def canonical_rank(self) -> Int64s:
        """Each document's rank by content, and then by id. The order of the inputs has no
        effect."""
        keys = np.concatenate([m.select(m.segment.content_keys) for m in self.segments.members])
        order = np.argsort(keys, kind="stable")
        is_tie = np.diff(keys[order]) == 0
        tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
        order[tied] = sorted(order[tied].tolist(), key=lambda n: (keys.item(n), self.ids[n]))
        return np.argsort(order)

    def with_references(self, members: list[Member], series_field: str | None) -> "Corpus":
        """A copy with `members` inserted as the references. This corpus must have none yet."""
        first, count = self.inputs.stop, sum(len(member.numbers) for member in members)
        series = np.arange(count, dtype=np.uint64)
        if series_field:
            documents = SegmentList(members).documents(np.arange(count))
            series = _series_of(documents, series_field)
        before, held = int(self.segments.bounds.searchsorted(first)) or 1, self.segments.members
        segments = SegmentList([*held[:before], *members, *held[before:]])
        return replace(
            self,
            segments=segments,
            ids=Ids(len(self.ids) + count, lambda number: segments.document(number).id),
            references=range(first, first + count),
            templates=range(first + count, first + count + len(self.templates)),
            series=np.concatenate([self.series[:first], series, self.series[first:]]),
        )


def read_corpus(
    job: Job,
    sets: Sequence[Documents | None],
    rules: WordRules,
    unit: Unit,
    series_field: str | None,
    intake: Intake,
) -> Corpus:
    """Reads and tokenises `sets`: the inputs, the references or None, and the templates."""
    from retold.passages.warm_up import start_warm_up  # its stages import this module

    if job.workers.threads > 1:
        start_warm_up()
    build = partial(_segment, rules, unit, series_field)
    read = read_segments(job, sets, SegmentBuilder(build, _BYTES_TO_BUILD[unit], True), intake)
    segments = [WorkSegment(job.work, name) for name in read.names]
    counts = np.diff(read.bounds).tolist()
    inputs, references, templates = read.sets
    return Corpus(
        SegmentList(list(map(Member, segments, map(range, counts)))),
        read.ids(),
        inputs,
        None if sets[1] is None else references,
        templates,
        read.names,
        read.column("series"),
        bool(read.column("has locators").any()),
        bool(read.column("has dates").any()),
    )


def corpus_of_two(job: Job, documents: list[Document], tokens: Tokens) -> Corpus:
    """A corpus of one input and one reference that another method has tokenised and will match."""
    name = job.put("segment", segment_columns(documents, tokens, "word"))
    segments = SegmentList([Member(WorkSegment(job.work, name), range(2))])
    series, has_locators = np.arange(2, dtype=np.uint64), any(d.has_locators for d in documents)
    ids = [document.id for document in documents]
    sets = range(1), range(1, 2), range(2, 2)
    return Corpus(segments, ids, *sets, [name], series, has_locators, any_dated(documents))


def expect_field(corpus: Corpus, option: str, field: str) -> None:
    """Raises if no document has the metadata `field`, which `option` names."""
    documents = map(corpus.document, range(len(corpus.ids)))
    if corpus.ids and all(find_column(d.metadata, field) is None for d in documents):
        found = ", ".join(map(repr, corpus.document(0).metadata)) or "none"
        raise InputError(
            Option(option), f": no document has a field {field!r} (the first has: {found})."
        )


def _segment(
    rules: WordRules,
    unit: Unit,
    series_field: str | None,
    work: Workspace,
    name: str,
    documents: list[Document],
) -> Contents:
    """Tokenises a batch of documents, and returns the contents of its segment."""
    texts = batches((document.text for document in documents), _BATCH_CHARACTERS)
    tokens = concatenate([tokenise(batch, rules, rejoin_hyphens=True) for batch in texts])
    columns = segment_columns(documents, tokens, unit)
    return {
        **columns,
        **rarity.vocabulary_columns(columns, unit, tokens.vocabulary.keys),
        "series": _series_of(documents, series_field),
    }


def _series_of(documents: Iterable[Document], series_field: str | None) -> UInt64s:
    """Each document's series key: a hash of its `series_field`, or else of its place and id."""

    def key(document: Document) -> str:
        column = find_column(document.metadata, series_field) if series_field else None
        value = None if column is None else document.metadata[column]
        if value is None or value == "":
            # A file that is among both the inputs and the references is not its own source.
            return f"{len(document.place)} {document.place}{document.id}"
        return f"= {value}"

    return hash_words(list(map(key, documents)))
