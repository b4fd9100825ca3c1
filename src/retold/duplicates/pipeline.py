"""Runs the stages of `dedup`, a set-similarity join over the documents' shingles.

1. `shingling.py` turns each document into a set of shingle hashes.
2. `counting.py` finds the shingles that are repeated, and orders them rarest first.
3. `copies.py` and `blocks.py` drop equal and hopeless sets, and pack the rest into bit masks.
   `shards.py` cuts these into shards that fit in memory.
4. `postings.py` builds an inverted index of the sets' prefixes.
5. `join.py` probes it, and verifies the candidates.

`search.py` then gives pairs and groups of documents. The job decides where each stage runs, and
where its parts are kept.
"""

from collections.abc import Sequence
from dataclasses import replace

from retold.duplicates.blocks import filter_and_pack, masks_of
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import count_shingles
from retold.duplicates.growing import SearchAfter
from retold.duplicates.prefix_filter import Measure
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.duplicates.sharded_join import ShardedJoin
from retold.duplicates.shards import cut_into_shards
from retold.duplicates.shingling import Shingling
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.runtime.job import Job
from retold.store.reading import Segments, read_segments


def find_duplicates(
    job: Job,
    sets: Sequence[Documents | None],
    shingling: Shingling,
    settings: DedupSettings,
    intake: Intake,
    after: bool = False,
) -> tuple[Corpus, Search | SearchAfter]:
    """Reads and joins the documents. Returns their corpus, and a search for pairs and groups.

    `sets` are the inputs, and the references or None. With references, inputs are compared only
    with those; with `after`, they are compared with one another too.
    """
    segments = read_segments(job, sets, shingling.builder(), intake)
    corpus = Corpus(
        segments.ids(),
        segments.column("characters").astype(int),
        segments.column("sizes"),
        inputs=segments.sets[0],
        references=segments.sets[1] if sets[1] else None,
    )
    if not after:
        return corpus, join_segments(job, segments, corpus, settings)
    # In the second view the references are empty, which keeps them out of its join.
    sizes = corpus.sizes.copy()
    sizes[corpus.inputs.stop :] = 0
    views = [corpus, replace(corpus, sizes=sizes, references=None)]
    earlier, within = _searches(job, segments, views, settings)
    return corpus, SearchAfter(earlier, within, len(corpus.inputs))


def join_segments(job: Job, segments: Segments, corpus: Corpus, settings: DedupSettings) -> Search:
    """Joins segments that are already stored, as `shingling.segment_of` makes them."""
    return _searches(job, segments, [corpus], settings)[0]


def _searches(
    job: Job, segments: Segments, views: Sequence[Corpus], settings: DedupSettings
) -> list[Search]:
    """Returns a search for each view of the corpus, from one count of the shingles.

    The first view must hold the documents of all the others.
    """
    measure = Measure.of(settings)
    copies = [Copies.among(corpus, segments, settings) for corpus in views]
    codes = count_shingles(job, segments.names)
    mask_counts = filter_and_pack(job, segments, codes, copies[0].firsts, measure)
    sharded = [
        cut_into_shards(
            job, segments, mask_counts, view_copies.firsts, corpus.references is not None
        )
        for corpus, view_copies in zip(views, copies, strict=True)
    ]
    job.work.discard(map(masks_of, segments.names))
    return [
        Search(corpus, settings, view_copies, joined, ShardedJoin(job, shards, measure))
        for corpus, view_copies, (joined, shards) in zip(views, copies, sharded, strict=True)
    ]
