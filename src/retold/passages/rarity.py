"""Counts each symbol in the whole corpus, so that a rare one can weigh more than a common one.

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
from retold.store.symbols import MAX_WORD_WEIGHT, as_weights, weight_at_distance
from retold.text.hashing import hash_words, intern
from retold.text.settings import Unit

# A short corpus cannot tell common words from rare, but in every language short words are common.
# That guess counts for as much as this many tokens.
_PRIOR_TOKENS = 2000
_MAX_LETTER_WEIGHT = 6.0
_SURPRISE_PER_DIGIT, _SURPRISE_OF_ZERO = 1.7, 0.1
# In one language, a word recurs within _NEAR tokens up to _USUAL_CLUSTERING times as often as its
# count suggests.
_NEAR, _USUAL_CLUSTERING = 32, 1.5
_MIN_LANGUAGE_WORDS = 8_000_000
_BUCKET_BITS = 10
_COUNT = np.dtype([("hash", "u8"), ("count", "u4"), ("number", "i4")])
_BYTES_PER_COUNT, _MIN_COUNTS = 80, 1_000_000


class Rarity(NamedTuple):
    """How rare each symbol of one segment is, indexed by the symbol's number."""

    surprise: Floats
    """In nats, for choosing shingles."""
    weights: UInt8s
    """In one byte, for scoring matches."""


class _CorpusTotals(NamedTuple):
    """The corpus as a whole: its symbols, its distinct symbols, and its estimated languages."""

    size: int
    distinct: int
    languages: float


def vocabulary_columns(columns: Contents, unit: Unit, words: list[str]) -> Contents:
    """The entries that a segment's part needs for `count_symbols`, computed from its `columns`.

    They send each symbol's count to a bucket by hash. "sums" has the number of symbols, and how
    many of them repeat one of the last `_NEAR`.
    """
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
    """Returns, for each of `segments`, the name of a part with its `Rarity`.

    The symbols in `index` count too.
    """
    sizes = shuffle.row_counts(job.work, segments, "vocabulary")
    tasks = job.tasks(sizes, _BYTES_PER_COUNT, _MIN_COUNTS)
    size, near = np.sum([job.work[name]["sums"] for name in segments], axis=0).tolist()
    totals = job.run("Counting words", "total", partial(_add_up, segments, size), tasks)
    distinct, expected = np.sum([job.work[name]["sums"] for name in totals], axis=0).tolist()
    # In a corpus of ten languages each word seems ten times rarer than it is in its own, and
    # chance would give a flood of seeds. That shows in how much sooner than expected words recur.
    languages = min(near / (expected + 1) / _USUAL_CLUSTERING, size / _MIN_LANGUAGE_WORDS)
    size += sum(int(segment.bounds(unit)[-1]) for segment in index)
    stage = partial(_rarity, totals, unit, _CorpusTotals(size, distinct, max(languages, 1)), index)
    return job.run("Counting words", "rarity", stage, list(enumerate(segments)))


def _add_up(segments: list[str], size: int, work: Workspace, buckets: range) -> Contents:
    """Adds up the counts in some buckets, and sends each segment the totals for its symbols.

    "sums" has the number of distinct symbols, and how many tokens would repeat one of the last
    `_NEAR` if the words were in random order.
    """
    by_segment = shuffle.received_by_sender(work, segments, "vocabulary", buckets)
    rows = concatenated(by_segment).copy()
    numbers, firsts = intern(rows["hash"].copy(), len(rows))
    totals = np.bincount(numbers, rows["count"]).astype(np.int64)
    rows["count"] = np.minimum(totals, 2**32 - 1)[numbers]
    expected_near = (totals * (1 - (1 - totals / max(size, 1)) ** _NEAR)).astype(np.int64).sum()
    return {
        **shuffle.in_order("totals", rows, bounds_of(list(map(len, by_segment)))),
        "sums": np.array([len(firsts), expected_near]),
    }


def _rarity(
    totals: list[str],
    unit: Unit,
    whole: _CorpusTotals,
    index: Sequence[IndexedSegment],
    work: Workspace,
    task: tuple[int, str],
) -> Contents:
    """Computes one segment's `Rarity` from the totals, with smoothing."""
    rows, segment = shuffle.received(work, totals, "totals", task[0]), work[task[1]]
    counts = np.empty(len(rows), np.int64)
    counts[rows["number"]] = rows["count"]
    for postings in (each.postings(unit) for each in index):
        ids = postings.ids_of(segment[f"{unit} hashes"])
        counts[ids >= 0] += postings.counts[ids[ids >= 0]]
    if unit == "char":
        surprise = -np.log((counts + 1) / (whole.size + whole.distinct + 1))
        return Rarity(surprise, as_weights(surprise, _MAX_LETTER_WEIGHT))._asdict()
    lengths = segment["word lengths"]
    # The prior frequency of a word, from its length.
    guess = 0.1 * 0.35 ** np.clip(lengths, 2, 7)
    # The two copies in a match say nothing about how often their words turn up by chance.
    surprise = -np.log(
        (np.maximum(counts - 2, 0) + _PRIOR_TOKENS * guess) / (whole.size + _PRIOR_TOKENS)
    )
    weights = as_weights(surprise, MAX_WORD_WEIGHT)
    surprise = np.maximum(surprise - np.log(whole.languages), 0)
    # However rare "7" is in the corpus, in a table it is one digit of ten, and "0" fills rows.
    numerals = segment["numerals"]
    is_zero = segment["word hashes"][numerals] == hash_words(["0"])[0]
    most = np.where(is_zero, _SURPRISE_OF_ZERO, _SURPRISE_PER_DIGIT * lengths[numerals])
    surprise[numerals] = np.minimum(surprise[numerals], most)
    return Rarity(surprise, weights)._asdict()
