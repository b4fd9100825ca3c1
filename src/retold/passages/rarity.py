"""Counts each symbol in the whole corpus, so that a rare one can count for more than a common one.

Segments send their vocabularies by hash to be added up, and get the totals back.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, UInt8s, bounds_of, concatenated
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.segment import IndexedSegment
from retold.store.symbols import MOST_WORD_WEIGHT, Unit, as_weights, weight_at_distance
from retold.text.hashing import hash_words, intern

# A short corpus cannot tell common words from rare, but in every language short words are common.
# That guess counts for as much as this many tokens.
_PRIOR_TOKENS = 2000
_MOST_LETTER_WEIGHT = 6.0
_SURPRISE_A_DIGIT, _SURPRISE_OF_ZERO = 1.7, 0.1
# Words come back within this distance up to so many times as often as their counts suggest.
_NEAR, _USUAL_CLUSTERING = 32, 1.5
_LEAST_LANGUAGE_WORDS = 8_000_000
_BUCKET_BITS = 10
_COUNT = np.dtype([("hash", "u8"), ("count", "u4"), ("number", "i4")])
_BYTES_A_COUNT, _LEAST_COUNTS = 80, 1_000_000


class Rarity(NamedTuple):
    """By the numbers of one segment's symbols."""

    surprise: Floats
    """In nats, for choosing shingles."""
    weights: UInt8s


class _Whole(NamedTuple):
    size: int
    distinct: int
    languages: float


def vocabulary_columns(columns: Contents, unit: Unit, words: list[str]) -> Contents:
    """What `count_symbols` needs of a segment, besides those `columns`."""
    hashes, freshness = columns[f"{unit} hashes"], columns[f"{unit} freshness"]
    rows = np.empty(len(hashes), _COUNT)
    rows["hash"], rows["number"] = hashes, np.arange(len(hashes))
    rows["count"] = np.bincount(columns[f"{unit} numbers"], minlength=len(hashes))
    buckets = (hashes >> np.uint64(64 - _BUCKET_BITS)).view(np.int64)
    return {
        **shuffle.sent("vocabulary", rows, buckets, 1 << _BUCKET_BITS),
        "sums": np.array(
            [len(freshness), np.count_nonzero(freshness <= weight_at_distance(_NEAR))]
        ),
        "word lengths": np.fromiter(map(len, words), np.int32, len(words)),
        "numerals": np.flatnonzero(np.fromiter(map(str.isdecimal, words), np.bool_, len(words))),
    }


def count_symbols(
    job: Job, segments: list[str], unit: Unit, index: Sequence[IndexedSegment]
) -> list[str]:
    """For each of `segments`, a part with its `Rarity`. The `index` counts too."""
    sizes = shuffle.row_counts(job.work, segments, "vocabulary")
    tasks = job.tasks(sizes, _BYTES_A_COUNT, _LEAST_COUNTS)
    size, near = np.sum([job.work[name]["sums"] for name in segments], axis=0).tolist()
    totals = job.run("Counting words", "total", partial(_add_up, segments, size), tasks)
    distinct, expected = np.sum([job.work[name]["sums"] for name in totals], axis=0).tolist()
    # In a corpus of ten languages each word seems ten times rarer than it is in its own, and
    # chance would give a flood of seeds. That shows in how much sooner than expected words recur.
    languages = min(near / (expected + 1) / _USUAL_CLUSTERING, size / _LEAST_LANGUAGE_WORDS)
    size += sum(int(segment.bounds(unit)[-1]) for segment in index)
    stage = partial(_rarity, totals, unit, _Whole(size, distinct, max(languages, 1)), index)
    return job.run("Counting words", "rarity", stage, list(enumerate(segments)))


def _add_up(segments: list[str], size: int, work: Workspace, buckets: range) -> Contents:
    shares = shuffle.received_apart(work, segments, "vocabulary", buckets)
    rows = concatenated(shares).copy()
    numbers, firsts = intern(rows["hash"].copy(), len(rows))
    totals = np.bincount(numbers, rows["count"]).astype(np.int64)
    rows["count"] = np.minimum(totals, 2**32 - 1)[numbers]
    expected_near = (totals * (1 - (1 - totals / max(size, 1)) ** _NEAR)).astype(np.int64).sum()
    return {
        **shuffle.in_order("totals", rows, bounds_of(list(map(len, shares)))),
        "sums": np.array([len(firsts), expected_near]),
    }


def _rarity(
    totals: list[str],
    unit: Unit,
    whole: _Whole,
    index: Sequence[IndexedSegment],
    work: Workspace,
    task: tuple[int, str],
) -> Contents:
    rows, segment = shuffle.received(work, totals, "totals", task[0]), work[task[1]]
    counts = np.empty(len(rows), np.int64)
    counts[rows["number"]] = rows["count"]
    for postings in (each.postings(unit) for each in index):
        ids = postings.ids_of(segment[f"{unit} hashes"])
        counts[ids >= 0] += postings.counts[ids[ids >= 0]]
    if unit == "char":
        surprise = -np.log((counts + 1) / (whole.size + whole.distinct + 1))
        return Rarity(surprise, as_weights(surprise, _MOST_LETTER_WEIGHT))._asdict()
    lengths = segment["word lengths"]
    guess = 0.1 * 0.35 ** np.clip(lengths, 2, 7)
    # The two copies in a match say nothing about how often their words turn up by chance.
    surprise = -np.log(
        (np.maximum(counts - 2, 0) + _PRIOR_TOKENS * guess) / (whole.size + _PRIOR_TOKENS)
    )
    weights = as_weights(surprise, MOST_WORD_WEIGHT)
    surprise = np.maximum(surprise - np.log(whole.languages), 0)
    # However rare "7" is in the corpus, in a table it is one digit of ten, and "0" fills rows.
    numerals = segment["numerals"]
    is_zero = segment["word hashes"][numerals] == hash_words(["0"])[0]
    most = np.where(is_zero, _SURPRISE_OF_ZERO, _SURPRISE_A_DIGIT * lengths[numerals])
    surprise[numerals] = np.minimum(surprise[numerals], most)
    return Rarity(surprise, weights)._asdict()
