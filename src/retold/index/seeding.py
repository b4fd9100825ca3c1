"""From a query to its seeds in each segment.

The query's shingles are looked up, and the few symbols at each hit are laid out beside the query
as a small field. The aligner's own seeding then runs on that field. It sees every copy of the
query's shingles, and so pairs them as it would in the whole corpus.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from retold.index.postings import Haystack, Hits, Shingles
from retold.index.segment import Segment
from retold.index.strand import Strand
from retold.model.arrays import Flags, Int32s, Int64s, bounds_of
from retold.model.errors import LimitError
from retold.passages.field import ACROSS_SIDES, Field
from retold.passages.search import Search
from retold.passages.seeds import END_OF_TEXT, Sample, distinct_shingles, find_partners, seeds_of
from retold.passages.sides import Seeds
from retold.passages.symbols import Symbols
from retold.runtime.kernel import kernel, wide
from retold.runtime.searching import first_from
from retold.runtime.workers import Workers

# A query may have `max_copies` hits for each of its shingles, within these bounds.
_LEAST_HITS_ALLOWED = 500_000
_MOST_SYMBOLS_AT_HITS = 100_000_000
_LEAST_CANDIDATES_ALLOWED = 500_000_000
_CANDIDATES_A_SHINGLE = 2000


@dataclass(frozen=True)
class Searched:
    """A segment as one query sees it."""

    segment: Segment
    strand: Strand
    haystack: Haystack
    ids_of_query: Int32s
    """By the query's own id of a symbol."""
    first_document: int
    """The documents of all segments are numbered end to end."""

    @staticmethod
    def of(segment: Segment, unit: str, left_out: Flags, ids: Int32s, first: int) -> "Searched":
        strand = segment.strand(unit)
        return Searched(segment, strand, Haystack(strand.ids, strand.bounds, left_out), ids, first)


class Seeded(NamedTuple):
    seeds: list[Seeds]
    """By segment. Side b counts from the segment's start."""
    capped: int
    """Shingles that were not followed to all their copies."""


