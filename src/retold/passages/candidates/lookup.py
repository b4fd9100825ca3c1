"""Looks up a query's shingles in an index, so that only the places where they occur are seeded.

The index's documents with such *hits* become the reference set. From there on a query is an
ordinary search across two sides, which sees every copy of its shingles.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from retold.meaning.model import Model
from retold.meaning.sentences import SENTENCE, is_sought
from retold.meaning.vectors import Nearest, Numbered
from retold.model.arrays import Int64s, Records, bounds_of, concatenated, sorted_distinct
from retold.model.errors import LimitError, SettingsError
from retold.model.problems import Option
from retold.passages.candidates.sentence_list import list_sentences
from retold.passages.candidates.shingles import Source, hashed, shingle_starts
from retold.passages.corpus import Indexed
from retold.passages.layout import ranges_between
from retold.passages.rules import Search
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.store.segment import Hits, Shingles, StoredSentences
from retold.store.segment_list import Member
from retold.text.hashing import intern

HIT = np.dtype([("document", "i4"), ("place", "i4"), ("length", "i4")])
"""One occurrence of a query's shingle in the index. `place` counts from the document's start."""
# A query may have `max_copies` hits for each of its shingles, within these bounds.
_MIN_HITS_ALLOWED, _MAX_HITS_ALLOWED = 500_000, 10_000_000
_MIN_CANDIDATES_ALLOWED = 500_000_000
_CANDIDATES_PER_SHINGLE = 2000


def look_up(
    job: Job,
    queries: Search,
    index: Sequence[Indexed],
    first_document: int,
    alike: list[Int64s] | None,
) -> tuple[list[Member], Records, int]:
    """Finds the shingles of the queries in every segment of the index.

    Returns the documents that were hit; the HIT records, in which those documents are numbered from
    `first_document` on; and how many shingles had too many hits to keep all. The documents in
    `alike`, from `documents_alike`, count as hit.
    """
    unit, preset = queries.layout.unit, queries.preset
    gram = max((each.segment.postings(unit).shortest for each in index), default=1)
    if preset.seeding.shortest < gram:
        raise SettingsError(
            f"min_words = {preset.min_words} is too short for this index, whose seeds have {gram} "
            f"{'words' if unit == 'word' else 'letters'}. Give it to the first add."
        )
    blocks = ranges_between(queries.layout.table(job.work).blocks) if index else []
    names = job.run("Looking up", "hits", partial(_look_up, queries, index), blocks)
    members, hits, parts = [], [np.empty(0, HIT)], [job.work[name] for name in names]
    for number, (segment, _) in enumerate(index if parts else ()):
        keys = sorted_distinct(concatenated([part[f"hits {number}"] for part in parts]))
        positions, bounds = keys >> 8, segment.bounds(unit)
        document = bounds.searchsorted(positions, "right") - 1
        documents = document[np.diff(document, prepend=-1) != 0]
        if len(documents := np.union1d(documents, alike[number]) if alike else documents):
            members.append(Member(segment, documents))
            hits.append(rows := np.empty(len(keys), HIT))
            rows["document"] = first_document + documents.searchsorted(document)
            rows["place"], rows["length"] = positions - bounds[document], keys & 0xFF
            first_document += len(documents)
    return members, concatenated(hits), sum(part.value("capped", int) for part in parts)


def documents_alike(job: Job, queries: Search, index: Sequence[Indexed]) -> list[Int64s]:
    """For each segment, the documents with a sentence among the nearest to one of the queries'."""
    model, layout = queries.preset.model, queries.layout
    assert model is not None
    stored = [each.segment.sentences for each in index]
    expect_model(model, stored)
    origins = bounds_of([len(each.vectors) for each in stored])
    found = [np.empty(0, np.int64)]
    has_text = stored and len(layout.table(job.work).stretches)
    for name in list_sentences(job, layout, model, False, False).parts if has_text else ():
        vectors = job.work[name]["vectors"][is_sought(job.work[name]["sentences"])]
        nearest = Nearest(Numbered.of_one_series(vectors))
        for sentences, origin, (_, left_out) in zip(stored, origins, index, strict=False):
            is_left_out = np.isin(np.arange(len(sentences.bounds) - 1), left_out).repeat(
                np.diff(sentences.bounds)
            )
            # Sentences that must not be found get the queries' series, 0, which excludes them.
            series = (is_sought(sentences.records.view(SENTENCE)) & ~is_left_out).astype(np.int32)
            nearest.offer(Numbered(sentences.vectors, origin + np.arange(len(series)), series))
        found.append(sorted_distinct(nearest.found()[0]))
    numbers = np.concatenate(found)
    return [
        np.unique(
            sentences.bounds.searchsorted(
                numbers[(numbers >= first) & (numbers < stop)] - first, "right"
            )
            - 1
        )
        for sentences, (first, stop) in zip(stored, pairwise(origins), strict=True)
    ]


