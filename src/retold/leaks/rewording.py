"""Finds items in records by their meaning.

A rewording splits and merges sentences, so an item is compared whole with each window of a few
sentences. The model's table finds the candidates, and the model itself reads only those.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.leaks.items import Items, Words, evidence_of
from retold.leaks.matching import FOUND
from retold.meaning.model import Model
from retold.meaning.sentences import SHORTEST_SOUGHT, sentences_of, texts_of
from retold.meaning.vectors import Nearest, Numbered, Rough, quantised
from retold.model.arrays import Floats, Int64s, Records, bounds_of, partition
from retold.runtime.parts import Contents, Part
from retold.text.tokeniser import Located

_CHUNK_WORDS = 80
"""About as many as the model reads. A longer item is sought chunk by chunk."""
_MOST_SENTENCES, _MOST_WORDS = 8, 140
_CLOSEST = 3
_LEAST_ROUGH, _WORTH_READING, _LEAST_SCORE = 0.62, 0.70, 0.80
_FOR_NUMBERS, _FOR_LENGTH = 0.07, 0.08
# One other name in a short question hardly moves its vector.
_SHORT_WORDS, _FOR_SHORTNESS = 20, 0.15
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_ALONE = np.array([0])
"""No sentences form a text, so none is seen against the mean of its neighbours."""

_CANDIDATE = np.dtype(
    [(name, "i8") for name in ("record", "chunk", "start", "end")]
    + [(name, "f8") for name in ("rough", "fit")]
)


class _Windows(NamedTuple):
    records: Int64s
    starts: Int64s
    ends: Int64s
    words: Int64s
    vectors: Rough


def chunks_of(model: Model, texts: Sequence[str], items: Items, words: Words) -> Contents:
    """The items' sentences that are not their template's, in chunks of even length."""
    chunks, owners, sizes = [], [], []
    for item, text in enumerate(texts):
        is_evidence, (starts, ends) = evidence_of(items, words, item)
        sentences = sentences_of(text, np.column_stack([starts, ends]))
        before, lengths = bounds_of(is_evidence), sentences["stop"] - sentences["first"]
        is_own = before[sentences["stop"]] > before[sentences["first"]]
        own, lengths = list(texts_of(text, sentences[is_own])), lengths[is_own]
        if (total := int(lengths.sum())) < SHORTEST_SOUGHT:
            continue
        for some in partition(lengths, total // -(-total // _CHUNK_WORDS) + 1):
            chunks.append(" ".join(own[some.start : some.stop]))
            owners.append(item)
            sizes.append(lengths[some.start : some.stop].sum())
    return {
        "chunks": chunks,
        "chunk items": np.array(owners, np.int64),
        "chunk words": np.array(sizes, np.int64),
        "chunk vectors": model.rough_vectors(chunks, _ALONE),
    }


def find_reworded(
    model: Model, part: Part, texts: Sequence[str], batch: Located, known: Records, min_share: float
) -> Records:
    """What is `known` by its words is not read again. Offsets are in code points."""
    if not part.length("chunk items"):
        return np.empty(0, FOUND)
    candidates = _candidates(_windows(model, texts, batch), part, known)
    chunks = part.value("chunks", list[str])
    wanted = [chunks[chunk] for chunk in candidates["chunk"].tolist()]
    places = candidates[["record", "start", "end"]].tolist()
    found = [" ".join(texts[record][start:end].split()) for record, start, end in places]
    shortness = np.maximum(1 - part["chunk words"][candidates["chunk"]] / _SHORT_WORDS, 0)
    odds = _FOR_NUMBERS * np.array([*map(_agreement, wanted, found)]) - _FOR_SHORTNESS * shortness
    if not len(read := np.flatnonzero(candidates["rough"] + odds >= _WORTH_READING)):
        return np.empty(0, FOUND)
    a, b = (model.vectors([side[n] for n in read.tolist()]) for side in (wanted, found))
    candidates, similarity = candidates[read], (a * b).sum(axis=1)
    # The table weighs rare words, and the model what is said of them, so their errors differ.
    is_rewording = (2 * similarity + candidates["rough"]) / 3 + odds[read] >= _LEAST_SCORE
    return _by_item(candidates[is_rewording], similarity[is_rewording], part, min_share)


def _windows(model: Model, texts: Sequence[str], batch: Located) -> _Windows:
    offsets = np.column_stack([batch.starts, batch.ends])
    by_record = [
        sentences_of(text, offsets[first:stop] - origin)
        for text, (first, stop), origin in zip(
            texts, pairwise(batch.tokens.bounds.tolist()), batch.origins.tolist(), strict=False
        )
    ]
    read = [
        each for text, own in zip(texts, by_record, strict=True) for each in texts_of(text, own)
    ]
    if not read:
        none = np.empty(0, np.int64)
        return _Windows(none, none, none, none, np.empty((0, 0), np.int8))
    sentences, records = np.concatenate(by_record), np.arange(len(texts))
    records, lengths = (
        records.repeat([*map(len, by_record)]),
        sentences["stop"] - sentences["first"],
    )
    # The vectors of words that have little in common add up to the root of their number.
    weighted = model.rough_vectors(read, _ALONE) * np.sqrt(lengths, dtype=np.float32)[:, None]
    return _Windows(*map(np.concatenate, zip(*_grown(sentences, records, weighted), strict=True)))


def _grown(sentences: Records, records: Int64s, vectors: Floats) -> Iterator[_Windows]:
    """The windows of one sentence, of two, and so on."""
    first, sums = np.arange(len(sentences)), np.zeros_like(vectors)
    for more in range(_MOST_SENTENCES):
        last = np.minimum(first + more, len(sentences) - 1)
        words = sentences["stop"][last] - sentences["first"][first]
        fits = (last == first + more) & (records[last] == records[first]) & (words <= _MOST_WORDS)
        first, last = first[fits], last[fits]
        sums = sums[fits] + vectors[last]
        places = sentences["start"][first], sentences["end"][last]
        yield _Windows(records[first], *places, words[fits], quantised(sums))


def _candidates(windows: _Windows, part: Part, known: Records) -> Records:
    """For each record and chunk, the closest window, if the table finds it close enough."""

    def numbered(vectors: Rough, series: int) -> Numbered:
        return Numbered(vectors, np.arange(len(vectors)), np.full(len(vectors), series, np.int32))

    nearest = Nearest(numbered(windows.vectors, 0))
    nearest.offer(numbered(part["chunk vectors"], 1))
    chunks, cosines = nearest.found()
    rows, ranks = np.nonzero(cosines[:, :_CLOSEST] >= _LEAST_ROUGH)
    found = np.empty(len(rows), _CANDIDATE)
    found["record"], found["chunk"] = windows.records[rows], chunks[rows, ranks]
    found["start"], found["end"] = windows.starts[rows], windows.ends[rows]
    found["rough"] = cosines[rows, ranks]
    misfit = np.abs(np.log2(windows.words[rows] / part["chunk words"][found["chunk"]]))
    found["fit"] = found["rough"] - _FOR_LENGTH * misfit
    is_known = np.isin(
        found["record"] << 32 | part["chunk items"][found["chunk"]],
        known["record"] << 32 | known["item"],
    )
    found = found[(misfit <= 1.2) & ~is_known]
    found = found[np.lexsort((-found["fit"], found["chunk"], found["record"]))]
    best: Records = found[np.diff([found["record"], found["chunk"]], prepend=-1).any(axis=0)]
    return best


def _agreement(a: str, b: str) -> float:
    """From -1 to 1. A rewording keeps the numbers, which a model hardly sees."""
    in_a, in_b = ({*map(float, _NUMBER.findall(text.replace(",", "")))} for text in (a, b))
    # One that is only missing may be spelt out, or lie outside the window.
    kept, changed = len(in_a & in_b), min(len(in_a - in_b), len(in_b - in_a))
    return max((kept - 2 * changed) / max(kept + changed, 2), -1)


def _by_item(matches: Records, similarity: Floats, part: Part, min_share: float) -> Records:
    """An item's share is that of its words in the chunks found, each by how close it is."""
    items, words = part["chunk items"], part["chunk words"]
    owners = items[matches["chunk"]]
    opens = np.flatnonzero(np.diff([matches["record"], owners], prepend=-1).any(axis=0))
    shares = words[matches["chunk"]] / np.bincount(items, words)[owners]
    found = np.zeros(len(opens), FOUND)
    found["record"], found["item"] = matches["record"][opens], owners[opens]
    found["share"] = np.add.reduceat(shares * np.minimum(similarity, 1), opens).round(3)
    found["start"] = np.minimum.reduceat(matches["start"], opens)
    found["end"] = np.maximum.reduceat(matches["end"], opens)
    found["by_meaning"] = True
    enough: Records = found[found["share"] >= min_share]
    return enough
