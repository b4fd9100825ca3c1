"""Finds reworded items in records, by their meaning.

A rewording splits and merges sentences, so an item is compared whole with each window of a few
sentences. Rough vectors, from the model's table of word pieces, find the candidates. The model
itself is slow, and reads only those.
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
"""About as many words as the model reads. A longer item is sought chunk by chunk."""
# The limits of a window.
_MOST_SENTENCES, _MOST_WORDS = 8, 140
# How many chunks each window may be a candidate for.
_CLOSEST = 3
# The cosines needed to be a candidate, to be read by the model, and to match.
_LEAST_ROUGH, _WORTH_READING, _LEAST_SCORE = 0.62, 0.70, 0.80
# What agreeing numbers add to a cosine, and what a window of twice or half the length loses.
_NUMBERS_BONUS, _LENGTH_PENALTY = 0.07, 0.08
# A short chunk must score higher, since one other name in a short question hardly moves its vector.
_SHORT_WORDS, _SHORTNESS_PENALTY = 20, 0.15
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NO_TEXTS = np.array([0])
"""Bounds that put no sentences in one text, so that none is seen against the mean of its
neighbours."""

_CANDIDATE = np.dtype(
    [(name, "i8") for name in ("record", "chunk", "start", "end")]
    + [(name, "f8") for name in ("rough", "fit")]
)


class _Windows(NamedTuple):
    """Columns with a row for each window of consecutive sentences. Offsets are in code points."""

    records: Int64s
    starts: Int64s
    ends: Int64s
    words: Int64s
    vectors: Rough


def chunks_of(model: Model, texts: Sequence[str], items: Items, words: Words) -> Contents:
    """Cuts each item into chunks of even length, and returns them with their rough vectors.

    Sentences of nothing but the template are left out, and so are items that are then too short.
    """
    chunks, item_numbers, sizes = [], [], []
    for item, text in enumerate(texts):
        is_evidence, (starts, ends) = evidence_of(items, words, item)
        sentences = sentences_of(text, np.column_stack([starts, ends]))
        before, lengths = bounds_of(is_evidence), sentences["stop"] - sentences["first"]
        is_counted = before[sentences["stop"]] > before[sentences["first"]]
        sentence_texts, lengths = list(texts_of(text, sentences[is_counted])), lengths[is_counted]
        if (total := int(lengths.sum())) < SHORTEST_SOUGHT:
            continue
        # The total is divided by the number of chunks that it needs, rounded up.
        for some in partition(lengths, total // -(-total // _CHUNK_WORDS) + 1):
            chunks.append(" ".join(sentence_texts[some.start : some.stop]))
            item_numbers.append(item)
            sizes.append(lengths[some.start : some.stop].sum())
    return {
        "chunks": chunks,
        "chunk items": np.array(item_numbers, np.int64),
        "chunk words": np.array(sizes, np.int64),
        "chunk vectors": model.rough_vectors(chunks, _NO_TEXTS),
    }


def find_reworded(
    model: Model, part: Part, texts: Sequence[str], batch: Located, known: Records, min_share: float
) -> Records:
    """Returns FOUND rows for the items that `texts` reword, with offsets in code points.

    `part` holds what `chunks_of` returned. An item that is already `known` in a record by its words
    is not read again.
    """
    if not part.length("chunk items"):
        return np.empty(0, FOUND)
    candidates = _candidates(_windows(model, texts, batch), part, known)
    chunks = part.value("chunks", list[str])
    wanted = [chunks[chunk] for chunk in candidates["chunk"].tolist()]
    places = candidates[["record", "start", "end"]].tolist()
    found = [" ".join(texts[record][start:end].split()) for record, start, end in places]
    shortness = np.maximum(1 - part["chunk words"][candidates["chunk"]] / _SHORT_WORDS, 0)
    adjustment = (
        _NUMBERS_BONUS * np.array([*map(_number_agreement, wanted, found)])
        - _SHORTNESS_PENALTY * shortness
    )
    if not len(read := np.flatnonzero(candidates["rough"] + adjustment >= _WORTH_READING)):
        return np.empty(0, FOUND)
    a, b = (model.vectors([side[n] for n in read.tolist()]) for side in (wanted, found))
    candidates, similarity = candidates[read], (a * b).sum(axis=1)
    # The table weighs rare words, and the model what is said of them, so their errors differ.
    is_rewording = (2 * similarity + candidates["rough"]) / 3 + adjustment[read] >= _LEAST_SCORE
    return _by_item(candidates[is_rewording], similarity[is_rewording], part, min_share)


def _windows(model: Model, texts: Sequence[str], batch: Located) -> _Windows:
    """Returns every window of sentences in the texts, each with its rough vector."""
    offsets = np.column_stack([batch.starts, batch.ends])
    by_record = [
        sentences_of(text, offsets[first:stop] - origin)
        for text, (first, stop), origin in zip(
            texts, pairwise(batch.tokens.bounds.tolist()), batch.origins.tolist(), strict=False
        )
    ]
    read = [
        each
        for text, of_record in zip(texts, by_record, strict=True)
        for each in texts_of(text, of_record)
    ]
    if not read:
        none = np.empty(0, np.int64)
        return _Windows(none, none, none, none, np.empty((0, 0), np.int8))
    sentences, records = np.concatenate(by_record), np.arange(len(texts))
    records = records.repeat([*map(len, by_record)])
    lengths = sentences["stop"] - sentences["first"]
    # The vectors of n unrelated words add up to a length of about √n. Scaled by that, the vectors
    # of sentences add up to that of their window.
    weighted = model.rough_vectors(read, _NO_TEXTS) * np.sqrt(lengths, dtype=np.float32)[:, None]
    return _Windows(
        *map(np.concatenate, zip(*_windows_by_length(sentences, records, weighted), strict=True))
    )


def _windows_by_length(sentences: Records, records: Int64s, vectors: Floats) -> Iterator[_Windows]:
    """Yields the windows of one sentence, then of two, and so on, by adding up `vectors`."""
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
    """Returns the best window for each record and chunk, if their rough vectors are close."""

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
    length_mismatch = np.abs(np.log2(windows.words[rows] / part["chunk words"][found["chunk"]]))
    found["fit"] = found["rough"] - _LENGTH_PENALTY * length_mismatch
    # Each record is packed above its item, so that `isin` can compare the pairs.
    is_known = np.isin(
        found["record"] << 32 | part["chunk items"][found["chunk"]],
        known["record"] << 32 | known["item"],
    )
    found = found[(length_mismatch <= 1.2) & ~is_known]
    found = found[np.lexsort((-found["fit"], found["chunk"], found["record"]))]
    best: Records = found[np.diff([found["record"], found["chunk"]], prepend=-1).any(axis=0)]
    return best


def _number_agreement(a: str, b: str) -> float:
    """Returns how well the numbers in two texts agree, from -1 to 1.

    A rewording keeps the numbers, which a model hardly sees.
    """
    in_a, in_b = ({*map(float, _NUMBER.findall(text.replace(",", "")))} for text in (a, b))
    # One that is only missing may be spelt out, or lie outside the window.
    kept, changed = len(in_a & in_b), min(len(in_a - in_b), len(in_b - in_a))
    return max((kept - 2 * changed) / max(kept + changed, 2), -1)


def _by_item(matches: Records, similarity: Floats, part: Part, min_share: float) -> Records:
    """Adds up the matched chunks of each record and item, and returns rows that reach `min_share`.

    An item's share is that of its words in those chunks, each weighted by its similarity.
    """
    items, words = part["chunk items"], part["chunk words"]
    item_numbers = items[matches["chunk"]]
    # Matches are sorted by record and item, so `reduceat` can combine the rows of each pair.
    group_starts = np.flatnonzero(
        np.diff([matches["record"], item_numbers], prepend=-1).any(axis=0)
    )
    shares = words[matches["chunk"]] / np.bincount(items, words)[item_numbers]
    found = np.zeros(len(group_starts), FOUND)
    found["record"], found["item"] = matches["record"][group_starts], item_numbers[group_starts]
    found["share"] = np.add.reduceat(shares * np.minimum(similarity, 1), group_starts).round(3)
    found["start"] = np.minimum.reduceat(matches["start"], group_starts)
    found["end"] = np.maximum.reduceat(matches["end"], group_starts)
    found["by_meaning"] = True
    enough: Records = found[found["share"] >= min_share]
    return enough