def find_seeds(
    query: Field, symbols: Symbols, search: Search, searched: list[Searched], size: int
) -> Seeded:
    """`size` counts the symbols of the index and of all queries."""
    seeding = search.preset.seeding
    starts, lengths = distinct_shingles(query, symbols, seeding, size)
    shingles = [Shingles(each.ids_of_query.take(query.ids), starts, lengths) for each in searched]
    allowed = max(search.max_copies * len(starts), _LEAST_HITS_ALLOWED)
    hits, cut = _look_up(searched, shingles, min(allowed, _MOST_SYMBOLS_AT_HITS // seeding.longest))

    parts = list(zip(searched, hits, strict=True))
    position = np.concatenate([own.position for own in hits])
    document = np.concatenate([own.document + each.first_document for each, own in parts])
    content = np.concatenate([each.segment.content_keys[own.document] for each, own in parts])
    snippets = np.concatenate([_snippets(each, own, seeding.longest) for each, own in parts])
    # As in `align`, the order follows from the texts, and not from when they were added.
    order = np.lexsort((position, document, content))
    field, positions = _beside_query(snippets[order], document[order], query)

    # Two more symbols: one for all that the query lacks, and one for the end of a short text.
    hashes = np.append(symbols.hashes, [np.uint64(0), END_OF_TEXT])
    rarity = np.append(symbols.rarity, [0.0, 0.0])
    symbols, sample = replace(symbols, hashes=hashes, rarity=rarity), Sample(size, positions)
    partners, capped = find_partners(field, symbols, seeding, search.max_copies, Workers(1), sample)
    seeds = seeds_of(field, partners, range(len(order), len(field.document)))

    hit = order[seeds.b // seeding.longest]
    a, b, document = seeds.a - np.int32(snippets.size), position[hit], document[hit]
    order = np.lexsort((b, document.astype(np.int64) << 32 | a))
    cuts = document[order].searchsorted([each.first_document for each in searched[1:]])
    return Seeded([Seeds(a[own], b[own]) for own in np.split(order, cuts)], capped + cut)


def _look_up(
    searched: list[Searched], shingles: list[Shingles], allowed: int
) -> tuple[list[Hits], int]:
    """Past the allowed hits, the most frequent shingles keep only some. Also counts those."""
    ranges = [each.strand.candidates(own) for each, own in zip(searched, shingles, strict=True)]
    sizes = [int((own[:, 1] - own[:, 0]).sum()) for own in ranges]
    limit = max(_CANDIDATES_A_SHINGLE * len(ranges[0]), _LEAST_CANDIDATES_ALLOWED)
    if sum(sizes) > limit:
        raise LimitError(
            f"The query would check {sum(sizes):,} places, over the limit of {limit:,}. The texts "
            "are very repetitive, or num_shingle_buckets is too low. Split the query."
        )

    def collect(most: int) -> tuple[list[Hits], Int64s]:
        hits, counts, room = [], [], allowed
        for each, own, own_ranges, size in zip(searched, shingles, ranges, sizes, strict=True):
            found, count = each.strand.copies(each.haystack, own, own_ranges, most, min(size, room))
            hits.append(found)
            counts.append(count)
            room -= len(found.position)
        return hits, np.array(counts)

    hits, counts = collect(allowed)
    if counts.sum() <= allowed:
        return hits, 0
    most = _fair_share(counts.ravel(), allowed)
    return collect(most)[0], int((counts > most).any(axis=0).sum())


def _fair_share(counts: Int64s, allowed: int) -> int:
    """The highest cap under which `counts` add up to no more than `allowed`, and at least 1."""
    counts = np.sort(counts)
    shares = (allowed - bounds_of(counts)[:-1]) // np.arange(len(counts), 0, -1)
    return max(int(shares[np.argmax(shares < counts)]), 1)


def _snippets(searched: Searched, hits: Hits, width: int) -> Int32s:
    """The symbols at each hit, by the query's ids."""
    searched.strand.verify(hits.position, hits.position + width)
    query_ids = np.argsort(searched.ids_of_query)
    snippets = np.full((len(hits.position), width), len(query_ids), np.int32)
    _translate(searched.haystack, hits, searched.ids_of_query[query_ids], query_ids, snippets)
    return snippets


def _beside_query(snippets: Int32s, document: Int32s, query: Field) -> tuple[Field, Int32s]:
    """A field with a stretch for each snippet, and the positions at which its shingles start."""
    starts = np.arange(0, snippets.size, snippets.shape[1])
    field = Field(
        ids=np.concatenate([snippets.ravel(), query.ids]),
        weights=query.weights[:0],
        bounds=np.concatenate([starts, snippets.size + query.bounds]),
        document=np.concatenate([document, query.document]),
        series=np.concatenate([document, -1 - query.document]),
        is_query=np.arange(len(starts) + len(query.document)) >= len(starts),
        pairing=ACROSS_SIDES,
    )
    positions = np.concatenate([starts, np.arange(snippets.size, len(field.ids))])
    return field, positions.astype(np.int32)


@kernel
def _translate(
    haystack: Haystack, hits: Hits, known: Int32s, query_ids: Int64s, snippets: Int32s
) -> None:
    for hit in range(len(snippets)):
        rest = haystack.ids[hits.position[hit] : haystack.bounds[hits.document[hit] + 1]]
        for step in range(min(len(rest), snippets.shape[1])):
            place = first_from(known, wide(rest[step]))
            if place < len(known) and known[place] == rest[step]:
                snippets[hit, step] = query_ids[place]
        if hits.position[hit] == haystack.bounds[hits.document[hit]]:
            for step in range(len(rest), snippets.shape[1]):
                snippets[hit, step] = len(known) + 1
