"""Runs the stages: shingle each segment, count, sieve each segment, and join the survivors."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from retold.duplicates import shuffle
from retold.duplicates.blocks import BlockSets, sieved
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import bands
from retold.duplicates.measures import Measure
from retold.duplicates.postings import bytes_to_join, prefix_lengths
from retold.duplicates.search import Search, copies_among
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import Shingling, shingle_batch
from retold.duplicates.spilled.join import ShardedJoin
from retold.duplicates.spilled.shards import cut_into_shards
from retold.model.arrays import Int32s, Int64s, bounds_of, partition
from retold.model.document import Document
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder, read_segments
from retold.text.batches import batches

_BYTES_A_CHARACTER = {"word": 10, "char": 40}
# Bands only put shingles in a good order, so the counts of frequent ones need not be exact.
_COPIES_COUNTED = 16
_SHINGLES_A_SIEVE = 250_000


def search_spilled(
    job: Job,
    sets: Sequence[Documents | None],
    shingling: Shingling,
    settings: DedupSettings,
    intake: Intake,
) -> tuple[Corpus, Search]:
    """`sets` are the inputs and any references."""
    cost, measure = _BYTES_A_CHARACTER[shingling.shingles.unit], Measure.of(settings)
    shelf = read_segments(
        job, sets, SegmentBuilder(partial(_shingle, shingling), cost, needs_metadata=False), intake
    )
    references = shelf.sets[1] if sets[1] else None
    lengths, sizes = shelf.column("characters").astype(np.int64), shelf.column("sizes")
    corpus = Corpus(shelf.ids(), lengths, sizes, shelf.sets[0], references)

    counted = shuffle.count(job, "count", shelf.names, _bands)
    segments = range(len(shelf.names))
    sieves = job.run("Sieving", "sieve", partial(_sieve, counted, measure), segments)
    job.work.discard(counted.counts)

    costs = np.concatenate([job.work[name]["costs"] for name in sieves])
    copies = copies_among(np.flatnonzero(costs), shelf.column("fingerprints"), corpus, settings)
    shards = cut_into_shards(job, shelf, sieves, copies.firsts, costs[copies.firsts], measure)
    join = ShardedJoin(job, shards, measure, against=references is not None)
    return corpus, Search(corpus, settings, copies, np.arange(len(copies.counts)), join)


def _shingle(
    shingling: Shingling, work: Workspace, name: str, documents: list[Document]
) -> Contents:
    workers = Workers(1)
    shingle = partial(
        shingle_batch,
        rules=shingling.rules(),
        shingling=shingling,
        bucket_bits=shuffle.BUCKET_BITS,
    )
    texts = (document.text for document in documents)
    own = workers.map(shingle, batches(texts, shingling.shingles.batch_characters))
    keys = [batch.band_keys for batch in own if batch.band_keys is not None]
    return {
        "sizes": np.concatenate([np.diff(batch.bounds) for batch in own]),
        "fingerprints": np.concatenate([batch.fingerprints for batch in own]),
        **({"band keys": np.concatenate(keys)} if keys else {}),
        **shuffle.deal_out(work, name, [c for batch in own for c in batch.chunks], _COPIES_COUNTED),
    }


def _bands(_: int, numbers: Int32s, distinct: int) -> Int64s:
    return bands(numbers, distinct)


def _sieve(counted: shuffle.Counted, measure: Measure, work: Workspace, segment: int) -> Contents:
    """A document that cannot match has no masks, and costs nothing to join."""
    own = work[counted.sources[segment]]
    codes, sizes = counted.codes(work, segment), own["sizes"]
    bounds, least = bounds_of(sizes), measure.least_with_any(sizes)
    edges = [0, *(part.stop for part in partition(sizes, _SHINGLES_A_SIEVE) or [range(0)])]
    parts = [sieved(codes, bounds[i : j + 1], least[i:j]) for i, j in pairwise(edges)]
    del codes
    counts, repeated, blocks, masks = map(np.concatenate, zip(*parts, strict=True))
    bounds = bounds_of(counts)
    if "band keys" in own:
        postings = np.full(len(sizes), own.rows("band keys", 0, 0).shape[1])
    else:
        sets = BlockSets(bounds[:-1], bounds[1:], sizes, repeated, np.empty(0, np.int32), masks)
        postings = prefix_lengths(sets, measure)
    costs = np.where(counts, bytes_to_join(counts, postings), 0)
    return {
        "bounds": bounds,
        "repeated": repeated,
        "blocks": blocks,
        "masks": masks,
        "costs": costs,
    }
