"""Gives the aligner's last stages a corpus: the queries, and the tokens around what they match."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.index.seeding import Searched
from retold.model.arrays import Int64s, Records, UInt64s, bounds_of, concatenated_ranges
from retold.model.document import Document
from retold.model.spans import union
from retold.passages.corpus import Corpus, Excerpts
from retold.passages.field import STRETCH
from retold.passages.search import Found
from retold.text.hashing import intern
from retold.text.tokeniser import Tokens, Vocabulary


class _Sources(NamedTuple):
    """The stored documents that were matched, with their ranges of their segments' tokens."""

    documents: list[Document]
    segment: Int64s
    start: Int64s
    end: Int64s
    text_start: Int64s


def with_sources(
    queries: Corpus, stretches: Records, searched: list[Searched], found: Found, margin: int
) -> tuple[Corpus, Found, Records]:
    """Side b of `found` is in the index; in the result, it is in the corpus, as are the stretches.

    `margin` more tokens are read on each side of a passage.
    """
    numbers = np.unique(np.concatenate([found.pieces["b"], found.duplicates["b"]]))
    sources, pieces, duplicates = _sources(searched, numbers), found.pieces, found.duplicates
    source = numbers.searchsorted(pieces["b"])
    start = np.maximum(pieces["b_start"] - margin, sources.start[source])
    spans = union(source, start, np.minimum(pieces["b_end"] + margin, sources.end[source]))
    lengths, inputs = spans.end - spans.start, len(queries.inputs)
    positions, owner = concatenated_ranges(spans.start, lengths), spans.group.repeat(lengths)
    hashes, offsets = _read(searched, sources.segment[owner], positions)
    offsets -= sources.text_start[owner, None]
    tokens = _appended(queries, np.bincount(owner, minlength=len(numbers)), hashes, offsets)

    span = (spans.group << 32 | spans.start).searchsorted(source << 32 | start, "right") - 1
    shift = (tokens.bounds[inputs] + bounds_of(lengths)[:-1] - spans.start)[span]
    pieces["b"] = inputs + source
    pieces["b_start"] += shift
    pieces["b_end"] += shift
    duplicates["b"] = inputs + numbers.searchsorted(duplicates["b"])

    own_lengths = queries.lengths[:inputs]
    own_places = concatenated_ranges(np.zeros_like(own_lengths), own_lengths)
    excerpts = Excerpts(
        np.concatenate([own_lengths, sources.end - sources.start]),
        np.concatenate([own_places, positions - sources.start[owner]]),
    )
    documents = [*queries.documents[:inputs], *sources.documents]
    references, templates = range(inputs, len(documents)), range(len(documents), len(documents))
    more = np.zeros(len(numbers), STRETCH)
    more["start"], more["end"] = tokens.bounds[inputs:-1], tokens.bounds[inputs + 1 :]
    corpus = Corpus(documents, tokens, queries.inputs, references, templates, excerpts)
    return corpus, found, np.concatenate([stretches, more])


def _sources(searched: list[Searched], numbers: Int64s) -> _Sources:
    firsts = np.array([each.first_document for each in searched], np.int64)
    segments = firsts.searchsorted(numbers, "right") - 1
    documents, ranges = [], np.empty((len(numbers), 3), np.int64)
    for row, place, number in zip(ranges, segments, numbers - firsts[segments], strict=True):
        segment = searched[place].segment
        documents.append(segment.lazy_document(number))
        row[:] = *segment.words.bounds[number : number + 2], segment.text_bounds[number]
    return _Sources(documents, segments, *ranges.T)


def _read(searched: list[Searched], segments: Int64s, positions: Int64s) -> tuple[UInt64s, Int64s]:
    """The hashes and offsets of stored tokens, which come segment by segment."""
    hashes, offsets = np.empty(len(positions), np.uint64), np.empty((len(positions), 2), np.int64)
    edges = segments.searchsorted(np.arange(len(searched) + 1)).tolist()
    for each, (first, stop) in zip(searched, pairwise(edges), strict=True):
        if first < stop:
            hashes[first:stop] = each.segment.words.hashes_at(positions[first:stop])
            offsets[first:stop] = each.segment.offsets.of(positions[first:stop])
    return hashes, offsets


def _appended(queries: Corpus, lengths: Int64s, hashes: UInt64s, offsets: Int64s) -> Tokens:
    """The inputs' tokens and then these. Words that no query has get no key, as none is stored."""
    own, bounds = queries.tokens, queries.tokens.bounds[: len(queries.inputs) + 1]
    keys, count = own.vocabulary.keys, bounds[-1]
    hashes = np.concatenate([own.vocabulary.hashes, hashes])
    words, firsts = intern(hashes)
    return Tokens(
        Vocabulary(keys + [""] * (len(firsts) - len(keys)), hashes[firsts]),
        np.concatenate([bounds, count + lengths.cumsum()]),
        np.concatenate([own.words[:count], words[len(keys) :]]),
        np.concatenate([own.starts[:count], offsets[:, 0]], dtype=np.int32),
        np.concatenate([own.ends[:count], offsets[:, 1]], dtype=np.int32),
    )