def expect_model(model: Model, stored: Sequence[StoredSentences]) -> None:
    """Raises unless all the stored vectors were made by `model`."""
    if not all(model.has_signature(each.signature) for each in stored):
        raise SettingsError(
            f"The index was made with another model than {model.label}. Name that as ",
            Option("model"),
            ", or make another index.",
        )


def _look_up(queries: Search, index: Sequence[Indexed], work: Workspace, block: range) -> Contents:
    """Looks up the distinct shingles of one block of queries.

    The result has each segment's hits, packed as `position << 8 | length of the shingle`.
    """
    layout, rule = queries.layout, queries.preset.seeding
    stretches = layout.table(work).stretches[block.start : block.stop]
    located = layout.located(stretches)
    symbols = located.end_to_end(layout.unit)
    surprise, bounds = queries.rarity(work, located.member, symbols).surprise, symbols.bounds
    starts = shingle_starts(symbols, surprise, stretches, rule)
    source = Source(symbols.numbers, symbols.hashes, bounds, bounds[:-1], stretches["group"].copy())
    distinct = intern(hashed(source, starts, rule).hashes, len(starts.places))[1]
    places, lengths = starts.places[distinct], starts.lengths[distinct]
    # A short text that is one shingle may end before that shingle's nominal length.
    in_text = np.minimum(lengths, bounds[bounds.searchsorted(places, "right")] - places)
    sought = Shingles(symbols.numbers, places, in_text.astype(np.int32))
    shingles = [
        sought._replace(ids=each.segment.postings(layout.unit).ids_of(symbols.hashes)[sought.ids])
        for each in index
    ]
    hits, counts, capped = _copies(queries, index, shingles)
    return {
        "capped": capped,
        **{
            f"hits {n}": found.position.astype(np.int64) << 8 | lengths.repeat(counts[n])
            for n, found in enumerate(hits)
        },
    }


def _copies(
    queries: Search, index: Sequence[Indexed], shingles: list[Shingles]
) -> tuple[list[Hits], Int64s, int]:
    """Finds the copies of the shingles in each segment, within a budget of hits.

    Returns the hits of each segment; how many were kept, by segment and shingle; and the number of
    shingles that lost some. Past the budget, only the most frequent shingles lose hits.
    """
    postings = [each.segment.postings(queries.layout.unit) for each in index]
    ranges = [each.candidates(sought) for each, sought in zip(postings, shingles, strict=True)]
    sizes, count = [int(np.diff(each).sum()) for each in ranges], len(ranges[0])
    limit = max(_CANDIDATES_PER_SHINGLE * count, _MIN_CANDIDATES_ALLOWED)
    if sum(sizes) > limit:
        raise LimitError(
            f"The query would check {sum(sizes):,} places, over the limit of {limit:,}. The texts "
            "are very repetitive, or num_shingle_buckets is too low. Split the query."
        )
    allowed = min(max(queries.max_copies * count, _MIN_HITS_ALLOWED), _MAX_HITS_ALLOWED)

    def collect(max_each: int, max_total: int) -> tuple[list[Hits], Int64s]:
        hits, counts = [], []
        for n, each in enumerate(postings):
            found = each.copies(
                shingles[n], ranges[n], index[n].left_out, max_each, min(sizes[n], max_total)
            )
            hits.append(found[0])
            counts.append(found[1])
            max_total -= len(found[0].position)
        return hits, np.array(counts)

    hits, counts = collect(allowed, allowed)
    if counts.sum() <= allowed:
        return hits, counts, 0
    max_each = _fair_share(counts.ravel(), allowed)
    kept = np.minimum(counts, max_each)
    return collect(max_each, int(kept.sum()))[0], kept, int((counts > max_each).any(axis=0).sum())


def _fair_share(counts: Int64s, allowed: int) -> int:
    """The highest cap under which `counts` add up to no more than `allowed`, and at least 1."""
    counts = np.sort(counts)
    # `shares[n]` is the cap if the n smallest counts are kept whole, and the others share the rest
    # equally. The first that is below its own count is the answer.
    shares = (allowed - bounds_of(counts)[:-1]) // np.arange(len(counts), 0, -1)
    return max(int(shares[np.argmax(shares < counts)]), 1)
